//! Turns 16 rows of pixels into vectors that hold one pixel of each, so that each lane can work along its own row.
//!
//! Here and in the kernels, steps are repeated by loops: each written-out call is inlined apart, and slows the build.

use fearless_simd::{mask64x8, prelude::*, u8x16, u8x64, u64x8};

/// The pixels that are read from a row at once.
pub const STEPS: usize = 4;
/// From four RGB pixels to a word each, and back.
const SPREAD: [u8; 16] = [0, 1, 2, 2, 3, 4, 5, 5, 6, 7, 8, 8, 9, 10, 11, 11];
const GATHER: [u8; 16] = [0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0];
const AS_THEY_ARE: [u8; 16] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];

/// Sixteen rows of RGB or RGBA that start `pitch` bytes apart.
#[derive(Clone, Copy)]
pub struct Lanes<S: Simd> {
    simd: S,
    pitch: usize,
    spread: u8x16<S>,
    gather: u8x16<S>,
}

impl<S: Simd> Lanes<S> {
    #[inline(always)]
    pub fn new(simd: S, channels: usize, pitch: usize) -> Self {
        let [spread, gather] = match channels {
            3 => [SPREAD, GATHER],
            _ => [AS_THEY_ARE; 2],
        };
        Self {
            simd,
            pitch,
            spread: u8x16::load_array(simd, spread),
            gather: u8x16::load_array(simd, gather),
        }
    }

    /// The first four pixels of one row. The fourth byte of an RGB pixel means nothing.
    #[inline(always)]
    pub fn words(self, row: &[u8]) -> u8x16<S> {
        u8x16::from_slice(self.simd, &row[..16]).swizzle_dyn(self.spread)
    }

    /// The first four pixels of every row.
    #[inline(always)]
    pub fn load(self, rows: &[u8]) -> [u8x64<S>; STEPS] {
        let mut vectors = [u8x64::splat(self.simd, 0); STEPS];
        for (first, vector) in vectors.iter_mut().enumerate() {
            let mut blocks = [self.spread; 4];
            for (index, block) in blocks.iter_mut().enumerate() {
                *block = self.words(&rows[(first + 4 * index) * self.pitch..]);
            }
            let [a, b, c, d] = blocks;
            *vector = a.combine(b).combine(c.combine(d));
        }
        transpose(self.simd, vectors)
    }

    /// Undoes [`load`](Self::load). After each four RGB pixels it spoils four bytes.
    #[inline(always)]
    pub fn store(self, pixels: [u8x64<S>; STEPS], rows: &mut [u8]) {
        for (first, vector) in transpose(self.simd, pixels).into_iter().enumerate() {
            let (front, back) = vector.split();
            let (a, b) = front.split();
            let (c, d) = back.split();
            for (index, block) in [a, b, c, d].into_iter().enumerate() {
                let row = &mut rows[(first + 4 * index) * self.pitch..];
                block.swizzle_dyn(self.gather).store_slice(&mut row[..16]);
            }
        }
    }
}

/// Transposes the 4×4 words in each 16-byte block of four vectors.
#[inline(always)]
fn transpose<S: Simd>(simd: S, vectors: [u8x64<S>; 4]) -> [u8x64<S>; 4] {
    let [a, b, c, d] = vectors;
    let mut words: [u64x8<S>; 4] = [a.bitcast(), b.bitcast(), c.bitcast(), d.bitcast()];
    for first in [0, 2] {
        [words[first], words[first + 1]] = exchange_words(words[first], words[first + 1]);
    }
    for first in [0, 1] {
        [words[first], words[first + 2]] = exchange_halves(simd, words[first], words[first + 2]);
    }
    let [a, b, c, d] = words;
    [a.bitcast(), b.bitcast(), c.bitcast(), d.bitcast()]
}

/// Each odd word of `a` changes places with the even one before it in `b`.
#[inline(always)]
fn exchange_words<S: Simd>(a: u64x8<S>, b: u64x8<S>) -> [u64x8<S>; 2] {
    const EVEN: u64 = 0xFFFF_FFFF;
    [(a & EVEN) | (b << 32), (a >> 32) | (b & !EVEN)]
}

/// In each block, the second half of `a` changes places with the first of `b`.
#[inline(always)]
fn exchange_halves<S: Simd>(simd: S, a: u64x8<S>, b: u64x8<S>) -> [u64x8<S>; 2] {
    let is_first = mask64x8::from_bitmask(simd, 0b0101_0101);
    let inner = a.slide_within_blocks::<1>(b);
    [is_first.select(a, inner), is_first.select(inner, b)]
}
