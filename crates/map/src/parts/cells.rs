//! The grids by which objects and props are stored.
//!
//! Each thing lies in one cell: the one with its top left corner, in the finest grid whose cells are as large as it is. So nothing is
//! stored twice, and a search looks as far up and left as the largest thing of each grid reaches.

use serde::{Deserialize, Serialize};

use vastmap_core::grid::{Rect, TileId};

const FINEST_SIDE: f64 = 1024.0;
/// A grid's cells are 2 to this power times as wide as those of the last.
const GROWTH: u8 = 3;
/// The last grid's one cell is larger than any map.
const GRIDS: u8 = 8;

/// For each grid, the longest side of what it holds, if it holds anything.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Reach(Vec<Option<f64>>);

fn side(grid: u8) -> f64 {
    FINEST_SIDE * f64::from(1u32 << (GROWTH * grid))
}

/// What lies off the map belongs to the cells along its edge.
fn index(place: f64, grid: u8, map_side: u32) -> u32 {
    (place.clamp(0.0, f64::from(map_side - 1)) / side(grid)) as u32
}

impl Reach {
    /// Notes one more thing, and returns its cell.
    pub fn add(&mut self, bounds: Rect, [width, height]: [u32; 2]) -> TileId {
        let longest = bounds.width().max(bounds.height()).ceil();
        let is_last = |grid: u8| side(grid) >= f64::from(width.max(height));
        let grid = (0..GRIDS)
            .find(|grid| longest <= side(*grid) || is_last(*grid))
            .unwrap_or(GRIDS - 1);
        self.0.resize(self.0.len().max(usize::from(grid) + 1), None);
        let reach = &mut self.0[usize::from(grid)];
        *reach = Some(reach.unwrap_or(0.0).max(longest));
        TileId::new(
            grid,
            index(bounds.left, grid, width),
            index(bounds.top, grid, height),
        )
    }

    /// The cells that may hold something that touches an area.
    pub fn cells(&self, area: Rect, [width, height]: [u32; 2]) -> impl Iterator<Item = TileId> {
        let grids = (0..)
            .zip(&self.0)
            .filter_map(|(grid, reach)| Some((grid, (*reach)?)));
        grids.flat_map(move |(grid, reach): (u8, f64)| {
            let reach = reach.min(side(grid));
            let columns = index(area.left - reach, grid, width)..=index(area.right, grid, width);
            let rows = index(area.top - reach, grid, height)..=index(area.bottom, grid, height);
            rows.flat_map(move |row| {
                columns
                    .clone()
                    .map(move |column| TileId::new(grid, column, row))
            })
        })
    }

    /// The area within which a cell's things lie, as far as they are on the map.
    pub fn area_of(&self, cell: TileId) -> Rect {
        let side = side(cell.level);
        let reach = self
            .0
            .get(usize::from(cell.level))
            .copied()
            .flatten()
            .unwrap_or(0.0);
        let [left, top] = [cell.column, cell.row].map(|index| f64::from(index) * side);
        Rect {
            left,
            top,
            right: left + side + reach,
            bottom: top + side + reach,
        }
    }

    pub(super) fn is_sound(&self) -> bool {
        self.0.len() <= GRIDS.into() && self.0.iter().flatten().all(|reach| *reach >= 0.0)
    }
}

pub(super) fn is_cell(cell: TileId) -> bool {
    cell.level < GRIDS
}
