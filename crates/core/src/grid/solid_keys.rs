//! Where the tiles of solid ground lie, and their keys among a map's blobs. A game that only downloads them needs this too.

use super::{Rect, TileId};

/// The side of a tile of solid ground, in pixels.
pub const SIDE: u32 = 256;
/// The side of an overview, in tiles.
pub const OVERVIEW_SIDE: u32 = 8;
const TILES: u32 = OVERVIEW_SIDE * OVERVIEW_SIDE;

/// A tile's number within its overview.
pub fn index_in_overview([column, row]: [u32; 2]) -> u32 {
    row % OVERVIEW_SIDE * OVERVIEW_SIDE + column % OVERVIEW_SIDE
}

/// The tiles of one overview have keys that follow one another, so a path reads little of their table.
pub fn of_tile([column, row]: [u32; 2]) -> TileId {
    let number = column / OVERVIEW_SIDE * TILES + index_in_overview([column, row]);
    TileId::new(0, number, row / OVERVIEW_SIDE)
}

pub fn of_overview([column, row]: [u32; 2]) -> TileId {
    TileId::new(1, column, row)
}

/// The pixels of the tile that has this key. An overview gives `None`.
pub fn tile_area(key: TileId) -> Option<Rect> {
    let edge = |overview: u32, within: u32| {
        (f64::from(overview) * f64::from(OVERVIEW_SIDE) + f64::from(within)) * f64::from(SIDE)
    };
    let index = key.column % TILES;
    let left = edge(key.column / TILES, index % OVERVIEW_SIDE);
    let top = edge(key.row, index / OVERVIEW_SIDE);
    (key.level == 0).then_some(Rect {
        left,
        top,
        right: left + f64::from(SIDE),
        bottom: top + f64::from(SIDE),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tiles_key_leads_back_to_its_pixels() {
        for [column, row] in [[0, 0], [7, 1], [8, 15], [1001, 77]] {
            let area = tile_area(of_tile([column, row])).unwrap();
            assert_eq!(
                [area.left, area.top],
                [column, row].map(|at| f64::from(at * SIDE))
            );
        }
    }
}
