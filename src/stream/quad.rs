//! What a game draws.

use super::cover::Piece;
use super::layer::{Layer, LayerId};
use super::streamer::Streamer;
use vastmap_core::base::image::Region;
use vastmap_core::grid::{Cell, Rect, TileId, View};

/// A textured rectangle to draw. A layer's quads never overlap, and neighbours share their edges exactly.
#[derive(Debug)]
#[non_exhaustive]
pub struct Quad<'a, T> {
    /// The tile that it is drawn from: a coarser or finer one while the right one loads.
    pub tile: TileId,
    /// That tile's texture.
    pub texture: &'a T,
    /// Those of its map's [channels](crate::Map::channels), in their order. They are laid out as `texture` is.
    pub channels: &'a [T],
    /// The part of the texture to draw, in texels.
    pub source: Rect,
    /// The same, from 0 to 1, with v down.
    pub uv: Rect,
    /// Where it lies in map pixels; outside the map, for a repeat of one that wraps.
    pub world: Rect,
    /// Where `world`'s corners lie on the screen, clockwise from its top left.
    pub screen: [[f32; 2]; 4],
}

impl<T> Quad<'_, T> {
    /// `[x, y, width, height]` on the screen, for a camera that is not rotated.
    pub fn screen_rect(&self) -> [f32; 4] {
        let [[left, top], _, [right, bottom], _] = self.screen;
        [left, top, right - left, bottom - top]
    }
}

/// A quad together with the texels around it, for a renderer that filters across tile borders without a gutter.
///
/// The texels form a 3×3 arrangement of blocks: the tile's [own](Self::owned) in the middle, and a border one texel
/// wide from its eight neighbours. A transparent tile has a patch when a neighbour fades into it.
#[derive(Debug)]
#[non_exhaustive]
pub struct Patch<'a, T> {
    /// The tile that it is drawn from.
    pub tile: TileId,
    /// The part of the tile to draw, in texels.
    pub source: Rect,
    /// The texels that belong to this tile alone. `source` lies within them.
    pub owned: Region,
    /// Where it lies in map pixels.
    pub world: Rect,
    /// The view that it is drawn for.
    pub view: View,
    /// For each block, by row and then column, its texture and the position of its top-left texel in that; `None`
    /// where it is transparent.
    #[allow(
        clippy::type_complexity,
        reason = "an alias would be one more public name"
    )]
    pub blocks: [[Option<(&'a T, [u32; 2])>; 3]; 3],
}

impl<T> Clone for Quad<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Quad<'_, T> {}

impl<T> Clone for Patch<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Patch<'_, T> {}

impl<T> Streamer<T> {
    /// What to draw for a layer, as of the last update. A fully transparent tile has no quad.
    pub fn quads(&self, layer: LayerId) -> impl Iterator<Item = Quad<'_, T>> {
        self.pieces(layer).filter_map(|(layer, piece)| {
            let (texture, channels) = self.residency.planes(piece.digest?)?.split_first()?;
            let (world, source) = place(layer, piece);
            let uv = source.map(|texel, _| texel / f64::from(layer.pyramid.tile_size()));
            let screen = world
                .corners()
                .map(|corner| layer.shown.to_screen(corner).map(|at| at as f32));
            Some(Quad {
                tile: piece.tile,
                texture,
                channels,
                source,
                uv,
                world,
                screen,
            })
        })
    }

    /// The same as [`quads`](Self::quads), for a renderer that filters across tile borders.
    pub fn patches(&self, layer: LayerId) -> impl Iterator<Item = Patch<'_, T>> {
        self.pieces(layer).filter_map(|(layer, piece)| {
            let (world, source) = place(layer, piece);
            let [columns, rows] = [0, 1].map(|axis| neighbours(layer, piece.tile, axis));
            let blocks =
                rows.map(|row| columns.map(|column| self.block(layer, piece, column, row)));
            let patch = Patch {
                tile: piece.tile,
                source,
                owned: layer.pyramid.owned(piece.tile),
                world,
                view: layer.shown,
                blocks,
            };
            blocks
                .as_flattened()
                .iter()
                .any(Option::is_some)
                .then_some(patch)
        })
    }

    /// The texels on one side of a piece: its neighbour's if that is resident, and else its own edge.
    fn block(
        &self,
        layer: &Layer,
        piece: &Piece,
        column: Side,
        row: Side,
    ) -> Option<(&T, [u32; 2])> {
        let neighbour = layer.key(TileId::new(piece.tile.level, column.index, row.index));
        let (digest, texel) = match self.residency.tiles.get(neighbour) {
            Some(resident) => (resident.digest, [column.texel, row.texel]),
            None => (piece.digest, [column.own_texel, row.own_texel]),
        };
        Some((self.residency.texture(digest?)?, texel))
    }

    fn pieces(&self, layer: LayerId) -> impl Iterator<Item = (&Layer, &Piece)> {
        self.layer(layer)
            .into_iter()
            .flat_map(|layer| layer.cover.pieces.iter().map(move |piece| (layer, piece)))
    }
}

/// A piece's rectangle on the map, and in its tile.
fn place(layer: &Layer, piece: &Piece) -> (Rect, Rect) {
    let origin = layer.pyramid.origin(piece.tile);
    let texel = f64::from(1u32 << piece.tile.level);
    let first_lap = layer.pyramid.cell_bounds(Cell {
        lap: [0, 0],
        ..piece.area
    });
    let source = first_lap.map(|edge, axis| edge / texel - origin[axis] as f64);
    (layer.pyramid.cell_bounds(piece.area), source)
}

/// Along one axis: the tile and texel that a block starts at, and the tile's own texel that stands in for it.
#[derive(Clone, Copy)]
struct Side {
    index: u32,
    texel: u32,
    own_texel: u32,
}

/// The blocks before a tile, of it and after it.
fn neighbours(layer: &Layer, tile: TileId, axis: usize) -> [Side; 3] {
    let index = [tile.column, tile.row][axis];
    let count = layer.pyramid.grid_size(tile.level)[axis];
    let gutter = layer.pyramid.gutter().min(1);
    let [first, last] = owned_ends(layer, tile, axis, index);
    let mut sides = [first, first, last].map(|texel| Side {
        index,
        texel,
        own_texel: texel,
    });
    let before = (index + count - 1) % count;
    if index > 0 || layer.camera.wrap[axis] {
        sides[0] = Side {
            index: before,
            texel: owned_ends(layer, tile, axis, before)[1],
            own_texel: first - gutter,
        };
    }
    let after = (index + 1) % count;
    if after > 0 || layer.camera.wrap[axis] {
        sides[2] = Side {
            index: after,
            texel: owned_ends(layer, tile, axis, after)[0],
            own_texel: last + gutter,
        };
    }
    sides
}

/// The first and last texel that the tile at `index`, in `tile`'s row or column, owns along `axis`.
fn owned_ends(layer: &Layer, tile: TileId, axis: usize, index: u32) -> [u32; 2] {
    if axis == 0 {
        let owned = layer.pyramid.owned(TileId {
            column: index,
            ..tile
        });
        [owned.x, owned.right() - 1]
    } else {
        let owned = layer.pyramid.owned(TileId { row: index, ..tile });
        [owned.y, owned.bottom() - 1]
    }
}
