//! One tile of the mask.

use std::ops::Range;

use vastmap_core::base::error::Result;
use vastmap_core::base::simd::vectorized;

use vastmap_core::base::image::Region;

use crate::packing::{damaged, pack, unpack};

pub const SIDE: usize = vastmap_core::grid::solid_keys::SIDE as usize;
pub(crate) const WORDS: usize = SIDE / 64;

/// A column and a row of tiles.
pub type Tile = [u32; 2];
/// The leftmost pixel is the lowest bit.
pub type Row = [u64; WORDS];

#[derive(Clone, PartialEq, Eq)]
pub struct Bits(pub [Row; SIDE]);

impl Bits {
    pub const CLEAR: Self = Self([[0; WORDS]; SIDE]);

    pub fn get(&self, x: usize, y: usize) -> bool {
        self.0[y][x / 64] >> (x % 64) & 1 == 1
    }

    pub fn set(&mut self, x: usize, y: usize, is_set: bool) {
        let word = &mut self.0[y][x / 64];
        *word = *word & !(1 << (x % 64)) | u64::from(is_set) << (x % 64);
    }

    /// As it is stored: each row's difference from the one above, deflated.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let words = self.0.as_flattened();
        let above = [0; WORDS].iter().chain(words);
        let bytes: Vec<u8> = words
            .iter()
            .zip(above)
            .flat_map(|(word, above)| (word ^ above).to_le_bytes())
            .collect();
        pack(&bytes)
    }

    /// No bytes are a tile that is all open.
    pub fn from_bytes(packed: &[u8]) -> Result<Self> {
        let mut bits = Self::CLEAR;
        if packed.is_empty() {
            return Ok(bits);
        }
        let bytes = unpack(packed, size_of::<Self>())?;
        if bytes.len() != size_of::<Self>() {
            return Err(damaged());
        }
        let words = bits.0.as_flattened_mut();
        for (index, difference) in bytes.as_chunks().0.iter().enumerate() {
            let above = index.checked_sub(WORDS).map_or(0, |above| words[above]);
            words[index] = above ^ u64::from_le_bytes(*difference);
        }
        Ok(bits)
    }

    /// Sets the pixels that lie off a map of this size.
    pub(crate) fn close_edges(&mut self, tile: Tile, map_size: [u32; 2]) {
        let [width, height] =
            [0, 1].map(|axis| (map_size[axis] as usize - tile[axis] as usize * SIDE).min(SIDE));
        self.0[height..].fill([u64::MAX; WORDS]);
        if width < SIDE {
            for row in &mut self.0 {
                row[width / 64] |= u64::MAX << (width % 64);
                row[width / 64 + 1..].fill(u64::MAX);
            }
        }
    }

    pub(crate) fn transposed(&self) -> Self {
        let mut turned = Self::CLEAR;
        for (down, rows) in self.0.as_chunks::<64>().0.iter().enumerate() {
            let mut blocks = *rows;
            vectorized(
                #[inline(always)]
                || transpose_blocks(&mut blocks),
            );
            for (y, row) in blocks.iter().enumerate() {
                for (across, word) in row.iter().enumerate() {
                    turned.0[64 * across + y][down] = *word;
                }
            }
        }
        turned
    }
}

/// Transposes each square of 64 bits, by swapping ever smaller quarters.
#[inline(always)]
fn transpose_blocks(rows: &mut [Row; 64]) {
    let mut mask = u64::MAX;
    for half in [32, 16, 8, 4, 2, 1] {
        mask ^= mask << half;
        for pair in rows.chunks_exact_mut(2 * half) {
            let (upper, lower) = pair.split_at_mut(half);
            for (upper, lower) in upper
                .as_flattened_mut()
                .iter_mut()
                .zip(lower.as_flattened_mut())
            {
                let swapped = (*upper >> half ^ *lower) & mask;
                *lower ^= swapped;
                *upper ^= swapped << half;
            }
        }
    }
}

/// The bits of a word that lie in a range of the row, which must reach into it.
#[inline]
fn part_of(word: usize, range: &Range<usize>) -> u64 {
    let low = range.start.saturating_sub(64 * word);
    let high = (64 * word + 64).saturating_sub(range.end);
    u64::MAX << low & u64::MAX >> high
}

#[inline(always)]
pub(crate) fn is_clear(row: &Row, range: Range<usize>) -> bool {
    let word = range.start / 64;
    if range.end <= 64 * word + 64 {
        return row[word % WORDS] & part_of(word, &range) == 0;
    }
    (word..range.end.div_ceil(64)).all(|word| row[word] & part_of(word, &range) == 0)
}

/// Shows `visit` each run of set bits within a range.
#[inline]
pub(crate) fn for_each_run(row: &Row, range: Range<usize>, mut visit: impl FnMut(Range<usize>)) {
    let mut start = None;
    for (word, bits) in row
        .iter()
        .enumerate()
        .take(range.end.div_ceil(64))
        .skip(range.start / 64)
    {
        let bits = bits & part_of(word, &range);
        let mut edges = bits ^ (bits << 1 | u64::from(start.is_some()));
        while edges != 0 {
            let x = 64 * word + edges.trailing_zeros() as usize;
            edges &= edges - 1;
            match start.take() {
                Some(start) => visit(start..x),
                None => start = Some(x),
            }
        }
    }
    if let Some(start) = start {
        visit(start..range.end);
    }
}

pub fn tile_count(map_size: [u32; 2]) -> [u32; 2] {
    map_size.map(|side| side.div_ceil(SIDE as u32))
}

/// The tiles of a map within so many of a box of them, row by row.
pub fn tiles_around(
    [first, last]: [Tile; 2],
    reach: u32,
    map_size: [u32; 2],
) -> impl Iterator<Item = Tile> {
    let count = tile_count(map_size);
    let [columns, rows] = [0, 1]
        .map(|axis| first[axis].saturating_sub(reach)..(last[axis] + reach + 1).min(count[axis]));
    rows.flat_map(move |row| columns.clone().map(move |column| [column, row]))
}

/// The pixels of a map that a tile has.
pub fn region_of([column, row]: Tile, [width, height]: [u32; 2]) -> Region {
    let side = SIDE as u32;
    let [x, y] = [column * side, row * side];
    Region::new(x, y, side.min(width - x), side.min(height - y))
}
