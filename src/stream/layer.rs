//! One camera on one map.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use super::cover::{Cover, Stock};
use super::hosting::Demand;
use super::motion::Motion;
use super::pace::Pace;
use super::residency::Tiles;
use super::restraint::Restraint;
use crate::load::{FeedId, Key};
use vastmap_core::grid::{Pyramid, Rect, TileId, TileRange, View, two_to_the};
use vastmap_map::Map;

/// Names a layer of a [`Streamer`](crate::Streamer). It is never used for another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LayerId(pub(super) u64);

/// What the game has set.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Camera {
    pub(super) view: View,
    pub(super) wrap: [bool; 2],
    pub(super) bias: f64,
}

impl Default for Camera {
    fn default() -> Self {
        Self {
            view: View::new([0.0; 2], 1.0, [0; 2]),
            wrap: [false; 2],
            bias: 0.0,
        }
    }
}

/// The tiles that are loaded for a view, and why they may not be the ones that it asks for.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Choice {
    pub(super) tiles: TileRange,
    pub(super) level: u8,
    /// Whether the budget made it coarser, and whether the link did.
    pub(super) is_coarsened: bool,
    pub(super) is_link_limited: bool,
}

pub(super) struct Layer {
    pub(super) id: LayerId,
    pub(super) feed: FeedId,
    pub(super) pyramid: Pyramid,
    /// What each of its textures costs.
    pub(super) tile_bytes: u64,
    /// The finest level that its map has.
    first_level: u8,
    /// Tiles that a stage asks for by name.
    pub(super) demands: Vec<Demand>,
    /// Loaded but not drawn.
    pub(super) is_hidden: bool,
    /// Whether the game is blocked until it is sharp.
    pub(super) is_awaited: bool,
    pub(super) camera: Camera,
    pub(super) motion: Motion,
    pub(super) pace: Pace,
    pub(super) restraint: Restraint,
    /// What the last update decided, and the view that it decided that for.
    pub(super) choice: Choice,
    pub(super) cover: Cover,
    pub(super) shown: View,
    /// The tiles that the update before it chose.
    pub(super) previous: TileRange,
}

impl Layer {
    pub(super) fn new(feed: FeedId, map: &Map) -> Self {
        Self {
            first_level: map.first_level(),
            ..Self::on_grid(feed, map.pyramid(), map.texture_bytes())
        }
    }

    fn on_grid(feed: FeedId, pyramid: Pyramid, tile_bytes: u64) -> Self {
        static MADE: AtomicU64 = AtomicU64::new(0);
        let camera = Camera::default();
        Self {
            id: LayerId(MADE.fetch_add(1, Ordering::Relaxed)),
            feed,
            pyramid,
            tile_bytes,
            first_level: 0,
            demands: Vec::new(),
            is_hidden: false,
            is_awaited: false,
            camera,
            motion: Motion::default(),
            pace: Pace::default(),
            restraint: Restraint::default(),
            choice: Choice::default(),
            cover: Cover::default(),
            shown: camera.view,
            previous: TileRange::default(),
        }
    }

    pub(super) fn pin(&self, view: View) -> Self {
        Self {
            is_hidden: true,
            camera: Camera {
                view,
                ..self.camera
            },
            ..Self::on_grid(self.feed, self.pyramid, self.tile_bytes)
        }
    }

    /// Moves to a map with another grid or texture format.
    pub(super) fn switch(&mut self, feed: FeedId, map: &Map) {
        *self = Self {
            id: self.id,
            is_hidden: self.is_hidden,
            camera: self.camera,
            ..Self::new(feed, map)
        };
    }

