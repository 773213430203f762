//! Fog and decals on a 32768² map at 1920×1080 and 60 Hz, and the sampler.

#[path = "common/heap.rs"]
mod heap;

use std::hint::black_box;
use std::thread::sleep;
use std::time::{Duration, Instant};

use vastmap::{
    Blend, Cancel, Canvas, Image, LayerId, Map, Pyramid, Region, Result, Sampler, Streamer, Tile,
    TileData, TileId, TileSource, Uploader, View,
};

const SIDE: u32 = 32768;
const VIEWPORT: [u32; 2] = [1920, 1080];
const FRAME: Duration = Duration::from_micros(16_667);
const LONG: Duration = Duration::from_secs(60);
const BRUSH: u32 = 400;
/// Pixels a frame.
const PACE: f64 = 8.0;
const BLACK: [u8; 4] = [0, 0, 0, 255];
const MIB: f64 = 1048576.0;

struct Ground;

impl TileSource for Ground {
    fn load(&self, tile: TileId, _: &Cancel) -> Result<TileData> {
        let pixel = [tile.column as u8, tile.row as u8, tile.level, 255];
        Image::from_pixels(256, 256, pixel.repeat(256 * 256)).map(TileData::Pixels)
    }
}

/// An upload is a copy into a recycled buffer.
#[derive(Default)]
struct Copier {
    free: Vec<Vec<u8>>,
    uploads: Vec<TileId>,
}

impl Uploader<Vec<u8>> for Copier {
    fn create(&mut self, tile: Tile<'_>) -> Result<Vec<u8>> {
        let mut texture = self.free.pop().unwrap_or_default();
        texture.clear();
        texture.extend_from_slice(tile.pixels());
        self.uploads.push(tile.id());
        Ok(texture)
    }

    fn release(&mut self, texture: Vec<u8>) {
        self.free.push(texture);
    }
}

fn pyramid() -> Result<Pyramid> {
    Pyramid::new(SIDE, SIDE, 256)
}

/// Opaque in the middle, and fading over the outer third.
fn brush(side: u32) -> Image {
    let radius = f64::from(side) / 2.0;
    Image::from_fn(side, side, |x, y| {
        let distance = (f64::from(x) - radius).hypot(f64::from(y) - radius) / radius;
        [120, 0, 0, ((1.0 - distance) * 3.0 * 255.0) as u8]
    })
}

fn corner(center: [f64; 2]) -> [i64; 2] {
    center.map(|at| at as i64 - i64::from(BRUSH / 2))
}

/// The alpha that a layer draws at a map pixel, if it draws that from level 0.
fn alpha_on_screen(streamer: &Streamer<Vec<u8>>, layer: LayerId, [x, y]: [u32; 2]) -> Option<u8> {
    let tile = TileId::new(0, x / 256, y / 256);
    let quad = streamer.quads(layer).find(|quad| quad.tile == tile)?;
    Some(quad.texture[(y % 256 * 256 + x % 256) as usize * 4 + 3])
}

fn lift_fog() -> Result<()> {
    let mut fog = Canvas::filled(pyramid()?, BLACK);
    let mut streamer = Streamer::new();
    let mut copier = Copier::default();
    let ground = streamer.add(&Map::from_source(pyramid()?, Ground))?;
    let layer = streamer.add(&fog.map())?;
    let minimap = streamer.add(&fog.map())?;
    let brush = brush(BRUSH);
    let mut times = Vec::new();
    let mut lags = Vec::new();
    // For each draw that is not yet on the screen: its frame, and a pixel that no earlier one touched.
    let mut awaited: Vec<(u32, [u32; 2])> = Vec::new();
    let began = Instant::now();
    for frame in 0..1260 {
        sleep((FRAME * frame).saturating_sub(began.elapsed()));
        let hero = [
            9000.0 + PACE * f64::from(frame),
            9000.0 + PACE / 3.0 * f64::from(frame),
        ];
        let start = Instant::now();
        fog.draw(&brush, corner(hero), Blend::Erase);
        streamer.set_view(ground, View::new(hero, 1.0, VIEWPORT));
        streamer.set_view(layer, View::new(hero, 1.0, VIEWPORT));
        streamer.set_view(minimap, View::new(hero, 1.0 / 32.0, [240, 160]));
        streamer.update_with(&mut copier);
        if frame < 60 {
            continue;
        }
        times.push(start.elapsed());
        awaited.push((frame, [hero[0] as u32 + BRUSH / 2 - 3, hero[1] as u32]));
        let is_shown = |(_, pixel): &mut (u32, [u32; 2])| {
            alpha_on_screen(&streamer, layer, *pixel).is_some_and(|alpha| alpha < 255)
        };
        lags.extend(
            awaited
                .extract_if(.., is_shown)
                .map(|(drawn, _)| frame - drawn),
        );
    }
    times.sort_unstable();
    lags.sort_unstable();
    let [median, slow] = [50, 99].map(|percent| times[times.len() * percent / 100]);
    let [usual, late, latest] = [50, 99, 100].map(|percent| lags[(lags.len() - 1) * percent / 100]);
    println!(
        "| `draw` and `update`, a {BRUSH} px brush on every frame | p50 {median:.2?}, p99 {slow:.2?} |"
    );
    println!(
        "| frames until the change is on screen | p50 {usual}, p99 {late}, at most {latest} |"
    );
    Ok(())
}

