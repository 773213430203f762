//! The background threads. Readers wait on I/O and are many; decoders compute and are few; a dispatcher hands each
//! the most urgent job, so that the game's thread only ever touches a channel.

use std::thread;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, unbounded};
use rustc_hash::FxHashMap;

use super::job::{Done, Job};
use crate::base::error::{At, Result};
use crate::map::TileData;

/// Enough for a disk that answers at once.
const FIRST_READERS: usize = 2;
/// A read that takes longer is waiting, so another reader would help.
const SLOW_READ: Duration = Duration::from_millis(2);
/// Readers and decoders end after this long without work.
const IDLE: Duration = Duration::from_secs(10);

type Fetched = (Job, Result<TileData>);

enum Message {
    /// One update's new jobs, and the memory that it has no use for: freeing that can take a system call.
    Load(Vec<Job>, Vec<Vec<u8>>),
    Read(Fetched),
    Decoded,
    Stop,
}

pub(super) struct Workers {
    messages: Sender<Message>,
    /// It holds no more than the loads that the budget let start.
    pub(super) done: Receiver<Done>,
}

impl Workers {
    pub(super) fn start(decoders: usize) -> Result<Self> {
        let ((messages, inbox), (results, done)) = (unbounded(), unbounded());
        let dispatcher = Dispatcher {
            messages: messages.clone(),
            results,
            max_decoders: decoders,
            to_read: Vec::new(),
            to_decode: Vec::new(),
            readers: Pool::new(),
            decoders: Pool::new(),
            reading: FxHashMap::default(),
            reads_are_slow: false,
        };
        spawn("vastmap dispatcher", move || dispatcher.run(&inbox))
            .at("starting the streamer's thread")?;
        Ok(Self { messages, done })
    }

    pub(super) fn submit(&self, jobs: Vec<Job>, garbage: Vec<Vec<u8>>) {
        let _ = self.messages.send(Message::Load(jobs, garbage));
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        let _ = self.messages.send(Message::Stop);
    }
}

/// Threads that take one kind of work, and end when this is dropped.
struct Pool<W> {
    queue: (Sender<W>, Receiver<W>),
    threads: usize,
    busy: usize,
}

impl<W: Send + 'static> Pool<W> {
    fn new() -> Self {
        Self {
            queue: unbounded(),
            threads: 0,
            busy: 0,
        }
    }

    fn has_idle(&self) -> bool {
        self.busy < self.threads
    }

    fn grow(&mut self, name: &str, work: impl Fn(W) + Send + 'static) {
        let queue = self.queue.1.clone();
        self.threads += usize::from(spawn(name, move || queue.iter().for_each(work)).is_ok());
    }

    fn hand(&mut self, work: W) {
        self.busy += 1;
        let _ = self.queue.0.send(work);
    }
}

struct Dispatcher {
    messages: Sender<Message>,
    results: Sender<Done>,
    max_decoders: usize,
    to_read: Vec<Job>,
    to_decode: Vec<Fetched>,
    readers: Pool<Job>,
    decoders: Pool<Fetched>,
    /// The reads under way for each map.
    reading: FxHashMap<u32, usize>,
    reads_are_slow: bool,
}

impl Dispatcher {
    fn run(mut self, inbox: &Receiver<Message>) {
        loop {
            let short_of_threads = self.hand_out_reads() | self.hand_out_decodes();
            let first = match inbox.recv_timeout(if short_of_threads { SLOW_READ } else { IDLE }) {
                Ok(message) => message,
                Err(RecvTimeoutError::Timeout) if short_of_threads => {
                    self.reads_are_slow = true;
                    continue;
                }
                Err(_) => {
                    if self.readers.busy + self.decoders.busy == 0 {
                        (self.readers, self.decoders) = (Pool::new(), Pool::new());
                    }
                    inbox.recv().unwrap_or(Message::Stop)
                }
            };
            for message in std::iter::once(first).chain(inbox.try_iter()) {
                match message {
                    Message::Load(jobs, _garbage) => self.to_read.extend(jobs),
                    Message::Read(fetched) => self.finish_read(fetched),
                    Message::Decoded => self.decoders.busy -= 1,
                    Message::Stop => return,
                }
            }
        }
    }

