//! The scenarios of a game's maps, on a deterministic stage whose textures are pictures.

mod budget;
mod loading;
mod painting;
mod sampling;
mod simulation;
#[cfg(feature = "slice")]
mod stored;

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use vastmap::{
    Camera, CameraId, Error, Filter, Image, Map, MapId, Pyramid, Rect, Stage, StageBuilder,
    StageEvent, TileData, View,
};

use crate::support::{FRAME, map_of};

const MAIN: CameraId = CameraId::MAIN;
const SIDE: u32 = 32;
/// The bytes of one tile.
const TILE: u64 = 4 * (SIDE * SIDE) as u64;

struct Texture {
    image: Image,
    filter: Filter,
    is_data: bool,
}

struct Game {
    stage: Stage<Texture>,
    events: Vec<StageEvent>,
}

/// Every pixel differs, so no tile is shared or packed.
fn picture(seed: u8, x: u32, y: u32) -> [u8; 4] {
    [
        x as u8,
        y as u8,
        ((x >> 8) + 16 * (y >> 8)) as u8 ^ seed,
        255,
    ]
}

/// A map of `pixel`, and the number of its tiles that have been read.
fn counted(
    size: [u32; 2],
    pixel: impl Fn(u32, u32) -> [u8; 4] + Send + Sync + 'static,
) -> (Map, Arc<AtomicU32>) {
    let reads = Arc::<AtomicU32>::default();
    let count = reads.clone();
    let map = map_of(
        Pyramid::new(size[0], size[1], SIDE).unwrap(),
        move |tile, _| {
            count.fetch_add(1, Relaxed);
            let at = |index: u32, texel: u32| (index * SIDE + texel) << tile.level;
            Ok(TileData::Pixels(Image::from_fn(SIDE, SIDE, |x, y| {
                pixel(at(tile.column, x), at(tile.row, y))
            })))
        },
    );
    (map, reads)
}

fn world(seed: u8) -> Map {
    counted([4096; 2], move |x, y| picture(seed, x, y)).0
}

fn camera(center: [f64; 2]) -> Camera {
    View::new(center, 1.0, [160, 120]).into()
}

fn square(side: u32, color: [u8; 4]) -> Image {
    Image::from_fn(side, side, |_, _| color)
}

impl Game {
    fn new() -> Self {
        Self::with(Stage::builder())
    }

    fn with(builder: StageBuilder<Texture>) -> Self {
        Self {
            stage: builder.deterministic(true).build(),
            events: Vec::new(),
        }
    }

    fn frame(&mut self) {
        self.stage.advance(FRAME);
        self.stage.update(|tile| Texture {
            image: tile.to_image(),
            filter: tile.filter(),
            is_data: tile.is_data(),
        });
        self.events.extend(self.stage.take_events());
    }

    fn frames(&mut self, count: u32) {
        (0..count).for_each(|_| self.frame());
    }

    /// Runs frames until `is_done`, which is asked before each.
    #[track_caller]
    fn until(&mut self, mut is_done: impl FnMut(&mut Stage<Texture>) -> bool) {
        for _ in 0..3000 {
            if is_done(&mut self.stage) {
                return;
            }
            self.frame();
        }
        panic!("it never ended: {:?}", self.stage);
    }

    #[track_caller]
    fn load(&mut self, map: MapId) {
        self.until(|stage| stage.is_loaded(map));
    }

    #[track_caller]
    fn keep(&mut self, map: MapId, area: Rect) {
        self.until(|stage| stage.keep(map, area));
    }

    /// The texel that a camera draws at a pixel of a map.
    fn shown(&self, map: MapId, camera: CameraId, [x, y]: [f64; 2]) -> Option<[u8; 4]> {
        let holds = |area: Rect| {
            (area.left..area.right).contains(&x) && (area.top..area.bottom).contains(&y)
        };
        let quad = self
            .stage
            .quads(map, camera)
            .find(|quad| holds(quad.world))?;
        let scale = quad.source.width() / quad.world.width();
        let column = quad.source.left + (x - quad.world.left) * scale;
        let row = quad.source.top + (y - quad.world.top) * scale;
        Some(quad.texture.image.pixel(column as u32, row as u32))
    }

    /// How often `Loaded` has come since the last call.
    fn take_loaded(&mut self) -> usize {
        self.events
            .extract_if(.., |event| matches!(event, StageEvent::Loaded(_)))
            .count()
    }

    fn failures(&self) -> Vec<&Error> {
        let failures = self.events.iter().filter_map(|event| match event {
            StageEvent::Failed(_, error) => Some(error),
            _ => None,
        });
        failures.collect()
    }
}
