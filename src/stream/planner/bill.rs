//! What the views cost together, kept up to date as views are put on it and taken off.
//!
//! A texture is paid for once, however many tiles have it, and a missing tile once, however many views need it. So changing one
//! view's level takes time for that view alone.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::scene::Scene;
use crate::load::{Digest, FeedId, Key};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Item {
    Texture(Digest),
    /// It is not resident, so it may need a texture.
    Missing(Key),
}

struct Line {
    users: u32,
    /// Whether it is expected to be like its map's known tiles, which may be plain.
    is_estimated: bool,
}

#[derive(Default)]
pub(super) struct Bill {
    lines: FxHashMap<Item, Line>,
    /// How many of each map's lines are estimated.
    estimated: FxHashMap<FeedId, u32>,
    bytes: f64,
}

/// How many tiles of one view need a texture: those that are known to, and those that are not loaded.
#[derive(Default)]
pub(super) struct Count {
    pub(super) known: f64,
    pub(super) missing: f64,
}

impl Bill {
    pub(super) fn clear(&mut self) {
        self.lines.clear();
        self.estimated.clear();
        self.bytes = 0.0;
    }

    pub(super) fn bytes(&self) -> f64 {
        self.bytes
    }

    /// Puts one map's tiles on it. Returns how many of them are new to it.
    pub(super) fn add(
        &mut self,
        keys: impl Iterator<Item = Key>,
        is_estimated: bool,
        scene: &Scene<'_>,
    ) -> Count {
        let mut new = Count::default();
        for key in keys {
            let Some(item) = item_of(key, scene) else {
                continue;
            };
            let is_missing = matches!(item, Item::Missing(_));
            let is_estimated = is_estimated && is_missing;
            let line = self.lines.entry(item).or_insert(Line {
                users: 0,
                is_estimated,
            });
            line.users += 1;
            if line.users == 1 {
                self.book(key.feed, is_estimated, 1, scene);
                *(if is_missing {
                    &mut new.missing
                } else {
                    &mut new.known
                }) += 1.0;
            }
        }
        new
    }

    pub(super) fn remove(&mut self, keys: impl Iterator<Item = Key>, scene: &Scene<'_>) {
        for key in keys {
            let Some(Entry::Occupied(mut line)) =
                item_of(key, scene).map(|item| self.lines.entry(item))
            else {
                continue;
            };
            line.get_mut().users -= 1;
            if line.get().users == 0 {
                let is_estimated = line.remove().is_estimated;
                self.book(key.feed, is_estimated, -1, scene);
            }
        }
    }

    fn book(&mut self, feed: FeedId, is_estimated: bool, lines: i32, scene: &Scene<'_>) {
        let feed = &scene.feeds[feed];
        let mut textures = f64::from(lines);
        if is_estimated {
            let count = self.estimated.entry(feed.id).or_default();
            let expected = |count: u32| (f64::from(count) * feed.novelty()).round();
            let before = expected(*count);
            *count = count.strict_add_signed(lines);
            textures = expected(*count) - before;
        }
        self.bytes += textures * feed.tile_bytes() as f64;
    }
}

/// A transparent tile is none.
fn item_of(key: Key, scene: &Scene<'_>) -> Option<Item> {
    match scene.tiles.get(key) {
        Some(resident) => resident.digest.map(Item::Texture),
        None => Some(Item::Missing(key)),
    }
}
