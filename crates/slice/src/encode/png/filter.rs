//! Paeth's filter.

use fearless_simd::{Level, prelude::*, u8x64};

use vastmap_core::base::simd::with_vectors;
use vastmap_core::codec::png::paeth;

const VECTOR: usize = 64;

/// Fills `residuals` with what prediction leaves of a row.
pub(super) fn filter(
    level: Level,
    row: &[u8],
    above: &[u8],
    channels: usize,
    residuals: &mut [u8],
) {
    if row.len() < channels + VECTOR {
        return filter_plainly(row, above, channels, residuals);
    }
    filter_plainly(&row[..channels], above, channels, residuals);
    let last = row.len() - VECTOR;
    with_vectors!(level, simd => {
        let mut start = channels;
        loop {
            let before = start - channels;
            let guess = paeth::predict(
                u8x64::from_slice(simd, &row[before..before + VECTOR]),
                u8x64::from_slice(simd, &above[start..start + VECTOR]),
                u8x64::from_slice(simd, &above[before..before + VECTOR]),
            );
            let values = u8x64::from_slice(simd, &row[start..start + VECTOR]);
            (values - guess).store_slice(&mut residuals[start..start + VECTOR]);
            if start == last {
                break;
            }
            // The last vector overlaps the one before it.
            start = last.min(start + VECTOR);
        }
    });
}

fn filter_plainly(row: &[u8], above: &[u8], channels: usize, residuals: &mut [u8]) {
    for index in 0..row.len() {
        let guess = match index.checked_sub(channels) {
            Some(before) => paeth::predict_plainly(row[before], above[index], above[before]),
            None => above[index],
        };
        residuals[index] = row[index].wrapping_sub(guess);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use vastmap_core::base::simd::every_level;

    #[test]
    fn a_row_is_filtered_as_by_the_plain_code() {
        let mut random = fastrand::Rng::with_seed(1);
        for (width, channels) in (1..90).flat_map(|width| [(width, 3), (width, 4)]) {
            let [mut row, mut above, mut expected] = [(); 3].map(|()| vec![0; width * channels]);
            random.fill(&mut row);
            random.fill(&mut above);
            filter_plainly(&row, &above, channels, &mut expected);
            for level in every_level() {
                let mut found = vec![0; row.len()];
                filter(level, &row, &above, channels, &mut found);
                assert_eq!(found, expected);
            }
        }
    }
}
