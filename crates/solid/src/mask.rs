//! The tiles of a map as one endless plane, read a row at a time.

use std::ops::Range;

use crate::bits::{Bits, SIDE, Tile, for_each_run};

#[derive(Clone, Copy)]
pub struct Mask<'a> {
    pub size: [u32; 2],
    pub wrap: [bool; 2],
    /// A tile that it does not give counts as solid, so that nothing falls through ground that is still loading.
    pub tile: &'a dyn Fn(Tile) -> Option<&'a Bits>,
}

impl Mask<'_> {
    /// Puts a row's solid runs within some columns in place of `runs`, from left to right.
    pub fn runs(&self, y: i64, columns: Range<i64>, runs: &mut Vec<Range<i64>>) {
        runs.clear();
        let [width, height] = self.size.map(i64::from);
        let y = if self.wrap[1] {
            y.rem_euclid(height)
        } else {
            y
        };
        if !(0..height).contains(&y) {
            return;
        }
        let Range { mut start, end } = if self.wrap[0] {
            columns
        } else {
            columns.start.max(0)..columns.end.min(width)
        };
        let y = y as usize;
        while start < end {
            let x = start.rem_euclid(width);
            let first = x as usize % SIDE;
            let length = (end - start).min(width - x).min((SIDE - first) as i64);
            let shift = start - first as i64;
            let mut add = |run: Range<usize>| match runs.last_mut() {
                Some(last) if last.end == shift + run.start as i64 => {
                    last.end = shift + run.end as i64
                }
                _ => runs.push(shift + run.start as i64..shift + run.end as i64),
            };
            let part = first..first + length as usize;
            match (self.tile)([x as usize / SIDE, y / SIDE].map(|index| index as u32)) {
                Some(bits) => for_each_run(&bits.0[y % SIDE], part, add),
                None => add(part),
            }
            start += length;
        }
    }

    pub fn is_solid(&self, [x, y]: [i64; 2]) -> bool {
        let on_map = |axis: usize, at: i64| {
            let side = i64::from(self.size[axis]);
            (self.wrap[axis] || (0..side).contains(&at)).then(|| at.rem_euclid(side) as usize)
        };
        let Some((x, y)) = on_map(0, x).zip(on_map(1, y)) else {
            return false;
        };
        (self.tile)([(x / SIDE) as u32, (y / SIDE) as u32])
            .is_none_or(|bits| bits.get(x % SIDE, y % SIDE))
    }
}
