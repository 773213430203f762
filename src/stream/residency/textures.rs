//! The engine's textures, one for each distinct picture.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use crate::load::Digest;

struct Shared<T> {
    texture: T,
    bytes: u64,
    users: usize,
}

pub(super) struct Textures<T> {
    by_digest: FxHashMap<Digest, Shared<T>>,
    bytes: u64,
}

impl<T> Default for Textures<T> {
    fn default() -> Self {
        Self {
            by_digest: FxHashMap::default(),
            bytes: 0,
        }
    }
}

impl<T> Textures<T> {
    pub(super) fn bytes(&self) -> u64 {
        self.bytes
    }

    pub(super) fn len(&self) -> usize {
        self.by_digest.len()
    }

    pub(super) fn get(&self, digest: Digest) -> Option<&T> {
        self.by_digest.get(&digest).map(|shared| &shared.texture)
    }

    /// It must get a user next.
    pub(super) fn insert(&mut self, digest: Digest, texture: T, bytes: u64) {
        let shared = Shared {
            texture,
            bytes,
            users: 0,
        };
        self.by_digest.insert(digest, shared);
        self.bytes += bytes;
    }

    pub(super) fn add_user(&mut self, digest: Digest) {
        if let Some(shared) = self.by_digest.get_mut(&digest) {
            shared.users += 1;
        }
    }

    /// Returns the texture if that was its last user.
    pub(super) fn remove_user(&mut self, digest: Digest) -> Option<T> {
        let Entry::Occupied(mut entry) = self.by_digest.entry(digest) else {
            return None;
        };
        entry.get_mut().users -= 1;
        if entry.get().users > 0 {
            return None;
        }
        let shared = entry.remove();
        self.bytes -= shared.bytes;
        Some(shared.texture)
    }

    pub(super) fn into_vec(self) -> Vec<T> {
        self.by_digest
            .into_values()
            .map(|shared| shared.texture)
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
            assert_eq!(self.by_digest[&digest].users, count);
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
