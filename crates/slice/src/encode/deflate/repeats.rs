//! Deflates rows that are mostly repeats, as those of pixel art and of a palette's indices are.

use std::sync::LazyLock;

use fearless_simd::Level;

use super::matcher::{Matcher, SLACK, Sequence};
use super::output::{HEADER_BYTES, Output, words_of};
use crate::encode::huffman;
use vastmap_core::base::simd::vectorized;
use vastmap_core::codec::deflate::alphabet::{
    DISTANCES, END_OF_BLOCK, FIRST_LENGTH, LONGEST_CODE, LONGEST_MATCH, SYMBOLS, distances_of,
    lengths_of,
};
use vastmap_core::codec::deflate::code::Word;

pub(crate) struct RepeatCoder {
    level: Level,
    matcher: Box<Matcher>,
    sequences: Vec<Sequence>,
    stream: Vec<u8>,
}

/// A length or a distance as deflate writes it: a symbol, and the bits that follow.
#[derive(Clone, Copy, Default)]
pub(super) struct Coded {
    pub(super) symbol: u16,
    pub(super) extra: u16,
    pub(super) extra_bits: u8,
}

pub(super) static LENGTHS: LazyLock<[Coded; LONGEST_MATCH + 1]> = LazyLock::new(|| {
    let mut table = [Coded::default(); _];
    for symbol in FIRST_LENGTH..SYMBOLS {
        let span = lengths_of(symbol).expect("these symbols are lengths");
        for (extra, entry) in (0..1 << span.extra_bits).zip(&mut table[span.base.into()..]) {
            *entry = Coded {
                symbol: symbol as u16,
                extra,
                extra_bits: span.extra_bits,
            };
        }
    }
    table
});

impl Coded {
    /// Each power of two has two symbols.
    #[inline(always)]
    fn of_distance(distance: u16) -> Self {
        let back = distance - 1;
        let extra_bits = (back | 2).ilog2() as u16 - 1;
        let coded = Self {
            symbol: 2 * extra_bits + (back >> extra_bits),
            extra: back & ((1 << extra_bits) - 1),
            extra_bits: extra_bits as u8,
        };
        debug_assert!(
            distances_of(coded.symbol.into())
                .is_some_and(|span| span.base + coded.extra == distance)
        );
        coded
    }

    /// Its bits, and how many those are.
    #[inline(always)]
    pub(super) fn bits(self, words: &[Word]) -> (u64, u32) {
        let word = words[usize::from(self.symbol)];
        (
            u64::from(word.bits) | u64::from(self.extra) << word.length,
            u32::from(word.length + self.extra_bits),
        )
    }
}

impl RepeatCoder {
    pub(crate) fn new(level: Level) -> Self {
        Self {
            level,
            matcher: Matcher::new(),
            sequences: Vec::new(),
            stream: Vec::new(),
        }
    }

    /// Returns a zlib stream of `rows`, each of which is `stride` bytes: a filter's, and then pixels of 1, 3 or 4. They are left as they were.
    pub(crate) fn encode(
        &mut self,
        rows: &mut Vec<u8>,
        stride: usize,
        pixel_bytes: usize,
    ) -> &[u8] {
        let length = rows.len();
        rows.resize(length + SLACK, 0);
        self.matcher
            .find(self.level, rows, stride, pixel_bytes, &mut self.sequences);
        rows.truncate(length);

        let (counts, distance_counts) = tally(rows, &self.sequences);
        let lengths = huffman::lengths(&counts, LONGEST_CODE as u8);
        let distance_lengths = huffman::lengths(&distance_counts, LONGEST_CODE as u8);
        let mut output = Output::within(&mut self.stream, 2 * length + HEADER_BYTES);
        output.begin(&lengths, &distance_lengths);
        let (words, distance_words) = (words_of(&lengths), words_of(&distance_lengths));
        let output = vectorized(
            #[inline(always)]
            || write(rows, &self.sequences, &words, &distance_words, output),
        );
        let length = output.finish(simd_adler32::adler32(&rows.as_slice()));
        &self.stream[..length]
    }
}

fn tally(mut bytes: &[u8], sequences: &[Sequence]) -> ([u32; SYMBOLS], [u32; DISTANCES]) {
    let (mut counts, mut distances) = ([0; SYMBOLS], [0; DISTANCES]);
    counts[END_OF_BLOCK] = 1;
    // A code needs two words.
    distances[..2].fill(1);
    let lengths = &*LENGTHS;
    for sequence in sequences {
        let (literals, rest) = bytes.split_at(sequence.literals as usize);
        for &byte in literals {
            counts[usize::from(byte)] += 1;
        }
        counts[usize::from(lengths[usize::from(sequence.length)].symbol)] += 1;
        distances[usize::from(Coded::of_distance(sequence.distance).symbol)] += 1;
        bytes = &rest[sequence.length.into()..];
    }
    for &byte in bytes {
        counts[usize::from(byte)] += 1;
    }
    (counts, distances)
}

#[inline(always)]
fn write<'a>(
    mut bytes: &[u8],
    sequences: &[Sequence],
    words: &[Word; SYMBOLS],
    distance_words: &[Word; DISTANCES],
    mut output: Output<'a>,
) -> Output<'a> {
    let lengths = &*LENGTHS;
    for sequence in sequences {
        let (literals, rest) = bytes.split_at(sequence.literals as usize);
        output.put_literals(literals, words);
        let (length, length_bits) = lengths[usize::from(sequence.length)].bits(words);
        let (distance, distance_bits) = Coded::of_distance(sequence.distance).bits(distance_words);
        output.put(
            length | distance << length_bits,
            length_bits + distance_bits,
        );
        bytes = &rest[sequence.length.into()..];
    }
    output.put_literals(bytes, words);
    output.put_word(words[END_OF_BLOCK]);
    output
}
