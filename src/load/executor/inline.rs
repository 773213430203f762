//! The executor without threads. A poll replays what threads would have done since the last one, each step at its time.

use std::time::Duration;

use super::orders::Orders;
use crate::load::job::{Done, Job, LONGEST_CANCELLED_DELAY};
use crate::load::queue::{Next, Queue};
use crate::load::spares::Spares;
use crate::load::wire::Wires;

/// A read that is sitting out its map's delay.
struct Delayed {
    job: Job,
    began: Duration,
    delay: Duration,
}

pub(crate) struct Inline {
    queue: Queue,
    wires: Wires,
    spares: Spares,
    delayed: Vec<Delayed>,
    /// When the queue may have a read to begin.
    ask_again: Option<Duration>,
    now: Duration,
    replayed_to: Duration,
}

impl Delayed {
    fn due(&self) -> Duration {
        let longest = if self.job.ticket.is_cancelled() {
            LONGEST_CANCELLED_DELAY
        } else {
            Duration::MAX
        };
        self.began.saturating_add(self.delay.min(longest))
    }
}

impl Inline {
    pub(super) fn new(spares: Spares) -> Self {
        Self {
            queue: Queue::default(),
            wires: Wires::default(),
            spares,
            delayed: Vec::new(),
            ask_again: None,
            now: Duration::ZERO,
            replayed_to: Duration::ZERO,
        }
    }

    pub(super) fn now(&self) -> Duration {
        self.now
    }

    pub(super) fn advance(&mut self, time: Duration) {
        self.now = self.now.saturating_add(time);
    }

    pub(super) fn submit(&mut self, orders: Orders) {
        self.queue.add(orders.jobs);
        self.begin_reads();
    }

    pub(super) fn poll(&mut self) -> Option<Done> {
        loop {
            if let Some((fetched, link)) = self.queue.next_decode(true) {
                return Some(fetched.decode(link, &self.spares));
            }
            let Some(due) = self.next_event().filter(|due| *due <= self.now) else {
                self.replayed_to = self.now;
                self.wires.work_to(self.now);
                return None;
            };
            self.replayed_to = self.replayed_to.max(due);
            self.end_a_read();
            self.begin_reads();
        }
    }

    pub(super) fn wait(&mut self, most: Duration) {
        let until_event = self.next_event().map(|due| due.saturating_sub(self.now));
        self.advance(until_event.map_or(most, |time| time.min(most)));
    }

    fn next_event(&self) -> Option<Duration> {
        let delays = self.delayed.iter().map(Delayed::due);
        delays
            .chain(self.wires.next_due())
            .chain(self.ask_again)
            .min()
    }

    fn end_a_read(&mut self) {
        let now = self.replayed_to;
        let ended = if let Some((fetched, _)) = self.wires.leave(now) {
            Some(fetched)
        } else if let Some(index) = self.delayed.iter().position(|read| read.due() <= now) {
            self.wires
                .enter(self.delayed.remove(index).job.fetch(), now)
        } else {
            None
        };
        if let Some(fetched) = ended {
            self.queue.end_read(fetched, now);
        }
    }

    fn begin_reads(&mut self) {
        self.ask_again = loop {
            match self.queue.next_read(self.replayed_to) {
                Next::Read(job) => self.delayed.push(Delayed {
                    began: self.replayed_to,
                    delay: job.delay(),
                    job,
                }),
                Next::At(time) => break Some(time),
                Next::Nothing => break None,
            }
        };
    }
}
