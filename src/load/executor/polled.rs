//! The executor in a browser. Reads are futures that the page's event loop completes, and the game's own polls do the rest,
//! for a limited time in each frame.

use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Wake};
use std::time::Duration;

use web_time::Instant;

use super::orders::{Orders, Workers};
use crate::load::job::{Done, Fetched, Job, cancelled};
use crate::load::queue::{Next, Queue};
use crate::load::spares::Spares;
use crate::load::ticket::Urgency;
use crate::load::wire::Wires;
use vastmap_core::base::error::Result;

/// The expected time of a step is a mean over about this many.
const STEP_MEMORY: u32 = 8;
/// The allowance is for a frame of this length. A slower game gets it several times in a frame, or it would never catch up.
const USUAL_FRAME: Duration = Duration::from_micros(16_667);
const MOST_ALLOWANCES: f64 = 8.0;
/// A stamp is shown only once all its tiles are made, so a frame may spend this many allowances on those.
const EDIT_ALLOWANCES: u32 = 6;

pub(crate) struct Polled {
    epoch: Instant,
    queue: Queue,
    wires: Wires,
    spares: Spares,
    reads: Vec<Read>,
    allowance: Duration,
    /// Of the current allowance.
    spent: Duration,
    /// Those of this frame that have not been begun. It is `None` between frames.
    further_allowances: Option<u32>,
    /// When the last poll gave nothing, which ends a frame's polls.
    frame_ended: Duration,
    usual_step: Duration,
    /// The queue must be told of things in the order of their times.
    told_to: Duration,
}

struct Read {
    /// The lock is never taken. It makes the streamer `Sync`.
    work: Mutex<Pin<Box<dyn Future<Output = Fetched> + Send>>>,
    alarm: Arc<Alarm>,
    job: Job,
}

/// Notes when a read can go on. That, and not the frame that finds it, is what the link's estimate needs.
struct Alarm {
    epoch: Instant,
    due: Mutex<Option<Duration>>,
}

impl Alarm {
    fn due(&self) -> MutexGuard<'_, Option<Duration>> {
        self.due.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        self.due().get_or_insert(self.epoch.elapsed());
    }
}

impl Polled {
    pub(super) fn new(Workers { allowance, .. }: Workers, spares: Spares) -> Self {
        Self {
            epoch: Instant::now(),
            queue: Queue::default(),
            wires: Wires::default(),
            spares,
            reads: Vec::new(),
            allowance,
            spent: Duration::ZERO,
            further_allowances: None,
            frame_ended: Duration::ZERO,
            usual_step: Duration::ZERO,
            told_to: Duration::ZERO,
        }
    }

    pub(super) fn start(&mut self) -> Result<()> {
        Ok(())
    }

    /// Nothing would happen meanwhile.
    pub(super) fn wait(&mut self, _: Duration) {}

    pub(super) fn shut_down(&mut self, _: Duration) -> bool {
        self.reads.clear();
        true
    }

    pub(super) fn now(&self) -> Duration {
        self.epoch.elapsed()
    }

    pub(super) fn submit(&mut self, orders: Orders) {
        self.queue.add(orders.jobs);
        self.drop_cancelled();
        self.begin_reads();
    }

    pub(super) fn poll(&mut self) -> Option<Done> {
        let mut further = self
            .further_allowances
            .unwrap_or_else(|| self.frames_missed());
        let mut done = self.work();
        while done.is_none() && !self.has_time() && further > 0 {
            further -= 1;
            self.spent = Duration::ZERO;
            done = self.work();
        }
        self.further_allowances = done.is_some().then_some(further);
        if done.is_none() {
            self.spent = Duration::ZERO;
            self.frame_ended = self.now();
        }
        done
    }

    /// Decoding's own time is left out, so that it cannot earn itself more.
    fn frames_missed(&self) -> u32 {
        let frames = (self.now() - self.frame_ended).div_duration_f64(USUAL_FRAME);
        frames.round().clamp(1.0, MOST_ALLOWANCES) as u32 - 1
    }

