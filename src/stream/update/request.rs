//! Starts the loads that the plan lacks, and finds the room for them.

use std::time::Duration;

use crate::load::{FeedId, Key, Urgency};
use crate::stream::planner::{Role, Want};
use crate::stream::residency::Reservation;
use crate::stream::streamer::Streamer;

/// The most loads for one map at once, for what is in view and for the rest. The queue searches them.
const MOST_REQUIRED_LOADS: usize = 1024;
const MOST_OTHER_LOADS: usize = 256;
/// A load that is no longer wanted has this long to finish.
const GRACE: Duration = Duration::from_millis(500);
/// One source's reads may hold this part of the budget, since that is lost if it hangs.
const PART_FOR_READS: u64 = 4;

impl<T> Streamer<T> {
    /// Starts loading the missing tiles, the most urgent first, as far as there is room.
    pub(super) fn request(&mut self, now: Duration) {
        let budget = self.usable_budget();
        for feed in self.feeds.iter() {
            feed.source.limit_reads_to(budget / PART_FOR_READS);
        }
        let mut missing = std::mem::take(&mut self.agenda.missing);
        missing.retain(|want| !self.try_to_start(*want, now));
        self.agenda.missing = missing;
    }

    /// Returns whether the want is dealt with.
    fn try_to_start(&mut self, want: Want, now: Duration) -> bool {
        let key = want.key;
        if self.residency.tiles.is_current(key) || !self.plan.contains(key) {
            return true;
        }
        let Some(allowed_from) = self.failures.allowed_from(key, want.role == Role::Required)
        else {
            return true;
        };
        if allowed_from > now {
            self.agenda.wake_by(allowed_from);
            return false;
        }
        let most_loads = if want.role == Role::Required {
            MOST_REQUIRED_LOADS
        } else {
            MOST_OTHER_LOADS
        };
        if self.loads.count_of(key.feed) >= most_loads {
            return false;
        }
        let Some(reservation) = self.find_room(want, now) else {
            return false;
        };
        self.loads
            .start(&self.feeds[key.feed], key, want.urgency, reservation);
        true
    }

    fn find_room(&mut self, want: Want, now: Duration) -> Option<Reservation> {
        let feed = want.key.feed;
        let bytes = self.feeds[feed].source.load_bytes();
        while !self.make_room_under_cap(feed, bytes) {
            // Fallbacks leave as their replacements arrive. One goes sooner only if nothing could arrive otherwise.
            let is_stuck = want.role == Role::Required && self.loads.count_of(feed) == 0;
            if !is_stuck || !self.shed_fallback(Some(feed)) {
                return None;
            }
        }
        loop {
            if let Some(reservation) = self.residency.reserve(bytes) {
                return Some(reservation);
            }
            if let Some((key, _)) = self.agenda.finishing.pop() {
                self.cancel(key, now);
            } else if want.role != Role::Required || !self.make_way_for(feed, now) {
                return None;
            }
        }
    }

    /// Frees something for a tile in view. Returns whether there was anything.
    fn make_way_for(&mut self, feed: FeedId, now: Duration) -> bool {
        if let Some(key) = self.queued_load_of_a_busier_map(feed) {
            self.cancel(key, now);
            self.agenda.is_dirty = true;
            return true;
        }
        if self.loads.leaving_bytes() > self.agenda.stuck_bytes {
            // The plan counts on the room that cancelled loads still hold, and the view is not to wait for them.
            return self.shed_prefetch(now);
        }
        self.loads.count_of(feed) == 0 && self.shed_fallback(None)
    }

    /// Evicts a map's unwanted tiles until `extra` more bytes fit its cap. Returns whether they do.
    fn make_room_under_cap(&mut self, id: FeedId, extra: u64) -> bool {
        let feed = &self.feeds[id];
        let Some(cap) = feed.cap else {
            return true;
        };
        let loading = self.loads.count_of(id) as u64 * feed.source.load_bytes();
        while self.residency.texture_bytes_of(id) + loading + extra > cap {
            let Some(key) = self.residency.tiles.stalest_of(id) else {
                return false;
            };
            self.residency.evict(key);
        }
        true
    }

