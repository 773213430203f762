//! The executor in a browser. Reads, and decodings that a worker does, are futures that the page's event loop completes.
//!
//! What only passes bytes on is done as soon as they are there, so a slow game keeps its link and its worker busy. The game's own polls do
//! the rest, within the `allowance` of each frame.

mod allowance;
mod task;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use web_time::Instant;

use self::allowance::Allowance;
use self::task::Task;
use super::orders::{Orders, Workers};
use crate::load::job::{Done, Fetched, cancelled};
use crate::load::link::Link;
use crate::load::queue::{Next, Queue};
use crate::load::spares::Spares;
use crate::load::ticket::Urgency;
use crate::load::wire::Wires;
use vastmap_core::base::error::Result;
use vastmap_core::base::host::host;
use vastmap_core::io::after;

/// Those that a worker has, or has answered.
const MOST_DECODES: usize = 24;
/// Tiles come in columns. Of those that are not needed this soon, an allowance ends one, and one more for so many that wait.
const SOON: Urgency = Urgency(0.2);
const WAITING_PER_END: usize = 6;

pub(crate) struct Polled(Arc<Mutex<Loads>>);

struct Loads {
    own: Weak<Mutex<Self>>,
    epoch: Instant,
    queue: Queue,
    wires: Wires,
    spares: Spares,
    reads: Vec<Task<Fetched>>,
    decodes: Vec<Task<Done>>,
    /// Those that have ended between two polls.
    ended: Vec<Done>,
    allowance: Allowance,
    /// The queue must be told of things in the order of their times.
    told_to: Duration,
    /// Whether a timer will begin the read that has to wait.
    has_timer: bool,
}

impl Polled {
    pub(super) fn new(Workers { allowance, .. }: Workers, spares: Spares) -> Self {
        Self(Arc::new_cyclic(|own| {
            Mutex::new(Loads {
                own: own.clone(),
                epoch: Instant::now(),
                queue: Queue::default(),
                wires: Wires::default(),
                spares,
                reads: Vec::new(),
                decodes: Vec::new(),
                ended: Vec::new(),
                allowance: Allowance::new(allowance),
                told_to: Duration::ZERO,
                has_timer: false,
            })
        }))
    }

    pub(super) fn start(&mut self) -> Result<()> {
        Ok(())
    }

    /// Nothing would happen meanwhile.
    pub(super) fn wait(&mut self, _: Duration) {}

    pub(super) fn shut_down(&mut self, _: Duration) -> bool {
        let mut loads = self.lock();
        loads.queue = Queue::default();
        loads.wires = Wires::default();
        loads.reads.clear();
        loads.decodes.clear();
        true
    }

    pub(super) fn now(&self) -> Duration {
        self.lock().now()
    }

    pub(super) fn set_allowance(&mut self, time: Duration) {
        self.lock().allowance.time = time;
    }

    pub(super) fn submit(&mut self, orders: Orders) {
        let mut loads = self.lock();
        loads.queue.add(orders.jobs);
        loads.drop_cancelled();
        loads.begin_reads();
    }

    pub(super) fn poll(&mut self) -> Option<Done> {
        let loads = &mut *self.lock();
        loads.allowance.begin_poll(loads.now());
        let mut done = loads.work();
        while done.is_none() && loads.allowance.renew() {
            done = loads.work();
        }
        if done.is_none() {
            loads.allowance.end_frame(loads.now());
        }
        done
    }

    fn lock(&self) -> MutexGuard<'_, Loads> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Does `work` from the event loop, unless the executor has gone by then.
fn later(loads: &Weak<Mutex<Loads>>, wait: Duration, work: fn(&mut Loads)) {
    let loads = loads.clone();
    after(wait, move || {
        if let Some(loads) = loads.upgrade() {
            work(&mut loads.lock().unwrap_or_else(PoisonError::into_inner));
        }
    });
}

impl Loads {
    fn now(&self) -> Duration {
        self.epoch.elapsed()
    }

    fn work(&mut self) -> Option<Done> {
        // A generated tile is all work, so reading must leave decoding its turn.
        let waiting = self.ended.pop().or_else(|| self.decode());
        if waiting.is_some() {
            return waiting;
        }
        self.advance_reads(true);
        self.begin_reads();
        self.decode()
    }

    /// What is done between frames.
    fn pass_on(&mut self) {
        self.advance_reads(false);
        self.begin_reads();
        while host().is_some_and(|host| host.has_worker())
            && self.decodes.len() < MOST_DECODES
            && let Some(next) = self.queue.next_file()
        {
            let done = self.begin_decode(next, true);
            self.ended.extend(done);
        }
    }

    fn has_time(&self) -> bool {
        self.allowance.has_time(|| {
            let begun = self
                .reads
                .iter()
                .map(|read| &read.job)
                .chain(self.decodes.iter().map(|decode| &decode.job));
            begun
                .chain(self.queue.jobs())
                .any(|job| job.ticket.urgency() == Urgency::EDIT)
        })
    }