    fn work(&mut self) -> Option<Done> {
        // A generated tile is all work, so reading must leave decoding its turn.
        let waiting = self.decode();
        if waiting.is_some() {
            return waiting;
        }
        self.advance_reads();
        self.begin_reads();
        self.decode()
    }

    /// The first step of an allowance always has.
    fn has_time(&self) -> bool {
        let needed = self.spent + self.usual_step;
        self.spent.is_zero()
            || needed <= self.allowance
            || (needed <= EDIT_ALLOWANCES * self.allowance && self.has_edits())
    }

    fn has_edits(&self) -> bool {
        let mut jobs = self
            .reads
            .iter()
            .map(|read| &read.job)
            .chain(self.queue.jobs());
        jobs.any(|job| job.ticket.urgency() == Urgency::EDIT)
    }

    pub(super) fn set_allowance(&mut self, allowance: Duration) {
        self.allowance = allowance;
    }

    fn decode(&mut self) -> Option<Done> {
        let (fetched, link) = self.queue.next_decode(self.has_time())?;
        if !fetched.needs_decoder() {
            return Some(fetched.decode(link, &self.spares));
        }
        let began = self.now();
        let mut done = fetched.decode(link, &self.spares);
        done.decode_time = self.now() - began;
        // A browser's clock may be too coarse to show it.
        self.spent += done.decode_time.max(self.allowance / STEP_MEMORY);
        self.usual_step = (self.usual_step * (STEP_MEMORY - 1) + done.decode_time) / STEP_MEMORY;
        Some(done)
    }

    fn begin_reads(&mut self) {
        let now = self.now();
        while let Next::Read(job) = self.queue.next_read(now) {
            let alarm = Alarm {
                epoch: self.epoch,
                due: Mutex::new(Some(now.saturating_add(job.delay()))),
            };
            self.reads.push(Read {
                work: Mutex::new(Box::pin(job.clone().read())),
                alarm: Arc::new(alarm),
                job,
            });
            // A download is to be asked for now, and not in the next frame.
            if self
                .reads
                .last()
                .is_some_and(|read| read.job.source.map.is_stored())
            {
                self.step(self.reads.len() - 1, now);
            }
        }
    }

    /// Stored maps' reads only pass bytes on. Other sources compute, which counts against the allowance.
    fn advance_reads(&mut self) {
        loop {
            let began = self.now();
            let has_time = self.has_time();
            let due = self.reads.iter().enumerate().filter_map(|(index, read)| {
                let is_allowed = has_time || read.job.source.map.is_stored();
                Some((
                    read.alarm.due().filter(|due| *due <= began && is_allowed)?,
                    index,
                ))
            });
            let Some((_, index)) = due.min() else {
                return self.empty_wires(began);
            };
            let is_stored = self.reads[index].job.source.map.is_stored();
            self.step(index, began);
            if !is_stored {
                self.spent += (self.now() - began).max(self.allowance / STEP_MEMORY.pow(2));
            }
        }
    }

    fn step(&mut self, index: usize, now: Duration) {
        let read = &mut self.reads[index];
        let Some(due) = read.alarm.due().take_if(|due| *due <= now) else {
            return;
        };
        let waker = read.alarm.clone().into();
        let work = read.work.get_mut().unwrap_or_else(PoisonError::into_inner);
        if let Poll::Ready(fetched) = work.as_mut().poll(&mut Context::from_waker(&waker)) {
            self.reads.swap_remove(index);
            self.end_read(fetched, due);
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

    fn end_read(&mut self, fetched: Fetched, ended: Duration) {
        self.empty_wires(ended);
        if let Some(fetched) = self.wires.enter(fetched, self.told_to) {
            self.queue.end_read(fetched, self.told_to);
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
