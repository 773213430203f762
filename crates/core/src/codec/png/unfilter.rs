//! Undoes the filters of a band's rows, all at once.
//!
//! A pixel needs the one to its left, so one row cannot fill a vector. Instead each lane takes a row, and runs one pixel
//! behind the row above it, whose last two results are then the neighbours that it needs.

use fearless_simd::{Level, mask8x64, prelude::*, u8x64, u32x4, u32x16};

use super::band::{Band, PADDING, ROWS, RowFilter};
use super::paeth;
use crate::base::simd::with_vectors;
use crate::codec::lanes::{Lanes, STEPS};

/// `channels` is 3 or 4.
pub(super) fn unfilter(level: Level, band: &mut Band, channels: usize) {
    if band.filters == [RowFilter::None; ROWS] {
        return;
    }
    with_vectors!(level, simd => sweep(simd, band, channels));
}

#[inline(always)]
fn sweep<S: Simd>(simd: S, band: &mut Band, channels: usize) {
    let mut wave = Wave::new(simd, band.filters);
    let end = band.row_bytes + (ROWS - 1) * channels;
    // From a row's pixel to the one before it in the next row.
    let lanes = Lanes::new(simd, channels, band.stride - channels);
    let (above, rows) = band.lines[PADDING..].split_at_mut(band.stride);

    let mut residuals = lanes.load(rows);
    for x in (0..end).step_by(STEPS * channels) {
        let over: u32x4<S> = lanes.words(&above[x..]).bitcast();
        let mut pixels = residuals;
        for (pixel, over) in pixels.iter_mut().zip(over.to_array()) {
            *pixel = wave.step(*pixel, over);
        }
        // Storing RGB spoils the next four bytes, so those are loaded first.
        residuals = lanes.load(&rows[x + STEPS * channels..]);
        lanes.store(pixels, &mut rows[x..]);
    }
}

/// A pixel for each row.
struct Wave<S: Simd> {
    simd: S,
    left: u8x64<S>,
    corner: u8x64<S>,
    /// With some neighbours taken as zero, Paeth's predictor is each of the others but the average.
    uses_left: u8x64<S>,
    uses_up: u8x64<S>,
    uses_corner: u8x64<S>,
    is_average: mask8x64<S>,
}

impl<S: Simd> Wave<S> {
    #[inline(always)]
    fn new(simd: S, filters: [RowFilter; ROWS]) -> Self {
        use RowFilter::{Average, Left, Paeth, Up};
        Self {
            simd,
            left: u8x64::splat(simd, 0),
            corner: u8x64::splat(simd, 0),
            uses_left: lanes_with(simd, filters, &[Left, Paeth]),
            uses_up: lanes_with(simd, filters, &[Up, Paeth]),
            uses_corner: lanes_with(simd, filters, &[Paeth]),
            is_average: lanes_with(simd, filters, &[Average]).simd_eq(255),
        }
    }

    /// `over` is the pixel above the first row's.
    #[inline(always)]
    fn step(&mut self, residuals: u8x64<S>, over: u32) -> u8x64<S> {
        let left = self.left;
        let lowered = u32x16::splat(self.simd, over).slide::<15>(left.bitcast::<u32x16<S>>());
        let up: u8x64<S> = lowered.bitcast();
        let nearest = paeth::predict(
            left & self.uses_left,
            up & self.uses_up,
            self.corner & self.uses_corner,
        );
        let average = (left & up) + ((left ^ up) >> 1);
        self.left = residuals + self.is_average.select(average, nearest);
        self.corner = up;
        self.left
    }
}

#[inline(always)]
fn lanes_with<S: Simd>(simd: S, filters: [RowFilter; ROWS], wanted: &[RowFilter]) -> u8x64<S> {
    let lanes = filters.map(|filter| u32::MAX * u32::from(wanted.contains(&filter)));
    u32x16::load_array(simd, lanes).bitcast()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::simd::every_level;

    fn unfilter_plainly(filter: RowFilter, row: &mut [u8], above: &[u8], channels: usize) {
        for index in 0..row.len() {
            let before = index.checked_sub(channels);
            let left = before.map_or(0, |before| row[before]);
            let corner = before.map_or(0, |before| above[before]);
            row[index] = row[index].wrapping_add(match filter {
                RowFilter::None => 0,
                RowFilter::Left => left,
                RowFilter::Up => above[index],
                RowFilter::Average => left.midpoint(above[index]),
                RowFilter::Paeth => paeth::predict_plainly(left, above[index], corner),
            });
        }
    }

    #[test]
    fn a_band_equals_its_rows_unfiltered_one_by_one() {
        let mut random = fastrand::Rng::with_seed(1);
        for (width, channels) in (1..90).flat_map(|width| [(width, 3), (width, 4)]) {
            // One band serves again and again, as it does for a picture.
            let mut band = Band::new(width * channels);
            for level in every_level() {
                let mut above = vec![0; width * channels];
                random.fill(&mut above);
                band.set_above(&above);
                let mut expected = Vec::new();
                for index in 0..ROWS {
                    band.filters[index] = RowFilter::from_byte(random.u8(..5)).unwrap();
                    random.fill(band.row_mut(index));
                    let mut row = band.row(index).to_vec();
                    unfilter_plainly(band.filters[index], &mut row, &above, channels);
                    expected.push(row.clone());
                    above = row;
                }

                unfilter(level, &mut band, channels);
                let found: Vec<_> = (0..ROWS).map(|index| band.row(index)).collect();
                assert_eq!(found, expected, "{width}×{channels} with {level:?}");
            }
        }
    }
}
