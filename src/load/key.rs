//! What names a tile among those of several maps.

use std::hash::{Hash, Hasher};

use vastmap_core::grid::TileId;

/// Names one of the maps, or of the samplers, that share an executor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct FeedId(pub(crate) u32);

/// One tile of one map.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Key {
    pub(crate) feed: FeedId,
    pub(crate) tile: TileId,
}

impl Hash for Key {
    /// As one word, since an update is mostly look-ups.
    fn hash<H: Hasher>(&self, state: &mut H) {
        let place = u64::from(self.tile.column) ^ u64::from(self.tile.row) << 24;
        let map = u64::from(self.tile.level) << 48 ^ u64::from(self.feed.0) << 53;
        state.write_u64(place ^ map);
    }
}
