//! Tells a camera that is going somewhere from one that shakes.

use super::tracker::{Step, Tracker, approach, fade, length};
use vastmap_core::grid::Rect;

/// A camera that stays within this many screen pixels of a spot is not travelling, however fast it moves.
const LEASH: f64 = 96.0;
/// It counts as travelling for this many seconds after it last pulled at the leash.
const TRAVEL_MEMORY: f64 = 0.5;
/// A heading that turns faster than this, in radians a second, is a shake on top of the real movement.
const WOBBLE: f64 = 20.0;
const TURNING_MEMORY: f64 = 0.25;
/// The time constant of each of the two filters that take a shake out of the velocity.
const STEADYING: f64 = 0.1;

#[derive(Default)]
pub(super) struct Pan {
    tracker: Tracker,
    steadied: [[f64; 2]; 2],
    last_change: [f64; 2],
    turning: f64,
    /// Relative to the camera, in map pixels: the other end of the leash, and where the camera has been since it
    /// stopped travelling.
    anchor: [f64; 2],
    roamed: Rect,
    travel_left: f64,
}

impl Pan {
    pub(super) fn is_travelling(&self) -> bool {
        self.travel_left > 0.0
    }

    /// In map pixels a second.
    pub(super) fn velocity(&self) -> [f64; 2] {
        if !self.is_travelling() {
            [0.0; 2]
        } else if self.turning > WOBBLE {
            self.steadied[1]
        } else {
            self.tracker.rate
        }
    }

    /// The velocity, even of a camera that has not yet pulled at the leash.
    pub(super) fn drift(&self) -> [f64; 2] {
        self.tracker.rate
    }

    pub(super) fn roamed(&self) -> Rect {
        self.roamed
    }

    pub(super) fn step_interval(&self) -> f64 {
        self.tracker.interval
    }

    /// Takes one frame's change of the centre, in map pixels.
    pub(super) fn observe(
        &mut self,
        change: [f64; 2],
        elapsed: f64,
        zoom: f64,
        viewport: [u32; 2],
    ) {
        let diagonal = length(viewport.map(f64::from)) / zoom;
        let step = self.tracker.observe(change, elapsed, diagonal);
        self.steadied[0] = approach(self.steadied[0], self.tracker.rate, elapsed, STEADYING);
        self.steadied[1] = approach(self.steadied[1], self.steadied[0], elapsed, STEADYING);
        self.turning *= fade(elapsed, TURNING_MEMORY);
        if let Step::Move = step {
            self.turning += angle_between(self.last_change, change) / TURNING_MEMORY;
            self.last_change = change;
        }

        let leash = LEASH / zoom;
        let anchor = [0, 1].map(|axis| self.anchor[axis] - change[axis]);
        self.anchor = anchor.map(|offset| offset.clamp(-leash, leash));
        self.travel_left -= elapsed;
        let has_pulled = self.anchor != anchor;
        match step {
            Step::Jump if has_pulled => self.anchor = [0.0; 2],
            Step::Move if has_pulled => self.travel_left = TRAVEL_MEMORY,
            _ => {}
        }
        self.roamed = if has_pulled || self.is_travelling() {
            Rect::default()
        } else {
            self.roamed
                .map(|edge, axis| edge - change[axis])
                .joined(Rect::default())
        };
    }
}

fn angle_between(a: [f64; 2], b: [f64; 2]) -> f64 {
    if a == [0.0; 2] {
        return 0.0;
    }
    let cross = a[0] * b[1] - a[1] * b[0];
    let dot = a[0] * b[0] + a[1] * b[1];
    cross.atan2(dot).abs()
}
