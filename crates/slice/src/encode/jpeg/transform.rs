//! From pixels to quantised coefficients, with a lane for each of 16 units, so that no step shuffles between lanes.
//!
//! The floats are only added and multiplied, in a fixed order, which every processor rounds alike.

use fearless_simd::{Level, f32x16, i16x32, i32x16, prelude::*, u8x64, u32x16};

use super::quantiser::ZIGZAG;
use super::units::{LANES, ROW_PITCH, UNIT_PITCH, Units};
use vastmap_core::base::simd::with_vectors;
use vastmap_core::codec::lanes::{Lanes, STEPS};

/// JFIF's factors of red, green and blue, in 15 bits.
const LUMA: [i16; 3] = [9798, 19235, 3735];
const BLUENESS: [i16; 3] = [-5529, -10855, 16384];
const REDNESS: [i16; 3] = [16384, -13720, -2664];
const ONE: i32 = 1 << 15;
/// The transform leaves each frequency of a row or column this much too large: √2 cos(kπ/16), and 1 for the first.
const GAINS: [f32; 8] = [
    1.0,
    1.387_039_8,
    1.306_563,
    1.175_875_5,
    1.0,
    0.785_694_96,
    0.541_196_1,
    0.275_899_38,
];
/// Adding this rounds a float to a whole number, which its low bits then hold.
const ROUNDER: f32 = (3 << 22) as f32;

/// The same block of each unit.
#[derive(Clone, PartialEq)]
#[repr(align(64))]
pub(super) struct Blocks {
    /// In the stored order.
    pub(super) coefficients: [[i32; LANES]; 64],
    /// A bit for each coefficient that is not zero: the first 32, and the others.
    pub(super) present: [[u32; LANES]; 2],
}

impl Blocks {
    pub(super) const EMPTY: Self = Self {
        coefficients: [[0; LANES]; 64],
        present: [[0; LANES]; 2],
    };
}

pub(super) struct Transform {
    level: Level,
    /// What luma's and chroma's frequencies are multiplied by, in the stored order.
    factors: [[f32; 64]; 2],
}

/// The same 8×8 samples of each unit.
type Samples<S> = [[f32x16<S>; 8]; 8];

/// Pixels, or sums of a few, as pairs of 16 bits.
#[derive(Clone, Copy)]
struct Colors<S: Simd> {
    red_blue: u32x16<S>,
    green: u32x16<S>,
}

impl Transform {
    pub(super) fn new(level: Level, steps: &[[u8; 64]; 2], is_chroma_halved: bool) -> Self {
        let pixels_per_sample = [1.0, if is_chroma_halved { 4.0 } else { 1.0 }];
        let factors = [0, 1].map(|table| {
            std::array::from_fn(|index| {
                let place = ZIGZAG[index];
                let gain = 8.0 * GAINS[place / 8] * GAINS[place % 8];
                let step = f32::from(steps[table][index]);
                1.0 / (step * gain * ONE as f32 * pixels_per_sample[table])
            })
        });
        Self { level, factors }
    }

    /// Fills the blocks of luma, of which a unit has one or four, and then one each of blueness and redness.
    pub(super) fn apply(&self, units: &Units, blocks: &mut [Blocks]) {
        with_vectors!(self.level, simd => {
            let mut planes = [[[f32x16::splat(simd, 0.0); 8]; 8]; 3];
            let mut scratch = planes[0];
            let luma_blocks = blocks.len() - 2;
            for (index, blocks) in blocks.iter_mut().enumerate() {
                let component = (index + 1).saturating_sub(luma_blocks);
                if component == 0 {
                    let corner = [index % 2 * 8, index / 2 * 8];
                    convert(simd, units, corner, luma_blocks > 1, &mut planes);
                }
                to_frequencies(&mut planes[component], &mut scratch);
                quantise(simd, &planes[component], &self.factors[component.min(1)], blocks);
            }
        });
    }
}

/// Converts the 8×8 pixels from `corner` on.
#[inline(always)]
fn convert<S: Simd>(
    simd: S,
    units: &Units,
    [left, top]: [usize; 2],
    is_chroma_halved: bool,
    [luma, blueness, redness]: &mut [Samples<S>; 3],
) {
    let lanes = Lanes::new(simd, units.channels, UNIT_PITCH);
    let mut colors = [[Colors::of(u8x64::splat(simd, 0)); 8]; 2];
    for y in 0..8 {
        for x in [0, STEPS] {
            let start = (top + y) * ROW_PITCH + (left + x) * units.channels;
            let pixels = lanes.load(&units.bytes[start..][..(LANES - 1) * UNIT_PITCH + 16]);
            for (x, pixel) in (x..).zip(pixels) {
                colors[y % 2][x] = Colors::of(pixel);
                luma[y][x] = colors[y % 2][x].weigh(simd, LUMA, 128 * ONE);
            }
        }
        if !is_chroma_halved {
            for (x, color) in colors[y % 2].iter().enumerate() {
                [blueness[y][x], redness[y][x]] = color.chroma(simd);
            }
        } else if y % 2 == 1 {
            let row = (top + y) / 2;
            for x in 0..4 {
                let [upper, lower] = &colors;
                let sum = upper[2 * x]
                    .plus(upper[2 * x + 1])
                    .plus(lower[2 * x])
                    .plus(lower[2 * x + 1]);
                [blueness[row][left / 2 + x], redness[row][left / 2 + x]] = sum.chroma(simd);
            }
        }
    }
}