    /// Brings each map under its cap, which may have been lowered: as for the whole budget, but with its own loads and tiles.
    pub(super) fn meet_caps(&mut self, now: Duration) {
        for position in 0..self.feeds.len() {
            let feed = self.feeds.id_at(position);
            while !self.make_room_under_cap(feed, 0) {
                let loads = self.loads.tickets().filter(|(key, _)| key.feed == feed);
                if let Some((key, _)) =
                    loads.max_by(|(_, a), (_, b)| a.urgency().compare(b.urgency()))
                {
                    self.cancel(key, now);
                    self.agenda.is_dirty = true;
                } else if !self.shed_fallback(Some(feed)) {
                    break;
                }
            }
        }
    }

    /// Gives up the least urgent tile out of view whose room is free at once. Returns whether there was one.
    fn shed_prefetch(&mut self, now: Duration) -> bool {
        let unseen = self.plan.wants().filter(|want| want.role > Role::Fallback);
        let holders = unseen.filter(|want| self.could_free(want.key));
        let Some(want) = holders.max_by(|a, b| a.urgency.compare(b.urgency)) else {
            return false;
        };
        self.shed(want.key, now);
        true
    }

    fn could_free(&self, key: Key) -> bool {
        match self.loads.ticket(key) {
            Some(ticket) => !ticket.has_begun(),
            None => {
                let resident = self.residency.tiles.get(key);
                resident.is_some_and(|resident| resident.digest.is_some())
            }
        }
    }

    /// A map whose tiles were expected to be cheap may have queued more than its share, and may be slow or hung.
    fn queued_load_of_a_busier_map(&self, feed: FeedId) -> Option<Key> {
        let busiest = self
            .feeds
            .iter()
            .map(|other| other.id)
            .max_by_key(|other| self.loads.count_of(*other))?;
        if self.loads.count_of(busiest) <= 2 * self.loads.count_of(feed) + 1 {
            return None;
        }
        let queued = self
            .loads
            .tickets()
            .filter(|(key, ticket)| key.feed == busiest && !ticket.has_begun());
        let least_urgent = queued.max_by(|(_, a), (_, b)| a.urgency().compare(b.urgency()));
        least_urgent.map(|(key, _)| key)
    }

    /// Frees `extra` bytes whatever it takes: unwanted tiles and spare buffers, then loads, then fallbacks, and last of all
    /// the prefetched tiles that were free only while they shared a fallback's texture.
    pub(super) fn meet_budget(&mut self, extra: u64, now: Duration) {
        if self.residency.make_room(extra) {
            return;
        }
        let mut loads: Vec<(Key, Urgency)> = self
            .loads
            .tickets()
            .map(|(key, ticket)| (key, ticket.urgency()))
            .collect();
        loads.sort_unstable_by(|a, b| a.1.compare(b.1));
        while !self.residency.make_room(extra) {
            if let Some((key, _)) = loads.pop() {
                self.cancel(key, now);
                self.agenda.is_dirty = true;
            } else if !self.shed_fallback(None) && !self.shed_prefetch(now) {
                return;
            }
        }
    }

    /// Gives up the finest fallback, which covers the least, of one map or of any. Returns whether there was one.
    fn shed_fallback(&mut self, feed: Option<FeedId>) -> bool {
        let fallbacks = self
            .plan
            .fallbacks()
            .filter(|key| feed.is_none_or(|feed| key.feed == feed));
        let Some(key) = fallbacks.min_by_key(|key| key.tile.level) else {
            return false;
        };
        self.shed(key, self.executor.now());
        true
    }

    fn shed(&mut self, key: Key, now: Duration) {
        self.plan.remove(key);
        self.cancel(key, now);
        self.residency.evict(key);
        self.agenda.is_dirty = true;
    }

    pub(super) fn cancel_stragglers(&mut self, now: Duration) {
        while let Some(&(key, since)) = self.agenda.finishing.first()
            && now - since >= GRACE
        {
            self.agenda.finishing.remove(0);
            self.cancel(key, now);
        }
    }

    pub(super) fn cancel(&mut self, key: Key, now: Duration) {
        self.totals.cancellations += u64::from(self.loads.ticket(key).is_some());
        self.loads.cancel(key, &mut self.residency, now);
    }
}
