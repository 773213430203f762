//! Paths, craters and outlines on a 32768² map of caves and forest.
//!
//! Usage: `cargo bench --bench solid -- FOLDER`. The map is made there on the first run.

#[path = "common/caves.rs"]
mod caves;
#[path = "common/heap.rs"]
mod heap;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread::sleep;
use std::time::{Duration, Instant};

use fastrand::Rng;
use vastmap::{
    Blend, CameraId, CanvasSettings, Image, Map, MapId, MapSettings, Region, Result, Solid, Stage,
    StageEvent, Transport, View,
};
use vastmap_solid::{mask::Mask, outline::Trace};

use caves::SIDE;

type Point = [f64; 2];

const FRAME: Duration = Duration::from_micros(16_667);
const RADIUS: f64 = 8.0;
const CROSSINGS: usize = 200;
const SECONDS: usize = 10;
const HERO: Point = [16384.0; 2];

/// A map's folder, with the bytes of its parts that have been read.
struct Counted(PathBuf, Arc<AtomicU64>);

impl Transport for Counted {
    fn read(&self, name: &str, range: Range<u64>) -> Result<Vec<u8>> {
        let bytes = std::fs::read(self.0.join(name))?;
        let [start, end] = [range.start, range.end].map(|at| at.min(bytes.len() as u64));
        self.1.fetch_add(
            if name.starts_with("parts") {
                end - start
            } else {
                0
            },
            Relaxed,
        );
        Ok(bytes[start as usize..end as usize].to_vec())
    }
}

fn main() -> Result<()> {
    let Some(folder) = std::env::args().skip(1).find(|word| word != "--bench") else {
        println!("give it a folder to work in");
        return Ok(());
    };
    let map = caves::map_in(Path::new(&folder))?;
    for radius in [0.0, RADIUS] {
        crossings(&map, radius)?;
    }
    for (actors, spread) in [(0, 0.0), (200, 2048.0), (200, 16000.0)] {
        crowd(&map, actors, spread)?;
    }
    craters(&map)?;
    outlines(&map)
}

/// The median, the 99th percentile and the most.
fn ranks(mut values: Vec<f64>) -> String {
    if values.is_empty() {
        return "none".into();
    }
    values.sort_by(f64::total_cmp);
    let [p50, p99, most] = [50, 99, 100].map(|rank| values[(values.len() - 1) * rank / 100]);
    format!("p50 {p50:.3}, p99 {p99:.3}, most {most:.3}")
}

fn timed<R>(work: impl FnOnce() -> R) -> (R, f64) {
    let start = Instant::now();
    (work(), 1000.0 * start.elapsed().as_secs_f64())
}

/// A point near another, from which a body gets further than into a pocket.
fn stand(solid: &Solid, around: Point, mut spread: f64, random: &mut Rng) -> Result<Point> {
    loop {
        let point = around.map(|at| {
            (at + spread * (2.0 * random.f64() - 1.0)).clamp(700.0, f64::from(SIDE) - 700.0)
        });
        let path = solid.path(point, point.map(|at| at + 600.0), RADIUS)?;
        if path.arrives && !path.starts_in_wall {
            return Ok(point);
        }
        spread += 100.0;
    }
}

fn crossings(map: &Path, radius: f64) -> Result<()> {
    let sizes = std::fs::read_dir(map.join("parts"))?.map(|entry| Ok(entry?.metadata()?.len()));
    let stored: u64 = sizes.sum::<Result<_>>()?;
    let (scout, mut random) = (Map::open(map)?.solid()?, Rng::with_seed(1));
    let [mut cold, mut loaded, mut again, mut shares, mut heaps] = [(); 5].map(|()| Vec::new());
    let mut arrivals = 0;
    for crossing in 0..CROSSINGS {
        let mut ends =
            [700.0, f64::from(SIDE) - 700.0].map(|edge| [edge, f64::from(random.u32(..SIDE))]);
        ends.iter_mut()
            .for_each(|end| end.rotate_left(crossing % 2));
        let [from, to] = [
            stand(&scout, ends[0], 500.0, &mut random)?,
            stand(&scout, ends[1], 500.0, &mut random)?,
        ];
        let read = Arc::<AtomicU64>::default();
        let solid = Map::from_transport(Counted(map.into(), read.clone()), "map.json")?.solid()?;
        let (outcome, time) = timed(|| heap::peak_of(|| solid.path(from, to, radius)));
        let (path, heap) = outcome?;
        arrivals += usize::from(path.arrives);
        cold.push(time);
        heaps.push(heap as f64 / f64::from(1 << 20));
        shares.push(100.0 * read.load(Relaxed) as f64 / stored as f64);
        again.push(timed(|| solid.path(from, to, radius)).1);
        solid.forget_fields();
        loaded.push(timed(|| solid.path(from, to, radius)).1);
    }
    println!(
        "{CROSSINGS} paths from edge to edge for a radius of {radius}, of which {arrivals} arrive; the solid ground takes {stored} bytes"
    );
    println!("  with nothing loaded, ms: {}", ranks(cold));
    println!("  with its data loaded, ms: {}", ranks(loaded));
    println!("  asked again, ms: {}", ranks(again));
    println!("  heap, MiB: {}", ranks(heaps));
    println!("  read of the stored ground, %: {}", ranks(shares));
    Ok(())
}

