//! Estimates how a camera moves from the views that it is given.

use std::time::Duration;

use crate::grid::View;

/// A camera that has not changed for this many seconds is at rest.
const REST: f64 = 0.25;
const SMOOTHING: f64 = 0.04;

#[derive(Default)]
pub(super) struct Motion {
    last: Option<(View, Duration)>,
    /// In map pixels a second.
    pub(super) velocity: [f64; 2],
    /// The recent top speed, which a turn could take in any direction.
    pub(super) reach: f64,
    /// In doublings a second.
    pub(super) zoom_rate: f64,
    /// Seconds between updates.
    pub(super) frame_time: f64,
    until_rest: f64,
    pan_filter: JumpFilter,
    zoom_filter: JumpFilter,
}

/// Tells movement from a jump: movement goes on for more than one frame.
#[derive(Default)]
struct JumpFilter([f64; 2]);

impl JumpFilter {
    fn passes(&mut self, speed: f64, estimate: f64) -> bool {
        let passes = speed <= 3.0 * self.0[0].max(self.0[1]).max(estimate);
        self.0 = [speed, self.0[0]];
        passes
    }
}

impl Motion {
    pub(super) fn is_at_rest(&self) -> bool {
        self.until_rest <= 0.0
    }

    /// `periods` is the map's size along each axis that wraps. Returns whether the estimate may have changed.
    pub(super) fn observe(&mut self, view: View, now: Duration, periods: [Option<f64>; 2]) -> bool {
        let Some((last, then)) = self.last.filter(|_| view.is_usable()) else {
            *self = Self {
                last: view.is_usable().then_some((view, now)),
                frame_time: 1.0 / 60.0,
                ..Self::default()
            };
            self.take_given(view);
            return false;
        };
        let elapsed = now.saturating_sub(then).as_secs_f64();
        if elapsed < 0.001 {
            self.take_given(view);
            return false;
        }
        self.last = Some((view, now));
        self.frame_time += (elapsed.min(0.1) - self.frame_time) * 0.1;
        if view == last && self.is_at_rest() {
            return false;
        }
        self.until_rest = if view == last {
            self.until_rest - elapsed
        } else {
            REST
        };
        if self.is_at_rest() {
            *self = Self {
                last: self.last,
                frame_time: self.frame_time,
                ..Self::default()
            };
        } else {
            self.estimate(&last, &view, elapsed, periods);
        }
        self.take_given(view);
        true
    }

    fn estimate(&mut self, last: &View, view: &View, elapsed: f64, periods: [Option<f64>; 2]) {
        let blend = 1.0 - (-elapsed / SMOOTHING).exp();
        let step = [0, 1].map(|axis| {
            let step = view.center()[axis] - last.center()[axis];
            // A game may keep its camera within one period of a map that wraps.
            periods[axis].map_or(step, |period| step - (step / period).round() * period)
        });
        let near = length(step) * view.zoom() < length(view.viewport().map(f64::from));
        if near
            && self
                .pan_filter
                .passes(length(step) / elapsed, length(self.velocity))
        {
            self.velocity = [0, 1].map(|axis| {
                self.velocity[axis] + (step[axis] / elapsed - self.velocity[axis]) * blend
            });
        }
        self.reach = length(self.velocity).max(self.reach * (-2.0 * elapsed).exp());

        let doublings = (view.zoom() / last.zoom()).log2();
        if doublings.abs() < 1.0
            && self
                .zoom_filter
                .passes(doublings.abs() / elapsed, self.zoom_rate.abs())
        {
            self.zoom_rate += (doublings / elapsed - self.zoom_rate) * blend;
        }
    }

    fn take_given(&mut self, view: View) {
        if let Some(velocity) = view.velocity() {
            self.velocity = velocity.map(|v| v.clamp(-1e15, 1e15));
            self.reach = self.reach.max(length(self.velocity));
        }
    }
}

fn length([x, y]: [f64; 2]) -> f64 {
    (x * x + y * y).sqrt()
}
