//! Runs searches: on a thread of its own, in a page's worker, or else for a part of each update.

use std::collections::VecDeque;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, TryRecvError, unbounded};

use vastmap_core::base::cancel::Cancel;
use vastmap_core::base::chunk::PATHS;
use vastmap_core::base::error::{Result, contain};
use vastmap_core::base::threads;
use vastmap_solid::Point;
use vastmap_solid::path::{Need, Path, Progress, Search, Store};

/// A search makes way for the next after so many steps.
const STEPS_PER_TURN: u32 = 64;
/// What searches may take of an update where there is no thread.
const ALLOWANCE: Duration = Duration::from_millis(2);

pub(super) struct Job {
    /// Each attempt at a path has its own.
    pub(super) number: u64,
    pub(super) store: Arc<Store>,
    pub(super) ends: [Point; 2],
    pub(super) radius: f64,
    /// It is made where it runs.
    pub(super) search: Option<Search>,
    pub(super) cancel: Cancel,
}

pub(super) enum Reply {
    Needs(Job, Vec<Need>),
    Done(u64, Result<Path>),
}

pub(super) enum Worker {
    Inline(Queue),
    Thread(Thread),
    #[cfg(feature = "npm")]
    Remote(super::remote::Remote),
}

pub(super) struct Thread {
    jobs: Sender<Job>,
    replies: Receiver<Reply>,
    handle: Option<JoinHandle<()>>,
}

#[derive(Default)]
pub(super) struct Queue {
    pub(super) jobs: VecDeque<Job>,
    steps: u32,
}

impl Queue {
    pub(super) fn step(&mut self) -> Option<Reply> {
        let mut job = self
            .jobs
            .pop_front()
            .filter(|job| !job.cancel.is_cancelled())?;
        let [from, to] = job.ends;
        let search = job
            .search
            .get_or_insert_with(|| Search::new(&job.store, from, to, job.radius));
        match contain("the search for a path", || Ok(search.advance())) {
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
    /// It works inline too where no thread or worker can be started.
    pub(super) fn new(is_deterministic: bool) -> Self {
        #[cfg(feature = "npm")]
        if let Some(host) = vastmap_core::base::host::host().filter(|_| !is_deterministic) {
            return Self::Remote(super::remote::Remote::new(host));
        }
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
            #[cfg(feature = "npm")]
            Self::Remote(remote) => remote.give(job),
        }
    }

    /// It never waits. `spent` tells how much of this update has gone on searches.
    pub(super) fn next_reply(&mut self, spent: impl Fn() -> Duration) -> Option<Reply> {
        match self {
            Self::Thread(thread) => thread.replies.try_recv().ok(),
            Self::Inline(queue) => PATHS.run(|| {
                while !queue.jobs.is_empty() && spent() < ALLOWANCE {
                    if let Some(reply) = queue.step() {
                        return Some(reply);
                    }
                }
                None
            })?,
            #[cfg(feature = "npm")]
            Self::Remote(remote) => {
                let reply = remote.next_reply();
                if let Some(jobs) = remote.give_up() {
                    *self = Self::Inline(Queue { jobs, steps: 0 });
                }
                reply
            }
        }
    }
}

impl Drop for Thread {
    fn drop(&mut self) {
        self.handle.take().into_iter().for_each(threads::leave);
    }
}
