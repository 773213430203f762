//! The tiles of level 0 under the regions that a game keeps.
//!
//! Keeping a tile leases it for a short time, and only tiles whose lease has run out make room for others. Plain LRU would
//! evict every tile just before its next use once the regions outgrow the budget. A lease also needs no notice of where a frame
//! ends, which physics at a rate of its own would not respect anyway.
//!
//! What a tile costs is known only once it is loaded and packed. So a load reserves a whole tile, and where less is left, one
//! load at a time goes ahead without. The first that turns out not to fit stops them, until room is freed.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use lru::LruCache;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::load::{
    Done, Failures, FeedId, Form, Job, Key, Link, Orders, PackedTile, Payload, Source, Ticket,
    Urgency,
};
use vastmap_core::base::error::Error;
use vastmap_core::grid::{TileId, TileRange};
use vastmap_map::{Map, Seen};

const LEASE: Duration = Duration::from_millis(250);
/// A pause counts for at most this, so that a lease outlasts several frames however slow they are.
const LONGEST_TICK: Duration = Duration::from_millis(25);
/// Plain tiles take no room, so the number of tiles is limited apart from the budget.
pub(super) const MOST_TILES: usize = 1 << 16;
/// The queue searches them.
const MOST_LOADS: usize = 256;

/// The time that leases are measured in.
#[derive(Clone, Copy, Default)]
pub(crate) struct LeaseClock {
    real: Duration,
    time: Duration,
}

pub(super) struct TileCache {
    id: FeedId,
    source: Arc<Source>,
    seen: Seen,
    clock: LeaseClock,
    budget: u64,
    /// What the slots' pixels take.
    held: u64,
    slots: LruCache<TileId, Slot, FxBuildHasher>,
    loads: FxHashMap<TileId, Arc<Ticket>>,
    /// Kept tiles that need a load, in the order that they were asked for: those without pixels, and those with old ones.
    missing: VecDeque<TileId>,
    outdated: VecDeque<TileId>,
    /// Whether a tile has been found not to fit, and no room was freed since.
    is_full: bool,
    /// When a tile was first and last turned away, in the current run of that.
    shortage: Option<[Duration; 2]>,
    failures: Failures,
    pub(super) orders: Orders,
}

#[derive(Default)]
struct Slot {
    pixels: Option<PackedTile>,
    kept_at: Duration,
    /// Whether its tile has changed since its last load began.
    is_outdated: bool,
    is_queued: bool,
    is_loading: bool,
}

impl LeaseClock {
    pub(crate) fn tick(&mut self, now: Duration) {
        self.time += now.saturating_sub(self.real).min(LONGEST_TICK);
        self.real = now;
    }

    /// Lets every lease run out.
    pub(super) fn skip_lease(&mut self) {
        self.time += LEASE;
    }
}

impl Slot {
    fn is_current(&self) -> bool {
        self.pixels.is_some() && !self.is_outdated && !self.is_loading
    }
}

impl TileCache {
    pub(super) fn new(id: FeedId, map: &Map, clock: LeaseClock) -> Self {
        Self {
            id,
            source: Arc::new(Source::new(map, Form::Stored, Link::default())),
            seen: map.changes().now(),
            clock,
            budget: 0,
            held: 0,
            slots: LruCache::unbounded_with_hasher(FxBuildHasher),
            loads: FxHashMap::default(),
            missing: VecDeque::new(),
            outdated: VecDeque::new(),
            is_full: false,
            shortage: None,
            failures: Failures::default(),
            orders: Orders::default(),
        }
    }

    fn map(&self) -> &Map {
        &self.source.map
    }

    #[inline]
    pub(super) fn get(&self, tile: TileId) -> Option<&PackedTile> {
        self.slots.peek(&tile)?.pixels.as_ref()
    }

    /// Leases tiles. Returns whether all of them are loaded and up to date.
    pub(super) fn keep(&mut self, tiles: &TileRange) -> bool {
        self.follow_changes();
        let mut is_loaded = tiles.len() <= MOST_TILES as u64;
        if !is_loaded {
            self.note_shortage();
        }
        let first_new = self.missing.len();
        for tile in tiles.clone().limited_to(MOST_TILES).iter() {
            is_loaded &= self.keep_tile(tile);
        }
        if self.missing.len() > first_new + 1 {
            // The middle of a region matters most.
            let distances: FxHashMap<TileId, f32> = tiles
                .clone()
                .limited_to(MOST_TILES)
                .with_distances([0.0; 2])
                .collect();
            self.missing.make_contiguous()[first_new..]
                .sort_by(|a, b| distances[a].total_cmp(&distances[b]));
        }
        is_loaded
    }

