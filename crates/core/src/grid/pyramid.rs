//! The grid of tiles at every level of a map.

use std::fmt;

use crate::base::error::{Error, Result};
use crate::base::image::Region;

/// One tile's place: level 0 is full resolution, and row 0 is the top.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TileId {
    /// How often the picture is halved.
    pub level: u8,
    /// The column, from the left.
    pub column: u32,
    /// The row, from the top.
    pub row: u32,
}

impl TileId {
    /// The tile at a level, column and row.
    pub const fn new(level: u8, column: u32, row: u32) -> Self {
        Self { level, column, row }
    }

    /// The tile that covers this one, `generations` levels up.
    #[doc(hidden)]
    pub fn ancestor(self, generations: u8) -> Self {
        Self::new(
            self.level + generations,
            self.column >> generations,
            self.row >> generations,
        )
    }
}

impl fmt::Display for TileId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}_{}", self.level, self.column, self.row)
    }
}

/// A map's size and how it is cut: tiles of one size, at levels that each halve the one below.
///
/// Texel `i` of level `L` covers map pixels `i·2^L .. (i + 1)·2^L`. A tile owns [`step`](Self::step) texels each
/// way, and holds [`gutter`](Self::gutter) more of its neighbours' on every side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pyramid {
    size: [u32; 2],
    step: u32,
    gutter: u32,
    levels: u8,
    /// Padding rows above the picture, in a one-level grid that is anchored at the bottom.
    headroom: u32,
    /// Where the editor's (0, 0) lies. It is kept here, so that a canvas made from a map's pyramid moves with that map.
    map_origin: [i64; 2],
}

impl Pyramid {
    /// The longest side that a map may have.
    #[doc(hidden)]
    pub const MAX_SIDE: u32 = 1 << 31;
    /// The largest tile that is read from another tool's map.
    #[doc(hidden)]
    pub const MAX_TILE: u32 = 4096;

    /// A whole pyramid without a gutter.
    ///
    /// # Errors
    /// When a side is 0 or above 2³¹, or `tile_size` is not a power of two from 16 to 2048.
    pub fn new(width: u32, height: u32, tile_size: u32) -> Result<Self> {
        if !tile_size.is_power_of_two() || !(16..=2048).contains(&tile_size) {
            return Err(Error::usage(format!(
                "the tile size must be a power of two from 16 to 2048, not {tile_size}"
            )));
        }
        Self::stepped([width, height], tile_size, 0)
    }

    /// The same tile size with `gutter` texels of each side given to the neighbours, and every level again.
    ///
    /// # Errors
    /// When `gutter` is more than a quarter of the tile size.
    pub fn with_gutter(self, gutter: u32) -> Result<Self> {
        let tile_size = self.tile_size();
        if gutter > tile_size / 4 {
            let most = tile_size / 4;
            return Err(Error::usage(format!(
                "a {tile_size} px tile takes a gutter of at most {most}, not {gutter}"
            )));
        }
        Ok(Self::stepped(self.size, tile_size - 2 * gutter, gutter)?
            .with_map_origin(self.map_origin))
    }

    #[doc(hidden)]
    pub fn with_map_origin(self, map_origin: [i64; 2]) -> Self {
        Self { map_origin, ..self }
    }

    #[doc(hidden)]
    pub fn map_origin(&self) -> [i64; 2] {
        self.map_origin
    }

    /// Keeps at most `levels` levels, and at least one.
    #[must_use]
    pub fn with_levels(self, levels: u8) -> Self {
        Self {
            levels: levels.clamp(1, self.levels),
            ..self
        }
    }

    /// A whole pyramid with any step, as other tools cut them.
    #[doc(hidden)]
    pub fn stepped(size: [u32; 2], step: u32, gutter: u32) -> Result<Self> {
        if size.iter().any(|side| !(1..=Self::MAX_SIDE).contains(side)) {
            return Err(Error::limit(format!(
                "a map's sides must be from 1 to 2³¹ px, not {}×{}",
                size[0], size[1]
            )));
        }
        if step < 2
            || gutter > step
            || u64::from(step) + 2 * u64::from(gutter) > u64::from(Self::MAX_TILE)
        {
            let most = Self::MAX_TILE;
            return Err(Error::limit(format!(
                "tiles of {step} px with {gutter} px overlap are outside 2 to {most} px"
            )));
        }
        let levels = size[0]
            .max(size[1])
            .div_ceil(step)
            .next_power_of_two()
            .ilog2() as u8
            + 1;
        Ok(Self {
            size,
            step,
            gutter,
            levels,
            headroom: 0,
            map_origin: [0; 2],
        })
    }

