//! Holds a canvas's changed tiles back until all those in view are made, so that a stamp appears whole. It reads no clock.
//!
//! A batch takes all the changes so far, and its tiles are made from the canvas as it was then. Later draws wait for the next
//! batch. So the screen always shows one state of the canvas, also while the game draws on every frame.

use std::time::Duration;

use rustc_hash::FxHashSet;

use vastmap_core::grid::TileId;

/// A tile whose ground is slow to come holds the others up for no longer than this.
const LONGEST_WAIT: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(super) struct Batch {
    /// The changed tiles that are drawn. There are none between batches.
    tiles: FxHashSet<TileId>,
    began: Duration,
}

impl Batch {
    pub(super) fn add(&mut self, tile: TileId, now: Duration) {
        self.tiles.insert(tile);
        self.began = now;
    }

    pub(super) fn is_open(&self) -> bool {
        !self.tiles.is_empty()
    }

    pub(super) fn contains(&self, tile: TileId) -> bool {
        self.tiles.contains(&tile)
    }

    /// Whether it is time to show what there is.
    pub(super) fn is_due(&self, is_loading: impl Fn(TileId) -> bool, now: Duration) -> bool {
        now - self.began >= LONGEST_WAIT || !self.tiles.iter().any(|tile| is_loading(*tile))
    }

    pub(super) fn close(&mut self) {
        self.tiles.clear();
    }
}
