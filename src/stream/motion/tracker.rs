//! Estimates the rate of something that a game changes in steps: in every frame, or at a fixed pace of its own.

/// A value that has not changed for this many seconds is at rest.
pub(super) const REST: f64 = 0.25;
/// The time constants, in seconds, of the rate and of the memories of the fastest step and the longest interval.
const SMOOTHING: f64 = 0.04;
const PEAK_MEMORY: f64 = 0.1;
const INTERVAL_MEMORY: f64 = 0.5;
/// A step that is this many times faster than those before it is a jump. Movement goes on for more than one step.
const JUMP_RATIO: f64 = 3.0;

/// What one frame's change was.
#[derive(Clone, Copy)]
pub(super) enum Step {
    None,
    Jump,
    Move,
}

pub(super) struct Tracker {
    /// The change in a second.
    pub(super) rate: [f64; 2],
    /// The longest recent time between two steps.
    pub(super) interval: f64,
    since_step: f64,
    peak: f64,
}

impl Default for Tracker {
    fn default() -> Self {
        Self {
            rate: [0.0; 2],
            interval: 0.0,
            since_step: REST,
            peak: 0.0,
        }
    }
}

impl Tracker {
    /// Takes one frame's change. One of `farthest` or more is always a jump.
    pub(super) fn observe(&mut self, change: [f64; 2], elapsed: f64, farthest: f64) -> Step {
        let was_at_rest = self.since_step >= REST;
        self.since_step += elapsed;
        if change == [0.0; 2] {
            if self.since_step > 2.0 * self.interval {
                self.rate = approach(self.rate, [0.0; 2], elapsed, SMOOTHING);
            }
            return Step::None;
        }
        let since_step = std::mem::take(&mut self.since_step);
        let took = if was_at_rest { elapsed } else { since_step };
        self.interval = took
            .min(REST)
            .max(self.interval * fade(took, INTERVAL_MEMORY));

        let speed = length(change) / took;
        let peak = self.peak * fade(since_step, PEAK_MEMORY);
        let is_near = length(change) < farthest;
        self.peak = if is_near { peak.max(speed) } else { peak };
        if !is_near || speed > JUMP_RATIO * peak.max(length(self.rate)) {
            return Step::Jump;
        }
        self.rate = approach(self.rate, change.map(|part| part / took), took, SMOOTHING);
        Step::Move
    }
}

/// What is left of a memory after `elapsed`.
pub(super) fn fade(elapsed: f64, time_constant: f64) -> f64 {
    (-elapsed / time_constant).exp()
}

pub(super) fn approach(
    value: [f64; 2],
    goal: [f64; 2],
    elapsed: f64,
    time_constant: f64,
) -> [f64; 2] {
    let left = fade(elapsed, time_constant);
    [0, 1].map(|axis| goal[axis] + (value[axis] - goal[axis]) * left)
}

pub(super) fn length([x, y]: [f64; 2]) -> f64 {
    (x * x + y * y).sqrt()
}