    /// Level 0 alone, with the spare rows of the grid above the picture.
    #[doc(hidden)]
    pub fn anchored_at_bottom(self) -> Self {
        Self {
            levels: 1,
            headroom: self.size[1].next_multiple_of(self.step) - self.size[1],
            ..self
        }
    }

    /// Goes on halving until the picture is one texel.
    #[doc(hidden)]
    pub fn down_to_one_texel(self) -> Self {
        Self {
            levels: self.size[0].max(self.size[1]).next_power_of_two().ilog2() as u8 + 1,
            ..self
        }
    }

    /// The map's width in pixels.
    pub fn width(&self) -> u32 {
        self.size[0]
    }

    /// The map's height in pixels.
    pub fn height(&self) -> u32 {
        self.size[1]
    }

    /// The map's width and height in pixels.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// The side of every tile that is handed to the game, gutter included.
    pub fn tile_size(&self) -> u32 {
        self.step + 2 * self.gutter
    }

    /// The distance between neighbouring tiles, in texels.
    pub fn step(&self) -> u32 {
        self.step
    }

    /// The number of neighbouring texels on each side of a tile.
    pub fn gutter(&self) -> u32 {
        self.gutter
    }

    /// The number of levels.
    pub fn levels(&self) -> u8 {
        self.levels
    }

    /// A level's width and height in texels.
    pub fn level_size(&self, level: u8) -> [u32; 2] {
        self.size.map(|side| ((side - 1) >> level.min(31)) + 1)
    }

    /// A level's columns and rows.
    pub fn grid_size(&self, level: u8) -> [u32; 2] {
        self.level_size(level).map(|side| side.div_ceil(self.step))
    }

    /// The number of tiles at all levels.
    pub fn tile_count(&self) -> u64 {
        (0..self.levels)
            .map(|level| self.grid_size(level).map(u64::from).iter().product::<u64>())
            .sum()
    }

    /// The one tile that covers the whole map, if the top level has only one.
    pub fn top(&self) -> Option<TileId> {
        (self.grid_size(self.levels - 1) == [1, 1]).then(|| TileId::new(self.levels - 1, 0, 0))
    }

    /// Whether the map has this tile.
    pub fn contains(&self, tile: TileId) -> bool {
        let [columns, rows] = self.grid_size(tile.level);
        tile.level < self.levels && tile.column < columns && tile.row < rows
    }

    /// The coarsest level whose texels are no larger than a screen pixel at `zoom`.
    pub fn level_for(&self, zoom: f64) -> u8 {
        // The allowance keeps a zoom of 0.5 that picked up a rounding error on level 1.
        ((1e-9 - zoom.log2()).floor() as u8).min(self.levels - 1)
    }

    /// The texel of the tile's level that its top-left texel shows. It is negative where the gutter or padding hangs
    /// over the map's edge.
    pub fn origin(&self, tile: TileId) -> [i64; 2] {
        let start = |index: u32, axis| i64::from(index) * i64::from(self.step) - self.padding(axis);
        [start(tile.column, 0), start(tile.row, 1)].map(|start| start - i64::from(self.gutter))
    }

    #[doc(hidden)]
    pub fn padding(&self, axis: usize) -> i64 {
        if axis == 1 {
            i64::from(self.headroom)
        } else {
            0
        }
    }

    #[doc(hidden)]
    pub fn tile_bytes(&self) -> usize {
        (self.tile_size() as usize).pow(2) * 4
    }

    #[doc(hidden)]
    pub fn whole_tile(&self) -> Region {
        Region::new(0, 0, self.tile_size(), self.tile_size())
    }

    /// The part of a tile that lies on the map, gutter included.
    #[doc(hidden)]
    pub fn filled(&self, tile: TileId) -> Region {
        self.inset(tile, 0)
    }

    /// The part of a tile that lies on the map and belongs to no other tile.
    #[doc(hidden)]
    pub fn owned(&self, tile: TileId) -> Region {
        self.inset(tile, self.gutter)
    }

    fn inset(&self, tile: TileId, border: u32) -> Region {
        let origin = self.origin(tile);
        let size = self.level_size(tile.level);
        let [(x, width), (y, height)] = [0, 1].map(|axis| {
            let start = i64::from(border).max(-origin[axis]);
            let end =
                i64::from(self.tile_size() - border).min(i64::from(size[axis]) - origin[axis]);
            (start as u32, (end - start) as u32)
        });
        Region::new(x, y, width, height)
    }
}
