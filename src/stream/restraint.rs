//! Keeps a layer that only just fits the budget from going back and forth between two levels. It reads no clock.

use std::time::Duration;

use vastmap_core::grid::View;

/// How long a camera has to rest before a level that fits only there is tried, by how often that went wrong.
const PATIENCE: [Duration; 3] = [
    Duration::from_secs(1),
    Duration::from_secs(8),
    Duration::from_secs(32),
];
/// The share of room to spare that a finer level needs, for each time that it went wrong.
const HEADROOM: f64 = 0.125;
/// A level that has held for this long did not go wrong.
const PROBATION: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(super) struct Restraint {
    relapses: usize,
    refined_at: Option<Duration>,
    /// A view that turned out to cost more than its tiles were expected to.
    underrated: Option<View>,
}

impl Restraint {
    pub(super) fn patience(&self) -> Duration {
        PATIENCE[self.relapses]
    }

    /// What to multiply a finer level's cost by.
    pub(super) fn caution(&self) -> f64 {
        1.0 + HEADROOM * self.relapses as f64
    }

    /// Whether the view's unknown tiles may be expected to be like the known ones.
    pub(super) fn trusts(&self, view: View) -> bool {
        self.underrated != Some(view)
    }

    pub(super) fn note_refined(&mut self, now: Duration) {
        self.refined_at = Some(now);
    }

    pub(super) fn note_coarsened(&mut self, now: Duration) {
        match self.refined_at.take() {
            Some(then) if now - then < PROBATION => {
                self.relapses = (self.relapses + 1).min(PATIENCE.len() - 1)
            }
            Some(_) => self.relapses = 0,
            None => {}
        }
    }

    pub(super) fn note_underrated(&mut self, view: View) {
        self.underrated = Some(view);
    }
}
