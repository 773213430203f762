//! Runs searches: on a thread of its own, or else for a part of each update.

use std::collections::VecDeque;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, TryRecvError, unbounded};

use vastmap_core::base::cancel::Cancel;
use vastmap_core::base::error::{Result, contain};
use vastmap_core::base::threads;
use vastmap_solid::path::{Need, Path, Progress, Search};

/// A search makes way for the next after so many steps.
const STEPS_PER_TURN: u32 = 64;
/// What searches may take of an update where there is no thread.
const ALLOWANCE: Duration = Duration::from_millis(2);

pub(super) struct Job {
    /// Each attempt at a path has its own.
    pub(super) number: u64,
    pub(super) search: Search,
    pub(super) cancel: Cancel,
}

pub(super) enum Reply {
    Needs(Job, Vec<Need>),
    Done(u64, Result<Path>),
}

pub(super) enum Worker {
    Inline(Queue),
    Thread(Thread),
}

pub(super) struct Thread {
    jobs: Sender<Job>,
    replies: Receiver<Reply>,
    handle: Option<JoinHandle<()>>,
}

#[derive(Default)]
pub(super) struct Queue {
    jobs: VecDeque<Job>,
    steps: u32,
}

impl Queue {
    fn step(&mut self) -> Option<Reply> {
        let mut job = self
            .jobs
            .pop_front()
            .filter(|job| !job.cancel.is_cancelled())?;
        match contain("the search for a path", || Ok(job.search.advance())) {
            Ok(Progress::Needs(needs)) => return Some(Reply::Needs(job, needs)),
            Ok(Progress::Done(path)) => return Some(Reply::Done(job.number, path)),
            Err(error) => return Some(Reply::Done(job.number, Err(error))),
            Ok(Progress::Busy) if self.steps == STEPS_PER_TURN => {
                self.steps = 0;
                self.jobs.push_back(job);
            }
            Ok(Progress::Busy) => {
                self.steps += 1;
                self.jobs.push_front(job);
            }
        }
        None
    }

    fn serve(mut self, jobs: &Receiver<Job>, replies: &Sender<Reply>) {
        loop {
            let next = if self.jobs.is_empty() {
                jobs.recv().map_err(Into::into)
            } else {
                jobs.try_recv()
            };
            match next {
                Ok(job) => self.jobs.push_back(job),
                Err(TryRecvError::Disconnected) => return,
                Err(TryRecvError::Empty) => {}
            }
            if self
                .step()
                .is_some_and(|reply| replies.send(reply).is_err())
            {
                return;
            }
        }
    }
}

impl Worker {
    /// It works inline too where no thread can be started, as in a browser.
    pub(super) fn new(is_deterministic: bool) -> Self {
        if is_deterministic || cfg!(target_os = "unknown") {
            return Self::Inline(Queue::default());
        }
        let ((jobs, given), (answers, replies)) = (unbounded(), unbounded());
        let thread = thread::Builder::new()
            .name("vastmap-paths".into())
            .spawn(move || Queue::default().serve(&given, &answers));
        thread.map_or_else(
            |_| Self::Inline(Queue::default()),
            |handle| {
                Self::Thread(Thread {
                    jobs,
                    replies,
                    handle: Some(handle),
                })
            },
        )
    }

    pub(super) fn give(&mut self, job: Job) {
        match self {
            Self::Inline(queue) => queue.jobs.push_back(job),
            Self::Thread(thread) => drop(thread.jobs.send(job)),
        }
    }

    /// It never waits. `spent` tells how much of this update has gone on searches.
    pub(super) fn next_reply(&mut self, spent: impl Fn() -> Duration) -> Option<Reply> {
        match self {
            Self::Thread(thread) => thread.replies.try_recv().ok(),
            Self::Inline(queue) => {
                while !queue.jobs.is_empty() && spent() < ALLOWANCE {
                    if let Some(reply) = queue.step() {
                        return Some(reply);
                    }
                }
                None
            }
        }
    }
}

impl Drop for Thread {
    fn drop(&mut self) {
        self.handle.take().into_iter().for_each(threads::leave);
    }
}