    fn keep_tile(&mut self, tile: TileId) -> bool {
        if self.slots.len() >= MOST_TILES
            && !self.slots.contains(&tile)
            && !self.evict_older_than(LEASE)
        {
            self.note_shortage();
            return false;
        }
        let key = self.key(tile);
        let slot = self.slots.get_or_insert_mut(tile, Slot::default);
        slot.kept_at = self.clock.time;
        if slot.is_current() {
            return true;
        }
        if let Some(ticket) = self.loads.get(&tile) {
            ticket.set_urgency(Urgency::VISIBLE);
        } else if !slot.is_queued
            && self
                .failures
                .allowed_from(key, true)
                .is_some_and(|time| time <= self.clock.real)
        {
            slot.is_queued = true;
            let queue = if slot.pixels.is_some() {
                &mut self.outdated
            } else {
                &mut self.missing
            };
            queue.push_back(tile);
        }
        false
    }

    pub(super) fn set_clock(&mut self, clock: LeaseClock) {
        let period = |clock: LeaseClock| clock.time.as_millis() / LEASE.as_millis();
        let is_new_period = period(clock) != period(self.clock);
        self.clock = clock;
        if !is_new_period {
            return;
        }
        // A load that its actor has left behind must not hold up the tiles in view.
        for (tile, ticket) in &self.loads {
            if !self.is_leased(*tile) {
                ticket.set_urgency(Urgency::UNWANTED);
            }
        }
    }

    pub(super) fn set_budget(&mut self, budget: u64) {
        self.is_full &= budget <= self.budget;
        self.budget = budget;
        self.source.limit_reads_to(budget / 2);
        while self.held > budget && self.evict_older_than(Duration::ZERO) {}
    }

    /// Orders the loads that are due, as far as there is room.
    pub(super) fn request(&mut self) {
        while let Some(tile) = self.outdated.pop_front() {
            if !self.try_to_load(tile, true) {
                self.outdated.push_front(tile);
                break;
            }
        }
        while let Some(tile) = self.missing.pop_front() {
            if !self.try_to_load(tile, false) {
                self.missing.push_front(tile);
                break;
            }
        }
    }

    /// Returns whether the tile can leave its queue.
    fn try_to_load(&mut self, tile: TileId, is_refresh: bool) -> bool {
        if self.is_leased(tile) && self.slots.peek(&tile).is_some_and(|slot| slot.is_queued) {
            let has_room =
                self.loads.len() < MOST_LOADS && self.make_room(self.source.load_bytes());
            let may_go_without = self.loads.is_empty() && (is_refresh || !self.is_full);
            if !has_room && !may_go_without {
                if self.is_full {
                    self.note_shortage();
                }
                return false;
            }
            self.start(tile);
        }
        if let Some(slot) = self.slots.peek_mut(&tile) {
            slot.is_queued = false;
        }
        true
    }

    fn start(&mut self, tile: TileId) {
        let ticket = Arc::new(Ticket::new(Urgency::VISIBLE));
        self.orders.jobs.push(Job::new(
            self.key(tile),
            self.source.clone(),
            ticket.clone(),
        ));
        self.loads.insert(tile, ticket);
        if let Some(slot) = self.slots.peek_mut(&tile) {
            slot.is_loading = true;
            slot.is_outdated = false;
        }
    }

    /// Takes in a load that has ended. Returns its failure, if that is news.
    pub(super) fn receive(&mut self, done: Done) -> Option<Error> {
        let tile = done.key.tile;
        if !self
            .loads
            .get(&tile)
            .is_some_and(|ticket| Arc::ptr_eq(ticket, &done.ticket))
        {
            return None;
        }
        self.loads.remove(&tile);
        let slot = self.slots.peek_mut(&tile)?;
        slot.is_loading = false;
        self.held -= slot.pixels.take().map_or(0, |old| old.bytes());
        match done.result {
            Ok(Payload::Samples(pixels)) => self.store(tile, pixels),
            Ok(_) => unreachable!("a sampler's source gives samples"),
            Err(error) => {
                let is_news = self.failures.note(
                    done.key,
                    error.clone(),
                    error.is_passing(),
                    self.clock.real,
                );
                return is_news.then_some(error);
            }
        }
        None
    }

