//! The worker's side: it runs the same queue as a thread would.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::messages::{Answer, Batch, Order, Outcome, Place};
use crate::stage::solid::worker::{Job, Queue, Reply};
use vastmap_core::base::cancel::Cancel;
use vastmap_solid::path::Store;

/// It then answers with what it has, so that a long search holds up no other.
const STEPS_PER_BATCH: u32 = 512;

thread_local! {
    static MIRRORS: RefCell<BTreeMap<u32, Mirror>> = RefCell::default();
}

/// One map's store, and its searches.
struct Mirror {
    store: Arc<Store>,
    queue: Queue,
    /// Those that wait for the page.
    parked: BTreeMap<u64, Job>,
}

/// `None` if the orders make no sense to this instance.
pub(crate) fn answer_searches(message: &[u8]) -> Option<Vec<u8>> {
    let Batch {
        mirror,
        room,
        orders,
    } = postcard::from_bytes(message).ok()?;
    MIRRORS.with_borrow_mut(|mirrors| {
        for order in orders {
            match order {
                Order::Open(size) => drop(mirrors.insert(mirror, Mirror::new(size))),
                Order::Close => drop(mirrors.remove(&mirror)),
                order => mirrors.get_mut(&mirror)?.obey(order)?,
            }
        }
        let answers = mirrors.get_mut(&mirror).map(|mirror| mirror.work(room));
        postcard::to_allocvec(&answers.unwrap_or_default()).ok()
    })
}

impl Mirror {
    fn new(size: [u32; 2]) -> Self {
        Self {
            store: Store::new(size, 0).into(),
            queue: Queue::default(),
            parked: BTreeMap::new(),
        }
    }

    fn obey(&mut self, order: Order) -> Option<()> {
        match order {
            Order::Change(tile) => self.store.change(tile, None),
            Order::Put(piece) => piece.put_into(&self.store)?,
            Order::Begin(number, ends, radius) => self.queue.jobs.push_back(Job {
                number,
                store: self.store.clone(),
                ends,
                radius,
                search: None,
                cancel: Cancel::new(),
            }),
            Order::Resume(number) => self.queue.jobs.push_back(self.parked.remove(&number)?),
            Order::Cancel(number) => {
                self.parked.remove(&number);
                self.queue.jobs.retain(|job| job.number != number);
            }
            Order::Open(_) | Order::Close => {}
        }
        Some(())
    }

    fn work(&mut self, room: usize) -> Vec<Answer> {
        self.store.set_room(room);
        let mut answers = Vec::new();
        for _ in 0..STEPS_PER_BATCH {
            answers.extend(self.queue.step().map(|reply| match reply {
                Reply::Needs(job, needs) => {
                    let number = job.number;
                    self.parked.insert(number, job);
                    Answer(
                        number,
                        Outcome::Needs(needs.into_iter().map(Place).collect()),
                    )
                }
                Reply::Done(number, Ok(path)) => Answer(
                    number,
                    Outcome::Found(
                        path.points,
                        [path.arrives, path.starts_in_wall, path.ends_in_wall],
                    ),
                ),
                Reply::Done(number, Err(error)) => Answer(
                    number,
                    Outcome::Failed(error.kind().into(), error.to_string()),
                ),
            }));
        }
        answers
    }
}
