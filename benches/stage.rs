//! A whole game on one stage: five maps, two cameras and 200 sampling actors behind one link. Then planning for many layers.
//!
//! Usage: `cargo bench --bench stage`, with `VASTMAP_CORPUS` set.

#[path = "common/heap.rs"]
mod heap;

use std::path::PathBuf;
use std::thread::sleep;
use std::time::{Duration, Instant};

use vastmap::{
    Camera, CameraId, Cancel, CanvasSettings, Image, Map, MapId, MapSettings, Pyramid, Rect,
    Region, Result, Slicer, Stage, StageEvent, Throttle, TileData, TileFormat, TileId, TileSource,
    View,
};

const FRAME: Duration = Duration::from_micros(16_667);
const SIDE: u32 = 8192;
const FRAMES: u32 = 1800;
/// The first screens of five maps take a while over the link.
const WARM_UP: u32 = 600;
const ACTORS: u32 = 200;
const MINIMAP: CameraId = CameraId(1);

#[derive(Default)]
struct Tally {
    threads: usize,
    sharp_frames: u32,
    answers: u32,
    failures: usize,
    times: Vec<Duration>,
}

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let maps = slice_maps(folder.path().to_owned())?;
    println!(
        "| budget | peak heap ÷ budget | most threads | ground sharp | actors answered | failures | frame's work less uploads, ms: p50, p99 |"
    );
    println!("|---|---|---|---|---|---|---|");
    for mebibytes in [128, 64] {
        let budget = mebibytes << 20;
        let (mut tally, heap) = heap::peak_of(|| Ok(play(&maps, budget)))?;
        let counted = f64::from(FRAMES - WARM_UP);
        let [p50, p99] = percentiles(&mut tally.times);
        println!(
            "| {mebibytes} MiB | {:.2} | {} | {:.1}% | {:.1}% | {} | {p50:.2}, {p99:.2} |",
            heap as f64 / budget as f64,
            tally.threads,
            100.0 * f64::from(tally.sharp_frames) / counted,
            100.0 * f64::from(tally.answers) / counted / f64::from(ACTORS),
            tally.failures,
        );
    }
    println!("\n| layers over the budget | `update`, ms: p50 |\n|---|---|");
    for count in [16, 32, 64, 128] {
        println!("| {count} | {:.2} |", plan_for(count)?);
    }
    Ok(())
}

/// The ground and the sky are the corpus's chart, mirrored. The others are cut from it by its brightness.
fn slice_maps(folder: PathBuf) -> Result<Vec<Map>> {
    let corpus =
        PathBuf::from(std::env::var_os("VASTMAP_CORPUS").expect("VASTMAP_CORPUS names the corpus"));
    Slicer::new().slice(corpus.join("maps/schagen1689.jpg"), folder.join("chart"))?;
    let chart = Map::open(folder.join("chart"))?;
    let [width, height] = chart.pyramid().size();
    let chart = chart.read_region(0, Region::new(0, 0, width, height))?;
    let mirrored = |at: u32, side: u32| {
        if (at / side).is_multiple_of(2) {
            at % side
        } else {
            side - 1 - at % side
        }
    };
    let link = Throttle::link(20_000_000);
    let slice = |name: &str, slicer: Slicer, look: &dyn Fn([u8; 4]) -> [u8; 4]| {
        let rows = |top: u32, rows: &mut [u8]| {
            for (index, pixel) in (top * SIDE..).zip(rows.as_chunks_mut().0) {
                *pixel = look(chart.pixel(
                    mirrored(index % SIDE, width),
                    mirrored(index / SIDE, height),
                ));
            }
            Ok(())
        };
        slicer.slice_rows([SIDE; 2], rows, folder.join(name))?;
        Ok(Map::open(folder.join(name))?
            .delayed(|_| Duration::from_millis(30))
            .throttled(&link))
    };
    let jpeg = || Slicer::new().format(TileFormat::Jpeg);
    let cut = |is_shown: bool, color: [u8; 4]| if is_shown { color } else { [0; 4] };
    [
        slice("ground", jpeg(), &|pixel| pixel),
        slice("walls", Slicer::new().data(true), &|pixel| {
            cut(pixel[0] < 70, [255; 4])
        }),
        slice("sky", jpeg(), &|[red, green, blue, _]| {
            [blue, green, red, 255]
        }),
        slice("trees", Slicer::new(), &|pixel| {
            cut(pixel[1] < 60, [20, 90, 30, 255])
        }),
        slice("clouds", Slicer::new(), &|pixel| {
            cut(pixel[2] > 215, [255, 255, 255, 128])
        }),
    ]
    .into_iter()
    .collect()
}

