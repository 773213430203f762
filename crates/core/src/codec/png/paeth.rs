//! PNG's Paeth predictor.

use fearless_simd::{prelude::*, u8x64};

/// Whichever neighbour is nearest to `left + up - corner`, worked out within bytes.
#[inline(always)]
pub fn predict<S: Simd>(left: u8x64<S>, up: u8x64<S>, corner: u8x64<S>) -> u8x64<S> {
    let low = left.min(up);
    let high = left.max(up);
    // The estimate mirrors the corner between the two, so the corner itself is nearest in their middle third.
    let to_high = corner.saturating_sub(low);
    let to_low = high.saturating_sub(corner);
    let is_low = to_low.simd_le(to_high.saturating_sub(to_low));
    let is_high = to_high.simd_le(to_low.saturating_sub(to_high));
    is_low.select(low, is_high.select(high, corner))
}

/// The predictor as the specification gives it.
pub fn predict_plainly(left: u8, up: u8, corner: u8) -> u8 {
    let estimate = i16::from(left) + i16::from(up) - i16::from(corner);
    let neighbours = [left, up, corner].into_iter();
    let nearest = neighbours.min_by_key(|value| estimate.abs_diff((*value).into()));
    nearest.unwrap_or(left)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::simd::{every_level, with_vectors};

    #[test]
    fn every_three_neighbours_predict_as_the_specification_says() {
        let corners: Vec<u8> = (0..=255).collect();
        let levels = every_level();
        for [left, up] in (0..=u16::MAX).map(u16::to_le_bytes) {
            for corners in corners.as_chunks::<64>().0 {
                let expected = corners.map(|corner| predict_plainly(left, up, corner));
                for &level in &levels {
                    let found = with_vectors!(level, simd => {
                        let corners = u8x64::load_array_ref(simd, corners);
                        predict(u8x64::splat(simd, left), u8x64::splat(simd, up), corners).to_array()
                    });
                    assert_eq!(found, expected);
                }
            }
        }
    }
}
