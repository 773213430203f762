//! Chooses the kind of each block, for several blocks at once: one to a lane.

use fearless_simd::{f32x8, i32x8, prelude::*};

use super::block::{Block, Codec, Line, Texels};
use super::line::{Cloud, Fit};

pub(super) const LANES: usize = 8;

#[inline(always)]
pub(super) fn best<S: Simd>(
    simd: S,
    group: &[Texels; LANES],
    codec: &Codec,
    is_premultiplied: bool,
) -> [Block; LANES] {
    let cloud = gather(simd, group, is_premultiplied);
    let is_opaque = cloud.least_alpha.as_array().map(|alpha| alpha == 255.0);
    let mut blocks = [Block::Flat([0; 4]); LANES];
    if is_opaque.contains(&true) {
        let fit = cloud.fit::<3>(codec.opaque);
        for (lane, block) in blocks.iter_mut().enumerate() {
            *block = Block::Opaque(line_of(&fit, lane));
        }
    }
    if !is_opaque.contains(&false) {
        return blocks;
    }
    let joint = cloud.fit::<4>(codec.joint);
    let color = cloud.fit::<3>(codec.split_color);
    let alpha = cloud.fit::<1>(codec.split_alpha);
    for lane in (0..LANES).filter(|lane| !is_opaque[*lane]) {
        blocks[lane] = if joint.error[lane] < color.error[lane] + alpha.error[lane] {
            Block::Joint(line_of(&joint, lane))
        } else {
            let mut line = line_of(&color, lane);
            let alphas = line_of(&alpha, lane);
            line.ends[0][3] = alphas.ends[0][0];
            line.ends[1][3] = alphas.ends[1][0];
            Block::Split(line, alphas.steps)
        };
    }
    blocks
}

#[inline(always)]
fn gather<S: Simd>(simd: S, group: &[Texels; LANES], is_premultiplied: bool) -> Cloud<S> {
    let mut points = [[f32x8::splat(simd, 0.0); 4]; 16];
    for (index, point) in points.iter_mut().enumerate() {
        let words = i32x8::from_fn(
            simd,
            #[inline(always)]
            |lane| i32::from_le_bytes(group[lane][index]),
        );
        for (shift, value) in [0, 8, 16, 24].into_iter().zip(point) {
            *value = ((words >> shift) & 255).to_float();
        }
    }
    Cloud::new(simd, points, is_premultiplied)
}

/// The channels that the fit lacks are 255.
#[inline(always)]
fn line_of<S: Simd, const N: usize>(fit: &Fit<S, N>, lane: usize) -> Line {
    let mut ends = [[255; 4]; 2];
    for (end, fitted) in ends.iter_mut().zip(&fit.ends) {
        for (value, fitted) in end.iter_mut().zip(fitted) {
            *value = fitted[lane] as u8;
        }
    }
    let mut steps = [0; 16];
    for (step, fitted) in steps.iter_mut().zip(&fit.steps) {
        *step = fitted[lane] as u8;
    }
    Line { ends, steps }
}
