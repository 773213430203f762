//! Makes one row of the next level from two rows.
//!
//! From bytes to light is computed in vectors. Back is a look-up, which stays scalar: AVX2 gathers measured four times slower.

mod curve;

use self::curve::{TABLES, Tables, light_of};
use crate::base::color::alpha_range;
use crate::base::image::Image;
use crate::base::names::Filter;
use crate::base::simd::vectorized;

/// The pixels of a source row that are halved together.
const SPAN: usize = 256;

#[derive(Clone, Copy)]
pub enum Halving {
    Nearest,
    /// The mean of the light, weighted by alpha.
    Light,
    /// The mean of each channel's numbers.
    Values,
    /// The mean of the directions that the colours stand for, at length 1.
    Normals,
}

impl Halving {
    pub fn new(filter: Filter, is_data: bool) -> Self {
        match filter {
            Filter::Nearest => Self::Nearest,
            Filter::Linear if is_data => Self::Values,
            Filter::Linear => Self::Light,
        }
    }
}

/// Halves RGB or RGBA rows. An odd last column is repeated.
pub fn halve(upper: &[u8], lower: &[u8], channels: usize, halving: Halving, output: &mut [u8]) {
    match (halving, channels) {
        (Halving::Values, 3) => blocks::<3>(upper, lower, output, plain_mean),
        (Halving::Values, _) => blocks::<4>(upper, lower, output, plain_mean),
        (Halving::Normals, 3) => blocks::<3>(upper, lower, output, mean_normal),
        (Halving::Normals, _) => blocks::<4>(upper, lower, output, mean_normal),
        (Halving::Nearest, 3) => blocks::<3>(upper, lower, output, |block| block[0]),
        (Halving::Nearest, _) => blocks::<4>(upper, lower, output, |block| block[0]),
        (Halving::Light, 3) => mean_light::<3>(upper, lower, output),
        (Halving::Light, _) => mean_light::<4>(upper, lower, output),
    }
}

/// The next level of a picture.
pub fn halved(image: &Image, halving: Halving) -> Image {
    let [width, height] = image.size();
    let mut half = Image::new(width.div_ceil(2), height.div_ceil(2));
    for y in 0..half.height() {
        halve(
            image.row(2 * y),
            image.row((2 * y + 1).min(height - 1)),
            4,
            halving,
            half.row_mut(y),
        );
    }
    half
}

fn mean_light<const N: usize>(upper: &[u8], lower: &[u8], output: &mut [u8]) {
    let tables = &*TABLES;
    let mut sums = [[0; 4 * SPAN]; 2];
    let spans = upper.chunks(N * SPAN).zip(lower.chunks(N * SPAN));
    for ((upper, lower), output) in spans.zip(output.chunks_mut(N * SPAN / 2)) {
        if N == 4 && !has_one_alpha(upper, lower) {
            blocks(
                upper,
                lower,
                output,
                #[inline(always)]
                |block| weighted_mean(tables, block),
            );
        } else {
            vectorized(
                #[inline(always)]
                || even_mean::<N>(tables, [upper, lower], &mut sums, output),
            );
        }
    }
}

fn has_one_alpha(upper: &[u8], lower: &[u8]) -> bool {
    let (least, most) = alpha_range(upper);
    least == most && alpha_range(lower) == (least, most)
}

/// For a span whose pixels all weigh the same.
#[inline(always)]
fn even_mean<const N: usize>(
    tables: &Tables,
    [upper, lower]: [&[u8]; 2],
    [columns, means]: &mut [[u16; 4 * SPAN]; 2],
    output: &mut [u8],
) {
    for ((sum, above), below) in columns.iter_mut().zip(upper).zip(lower) {
        *sum = light_of(*above) + light_of(*below);
    }
    let mut length = upper.len();
    if length / N % 2 == 1 {
        columns.copy_within(length - N..length, length);
        length += N;
    }
    // Every other pixel's mean is of no use, but costs less than picking the pairs would.
    for ((mean, left), right) in means.iter_mut().zip(&*columns).zip(&columns[N..length]) {
        *mean = (left + right) / 4;
    }
    let alpha = upper[N - 1];
    for (pixel, [mean, _]) in output
        .as_chunks_mut::<N>()
        .0
        .iter_mut()
        .zip(means[..length].as_chunks::<N>().0.as_chunks::<2>().0)
    {
        *pixel = std::array::from_fn(|channel| {
            if channel < 3 {
                tables.byte(mean[channel].into())
            } else {
                alpha
            }
        });
    }
}

