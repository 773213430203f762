//! The thread that owns the queue. It hands reads to readers, which wait and are many, and then to decoders, which
//! compute and are few, so that the game's thread only ever touches a channel.

use std::thread;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender};

use super::mailbox::Mailbox;
use super::pool::Pool;
use crate::load::job::{Done, Fetched, Job, LONGEST_CANCELLED_DELAY};
use crate::load::link::Link;
use crate::load::queue::{Next, Queue};
use crate::load::spares::Spares;
use crate::load::wire::Wires;

/// Readers and decoders end after this long without work.
const IDLE: Duration = Duration::from_secs(10);
/// How soon to look again at what sends no message: a thread that could not start, a throttle's speed, a cancelled delay.
const RECHECK: Duration = Duration::from_millis(100);

pub(super) enum Message {
    /// There are orders in the mailbox.
    Wake,
    Read(Fetched, Duration),
    Decoded,
    Stop,
}

pub(super) struct Dispatcher {
    epoch: Instant,
    queue: Queue,
    wires: Wires,
    spares: Spares,
    readers: Pool<Job>,
    decoders: Pool<(Fetched, Link)>,
    most_decoders: usize,
    results: Sender<Done>,
}

impl Dispatcher {
    pub(super) fn new(
        epoch: Instant,
        most_decoders: usize,
        spares: Spares,
        messages: Sender<Message>,
        results: Sender<Done>,
    ) -> Self {
        Self {
            epoch,
            queue: Queue::default(),
            wires: Wires::default(),
            readers: readers(epoch, messages.clone()),
            decoders: decoders(spares.clone(), messages, results.clone()),
            spares,
            most_decoders,
            results,
        }
    }

    /// Works until it is stopped, and then until its threads have ended.
    pub(super) fn run(mut self, inbox: Receiver<Message>, mut mailbox: Mailbox) {
        'running: loop {
            let now = self.epoch.elapsed();
            while let Some(orders) = mailbox.collect(now) {
                self.queue.add(orders.jobs);
            }
            let next_work = self.hand_out_work();
            let wake_at = next_work.into_iter().chain(mailbox.next_round(now)).min();
            let first = self.sleep(&inbox, wake_at);
            for message in first.into_iter().chain(inbox.try_iter()) {
                match message {
                    Message::Wake => {}
                    Message::Read(fetched, ended) => self.take_read(fetched, ended),
                    Message::Decoded => self.decoders.note_done(),
                    Message::Stop => break 'running,
                }
            }
        }
        // A source may never return, and must not keep all this alive.
        drop((inbox, mailbox, self.queue, self.wires));
        self.decoders.join();
        while self.spares.take().is_some() {}
        self.readers.join();
    }

    fn take_read(&mut self, fetched: Fetched, ended: Duration) {
        self.readers.note_done();
        self.empty_wires(ended);
        if let Some(fetched) = self.wires.enter(fetched, ended) {
            self.queue.end_read(fetched, ended);
        }
    }

    fn empty_wires(&mut self, now: Duration) {
        while let Some((fetched, ended)) = self.wires.leave(now) {
            self.queue.end_read(fetched, ended);
        }
        self.wires.work_to(now);
    }

    /// Returns when there will be more to do without a message.
    fn hand_out_work(&mut self) -> Option<Duration> {
        let now = self.epoch.elapsed();
        self.empty_wires(now);
        let next_read = loop {
            match self.queue.next_read(now) {
                Next::Read(job) => self.readers.hand(job),
                Next::At(time) => break Some(time),
                Next::Nothing => break None,
            }
        };
        while let Some((fetched, link)) = self
            .queue
            .next_decode(self.decoders.busy() < self.most_decoders)
        {
            if fetched.needs_decoder() {
                self.decoders.hand((fetched, link));
            } else {
                let _ = self.results.send(fetched.decode(link, &self.spares));
            }
        }
        let is_staffed = self.readers.staff() & self.decoders.staff();
        let next_transfer = self.wires.next_due();
        let recheck = (!is_staffed || next_transfer.is_some()).then_some(now + RECHECK);
        [next_read, next_transfer, recheck]
            .into_iter()
            .flatten()
            .min()
    }

    fn sleep(&mut self, inbox: &Receiver<Message>, wake_at: Option<Duration>) -> Option<Message> {
        if let Some(time) = wake_at {
            return inbox
                .recv_timeout(time.saturating_sub(self.epoch.elapsed()))
                .ok();
        }
        let is_busy = self.readers.busy() + self.decoders.busy() > 0;
        if is_busy || !(self.readers.has_threads() || self.decoders.has_threads()) {
            return inbox.recv().ok();
        }
        let message = inbox.recv_timeout(IDLE).ok();
        if message.is_none() {
            self.readers.join();
            self.decoders.join();
        }
        message
    }
}

fn readers(epoch: Instant, messages: Sender<Message>) -> Pool<Job> {
    Pool::new("vastmap reader", move |job: Job| {
        sit_out_delay(&job);
        let fetched = job.fetch();
        let _ = messages.send(Message::Read(fetched, epoch.elapsed()));
    })
}

fn decoders(
    spares: Spares,
    messages: Sender<Message>,
    results: Sender<Done>,
) -> Pool<(Fetched, Link)> {
    Pool::new(
        "vastmap decoder",
        move |(fetched, link): (Fetched, Link)| {
            let began = Instant::now();
            let mut done = fetched.decode(link, &spares);
            done.decode_time = began.elapsed();
            let _ = results.send(done);
            let _ = messages.send(Message::Decoded);
        },
    )
}

fn sit_out_delay(job: &Job) {
    let began = Instant::now();
    let delay = job.delay();
    while let Some(left) = delay.checked_sub(began.elapsed()) {
        if job.ticket.is_cancelled() && began.elapsed() >= LONGEST_CANCELLED_DELAY {
            return;
        }
        thread::sleep(left.min(RECHECK));
    }
}