    fn store(&mut self, tile: TileId, pixels: PackedTile) {
        self.failures.forget(self.key(tile));
        if !self.make_room(pixels.bytes()) && self.held + pixels.bytes() > self.budget {
            self.is_full = true;
        } else if let Some(slot) = self.slots.peek_mut(&tile) {
            self.held += pixels.bytes();
            slot.pixels = Some(pixels);
        }
    }

    /// Evicts the tiles that were last kept `age` ago, or whose lease has run out if that takes longer.
    pub(super) fn evict_stale(&mut self, age: Duration) {
        while self.evict_older_than(age.max(LEASE)) {}
    }

    /// Its pixels, and what its loads may bring.
    pub(super) fn bytes(&self) -> u64 {
        self.held + self.loads.len() as u64 * self.source.load_bytes()
    }

    pub(super) fn is_busy(&self) -> bool {
        !self.loads.is_empty()
            || (!self.is_full && !self.missing.is_empty())
            || !self.outdated.is_empty()
    }

    /// Whether nothing more can be loaded until a lease runs out.
    pub(super) fn is_full(&self) -> bool {
        self.is_full && self.loads.is_empty()
    }

    /// Whether kept tiles have lacked room for longer than it takes the leases of others to run out.
    pub(super) fn is_short(&self) -> bool {
        self.shortage
            .is_some_and(|[first, last]| last - first > LEASE && self.clock.time - last < LEASE)
    }

    /// Why one of the tiles did not load.
    pub(super) fn failure(&self) -> Option<&Error> {
        let kept = self.failures.keys().filter(|key| self.is_leased(key.tile));
        self.failures.error(kept.min()?)
    }

    /// The same, among some tiles and, if `is_final`, only where waiting would not help.
    pub(super) fn failure_among(&self, tiles: &TileRange, is_final: bool) -> Option<&Error> {
        let failed = self.failures.keys().filter(|key| tiles.contains(key.tile));
        self.failures.error(
            failed
                .filter(|key| !is_final || self.failures.is_lost(*key))
                .min()?,
        )
    }

    fn note_shortage(&mut self) {
        let now = self.clock.time;
        let run = self.shortage.filter(|[_, last]| now - *last < LEASE);
        self.shortage = Some([run.map_or(now, |[first, _]| first), now]);
    }

    fn is_leased(&self, tile: TileId) -> bool {
        self.slots
            .peek(&tile)
            .is_some_and(|slot| self.clock.time - slot.kept_at < LEASE)
    }

    /// Returns whether `extra` more bytes fit.
    fn make_room(&mut self, extra: u64) -> bool {
        while self.bytes() + extra > self.budget {
            if !self.evict_older_than(LEASE) {
                return false;
            }
        }
        true
    }

    /// Evicts the tile that was kept longest ago, if that was at least `age` ago.
    fn evict_older_than(&mut self, age: Duration) -> bool {
        let oldest = self
            .slots
            .peek_lru()
            .filter(|(_, slot)| self.clock.time - slot.kept_at >= age);
        let Some((&tile, _)) = oldest else {
            return false;
        };
        let freed = self
            .slots
            .pop(&tile)
            .and_then(|slot| slot.pixels)
            .map_or(0, |pixels| pixels.bytes());
        self.held -= freed;
        self.is_full &= freed == 0;
        self.failures.forget(self.key(tile));
        if let Some(ticket) = self.loads.remove(&tile) {
            ticket.cancel();
            self.orders.has_cancelled = true;
        }
        true
    }

    fn follow_changes(&mut self) {
        let pyramid = self.map().pyramid();
        for region in self
            .source
            .map
            .changes()
            .take(&mut self.seen, pyramid.size())
        {
            let tiles = pyramid.owners(0, region);
            // Whichever is the shorter walk.
            let changed: Vec<TileId> = if tiles.len() <= self.slots.len() as u64 {
                tiles.iter().collect()
            } else {
                self.slots
                    .iter()
                    .map(|(tile, _)| *tile)
                    .filter(|tile| tiles.contains(*tile))
                    .collect()
            };
            for tile in changed {
                self.failures.forget(self.key(tile));
                if let Some(slot) = self.slots.peek_mut(&tile) {
                    slot.is_outdated = true;
                }
            }
        }
    }

    fn key(&self, tile: TileId) -> Key {
        Key {
            feed: self.id,
            tile,
        }
    }
}

impl Drop for TileCache {
    fn drop(&mut self) {
        for ticket in self.loads.values() {
            ticket.cancel();
        }
    }
}
