//! The game thread's books: loads in flight, decoded tiles that wait for upload, spare buffers and failures.

use std::sync::Arc;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::Key;
use super::job::{Decoded, Done, Job, Ticket};
use super::layer::Feed;
use super::planner::Want;
use super::workers::Workers;
use crate::base::color::Alpha;
use crate::base::error::{Error, Result};

const FIRST_RETRY: Duration = Duration::from_millis(100);
const SLOWEST_RETRY: Duration = Duration::from_secs(2);
/// Decoding into used memory spares the page faults of fresh memory, which cost as much as the decoding.
const SPARE_BUFFERS: usize = 12;

pub(super) struct Loads {
    /// The number of decoding threads; `None` runs every job on the caller's.
    decoders: Option<usize>,
    workers: Option<Workers>,
    /// Without threads: the jobs, and when their delays end.
    scheduled: Vec<(Duration, Job)>,
    /// With threads: what this update will hand them.
    outbox: (Vec<Job>, Vec<Vec<u8>>),
    /// A result that a wait took from the workers.
    early: Option<Done>,
    alpha: Alpha,
    pub(super) active: FxHashMap<Key, Load>,
    pub(super) failures: FxHashMap<Key, Failure>,
    spare: Vec<Vec<u8>>,
    bytes: u64,
}

pub(super) struct Load {
    pub(super) ticket: Arc<Ticket>,
    bytes: u64,
    /// Set once it only waits for its upload.
    pub(super) decoded: Option<Option<Decoded>>,
}

pub(super) struct Failure {
    pub(super) error: Error,
    attempts: u32,
    /// `None` for a lasting failure.
    pub(super) retry_at: Option<Duration>,
}

impl Loads {
    pub(super) fn new(decoders: Option<usize>, alpha: Alpha) -> Self {
        let (active, failures) = Default::default();
        Self {
            decoders,
            workers: None,
            scheduled: Vec::new(),
            outbox: Default::default(),
            early: None,
            alpha,
            active,
            failures,
            spare: Vec::new(),
            bytes: 0,
        }
    }

    pub(super) fn start_workers(&mut self) -> Result<()> {
        if self.workers.is_none() {
            self.workers = self.decoders.map(Workers::start).transpose()?;
        }
        Ok(())
    }

    /// A whole tile for every load from its start, and the spare buffers.
    pub(super) fn bytes(&self) -> u64 {
        self.bytes
    }

    pub(super) fn has_spare(&self, bytes: u64) -> bool {
        self.spare
            .last()
            .is_some_and(|buffer| buffer.len() as u64 == bytes)
    }

    pub(super) fn wants_spare(&self) -> bool {
        self.spare.len() < SPARE_BUFFERS
    }

    pub(super) fn keep_spare(&mut self, buffer: Vec<u8>) {
        self.bytes += buffer.len() as u64;
        self.spare.push(buffer);
    }

    /// Returns whether there was a spare buffer to give up.
    pub(super) fn drop_spare(&mut self) -> bool {
        self.take_spare()
            .map(|buffer| self.discard(buffer))
            .is_some()
    }

    pub(super) fn discard(&mut self, buffer: Vec<u8>) {
        if self.workers.is_some() {
            self.outbox.1.push(buffer);
        }
    }

    /// Sends one message for the whole update, since waking a thread costs more than planning does.
    pub(super) fn flush(&mut self) {
        let (jobs, garbage) = std::mem::take(&mut self.outbox);
        if let Some(workers) = self
            .workers
            .as_ref()
            .filter(|_| !jobs.is_empty() || !garbage.is_empty())
        {
            workers.submit(jobs, garbage);
        }
    }

    fn take_spare(&mut self) -> Option<Vec<u8>> {
        self.spare
            .pop()
            .inspect(|buffer| self.bytes -= buffer.len() as u64)
    }

