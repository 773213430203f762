//! `vastmap bench`.

mod args;
mod flight;
mod judge;
mod path;
mod rig;

use std::time::Duration;

use serde_json::json;
use vastmap::{Result, TextureFormat};

pub use self::args::Args;
use self::flight::{LONGEST_SETTLING, Tally};
use self::rig::Timing;
use crate::terminal::{open_map, print_lines};
use crate::values::{count, show_bytes};

/// In microseconds.
struct Percentiles {
    median: f64,
    p99: f64,
    longest: f64,
}

pub fn run(args: Args) -> Result<()> {
    let places = std::iter::once(&args.map).chain(&args.over);
    let maps = places
        .map(|place| open_map(place))
        .collect::<Result<Vec<_>>>()?;
    let tally = flight::fly(&maps, &args)?;
    if args.json {
        print_json(&tally, &args)
    } else {
        print_text(&tally, &args)
    }
}

fn print_json(tally: &Tally, args: &Args) -> Result<()> {
    let updates = percentiles(tally, whole);
    let bare = percentiles(tally, without_uploads);
    let results = json!({
        "frames": tally.frames,
        "sharp_frames": tally.sharp_frames,
        "nearly_sharp_frames": tally.nearly_sharp_frames,
        "blank_frames": tally.blank_frames,
        "coarsened_frames": tally.coarsened_frames,
        "link_limited_frames": tally.link_limited_frames,
        "frames_to_sharp_max": tally.longest_blur,
        "seconds_to_first_sharp": tally.first_sharp,
        "seconds_to_sharp_after_stop": tally.settling,
        "update_us_p50": updates.median,
        "update_us_p99": updates.p99,
        "update_us_max": updates.longest,
        "quiet_update_us_p99": percentiles(tally, if_quiet).p99,
        "update_without_uploads_us_p50": bare.median,
        "update_without_uploads_us_p99": bare.p99,
        "peak_bytes": tally.stats[1].peak_bytes,
        "budget": args.budget,
        "reads": tally.total(|stats| stats.reads),
        "tiles_loaded": tally.total(|stats| stats.tiles_loaded),
        "tiles_drawn": tally.total(|stats| stats.tiles_drawn),
        "evictions": tally.total(|stats| stats.evictions),
    });
    print_lines(&format!("{results:#}"));
    Ok(())
}

fn print_text(tally: &Tally, args: &Args) -> Result<()> {
    let [sharp, nearly_sharp] = [tally.sharp_frames, tally.nearly_sharp_frames]
        .map(|frames| 100.0 * frames as f64 / tally.frames.max(1) as f64);
    say!(
        "frames  {} in {} s, {sharp:.1}% sharp, {nearly_sharp:.1}% within one level, {} blank",
        tally.frames,
        args.seconds,
        tally.blank_frames,
    );
    say!(
        "sharp   {} after the start, {} after stopping; the longest blur is {}",
        show_wait(tally.first_sharp),
        show_wait(tally.settling),
        count(tally.longest_blur, "frame"),
    );
    print_causes(tally, args)?;
    let Percentiles {
        median,
        p99,
        longest,
    } = percentiles(tally, whole);
    let bare_p99 = percentiles(tally, without_uploads).p99;
    say!(
        "update  p50 {median:.0} µs, p99 {p99:.0} µs, longest {longest:.0} µs; p99 without uploads {bare_p99:.0} µs"
    );
    say!(
        "memory  peak {} of {}",
        show_bytes(tally.stats[1].peak_bytes),
        show_bytes(args.budget)
    );
    if args.texture != TextureFormat::Rgba {
        let bytes = tally.stats[1].texture_bytes;
        let saved = TextureFormat::Rgba.bytes(4, 4) / args.texture.bytes(4, 4);
        say!(
            "        at the end {} of {} textures, which as RGBA would take {}",
            show_bytes(bytes),
            args.texture,
            show_bytes(bytes * saved)
        );
    }
    say!(
        "tiles   {} read, {} loaded, {} first drawn, {} evicted, after the warm-up",
        tally.total(|stats| stats.reads),
        tally.total(|stats| stats.tiles_loaded),
        tally.total(|stats| stats.tiles_drawn),
        tally.total(|stats| stats.evictions),
    );
    Ok(())
}

fn print_causes(tally: &Tally, args: &Args) -> Result<()> {
    if tally.coarsened_frames > 0 {
        say!(
            "why     the view did not fit the budget in {}; raise --budget, or try --texture bc7",
            count(tally.coarsened_frames, "frame")
        );
    }
    // On a link that is far too slow, the streamer's own estimate never gets the reads that it needs.
    let is_throttled = args.link.is_some() || args.serial_ms.is_some();
    let unexplained = (tally.frames - tally.sharp_frames).saturating_sub(tally.coarsened_frames);
    let too_slow = tally
        .link_limited_frames
        .max(if is_throttled { unexplained } else { 0 });
    if too_slow > 0 {
        say!(
            "why     the link or disk could not keep up in {}; slice to smaller files, as with --format webp and a lower --quality, or fly slower",
            count(too_slow, "frame")
        );
    }
    Ok(())
}

fn show_wait(seconds: Option<f64>) -> String {
    match seconds {
        Some(seconds) => format!("{seconds:.2} s"),
        None => format!("over {LONGEST_SETTLING} s"),
    }
}

fn whole(timing: &Timing) -> Option<Duration> {
    Some(timing.update)
}

fn without_uploads(timing: &Timing) -> Option<Duration> {
    Some(timing.update.saturating_sub(timing.uploads))
}

fn if_quiet(timing: &Timing) -> Option<Duration> {
    timing.uploads.is_zero().then_some(timing.update)
}

fn percentiles(tally: &Tally, pick: fn(&Timing) -> Option<Duration>) -> Percentiles {
    let mut times: Vec<Duration> = tally.timings.iter().filter_map(pick).collect();
    times.sort_unstable();
    let [median, p99, longest] = [50, 99, 100].map(|percent| {
        let rank = (times.len() * percent).div_ceil(100);
        let time = times
            .get(rank.saturating_sub(1))
            .copied()
            .unwrap_or_default();
        time.as_nanos() as f64 / 1000.0
    });
    Percentiles {
        median,
        p99,
        longest,
    }
}
