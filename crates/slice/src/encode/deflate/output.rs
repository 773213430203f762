//! Writes bits, the lowest first, and a block's header.

use crate::encode::huffman;
use vastmap_core::codec::deflate::alphabet::{HEADER_ORDER, LONGEST_CODE, SYMBOLS};
use vastmap_core::codec::deflate::code::{Code, Word};

const REPEAT: u8 = 16;
const LONGEST_HEADER_CODE: u8 = 7;
/// Only distance 1 is used. The second word fills the code, as some decoders demand.
const DISTANCE_LENGTHS: [u8; 2] = [1, 1];

/// The bytes must have eight to spare.
pub(super) struct Output<'a> {
    bytes: &'a mut [u8],
    length: usize,
    pending: u64,
    pending_bits: u32,
}

impl<'a> Output<'a> {
    pub(super) const MOST_BITS: u32 = 56;

    pub(super) fn new(bytes: &'a mut [u8]) -> Self {
        Self {
            bytes,
            length: 0,
            pending: 0,
            pending_bits: 0,
        }
    }

    #[inline(always)]
    pub(super) fn put(&mut self, bits: u64, count: u32) {
        self.pending |= bits << self.pending_bits;
        self.pending_bits += count;
        self.bytes[self.length..self.length + 8].copy_from_slice(&self.pending.to_le_bytes());
        self.length += self.pending_bits as usize / 8;
        self.pending >>= self.pending_bits & !7;
        self.pending_bits %= 8;
    }

    #[inline(always)]
    pub(super) fn put_word(&mut self, word: Word) {
        self.put(word.bits.into(), word.length.into());
    }

    /// Ends with the checksum, and returns the stream's length.
    pub(super) fn finish(mut self, checksum: u32) -> usize {
        self.put(0, (8 - self.pending_bits) % 8);
        self.put(checksum.swap_bytes().into(), 32);
        self.length
    }

    /// Begins a zlib stream and its only block, in which every symbol has a length.
    pub(super) fn begin(&mut self, lengths: &[u8; SYMBOLS]) {
        let runs = runs_of(&[lengths.as_slice(), &DISTANCE_LENGTHS].concat());
        let mut counts = [0; HEADER_ORDER.len()];
        for (symbol, _) in &runs {
            counts[usize::from(*symbol)] += 1;
        }
        let header_lengths = huffman::lengths(&counts, LONGEST_HEADER_CODE);
        let words = words_of(&header_lengths);

        self.put(0x0178, 16);
        // The last block, with codes of its own.
        self.put(0b101, 3);
        self.put(SYMBOLS as u64 - 257, 5);
        self.put(DISTANCE_LENGTHS.len() as u64 - 1, 5);
        self.put(HEADER_ORDER.len() as u64 - 4, 4);
        for symbol in HEADER_ORDER {
            self.put(header_lengths[symbol].into(), 3);
        }
        for (symbol, times) in runs {
            self.put_word(words[usize::from(symbol)]);
            if symbol == REPEAT {
                self.put(times as u64 - 3, 2);
            }
        }
    }
}

/// Each symbol's word.
pub(super) fn words_of<const N: usize>(lengths: &[u8; N]) -> [Word; N] {
    let code = Code::new(lengths).expect("Huffman's lengths fill their code");
    let mut words = [Word::default(); N];
    for &word in code.words_up_to(LONGEST_CODE) {
        words[usize::from(word.symbol)] = word;
    }
    words
}

/// Lengths, and repeats of the last one from 3 to 6 times.
fn runs_of(lengths: &[u8]) -> Vec<(u8, usize)> {
    let mut runs = Vec::new();
    for same in lengths.chunk_by(|a, b| a == b) {
        runs.push((same[0], 1));
        for more in same[1..].chunks(6) {
            if more.len() < 3 {
                runs.extend(more.iter().map(|length| (*length, 1)));
            } else {
                runs.push((REPEAT, more.len()));
            }
        }
    }
    runs
}
