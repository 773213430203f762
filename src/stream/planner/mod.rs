//! Decides which tiles are wanted, and how soon. It does no I/O and reads no clock.

mod levels;
mod prediction;

use rustc_hash::FxHashSet;

use super::Key;
use super::layer::{Feed, Layer};

/// The most tiles, or repeats of tiles, that one layer has in view.
pub(super) const MAX_CELLS: usize = 1 << 16;

/// Urgency is the number of seconds until a tile is needed. What is needed already ranks below zero.
pub(super) mod urgency {
    pub(in crate::stream) const TOP: f32 = -3.0;
    /// A coarse tile that stands in for many missing ones.
    pub(in crate::stream) const STAND_IN: f32 = -2.0;
    /// Plus up to 0.5, from the middle of the view outwards.
    pub(in crate::stream) const VISIBLE: f32 = -1.0;
    pub(in crate::stream) const PINNED: f32 = 0.1;
}

#[derive(Clone, Copy)]
pub(super) struct Want {
    pub(super) key: Key,
    pub(super) urgency: f32,
}

/// One update's wanted tiles. They claim room in the order tops, visible tiles, drawn fallbacks, pins, prefetch.
#[derive(Default)]
pub(super) struct Plan {
    pub(super) wants: Vec<Want>,
    /// How many of the wants are tops and visible tiles.
    pub(super) required: usize,
    /// Resident tiles that are wanted only because they are drawn.
    pub(super) fallbacks: Vec<Key>,
    pub(super) wanted: FxHashSet<Key>,
    pub(super) wanted_before: FxHashSet<Key>,
    /// Whether a pin or a prediction found no room.
    pub(super) limited: bool,
    room: u64,
    candidates: Vec<(Want, u64)>,
}

impl Plan {
    /// Starts over with the tops and what the shown layers see, at levels that fit the budget.
    pub(super) fn require(&mut self, feeds: &[Feed], layers: &mut [Layer], budget: u64) {
        std::mem::swap(&mut self.wanted, &mut self.wanted_before);
        self.wanted.clear();
        self.wants.clear();
        self.fallbacks.clear();
        self.limited = false;
        // One tile is kept free, so that a tile can always be loaded before the one that it replaces goes.
        self.room = budget.saturating_sub(feeds.iter().map(Feed::tile_bytes).max().unwrap_or(0));
        for feed in feeds {
            if let Some(key) = feed.top() {
                self.add(
                    Want {
                        key,
                        urgency: urgency::TOP,
                    },
                    feed.tile_bytes(),
                );
            }
        }
        levels::choose(layers, self.room);
        for layer in layers.iter().filter(|layer| !layer.hidden) {
            self.add_view(layer, urgency::VISIBLE, 0.5);
        }
        self.required = self.wants.len();
    }

    /// Keeps a tile that is drawn in place of a missing one, room or not.
    pub(super) fn hold(&mut self, key: Key, bytes: u64) {
        if self.wanted.insert(key) {
            self.fallbacks.push(key);
            self.room = self.room.saturating_sub(bytes);
        }
    }

    /// Fills the room that is left with pins, then with what will be needed soonest.
    pub(super) fn look_ahead(
        &mut self,
        feeds: &[Feed],
        layers: &[Layer],
        prefetch: bool,
        has_failed: impl Fn(Key) -> bool,
    ) {
        for layer in layers.iter().filter(|layer| layer.hidden) {
            self.add_view(layer, urgency::PINNED, 0.01);
        }
        let mut candidates = std::mem::take(&mut self.candidates);
        for layer in layers
            .iter()
            .filter(|layer| !layer.hidden && layer.view.is_usable())
        {
            let bytes = layer.tile_bytes();
            let mut offer = |tile, urgency| {
                let key = layer.key(tile);
                if !self.wanted.contains(&key) {
                    candidates.push((Want { key, urgency }, bytes));
                }
            };
            for tile in layer
                .visible
                .iter()
                .take_while(|_| !layer.sharp)
                .filter(|&tile| has_failed(layer.key(tile)))
            {
                let mut ancestors =
                    (1..layer.pyramid.levels() - tile.level).map(|up| tile.ancestor(up));
                if let Some(ancestor) = ancestors.find(|&ancestor| !has_failed(layer.key(ancestor)))
                {
                    offer(ancestor, urgency::STAND_IN);
                }
            }
            if prefetch {
                let latency = feeds
                    .iter()
                    .find(|feed| feed.id == layer.feed)
                    .map_or(0.0, |feed| feed.latency);
                let most = (self.room / bytes).min(MAX_CELLS as u64) as usize
                    + layer.visible.len() as usize;
                prediction::predict(layer, latency, 2 * most + 16, &mut offer);
            }
        }
        candidates.sort_unstable_by(|a, b| a.0.urgency.total_cmp(&b.0.urgency));
        for (want, bytes) in candidates.drain(..) {
            self.add(want, bytes);
        }
        self.candidates = candidates;
    }

    fn add_view(&mut self, layer: &Layer, urgency: f32, spread: f32) {
        let count = layer.visible.len() as f32;
        for (tile, distance) in layer.visible.with_distances() {
            let urgency = urgency + spread * distance / (distance + count);
            self.add(
                Want {
                    key: layer.key(tile),
                    urgency,
                },
                layer.tile_bytes(),
            );
        }
    }

    fn add(&mut self, want: Want, bytes: u64) {
        if bytes > self.room {
            self.limited |= !self.wanted.contains(&want.key);
        } else if self.wanted.insert(want.key) {
            self.wants.push(want);
            self.room -= bytes;
        }
    }
}
