//! The inner loop of inflating.
//!
//! A picture's rows are short matches and literals in no order that a processor can guess, and a wrong guess costs more
//! than a match. So every step writes literals and copies a match, and either may be empty.

use std::hint::select_unpredictable;
use std::io;

use fearless_simd::{prelude::*, u8x16};

use super::alphabet::{END_OF_BLOCK, LONGEST_MATCH, lengths_of};
use super::header::bad_code;
use super::input::{Bits, invalid};
use super::steps::{Codes, Distance, Tables};

const VECTOR: usize = 16;
/// How far a step may write past the place where it begins.
pub(super) const OVERSHOOT: usize = LONGEST_MATCH + 4 * VECTOR;

/// For each distance up to a vector's, the order that repeats so many bytes.
static REPEATS: [[u8; VECTOR]; VECTOR + 1] = {
    let mut orders = [[0; VECTOR]; VECTOR + 1];
    let mut index = VECTOR;
    while index < (VECTOR + 1) * VECTOR {
        orders[index / VECTOR][index % VECTOR] = (index % VECTOR % (index / VECTOR)) as u8;
        index += 1;
    }
    orders
};

/// A stretch of a block. It ends with the block, or at either limit.
pub(super) struct Burst<'a> {
    pub(super) tables: &'a Tables,
    pub(super) codes: &'a Codes,
    pub(super) input: &'a [u8],
    pub(super) bits: Bits,
    pub(super) input_limit: usize,
    pub(super) window: &'a mut [u8],
    pub(super) written: usize,
    pub(super) window_limit: usize,
}

impl Burst<'_> {
    /// Returns whether the block has ended.
    #[inline(always)]
    pub(super) fn run<S: Simd>(&mut self, simd: S) -> io::Result<bool> {
        while self.has_room() {
            self.bits.refill(self.input);
            let is_in_table = if self.codes.has_rare_matches {
                self.take_steps::<S, true>(simd)?
            } else {
                self.take_steps::<S, false>(simd)?
            };
            if !is_in_table && self.take_word(simd)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    #[inline(always)]
    fn has_room(&self) -> bool {
        self.written < self.window_limit && self.bits.next < self.input_limit
    }

    /// Returns true at a limit, and false before a word that is not in the table.
    #[inline(always)]
    fn take_steps<S: Simd, const ARE_MATCHES_RARE: bool>(&mut self, simd: S) -> io::Result<bool> {
        while self.has_room() {
            // A step leaves enough bits for the next look-up, which so need not wait for the refill.
            let step = self.tables.step(self.bits.register);
            self.bits.refill(self.input);
            if step.bits == 0 {
                return Ok(false);
            }
            self.bits.skip(step.bits);
            self.window[self.written..self.written + 4]
                .copy_from_slice(&step.literals.to_le_bytes());
            self.written += usize::from(step.literal_count);
            if !ARE_MATCHES_RARE || step.match_length > 0 {
                self.take_match(simd, step.match_length.into())?;
            }
        }
        Ok(true)
    }

    /// Returns whether it ends the block.
    #[inline(always)]
    fn take_word<S: Simd>(&mut self, simd: S) -> io::Result<bool> {
        let word = self.codes.symbols.find(self.bits.register);
        let word = word.ok_or_else(bad_code)?;
        self.bits.skip(word.length);
        match usize::from(word.symbol) {
            literal @ 0..END_OF_BLOCK => {
                self.window[self.written] = literal as u8;
                self.written += 1;
            }
            END_OF_BLOCK => return Ok(true),
            symbol => {
                let span = lengths_of(symbol).ok_or_else(bad_code)?;
                let length = usize::from(span.base) + self.bits.take(span.extra_bits);
                self.take_match(simd, length)?;
            }
        }
        Ok(false)
    }

    #[inline(always)]
    fn take_match<S: Simd>(&mut self, simd: S, length: usize) -> io::Result<()> {
        let register = self.bits.register;
        let mut word =
            select_unpredictable(length > 0, self.tables.distance(register), Distance::NONE);
        let mut distance = word.value(register);
        if distance.wrapping_sub(1) >= self.written {
            if length == 0 {
                return Ok(());
            }
            word = self.find_distance()?;
            distance = word.value(register);
        }
        self.bits.skip(word.bits());
        copy_match(simd, self.window, self.written, distance, length);
        self.written += length;
        Ok(())
    }

    #[inline(always)]
    fn find_distance(&self) -> io::Result<Distance> {
        let word = self.codes.distances.find(self.bits.register);
        let word = word.and_then(Distance::new).ok_or_else(bad_code)?;
        if word.value(self.bits.register) > self.written {
            return Err(invalid("its data refers to bytes before its start"));
        }
        Ok(word)
    }
}

/// May write up to two vectors more than `length`.
#[inline(always)]
fn copy_match<S: Simd>(simd: S, window: &mut [u8], at: usize, distance: usize, length: usize) {
    let from = at - distance;
    let order = u8x16::load_array_ref(simd, &REPEATS[distance.min(VECTOR)]);
    let first = u8x16::from_slice(simd, &window[from..from + VECTOR]).swizzle_dyn(order);
    first.store_slice(&mut window[at..at + VECTOR]);
    if length <= VECTOR {
        return;
    }
    if distance < VECTOR {
        let period = VECTOR - VECTOR % distance;
        for offset in (period..length).step_by(period) {
            first.store_slice(&mut window[at + offset..][..VECTOR]);
        }
        return;
    }
    let mut offset = VECTOR;
    while offset < length {
        for _ in 0..2 {
            window.copy_within(from + offset..from + offset + VECTOR, at + offset);
            offset += VECTOR;
        }
    }
}
