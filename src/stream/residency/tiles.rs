//! Which tiles are resident, and which of them has been unwanted the longest.

use std::time::Duration;

use lru::LruCache;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::load::{Digest, FeedId, Key};

#[derive(Clone, Copy)]
pub(in crate::stream) struct Resident {
    /// `None` for a fully transparent tile.
    pub(in crate::stream) digest: Option<Digest>,
    pub(in crate::stream) since: Duration,
    /// From before a reload or a change: good to draw, but due to be replaced.
    pub(in crate::stream) is_outdated: bool,
    /// From before a reload.
    is_of_old_map: bool,
    was_drawn: bool,
    /// Mirrors the list of unwanted tiles, which saves a second look-up for every wanted tile in every plan.
    is_unwanted: bool,
}

pub(in crate::stream) struct Tiles {
    residents: FxHashMap<Key, Resident>,
    /// The tiles that no view wants, and since when.
    unwanted: LruCache<Key, Duration, FxBuildHasher>,
}

impl Default for Tiles {
    fn default() -> Self {
        Self {
            residents: FxHashMap::default(),
            unwanted: LruCache::unbounded_with_hasher(FxBuildHasher),
        }
    }
}

impl Tiles {
    pub(in crate::stream) fn len(&self) -> usize {
        self.residents.len()
    }

    pub(in crate::stream) fn get(&self, key: Key) -> Option<Resident> {
        self.residents.get(&key).copied()
    }

    pub(in crate::stream) fn is_current(&self, key: Key) -> bool {
        self.get(key).is_some_and(|resident| !resident.is_outdated)
    }

    /// Also if it has changed since, as a canvas's may on every frame.
    pub(in crate::stream) fn has_arrived(&self, key: Key) -> bool {
        self.get(key)
            .is_some_and(|resident| !resident.is_of_old_map)
    }

    pub(in crate::stream) fn keys(&self) -> impl Iterator<Item = Key> {
        self.residents.keys().copied()
    }

    /// The tile that has been unwanted the longest, and since when.
    pub(in crate::stream) fn stalest(&self) -> Option<(Key, Duration)> {
        self.unwanted.peek_lru().map(|(key, since)| (*key, *since))
    }

    pub(in crate::stream) fn stalest_of(&self, feed: FeedId) -> Option<Key> {
        self.unwanted
            .iter()
            .map(|(key, _)| *key)
            .rfind(|key| key.feed == feed)
    }

    /// Returns whether the tile is resident and current.
    pub(in crate::stream) fn mark_wanted(&mut self, key: Key) -> bool {
        let Some(resident) = self.residents.get_mut(&key) else {
            return false;
        };
        if std::mem::take(&mut resident.is_unwanted) {
            self.unwanted.pop(&key);
        }
        !resident.is_outdated
    }

    pub(in crate::stream) fn mark_unwanted(&mut self, key: Key, now: Duration) {
        if let Some(resident) = self.residents.get_mut(&key) {
            resident.is_unwanted = true;
            self.unwanted.put(key, now);
        }
    }

    /// Returns whether this is the first time.
    pub(in crate::stream) fn mark_drawn(&mut self, key: Key) -> bool {
        let resident = self.residents.get_mut(&key);
        resident.is_some_and(|resident| !std::mem::replace(&mut resident.was_drawn, true))
    }

    pub(in crate::stream) fn outdate(&mut self, feed: FeedId) {
        for (key, resident) in &mut self.residents {
            resident.is_outdated |= key.feed == feed;
            resident.is_of_old_map |= key.feed == feed;
        }
    }

    pub(in crate::stream) fn outdate_one(&mut self, key: Key) {
        if let Some(resident) = self.residents.get_mut(&key) {
            resident.is_outdated = true;
        }
    }

    pub(super) fn unwanted_count(&self) -> usize {
        self.unwanted.len()
    }

    /// Returns what it replaces.
    pub(super) fn insert(
        &mut self,
        key: Key,
        digest: Option<Digest>,
        now: Duration,
    ) -> Option<Resident> {
        let replaced = self.remove(key);
        let resident = Resident {
            digest,
            since: now,
            is_outdated: false,
            is_of_old_map: false,
            was_drawn: false,
            is_unwanted: false,
        };
        self.residents.insert(key, resident);
        replaced
    }

    pub(super) fn remove(&mut self, key: Key) -> Option<Resident> {
        let resident = self.residents.remove(&key)?;
        if resident.is_unwanted {
            self.unwanted.pop(&key);
        }
        Some(resident)
    }

    /// Panics unless exactly the tiles that are not wanted can be evicted.
    #[cfg(test)]
    pub(super) fn check(&self, is_wanted: impl Fn(Key) -> bool) {
        for (key, resident) in &self.residents {
            assert_eq!(resident.is_unwanted, self.unwanted.contains(key), "{key:?}");
            assert_eq!(resident.is_unwanted, !is_wanted(*key), "{key:?}");
        }
        assert!(
            self.unwanted
                .iter()
                .all(|(key, _)| self.residents.contains_key(key))
        );
    }
}
