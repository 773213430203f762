//! The pixels on whose centres a round body does not fit.

use fearless_simd::{Simd, SimdBase, u64x4};
use vastmap_core::with_vectors;

use crate::bits::{Bits, SIDE, WORDS};

pub const LARGEST_RADIUS: f64 = 128.0;
const LANES: usize = 4;

/// A radius, as far as it matters to which centres are free: the square of its diameter, rounded up.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Clearance(u32);

impl Clearance {
    pub(crate) fn new(radius: f64) -> Self {
        Self(((4.0 * radius * radius).ceil() as u32).max(1))
    }

    /// How many pixels to its side a solid one is in the way, when it is so many rows away. `None` if it never is.
    fn reach_at(self, rows: u32) -> Option<u32> {
        let gap = (2 * rows).saturating_sub(1);
        let room = self.0.checked_sub(gap * gap + 1)?;
        Some(room.isqrt().div_ceil(2))
    }

    pub(crate) fn reach(self) -> u32 {
        self.reach_at(0).unwrap_or(0)
    }

    /// `around` is a tile with its eight neighbours, row by row.
    pub(crate) fn erode(self, around: [&Bits; 9]) -> Bits {
        let level = fearless_simd::Level::new();
        match self.reach() {
            ..=64 => {
                with_vectors!(level, simd => self.erode_with::<_, { WORDS + 2 }>(simd, around))
            }
            _ => with_vectors!(level, simd => self.erode_with::<_, { WORDS + 4 }>(simd, around)),
        }
    }

    /// It works on so many columns of words, of which the tile's own are in the middle, and on a few rows at once.
    #[inline(always)]
    fn erode_with<S: Simd, const COLUMNS: usize>(self, simd: S, around: [&Bits; 9]) -> Bits {
        let (reach, margin) = (self.reach() as usize, (COLUMNS - WORDS) / 2);
        let source: [Vec<u64>; COLUMNS] = std::array::from_fn(|column| {
            let word = WORDS - margin + column;
            let [above, own, below] = [0, 3, 6].map(|row| &around[row + word / WORDS].0);
            let mut words = Vec::with_capacity(SIDE + 2 * reach);
            for rows in [&above[SIDE - reach..], own, &below[..reach]] {
                words.extend(rows.iter().map(|row| row[word % WORDS]));
            }
            words
        });
        let reach_at = |rows: usize| self.reach_at(rows as u32).unwrap_or(0);
        let widenings: Vec<u32> = (0..=reach)
            .map(|rows| reach_at(rows) - reach_at(rows + 1))
            .collect();
        let mut eroded = Bits::CLEAR;
        for (top, strip) in (0..)
            .step_by(LANES)
            .zip(eroded.0.as_chunks_mut::<LANES>().0)
        {
            // The rows that reach furthest go in first, so that they are widened most often.
            let mut closed = [u64x4::splat(simd, 0); COLUMNS];
            for (rows, times) in widenings.iter().enumerate() {
                for (closed, source) in closed.iter_mut().zip(&source) {
                    *closed |= u64x4::from_slice(simd, &source[top + reach - rows..][..LANES])
                        | u64x4::from_slice(simd, &source[top + reach + rows..][..LANES]);
                }
                for _ in 0..*times {
                    closed = widened(&closed);
                }
            }
            for (lane, row) in strip.iter_mut().enumerate() {
                *row = std::array::from_fn(|word| closed[margin + word][lane]);
            }
        }
        eroded
    }
}

/// By a pixel to each side.
#[inline(always)]
fn widened<S: Simd, const COLUMNS: usize>(columns: &[u64x4<S>; COLUMNS]) -> [u64x4<S>; COLUMNS] {
    let mut wider = *columns;
    for (column, wider) in wider.iter_mut().enumerate() {
        // What comes round from the other end stays within the margin.
        let [left, own, right] = [
            columns[(column + COLUMNS - 1) % COLUMNS],
            columns[column],
            columns[(column + 1) % COLUMNS],
        ];
        *wider |= own << 1 | own >> 1 | left >> 63 | right << 63;
    }
    wider
}
