//! `vastmap bench`.

mod flight;
mod path;

use std::path::PathBuf;
use std::time::Duration;

use serde_json::json;
use vastmap::{Map, Result};

use self::flight::Tally;
use crate::values::{self, MAP_HELP, count, show_bytes};

#[derive(clap::Args)]
pub struct Args {
    #[arg(help = MAP_HELP)]
    map: PathBuf,
    /// How the camera moves
    #[arg(long, default_value = "pan")]
    path: path::Kind,
    /// The screen's size
    #[arg(long, default_value = "1920x1080", value_name = "WxH", value_parser = values::viewport)]
    viewport: [u32; 2],
    /// Screen pixels a second
    #[arg(long, default_value = "2000", value_parser = values::not_negative)]
    speed: f64,
    /// How long to measure, after one second of warm-up
    #[arg(long, default_value = "10", value_parser = values::positive)]
    seconds: f64,
    /// Delay every read by this many milliseconds
    #[arg(long, default_value_t = 0, value_name = "MS")]
    latency_ms: u32,
    /// The streamer's memory budget
    #[arg(long, default_value = "128MiB", value_name = "SIZE", value_parser = values::bytes)]
    budget: u64,
    /// The streamer, or a baseline to compare it with
    #[arg(long, default_value = "predict")]
    loader: Loader,
    /// With --path jumps: preload each destination a second ahead
    #[arg(long)]
    preload: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Loader {
    /// Load in the background, ahead of the camera
    Predict,
    /// Load in the background, once a tile is in view
    Background,
    /// Load on the game's thread, once a tile is in view
    Blocking,
}

pub fn run(args: Args) -> Result<()> {
    let mut tally = flight::fly(&Map::open(&args.map)?, &args)?;
    let [p50, p99, longest] = percentiles(&mut tally.updates);
    let [bare_p50, bare_p99, _] = percentiles(&mut tally.updates_without_uploads);
    let [_, quiet_p99, _] = percentiles(&mut tally.quiet_updates);
    let Tally {
        frames,
        sharp_frames,
        blank_frames,
        frames_to_sharp_max,
        peak_bytes,
        tiles_loaded,
        tiles_drawn,
        evictions,
        ..
    } = tally;
    if args.json {
        let results = json!({
            "frames": frames, "sharp_frames": sharp_frames, "blank_frames": blank_frames, "frames_to_sharp_max": frames_to_sharp_max,
            "update_us_p50": p50, "update_us_p99": p99, "update_us_max": longest, "quiet_update_us_p99": quiet_p99,
            "update_without_uploads_us_p50": bare_p50, "update_without_uploads_us_p99": bare_p99,
            "peak_bytes": peak_bytes, "budget": args.budget, "tiles_loaded": tiles_loaded, "tiles_drawn": tiles_drawn, "evictions": evictions,
        });
        say!("{results:#}");
        return Ok(());
    }
    let share = 100.0 * sharp_frames as f64 / frames.max(1) as f64;
    say!(
        "frames  {frames} in {} s, {share:.1}% sharp, {blank_frames} blank; the longest blur is {}",
        args.seconds,
        count(frames_to_sharp_max, "frame")
    );
    say!(
        "update  p50 {p50:.0} µs, p99 {p99:.0} µs, longest {longest:.0} µs; p99 without uploads {bare_p99:.0} µs"
    );
    say!(
        "memory  peak {} of {}",
        show_bytes(peak_bytes),
        show_bytes(args.budget)
    );
    say!(
        "tiles   {tiles_loaded} loaded, {tiles_drawn} first drawn, {evictions} evicted, after the warm-up"
    );
    Ok(())
}

/// The median, the 99th percentile and the maximum, in microseconds.
fn percentiles(times: &mut [Duration]) -> [f64; 3] {
    times.sort_unstable();
    [50, 99, 100].map(|percent| {
        let rank = (times.len() * percent).div_ceil(100);
        times
            .get(rank.saturating_sub(1))
            .map_or(0.0, |time| time.as_nanos() as f64 / 1000.0)
    })
}