fn staged(map: &Path) -> (Stage<()>, MapId) {
    let mut settings = MapSettings::new(map).with_canvas(CanvasSettings::over());
    settings.outlines = true;
    let mut stage = Stage::new();
    let level = stage.add(settings);
    stage.set_camera(CameraId::MAIN, View::new(HERO, 1.0, [1920, 1080]).into());
    while !stage.is_loaded(level) || stage.stats().loading > 0 {
        stage.update(|_| ());
        sleep(FRAME);
    }
    (stage, level)
}

/// Each actor asks once a second for a way to a new point within 1,000 px.
fn crowd(map: &Path, actors: usize, spread: f64) -> Result<()> {
    let (scout, mut random) = (Map::open(map)?.solid()?, Rng::with_seed(2));
    let homes = (0..actors)
        .map(|_| stand(&scout, HERO, spread, &mut random))
        .collect::<Result<Vec<_>>>()?;
    let (mut stage, level) = staged(map);
    let (mut asked, mut times, mut waits) = (vec![None; actors], Vec::new(), Vec::new());
    for frame in 0..60 * SECONDS {
        let ((), time) = timed(|| {
            for actor in (frame % 60..actors).step_by(60) {
                let goal = homes[actor].map(|at| at + 1400.0 * (random.f64() - 0.5));
                let path = stage.find_path(level, homes[actor], goal, RADIUS);
                asked[actor]
                    .replace((path, frame))
                    .into_iter()
                    .for_each(|(old, _)| stage.drop_path(old));
            }
            stage.update(|_| ());
        });
        times.push(time);
        for event in stage.events() {
            if let StageEvent::Path(_, path, Ok(_)) = event {
                waits.extend(
                    asked
                        .iter()
                        .flatten()
                        .find(|(own, _)| own == path)
                        .map(|(_, since)| (frame - since) as f64),
                );
            }
        }
        sleep(FRAME);
    }
    println!(
        "{actors} actors within {spread} px of the hero, {} of {} answered",
        waits.len(),
        actors * SECONDS
    );
    println!(
        "  the game's thread, with all of `update`, ms a frame: mean {:.3}, {}",
        times.iter().sum::<f64>() / times.len() as f64,
        ranks(times)
    );
    println!("  frames until the answer: {}", ranks(waits));
    Ok(())
}

fn craters(map: &Path) -> Result<()> {
    let crater = Image::from_fn(200, 200, |x, y| {
        [255 * u8::from((f64::from(x) - 99.5).hypot(f64::from(y) - 99.5) < 100.0); 4]
    });
    let (mut stage, level) = staged(map);
    let mut random = Rng::with_seed(3);
    let [mut for_outlines, mut for_paths, mut times] = [(); 3].map(|()| Vec::new());
    while times.len() < 30 {
        let center = [800.0, 400.0].map(|reach| HERO[0] + reach * (2.0 * random.f64() - 1.0));
        let [from, to] = [-80.0, 80.0].map(|shift| [center[0] + shift, center[1]]);
        if stage.sees(level, from, to) != Some(false) {
            continue;
        }
        let ((), mut time) = timed(|| stage.draw(level, &crater, center, Blend::Erase));
        stage.find_path(level, from, to, RADIUS);
        let (mut outlined, mut answered) = (0.0, f64::INFINITY);
        for frame in (1..10).map(f64::from) {
            time += timed(|| stage.update(|_| ())).1 * f64::from(frame == 1.0);
            for event in stage.events() {
                match event {
                    StageEvent::OutlineAdded(..) | StageEvent::OutlineRemoved(..) => {
                        outlined = frame
                    }
                    StageEvent::Path(_, _, Ok(path)) if path.arrives && path.length() < 161.0 => {
                        answered = frame
                    }
                    _ => {}
                }
            }
            sleep(FRAME);
        }
        for_outlines.push(outlined);
        for_paths.push(answered);
        times.push(time);
    }
    println!(
        "craters of 200 px\n  the stamp and its update, ms: {}",
        ranks(times)
    );
    println!(
        "  updates until the last outline: {}\n  until a path through it: {}",
        ranks(for_outlines),
        ranks(for_paths)
    );
    Ok(())
}

fn outlines(map: &Path) -> Result<()> {
    let (solid, mut random) = (Map::open(map)?.solid()?, Rng::with_seed(4));
    let (mut times, mut points) = (Vec::new(), Vec::new());
    for _ in 0..1000 {
        let tile = [(); 2].map(|()| random.u32(..SIDE / 256));
        let bits = solid.tile(tile)?;
        // Its neighbours stand in for each other, which costs the same.
        let mask = Mask {
            size: [SIDE; 2],
            wrap: [false; 2],
            tile: &|_| Some(&bits),
        };
        let ((polygons, _), time) = timed(|| {
            let trace = Trace::new(mask, Region::new(256 * tile[0], 256 * tile[1], 256, 256));
            (trace.polygons(), trace.chains(mask))
        });
        times.push(time);
        points.push(
            polygons
                .iter()
                .flat_map(|polygon| polygon.holes.iter().chain([&polygon.outer]))
                .map(Vec::len)
                .sum::<usize>() as f64,
        );
    }
    println!(
        "a tile's polygons and chains, ms: {}\n  the polygons' points: {}",
        ranks(times),
        ranks(points)
    );
    Ok(())
}
