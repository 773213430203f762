//! Covers a view with the best resident tiles, without gaps or overlaps.

use super::residency::Tiles;
use crate::load::{Digest, FeedId, Key};
use vastmap_core::grid::{Cell, Pyramid, Rect, TileId, TileRange};

/// The most tiles, or repeats of tiles, that one layer has in view.
pub(super) const MOST_CELLS: usize = 1 << 16;
/// How many levels down a missing tile's descendants are looked for.
const DEPTH: u8 = 2;
const QUARTERS: [[u32; 2]; 4] = [[0, 0], [1, 0], [0, 1], [1, 1]];

/// Part of the map, and the tile that it is drawn from.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub(super) area: Cell,
    pub(super) tile: TileId,
    pub(super) digest: Option<Digest>,
}

/// What to draw.
#[derive(Default)]
pub(super) struct Cover {
    pub(super) pieces: Vec<Piece>,
    /// The cells that it was made for.
    pub(super) cells: TileRange,
    /// Whether each of them is drawn from its own, current tile.
    pub(super) is_complete: bool,
    pub(super) is_blank: bool,
}

/// What a cover is made from.
pub(super) struct Stock<'a> {
    pub(super) tiles: &'a Tiles,
    pub(super) feed: FeedId,
    pub(super) pyramid: Pyramid,
    pub(super) seen: Rect,
}

impl Cover {
    pub(super) fn rebuild(&mut self, cells: TileRange, stock: &Stock<'_>) {
        let kept = cells.clone().limited_to(MOST_CELLS);
        self.is_blank = kept != cells;
        self.is_complete = !self.is_blank;
        self.cells = cells;
        self.pieces.clear();
        for area in kept.cells() {
            let tile = area.tile;
            if let Some(own) = stock.tiles.get(stock.key(tile)) {
                self.is_complete &= !own.is_outdated;
                self.pieces.push(Piece {
                    area,
                    tile,
                    digest: own.digest,
                });
            } else {
                self.is_complete = false;
                self.is_blank |= !self.patch(area, stock.nearest_ancestor(area), DEPTH, stock);
            }
        }
    }

    /// Covers a missing tile from its descendants, and from `ancestor` where there are none. Returns whether all of
    /// it is covered.
    fn patch(&mut self, area: Cell, ancestor: Option<Piece>, depth: u8, stock: &Stock<'_>) -> bool {
        let start = self.pieces.len();
        let mut is_covered = true;
        if depth > 0 && area.tile.level > 0 {
            for child in stock.children_in_view(area) {
                match stock.piece(child, child.tile) {
                    Some(piece) => self.pieces.push(piece),
                    None => is_covered &= self.patch(child, ancestor, depth - 1, stock),
                }
            }
        }
        let has_descendant = self.pieces[start..]
            .iter()
            .any(|piece| piece.tile.level < area.tile.level);
        if has_descendant {
            return is_covered;
        }
        self.pieces.truncate(start);
        self.pieces
            .extend(ancestor.map(|piece| Piece { area, ..piece }));
        ancestor.is_some()
    }
}

impl Stock<'_> {
    fn key(&self, tile: TileId) -> Key {
        Key {
            feed: self.feed,
            tile,
        }
    }

    fn piece(&self, area: Cell, tile: TileId) -> Option<Piece> {
        let digest = self.tiles.get(self.key(tile))?.digest;
        Some(Piece { area, tile, digest })
    }

    fn nearest_ancestor(&self, area: Cell) -> Option<Piece> {
        let mut generations = 1..self.pyramid.levels() - area.tile.level;
        generations.find_map(|up| self.piece(area, area.tile.ancestor(up)))
    }

    fn children_in_view(&self, area: Cell) -> impl Iterator<Item = Cell> {
        let TileId { level, column, row } = area.tile;
        let tiles = QUARTERS.map(|[x, y]| TileId::new(level - 1, 2 * column + x, 2 * row + y));
        tiles
            .into_iter()
            .filter(|tile| self.pyramid.contains(*tile))
            .map(move |tile| Cell { tile, ..area })
            .filter(|child| self.pyramid.cell_bounds(*child).overlaps(&self.seen))
    }
}
