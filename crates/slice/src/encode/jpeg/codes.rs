//! JPEG's Huffman codes: the standard's typical ones, or those that fit a tile.

use crate::encode::huffman;

const LONGEST: u8 = 16;
pub(super) const END_OF_BLOCK: u8 = 0x00;
pub(super) const SIXTEEN_ZEROS: u8 = 0xF0;

/// Annex K's lengths for each size of a difference between two blocks' means.
const LUMA_MEANS: [u8; 12] = [2, 3, 3, 3, 3, 3, 4, 5, 6, 7, 8, 9];
const CHROMA_MEANS: [u8; 12] = [2, 2, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11];
/// Its symbols for the other coefficients, by their lengths from 2 bits on. Those that are not listed take 16.
const LUMA_DETAIL: [&[u8]; 14] = [
    &[0x01, 0x02],
    &[0x03],
    &[0x00, 0x04, 0x11],
    &[0x05, 0x12, 0x21],
    &[0x31, 0x41],
    &[0x06, 0x13, 0x51, 0x61],
    &[0x07, 0x22, 0x71],
    &[0x14, 0x32, 0x81, 0x91, 0xA1],
    &[0x08, 0x23, 0x42, 0xB1, 0xC1],
    &[0x15, 0x52, 0xD1, 0xF0],
    &[0x24, 0x33, 0x62, 0x72],
    &[],
    &[],
    &[0x82],
];
const CHROMA_DETAIL: [&[u8]; 14] = [
    &[0x00, 0x01],
    &[0x02],
    &[0x03, 0x11],
    &[0x04, 0x05, 0x21, 0x31],
    &[0x06, 0x12, 0x41, 0x51],
    &[0x07, 0x61, 0x71],
    &[0x13, 0x22, 0x32, 0x81],
    &[0x08, 0x14, 0x42, 0x91, 0xA1, 0xB1, 0xC1],
    &[0x09, 0x23, 0x33, 0x52, 0xF0],
    &[0x15, 0x62, 0x72, 0xD1],
    &[0x0A, 0x16, 0x24, 0x34],
    &[],
    &[0xE1],
    &[0x25, 0xF1],
];

/// For luma and for chroma: one for the means, and one for the other coefficients.
pub(super) type ByTable<T> = [[T; 2]; 2];

/// A symbol is the number of zeros before a coefficient, above four bits for the coefficient's size.
#[derive(Clone)]
pub(super) struct Code {
    /// Each symbol's word with room after it for the coefficient's bits, and the length of the two.
    pub(super) words: [(u32, u32); 256],
    /// As a file gives it: the number of words of each length, and then the symbols.
    pub(super) description: Vec<u8>,
}

impl Code {
    pub(super) fn typical() -> ByTable<Self> {
        [
            [Self::new(&LUMA_MEANS), Self::of_listed(LUMA_DETAIL)],
            [Self::new(&CHROMA_MEANS), Self::of_listed(CHROMA_DETAIL)],
        ]
    }

    pub(super) fn fitted(counts: &[u32; 256]) -> Self {
        // No word may be all ones, so a symbol that does not exist takes some of the code.
        const SPARE: usize = 255;
        let mut counts = *counts;
        counts[SPARE] = 1;
        Self::new(&huffman::lengths(&counts, LONGEST)[..SPARE])
    }

    fn of_listed(listed: [&[u8]; 14]) -> Self {
        let mut lengths = [0; 256];
        for with_zeros in lengths.as_chunks_mut::<16>().0 {
            with_zeros[1..=10].fill(LONGEST);
        }
        for (length, symbols) in (2..).zip(listed) {
            for &symbol in symbols {
                lengths[usize::from(symbol)] = length;
            }
        }
        Self::new(&lengths)
    }

    fn new(lengths: &[u8]) -> Self {
        let mut words = [(0, 0); 256];
        let mut description = vec![0; LONGEST.into()];
        let mut next = 0;
        for length in 1..=LONGEST {
            for symbol in (0..lengths.len()).filter(|symbol| lengths[*symbol] == length) {
                let size = symbol as u32 % 16;
                words[symbol] = (next << size, u32::from(length) + size);
                description[usize::from(length) - 1] += 1;
                description.push(symbol as u8);
                next += 1;
            }
            next *= 2;
        }
        Self { words, description }
    }
}
