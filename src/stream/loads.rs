//! The game thread's books of the loads that it has ordered.

use std::sync::Arc;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::feed::Feed;
use super::residency::{Reservation, Residency};
use crate::load::{FeedId, Job, Key, Orders, Payload, Ticket, Urgency};

/// A cancelled load that a worker has held for this long may never come back, so the views make do without its room.
const STUCK_AFTER: Duration = Duration::from_secs(2);

struct Load {
    ticket: Arc<Ticket>,
    reservation: Reservation,
    /// Set once it only waits for its upload.
    payload: Option<Payload>,
    /// Whether its tile has changed since it began.
    is_outdated: bool,
}

/// A load that has ended with its tile.
pub(super) struct Ready {
    pub(super) key: Key,
    pub(super) payload: Payload,
    pub(super) reservation: Reservation,
    pub(super) is_outdated: bool,
}

/// A cancelled load that a worker still holds.
struct Leaving {
    ticket: Arc<Ticket>,
    reservation: Reservation,
    since: Duration,
}

#[derive(Default)]
pub(super) struct Loads {
    active: FxHashMap<Key, Load>,
    counts: FxHashMap<FeedId, usize>,
    /// The active loads that have their payloads.
    ready: Vec<Key>,
    leaving: Vec<Leaving>,
    /// What the next update hands to the executor.
    pub(super) orders: Orders,
}

impl Loads {
    pub(super) fn len(&self) -> usize {
        self.active.len()
    }

    pub(super) fn count_of(&self, feed: FeedId) -> usize {
        self.counts.get(&feed).copied().unwrap_or(0)
    }

    pub(super) fn ticket(&self, key: Key) -> Option<&Arc<Ticket>> {
        self.active.get(&key).map(|load| &load.ticket)
    }

    pub(super) fn tickets(&self) -> impl Iterator<Item = (Key, &Ticket)> {
        self.active.iter().map(|(key, load)| (*key, &*load.ticket))
    }

    /// Whether this ticket's load is still expected.
    pub(super) fn expects(&self, key: Key, ticket: &Arc<Ticket>) -> bool {
        self.ticket(key).is_some_and(|own| Arc::ptr_eq(own, ticket))
    }

    pub(super) fn leaving_bytes(&self) -> u64 {
        self.leaving
            .iter()
            .map(|load| load.reservation.bytes())
            .sum()
    }

    pub(super) fn stuck_bytes(&self, now: Duration) -> u64 {
        let stuck = self
            .leaving
            .iter()
            .filter(|load| now.saturating_sub(load.since) >= STUCK_AFTER);
        stuck.map(|load| load.reservation.bytes()).sum()
    }

    pub(super) fn start(
        &mut self,
        feed: &Feed,
        key: Key,
        urgency: Urgency,
        reservation: Reservation,
    ) {
        let ticket = Arc::new(Ticket::new(urgency));
        self.orders
            .jobs
            .push(Job::new(key, feed.source.clone(), ticket.clone()));
        let load = Load {
            ticket,
            reservation,
            payload: None,
            is_outdated: false,
        };
        self.active.insert(key, load);
        *self.counts.entry(key.feed).or_default() += 1;
    }

    pub(super) fn deliver(&mut self, key: Key, payload: Payload) {
        if let Some(load) = self.active.get_mut(&key) {
            load.payload = Some(payload);
            self.ready.push(key);
        }
    }

    pub(super) fn outdate(&mut self, key: Key) {
        if let Some(load) = self.active.get_mut(&key) {
            load.is_outdated |= load.ticket.has_begun();
        }
    }

    pub(super) fn has_ready(&self, is_chosen: impl Fn(Key) -> bool) -> bool {
        self.ready.iter().any(|key| is_chosen(*key))
    }

    /// Makes [`next_ready`](Self::next_ready) go by urgency.
    pub(super) fn sort_ready(&mut self) {
        self.ready.sort_unstable_by(|a, b| {
            let [first, second] = [a, b].map(|key| self.active[key].ticket.urgency());
            first.compare(second).then(a.cmp(b)).reverse()
        });
    }

    /// Whether a tile has a load whose payload has yet to come.
    pub(super) fn is_under_way(&self, key: Key) -> bool {
        self.active
            .get(&key)
            .is_some_and(|load| load.payload.is_none())
    }

    /// Ends the most urgent of the chosen loads that have their payloads.
    pub(super) fn next_ready(&mut self, is_chosen: impl Fn(Key) -> bool) -> Option<Ready> {
        let index = self.ready.iter().rposition(|key| is_chosen(*key))?;
        let key = self.ready.remove(index);
        let load = self.remove(key)?;
        Some(Ready {
            key,
            payload: load.payload?,
            reservation: load.reservation,
            is_outdated: load.is_outdated,
        })
    }

    /// Ends a load that has come back without a payload.
    pub(super) fn end<T>(&mut self, key: Key, residency: &mut Residency<T>) {
        if let Some(load) = self.remove(key) {
            residency.free(load.reservation);
        }
    }

    /// Ends a load at any stage. If a worker has its memory, the room stays taken until the worker lets go.
    pub(super) fn cancel<T>(&mut self, key: Key, residency: &mut Residency<T>, now: Duration) {
        let Some(Load {
            ticket,
            reservation,
            payload,
            ..
        }) = self.remove(key)
        else {
            return;
        };
        ticket.cancel();
        self.orders.has_cancelled = true;
        match payload {
            Some(payload) => {
                self.ready.retain(|ready| *ready != key);
                residency.free(reservation);
                if let Payload::Texels(texels) = payload {
                    residency.discard(texels.into_data());
                }
            }
            None if ticket.claim() => residency.free(reservation),
            None => self.leaving.push(Leaving {
                ticket,
                reservation,
                since: now,
            }),
        }
    }

    pub(super) fn cancel_feed<T>(
        &mut self,
        feed: FeedId,
        residency: &mut Residency<T>,
        now: Duration,
    ) {
        let keys: Vec<Key> = self
            .active
            .keys()
            .copied()
            .filter(|key| key.feed == feed)
            .collect();
        for key in keys {
            self.cancel(key, residency, now);
        }
        self.counts.remove(&feed);
    }

    /// Frees the room of a cancelled load that has come back. Returns whether it had any.
    pub(super) fn see_off<T>(
        &mut self,
        ticket: &Arc<Ticket>,
        residency: &mut Residency<T>,
    ) -> bool {
        let Some(index) = self
            .leaving
            .iter()
            .position(|load| Arc::ptr_eq(&load.ticket, ticket))
        else {
            return false;
        };
        residency.free(self.leaving.swap_remove(index).reservation);
        true
    }

    /// Tells every worker to stop.
    pub(super) fn abandon(&self) {
        for load in self.active.values() {
            load.ticket.cancel();
        }
    }

    fn remove(&mut self, key: Key) -> Option<Load> {
        let load = self.active.remove(&key)?;
        self.counts.entry(key.feed).and_modify(|count| *count -= 1);
        Some(load)
    }

    /// What the reservations of the active loads come to.
    #[cfg(test)]
    pub(super) fn active_bytes(&self) -> u64 {
        self.active
            .values()
            .map(|load| load.reservation.bytes())
            .sum()
    }
}

impl Drop for Loads {
    fn drop(&mut self) {
        self.abandon();
    }
}
