//! Rectangles of tiles, on a map that may repeat.

use std::ops::Range;

use super::{Pyramid, Rect, TileId, View};
use crate::base::image::Region;

/// How many repeats of a wrapped map are addressed on each side of the origin.
const MAX_LAPS: f64 = (1u64 << 30) as f64;

/// The tiles of one level that lie under a rectangle. On a map that wraps, it may run over the edge and go on at the
/// other side.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TileRange {
    level: u8,
    /// Columns and rows, counted on through every repeat of the map.
    spans: [Range<i64>; 2],
    grid: [u32; 2],
}

/// One tile in one repeat of the map.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cell {
    pub tile: TileId,
    pub lap: [i64; 2],
}

impl TileRange {
    /// The level of the tiles.
    pub fn level(&self) -> u8 {
        self.level
    }

    /// The number of distinct tiles.
    pub fn len(&self) -> u64 {
        self.distinct(0) as u64 * self.distinct(1) as u64
    }

    /// Whether there is no tile.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether the tile is one of them.
    pub fn contains(&self, tile: TileId) -> bool {
        let has = |axis: usize, index: u32| {
            index < self.grid[axis]
                && (i64::from(index) - self.spans[axis].start).rem_euclid(self.grid[axis].into())
                    < self.distinct(axis)
        };
        tile.level == self.level && has(0, tile.column) && has(1, tile.row)
    }

    /// Each tile once, row by row.
    pub fn iter(&self) -> impl Iterator<Item = TileId> + use<> {
        self.walk([0, 1].map(|axis| self.distinct(axis)))
            .map(|(_, cell)| cell.tile)
    }

    /// The tiles of this range that are not in `other`.
    pub fn difference(&self, other: &Self) -> impl Iterator<Item = TileId> + use<> {
        let other = other.clone();
        self.iter().filter(move |&tile| !other.contains(tile))
    }

    /// Whether every cell of `other` is one of this range's.
    #[doc(hidden)]
    pub fn encloses(&self, other: &Self) -> bool {
        let mut spans = self.spans.iter().zip(&other.spans);
        let is_within = spans.all(|(own, other)| own.start <= other.start && other.end <= own.end);
        other.is_empty() || (self.level == other.level && is_within)
    }

    /// Each tile once, with the square of its distance from the point that lies `shift` off the middle, in tiles.
    #[doc(hidden)]
    pub fn with_distances(&self, shift: [f32; 2]) -> impl Iterator<Item = (TileId, f32)> + use<> {
        let counts = [0, 1].map(|axis| self.distinct(axis));
        let point = [0, 1].map(|axis| (counts[axis] - 1) as f32 / 2.0 + shift[axis]);
        self.walk(counts).map(move |(step, cell)| {
            let [x, y] = [0, 1].map(|axis| step[axis] as f32 - point[axis]);
            (cell.tile, x * x + y * y)
        })
    }

    /// Each tile as often as it appears.
    #[doc(hidden)]
    pub fn cells(&self) -> impl Iterator<Item = Cell> + use<> {
        self.walk(self.spans.clone().map(|span| span.end - span.start))
            .map(|(_, cell)| cell)
    }

    /// So many columns and rows from the first cell, row by row. It counts on instead of dividing: this is the inner
    /// loop of every update.
    fn walk(&self, counts: [i64; 2]) -> impl Iterator<Item = ([i64; 2], Cell)> + use<> {
        let level = self.level;
        let grid = self.grid.map(|count| i64::from(count.max(1)));
        let first = [0, 1].map(|axis| {
            (
                0,
                self.spans[axis].start.rem_euclid(grid[axis]),
                self.spans[axis].start.div_euclid(grid[axis]),
            )
        });
        let next = move |(step, index, lap), axis: usize| {
            if index + 1 < grid[axis] {
                (step + 1, index + 1, lap)
            } else {
                (step + 1, 0, lap + 1)
            }
        };
        let [mut x, mut y] = first;
        (0..counts[0].saturating_mul(counts[1])).map(move |_| {
            let found = (
                [x.0, y.0],
                Cell {
                    tile: TileId::new(level, x.1 as u32, y.1 as u32),
                    lap: [x.2, y.2],
                },
            );
            (x, y) = if x.0 + 1 < counts[0] {
                (next(x, 0), y)
            } else {
                (first[0], next(y, 1))
            };
            found
        })
    }

    /// Shrinks the range towards its middle until it has at most `most` cells.
    #[doc(hidden)]
    pub fn limited_to(mut self, most: usize) -> Self {
        let most = most.min(1 << 30) as i64;
        let [columns, rows] = self.spans.clone().map(|span| span.end - span.start);
        if columns.saturating_mul(rows) > most {
            let kept_rows = rows.min(most.isqrt().max(most / columns));
            let kept_columns = columns.min(most / kept_rows.max(1));
            for (span, kept) in self.spans.iter_mut().zip([kept_columns, kept_rows]) {
                span.start += (span.end - span.start - kept) / 2;
                span.end = span.start + kept;
            }
        }
        self
    }

    fn distinct(&self, axis: usize) -> i64 {
        (self.spans[axis].end - self.spans[axis].start).min(self.grid[axis].into())
    }
}

