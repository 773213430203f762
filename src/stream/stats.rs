//! What a streamer tells about itself.

use std::time::Duration;

use super::layer::LayerId;
use vastmap_core::base::error::Error;
use vastmap_core::grid::TileId;

/// A streamer's state after its last update, and its totals since it was made.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Stats {
    /// The limit on `bytes`.
    pub budget: u64,
    /// What textures, decoded tiles, spare buffers and loads in flight take. A cancelled load counts until its worker
    /// lets go.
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
    /// Whether a layer is coarser than its view asks because its link cannot carry more at the camera's speed.
    pub link_limited: bool,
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
    /// Total: reads that have ended, whether or not their tiles were still wanted.
    pub reads: u64,
}

/// One layer's state after the last update.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct LayerStatus {
    /// The level that is loaded.
    pub level: u8,
    /// Whether the budget made that coarser than the view asks.
    pub coarsened: bool,
    /// Whether the link made it coarser, since it cannot carry more at the camera's speed.
    pub link_limited: bool,
    /// Whether everything in view is drawn from current tiles of the level that the view asks for; for a preloaded view, that it would be.
    pub sharp: bool,
    /// Whether some of the map in view is drawn from nothing.
    pub blank: bool,
    /// Whether the map has a top tile to fall back on. One without can go blank; slicing it again adds one.
    pub has_fallback: bool,
    /// The share of the view's tiles that are loaded or have failed for good, from 0 to 1. It is 1 once all that the budget has
    /// room for is there. Drawing on a canvas does not lower it.
    pub progress: f64,
    /// The estimated time to read and decode a tile that does not queue behind others.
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
