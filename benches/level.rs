//! Flies over a level, and holds each frame's props and objects against what the map has in that view.
//!
//! Usage: `cargo bench --bench level -- MAP`. `benches/level.py` makes a map and runs this.

#[path = "common/heap.rs"]
mod heap;

use std::collections::HashSet;
use std::thread::sleep;
use std::time::{Duration, Instant};

use vastmap::{CameraId, Map, MapSettings, Rect, Result, Stage, View};

const FRAME: Duration = Duration::from_micros(16_667);
const FRAMES: u32 = 720;
const WARM_UP: u32 = 60;
const BUDGET: u64 = 64 << 20;
const SPEED: f64 = 2000.0;
const VIEWPORT: [u32; 2] = [1920, 1080];

/// Where the camera is after so many pixels.
type Path = fn(f64) -> [f64; 2];

const PATHS: [(&str, Path); 3] = [
    ("pan", |way| [3000.0 + way, 16000.0]),
    ("diagonal", |way| [3000.0 + way / 2f64.sqrt(); 2]),
    ("turns", turns),
];

struct Frame {
    view: Rect,
    is_sharp: bool,
    props: usize,
    objects: usize,
    time: Duration,
}

fn main() -> Result<()> {
    let Some(path) = std::env::args().skip(1).find(|word| word != "--bench") else {
        println!("give it a level's path, or run benches/level.py");
        return Ok(());
    };
    println!(
        "| path | sharp | frames with a prop late | with an object late | peak heap ÷ budget | `update` less uploads, ms: p50, p99 |"
    );
    println!("|---|---|---|---|---|---|");
    for (name, way) in PATHS {
        let (frames, heap) = heap::peak_of(|| Ok(fly(Map::open(&path)?, way)))?;
        let map = Map::open(&path)?;
        let (mut late_props, mut late_objects) = (0, 0);
        for frame in &frames {
            let (props, objects) = (map.props(Some(frame.view))?, map.objects(Some(frame.view))?);
            let props = props
                .iter()
                .filter(|prop| overlap(prop.bounds.into(), frame.view));
            late_props += usize::from(props.count() > frame.props);
            let objects = objects
                .iter()
                .filter(|object| overlap(object.bounds(), frame.view));
            late_objects += usize::from(objects.count() > frame.objects);
        }
        let sharp =
            frames.iter().filter(|frame| frame.is_sharp).count() as f64 / frames.len() as f64;
        let mut times: Vec<Duration> = frames.iter().map(|frame| frame.time).collect();
        times.sort();
        let [p50, p99] =
            [50, 99].map(|rank| 1000.0 * times[(times.len() - 1) * rank / 100].as_secs_f64());
        println!(
            "| {name} | {:.1}% | {late_props} | {late_objects} | {:.2} | {p50:.3}, {p99:.3} |",
            100.0 * sharp,
            heap as f64 / BUDGET as f64
        );
    }
    Ok(())
}

/// A right angle every half second, like stairs.
fn turns(way: f64) -> [f64; 2] {
    let (steps, rest) = ((way / SPEED).floor(), way % SPEED);
    let half = SPEED / 2.0;
    [
        3000.0 + steps * half + rest.min(half),
        3000.0 + steps * half + (rest - half).max(0.0),
    ]
}

fn overlap(a: Rect, b: Rect) -> bool {
    a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom
}

fn fly(map: Map, path: Path) -> Vec<Frame> {
    let mut stage = Stage::builder().budget(BUDGET).build();
    let level = stage.add(MapSettings::new(map.delayed(|_| Duration::from_millis(30))));
    let mut frames = Vec::new();
    let start = Instant::now();
    for frame in 0..FRAMES {
        let view = View::new(path(SPEED * f64::from(frame) / 60.0), 1.0, VIEWPORT);
        let mut uploads = Duration::ZERO;
        let began = Instant::now();
        stage.set_camera(CameraId::MAIN, view.into());
        stage.update(|tile| {
            let began = Instant::now();
            let texture = tile.data().to_vec();
            uploads += began.elapsed();
            texture
        });
        let time = began.elapsed() - uploads;
        if frame >= WARM_UP {
            let sharp_props = stage
                .props(level, CameraId::MAIN)
                .filter(|prop| prop.quad.tile.level == 0);
            frames.push(Frame {
                view: view.bounds(),
                is_sharp: stage.is_sharp(level),
                props: sharp_props
                    .map(|prop| prop.prop)
                    .collect::<HashSet<_>>()
                    .len(),
                objects: stage
                    .objects(level)
                    .filter(|object| overlap(object.bounds(), view.bounds()))
                    .count(),
                time,
            });
        }
        sleep((FRAME * (frame + 1)).saturating_sub(start.elapsed()));
    }
    frames
}
