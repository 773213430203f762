//! From a row of a JPEG's planes to RGB.

use fearless_simd::{Level, mask8x16, prelude::*, u8x16};

use vastmap_core::base::simd::with_vectors;

/// The pixels that are converted before they are interleaved.
const SPAN: usize = 512;
const VECTOR: usize = 16;

/// Doubles a row of chroma as libjpeg does. Each pixel takes three quarters of its own sample and a quarter of the nearest other, both
/// downwards and across. `blended` is room for a row and two more.
#[inline(always)]
pub(super) fn widen(
    [own, other]: [&[u8]; 2],
    rounding: [u16; 2],
    blended: &mut [u16],
    target: &mut [u8],
) {
    for ((sum, own), other) in blended[1..].iter_mut().zip(own).zip(other) {
        *sum = 3 * u16::from(*own) + u16::from(*other);
    }
    (blended[0], blended[own.len() + 1]) = (blended[1], blended[own.len()]);
    let neighbours = blended.iter().zip(&blended[1..]).zip(&blended[2..]);
    for (pair, ((left, own), right)) in target.as_chunks_mut().0.iter_mut().zip(neighbours) {
        let first = (3 * own + left + rounding[0]) >> 4;
        let second = (3 * own + right + rounding[1]) >> 4;
        *pair = (first | second << 8).to_le_bytes();
    }
}

/// Takes luma, blueness and redness for each pixel of `target`.
pub(super) fn to_rgb(level: Level, planes: [&[u8]; 3], target: &mut [u8]) {
    let mut channels = [[0; SPAN]; 3];
    with_vectors!(level, simd => {
        for (number, target) in target.chunks_mut(3 * SPAN).enumerate() {
            convert(planes.map(|plane| &plane[number * SPAN..][..target.len() / 3]), &mut channels);
            interleave(simd, &channels, target);
        }
    });
}

/// JFIF's formulas, with six bits of fraction.
#[inline(always)]
fn convert([luma, blueness, redness]: [&[u8]; 3], [red, green, blue]: &mut [[u8; SPAN]; 3]) {
    let times = |chroma: u8, factor: i16| {
        ((i32::from(i16::from_le_bytes([0, chroma ^ 128])) * i32::from(factor)) >> 16) as i16
    };
    let narrow = |value: i16| (value >> 6).clamp(0, 255) as u8;
    let length = luma.len().min(blueness.len()).min(redness.len()).min(SPAN);
    for x in 0..length {
        let grey = 64 * i16::from(luma[x]) + 32;
        red[x] = narrow(grey + times(redness[x], 22970));
        green[x] = narrow(grey - times(blueness[x], 5638) - times(redness[x], 11700));
        blue[x] = narrow(grey + times(blueness[x], 29032));
    }
}

/// Each channel is shuffled so that its bytes stand where they will in their vector of the result, which then only picks among the three.
#[inline(always)]
fn interleave<S: Simd>(simd: S, channels: &[[u8; SPAN]; 3], target: &mut [u8]) {
    const EVERY_THIRD: u64 = 0x9249;
    // 11 undoes a multiplication by 3, modulo 16.
    let order = |channel: usize| {
        u8x16::load_array(
            simd,
            std::array::from_fn(|place| (11 * (place + VECTOR - channel) % VECTOR) as u8),
        )
    };
    let orders = [order(0), order(1), order(2)];
    let thirds = [
        mask8x16::from_bitmask(simd, EVERY_THIRD),
        mask8x16::from_bitmask(simd, EVERY_THIRD << 1),
        mask8x16::from_bitmask(simd, EVERY_THIRD << 2),
    ];
    let (groups, rest) = target.as_chunks_mut::<{ 3 * VECTOR }>();
    for (number, group) in groups.iter_mut().enumerate() {
        let mut shuffled = orders;
        for (vector, channel) in shuffled.iter_mut().zip(channels) {
            *vector =
                u8x16::from_slice(simd, &channel[number * VECTOR..][..VECTOR]).swizzle_dyn(*vector);
        }
        let [red, green, blue] = shuffled;
        for (index, part) in group.as_chunks_mut::<VECTOR>().0.iter_mut().enumerate() {
            let others = thirds[(4 - index) % 3].select(green, blue);
            thirds[(3 - index) % 3]
                .select(red, others)
                .store_slice(part);
        }
    }
    for (x, pixel) in (groups.len() * VECTOR..).zip(rest.as_chunks_mut().0) {
        *pixel = [channels[0][x], channels[1][x], channels[2][x]];
    }
}
