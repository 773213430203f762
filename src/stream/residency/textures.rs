//! The engine's textures, one for each distinct picture.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use crate::load::{Digest, FeedId};

struct Shared<T> {
    /// The picture's, and then its channels'.
    planes: Vec<T>,
    bytes: u64,
    /// How many tiles of each map have it.
    users: Vec<(FeedId, usize)>,
}

pub(super) struct Textures<T> {
    by_digest: FxHashMap<Digest, Shared<T>>,
    bytes: u64,
    bytes_by_feed: FxHashMap<FeedId, u64>,
}

impl<T> Default for Textures<T> {
    fn default() -> Self {
        Self {
            by_digest: FxHashMap::default(),
            bytes: 0,
            bytes_by_feed: FxHashMap::default(),
        }
    }
}

impl<T> Textures<T> {
    pub(super) fn bytes(&self) -> u64 {
        self.bytes
    }

    pub(super) fn bytes_of(&self, feed: FeedId) -> u64 {
        self.bytes_by_feed.get(&feed).copied().unwrap_or(0)
    }

    pub(super) fn len(&self) -> usize {
        self.by_digest.len()
    }

    pub(super) fn get(&self, digest: Digest) -> Option<&[T]> {
        self.by_digest.get(&digest).map(|shared| &shared.planes[..])
    }

    /// It must get a user next.
    pub(super) fn insert(&mut self, digest: Digest, planes: Vec<T>, bytes: u64) {
        let shared = Shared {
            planes,
            bytes,
            users: Vec::new(),
        };
        self.by_digest.insert(digest, shared);
        self.bytes += bytes;
    }

    pub(super) fn add_user(&mut self, digest: Digest, feed: FeedId) {
        let Some(shared) = self.by_digest.get_mut(&digest) else {
            return;
        };
        if let Some((_, count)) = shared.users.iter_mut().find(|(user, _)| *user == feed) {
            *count += 1;
        } else {
            shared.users.push((feed, 1));
            *self.bytes_by_feed.entry(feed).or_default() += shared.bytes;
        }
    }

    /// Returns the textures if that was its last user.
    pub(super) fn remove_user(&mut self, digest: Digest, feed: FeedId) -> Option<Vec<T>> {
        let shared = self.by_digest.get_mut(&digest)?;
        let index = shared.users.iter().position(|(user, _)| *user == feed)?;
        shared.users[index].1 -= 1;
        if shared.users[index].1 > 0 {
            return None;
        }
        shared.users.swap_remove(index);
        if let Entry::Occupied(mut bytes) = self.bytes_by_feed.entry(feed) {
            *bytes.get_mut() -= shared.bytes;
            if *bytes.get() == 0 {
                bytes.remove();
            }
        }
        if !shared.users.is_empty() {
            return None;
        }
        self.bytes -= shared.bytes;
        Some(self.by_digest.remove(&digest)?.planes)
    }

    pub(super) fn into_vec(self) -> Vec<T> {
        self.by_digest
            .into_values()
            .flat_map(|shared| shared.planes)
            .collect()
    }

    /// Panics unless the textures are exactly those of `used`, which names each as often as a tile has it.
    #[cfg(test)]
    pub(super) fn check(&self, used: impl Iterator<Item = Digest>) {
        let mut users = FxHashMap::<Digest, usize>::default();
        for digest in used {
            *users.entry(digest).or_default() += 1;
        }
        assert_eq!(users.len(), self.by_digest.len());
        for (digest, count) in users {
            let users = &self.by_digest[&digest].users;
            assert_eq!(users.iter().map(|(_, tiles)| tiles).sum::<usize>(), count);
        }
        assert_eq!(
            self.bytes,
            self.by_digest
                .values()
                .map(|shared| shared.bytes)
                .sum::<u64>()
        );
    }
}
