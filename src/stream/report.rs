//! Asking a streamer how it stands.

use std::fmt;
use std::time::Duration;

use super::layer::{Layer, LayerId};
use super::stats::{Event, LayerStatus, Stats, TileState};
use super::streamer::Streamer;
use crate::load::Key;
use vastmap_core::grid::{TileId, TileRange};

/// How often to look whether a worker has let go of room that something is waiting for.
const LEAVING_POLL: Duration = Duration::from_millis(250);

impl<T> Streamer<T> {
    /// Memory, counts and totals.
    pub fn stats(&self) -> Stats {
        Stats {
            budget: self.residency.budget,
            bytes: self.residency.bytes(),
            texture_bytes: self.residency.texture_bytes(),
            textures: self.residency.texture_count(),
            tiles: self.residency.tiles.len(),
            loading: self.loads.len(),
            failed: self.failures.len(),
            prefetch_limited: self.plan.is_limited,
            coarsened: self.layers.iter().any(|layer| layer.choice.is_coarsened),
            link_limited: self.layers.iter().any(|layer| layer.choice.is_link_limited),
            ..self.totals
        }
    }

    /// How a layer, or a preloaded view, stands.
    pub fn status(&self, layer: LayerId) -> LayerStatus {
        let Some(layer) = self.layer(layer) else {
            return LayerStatus::default();
        };
        let needed = layer.needed(layer.choice.level).len();
        let tiles = &self.residency.tiles;
        let current = layer.keys().filter(|&key| tiles.is_current(key)).count() as u64;
        let latency = Duration::try_from_secs_f64(self.feeds[layer.feed].latency());
        LayerStatus {
            level: layer.choice.level,
            coarsened: layer.choice.is_coarsened,
            link_limited: layer.choice.is_link_limited,
            sharp: layer.is_sharp() && (!layer.is_hidden || current >= needed),
            blank: layer.cover.is_blank,
            has_fallback: layer.pyramid.top().is_some(),
            progress: self.progress(layer),
            latency: latency.unwrap_or(Duration::MAX),
        }
    }

    /// Tiles that the budget has no room for are not waited for.
    pub(crate) fn progress_of(&self, layer: LayerId) -> f64 {
        self.layer(layer).map_or(1.0, |layer| self.progress(layer))
    }

    fn progress(&self, layer: &Layer) -> f64 {
        if layer.is_shown() && layer.cover.is_complete && layer.shown == layer.camera.view {
            return 1.0;
        }
        let is_planned = layer.shown == layer.camera.view && !self.agenda.is_dirty;
        let mut settled = 0;
        let mut awaited = 0;
        for key in layer.keys() {
            if self.residency.tiles.has_arrived(key) || self.failures.is_lost(key) {
                settled += 1;
            } else if self.plan.contains(key) {
                awaited += 1;
            }
        }
        let needed = layer.needed(layer.choice.level).len();
        if needed == 0 || (is_planned && awaited == 0) {
            return 1.0;
        }
        (f64::from(settled) / needed as f64).min(1.0)
    }

    /// What happened in the last update, in order.
    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// The tiles that a layer's view needed at the last update.
    pub fn visible(&self, layer: LayerId) -> TileRange {
        self.layer(layer)
            .map(|layer| layer.choice.tiles.clone())
            .unwrap_or_default()
    }

    /// The tiles that came into a layer's view at the last update.
    pub fn entered(&self, layer: LayerId) -> impl Iterator<Item = TileId> + use<T> {
        let tiles = self
            .layer(layer)
            .map(|layer| layer.choice.tiles.difference(&layer.previous));
        tiles.into_iter().flatten()
    }

    /// The tiles that left a layer's view at the last update.
    pub fn left(&self, layer: LayerId) -> impl Iterator<Item = TileId> + use<T> {
        let tiles = self
            .layer(layer)
            .map(|layer| layer.previous.difference(&layer.choice.tiles));
        tiles.into_iter().flatten()
    }

    /// Every tile of a layer's map that is resident, loading or failed, in order, for a debug overlay.
    pub fn tile_states(&self, layer: LayerId) -> Vec<(TileId, TileState)> {
        let Some(layer) = self.layer(layer) else {
            return Vec::new();
        };
        let drawn = layer
            .cover
            .pieces
            .iter()
            .map(|piece| (layer.key(piece.tile), TileState::Drawn));
        let failed = self.failures.keys().map(|key| (key, TileState::Failed));
        let loading = self
            .loads
            .tickets()
            .map(|(key, _)| (key, TileState::Loading));
        let resident = self
            .residency
            .tiles
            .keys()
            .map(|key| (key, self.resident_state(key)));
        let mut states: Vec<_> = drawn
            .chain(failed)
            .chain(loading)
            .chain(resident)
            .filter(|(key, _)| key.feed == layer.feed)
            .map(|(key, state)| (key.tile, state))
            .collect();
        // Of the states of one tile, the first stays.
        states.sort_by_key(|(tile, _)| *tile);
        states.dedup_by_key(|(tile, _)| *tile);
        states
    }

    /// How long a program that draws on demand may sleep before it updates again, unless a view changes: zero while
    /// tiles are on their way, and `None` when there is nothing left to do.
    pub fn next_update(&self) -> Option<Duration> {
        let is_moving =
            self.agenda.has_moved || self.layers.iter().any(|layer| !layer.motion.is_at_rest());
        if self.agenda.is_dirty
            || is_moving
            || self
                .feeds
                .iter()
                .any(|feed| feed.has_changed() || feed.batch.is_open())
            || self.loads.len() > 0
        {
            return Some(Duration::ZERO);
        }
        let now = self.executor.now();
        let stalest = self.residency.tiles.stalest();
        let expiry = stalest.and_then(|(_, since)| since.checked_add(self.options.stale_after));
        let lacks_room =
            self.plan.is_tight || self.layers.iter().any(|layer| layer.choice.is_coarsened);
        let room_may_come = (lacks_room && self.loads.leaving_bytes() > 0)
            .then(|| now.saturating_add(LEAVING_POLL));
        let times = [
            self.agenda.wake_at,
            self.agenda.refresh_at,
            expiry,
            room_may_come,
        ];
        times
            .into_iter()
            .flatten()
            .min()
            .map(|time| time.saturating_sub(now))
    }

    fn resident_state(&self, key: Key) -> TileState {
        if self.plan.contains(key) {
            TileState::Prefetched
        } else {
            TileState::Cached
        }
    }
}

impl<T> fmt::Debug for Streamer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Streamer")
            .field("layers", &self.layers.len())
            .field("stats", &self.stats())
            .finish_non_exhaustive()
    }
}