#[inline(always)]
fn blocks<const N: usize>(
    upper: &[u8],
    lower: &[u8],
    output: &mut [u8],
    combine: impl Fn([[u8; N]; 4]) -> [u8; N],
) {
    let (upper, last_upper) = upper.as_chunks::<N>().0.as_chunks::<2>();
    let (lower, last_lower) = lower.as_chunks::<N>().0.as_chunks::<2>();
    let output = output.as_chunks_mut::<N>().0;
    for ((target, &[a, b]), &[c, d]) in output.iter_mut().zip(upper).zip(lower) {
        *target = combine([a, b, c, d]);
    }
    if let ([a], [c], Some(target)) = (last_upper, last_lower, output.last_mut()) {
        *target = combine([*a, *a, *c, *c]);
    }
}

fn plain_mean<const N: usize>(block: [[u8; N]; 4]) -> [u8; N] {
    std::array::from_fn(|channel| {
        let sum: u16 = block.iter().map(|pixel| u16::from(pixel[channel])).sum();
        ((sum + 2) / 4) as u8
    })
}

fn mean_normal<const N: usize>(block: [[u8; N]; 4]) -> [u8; N] {
    // A plain area keeps its bytes, also where those are not quite of length 1.
    if block.iter().all(|pixel| *pixel == block[0]) {
        return block[0];
    }
    let sum = [0, 1, 2].map(|axis| {
        block
            .iter()
            .map(|pixel| f32::from(pixel[axis]) - 127.5)
            .sum::<f32>()
    });
    let length = sum.iter().map(|part| part * part).sum::<f32>().sqrt();
    // Directions that cancel leave a flat surface.
    let direction = if length < 4.0 {
        [0.0, 0.0, 1.0]
    } else {
        sum.map(|part| part / length)
    };
    let mut pixel = plain_mean(block);
    for (value, part) in pixel.iter_mut().zip(direction) {
        *value = (part * 127.5 + 128.0) as u8;
    }
    pixel
}

#[inline(always)]
fn weighted_mean(tables: &Tables, block: [[u8; 4]; 4]) -> [u8; 4] {
    let alphas = block.map(|pixel| u32::from(pixel[3]));
    let total: u32 = alphas.iter().sum();
    // Equal weights cancel. That also keeps the colour under full transparency, which an engine's filter may sample.
    let is_even = alphas.iter().all(|alpha| *alpha == alphas[0]);
    let mut pixel = [((total + 2) / 4) as u8; 4];
    for (channel, value) in pixel[..3].iter_mut().enumerate() {
        let lights = block.map(|pixel| tables.light(pixel[channel]));
        *value = tables.byte(if is_even {
            lights.iter().sum::<u32>() / 4
        } else {
            lights
                .iter()
                .zip(alphas)
                .map(|(light, alpha)| light * alpha)
                .sum::<u32>()
                / total
        });
    }
    pixel
}

#[cfg(test)]
mod tests {
    use super::*;

    fn true_mean(bytes: [u8; 4]) -> f64 {
        let to_light = |byte: u8| match f64::from(byte) / 255.0 {
            dark @ ..=0.04045 => dark / 12.92,
            value => ((value + 0.055) / 1.055).powf(2.4),
        };
        255.0
            * match bytes.map(to_light).iter().sum::<f64>() / 4.0 {
                dark @ ..=0.003_130_8 => dark * 12.92,
                light => 1.055 * light.powf(1.0 / 2.4) - 0.055,
            }
    }

    #[test]
    fn a_mean_of_light_is_rounded_as_by_the_true_curve_and_alike_on_both_paths() {
        for first in 0..=255 {
            let upper: Vec<u8> = (0..=255)
                .flat_map(|other| [first, first, first, other, other, first])
                .collect();
            let lower: Vec<u8> = (0..=255)
                .flat_map(|other| [first, other, first, first, other, first])
                .collect();
            let mut output = [[0; 3]; 256];
            halve(&upper, &lower, 3, Halving::Light, output.as_flattened_mut());
            for (other, pixel) in (0..=255).zip(output) {
                assert_eq!(pixel[2], first);
                for (found, block) in [
                    (pixel[0], [first, other, first, first]),
                    (pixel[1], [first, other, other, other]),
                ] {
                    assert!(
                        (f64::from(found) - true_mean(block)).abs() < 0.8,
                        "{block:?}: {found}"
                    );
                    assert_eq!(
                        weighted_mean(&TABLES, block.map(|byte| [byte, 0, 0, 255]))[0],
                        found
                    );
                }
            }
        }
    }
}
