//! Where each of Tiled's four orientations puts a cell, and in which order it draws them.
//!
//! Cells that are drawn one after another at one height make a *line*. A cell's *place* counts along its line.

use super::model::{Axis, Map, Parity, RenderOrder, tile_size};
use crate::scene::area::Area;
use vastmap_core::base::error::{Error, Result};

#[derive(Clone, Copy)]
pub(super) struct Geometry {
    pub(super) tile: [i64; 2],
    kind: Kind,
    /// Whether lines, and the cells of a line, are drawn from the last to the first.
    pub(super) reverses_lines: bool,
    pub(super) reverses_places: bool,
    /// Whether a cell's flags turn it by sixths.
    pub(super) is_hexagonal: bool,
}

#[derive(Clone, Copy)]
enum Kind {
    Orthogonal,
    /// With the x of the first cell's top corner.
    Isometric(i64),
    Staggered(Stagger),
}

/// Hexagons, or diamonds, which are hexagons with two sides of no length.
#[derive(Clone, Copy)]
struct Stagger {
    /// Along this axis, every other column or row is shifted.
    axis: usize,
    shifts_even: bool,
    /// From a cell to its shifted neighbour.
    step: [i64; 2],
    /// Odd sides are rounded down.
    size: [i64; 2],
}

impl Geometry {
    pub(super) fn read(map: &Map) -> Result<Self> {
        let tile = tile_size(map.tilewidth, map.tileheight)?.map(i64::from);
        let orientation = map.orientation.as_str();
        let kind = match orientation {
            "orthogonal" => Kind::Orthogonal,
            "isometric" => Kind::Isometric(map.height.0 * tile[0] / 2),
            "staggered" => Kind::Staggered(Stagger::read(map, tile, 0)?),
            "hexagonal" => Kind::Staggered(Stagger::read(map, tile, map.hexsidelength.0)?),
            "" => return Err(Error::damaged("map", "it has no orientation")),
            other => {
                return Err(Error::unsupported(format!(
                    "the orientation {} is not drawn; export the map as an image, and slice that",
                    other.escape_debug()
                )));
            }
        };
        let (reverses_places, reverses_lines) = match (kind, map.renderorder) {
            (Kind::Isometric(_), _) => (true, false),
            (Kind::Staggered(_), _) | (_, RenderOrder::RightDown) => (false, false),
            (_, RenderOrder::RightUp) => (false, true),
            (_, RenderOrder::LeftDown) => (true, false),
            (_, RenderOrder::LeftUp) => (true, true),
        };
        Ok(Self {
            tile,
            kind,
            reverses_lines,
            reverses_places,
            is_hexagonal: orientation == "hexagonal",
        })
    }

    pub(super) fn is_orthogonal(&self) -> bool {
        matches!(self.kind, Kind::Orthogonal)
    }

    pub(super) fn is_isometric(&self) -> bool {
        matches!(self.kind, Kind::Isometric(_))
    }

    /// A cell's line and place. Read row by row, the places of a line go up by one.
    pub(super) fn locate(&self, [x, y]: [i64; 2]) -> [i64; 2] {
        match self.kind {
            Kind::Isometric(_) => [x + y, y],
            Kind::Staggered(stagger) if stagger.axis == 0 => {
                [2 * y + stagger.shift(x), x.div_euclid(2)]
            }
            _ => [y, x],
        }
    }

    /// The bottom left corner of the box around a cell.
    #[inline]
    pub(super) fn anchor(&self, line: i64, place: i64) -> [i64; 2] {
        let [width, height] = self.tile;
        match self.kind {
            Kind::Orthogonal => [place * width, (line + 1) * height],
            Kind::Isometric(origin) => [
                origin + ((line - 2 * place) * width).div_euclid(2) - width / 2,
                (line * height + 1).div_euclid(2) + height,
            ],
            Kind::Staggered(stagger) => {
                let cell = match stagger.axis {
                    0 => [2 * place + stagger.shift(line), line.div_euclid(2)],
                    _ => [place, line],
                };
                let [x, y] = stagger.corner(cell);
                [x, y + stagger.size[1]]
            }
        }
    }

