//! What a streamer tells about itself.

use std::time::Duration;

use super::{Key, LayerId, Streamer};
use crate::base::error::Error;
use crate::grid::{TileId, TileRange};

/// A streamer's state after its last update, and its totals since it was made.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Stats {
    /// The limit on `bytes`.
    pub budget: u64,
    /// What textures, decoded tiles, spare buffers and loads in flight take.
    pub bytes: u64,
    /// The most that `bytes` has been.
    pub peak_bytes: u64,
    /// The part of `bytes` that is textures.
    pub texture_bytes: u64,
    /// The number of textures.
    pub textures: usize,
    /// The number of resident tiles, identical and transparent ones included.
    pub tiles: usize,
    /// The number of tiles that are being read or decoded, or wait for their upload.
    pub loading: usize,
    /// The number of tiles whose last load failed.
    pub failed: usize,
    /// Whether the budget cut prefetching or preloading short.
    pub prefetch_limited: bool,
    /// Whether the budget made a layer coarser than its view asks.
    pub coarsened: bool,
    /// Total: tiles that became resident.
    pub tiles_loaded: u64,
    /// Total: loaded tiles that were then drawn.
    pub tiles_drawn: u64,
    /// Total: textures made.
    pub uploads: u64,
    /// Total: tiles evicted.
    pub evictions: u64,
    /// Total: loads cancelled.
    pub cancellations: u64,
}

/// One layer's state after the last update.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct LayerStatus {
    /// The level that is loaded.
    pub level: u8,
    /// Whether the budget made that coarser than the view asks.
    pub coarsened: bool,
    /// Whether everything in view is drawn from the level that the view asks for; for a preloaded view, that it would be.
    pub sharp: bool,
    /// Whether some of the map in view is drawn from nothing.
    pub blank: bool,
    /// Whether the map has a top tile to fall back on. One without can go blank; slicing it again adds one.
    pub has_fallback: bool,
    /// The share of the view's tiles that are loaded or have failed for good, from 0 to 1.
    pub progress: f64,
    /// The estimated time to read and decode a tile.
    pub latency: Duration,
}

/// What a streamer has of a tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TileState {
    /// The layer draws it.
    Drawn,
    /// It is resident and wanted, for later or by another layer.
    Prefetched,
    /// It is resident and no view wants it.
    Cached,
    /// It is on its way.
    Loading,
    /// Its last load failed.
    Failed,
}

/// Something that happened to a tile in the last update. `layer` is the oldest layer of the tile's map.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// A tile became resident.
    #[non_exhaustive]
    Loaded {
        /// Whose map.
        layer: LayerId,
        /// Which tile.
        tile: TileId,
    },
    /// A tile was evicted.
    #[non_exhaustive]
    Evicted {
        /// Whose map.
        layer: LayerId,
        /// Which tile.
        tile: TileId,
    },
    /// A tile failed to load. Retries that fail in the same way are not reported again.
    #[non_exhaustive]
    Failed {
        /// Whose map.
        layer: LayerId,
        /// Which tile.
        tile: TileId,
        /// Why.
        error: Error,
    },
}

impl<T> Streamer<T> {
    /// Memory, counts and totals.
    pub fn stats(&self) -> Stats {
        let (tiles, _, textures) = self.cache.counts();
        Stats {
            budget: self.options.budget,
            bytes: self.used(),
            texture_bytes: self.cache.bytes(),
            textures,
            tiles,
            loading: self.loads.active.len(),
            failed: self.loads.failures.len(),
            prefetch_limited: self.plan.limited,
            coarsened: self.layers.iter().any(|layer| layer.coarsened),
            ..self.totals
        }
    }

    /// How a layer, or a preloaded view, stands.
    pub fn status(&self, layer: LayerId) -> LayerStatus {
        let Some(layer) = self.layer(layer) else {
            return LayerStatus::default();
        };
        let needed = layer.needed(layer.level).len();
        let keys = || layer.visible.iter().map(|tile| layer.key(tile));
        let loaded = keys().filter(|&key| self.cache.is_current(key)).count() as u64;
        let lost = keys()
            .filter(|&key| self.loads.allowed_from(key).is_none())
            .count() as u64;
        let latency = self
            .feeds
            .iter()
            .find(|feed| feed.id == layer.feed)
            .map_or(0.0, |feed| feed.latency);
        LayerStatus {
            level: layer.level,
            coarsened: layer.coarsened,
            sharp: if layer.hidden {
                loaded >= needed && !layer.coarsened
            } else {
                layer.sharp
            },
            blank: layer.blank,
            has_fallback: layer.pyramid.top().is_some(),
            progress: if needed == 0 {
                1.0
            } else {
                ((loaded + lost) as f64 / needed as f64).min(1.0)
            },
            latency: Duration::try_from_secs_f64(latency).unwrap_or(Duration::MAX),
        }
    }

    /// What happened in the last update, in order.
    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// The tiles that a layer's view needed at the last update.
    pub fn visible(&self, layer: LayerId) -> TileRange {
        self.layer(layer)
            .map(|layer| layer.visible.clone())
            .unwrap_or_default()
    }

    /// The tiles that came into a layer's view at the last update.
    pub fn entered(&self, layer: LayerId) -> impl Iterator<Item = TileId> + use<T> {
        self.layer(layer)
            .map(|layer| layer.visible.difference(&layer.previous))
            .into_iter()
            .flatten()
    }

    /// The tiles that left a layer's view at the last update.
    pub fn left(&self, layer: LayerId) -> impl Iterator<Item = TileId> + use<T> {
        self.layer(layer)
            .map(|layer| layer.previous.difference(&layer.visible))
            .into_iter()
            .flatten()
    }

    /// Every tile of a layer's map that is resident, loading or failed, in order, for a debug overlay.
    pub fn tile_states(&self, layer: LayerId) -> Vec<(TileId, TileState)> {
        let Some(layer) = self.layer(layer) else {
            return Vec::new();
        };
        let resident = |key: Key| {
            (
                key,
                if self.plan.wanted.contains(&key) {
                    TileState::Prefetched
                } else {
                    TileState::Cached
                },
            )
        };
        // Of the states of one tile, the first stays.
        let states = (layer
            .pieces
            .iter()
            .map(|piece| (layer.key(piece.tile), TileState::Drawn)))
        .chain(
            self.loads
                .failures
                .keys()
                .map(|&key| (key, TileState::Failed)),
        )
        .chain(
            self.loads
                .active
                .keys()
                .map(|&key| (key, TileState::Loading)),
        )
        .chain(self.cache.keys().map(resident));
        let mut states: Vec<_> = states
            .filter(|(key, _)| key.feed == layer.feed)
            .map(|(key, state)| (key.tile, state))
            .collect();
        states.sort_by_key(|(tile, _)| *tile);
        states.dedup_by_key(|(tile, _)| *tile);
        states
    }

    /// How long a program that draws on demand may sleep before it updates again, unless a view changes: zero while
    /// tiles are on their way, and `None` when there is nothing left to do.
    pub fn next_update(&self) -> Option<Duration> {
        if self.dirty
            || !self.loads.active.is_empty()
            || self.layers.iter().any(|layer| !layer.motion.is_at_rest())
        {
            return Some(Duration::ZERO);
        }
        let expiry = self
            .cache
            .stalest()
            .and_then(|(_, since)| since.checked_add(self.options.stale_after));
        self.retry_at
            .into_iter()
            .chain(expiry)
            .min()
            .map(|at| at.saturating_sub(self.clock.now()))
    }
}
