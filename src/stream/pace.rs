//! Holds a layer at a coarser level while its link cannot carry the one that it asks for. It reads no clock.
//!
//! A link's *load* is the tiles that come into view in a second, over those that it can carry. The estimate is rough,
//! so a layer steps back only when it has really been blurred.

use std::time::Duration;

use crate::grid::View;

/// A layer steps back when it has been blurred for so many seconds at such a load: soon if the link cannot keep up, and
/// later if it only cannot catch up.
const OVERLOADED: Threshold = Threshold {
    load: 1.0,
    seconds: 0.1,
};
const STRAINED: Threshold = Threshold {
    load: 0.75,
    seconds: 1.25,
};
/// It returns when the finer level would be this share of the load that failed, and has been for about a moment.
const RELIEF: f64 = 0.85;
const MOMENT: f64 = 0.5;
/// A link that is not full does not show that it has become faster, so a few finer tiles are asked for now and then: a
/// square of this many a side, at most so often, and for at most this share of the link's time.
pub(super) const PROBE_SIDE: f64 = 4.0;
const PROBE_EVERY: f64 = 2.0;
const PROBE_SHARE: f64 = 0.15;

struct Threshold {
    load: f64,
    seconds: f64,
}

/// How a layer and its link stand in one update.
pub(super) struct Strain {
    /// The link's load, and what it would be with this layer a level finer.
    pub(super) load: f64,
    pub(super) finer_load: f64,
    pub(super) capacity: f64,
    pub(super) is_blurred: bool,
    pub(super) can_coarsen: bool,
    /// Without prefetching, a moving view is blurred on any link.
    pub(super) prefetches: bool,
}

#[derive(Default)]
pub(super) struct Pace {
    /// How many levels coarser the layer is held.
    pub(super) steps: u8,
    /// Whether it is about to step back.
    pub(super) is_overloaded: bool,
    /// The view whose middle is being loaded a level finer.
    pub(super) probe: Option<View>,
    observed_at: Option<Duration>,
    blurred_for: f64,
    since_probe: f64,
    /// The finer level's load when it failed, and lately.
    failed_load: f64,
    finer_load: f64,
}

impl Pace {
    pub(super) fn observe(&mut self, strain: &Strain, view: View, now: Duration) {
        let before = self.observed_at.replace(now).unwrap_or(now);
        let elapsed = now.saturating_sub(before).as_secs_f64();
        self.blurred_for = if strain.is_blurred {
            self.blurred_for + elapsed
        } else {
            0.0
        };
        self.finer_load += (strain.finer_load - self.finer_load) * (elapsed / MOMENT).min(1.0);
        self.is_overloaded = strain.load > OVERLOADED.load;

        let has_failed = self.is_past(&OVERLOADED, strain)
            || (strain.prefetches && self.is_past(&STRAINED, strain));
        if has_failed && strain.can_coarsen {
            self.change(self.steps + 1, strain.load.min(1.0), strain.load);
        } else if self.steps > 0 && self.finer_load < RELIEF * self.failed_load {
            self.change(self.steps - 1, 1.0, 1.0);
        }
        self.follow_probe(strain.capacity, view, elapsed);
    }

    fn is_past(&self, threshold: &Threshold, strain: &Strain) -> bool {
        strain.load > threshold.load && self.blurred_for >= threshold.seconds
    }

    fn change(&mut self, steps: u8, failed_load: f64, finer_load: f64) {
        self.steps = steps;
        self.failed_load = failed_load;
        self.finer_load = finer_load;
        self.blurred_for = 0.0;
        self.since_probe = 0.0;
        self.probe = None;
    }

    fn follow_probe(&mut self, capacity: f64, view: View, elapsed: f64) {
        let takes = PROBE_SIDE * PROBE_SIDE / capacity;
        self.since_probe += elapsed;
        if self.steps > 0 && self.since_probe > PROBE_EVERY.max(takes / PROBE_SHARE) {
            self.probe = Some(view);
            self.since_probe = 0.0;
        } else if self.since_probe > 2.0 * takes {
            self.probe = None;
        }
    }
}