    /// A cell's corners, around its anchor.
    pub(super) fn cell_outline(&self) -> Vec<[f64; 2]> {
        let [width, height] = self.tile.map(|side| side as f64);
        let (size, slopes, slack) = match self.kind {
            Kind::Orthogonal => ([width, height], [0.0; 2], 0.0),
            // With an odd side the anchors are rounded, and the cells must overlap to leave no cracks.
            Kind::Isometric(_) => (
                [width, height],
                [width / 2.0, height / 2.0],
                ((self.tile[0] | self.tile[1]) & 1) as f64,
            ),
            Kind::Staggered(Stagger { step, size, .. }) => (
                size.map(|side| side as f64),
                [0, 1].map(|axis| (size[axis] - step[axis]) as f64),
                0.0,
            ),
        };
        let [left, right, top, bottom] = [-slack, size[0] + slack, -size[1] - slack, slack];
        let [across, down] = slopes.map(|slope| slope + slack);
        vec![
            [left + across, top],
            [right - across, top],
            [right, top + down],
            [right, bottom - down],
            [right - across, bottom],
            [left + across, bottom],
            [left, bottom - down],
            [left, top + down],
        ]
    }

    /// The pixels that some cells cover.
    pub(super) fn bounds(&self, cells: &Area) -> Area {
        let [width, height] = self.tile;
        let [x, y] = cells.corner();
        let [columns, rows] = cells.size();
        match self.kind {
            Kind::Orthogonal => {
                Area::new([x * width, y * height], [columns * width, rows * height])
            }
            Kind::Isometric(origin) => Area::new(
                [origin + (x - y - rows) * width / 2, (x + y) * height / 2],
                self.tile.map(|side| (columns + rows) * side / 2),
            ),
            Kind::Staggered(stagger) => stagger.bounds(cells),
        }
    }

    /// From an object's position to pixels.
    pub(super) fn project(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        let Kind::Isometric(origin) = self.kind else {
            return [x, y];
        };
        let [width, height] = self.tile.map(|side| side as f64);
        [
            origin as f64 + (x - y) / height * width / 2.0,
            (x + y) / 2.0,
        ]
    }
}

impl Stagger {
    fn read(map: &Map, tile: [i64; 2], side: i64) -> Result<Self> {
        let axis = match map.staggeraxis {
            Axis::X => 0,
            Axis::Y => 1,
        };
        let shifts_even = map.staggerindex == Parity::Even;
        if side.abs() > 1 << 16 {
            return Err(Error::damaged("map", "its hexsidelength is impossible"));
        }
        let mut sides = [0; 2];
        sides[axis] = side;
        let slopes = [0, 1].map(|axis| (tile[axis] - sides[axis]) / 2);
        Ok(Self {
            axis,
            shifts_even,
            step: [0, 1].map(|axis| slopes[axis] + sides[axis]),
            size: [0, 1].map(|axis| 2 * slopes[axis] + sides[axis]),
        })
    }

    /// 1 for a column or row that is shifted, and else 0.
    fn shift(&self, index: i64) -> i64 {
        (index & 1) ^ i64::from(self.shifts_even)
    }

    fn corner(&self, cell: [i64; 2]) -> [i64; 2] {
        let along = self.axis;
        let across = 1 - along;
        let mut corner = [0; 2];
        corner[along] = cell[along] * self.step[along];
        corner[across] =
            cell[across] * self.size[across] + self.shift(cell[along]) * self.step[across];
        corner
    }

    fn bounds(&self, cells: &Area) -> Area {
        let along = self.axis;
        let across = 1 - along;
        let count = cells.size();
        let mut corner = self.corner(cells.corner());
        let mut size = [0; 2];
        size[along] = (count[along] - 1) * self.step[along] + self.size[along];
        size[across] = count[across] * self.size[across];
        if count[along] > 1 {
            size[across] += self.step[across];
            corner[across] -= self.shift(cells.corner()[along]) * self.step[across];
        }
        Area::new(corner, size)
    }
}
