//! Covers a view with the best resident tiles, without gaps or overlaps.

use super::cache::{Cache, Picture};
use super::layer::Layer;
use super::planner::{MAX_CELLS, Plan};
use crate::grid::{Cell, Rect, TileId};

/// How many levels down a missing tile's descendants are looked for.
const DEPTH: u8 = 2;

/// Part of the map, and the tile that it is drawn from.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub(super) area: Cell,
    pub(super) tile: TileId,
    pub(super) picture: Option<Picture>,
}

/// Rebuilds a layer's pieces and holds their tiles. Returns how many tiles are drawn for the first time.
pub(super) fn cover<T>(layer: &mut Layer, cache: &mut Cache<T>, plan: &mut Plan) -> u64 {
    let mut pieces = std::mem::take(&mut layer.pieces);
    pieces.clear();
    let (mut sharp, mut blank) = (true, false);
    if layer.view.is_usable() && !layer.hidden {
        let seen = layer.view.bounds();
        let under = layer.pyramid.under(seen, layer.level, layer.wrap);
        let cells = under.clone().limited_to(MAX_CELLS);
        blank = cells != under;
        for area in cells.cells() {
            let own = resident(layer, cache, area, area.tile);
            sharp &= own.is_some() && !layer.coarsened;
            match own {
                Some(piece) => pieces.push(piece),
                None => {
                    let mut ancestors = (1..layer.pyramid.levels() - area.tile.level)
                        .map(|up| area.tile.ancestor(up));
                    let ancestor = ancestors.find_map(|tile| resident(layer, cache, area, tile));
                    blank |= !Patchwork {
                        layer,
                        cache,
                        seen,
                        pieces: &mut pieces,
                    }
                    .fill(area, ancestor, DEPTH);
                }
            }
        }
    }
    let mut first_drawn = 0;
    for key in pieces.iter().map(|piece| layer.key(piece.tile)) {
        plan.hold(key, layer.tile_bytes());
        first_drawn += cache.get_mut(key).map_or(0, |entry| {
            u64::from(!std::mem::replace(&mut entry.ever_drawn, true))
        });
    }
    (layer.pieces, layer.shown, layer.sharp, layer.blank) =
        (pieces, layer.view, sharp && !blank, blank);
    first_drawn
}

fn resident<T>(layer: &Layer, cache: &Cache<T>, area: Cell, tile: TileId) -> Option<Piece> {
    cache.get(layer.key(tile)).map(|entry| Piece {
        area,
        tile,
        picture: entry.picture,
    })
}

struct Patchwork<'a, T> {
    layer: &'a Layer,
    cache: &'a Cache<T>,
    seen: Rect,
    pieces: &'a mut Vec<Piece>,
}

impl<T> Patchwork<'_, T> {
    /// Covers a missing tile from its descendants, and from `ancestor` where there are none. Returns whether all of
    /// it is covered.
    fn fill(&mut self, area: Cell, ancestor: Option<Piece>, depth: u8) -> bool {
        let (start, pyramid, TileId { level, column, row }) =
            (self.pieces.len(), self.layer.pyramid, area.tile);
        let mut covered = true;
        if depth > 0 && level > 0 {
            for [x, y] in [[0, 0], [1, 0], [0, 1], [1, 1]] {
                let child = Cell {
                    tile: TileId::new(level - 1, 2 * column + x, 2 * row + y),
                    ..area
                };
                if pyramid.contains(child.tile) && pyramid.cell_bounds(child).overlaps(&self.seen) {
                    match resident(self.layer, self.cache, child, child.tile) {
                        Some(piece) => self.pieces.push(piece),
                        None => covered &= self.fill(child, ancestor, depth - 1),
                    }
                }
            }
        }
        if self.pieces[start..]
            .iter()
            .any(|piece| piece.tile.level < level)
        {
            return covered;
        }
        self.pieces.truncate(start);
        self.pieces
            .extend(ancestor.map(|piece| Piece { area, ..piece }));
        ancestor.is_some()
    }
}
