//! Solid ground, from an artist's file to what a game's bodies meet. The geometry has its own models in `crates/solid`.

mod bodies;
mod command;
mod paths;
mod sources;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use fastrand::Rng;
use vastmap::{
    Blend, CameraId, CanvasSettings, Image, MapId, MapSettings, Outline, Path, PathId, Slicer,
    Stage, StageBuilder, StageEvent, View,
};

use crate::scenes::{Project, png};
use crate::support::FRAME;

type Point = [f64; 2];

/// A plain model of the ground.
#[derive(Clone)]
struct Walls {
    size: [u32; 2],
    pixels: Vec<bool>,
}

struct Game {
    stage: Stage<()>,
    map: MapId,
    /// As an engine would hold them.
    outlines: BTreeMap<u64, Arc<Outline>>,
    events: Vec<StageEvent>,
}

fn disc(diameter: u32) -> Image {
    let middle = f64::from(diameter) / 2.0;
    Image::from_fn(diameter, diameter, |x, y| {
        [
            9,
            9,
            9,
            255 * u8::from(
                (f64::from(x) + 0.5 - middle).hypot(f64::from(y) + 0.5 - middle) < middle,
            ),
        ]
    })
}

fn slab(width: u32, height: u32) -> Image {
    Image::from_fn(width, height, |_, _| [9, 9, 9, 255])
}

fn is_within(ring: &[Point], [x, y]: Point) -> bool {
    let sides = ring.iter().zip(ring.iter().cycle().skip(1));
    sides
        .filter(|(a, b)| {
            (a[1] <= y) != (b[1] <= y) && x < a[0] + (b[0] - a[0]) * (y - a[1]) / (b[1] - a[1])
        })
        .count()
        % 2
        == 1
}

impl Walls {
    fn from_fn(size: [u32; 2], is_solid: impl Fn(u32, u32) -> bool) -> Self {
        Self {
            size,
            pixels: (0..size[0] * size[1])
                .map(|index| is_solid(index % size[0], index / size[0]))
                .collect(),
        }
    }

    /// Two rooms, with a doorway from y 280 to 320 in the wall from x 500 to 520.
    fn rooms() -> Self {
        Self::from_fn([1000, 600], |x, y| {
            (500..520).contains(&x) && !(280..320).contains(&y)
        })
    }

    fn random(random: &mut Rng) -> Self {
        let mut walls = Self::from_fn([700, 560], |_, _| false);
        for _ in 0..30 {
            let stamp = if random.bool() {
                disc(random.u32(4..120))
            } else {
                slab(random.u32(1..12), random.u32(40..400))
            };
            let center = walls.point(random);
            walls.draw(&stamp, center, Blend::Over);
        }
        walls
    }

    fn point(&self, random: &mut Rng) -> Point {
        self.size.map(|side| f64::from(random.u32(..side)) + 0.5)
    }

    fn is_solid(&self, point: Point) -> bool {
        self.index(point).is_some_and(|index| self.pixels[index])
    }

    fn index(&self, [x, y]: Point) -> Option<usize> {
        let is_on_map =
            (0.0..self.size[0].into()).contains(&x) && (0.0..self.size[1].into()).contains(&y);
        is_on_map.then(|| y as usize * self.size[0] as usize + x as usize)
    }

    fn draw(&mut self, stamp: &Image, center: Point, blend: Blend) {
        let corner =
            [0, 1].map(|axis| (center[axis] - f64::from(stamp.size()[axis]) / 2.0 + 0.5).floor());
        for (x, y) in (0..stamp.height()).flat_map(|y| (0..stamp.width()).map(move |x| (x, y))) {
            let is_marked = stamp.pixel(x, y)[3] >= 128;
            if let Some(index) = self
                .index([corner[0] + f64::from(x), corner[1] + f64::from(y)])
                .filter(|_| is_marked || blend == Blend::Replace)
            {
                self.pixels[index] = is_marked && blend != Blend::Erase;
            }
        }
    }

    /// By many small steps.
    fn blocks(&self, points: &[Point]) -> bool {
        points.array_windows().any(|[a, b]| {
            let steps = ((b[0] - a[0]).hypot(b[1] - a[1]) * 16.0) as u32 + 1;
            (0..=steps).any(|step| {
                self.is_solid(
                    [0, 1].map(|axis| {
                        a[axis] + (b[axis] - a[axis]) * f64::from(step) / f64::from(steps)
                    }),
                )
            })
        })
    }

