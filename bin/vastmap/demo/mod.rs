//! `vastmap demo`.

mod features;
mod noise;
mod paint;
mod terrain;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use vastmap::{Compositor, Image, Map, Result, Slicer, Streamer, Texture, View};

use self::terrain::{SIDE, Terrain};
use crate::values::{self, show_bytes};

const VIEWPORT: [u32; 2] = [960, 640];
const BUDGET: u64 = 32 << 20;
/// Change the number when the generator changes.
const CACHE_NAME: &str = "demo-1";
/// A stretch of coast with a river and a town.
const START: [f64; 2] = [2880.0, 2330.0];

#[derive(clap::Args)]
pub struct Args {
    /// Fly over the map without a window, save the last view here and print the streaming figures
    #[arg(long, value_name = "FILE.png", value_parser = values::png_path)]
    screenshot: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<()> {
    let folder = crate::cache::folder(CACHE_NAME);
    let map = world(&folder)?;
    #[cfg(feature = "viewer")]
    if args.screenshot.is_none() {
        use crate::view::{Ending, Options, show};
        let options = Options {
            size: VIEWPORT,
            budget: BUDGET,
            latency: Duration::ZERO,
            start: Some(START),
        };
        match show(vec![(folder, Some(map.clone()))], options)? {
            Ending::Closed => return Ok(()),
            Ending::NoWindow(cause) => complain!("note: {cause}; flying without one"),
        }
    }
    fly(
        &map,
        &args.screenshot.unwrap_or_else(|| "vastmap-demo.png".into()),
    )
}

fn world(folder: &Path) -> Result<Map> {
    if let Some(map) = Map::open(folder)
        .ok()
        .filter(|map| map.verify().is_ok_and(|found| found.faults.is_empty()))
    {
        return Ok(map);
    }
    complain!("generating a {SIDE}×{SIDE} world in {}", folder.display());
    let terrain = Terrain::generate();
    let mut picture = paint::ground(&terrain);
    features::draw(&terrain, &mut picture);
    let rows = |first_row: u32, rows: &mut [u8]| {
        rows.copy_from_slice(&picture.pixels()[first_row as usize * SIDE * 4..][..rows.len()]);
        Ok(())
    };
    Slicer::new().slice_rows(picture.size(), rows, folder)?;
    Map::open(folder)
}

/// Spirals in from the edge of the map to the start, at 60 Hz.
fn fly(map: &Map, screenshot: &Path) -> Result<()> {
    const FRAMES: u32 = 240;
    let mut streamer = Streamer::builder().budget(BUDGET).build();
    let layer = streamer.add(map)?;
    let mut longest = Duration::ZERO;
    let mut sharp = 0;
    let mut blank = 0;
    let view = |left: f64| {
        let left = left * left * (3.0 - 2.0 * left);
        let (sin, cos) = (left * 7.0).sin_cos();
        let point = |axis: usize, turn: f64| {
            START[axis] + (SIDE as f64 / 2.0 + 1700.0 * turn - START[axis]) * left
        };
        View::new([point(0, cos), point(1, sin)], 1.0, VIEWPORT)
    };
    streamer.set_view(layer, view(1.0));
    streamer.wait(layer, Duration::from_secs(30), Texture::new)?;
    let start = Instant::now();
    for frame in 1..=FRAMES {
        let began = Instant::now();
        streamer.set_view(layer, view(1.0 - f64::from(frame) / f64::from(FRAMES)));
        streamer.update(Texture::new);
        longest = longest.max(began.elapsed());
        sharp += u32::from(streamer.status(layer).sharp);
        blank += u32::from(streamer.status(layer).blank);
        std::thread::sleep(
            (Duration::from_secs(frame.into()) / 60).saturating_sub(start.elapsed()),
        );
    }
    streamer.wait(layer, Duration::from_secs(30), Texture::new)?;
    let mut picture = Image::new(VIEWPORT[0], VIEWPORT[1]);
    Compositor::new().draw(streamer.patches(layer), picture.pixels_mut())?;
    picture.save_png(screenshot)?;

    let stats = streamer.stats();
    say!("frames          {FRAMES}: {sharp} sharp, {blank} blank");
    say!(
        "tiles           {} loaded, {} evicted",
        stats.tiles_loaded,
        stats.evictions
    );
    say!(
        "peak memory     {} of {}; the whole map is 64 MiB",
        show_bytes(stats.peak_bytes),
        show_bytes(BUDGET)
    );
    say!("longest update  {:.2} ms", longest.as_secs_f64() * 1000.0);
    say!("picture         {}", screenshot.display());
    Ok(())
}
