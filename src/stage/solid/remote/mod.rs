//! Searches in a page's worker, which shares no memory with it. The worker has a copy of the store, and gets what a search asks for.
//!
//! One batch of orders is under way at a time. A worker that fails takes nothing along: the page begins its searches again.

mod messages;
mod worker;

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Weak};

pub(crate) use self::worker::answer_searches;

use self::messages::{Answer, Batch, Order, Outcome, Piece};
use super::worker::{Job, Reply};
use vastmap_core::base::chunk::PATHS;
use vastmap_core::base::error::{Error, Result};
use vastmap_core::base::handoff::{Taker, take_ready};
use vastmap_core::base::host::Host;
use vastmap_solid::path::{Need, Path, Store};

pub(in crate::stage) struct Remote {
    host: &'static dyn Host,
    /// Names its copy among those of other maps.
    id: u32,
    /// The one that is copied.
    store: Weak<Store>,
    begun: BTreeMap<u64, Begun>,
    /// Those that the worker is to go on with. The others wait for what they need.
    jobs: BTreeMap<u64, Job>,
    orders: Vec<Order>,
    replies: VecDeque<Reply>,
    state: State,
}

/// A search that the worker has.
struct Begun {
    /// What it last asked for.
    needs: Vec<Need>,
    cancel: vastmap_core::Cancel,
}

enum State {
    Idle,
    Asking(Taker<Vec<u8>>),
    /// There is no worker, so the page fetches the code for itself.
    Loading(Taker<Result<()>>),
    GivenUp,
}

impl Remote {
    pub(super) fn new(host: &'static dyn Host) -> Self {
        static MADE: AtomicU32 = AtomicU32::new(0);
        Self {
            host,
            id: MADE.fetch_add(1, Relaxed),
            store: Weak::new(),
            begun: BTreeMap::new(),
            jobs: BTreeMap::new(),
            orders: Vec::new(),
            replies: VecDeque::new(),
            state: State::Idle,
        }
    }

    pub(super) fn give(&mut self, job: Job) {
        if job.cancel.is_cancelled() {
            return;
        }
        let store = &job.store;
        if self.store.as_ptr() != Arc::as_ptr(store) {
            self.store = Arc::downgrade(store);
            self.orders.push(Order::Open(store.size()));
            self.orders
                .extend(store.changed().iter().copied().map(Order::Change));
        }
        self.tell_changes();
        if let Some(begun) = self.begun.get(&job.number) {
            self.orders.extend(
                begun
                    .needs
                    .iter()
                    .filter_map(|need| Piece::of(*need, store))
                    .map(Order::Put),
            );
            self.orders.push(Order::Resume(job.number));
        } else {
            self.begun.insert(
                job.number,
                Begun {
                    needs: Vec::new(),
                    cancel: job.cancel.clone(),
                },
            );
            self.orders
                .push(Order::Begin(job.number, job.ends, job.radius));
        }
        self.jobs.insert(job.number, job);
    }

    /// It never waits.
    pub(super) fn next_reply(&mut self) -> Option<Reply> {
        if let State::Asking(asking) = &mut self.state
            && let Some(reply) = take_ready(asking)
        {
            self.state = match reply.and_then(|bytes| postcard::from_bytes(&bytes).ok()) {
                Some(answers) => self.take_in(answers),
                None => State::Loading(self.host.load(PATHS.name())),
            };
        }
        if let State::Loading(loading) = &mut self.state
            && let Some(outcome) = take_ready(loading)
        {
            self.state = match outcome {
                Some(Err(error)) => self.fail_all(&error),
                _ => State::GivenUp,
            };
        }
        if self.replies.is_empty() && matches!(self.state, State::Idle) {
            self.send();
        }
        self.replies.pop_front()
    }

    /// Its jobs, once the page can and must do them itself.
    pub(super) fn give_up(&mut self) -> Option<VecDeque<Job>> {
        matches!(self.state, State::GivenUp)
            .then(|| std::mem::take(&mut self.jobs).into_values().collect())
    }

    fn tell_changes(&mut self) {
        let changes = self
            .store
            .upgrade()
            .into_iter()
            .flat_map(|store| store.take_changes());
        self.orders.extend(changes.map(Order::Change));
    }

    fn send(&mut self) {
        for (number, _) in self
            .begun
            .extract_if(.., |_, begun| begun.cancel.is_cancelled())
        {
            self.jobs.remove(&number);
            self.orders.push(Order::Cancel(number));
        }
        if let Some(store) = self.store.upgrade().filter(|_| !self.jobs.is_empty()) {
            let orders = std::mem::take(&mut self.orders);
            self.state = State::Asking(self.ask(store.room(), orders));
        }
    }

    fn ask(&self, room: usize, orders: Vec<Order>) -> Taker<Vec<u8>> {
        match postcard::to_allocvec(&Batch {
            mirror: self.id,
            room,
            orders,
        }) {
            Ok(message) => self.host.run(PATHS.name(), &message),
            Err(_) => None.into(),
        }
    }

    fn take_in(&mut self, answers: Vec<Answer>) -> State {
        for Answer(number, outcome) in answers {
            let Some((job, begun)) = self.jobs.remove(&number).zip(self.begun.remove(&number))
            else {
                continue;
            };
            self.replies.push_back(match outcome {
                Outcome::Needs(needs) => {
                    let needs: Vec<Need> = needs.into_iter().map(Into::into).collect();
                    self.begun.insert(
                        number,
                        Begun {
                            needs: needs.clone(),
                            ..begun
                        },
                    );
                    Reply::Needs(job, needs)
                }
                Outcome::Found(points, facts) => {
                    Reply::Done(number, Ok(Path::from_parts(points, facts)))
                }
                Outcome::Failed(kind, message) => {
                    Reply::Done(number, Err(Error::new(kind.into(), message)))
                }
            });
        }
        State::Idle
    }

    /// Neither the worker nor the page could get the code. The next search tries again.
    fn fail_all(&mut self, error: &Error) -> State {
        let jobs = std::mem::take(&mut self.jobs).into_keys();
        self.replies
            .extend(jobs.map(|number| Reply::Done(number, Err(error.clone()))));
        self.begun.clear();
        self.orders.clear();
        self.store = Weak::new();
        State::Idle
    }
}

impl Drop for Remote {
    fn drop(&mut self) {
        self.ask(0, vec![Order::Close]);
    }
}
