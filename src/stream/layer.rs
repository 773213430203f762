//! One map as a source of tiles, and one camera on it.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use super::Key;
use super::cover::Piece;
use super::motion::Motion;
use crate::grid::{Pyramid, TileId, TileRange, View};
use crate::map::Map;

/// Names a layer of a [`Streamer`](super::Streamer). It is never used for another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LayerId(u64);

/// A map that some layer shows.
pub(super) struct Feed {
    pub(super) id: u32,
    pub(super) map: Map,
    /// Seconds from starting to read a tile to having its pixels, without the time in queues.
    pub(super) latency: f64,
    pub(super) paused_until: Duration,
    pub(super) in_flight: usize,
}

impl Feed {
    pub(super) fn new(id: u32, map: &Map) -> Self {
        Self {
            id,
            map: map.clone(),
            latency: 0.0,
            paused_until: Duration::ZERO,
            in_flight: 0,
        }
    }

    /// Rises fast and falls slowly: looking too far ahead costs less than blur.
    pub(super) fn observe_latency(&mut self, took: Duration) {
        let sample = took.as_secs_f64();
        self.latency += (sample - self.latency) * if sample > self.latency { 0.2 } else { 0.03 };
    }

    pub(super) fn tile_bytes(&self) -> u64 {
        self.map.pyramid().tile_bytes() as u64
    }

    pub(super) fn top(&self) -> Option<Key> {
        self.map.pyramid().top().map(|tile| Key {
            feed: self.id,
            tile,
        })
    }
}

pub(super) struct Layer {
    pub(super) id: LayerId,
    pub(super) feed: u32,
    pub(super) pyramid: Pyramid,
    /// Loaded but not drawn.
    pub(super) hidden: bool,
    pub(super) view: View,
    pub(super) wrap: [bool; 2],
    pub(super) bias: f64,
    pub(super) motion: Motion,
    /// The level that is loaded, and whether the budget made it coarser than the view asks.
    pub(super) level: u8,
    pub(super) coarsened: bool,
    pub(super) visible: TileRange,
    pub(super) previous: TileRange,
    /// What the last update decided to draw, and the view that it decided that for.
    pub(super) pieces: Vec<Piece>,
    pub(super) shown: View,
    pub(super) sharp: bool,
    pub(super) blank: bool,
}

impl Layer {
    pub(super) fn new(feed: u32, pyramid: Pyramid) -> Self {
        static MADE: AtomicU64 = AtomicU64::new(0);
        let nothing = View::new([0.0; 2], 1.0, [0; 2]);
        Self {
            id: LayerId(MADE.fetch_add(1, Ordering::Relaxed)),
            feed,
            pyramid,
            hidden: false,
            view: nothing,
            wrap: [false; 2],
            bias: 0.0,
            motion: Motion::default(),
            level: 0,
            coarsened: false,
            visible: TileRange::default(),
            previous: TileRange::default(),
            pieces: Vec::new(),
            shown: nothing,
            sharp: false,
            blank: false,
        }
    }

    pub(super) fn pin(&self, view: View) -> Self {
        Self {
            hidden: true,
            view,
            wrap: self.wrap,
            bias: self.bias,
            ..Self::new(self.feed, self.pyramid)
        }
    }

    /// Moves to a map with another grid.
    pub(super) fn switch(&mut self, feed: u32, pyramid: Pyramid) {
        let Self {
            id,
            hidden,
            view,
            wrap,
            bias,
            ..
        } = *self;
        *self = Self {
            id,
            hidden,
            view,
            wrap,
            bias,
            ..Self::new(feed, pyramid)
        };
    }

    pub(super) fn key(&self, tile: TileId) -> Key {
        Key {
            feed: self.feed,
            tile,
        }
    }

    pub(super) fn tile_bytes(&self) -> u64 {
        self.pyramid.tile_bytes() as u64
    }

    pub(super) fn level_at(&self, zoom: f64) -> u8 {
        self.pyramid.level_for(zoom * (-self.bias).exp2())
    }

    /// The level that the view asks for, whatever the budget.
    pub(super) fn asked_level(&self) -> u8 {
        self.level_at(self.view.zoom())
    }

    pub(super) fn needed(&self, level: u8) -> TileRange {
        self.pyramid.needed(&self.view, level, self.wrap)
    }
}
