//! Pulls a way along the grid's directions into one at any angle.
//!
//! A line between two centres is clear if a square of one pixel that follows it overlaps no closed pixel. Every point of it then lies
//! between free centres, and is as far from the walls as the nearest of those.

use std::cell::Cell as Memo;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::field::Field;
use super::{Cell, center_of};
use crate::bits::{SIDE, Tile, is_clear};
use crate::{Point, distance};

/// A line is not stretched further than this, since each try reads all of it again.
const LONGEST_LINE: u32 = 2048;

pub(super) struct Smoother<'a> {
    fields: &'a FxHashMap<Tile, Arc<Field>>,
    last: Memo<(Tile, Option<&'a Field>)>,
}

impl<'a> Smoother<'a> {
    /// A tile that is not among the fields counts as closed.
    pub(super) fn new(fields: &'a FxHashMap<Tile, Arc<Field>>) -> Self {
        Self {
            fields,
            last: Memo::new(([u32::MAX; 2], None)),
        }
    }

    /// `from` and `to` lie beside the first and the last cell.
    pub(super) fn finish(&self, cells: Vec<Cell>, from: Point, to: Point) -> Vec<Point> {
        let mut cells = self.pull(&cells);
        let mut has_moved = false;
        for index in 1..cells.len().saturating_sub(1) {
            let [before, bend, after] = [cells[index - 1], cells[index], cells[index + 1]];
            if !self.is_tight(before, bend, after) {
                cells[index] = self.slip(after, self.slip(before, bend, after), before);
                has_moved = true;
            }
        }
        if has_moved {
            cells = self.pull(&cells);
        }
        let mut points = vec![from];
        points.extend(cells.into_iter().map(center_of));
        points.push(to);
        points.dedup();
        if points.len() > 2
            && from.map(f64::fract) != [0.5; 2]
            && self.is_clear_between(from, points[2])
        {
            points.remove(1);
        }
        if points.len() > 2
            && to.map(f64::fract) != [0.5; 2]
            && self.is_clear_between(points[points.len() - 3], to)
        {
            points.remove(points.len() - 2);
        }
        if points.len() == 1 {
            points.push(to);
        }
        points
    }

    /// Leaves out each corner whose neighbours see each other.
    fn pull(&self, cells: &[Cell]) -> Vec<Cell> {
        let mut pulled: Vec<Cell> = Vec::new();
        let sees = |a: Cell, b: Cell| {
            a[0].abs_diff(b[0]).max(a[1].abs_diff(b[1])) <= LONGEST_LINE && self.is_clear(a, b)
        };
        // Each try reads its whole line, so a line that keeps growing does so in ever longer strides.
        let (mut index, mut stride) = (0, 0);
        while index < cells.len() {
            let ahead = (index + stride).min(cells.len() - 1);
            if let [.., anchor, _] = pulled[..]
                && ahead > index
            {
                if sees(cells[ahead], anchor) {
                    (index, stride) = (ahead, 2 * stride);
                } else {
                    stride /= 4;
                    continue;
                }
                pulled.pop();
            }
            let before = pulled.len();
            while let [.., anchor, _] = pulled[..]
                && sees(cells[index], anchor)
            {
                pulled.pop();
            }
            stride = if pulled.len() < before {
                stride + 1
            } else {
                stride
            };
            pulled.push(cells[index]);
            index += 1;
        }
        pulled
    }

    /// Moves a bend towards its next corner, as far as the other one still sees it.
    fn slip(&self, fixed: Cell, mut bend: Cell, next: Cell) -> Cell {
        let mut limit = next;
        while bend[0].abs_diff(limit[0]).max(bend[1].abs_diff(limit[1])) > 2 {
            let middle = [bend[0].midpoint(limit[0]), bend[1].midpoint(limit[1])];
            if self.is_clear(fixed, middle) && self.is_clear(middle, next) {
                bend = middle;
            } else {
                limit = middle;
            }
        }
        bend
    }

    /// Whether a wall touches a bend on its inner side.
    fn is_tight(&self, before: Cell, bend: Cell, after: Cell) -> bool {
        let [a, b] = [before, after].map(|end| {
            [0, 1].map(|axis| {
                (f64::from(end[axis]) - f64::from(bend[axis]))
                    / distance(center_of(end), center_of(bend))
            })
        });
        let steps = [
            [-1, -1],
            [0, -1],
            [1, -1],
            [-1, 0],
            [1, 0],
            [-1, 1],
            [0, 1],
            [1, 1],
        ];
        let mut inner = steps
            .into_iter()
            .filter(|[x, y]| f64::from(*x) * (a[0] + b[0]) + f64::from(*y) * (a[1] + b[1]) > 0.0);
        inner.any(|[x, y]| {
            bend[0]
                .checked_add_signed(x)
                .zip(bend[1].checked_add_signed(y))
                .is_none_or(|(x, y)| !self.is_open(0, y, x, x))
        })
    }

    fn is_clear_between(&self, a: Point, b: Point) -> bool {
        let around = |point: Point| {
            let [columns, rows] = point.map(|at| [(at - 0.5).floor(), (at - 0.5).ceil()]);
            [[0, 0], [0, 1], [1, 0], [1, 1]].map(|[column, row]| [columns[column], rows[row]])
        };
        let is_clear = |a: Point, b: Point| {
            a.iter().chain(&b).all(|at| *at >= 0.0)
                && self.is_clear(a.map(|at| at as u32), b.map(|at| at as u32))
        };
        around(a)
            .into_iter()
            .all(|a| around(b).into_iter().all(|b| is_clear(a, b)))
    }

    pub(super) fn is_clear(&self, a: Cell, b: Cell) -> bool {
        let axis = usize::from(a[1].abs_diff(b[1]) > a[0].abs_diff(b[0]));
        let (length, lines) = (a[axis].abs_diff(b[axis]), a[1 - axis].abs_diff(b[1 - axis]));
        let towards_b = |axis: usize, by: u32| {
            if a[axis] < b[axis] {
                a[axis] + by
            } else {
                a[axis] - by
            }
        };
        // The square is in a line from when it leaves the middle of the last until it reaches that of the next.
        let (whole, part) = (length / lines.max(1), length % lines.max(1));
        let (mut entered, mut middle, mut remainder) = (0, 0, 0);
        for line in 0..lines + 1 {
            let last = std::mem::replace(&mut entered, middle);
            remainder += part;
            let carry = u32::from(remainder >= lines.max(1));
            middle += whole + carry;
            remainder -= carry * lines;
            let (from, to) = (
                towards_b(axis, last),
                towards_b(axis, (middle + u32::from(remainder > 0)).min(length)),
            );
            if !self.is_open(axis, towards_b(1 - axis, line), from.min(to), from.max(to)) {
                return false;
            }
        }
        true
    }

    /// Whether some pixels of a row or of a column are.
    #[inline(always)]
    fn is_open(&self, axis: usize, line: u32, first: u32, last: u32) -> bool {
        let side = SIDE as u32;
        let mut start = first;
        loop {
            let (index, end) = (start / side, last.min(start | (side - 1)));
            let tile = if axis == 0 {
                [index, line / side]
            } else {
                [line / side, index]
            };
            if self.last.get().0 != tile {
                self.last
                    .set((tile, self.fields.get(&tile).map(|field| &**field)));
            }
            let range = (start % side) as usize..(end % side) as usize + 1;
            let Some(field) = self.last.get().1 else {
                return false;
            };
            let is_open = is_clear(&field.closed[axis].0[(line % side) as usize], range);
            if !is_open || end == last {
                return is_open;
            }
            start = end + 1;
        }
    }
}
