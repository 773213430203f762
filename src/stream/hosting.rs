//! What a stage asks of its streamer beyond what a game does: caps, tiles by name, and a share of the budget and the executor for its
//! samplers and pages.

use std::time::Duration;

use rustc_hash::FxHashSet;

use super::layer::{Layer, LayerId};
use super::planner::Outlook;
use super::stats::Stats;
use super::streamer::Streamer;
use crate::load::{Done, FeedId, Key, Orders, Urgency};
use vastmap_core::base::color::Alpha;
use vastmap_core::grid::TileId;

/// A tile that is wanted for what is on it, and not for where it lies: a sheet of props.
#[derive(Clone, Copy)]
pub(crate) struct Demand {
    pub(crate) tile: TileId,
    pub(crate) urgency: Urgency,
    /// Whether the views are to make room for it.
    pub(crate) is_required: bool,
}

impl<T> Streamer<T> {
    /// Exchanges a layer's demands for others, which have each tile once and in order.
    pub(crate) fn swap_demands(&mut self, layer: LayerId, demands: &mut Vec<Demand>) {
        if let Some(position) = self.position(layer) {
            let own = &mut self.layers[position].demands;
            let essence = |demand: &Demand| (demand.tile, demand.is_required);
            self.agenda.is_dirty |= !own.iter().map(essence).eq(demands.iter().map(essence));
            std::mem::swap(own, demands);
        }
    }

    /// A tile's texture and then its channels', if it is resident. A transparent one has none.
    pub(crate) fn planes_of(&self, feed: FeedId, tile: TileId) -> Option<&[T]> {
        let resident = self.residency.tiles.get(Key { feed, tile })?;
        resident
            .digest
            .map_or(Some(&[]), |digest| self.residency.planes(digest))
    }

    /// Whether a tile has failed for good.
    pub(crate) fn is_lost(&self, feed: FeedId, tile: TileId) -> bool {
        self.failures.is_lost(Key { feed, tile })
    }

    /// What a layer's camera sees, and is about to.
    pub(crate) fn outlook(&self, layer: LayerId) -> Option<Outlook> {
        let layer = self
            .layer(layer)
            .filter(|layer| layer.camera.view.is_usable())?;
        Some(Outlook::new(
            layer,
            &self.feeds[layer.feed],
            self.options.prefetch,
        ))
    }

    pub(crate) fn now(&self) -> Duration {
        self.executor.now()
    }

    pub(crate) fn alpha(&self) -> Alpha {
        self.options.alpha
    }

    pub(crate) fn stale_after(&self) -> Duration {
        self.options.stale_after
    }

    pub(crate) fn is_deterministic(&self) -> bool {
        self.options.deterministic
    }

    pub(crate) fn budget(&self) -> u64 {
        self.residency.budget
    }

    pub(crate) fn set_upload_time(&mut self, time: Duration) {
        self.options.upload_time = time;
        self.executor.set_allowance(time);
    }

    pub(crate) fn is_sharp(&self, layer: LayerId) -> bool {
        self.layer(layer).is_some_and(Layer::is_sharp)
    }

    /// Layers with the same one share their tiles.
    pub(crate) fn feed_of(&self, layer: LayerId) -> Option<FeedId> {
        Some(self.layer(layer)?.feed)
    }

    /// Limits the bytes of one map's tiles.
    pub(crate) fn set_cap(&mut self, feed: FeedId, cap: u64) {
        let cap = Some(cap).filter(|cap| *cap < self.residency.budget);
        if std::mem::replace(&mut self.feeds[feed].cap, cap) != cap {
            self.start_afresh();
        }
    }

    /// With the limit, the memory, the loads and the failures of one map, or of none.
    pub(crate) fn stats_of(&self, feed: Option<FeedId>) -> Stats {
        let all = self.stats();
        let Some(feed) = feed.and_then(|feed| self.feeds.get(feed)) else {
            return Stats {
                bytes: 0,
                texture_bytes: 0,
                textures: 0,
                tiles: 0,
                loading: 0,
                failed: 0,
                ..all
            };
        };
        let texture_bytes = self.residency.texture_bytes_of(feed.id);
        let loading = self.loads.count_of(feed.id);
        Stats {
            budget: feed.cap.unwrap_or(all.budget),
            bytes: texture_bytes + loading as u64 * feed.source.load_bytes(),
            texture_bytes,
            textures: (texture_bytes / feed.tile_bytes()) as usize,
            tiles: self
                .residency
                .tiles
                .keys()
                .filter(|key| key.feed == feed.id)
                .count(),
            loading,
            failed: self
                .failures
                .keys()
                .filter(|key| key.feed == feed.id)
                .count(),
            ..all
        }
    }

    /// How many distinct textures some layers draw.
    pub(crate) fn drawn_textures(&self, layers: impl Iterator<Item = LayerId>) -> usize {
        let pieces = layers
            .filter_map(|layer| self.layer(layer))
            .flat_map(|layer| &layer.cover.pieces);
        pieces
            .filter_map(|piece| piece.digest)
            .collect::<FxHashSet<_>>()
            .len()
    }

    /// Whether the budget is all that keeps something from being loaded.
    pub(crate) fn lacks_room(&self) -> bool {
        self.plan.is_limited || self.layers.iter().any(|layer| layer.choice.is_coarsened)
    }

    /// What the budget must keep for each map's top tile and one load.
    pub(crate) fn least_bytes(&self) -> u64 {
        let tops: u64 = self.feeds.iter().map(|feed| feed.tile_bytes()).sum();
        tops + self.feeds.largest_load_bytes()
    }

    /// A name for a stage's own loads that no map has.
    pub(crate) fn new_feed_id(&mut self) -> FeedId {
        self.feeds.new_id()
    }

    pub(crate) fn lent(&self) -> u64 {
        self.residency.lent
    }

    /// Sets the part of the budget that the samplers and the pages have. The next update makes room for it.
    pub(crate) fn lend(&mut self, bytes: u64) {
        self.agenda.is_dirty |= std::mem::replace(&mut self.residency.lent, bytes) != bytes;
    }

    /// Adds a stage's own orders to the next update's.
    pub(crate) fn order(&mut self, orders: Orders) {
        self.loads.orders.jobs.extend(orders.jobs);
        self.loads.orders.has_cancelled |= orders.has_cancelled;
    }

    /// Those of the [ordered](Self::order) loads that have ended.
    pub(crate) fn take_ordered(&mut self) -> Vec<Done> {
        std::mem::take(&mut self.for_stage)
    }

    /// Makes a layer's quads follow a view that was set after the last update. It loads and releases nothing.
    pub(crate) fn catch_up(&mut self, layer: LayerId) {
        if let Some(position) = self.position(layer) {
            self.agenda.is_dirty |= self.layers[position].catch_up(&self.residency.tiles);
        }
    }
}
