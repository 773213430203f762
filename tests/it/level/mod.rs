//! A level's objects, props and channels, from an editor's file to what a game draws and hears.

mod channels;
mod faults;
mod objects;
mod props;
mod sources;

use std::fmt::Write;
use std::path::PathBuf;

use vastmap::{
    Alpha, CameraId, Compositor, Image, Map, MapId, MapSettings, Slicer, Stage, StageBuilder,
    StageEvent, Texture, View,
};

use crate::scenes::{Project, png};
use crate::support::FRAME;

const MAIN: CameraId = CameraId::MAIN;
const VIEWPORT: [u32; 2] = [320, 240];
const TREE: [u32; 2] = [24, 40];

/// A Tiled map of one picture, with trees as tile objects and markers as rectangles.
#[derive(Clone)]
struct Village {
    size: [u32; 2],
    /// Each an id, a kind and its top left corner.
    trees: Vec<(u32, u8, [u32; 2])>,
    /// Each an id and `[x, y, width, height]`.
    markers: Vec<(u32, [u32; 4])>,
}

struct Game {
    stage: Stage<Texture>,
    map: MapId,
    view: View,
    events: Vec<StageEvent>,
}

fn ground(x: u32, y: u32) -> [u8; 4] {
    [(x / 9) as u8, 90 + (y / 16 % 128) as u8, 40, 255]
}

/// A crown that fills its width, on a trunk.
fn tree(kind: u8) -> Image {
    Image::from_fn(TREE[0], TREE[1], |x, y| {
        if y < 26 || (9..15).contains(&x) {
            [200 + kind * 20, 4 * x as u8, 120 + 3 * y as u8, 255]
        } else {
            [0; 4]
        }
    })
}

impl Village {
    fn new(size: [u32; 2], count: u32, seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let trees = (1..=count).map(|id| {
            (
                id,
                random.u8(..3),
                [0, 1].map(|axis| random.u32(..size[axis] - TREE[axis])),
            )
        });
        let trees = trees.collect();
        let markers = (count + 1..=2 * count).map(|id| {
            // A few span several cells of the index.
            let longest = if id % 50 == 0 { 1500 } else { 40 };
            (
                id,
                [
                    random.u32(..size[0]),
                    random.u32(..size[1]),
                    random.u32(1..longest),
                    random.u32(1..longest),
                ],
            )
        });
        Self {
            size,
            trees,
            markers: markers.collect(),
        }
    }

    fn save(&self, project: &Project) -> PathBuf {
        let [width, height] = self.size;
        project.write("ground.png", png(&Image::from_fn(width, height, ground)));
        let mut text = format!(
            r#"<map orientation="orthogonal" width="{width}" height="{height}" tilewidth="1" tileheight="1"><tileset firstgid="1" name="plants">"#
        );
        for kind in 0..3 {
            project.write(&format!("tree{kind}.png"), png(&tree(kind)));
            write!(
                text,
                r#"<tile id="{kind}"><image source="tree{kind}.png"/></tile>"#
            )
            .unwrap();
        }
        text += r#"</tileset><imagelayer name="ground"><image source="ground.png"/></imagelayer><objectgroup name="trees">"#;
        for (id, kind, [x, y]) in &self.trees {
            write!(
                text,
                r#"<object id="{id}" gid="{}" x="{x}" y="{}"/>"#,
                kind + 1,
                y + TREE[1]
            )
            .unwrap();
        }
        text += r#"</objectgroup><objectgroup name="markers">"#;
        for (id, [x, y, width, height]) in &self.markers {
            let class = id % 7;
            write!(text, r#"<object id="{id}" name="m{id}" type="c{class}" x="{x}" y="{y}" width="{width}" height="{height}"/>"#).unwrap();
        }
        project.write("village.tmx", text + "</objectgroup></map>");
        project.path("village.tmx")
    }

    fn slice(&self, project: &Project, name: &str) -> PathBuf {
        let slicer = Slicer::new().props("trees").objects("markers");
        slicer
            .slice(self.save(project), project.path(name))
            .unwrap()
            .path
    }

    /// The trees over the ground, the lowest foot last.
    fn picture(&self) -> Image {
        let mut pixels = Image::from_fn(self.size[0], self.size[1], ground);
        let mut trees = self.trees.clone();
        trees.sort_by_key(|(_, _, [_, y])| *y);
        for (_, kind, [left, top]) in trees {
            let tree = tree(kind);
            for (x, y) in (0..TREE[0]).flat_map(|x| (0..TREE[1]).map(move |y| (x, y))) {
                if tree.pixel(x, y)[3] > 0 {
                    let at = 4 * ((top + y) * self.size[0] + left + x) as usize;
                    pixels.pixels_mut()[at..at + 4].copy_from_slice(&tree.pixel(x, y));
                }
            }
        }
        pixels
    }
}

impl Game {
    fn new(settings: MapSettings) -> Self {
        Self::with(Stage::builder(), settings)
    }

    fn with(builder: StageBuilder<Texture>, settings: MapSettings) -> Self {
        let mut stage = builder
            .deterministic(true)
            .alpha(Alpha::Premultiplied)
            .build();
        Self {
            map: stage.add(settings),
            stage,
            view: View::new([0.0; 2], 1.0, VIEWPORT),
            events: Vec::new(),
        }
    }

    fn frame(&mut self) {
        self.stage.set_camera(MAIN, self.view.into());
        self.stage.advance(FRAME);
        self.stage.update(Texture::new);
        self.events.extend(self.stage.take_events());
    }

    /// Moves the camera, and waits as a loading screen would.
    #[track_caller]
    fn visit(&mut self, center: [f64; 2], zoom: f64) {
        self.view = View::new(center, zoom, VIEWPORT);
        for _ in 0..3000 {
            self.frame();
            if self.stage.is_loaded(self.map) {
                return;
            }
        }
        panic!("it never loaded: {:?}", self.failures());
    }

    fn screen(&self) -> Image {
        let mut frame = Image::new(VIEWPORT[0], VIEWPORT[1]);
        let layer = self.stage.layer(self.map, MAIN).unwrap();
        let compositor = Compositor::new();
        compositor
            .draw(self.stage.streamer().patches(layer), frame.pixels_mut())
            .unwrap();
        compositor
            .draw_props(self.stage.props(self.map, MAIN), frame.pixels_mut())
            .unwrap();
        frame
    }

    fn failures(&self) -> Vec<String> {
        let failures = self.events.iter().filter_map(|event| match event {
            StageEvent::Failed(_, error) => Some(error.to_string()),
            _ => None,
        });
        failures.collect()
    }
}

/// What a camera at zoom 1 sees of a picture.
fn crop(picture: &Image, [x, y]: [f64; 2]) -> Image {
    let [left, top] = [x as u32 - VIEWPORT[0] / 2, y as u32 - VIEWPORT[1] / 2];
    Image::from_fn(VIEWPORT[0], VIEWPORT[1], |x, y| {
        picture.pixel(left + x, top + y)
    })
}

fn mean_difference(a: &Image, b: &Image) -> f64 {
    let differences = a
        .pixels()
        .iter()
        .zip(b.pixels())
        .map(|(a, b)| f64::from(a.abs_diff(*b)));
    differences.sum::<f64>() / a.pixels().len() as f64
}

/// The same picture as one plain map.
fn flattened(picture: &Image, project: &Project) -> Map {
    crate::support::slice(&Slicer::new(), picture, &project.path("flat")).unwrap()
}