impl<S: Simd> Colors<S> {
    #[inline(always)]
    fn of(pixels: u8x64<S>) -> Self {
        let words: u32x16<S> = pixels.bitcast();
        Self {
            red_blue: words & 0x00FF_00FF,
            green: (words >> 8) & 0xFF,
        }
    }

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        Self {
            red_blue: self.red_blue + other.red_blue,
            green: self.green + other.green,
        }
    }

    #[inline(always)]
    fn chroma(self, simd: S) -> [f32x16<S>; 2] {
        [self.weigh(simd, BLUENESS, 0), self.weigh(simd, REDNESS, 0)]
    }

    #[inline(always)]
    fn weigh(self, simd: S, [red, green, blue]: [i16; 3], middle: i32) -> f32x16<S> {
        let sum =
            products(simd, self.red_blue, [red, blue]) + products(simd, self.green, [green, 0]);
        (sum - middle).to_float()
    }
}

#[inline(always)]
fn products<S: Simd>(simd: S, pairs: u32x16<S>, [low, high]: [i16; 2]) -> i32x16<S> {
    let factors = i32x16::splat(simd, i32::from(high) << 16 | i32::from(low as u16));
    let pairs: i16x32<S> = pairs.bitcast();
    pairs.pairwise_dot_product(factors.bitcast::<i16x32<S>>())
}

#[inline(always)]
fn to_frequencies<S: Simd>(samples: &mut Samples<S>, scratch: &mut Samples<S>) {
    // Each pass turns the rows into columns, so the second one works down the block and turns it back.
    let mut source = samples;
    let mut target = scratch;
    for _ in 0..2 {
        for (index, line) in source.iter().enumerate() {
            for (frequency, row) in cosine_transform(*line).into_iter().zip(target.iter_mut()) {
                row[index] = frequency;
            }
        }
        std::mem::swap(&mut source, &mut target);
    }
}

#[inline(always)]
fn quantise<S: Simd>(simd: S, samples: &Samples<S>, factors: &[f32; 64], blocks: &mut Blocks) {
    for (half, present) in blocks.present.iter_mut().enumerate() {
        let mut bits = u32x16::splat(simd, 0);
        for index in (32 * half..32 * half + 32).rev() {
            let rounded = samples.as_flattened()[ZIGZAG[index]] * factors[index] + ROUNDER;
            let value = rounded.bitcast::<u32x16<S>>() - ROUNDER.to_bits();
            bits = (bits << 1) | value.min(1);
            blocks.coefficients[index] = value.bitcast::<i32x16<S>>().to_array();
        }
        *present = bits.to_array();
    }
}

/// Arai, Agui and Nakajima's factorisation, with its gains left in.
#[inline(always)]
fn cosine_transform<S: Simd>([a, b, c, d, e, f, g, h]: [f32x16<S>; 8]) -> [f32x16<S>; 8] {
    use std::f32::consts::FRAC_1_SQRT_2;
    const SINE: f32 = 0.382_683_43;

    let sums = [a + h, b + g, c + f, d + e];
    let outer = sums[0] + sums[3];
    let inner = sums[1] + sums[2];
    let slope = sums[0] - sums[3];
    let bend = (slope + (sums[1] - sums[2])) * FRAC_1_SQRT_2;

    let differences = [a - h, b - g, c - f, d - e];
    let early = differences[0] + differences[1];
    let middle = (differences[1] + differences[2]) * FRAC_1_SQRT_2;
    let late = differences[2] + differences[3];
    let shared = (late - early) * SINE;
    let turned_early = early * GAINS[2] + shared;
    let turned_late = late * GAINS[6] + shared;
    let with_middle = differences[0] + middle;
    let without_middle = differences[0] - middle;
    [
        outer + inner,
        with_middle + turned_early,
        slope + bend,
        without_middle - turned_late,
        outer - inner,
        without_middle + turned_late,
        slope - bend,
        with_middle - turned_early,
    ]
}
