//! A few tiles as one flat grid with walls around it, in which a jump along a row or a column is a search for the next set bit.

use std::sync::Arc;

use vastmap_core::base::simd::vectorized;

use super::Cell;
use super::field::Field;
use super::finder::bounds_of;
use crate::bits::{SIDE, Tile, WORDS};

/// A word of wall lies before each line, and a line of wall before the first and after the last.
const WALL: usize = 64;

/// A column and a row of the window, which begin at 0 within its walls.
pub(super) type Place = [usize; 2];

#[derive(Default)]
pub(super) struct Window {
    fields: Vec<(Tile, Arc<Field>)>,
    corner: Cell,
    pub(super) size: [usize; 2],
    /// Its rows, and its columns.
    pub(super) lines: [Lines; 2],
}

#[derive(Default)]
pub(super) struct Lines {
    /// In bits.
    pub(super) stride: usize,
    closed: Vec<u64>,
    /// Where a jump ends, backwards and forwards: at a wall, or just past the end of one beside it.
    stops: [Vec<u64>; 2],
}

impl Window {
    pub(super) fn look_at(&mut self, fields: Vec<(Tile, Arc<Field>)>) {
        let mut pairs = fields.iter().zip(&self.fields);
        if fields.len() == self.fields.len()
            && pairs.all(|(a, b)| a.0 == b.0 && Arc::ptr_eq(&a.1, &b.1))
        {
            return;
        }
        let tiles: Vec<Tile> = fields.iter().map(|(tile, _)| *tile).collect();
        let [first, last] = bounds_of(&tiles);
        self.corner = first.map(|index| index * SIDE as u32);
        self.size = [0, 1].map(|axis| (last[axis] - first[axis] + 1) as usize * SIDE);
        for (axis, lines) in self.lines.iter_mut().enumerate() {
            lines.stride = WALL + self.size[axis];
            lines.closed.clear();
            lines
                .closed
                .resize(lines.stride / 64 * (self.size[1 - axis] + 2) + 1, u64::MAX);
            for (tile, field) in &fields {
                let [along, across] =
                    [axis, 1 - axis].map(|axis| (tile[axis] - first[axis]) as usize * SIDE);
                let start = lines.index(along, across) / 64;
                for (line, row) in lines.closed[start..]
                    .chunks_mut(lines.stride / 64)
                    .zip(&field.closed[axis].0)
                {
                    line[..WORDS].copy_from_slice(row);
                }
            }
            vectorized(
                #[inline(always)]
                || lines.find_stops(),
            );
        }
        self.fields = fields;
    }

    pub(super) fn place_of(&self, cell: Cell) -> Place {
        [0, 1].map(|axis| (cell[axis] - self.corner[axis]) as usize)
    }

    pub(super) fn cell_of(&self, place: Place) -> Cell {
        [0, 1].map(|axis| self.corner[axis] + place[axis] as u32)
    }

    /// Makes every jump over a place end there. Returns what undoes that.
    pub(super) fn mark(&mut self, place: Place) -> impl FnOnce(&mut Self) + use<> {
        let before = [0, 1].map(|axis| {
            let index = self.lines[axis].index(place[axis], place[1 - axis]);
            let words = self.lines[axis].stops.each_mut().map(|stops| {
                let word = stops[index / 64];
                stops[index / 64] |= 1 << (index % 64);
                word
            });
            (index / 64, words)
        });
        move |window| {
            for (lines, (index, words)) in window.lines.iter_mut().zip(before) {
                [lines.stops[0][index], lines.stops[1][index]] = words;
            }
        }
    }
}

impl Lines {
    #[inline]
    pub(super) fn index(&self, along: usize, across: usize) -> usize {
        (across + 1) * self.stride + WALL + along
    }

    #[inline]
    pub(super) fn is_closed(&self, index: usize) -> bool {
        self.closed[index / 64] >> (index % 64) & 1 == 1
    }

    /// The next stop after an open pixel.
    #[inline(always)]
    pub(super) fn next_stop(&self, index: usize, is_forward: bool) -> usize {
        let stops = &self.stops[usize::from(is_forward)];
        let mut word = index / 64;
        if is_forward {
            let mut bits = stops[word] & (u64::MAX - 1) << (index % 64);
            while bits == 0 {
                word += 1;
                bits = stops[word];
            }
            64 * word + bits.trailing_zeros() as usize
        } else {
            let mut bits = stops[word] & !(u64::MAX << (index % 64));
            while bits == 0 {
                word -= 1;
                bits = stops[word];
            }
            64 * word + bits.ilog2() as usize
        }
    }

    #[inline(always)]
    fn find_stops(&mut self) {
        let line = self.stride / 64;
        let count = self.closed.len() - 2 * line - 2;
        let from = |start: usize| &self.closed[start..start + count];
        let (own, above, below) = (from(line + 1), from(1), from(2 * line + 1));
        let [backward, forward] = &mut self.stops;
        for stops in [&mut *backward, &mut *forward] {
            stops.resize(self.closed.len(), 0);
            stops[..=line].fill(u64::MAX);
            stops[line + 1 + count..].fill(u64::MAX);
        }
        let (stops, above_next, below_next) = (
            &mut backward[line + 1..][..count],
            from(2),
            from(2 * line + 2),
        );
        for index in 0..count {
            let past = |side: u64, next: u64| !side & (side >> 1 | next << 63);
            stops[index] = own[index]
                | past(above[index], above_next[index])
                | past(below[index], below_next[index]);
        }
        let (stops, above_last, below_last) =
            (&mut forward[line + 1..][..count], from(0), from(2 * line));
        for index in 0..count {
            let past = |side: u64, last: u64| !side & (side << 1 | last >> 63);
            stops[index] = own[index]
                | past(above[index], above_last[index])
                | past(below[index], below_last[index]);
        }
    }
}
