//! The ways to store a map, and what each calls a tile.

use crate::base::names::named;
use crate::grid::{Pyramid, TileId};

/// How a map's tiles are arranged on disk.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Layout {
    /// A folder of `<level>/<column>_<row>.<ext>` and a `map.json`.
    #[default]
    Grid,
    /// A flat folder of `map<x>_<y>.<ext>` with y up, at full resolution only, as cocos2d-x games use.
    Cocos,
    /// A folder of `<z>/<x>/<y>.<ext>`, for Leaflet and its kin.
    Xyz,
    /// `<name>.dzi` and `<name>_files/`, for OpenSeadragon and its kin.
    DeepZoom,
    /// One PMTiles 3 archive.
    PmTiles,
}

named!(
    Layout,
    "layout",
    Grid = "grid",
    Cocos = "cocos",
    Xyz = "xyz",
    DeepZoom = "dzi",
    PmTiles = "pmtiles"
);

impl Layout {
    /// A tile's path under the folder of tiles. `deepest` is the number of level 0 where a layout counts from the top.
    pub(crate) fn tile_name(
        self,
        pyramid: &Pyramid,
        deepest: u8,
        tile: TileId,
        extension: &str,
    ) -> String {
        let TileId { level, column, row } = tile;
        match self {
            Self::Grid => format!("{level}/{column}_{row}.{extension}"),
            Self::Cocos => format!(
                "map{column}_{}.{extension}",
                pyramid.grid_size(0)[1] - 1 - row
            ),
            Self::Xyz | Self::PmTiles => format!("{}/{column}/{row}.{extension}", deepest - level),
            Self::DeepZoom => format!("{}/{column}_{row}.{extension}", deepest - level),
        }
    }
}