    pub(super) fn start(&mut self, feed: &Feed, Want { key, urgency }: Want, now: Duration) {
        let (ticket, bytes) = (Arc::<Ticket>::default(), feed.tile_bytes());
        ticket.set_urgency(urgency);
        let buffer = if self.has_spare(bytes) {
            self.take_spare().unwrap_or_default()
        } else {
            Vec::new()
        };
        self.active.insert(
            key,
            Load {
                ticket: ticket.clone(),
                bytes,
                decoded: None,
            },
        );
        self.bytes += bytes;
        let job = Job {
            key,
            map: feed.map.clone(),
            ticket,
            alpha: self.alpha,
            buffer,
            took: Duration::ZERO,
        };
        if self.workers.is_some() {
            self.outbox.0.push(job);
        } else {
            let took = job.delay();
            self.scheduled
                .push((now.saturating_add(took), Job { took, ..job }));
        }
    }

    /// Ends a load at any stage. Its room is free at once, and a worker that has it drops it.
    pub(super) fn cancel(&mut self, key: Key) -> bool {
        let Some(load) = self.end(key) else {
            return false;
        };
        if let Some(Some(Decoded { image, .. })) = load.decoded {
            self.discard(image.into_pixels());
        }
        true
    }

    pub(super) fn end(&mut self, key: Key) -> Option<Load> {
        let load = self.active.remove(&key)?;
        load.ticket.cancel.cancel();
        self.bytes -= load.bytes;
        Some(load)
    }

    /// Drops a map's loads and failures.
    pub(super) fn forget(&mut self, feed: u32) {
        for key in self
            .active
            .keys()
            .copied()
            .filter(|key| key.feed == feed)
            .collect::<Vec<_>>()
        {
            self.cancel(key);
        }
        self.failures.retain(|key, _| key.feed != feed);
    }

    /// The next finished load that is still wanted. It never waits.
    pub(super) fn poll(&mut self, now: Duration) -> Option<Done> {
        let Some(workers) = &self.workers else {
            self.scheduled.retain(|(_, job)| !job.is_cancelled());
            let (_, job) = self
                .scheduled
                .remove(self.scheduled.iter().position(|(due, _)| *due <= now)?);
            let data = job.fetch();
            return Some(job.decode(data));
        };
        self.early
            .take()
            .into_iter()
            .chain(workers.done.try_iter())
            .find(|done| !done.ticket.cancel.is_cancelled())
    }

    /// Blocks until a load finishes, for at most `most`. Without threads, returns how far to move the clock instead.
    pub(super) fn wait(&mut self, now: Duration, most: Duration) -> Duration {
        match &self.workers {
            Some(workers) => {
                self.early = self
                    .early
                    .take()
                    .or_else(|| workers.done.recv_timeout(most).ok())
            }
            None => {
                return self
                    .scheduled
                    .iter()
                    .map(|(due, _)| due.saturating_sub(now))
                    .fold(most, Duration::min);
            }
        }
        Duration::ZERO
    }

    /// Notes a failure. Returns whether it is news: the tile's first, or the one that makes it lasting.
    pub(super) fn fail(&mut self, key: Key, error: Error, passing: bool, now: Duration) -> bool {
        let attempts = self
            .failures
            .get(&key)
            .map_or(0, |failure| failure.attempts);
        let retry_at =
            passing.then(|| now + (FIRST_RETRY * (1 << attempts.min(8))).min(SLOWEST_RETRY));
        self.failures.insert(
            key,
            Failure {
                error,
                attempts: attempts.saturating_add(1),
                retry_at,
            },
        );
        attempts == 0 || !passing
    }

    /// When a tile may be tried; `None` is never.
    pub(super) fn allowed_from(&self, key: Key) -> Option<Duration> {
        self.failures
            .get(&key)
            .map_or(Some(Duration::ZERO), |failure| failure.retry_at)
    }
}

impl Drop for Loads {
    fn drop(&mut self) {
        self.active
            .values()
            .for_each(|load| load.ticket.cancel.cancel());
    }
}
