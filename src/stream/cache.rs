//! The resident tiles and their textures. It does no I/O and reads no clock.

use std::time::Duration;

use lru::LruCache;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Key;

/// The hash of a tile's pixels. Tiles with the same one share a texture.
pub(super) type Picture = [u64; 2];

#[derive(Clone, Copy)]
pub(super) struct Entry {
    /// `None` for a fully transparent tile.
    pub(super) picture: Option<Picture>,
    /// From before a reload: good to draw, but due to be replaced.
    pub(super) outdated: bool,
    pub(super) ever_drawn: bool,
    /// Mirrors the list of unwanted tiles, which saves a second look-up for every wanted tile in every update.
    unwanted: bool,
}

struct Texture<T> {
    texture: T,
    bytes: u64,
    users: usize,
}

pub(super) struct Cache<T> {
    tiles: FxHashMap<Key, Entry>,
    /// The tiles that no view wants, and since when.
    unwanted: LruCache<Key, Duration, FxBuildHasher>,
    textures: FxHashMap<Picture, Texture<T>>,
    bytes: u64,
}

impl<T> Default for Cache<T> {
    fn default() -> Self {
        let unwanted = LruCache::unbounded_with_hasher(FxBuildHasher);
        Self {
            tiles: FxHashMap::default(),
            unwanted,
            textures: FxHashMap::default(),
            bytes: 0,
        }
    }
}

impl<T> Cache<T> {
    pub(super) fn bytes(&self) -> u64 {
        self.bytes
    }

    /// The numbers of tiles, of unwanted tiles and of textures.
    pub(super) fn counts(&self) -> (usize, usize, usize) {
        (self.tiles.len(), self.unwanted.len(), self.textures.len())
    }

    pub(super) fn get(&self, key: Key) -> Option<Entry> {
        self.tiles.get(&key).copied()
    }

    pub(super) fn get_mut(&mut self, key: Key) -> Option<&mut Entry> {
        self.tiles.get_mut(&key)
    }

    pub(super) fn is_current(&self, key: Key) -> bool {
        self.tiles.get(&key).is_some_and(|entry| !entry.outdated)
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = Key> {
        self.tiles.keys().copied()
    }

    pub(super) fn texture(&self, picture: Picture) -> Option<&T> {
        self.textures.get(&picture).map(|shared| &shared.texture)
    }

    /// A tile that uses it must be inserted next.
    pub(super) fn add_texture(&mut self, picture: Picture, texture: T, bytes: u64) {
        self.textures.insert(
            picture,
            Texture {
                texture,
                bytes,
                users: 0,
            },
        );
        self.bytes += bytes;
    }

    /// Returns the texture that the tile's old picture no longer needs.
    pub(super) fn insert(&mut self, key: Key, picture: Option<Picture>) -> Option<T> {
        if let Some(shared) = picture.and_then(|picture| self.textures.get_mut(&picture)) {
            shared.users += 1;
        }
        let old = self.tiles.insert(
            key,
            Entry {
                picture,
                outdated: false,
                ever_drawn: false,
                unwanted: false,
            },
        )?;
        self.let_go(old.picture?)
    }

    /// Returns the tile's texture, unless another tile shares it.
    pub(super) fn remove(&mut self, key: Key) -> Option<T> {
        self.unwanted.pop(&key);
        let entry = self.tiles.remove(&key)?;
        self.let_go(entry.picture?)
    }

    fn let_go(&mut self, picture: Picture) -> Option<T> {
        let shared = self.textures.get_mut(&picture)?;
        shared.users -= 1;
        if shared.users > 0 {
            return None;
        }
        self.bytes -= shared.bytes;
        self.textures.remove(&picture).map(|shared| shared.texture)
    }

    /// Returns whether the tile is resident and current.
    pub(super) fn mark_wanted(&mut self, key: Key) -> bool {
        let Some(entry) = self.tiles.get_mut(&key) else {
            return false;
        };
        if std::mem::take(&mut entry.unwanted) {
            self.unwanted.pop(&key);
        }
        !entry.outdated
    }

    pub(super) fn mark_unwanted(&mut self, key: Key, now: Duration) {
        if let Some(entry) = self.tiles.get_mut(&key) {
            entry.unwanted = true;
            self.unwanted.put(key, now);
        }
    }

    /// The tile that has been unwanted the longest, and since when.
    pub(super) fn stalest(&self) -> Option<(Key, Duration)> {
        self.unwanted.peek_lru().map(|(key, since)| (*key, *since))
    }

    pub(super) fn outdate(&mut self, feed: u32) {
        self.tiles
            .iter_mut()
            .filter(|(key, _)| key.feed == feed)
            .for_each(|(_, entry)| entry.outdated = true);
    }

    pub(super) fn clear(&mut self) -> Vec<T> {
        std::mem::take(self)
            .textures
            .into_values()
            .map(|shared| shared.texture)
            .collect()
    }
}
