//! The only ledger of bytes: textures, the reservations of loads, and spare buffers. It does no I/O and reads no clock.

mod textures;
mod tiles;

use std::time::Duration;

pub(super) use tiles::Tiles;

use self::textures::Textures;
use crate::load::{Digest, FeedId, Key, Spares};

/// Transparent and identical tiles take no room, so their number is limited apart from the budget.
const MOST_UNWANTED: usize = 1 << 14;
/// Spare buffers may take this part of the budget, and as much again may be on its way to be freed.
const SMALL_PART: u64 = 16;

/// The room that a load holds until it is [freed](Residency::free).
#[must_use]
pub(super) struct Reservation(u64);

impl Reservation {
    pub(super) fn bytes(&self) -> u64 {
        self.0
    }
}

pub(super) struct Residency<T> {
    pub(super) budget: u64,
    /// The part of the budget that a stage's samplers and pages have.
    pub(super) lent: u64,
    pub(super) tiles: Tiles,
    textures: Textures<T>,
    reserved: u64,
    spares: Spares,
    /// What this update has let go of: for the workers to free, the uploader to take back, and the game to hear of.
    garbage: Vec<Vec<u8>>,
    pub(super) released: Vec<T>,
    pub(super) evicted: Vec<Key>,
}

impl<T> Residency<T> {
    pub(super) fn new(budget: u64, spares: Spares) -> Self {
        Self {
            budget,
            lent: 0,
            tiles: Tiles::default(),
            textures: Textures::default(),
            reserved: 0,
            spares,
            garbage: Vec::new(),
            released: Vec::new(),
            evicted: Vec::new(),
        }
    }

    pub(super) fn bytes(&self) -> u64 {
        self.textures.bytes() + self.reserved + self.spares.bytes() + self.lent
    }

    pub(super) fn fits(&self, extra: u64) -> bool {
        self.bytes().saturating_add(extra) <= self.budget
    }

    pub(super) fn texture_bytes(&self) -> u64 {
        self.textures.bytes()
    }

    /// A texture that several maps share counts for each.
    pub(super) fn texture_bytes_of(&self, feed: FeedId) -> u64 {
        self.textures.bytes_of(feed)
    }

    pub(super) fn texture_count(&self) -> usize {
        self.textures.len()
    }

    pub(super) fn texture(&self, digest: Digest) -> Option<&T> {
        self.planes(digest)?.first()
    }

    /// That texture, and then its channels'.
    pub(super) fn planes(&self, digest: Digest) -> Option<&[T]> {
        self.textures.get(digest)
    }

    pub(super) fn reserve(&mut self, bytes: u64) -> Option<Reservation> {
        if !self.make_room(bytes) {
            return None;
        }
        self.reserved += bytes;
        Some(Reservation(bytes))
    }

    pub(super) fn free(&mut self, reservation: Reservation) {
        self.reserved -= reservation.0;
    }

    /// A tile that uses it must be inserted next.
    pub(super) fn add_texture(&mut self, digest: Digest, planes: Vec<T>, bytes: u64) {
        self.textures.insert(digest, planes, bytes);
    }

    pub(super) fn insert(&mut self, key: Key, digest: Option<Digest>, now: Duration) {
        if let Some(digest) = digest {
            self.textures.add_user(digest, key.feed);
        }
        let replaced = self.tiles.insert(key, digest, now);
        self.let_go(replaced.and_then(|resident| resident.digest), key.feed);
    }

    pub(super) fn evict(&mut self, key: Key) {
        if let Some(resident) = self.tiles.remove(key) {
            self.let_go(resident.digest, key.feed);
            self.evicted.push(key);
        }
    }

    pub(super) fn evict_feed(&mut self, feed: FeedId) {
        let keys: Vec<Key> = self.tiles.keys().filter(|key| key.feed == feed).collect();
        for key in keys {
            self.evict(key);
        }
    }

    /// Evicts the tiles that have been unwanted for `age`.
    pub(super) fn evict_stale(&mut self, age: Duration, now: Duration) {
        while let Some((key, since)) = self.tiles.stalest()
            && (now - since >= age || self.tiles.unwanted_count() > MOST_UNWANTED)
        {
            self.evict(key);
        }
    }

    /// Evicts unwanted tiles, the stalest first, until `extra` more bytes fit. Returns whether they do.
    pub(super) fn evict_for(&mut self, extra: u64) -> bool {
        while !self.fits(extra) {
            let Some((key, _)) = self.tiles.stalest() else {
                return false;
            };
            self.evict(key);
        }
        true
    }

    /// The same, giving up spare buffers too.
    pub(super) fn make_room(&mut self, extra: u64) -> bool {
        while !self.evict_for(extra) && self.drop_spare() {}
        self.fits(extra)
    }

    /// Returns whether there was one.
    pub(super) fn drop_spare(&mut self) -> bool {
        let spare = self.spares.take();
        spare.map(|buffer| self.discard(buffer)).is_some()
    }

    /// Keeps a used buffer for the decoders, if there is room.
    pub(super) fn recycle(&mut self, buffer: Vec<u8>) {
        let bytes = buffer.len() as u64;
        let has_share =
            !self.spares.is_full() && self.spares.bytes() + bytes <= self.budget / SMALL_PART;
        if has_share && self.evict_for(bytes) {
            self.spares.put(buffer);
        } else {
            self.discard(buffer);
        }
    }

    /// Leaves a buffer for a worker to free, unless too much is waiting for that already.
    pub(super) fn discard(&mut self, buffer: Vec<u8>) {
        let waiting: usize = self.garbage.iter().map(Vec::len).sum();
        if (waiting + buffer.len()) as u64 <= self.budget / SMALL_PART {
            self.garbage.push(buffer);
        }
    }

    pub(super) fn take_garbage(&mut self) -> Vec<Vec<u8>> {
        std::mem::take(&mut self.garbage)
    }

    /// Forgets every tile, and returns every texture.
    pub(super) fn clear(&mut self) -> Vec<T> {
        self.tiles = Tiles::default();
        let mut textures = std::mem::take(&mut self.textures).into_vec();
        textures.append(&mut self.released);
        textures
    }

    fn let_go(&mut self, digest: Option<Digest>, feed: FeedId) {
        let texture = digest.and_then(|digest| self.textures.remove_user(digest, feed));
        self.released.extend(texture.into_iter().flatten());
    }

    /// Panics unless the books add up after an update. `held` is what the loads' reservations come to, and `leaving`
    /// the part of it that cancelled ones hold, which alone may be over a budget that was just lowered.
    #[cfg(test)]
    pub(super) fn check(&self, held: u64, leaving: u64, is_wanted: impl Fn(Key) -> bool) {
        self.tiles.check(is_wanted);
        self.textures.check(
            self.tiles
                .keys()
                .filter_map(|key| self.tiles.get(key)?.digest),
        );
        assert_eq!(self.reserved, held);
        assert!(self.bytes() - leaving <= self.budget);
        assert!(self.released.is_empty() && self.evicted.is_empty() && self.garbage.is_empty());
    }
}
