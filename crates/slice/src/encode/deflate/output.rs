//! Writes bits, the lowest first, and a block's header.

use crate::encode::huffman;
use vastmap_core::codec::deflate::alphabet::{HEADER_ORDER, LONGEST_CODE, SYMBOLS};
use vastmap_core::codec::deflate::code::{Code, Word};

/// Repeats the last length, from 3 to 6 times.
const REPEAT: u8 = 16;
/// Repeat a length of 0, from 3 and from 11 times.
const FEW_ZEROS: u8 = 17;
const MANY_ZEROS: u8 = 18;
const LONGEST_HEADER_CODE: u8 = 7;
/// Enough for a header, a checksum and the last write.
pub(super) const HEADER_BYTES: usize = 512;

/// The bytes must have eight to spare.
pub(super) struct Output<'a> {
    bytes: &'a mut [u8],
    length: usize,
    pending: u64,
    pending_bits: u32,
}

impl<'a> Output<'a> {
    pub(super) const MOST_BITS: u32 = 56;

    /// Writes over `bytes`, which grow to `most` first.
    pub(super) fn within(bytes: &'a mut Vec<u8>, most: usize) -> Self {
        if bytes.len() < most {
            *bytes = vec![0; most];
        }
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

    /// Three at a time, since each write waits for the one before.
    #[inline(always)]
    pub(super) fn put_literals(&mut self, bytes: &[u8], words: &[Word; SYMBOLS]) {
        let (triples, rest) = bytes.as_chunks::<3>();
        for triple in triples {
            let (mut bits, mut count) = (0, 0);
            for word in triple.map(|byte| words[usize::from(byte)]) {
                bits |= u64::from(word.bits) << count;
                count += u32::from(word.length);
            }
            self.put(bits, count);
        }
        for &byte in rest {
            self.put_word(words[usize::from(byte)]);
        }
    }

    /// Ends with the checksum, and returns the stream's length.
    pub(super) fn finish(mut self, checksum: u32) -> usize {
        self.put(0, (8 - self.pending_bits) % 8);
        self.put(checksum.swap_bytes().into(), 32);
        self.length
    }

    /// Begins a zlib stream and its only block.
    pub(super) fn begin(&mut self, lengths: &[u8; SYMBOLS], distance_lengths: &[u8]) {
        let runs = runs_of(&[lengths, distance_lengths].concat());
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
        self.put(distance_lengths.len() as u64 - 1, 5);
        self.put(HEADER_ORDER.len() as u64 - 4, 4);
        for symbol in HEADER_ORDER {
            self.put(header_lengths[symbol].into(), 3);
        }
        for (symbol, times) in runs {
            self.put_word(words[usize::from(symbol)]);
            match symbol {
                REPEAT => self.put(times as u64 - 3, 2),
                FEW_ZEROS => self.put(times as u64 - 3, 3),
                MANY_ZEROS => self.put(times as u64 - 11, 7),
                _ => {}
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

/// The header's symbols, each with the number of lengths that it stands for.
fn runs_of(lengths: &[u8]) -> Vec<(u8, usize)> {
    let mut runs = Vec::new();
    for same in lengths.chunk_by(|a, b| a == b) {
        let length = same[0];
        let repeats = if length == 0 {
            same.chunks(138)
        } else {
            runs.push((length, 1));
            same[1..].chunks(6)
        };
        for times in repeats.map(<[u8]>::len) {
            match (length, times) {
                (_, ..3) => runs.extend(std::iter::repeat_n((length, 1), times)),
                (0, ..11) => runs.push((FEW_ZEROS, times)),
                (0, _) => runs.push((MANY_ZEROS, times)),
                _ => runs.push((REPEAT, times)),
            }
        }
    }
    runs
}
