//! The reads under way on one link, and when the next may begin. It reads no clock.

use std::sync::Arc;
use std::time::Duration;

use super::link::{Link, Sample};
use super::source::LinkId;
use super::ticket::Ticket;

/// A read is overdue after this many times the usual wait, and no sooner than the least. It may have hung, so it then
/// no longer counts against the window.
const PATIENCE: f64 = 4.0;
const LEAST_PATIENCE: Duration = Duration::from_millis(500);

/// What a read's time says of the link.
pub(super) enum Outcome {
    Data,
    /// An empty tile, which an archive knows without asking.
    NoData,
    /// It was dropped, and would have taken longer.
    CutShort,
    Failed,
    Cached,
}

enum Progress {
    UnderWay(Arc<Ticket>),
    /// Waits for the reads that began before it.
    Ended(Sample),
}

struct Read {
    began: Duration,
    busy_before: f64,
    progress: Progress,
}

pub(super) struct Traffic {
    pub(super) id: LinkId,
    pub(super) link: Link,
    /// In the order that they began.
    reads: Vec<Read>,
    under_way: usize,
    /// The number of reads under way, summed over the seconds up to `counted_to`.
    busy: f64,
    counted_to: Duration,
    last_start: Duration,
    paused_until: Duration,
}

impl Traffic {
    pub(super) fn new(id: LinkId, link: Link) -> Self {
        Self {
            id,
            link,
            reads: Vec::new(),
            under_way: 0,
            busy: 0.0,
            counted_to: Duration::ZERO,
            last_start: Duration::ZERO,
            paused_until: Duration::ZERO,
        }
    }

    pub(super) fn patience(&self) -> Duration {
        seconds(PATIENCE * self.link.recent_seconds()).max(LEAST_PATIENCE)
    }

    pub(super) fn pause_until(&mut self, time: Duration) {
        self.paused_until = self.paused_until.max(time);
    }

    /// When a read may begin, if none ends first. One in view has a window of its own, so that it never waits for a
    /// prefetch to end.
    pub(super) fn opens_at(&self, in_view: bool, now: Duration) -> Duration {
        let patience = self.patience();
        let mut first_overdue = Duration::MAX;
        let mut all = 0;
        let mut rivals = 0;
        for read in &self.reads {
            let overdue_at = read.began.saturating_add(patience);
            if let Progress::UnderWay(ticket) = &read.progress
                && overdue_at > now
            {
                first_overdue = first_overdue.min(overdue_at);
                all += 1;
                rivals += usize::from(!in_view || ticket.urgency().is_in_view());
            }
        }
        let window = self.link.window(in_view);
        let free_at = if rivals >= window || all >= 2 * window {
            first_overdue
        } else if all > 0 {
            self.last_start.saturating_add(seconds(self.link.gap()))
        } else {
            now
        };
        free_at.max(self.paused_until)
    }

    pub(super) fn begin(&mut self, ticket: &Arc<Ticket>, now: Duration) {
        self.count_to(now);
        self.under_way += 1;
        self.last_start = now;
        self.reads.push(Read {
            began: self.counted_to,
            busy_before: self.busy,
            progress: Progress::UnderWay(ticket.clone()),
        });
    }

    pub(super) fn end(
        &mut self,
        ticket: &Arc<Ticket>,
        outcome: Outcome,
        capped: bool,
        now: Duration,
    ) {
        let is_this = |read: &Read| matches!(&read.progress, Progress::UnderWay(other) if Arc::ptr_eq(other, ticket));
        let Some(index) = self.reads.iter().position(is_this) else {
            return;
        };
        self.count_to(now);
        let read = &mut self.reads[index];
        let seconds = (self.counted_to - read.began).as_secs_f64();
        let company = if seconds > 0.0 {
            (self.busy - read.busy_before) / seconds
        } else {
            self.under_way as f64
        };
        self.under_way -= 1;

        let usual = self.link.recent_seconds();
        let is_telling = match outcome {
            Outcome::Data => true,
            Outcome::NoData => seconds >= usual / 8.0,
            Outcome::CutShort => seconds >= usual && usual > 0.0,
            Outcome::Failed | Outcome::Cached => false,
        };
        if is_telling {
            read.progress = Progress::Ended(Sample {
                seconds,
                company,
                capped,
            });
        } else {
            self.reads.remove(index);
        }
        self.report_in_order();
    }

    /// Hands the link every sample that no read before it, short of an overdue one, is still missing from.
    fn report_in_order(&mut self) {
        let patience = self.patience();
        let mut is_blocked = false;
        self.reads.retain(|read| match read.progress {
            Progress::Ended(sample) if !is_blocked => {
                self.link.observe(sample);
                false
            }
            Progress::Ended(_) => true,
            Progress::UnderWay(_) => {
                is_blocked |= self.counted_to - read.began < patience;
                true
            }
        });
    }

    fn count_to(&mut self, now: Duration) {
        let elapsed = now.saturating_sub(self.counted_to);
        self.busy += self.under_way as f64 * elapsed.as_secs_f64();
        self.counted_to += elapsed;
    }
}

fn seconds(count: f64) -> Duration {
    Duration::try_from_secs_f64(count).unwrap_or(Duration::MAX)
}
