//! The time that a page's frame may spend on tiles.

use std::time::Duration;

/// The expected time of a step is a mean over about this many.
const STEP_MEMORY: u32 = 8;
/// The allowance is for a frame of this length. A slower game gets it several times in a frame, or it would never catch up.
const USUAL_FRAME: Duration = Duration::from_micros(16_667);
const MOST_ALLOWANCES: f64 = 8.0;
/// A stamp is shown only once all its tiles are made, so a frame may spend this many allowances on those.
const EDIT_ALLOWANCES: u32 = 6;

#[derive(Default)]
pub(super) struct Allowance {
    pub(super) time: Duration,
    spent: Duration,
    /// The decodings that have ended within the current one.
    pub(super) ended: usize,
    /// Those of this frame that have not been begun. It is `None` between frames.
    further: Option<u32>,
    frame_ended: Duration,
    usual_step: Duration,
}

impl Allowance {
    pub(super) fn new(time: Duration) -> Self {
        Self {
            time,
            ..Self::default()
        }
    }

    /// Decoding's own time is left out of a frame's length, so that it cannot earn itself more.
    pub(super) fn begin_poll(&mut self, now: Duration) {
        let frames = (now - self.frame_ended).div_duration_f64(USUAL_FRAME);
        self.further
            .get_or_insert(frames.round().clamp(1.0, MOST_ALLOWANCES) as u32 - 1);
    }

    /// Begins the frame's next one, if it has another and this one has been used.
    pub(super) fn renew(&mut self) -> bool {
        let Some(further) = self
            .further
            .as_mut()
            .filter(|further| **further > 0 && !self.spent.is_zero())
        else {
            return false;
        };
        *further -= 1;
        (self.spent, self.ended) = (Duration::ZERO, 0);
        true
    }

    /// A poll that gives nothing is a frame's last.
    pub(super) fn end_frame(&mut self, now: Duration) {
        (self.spent, self.ended, self.further) = (Duration::ZERO, 0, None);
        self.frame_ended = now;
    }

    /// The first step always has.
    pub(super) fn has_time(&self, has_edits: impl FnOnce() -> bool) -> bool {
        let needed = self.spent + self.usual_step;
        self.spent.is_zero()
            || needed <= self.time
            || (needed <= EDIT_ALLOWANCES * self.time && has_edits())
    }

    /// A browser's clock may be too coarse to show a step, so each counts for something.
    pub(super) fn spend_on_reading(&mut self, time: Duration) {
        self.spent += time.max(self.time / STEP_MEMORY.pow(2));
    }

    pub(super) fn spend_on_decoding(&mut self, time: Duration, has_ended: bool) {
        self.spend_on_reading(if has_ended {
            time.max(self.time / STEP_MEMORY)
        } else {
            time
        });
        self.ended += usize::from(has_ended);
        self.usual_step = (self.usual_step * (STEP_MEMORY - 1) + time) / STEP_MEMORY;
    }
}