    pub(super) fn key(&self, tile: TileId) -> Key {
        Key {
            feed: self.feed,
            tile,
        }
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = Key> {
        self.choice.tiles.iter().map(|tile| self.key(tile))
    }

    pub(super) fn last_level(&self) -> u8 {
        self.pyramid.levels() - 1
    }

    pub(super) fn level_at(&self, zoom: f64) -> u8 {
        self.pyramid
            .level_for(zoom * two_to_the(-self.camera.bias))
            .max(self.first_level)
    }

    /// The level that the view asks for, whatever the link and the budget.
    pub(super) fn asked_level(&self) -> u8 {
        self.level_at(self.camera.view.zoom())
    }

    pub(super) fn needed(&self, level: u8) -> TileRange {
        self.pyramid
            .needed(&self.camera.view, level, self.camera.wrap)
    }

    pub(super) fn under(&self, area: Rect, level: u8) -> TileRange {
        self.pyramid.under(area, level, self.camera.wrap)
    }

    /// Whether it draws anything.
    pub(super) fn is_shown(&self) -> bool {
        !self.is_hidden && self.camera.view.is_usable()
    }

    pub(super) fn is_sharp(&self) -> bool {
        let is_reduced = self.choice.is_coarsened || self.choice.is_link_limited;
        self.cover.is_complete && !is_reduced
    }

    /// Whether it may be drawing tiles besides those that were chosen.
    pub(super) fn has_fallbacks(&self) -> bool {
        !self.cover.is_complete || !self.choice.tiles.encloses(&self.cover.cells)
    }

    /// Whether a tile is within a screen of the view.
    pub(super) fn is_near(&self, key: Key) -> bool {
        let seen = self.camera.view.bounds();
        let around = seen.grown(seen.width().max(seen.height()));
        key.feed == self.feed
            && self.is_shown()
            && self.under(around, key.tile.level).contains(key.tile)
    }

    /// When a layer that the budget made coarser may try a level that fits only where it stands.
    pub(super) fn patient_until(&self) -> Duration {
        self.motion
            .changed_at
            .saturating_add(self.restraint.patience())
    }

    /// The tiles of a level that come into view in a second.
    pub(super) fn inflow(&self, level: u8) -> f64 {
        if !self.is_shown() {
            return 0.0;
        }
        let seen = self.camera.view.bounds();
        let span = self.pyramid.span(level);
        let grid = self.pyramid.grid_size(level).map(f64::from);
        let columns = (seen.width() / span + 1.0).min(grid[0]);
        let rows = (seen.height() / span + 1.0).min(grid[1]);
        let [across, down] = self.motion.velocity.map(|speed| speed.abs() / span);
        across * rows + down * columns
    }

    /// Returns whether the estimate of its motion may have changed.
    pub(super) fn observe(&mut self, now: Duration) -> bool {
        let size = self.pyramid.size().map(f64::from);
        let periods = [0, 1].map(|axis| self.camera.wrap[axis].then_some(size[axis]));
        !self.is_hidden && self.motion.observe(self.camera.view, now, periods)
    }

    /// Returns whether the choice is a new one.
    pub(super) fn adopt(&mut self, choice: Choice, now: Duration) -> bool {
        let old = &self.choice;
        let view = self.camera.view;
        if choice.is_coarsened && choice.level > old.level {
            self.restraint.note_coarsened(now);
        } else if old.is_coarsened && choice.level < old.level {
            self.restraint.note_refined(now);
        }
        let has_shrunk = choice.level > old.level || choice.tiles.len() < old.tiles.len();
        if has_shrunk && view == self.shown && choice.is_link_limited == old.is_link_limited {
            self.restraint.note_underrated(view);
        }
        self.shown = view;
        std::mem::replace(&mut self.choice, choice) != self.choice
    }

    /// Makes the cover again if it could come out differently, or if `is_forced`. Returns whether it did.
    pub(super) fn refresh_cover(&mut self, tiles: &Tiles, is_forced: bool) -> bool {
        self.cover_at(self.choice.level, tiles, is_forced)
    }

    /// Covers a view that was set after the last update, from the tiles that there are. Returns whether the cover has changed.
    pub(super) fn catch_up(&mut self, tiles: &Tiles) -> bool {
        let is_reduced = self.choice.is_coarsened || self.choice.is_link_limited;
        let level = self
            .asked_level()
            .max(if is_reduced { self.choice.level } else { 0 });
        self.cover_at(level, tiles, false)
    }

    fn cover_at(&mut self, level: u8, tiles: &Tiles, is_forced: bool) -> bool {
        let seen = self.camera.view.bounds();
        let cells = if self.is_shown() {
            self.under(seen, level)
        } else {
            TileRange::default()
        };
        if self.cover.is_complete && cells == self.cover.cells && !is_forced {
            return false;
        }
        let stock = Stock {
            tiles,
            feed: self.feed,
            pyramid: self.pyramid,
            seen,
        };
        self.cover.rebuild(cells, &stock);
        true
    }
}