fn lay_a_decal() -> Result<()> {
    let mut canvas = Canvas::over(&Map::from_source(pyramid()?, Ground));
    let mut streamer = Streamer::new();
    let layer = streamer.add(&canvas.map())?;
    streamer.set_view(layer, View::new([9000.0; 2], 1.0, VIEWPORT));
    let mut uploads_in_a_second = || {
        let mut copier = Copier::default();
        for _ in 0..60 {
            sleep(FRAME);
            streamer.update_with(&mut copier);
        }
        copier.uploads
    };
    uploads_in_a_second();
    canvas.draw(&brush(28), [9000, 9000], Blend::Over);
    let uploads = uploads_in_a_second();
    let is_under = |tile: &&TileId| [tile.column, tile.row] == [(9000 / 256) >> tile.level; 2];
    let under = uploads.iter().filter(is_under).count();
    let others = uploads.len() - under;
    println!(
        "| tiles that a 28 px decal replaces | {under} under it, of as many levels; {others} others |"
    );
    Ok(())
}

/// Walks in slanting lanes that never meet, so that as much as can be of what is cleared is soft edge.
fn walk(fog: &mut Canvas) {
    let brush = brush(BRUSH);
    for lane in 0..12 {
        for step in 0..(f64::from(SIDE) / PACE) as u32 {
            let x = PACE * f64::from(step);
            let y = 1200.0 + 2700.0 * f64::from(lane) + 900.0 * (x / 1700.0).sin();
            fog.draw(&brush, corner([x, y]), Blend::Erase);
        }
    }
}

fn clear_a_tenth() -> Result<(), Box<dyn std::error::Error>> {
    let mut fog = Canvas::filled(pyramid()?, BLACK);
    let (overview, heap) = heap::peak_of(|| {
        walk(&mut fog);
        // This makes every coarser level, as a minimap does.
        fog.map().read_region(7, Region::new(0, 0, 256, 256))
    })?;
    let alphas = overview.pixels().iter().skip(3).step_by(4);
    let cleared = alphas
        .map(|alpha| f64::from(255 - alpha) / 255.0)
        .sum::<f64>()
        / 65536.0;
    println!(
        "| a walk that clears {:.1}% of the map | {:.1} MiB of heap at most; `bytes` says {:.1} |",
        100.0 * cleared,
        heap as f64 / MIB,
        fog.bytes() as f64 / MIB
    );

    let folder = tempfile::tempdir()?;
    let path = folder.path().join("fog");
    let start = Instant::now();
    fog.save(&path)?;
    let saving = start.elapsed();
    fog.restore(&path)?;
    let restoring = start.elapsed() - saving;
    let size = path.metadata()?.len() as f64 / MIB;
    println!("| its save | {size:.1} MiB; {saving:.0?} to write, {restoring:.0?} to restore |");
    Ok(())
}

fn sample() -> Result<()> {
    const QUERIES: u32 = 20_000_000;
    let mut sampler = Sampler::new(&Map::from_source(pyramid()?, Ground), 4 << 20);
    sampler.wait(Region::new(9000, 9000, 512, 512), LONG)?;
    // The heap is the whole process's, so the workers must have come to rest.
    sleep(10 * FRAME);
    let mut random = fastrand::Rng::with_seed(1);
    let (time, heap) = heap::peak_of(|| {
        let start = Instant::now();
        for _ in 0..QUERIES {
            let bits = random.u32(..);
            black_box(sampler.get(9000 + bits % 512, 9000 + bits / 512 % 512));
        }
        Ok(start.elapsed())
    })?;
    let nanoseconds = time.as_nanos() as f64 / f64::from(QUERIES);
    println!(
        "| `Sampler::get`, at random in 512² px | {nanoseconds:.1} ns, {heap} bytes allocated |"
    );
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("| what | measured |\n|---|---|");
    lift_fog()?;
    lay_a_decal()?;
    clear_a_tenth()?;
    Ok(sample()?)
}
