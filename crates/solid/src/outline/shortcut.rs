//! Leaves bends out of valid rings, in Douglas and Peucker's way.
//!
//! A shortcut is taken only if no other bend of any ring lies about as near to it as those that it leaves out. Then none is between it
//! and the sides that it replaces, so no two sides come to cross.

use super::straighten::Bend;
use super::trace::Corner;
use crate::{Point, offset_from};

/// How far a shortcut may be from the pixels' corners that it passes.
const TOLERANCE: f64 = 0.95;
const CELL_SIDE: f64 = 16.0;

/// A row and a column.
type Cell = [i32; 2];

pub(super) struct Rings<'a> {
    rings: Vec<(&'a [Corner], Vec<Bend>)>,
    /// Each bend's cell, ring and index, in order.
    index: Vec<(Cell, u32, u32)>,
}

impl<'a> Rings<'a> {
    pub(super) fn new(rings: Vec<(&'a [Corner], Vec<Bend>)>) -> Self {
        let mut index = Vec::new();
        for (ring, (_, bends)) in (0..).zip(&rings) {
            index.extend(
                (0..)
                    .zip(bends)
                    .map(|(number, bend)| (cell_of(bend.at, 0.0), ring, number)),
            );
        }
        index.sort_unstable_by_key(|(cell, ..)| *cell);
        Self { rings, index }
    }

    pub(super) fn points_of(&self, ring: usize) -> Vec<Point> {
        let bends = &self.rings[ring].1;
        let mut fixed: Vec<usize> = (0..bends.len())
            .filter(|index| *index == 0 || bends[*index].is_required)
            .collect();
        fixed.push(bends.len());
        let mut waiting: Vec<[usize; 2]> = fixed.array_windows().rev().copied().collect();
        let mut points = Vec::new();
        while let Some([first, last]) = waiting.pop() {
            let [a, b] = [bends[first].at, bends[last % bends.len()].at];
            let offsets =
                (first + 1..last).map(|index| (offset_from(a, b, bends[index].at), index));
            match offsets.max_by(|a, b| a.0.total_cmp(&b.0)) {
                Some((offset, bend))
                    if offset > TOLERANCE || !self.may_cut(ring, first, last, offset) =>
                {
                    waiting.extend([[bend, last], [first, bend]])
                }
                _ => points.push(a),
            }
        }
        // Two shortcuts between the same bends leave no area, and a speck would lose much of its own.
        if points.len() < 4 {
            bends.iter().map(|bend| bend.at).collect()
        } else {
            points
        }
    }

    /// `offset` is that of the furthest bend between the two.
    fn may_cut(&self, ring: usize, first: usize, last: usize, offset: f64) -> bool {
        let (corners, bends) = &self.rings[ring];
        let [from, to] = [bends[first], bends[last % bends.len()]];
        let count = (to.corner + corners.len() - from.corner) % corners.len();
        let mut passed = (1..=count).map(|step| {
            corners[(from.corner + step) % corners.len()]
                .at
                .map(|at| at as f64)
        });
        if last - first == bends.len()
            || passed.any(|corner| offset_from(from.at, to.at, corner) > TOLERANCE)
        {
            return false;
        }
        let is_own = |other: usize, index: usize| {
            other == ring && ((first..=last).contains(&index) || index == last % bends.len())
        };
        (first..last).all(|side| {
            let mut near = self.bends_near(bends[side].at, bends[(side + 1) % bends.len()].at);
            near.all(|(other, index)| {
                is_own(other, index)
                    || offset_from(from.at, to.at, self.rings[other].1[index].at) > offset + 1e-6
            })
        })
    }

    /// The rings and indices of at least those within the tolerance of a side.
    fn bends_near(&self, a: Point, b: Point) -> impl Iterator<Item = (usize, usize)> {
        let [top, left] = cell_of([a[0].min(b[0]), a[1].min(b[1])], -TOLERANCE);
        let [bottom, right] = cell_of([a[0].max(b[0]), a[1].max(b[1])], TOLERANCE);
        (top..=bottom).flat_map(move |row| {
            let rest = &self.index[self.index.partition_point(|(cell, ..)| *cell < [row, left])..];
            rest.iter()
                .take_while(move |(cell, ..)| *cell <= [row, right])
                .map(|(_, ring, index)| (*ring as usize, *index as usize))
        })
    }
}

fn cell_of([x, y]: Point, shift: f64) -> Cell {
    [y, x].map(|at| ((at + shift) / CELL_SIDE) as i32)
}