    fn finish_read(&mut self, fetched: Fetched) {
        self.readers.busy -= 1;
        self.reading
            .entry(fetched.0.key.feed)
            .and_modify(|count| *count -= 1);
        self.reading.retain(|_, count| *count > 0);
        self.reads_are_slow = fetched.0.took > SLOW_READ;
        self.to_decode.push(fetched);
    }

    /// Returns whether a job waits only for a thread.
    fn hand_out_reads(&mut self) -> bool {
        self.to_read.retain(|job| !job.is_cancelled());
        loop {
            let has_slot = |job: &Job| {
                self.reading
                    .get(&job.key.feed)
                    .is_none_or(|&count| count < job.map.parallel_reads())
            };
            let Some(index) = most_urgent(
                self.to_read
                    .iter()
                    .enumerate()
                    .filter(|(_, job)| has_slot(job)),
            ) else {
                return false;
            };
            if !self.readers.has_idle()
                && (self.readers.threads < FIRST_READERS || self.reads_are_slow)
            {
                let messages = self.messages.clone();
                self.readers.grow("vastmap reader", move |job| {
                    drop(messages.send(Message::Read(read(job))))
                });
            }
            if !self.readers.has_idle() {
                return true;
            }
            let job = self.to_read.swap_remove(index);
            *self.reading.entry(job.key.feed).or_default() += 1;
            self.readers.hand(job);
        }
    }

    /// Returns whether there is a job and not one thread.
    fn hand_out_decodes(&mut self) -> bool {
        self.to_decode.retain(|(job, _)| !job.is_cancelled());
        while let Some(index) = most_urgent(self.to_decode.iter().map(|(job, _)| job).enumerate()) {
            if !self.decoders.has_idle() && self.decoders.threads < self.max_decoders {
                let (messages, results) = (self.messages.clone(), self.results.clone());
                self.decoders
                    .grow("vastmap decoder", move |(job, data): Fetched| {
                        let start = Instant::now();
                        let mut done = job.decode(data);
                        done.took += start.elapsed();
                        if !done.ticket.cancel.is_cancelled() {
                            let _ = results.send(done);
                        }
                        let _ = messages.send(Message::Decoded);
                    });
            }
            if !self.decoders.has_idle() {
                return self.decoders.threads == 0;
            }
            self.decoders.hand(self.to_decode.swap_remove(index));
        }
        false
    }
}

fn most_urgent<'a>(jobs: impl Iterator<Item = (usize, &'a Job)>) -> Option<usize> {
    jobs.map(|(index, job)| (index, job.ticket.urgency()))
        .min_by(|a, b| a.1.total_cmp(&b.1))
        .map(|(index, _)| index)
}

fn read(mut job: Job) -> Fetched {
    let (start, delay) = (Instant::now(), job.delay());
    // Like a real request, a delayed one keeps its slot when it is cancelled; only a very long one gives it up.
    while start.elapsed() < delay
        && (start.elapsed() < Duration::from_secs(1) || !job.is_cancelled())
    {
        thread::sleep(
            delay
                .saturating_sub(start.elapsed())
                .min(Duration::from_secs(1)),
        );
    }
    let data = if job.is_cancelled() {
        Ok(TileData::Empty)
    } else {
        job.fetch()
    };
    job.took = start.elapsed();
    (job, data)
}

fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> std::io::Result<()> {
    let run = || {
        // The game's thread comes first, but not so far that a game that keeps every core busy starves its map.
        // Only Linux sets this for one thread.
        #[cfg(target_os = "linux")]
        let _ = rustix::process::setpriority_process(Some(rustix::thread::gettid()), 4);
        work();
    };
    thread::Builder::new()
        .name(name.into())
        .spawn(run)
        .map(drop)
}
