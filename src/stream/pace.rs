//! Holds a layer at a coarser level while its link cannot carry the one that it asks for. It reads no clock.
//!
//! A link's *load* is the tiles that come into view in a second, over those that it can carry. The estimate is rough,
//! so a layer steps back only when it has really been blurred.

use std::time::Duration;

use vastmap_core::grid::View;

/// Above this load a blurred view is slow to catch up, since tiles of one map differ in size.
const STRAINED: f64 = 0.75;
/// A blurred layer steps back once the load beyond that, summed over the seconds, comes to this: within a few frames on
/// a link that is far too slow, and after a second on one that is nearly fast enough.
const MOST_ARREARS: f64 = 0.18;
/// Sharp frames wipe that sum out over about this many seconds, so a view that flickers steps back too.
const ARREARS_MEMORY: f64 = 0.5;
/// It returns when the finer level would be this share of the load that failed, and has been for about a moment.
const RELIEF: f64 = 0.85;
const MOMENT: f64 = 0.5;
/// A link that is not full does not show that it has become faster, so a few finer tiles are asked for now and then: a
/// square of this many a side, at most so often, and for at most this share of the link's time.
pub(super) const PROBE_SIDE: f64 = 4.0;
const PROBE_EVERY: f64 = 2.0;
const PROBE_SHARE: f64 = 0.15;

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
    /// The link's load. Above 1, the layer is about to step back.
    pub(super) load: f64,
    /// The view whose middle is being loaded a level finer.
    pub(super) probe: Option<View>,
    observed_at: Option<Duration>,
    arrears: f64,
    since_probe: f64,
    /// The finer level's load when it failed, and lately.
    failed_load: f64,
    finer_load: f64,
}

impl Pace {
    pub(super) fn observe(&mut self, strain: &Strain, view: View, now: Duration) {
        let before = self.observed_at.replace(now).unwrap_or(now);
        let elapsed = now.saturating_sub(before).as_secs_f64();
        let bearable = if strain.prefetches { STRAINED } else { 1.0 };
        self.arrears = if strain.is_blurred {
            (self.arrears + (strain.load - bearable) * elapsed).max(0.0)
        } else {
            self.arrears * (-elapsed / ARREARS_MEMORY).exp()
        };
        self.finer_load += (strain.finer_load - self.finer_load) * (elapsed / MOMENT).min(1.0);
        self.load = strain.load;

        if self.arrears > MOST_ARREARS && strain.can_coarsen {
            self.change(self.steps + 1, strain.load.min(1.0), strain.load);
        } else if self.steps > 0 && self.finer_load < RELIEF * self.failed_load {
            self.change(self.steps - 1, 1.0, 1.0);
        }
        self.follow_probe(strain.capacity, view, elapsed);
    }

    fn change(&mut self, steps: u8, failed_load: f64, finer_load: f64) {
        self.steps = steps;
        self.failed_load = failed_load;
        self.finer_load = finer_load;
        self.arrears = 0.0;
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
