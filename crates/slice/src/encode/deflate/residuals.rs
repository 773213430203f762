//! Deflates what is left of a painted picture after prediction: small numbers, and runs of zeros.
//!
//! It searches for no repeats. Each tile gets a Huffman code of its own, from a sample, and bytes are looked up in pairs.

use super::output::{HEADER_BYTES, Output, words_of};
use super::repeats::{Coded, LENGTHS};
use crate::encode::huffman;
use vastmap_core::base::simd::vectorized;
use vastmap_core::codec::deflate::alphabet::{END_OF_BLOCK, LONGEST_CODE, SYMBOLS};
use vastmap_core::codec::deflate::code::Word;

/// Runs of zeros are found in groups of this many bytes, and a match covers at most so many groups.
const GROUP: usize = 16;
const LONGEST_RUN: usize = 16;
/// The sample is one stretch of groups in every few, more in a small tile, at a stride that lines up with no rows.
const SAMPLED_GROUPS: usize = 17;
const SAMPLE_STRIDE: usize = 271;
/// How much more a sampled symbol weighs than one that the sample missed.
const SEEN: u32 = 4;
/// Pairs are tabled for bytes within this of zero.
const REACH: u8 = 48;
const LONGEST_PAIR: u32 = 24;
/// The length of a pair that is not tabled, which fits in no write.
const NOT_TABLED: u32 = Output::MOST_BITS + 1;
/// Only distance 1 is used. The second word fills the code, as some decoders demand.
const DISTANCE_LENGTHS: [u8; 2] = [1, 1];

pub(crate) struct ResidualCoder {
    /// For two bytes: their words' bits, above a byte for the length of those.
    pairs: Box<[u32; 1 << 16]>,
    stream: Vec<u8>,
}

/// Takes the bytes as they are coded.
trait Tokens {
    fn literals(&mut self, group: &[u8; GROUP]);
    fn zeros(&mut self, groups: usize);
}

struct Tally([u32; SYMBOLS]);

struct Writer<'a> {
    output: Output<'a>,
    words: &'a [Word; SYMBOLS],
    pairs: &'a [u32; 1 << 16],
}

impl ResidualCoder {
    pub(crate) fn new() -> Self {
        let pairs = vec![NOT_TABLED; 1 << 16].try_into();
        Self {
            pairs: pairs.expect("the lengths are equal"),
            stream: Vec::new(),
        }
    }

    /// Returns a zlib stream.
    pub(crate) fn encode(&mut self, bytes: &[u8]) -> &[u8] {
        let (groups, rest) = bytes.as_chunks::<GROUP>();
        let mut tally = Tally([1; SYMBOLS]);
        for stretch in groups.chunks(SAMPLE_STRIDE.min(SAMPLED_GROUPS + groups.len() / 32)) {
            scan(&stretch[..stretch.len().min(SAMPLED_GROUPS)], &mut tally);
        }
        let lengths = huffman::lengths(&tally.0, LONGEST_CODE as u8);
        let words = words_of(&lengths);

        let mut output = Output::within(&mut self.stream, 2 * bytes.len() + HEADER_BYTES);
        output.begin(&lengths, &DISTANCE_LENGTHS);
        let pairs = &mut *self.pairs;
        let output = vectorized(
            #[inline(always)]
            || {
                table_pairs(&words, pairs);
                let mut writer = Writer {
                    output,
                    words: &words,
                    pairs,
                };
                scan(groups, &mut writer);
                writer.output.put_literals(rest, &words);
                writer.output.put_word(words[END_OF_BLOCK]);
                writer.output
            },
        );
        let length = output.finish(simd_adler32::adler32(&bytes));
        &self.stream[..length]
    }
}

#[inline(always)]
fn table_pairs(words: &[Word; SYMBOLS], pairs: &mut [u32; 1 << 16]) {
    let near_zero = [
        0..usize::from(REACH),
        usize::from(REACH.wrapping_neg())..256,
    ];
    let bits: [u32; 256] = std::array::from_fn(|byte| words[byte].bits.into());
    let lengths: [u32; 256] = std::array::from_fn(|byte| words[byte].length.into());
    for second in near_zero.clone().into_iter().flatten() {
        let row = &mut pairs.as_chunks_mut::<256>().0[second];
        for firsts in near_zero.clone() {
            for first in firsts {
                let length = lengths[first] + lengths[second];
                let both = bits[first] | bits[second] << lengths[first];
                row[first] = if length <= LONGEST_PAIR {
                    both << 8 | length
                } else {
                    NOT_TABLED
                };
            }
        }
    }
}

#[inline(always)]
fn scan(mut groups: &[[u8; GROUP]], tokens: &mut impl Tokens) {
    const ZEROS: [u8; GROUP] = [0; GROUP];
    while let [group, rest @ ..] = groups {
        if *group == ZEROS {
            let zeros = groups.iter().take(LONGEST_RUN);
            let count = zeros.take_while(|group| **group == ZEROS).count();
            tokens.zeros(count);
            groups = &groups[count..];
        } else {
            tokens.literals(group);
            groups = rest;
        }
    }
}

/// A run of zeros is one literal, and a match at distance 1 for the others.
#[inline(always)]
fn match_of_zeros(groups: usize) -> Coded {
    LENGTHS[groups * GROUP - 1]
}

impl Tokens for Tally {
    #[inline(always)]
    fn literals(&mut self, group: &[u8; GROUP]) {
        for &byte in group {
            self.0[usize::from(byte)] += SEEN;
        }
    }

    fn zeros(&mut self, groups: usize) {
        self.0[0] += SEEN;
        self.0[usize::from(match_of_zeros(groups).symbol)] += SEEN;
    }
}

impl Tokens for Writer<'_> {
    #[inline(always)]
    fn literals(&mut self, group: &[u8; GROUP]) {
        for half in group.as_chunks::<8>().0 {
            let mut bits = 0;
            let mut count = 0;
            for &pair in half.as_chunks::<2>().0 {
                let entry = self.pairs[usize::from(u16::from_le_bytes(pair))];
                bits |= u64::from(entry >> 8).wrapping_shl(count);
                // The bits above the lowest byte add up to nonsense, and a shift ignores them.
                count = count.wrapping_add(entry);
            }
            count &= 0xFF;
            if count <= Output::MOST_BITS {
                self.output.put(bits, count);
            } else {
                self.output.put_literals(half, self.words);
            }
        }
    }

    #[inline(always)]
    fn zeros(&mut self, groups: usize) {
        let (bits, count) = match_of_zeros(groups).bits(self.words);
        self.output.put_word(self.words[0]);
        // The word for distance 1 is a single 0.
        self.output.put(bits, count + 1);
    }
}
