//! Estimates how a camera moves from the views that it is given.

mod pan;
mod tracker;

use std::time::Duration;

use self::pan::Pan;
use self::tracker::{REST, Tracker, fade, length};
use vastmap_core::grid::{Rect, View};

/// Updates that follow each other sooner than this, as in a wait, say nothing about speed.
const SHORTEST_FRAME: f64 = 0.001;
const LONGEST_FRAME: f64 = 0.1;
const REACH_MEMORY: f64 = 0.5;
/// A change of zoom by this many doublings at once is a jump.
const ZOOM_JUMP: f64 = 1.0;

pub(super) struct Motion {
    last: Option<(View, Duration)>,
    /// In map pixels a second.
    pub(super) velocity: [f64; 2],
    /// The recent top speed, which a turn could take in any direction.
    pub(super) reach: f64,
    /// Seconds between updates.
    pub(super) frame_time: f64,
    /// When the view last changed.
    pub(super) changed_at: Duration,
    is_at_rest: bool,
    pan: Pan,
    zoom: Tracker,
}

impl Default for Motion {
    fn default() -> Self {
        Self {
            last: None,
            velocity: [0.0; 2],
            reach: 0.0,
            frame_time: 1.0 / 60.0,
            changed_at: Duration::ZERO,
            is_at_rest: true,
            pan: Pan::default(),
            zoom: Tracker::default(),
        }
    }
}

impl Motion {
    pub(super) fn is_at_rest(&self) -> bool {
        self.is_at_rest
    }

    /// A guess at the velocity that does not wait to be sure: good for ranking tiles, not for choosing them.
    pub(super) fn heading(&self) -> [f64; 2] {
        if self.velocity == [0.0; 2] {
            self.pan.drift()
        } else {
            self.velocity
        }
    }

    /// In doublings a second.
    pub(super) fn zoom_rate(&self) -> f64 {
        self.zoom.rate[0]
    }

    /// Where a camera that stays on one spot has been, relative to where it is.
    pub(super) fn roamed(&self) -> Rect {
        self.pan.roamed()
    }

    /// The seconds between two of the camera's steps, beyond the frame time.
    pub(super) fn step_wait(&self) -> f64 {
        (self.pan.step_interval().max(self.zoom.interval) - self.frame_time).max(0.0)
    }

    /// `periods` is the map's size along each axis that wraps. Returns whether the estimate may have changed.
    pub(super) fn observe(&mut self, view: View, now: Duration, periods: [Option<f64>; 2]) -> bool {
        let Some((last, then)) = self.last.filter(|_| view.is_usable()) else {
            *self = Self::default();
            self.last = view.is_usable().then_some((view, now));
            self.changed_at = now;
            self.take_given(view);
            return false;
        };
        let elapsed = now.saturating_sub(then).as_secs_f64();
        if elapsed < SHORTEST_FRAME {
            self.take_given(view);
            return false;
        }
        self.last = Some((view, now));
        self.frame_time += (elapsed.min(LONGEST_FRAME) - self.frame_time) * 0.1;
        if view != last {
            self.changed_at = now;
        } else if self.is_at_rest {
            return false;
        }
        self.is_at_rest = (now - self.changed_at).as_secs_f64() >= REST;
        if self.is_at_rest {
            self.stop();
        } else {
            self.estimate(&last, &view, elapsed, periods);
        }
        self.take_given(view);
        true
    }

    fn stop(&mut self) {
        self.pan = Pan::default();
        self.zoom = Tracker::default();
        self.velocity = [0.0; 2];
        self.reach = 0.0;
    }

    fn estimate(&mut self, last: &View, view: &View, elapsed: f64, periods: [Option<f64>; 2]) {
        let change = [0, 1].map(|axis| {
            let change = view.center()[axis] - last.center()[axis];
            // A game may keep its camera within one period of a map that wraps.
            periods[axis].map_or(change, |period| change - (change / period).round() * period)
        });
        self.pan
            .observe(change, elapsed, view.zoom(), view.viewport());
        self.velocity = self.pan.velocity();
        self.reach = if self.pan.is_travelling() {
            length(self.velocity).max(self.reach * fade(elapsed, REACH_MEMORY))
        } else {
            0.0
        };

        let doublings = (view.zoom() / last.zoom()).log2();
        self.zoom.observe([doublings, 0.0], elapsed, ZOOM_JUMP);
    }

    fn take_given(&mut self, view: View) {
        if let Some(velocity) = view.velocity() {
            self.velocity = velocity.map(|speed| speed.clamp(-1e15, 1e15));
            self.reach = self.reach.max(length(self.velocity));
        }
    }
}