    fn decode(&mut self) -> Option<Done> {
        loop {
            let has_time = self.has_time();
            // New tiles go first, so that the worker has them while the page takes in the old ones.
            let done = match self
                .queue
                .next_decode(has_time && self.decodes.len() < MOST_DECODES)
            {
                Some((fetched, link)) => {
                    let is_free = !fetched.needs_decoder();
                    self.begin_decode((fetched, link), is_free)
                }
                None => self.step_decode(self.next_answered().filter(|_| has_time)?, false),
            };
            if done.is_some() {
                return done;
            }
        }
    }

    fn begin_decode(&mut self, (fetched, link): (Fetched, Link), is_free: bool) -> Option<Done> {
        let job = fetched.job.clone();
        let work = fetched.decode_apart(link, self.spares.clone());
        self.decodes
            .push(Task::new(job, work, self.epoch, self.now(), None));
        self.step_decode(self.decodes.len() - 1, is_free)
    }

    /// The most urgent decoding that the worker has answered, if it is its turn.
    fn next_answered(&self) -> Option<usize> {
        let answered = self
            .decodes
            .iter()
            .enumerate()
            .filter(|(_, decode)| decode.due().is_some());
        let urgencies = answered.map(|(index, decode)| (index, decode.job.ticket.urgency()));
        let (index, urgency) = urgencies.min_by(|a, b| a.1.compare(b.1))?;
        let is_cancelled = self.decodes[index].job.ticket.is_cancelled();
        (urgency < SOON
            || is_cancelled
            || self.allowance.ended <= self.decodes.len() / WAITING_PER_END)
            .then_some(index)
    }

    fn step_decode(&mut self, index: usize, is_free: bool) -> Option<Done> {
        let began = self.now();
        let outcome = self.decodes[index].step(began);
        if !is_free {
            self.allowance
                .spend_on_decoding(self.now() - began, outcome.is_some());
        }
        let (done, _) = outcome?;
        Some(Done {
            decode_time: self.now() - self.decodes.remove(index).began,
            ..done
        })
    }

    fn begin_reads(&mut self) {
        let now = self.now();
        loop {
            let job = match self.queue.next_read(now) {
                Next::Read(job) => job,
                Next::At(time) => return self.set_timer(time - now),
                Next::Nothing => return,
            };
            let (start, is_stored) = (now.saturating_add(job.delay()), job.source.map.is_stored());
            let own = self.own.clone();
            let on_news = is_stored
                .then(|| Box::new(move || later(&own, Duration::ZERO, Self::pass_on)) as _);
            self.reads.push(Task::new(
                job.clone(),
                job.read(),
                self.epoch,
                start,
                on_news,
            ));
            // A download is to be asked for now, and not in the next frame.
            if is_stored {
                self.step_read(self.reads.len() - 1, now);
            }
        }
    }

    /// The queue spaces the reads on a crowded link. A longer wait is for a read to become overdue, and the frames see to that.
    fn set_timer(&mut self, wait: Duration) {
        const LONGEST: Duration = Duration::from_millis(100);
        if wait < LONGEST && !std::mem::replace(&mut self.has_timer, true) {
            later(&self.own, wait.max(Duration::from_millis(1)), |loads| {
                loads.has_timer = false;
                loads.pass_on();
            });
        }
    }

    /// Stored maps' reads only pass bytes on. Other sources compute, which counts against the allowance.
    fn advance_reads(&mut self, is_in_frame: bool) {
        loop {
            let began = self.now();
            let may_compute = is_in_frame && self.has_time();
            let due = self.reads.iter().enumerate().filter_map(|(index, read)| {
                let is_allowed = may_compute || read.job.source.map.is_stored();
                Some((read.due().filter(|due| *due <= began && is_allowed)?, index))
            });
            let Some((_, index)) = due.min() else {
                return self.empty_wires(began);
            };
            let is_stored = self.reads[index].job.source.map.is_stored();
            self.step_read(index, began);
            if !is_stored {
                self.allowance.spend_on_reading(self.now() - began);
            }
        }
    }

    fn step_read(&mut self, index: usize, now: Duration) {
        if let Some((fetched, ended)) = self.reads[index].step(now) {
            self.reads.swap_remove(index);
            self.empty_wires(ended);
            if let Some(fetched) = self.wires.enter(fetched, self.told_to) {
                self.queue.end_read(fetched, self.told_to);
            }
        }
    }

    /// Dropping a read aborts its download.
    fn drop_cancelled(&mut self) {
        while let Some(index) = self
            .reads
            .iter()
            .position(|read| read.job.ticket.is_cancelled())
        {
            let job = self.reads.swap_remove(index).job;
            let data = Err(cancelled());
            self.queue.end_read(Fetched { job, data }, self.now());
        }
    }

    fn empty_wires(&mut self, now: Duration) {
        self.told_to = self.told_to.max(now);
        while let Some((fetched, ended)) = self.wires.leave(self.told_to) {
            self.queue.end_read(fetched, ended);
        }
        self.wires.work_to(self.told_to);
    }
}
