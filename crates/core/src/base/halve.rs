//! Makes one row of the next level from two rows.
//!
//! The work is table look-ups, and stays scalar: AVX2 gathers measured four times slower, and a table of pairs no faster.

use crate::base::color::{LIGHT, Light, alpha_range};
use crate::base::image::Image;
use crate::base::names::Filter;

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
    let light = &*LIGHT;
    match (halving, channels) {
        (Halving::Values, 3) => blocks::<3>(upper, lower, output, plain_mean),
        (Halving::Values, _) => blocks::<4>(upper, lower, output, plain_mean),
        (Halving::Normals, 3) => blocks::<3>(upper, lower, output, mean_normal),
        (Halving::Normals, _) => blocks::<4>(upper, lower, output, mean_normal),
        (Halving::Nearest, 3) => blocks::<3>(upper, lower, output, |block| block[0]),
        (Halving::Nearest, _) => blocks::<4>(upper, lower, output, |block| block[0]),
        (Halving::Light, 3) => blocks::<3>(upper, lower, output, |block| mean(light, block)),
        (Halving::Light, _) if is_opaque(upper) && is_opaque(lower) => {
            blocks::<4>(upper, lower, output, |block| mean(light, block))
        }
        (Halving::Light, _) => blocks::<4>(
            upper,
            lower,
            output,
            #[inline(always)]
            |block| weighted_mean(light, block),
        ),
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

fn is_opaque(row: &[u8]) -> bool {
    alpha_range(row).0 == 255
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
fn mean<const N: usize>(light: &Light, [a, b, c, d]: [[u8; N]; 4]) -> [u8; N] {
    let mut pixel = a;
    for i in 0..3 {
        let sum = light.to_linear(a[i])
            + light.to_linear(b[i])
            + light.to_linear(c[i])
            + light.to_linear(d[i]);
        pixel[i] = light.to_srgb(sum / 4);
    }
    pixel
}

#[inline(always)]
fn weighted_mean(light: &Light, block: [[u8; 4]; 4]) -> [u8; 4] {
    // Equal weights cancel. That also keeps the colour under full transparency, which an engine's filter may sample.
    if block.iter().all(|pixel| pixel[3] == block[0][3]) {
        return mean(light, block);
    }
    let alpha: u32 = block.iter().map(|pixel| u32::from(pixel[3])).sum();
    let channel = |i: usize| {
        light.to_srgb(
            block
                .iter()
                .map(|pixel| light.to_linear(pixel[i]) * u32::from(pixel[3]))
                .sum::<u32>()
                / alpha,
        )
    };
    [channel(0), channel(1), channel(2), ((alpha + 2) / 4) as u8]
}
