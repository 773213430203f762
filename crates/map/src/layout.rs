//! The ways to store a map: what sets each apart, and what it calls a tile.

use vastmap_core::base::names::named;
use vastmap_core::grid::{Pyramid, TileId};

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

/// What sets a layout apart, beyond its tiles' names.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub struct Traits {
    pub container: Container,
    pub levels: Levels,
    pub edge: Edge,
    pub takes_gutter: bool,
    /// The readers of the other layouts know only PNG, JPEG and WebP, by the extension.
    pub takes_any_format: bool,
}

/// What a map's path names.
#[derive(Clone, Copy, PartialEq)]
#[doc(hidden)]
pub enum Container {
    /// A folder with the tiles and a `map.json`.
    Folder,
    /// A file beside the folder of tiles.
    Descriptor,
    Archive,
}

/// The levels that are stored.
#[derive(Clone, Copy, PartialEq)]
#[doc(hidden)]
pub enum Levels {
    /// Any number.
    Chosen,
    /// Full resolution alone, on a grid that starts at the bottom.
    First,
    ToOneTile,
    ToOneTexel,
}

/// What a tile has beyond the map's edge.
#[derive(Clone, Copy, PartialEq)]
#[doc(hidden)]
pub enum Edge {
    /// The last texel again, which filtering needs.
    Repeated,
    /// Transparency or the background, since its readers draw whole tiles.
    Blank,
    Cropped,
}

impl Layout {
    #[rustfmt::skip]
    #[doc(hidden)]
    pub fn traits(self) -> Traits {
        use Container::{Archive, Descriptor, Folder};
        use Edge::{Blank, Cropped, Repeated};
        use Levels::{Chosen, First, ToOneTexel, ToOneTile};

        let (container, levels, edge, takes_gutter, takes_any_format) = match self {
            Self::Grid     => (Folder,     Chosen,     Repeated, true,  true),
            Self::Cocos    => (Folder,     First,      Blank,    false, false),
            Self::Xyz      => (Folder,     ToOneTile,  Blank,    false, false),
            Self::DeepZoom => (Descriptor, ToOneTexel, Cropped,  true,  false),
            Self::PmTiles  => (Archive,    ToOneTile,  Blank,    true,  true),
        };
        Traits { container, levels, edge, takes_gutter, takes_any_format }
    }

    /// Whether it can hold channels, objects and props. The others are for other tools' readers.
    #[doc(hidden)]
    pub fn takes_parts(self) -> bool {
        matches!(self, Self::Grid | Self::PmTiles)
    }

    /// The levels of a whole pyramid that a streamer gets. `chosen` counts where the layout leaves the choice.
    #[doc(hidden)]
    pub fn streamed(self, whole: Pyramid, chosen: u8) -> Pyramid {
        match self.traits().levels {
            Levels::Chosen => whole.with_levels(chosen),
            Levels::First => whole.anchored_at_bottom(),
            Levels::ToOneTile | Levels::ToOneTexel => whole,
        }
    }

    /// Those, and any further levels that are stored for web viewers.
    #[doc(hidden)]
    pub fn stored(self, streamed: Pyramid) -> Pyramid {
        match self.traits().levels {
            Levels::ToOneTexel => streamed.down_to_one_texel(),
            _ => streamed,
        }
    }

    /// A tile's path under the folder of tiles. `deepest` is the number of level 0 where a layout counts from the top.
    #[doc(hidden)]
    pub fn tile_name(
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