fn play(maps: &[Map], budget: u64) -> Tally {
    let mut stage = Stage::builder().budget(budget).build();
    let ids: Vec<MapId> = maps
        .iter()
        .zip([1.0, 1.0, 0.3, 1.0, 1.2])
        .map(|(map, parallax)| {
            let mut settings = MapSettings::new(map.clone()).with_canvas(CanvasSettings::over());
            settings.canvas.take_if(|_| *map != maps[1]);
            settings.parallax = [parallax; 2];
            stage.add(settings)
        })
        .collect();
    let mut tally = Tally::default();
    let start = Instant::now();
    for frame in 0..FRAMES {
        let seconds = f64::from(frame) / 60.0;
        let hero = [1200.0 + 150.0 * seconds, 4000.0];
        let began = Instant::now();
        stage.set_camera(
            CameraId::MAIN,
            Camera::from(View::new(hero, 1.0, [1920, 1080])),
        );
        stage.set_camera(MINIMAP, Camera::from(View::new(hero, 0.05, [320, 240])));
        let answers = (0..ACTORS)
            .filter(|actor| feels(&mut stage, ids[1], *actor, seconds))
            .count();
        let mut uploads = Duration::ZERO;
        stage.update(|tile| {
            let began = Instant::now();
            let texture = tile.data().to_vec();
            uploads += began.elapsed();
            texture
        });
        if frame >= WARM_UP {
            tally.times.push(began.elapsed() - uploads);
            tally.answers += answers as u32;
            tally.sharp_frames += u32::from(stage.is_sharp(ids[0]));
        }
        tally.failures += stage
            .events()
            .iter()
            .filter(|event| matches!(event, StageEvent::Failed(..)))
            .count();
        tally.threads = tally
            .threads
            .max(std::fs::read_dir("/proc/self/task").map_or(0, Iterator::count));
        sleep((FRAME * (frame + 1)).saturating_sub(start.elapsed()));
    }
    tally
}

/// An actor walks round its home, and keeps the manual's 600 px. Returns whether it can feel the ground under it.
fn feels(stage: &mut Stage<Vec<u8>>, walls: MapId, actor: u32, seconds: f64) -> bool {
    let (sin, cos) = (seconds / 2.0 + f64::from(actor)).sin_cos();
    let place = [
        500.0 + f64::from(actor * 1709 % 7200) + 150.0 * cos,
        500.0 + f64::from(actor * 613 % 7200) + 150.0 * sin,
    ];
    stage.keep(walls, Rect::square(place, 300.0));
    stage.sample(walls, place).is_some()
}

/// No two tiles are alike, so none is free.
struct Distinct(u8);

impl TileSource for Distinct {
    fn load(&self, tile: TileId, _: &Cancel) -> Result<TileData> {
        let mut image = Image::new(256, 256);
        image.set_pixel(0, 0, [tile.column as u8, tile.row as u8, tile.level, 255]);
        image.set_pixel(1, 0, [self.0; 4]);
        Ok(TileData::Pixels(image))
    }
}

/// The median update in milliseconds, while a camera pans over so many maps.
fn plan_for(count: u8) -> Result<f64> {
    let mut stage = Stage::builder().deterministic(true).build();
    for seed in 0..count {
        stage.add(MapSettings::new(Map::from_source(
            Pyramid::new(65536, 65536, 256)?,
            Distinct(seed),
        )));
    }
    let mut times = Vec::new();
    for frame in 0..300 {
        stage.set_camera(
            CameraId::MAIN,
            View::new([2000.0 + 2.0 * f64::from(frame), 2000.0], 1.0, [1920, 1080]).into(),
        );
        stage.advance(FRAME);
        let began = Instant::now();
        stage.update(|_| ());
        times.push(began.elapsed());
    }
    Ok(percentiles(&mut times[100..])[0])
}

/// The 50th and the 99th, in milliseconds.
fn percentiles(times: &mut [Duration]) -> [f64; 2] {
    times.sort();
    [50, 99].map(|rank| 1000.0 * times[(times.len() - 1) * rank / 100].as_secs_f64())
}