    fn connects(&self, from: Point, to: Point) -> bool {
        let (mut seen, mut waiting) = (self.pixels.clone(), vec![from]);
        while let Some([x, y]) = waiting.pop() {
            if self
                .index([x, y])
                .is_some_and(|index| !std::mem::replace(&mut seen[index], true))
            {
                if [x, y] == to {
                    return true;
                }
                waiting.extend([[x - 1.0, y], [x + 1.0, y], [x, y - 1.0], [x, y + 1.0]]);
            }
        }
        false
    }

    fn picture(&self) -> Image {
        Image::from_fn(self.size[0], self.size[1], |x, y| {
            [255 * u8::from(self.is_solid([x.into(), y.into()])); 4]
        })
    }

    fn slice(&self, project: &Project) -> PathBuf {
        project.write("walls.png", png(&self.picture()));
        let walls = project.path("walls.png");
        Slicer::new()
            .solid(walls.to_string_lossy())
            .slice(&walls, project.path("level.pmtiles"))
            .unwrap()
            .path
    }
}

impl Game {
    fn new(map: &std::path::Path) -> Self {
        Self::with(Stage::builder().deterministic(true), map, |_| {})
    }

    fn with(
        builder: StageBuilder<()>,
        map: &std::path::Path,
        adjust: impl FnOnce(&mut MapSettings),
    ) -> Self {
        let mut settings = MapSettings::new(map).with_canvas(CanvasSettings::over());
        settings.outlines = true;
        adjust(&mut settings);
        let mut stage = builder.build();
        Self {
            map: stage.add(settings),
            stage,
            outlines: BTreeMap::new(),
            events: Vec::new(),
        }
    }

    fn look(&mut self, center: Point, viewport: [u32; 2]) {
        self.stage
            .set_camera(CameraId::MAIN, View::new(center, 1.0, viewport).into());
        self.until(|game| game.stage.is_loaded(game.map).then_some(()));
    }

    fn frame(&mut self) {
        self.stage.advance(FRAME);
        self.stage.update(|_| ());
        for event in self.stage.take_events() {
            match event {
                StageEvent::OutlineAdded(_, outline) => {
                    assert!(self.outlines.insert(outline.id, outline).is_none())
                }
                StageEvent::OutlineRemoved(_, outline) => {
                    assert!(self.outlines.remove(&outline.id).is_some())
                }
                event => self.events.push(event),
            }
        }
    }

    #[track_caller]
    fn until<R>(&mut self, mut outcome: impl FnMut(&mut Self) -> Option<R>) -> R {
        for frame in 0..20_000 {
            if let Some(outcome) = outcome(self) {
                return outcome;
            }
            self.frame();
            // Only a stage with threads gets this far.
            if frame > 300 {
                std::thread::sleep(std::time::Duration::from_millis(1));
            }
        }
        panic!("it never ended: {:?}", self.events);
    }

    fn answer(&mut self, path: PathId) -> vastmap::Result<Path> {
        self.until(|game| {
            game.events.iter().find_map(|event| match event {
                StageEvent::Path(_, id, answer) if *id == path => Some(answer.clone()),
                _ => None,
            })
        })
    }

    fn path(&mut self, from: Point, to: Point, radius: f64) -> (PathId, Path) {
        let id = self.stage.find_path(self.map, from, to, radius);
        (id, self.answer(id).unwrap())
    }

    fn cuts_of(&self, path: PathId) -> usize {
        self.events
            .iter()
            .filter(|event| matches!(event, StageEvent::PathCut(_, id) if *id == path))
            .count()
    }

    fn is_outlined(&self, point: Point) -> bool {
        let mut polygons = self
            .outlines
            .values()
            .filter(|outline| outline.bounds.touches(&vastmap::Rect::square(point, 0.0)))
            .flat_map(|outline| &outline.polygons);
        polygons.any(|polygon| {
            is_within(&polygon.outer, point)
                && !polygon.holes.iter().any(|hole| is_within(hole, point))
        })
    }

    fn failures(&self) -> Vec<String> {
        let failures = self.events.iter().filter_map(|event| match event {
            StageEvent::Failed(_, error) => Some(error.to_string()),
            _ => None,
        });
        failures.collect()
    }
}
