//! Tables that say, for the next few bits, all that they decode to.

use std::io;

use super::alphabet::{END_OF_BLOCK, FIRST_LENGTH, LONGEST_CODE, distances_of, lengths_of};
use super::code::{Code, Word};
use super::header::{Lengths, bad_code};

const STEP_BITS: usize = 11;
const DISTANCE_BITS: usize = 9;
const MOST_LITERALS: u8 = 4;
/// A block in which fewer than one symbol in this many is a match has rare matches.
const RARE: u32 = 16;

/// A few literals, and then perhaps a match. One of no bits stands for a word that is not in the table.
#[derive(Clone, Copy, Default)]
#[repr(C, align(8))]
pub(super) struct Step {
    pub(super) bits: u8,
    pub(super) literal_count: u8,
    /// 0 without a match.
    pub(super) match_length: u16,
    /// The first is the lowest.
    pub(super) literals: u32,
}

/// A distance's word, packed so that one instruction chooses between two.
#[derive(Clone, Copy, Default)]
pub(super) struct Distance(u32);

impl Distance {
    /// What a step without a match copies nothing from. It is far enough for the bytes there to be written long since.
    pub(super) const NONE: Self = Self(256 << 16);

    pub(super) fn new(word: Word) -> Option<Self> {
        let span = distances_of(word.symbol.into())?;
        let bits = word.length + span.extra_bits;
        Some(Self(
            u32::from(span.base) << 16 | u32::from(word.length) << 8 | u32::from(bits),
        ))
    }

    /// The word's and those that follow it.
    #[inline(always)]
    pub(super) fn bits(self) -> u8 {
        self.0 as u8
    }

    /// The distance that `register` starts with, or 0 if its word is not in the table.
    #[inline(always)]
    pub(super) fn value(self, register: u64) -> usize {
        let own_bits = register & ((1 << self.bits()) - 1);
        (self.0 >> 16) as usize + (own_bits >> (self.0 >> 8) as u8) as usize
    }
}

pub(super) struct Tables {
    /// The table for n bits starts at 2^n. Each is made from the smaller ones, and only the largest is looked up.
    steps: Box<[Step; 2 << STEP_BITS]>,
    distances: Box<[Distance; 1 << DISTANCE_BITS]>,
}

/// A block's codes, for the words that are not in the tables.
pub(super) struct Codes {
    pub(super) symbols: Code,
    pub(super) distances: Code,
    pub(super) has_rare_matches: bool,
}

impl Codes {
    pub(super) fn new(lengths: &Lengths) -> io::Result<Self> {
        let of_matches = lengths.of_symbols()[FIRST_LENGTH..].iter();
        let used = of_matches.filter(|length| **length > 0);
        let share: u32 = used.map(|length| 1 << LONGEST_CODE >> length).sum();
        Ok(Self {
            symbols: Code::new(lengths.of_symbols()).ok_or_else(bad_code)?,
            distances: Code::new(lengths.of_distances()).ok_or_else(bad_code)?,
            has_rare_matches: share * RARE < 1 << LONGEST_CODE,
        })
    }
}

impl Tables {
    pub(super) fn new() -> Self {
        Self {
            steps: Box::new([Step::default(); _]),
            distances: Box::new([Distance::default(); _]),
        }
    }

    #[inline(always)]
    pub(super) fn step(&self, register: u64) -> &Step {
        &self.steps[(1 << STEP_BITS) + register as usize % (1 << STEP_BITS)]
    }

    #[inline(always)]
    pub(super) fn distance(&self, register: u64) -> Distance {
        self.distances[register as usize % (1 << DISTANCE_BITS)]
    }

    pub(super) fn fill(&mut self, codes: &Codes, lengths: &Lengths) {
        self.distances.fill(Distance::default());
        for &word in codes.distances.words_up_to(DISTANCE_BITS) {
            let distance = Distance::new(word).unwrap_or_default();
            ending_in(&mut *self.distances, word.bits, word.length)
                .for_each(|entry| *entry = distance);
        }

        let shortest = lengths.of_symbols()[..END_OF_BLOCK]
            .iter()
            .filter(|length| **length > 0)
            .min();
        let left_by_a_literal =
            STEP_BITS.saturating_sub(shortest.map_or(STEP_BITS, |n| usize::from(*n)));
        for width in (1..=left_by_a_literal).chain([STEP_BITS]) {
            self.fill_steps(width, &codes.symbols, lengths.of_symbols());
        }
    }

    fn fill_steps(&mut self, width: usize, code: &Code, lengths: &[u8]) {
        let (smaller, table) = self.steps[..2 << width].split_at_mut(1 << width);
        table.fill(Step::default());
        for &word in code.words_up_to(width) {
            let bits_left = width - usize::from(word.length);
            match usize::from(word.symbol) {
                0..END_OF_BLOCK => {
                    let rests = &smaller[1 << bits_left..2 << bits_left];
                    for (step, rest) in ending_in(table, word.bits, word.length).zip(rests) {
                        *step = rest.after(word, lengths);
                    }
                }
                END_OF_BLOCK => {}
                _ => fill_matches(table, word, bits_left),
            }
        }
    }
}

/// The entries whose index has these lowest bits.
fn ending_in<T>(table: &mut [T], bits: u16, count: u8) -> impl Iterator<Item = &mut T> {
    table[bits.into()..].iter_mut().step_by(1 << count)
}

fn fill_matches(table: &mut [Step], word: Word, bits_left: usize) {
    let span = lengths_of(word.symbol.into());
    let Some(span) = span.filter(|span| usize::from(span.extra_bits) <= bits_left) else {
        return;
    };
    for (extra, step) in (0..).zip(ending_in(table, word.bits, word.length)) {
        *step = Step {
            bits: word.length + span.extra_bits,
            match_length: span.base + (extra & ((1 << span.extra_bits) - 1)),
            ..Step::default()
        };
    }
}

impl Step {
    /// This step with a literal in front.
    #[inline(always)]
    fn after(mut self, literal: Word, lengths: &[u8]) -> Self {
        if self.literal_count == MOST_LITERALS {
            let kept = &self.literals.to_le_bytes()[..usize::from(MOST_LITERALS) - 1];
            self.bits = kept.iter().map(|byte| lengths[usize::from(*byte)]).sum();
            self.literal_count -= 1;
            self.match_length = 0;
        }
        Self {
            bits: self.bits + literal.length,
            literal_count: self.literal_count + 1,
            match_length: self.match_length,
            literals: self.literals << 8 | u32::from(literal.symbol),
        }
    }
}
