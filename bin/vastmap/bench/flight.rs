//! Flies the camera in real time and counts what each frame shows.

use std::thread::sleep;
use std::time::{Duration, Instant};

use vastmap::{Map, Result, Stats};

use super::args::Args;
use super::judge::{Verdict, judge};
use super::path::{JUMP_SECONDS, Kind, Path, WARM_UP};
use super::rig::{Rig, Timing};

/// How long a camera that has stopped waits for a sharp frame.
pub(super) const LONGEST_SETTLING: f64 = 30.0;

#[derive(Default)]
pub(super) struct Tally {
    pub(super) frames: u64,
    pub(super) sharp_frames: u64,
    pub(super) nearly_sharp_frames: u64,
    pub(super) blank_frames: u64,
    /// The frames that the budget, and the link, made coarser than their views ask.
    pub(super) coarsened_frames: u64,
    pub(super) link_limited_frames: u64,
    pub(super) longest_blur: u64,
    blur: u64,
    pub(super) timings: Vec<Timing>,
    /// In seconds: from the start to the first sharp frame, and from the end of the flight to the next.
    pub(super) first_sharp: Option<f64>,
    pub(super) settling: Option<f64>,
    /// After the warm-up, and after the flight.
    pub(super) stats: [Stats; 2],
}

/// As with vertical sync, a late frame misses its turns and the camera moves on.
struct Pacer {
    start: Instant,
    frame: f64,
    fps: f64,
}

pub(super) fn fly(maps: &[Map], args: &Args) -> Result<Tally> {
    let mut rig = Rig::new(maps, args)?;
    let path = Path {
        kind: args.path,
        map_size: maps[0].pyramid().size().map(f64::from),
        viewport: args.viewport,
        speed: args.speed,
        zoom: args.zoom,
        shake: args.shake,
        step_hz: args.step_hz,
    };
    let preloads = args.preload && args.path == Kind::Jumps;
    let end = WARM_UP + args.seconds;
    let mut tally = Tally::default();
    let mut view = path.view(0.0);
    let mut pacer = Pacer {
        start: Instant::now(),
        frame: 0.0,
        fps: args.fps,
    };
    while tally.settling.is_none() && pacer.seconds() < end + LONGEST_SETTLING {
        let seconds = pacer.seconds();
        let is_flying = seconds < end;
        if is_flying {
            view = path.view(seconds);
        }
        let preload = (preloads && is_flying).then(|| path.view(seconds + JUMP_SECONDS / 2.0));
        let timing = rig.frame(view, preload)?;
        let mut verdict = Verdict::SHARP;
        for (index, map) in maps.iter().enumerate() {
            verdict = verdict.and(judge(rig.streamer(), rig.layer(index)?, map, &view));
        }
        if verdict.is_sharp {
            tally
                .first_sharp
                .get_or_insert(pacer.start.elapsed().as_secs_f64());
            tally.settling = (!is_flying).then_some(seconds - end);
        }
        tally.blank_frames += u64::from(verdict.is_blank);
        if seconds < WARM_UP {
            tally.stats = [rig.streamer().stats(); 2];
        } else if is_flying {
            tally.count(verdict, timing, rig.streamer().stats());
        }
        rig.advance(pacer.next_frame());
    }
    Ok(tally)
}

impl Tally {
    fn count(&mut self, verdict: Verdict, timing: Timing, stats: Stats) {
        self.stats[1] = stats;
        self.frames += 1;
        self.coarsened_frames += u64::from(stats.coarsened);
        self.link_limited_frames += u64::from(stats.link_limited);
        self.sharp_frames += u64::from(verdict.is_sharp);
        self.nearly_sharp_frames += u64::from(verdict.is_nearly_sharp);
        self.blur = if verdict.is_sharp { 0 } else { self.blur + 1 };
        self.longest_blur = self.longest_blur.max(self.blur);
        self.timings.push(timing);
    }

    /// How much one of the streamer's totals grew during the flight.
    pub(super) fn total(&self, pick: fn(&Stats) -> u64) -> u64 {
        pick(&self.stats[1]) - pick(&self.stats[0])
    }
}

impl Pacer {
    fn seconds(&self) -> f64 {
        self.frame / self.fps
    }

    /// Sleeps until the next frame. Returns how far that is from the last.
    fn next_frame(&mut self) -> Duration {
        let before = self.seconds();
        let due = (self.start.elapsed().as_secs_f64() * self.fps).ceil();
        self.frame = due.max(self.frame + 1.0);
        sleep(Duration::from_secs_f64(self.seconds()).saturating_sub(self.start.elapsed()));
        Duration::from_secs_f64(self.seconds() - before)
    }
}