impl Pyramid {
    /// Every tile of a level.
    pub fn tiles(&self, level: u8) -> TileRange {
        let grid = if level < self.levels() {
            self.grid_size(level)
        } else {
            [0, 0]
        };
        TileRange {
            level,
            spans: grid.map(|count| 0..i64::from(count)),
            grid,
        }
    }

    /// The tiles that a view needs: those of the level for its zoom, under the view grown by one texel for filtering.
    pub fn visible(&self, view: &View) -> TileRange {
        self.needed(view, self.level_for(view.zoom()), [false; 2])
    }

    #[doc(hidden)]
    pub fn needed(&self, view: &View, level: u8, wrap: [bool; 2]) -> TileRange {
        if !view.is_usable() {
            return TileRange::default();
        }
        self.under(view.bounds().grown(f64::from(1u32 << level)), level, wrap)
    }

    #[doc(hidden)]
    pub fn under(&self, area: Rect, level: u8, wrap: [bool; 2]) -> TileRange {
        let grid = self.grid_size(level);
        let span = self.span(level);
        let spans = [0, 1].map(|axis| {
            let size = f64::from(self.size()[axis]);
            let count = i64::from(grid[axis]);
            let (least, most) = if wrap[axis] {
                (-MAX_LAPS * size, MAX_LAPS * size)
            } else {
                (0.0, size)
            };
            let (low, high) = area.span(axis);
            let low = low.clamp(least, most);
            let high = high.clamp(least, most);
            let index = |at: f64, round: fn(f64) -> f64| {
                let lap = (at / size).floor();
                let within = at - lap * size;
                let cell = if within > 0.0 {
                    round((within + self.padding(axis) as f64) / span) as i64
                } else {
                    0
                };
                lap as i64 * count + cell.min(count)
            };
            if low < high {
                index(low, f64::floor)..index(high, f64::ceil)
            } else {
                0..0
            }
        });
        if spans.iter().any(Range::is_empty) {
            TileRange::default()
        } else {
            TileRange { level, spans, grid }
        }
    }

    /// The tiles that own a region of a level's texels.
    #[doc(hidden)]
    pub fn owners(&self, level: u8, region: Region) -> TileRange {
        let edge = |start: u32, length: u32| {
            (f64::from(start) + f64::from(length)) * f64::from(1u32 << level)
        };
        let area = Rect {
            left: edge(region.x, 0),
            top: edge(region.y, 0),
            right: edge(region.x, region.width),
            bottom: edge(region.y, region.height),
        };
        self.under(area, level, [false; 2])
    }

    /// The tiles of a level that a region of the map's pixels shows in, be it only in their gutters.
    #[doc(hidden)]
    pub fn showing(&self, level: u8, region: Region) -> TileRange {
        let area = Rect {
            left: region.x.into(),
            top: region.y.into(),
            right: region.right().into(),
            bottom: region.bottom().into(),
        };
        self.under(
            area.grown(f64::from(self.gutter()) * f64::from(1u32 << level)),
            level,
            [false; 2],
        )
    }

    /// What one of a region's [owners](Self::owners) has of it: that part of the tile, and where it begins in the region.
    #[doc(hidden)]
    pub fn share_of(&self, tile: TileId, region: Region) -> (Region, [u32; 2]) {
        let owned = self.owned(tile);
        let [left, top] = self.origin(tile);
        let overlap = |origin: i64, own: Range<u32>, wanted: Range<u32>| {
            let first = (origin + i64::from(own.start)).max(wanted.start.into());
            let last = (origin + i64::from(own.end)).min(wanted.end.into());
            [
                first - origin,
                first - i64::from(wanted.start),
                last - first,
            ]
            .map(|length| length as u32)
        };
        let [x, to_x, width] = overlap(left, owned.x..owned.right(), region.x..region.right());
        let [y, to_y, height] = overlap(top, owned.y..owned.bottom(), region.y..region.bottom());
        (Region::new(x, y, width, height), [to_x, to_y])
    }

    /// The side of a tile in map pixels.
    #[doc(hidden)]
    pub fn span(&self, level: u8) -> f64 {
        (u64::from(self.step()) << level) as f64
    }

    /// The map pixels that a tile covers.
    pub fn bounds(&self, tile: TileId) -> Rect {
        self.cell_bounds(Cell { tile, lap: [0, 0] })
    }

    /// Edges are whole numbers, so neighbours share them exactly.
    #[doc(hidden)]
    pub fn cell_bounds(&self, Cell { tile, lap }: Cell) -> Rect {
        let span = self.span(tile.level.min(31));
        let edge = |index: f64, axis: usize| {
            let size = f64::from(self.size()[axis]);
            (index * span - self.padding(axis) as f64)
                .max(0.0)
                .min(size)
                + lap[axis] as f64 * size
        };
        let column = f64::from(tile.column);
        let row = f64::from(tile.row);
        Rect {
            left: edge(column, 0),
            top: edge(row, 1),
            right: edge(column + 1.0, 0),
            bottom: edge(row + 1.0, 1),
        }
    }
}
