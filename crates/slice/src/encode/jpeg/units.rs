//! A tile's pixels, 16 units at a time. A unit is the square that JPEG codes together: 8 or 16 px a side.

use crate::encode::pixels::Pixels;

pub(super) const LANES: usize = 16;
pub(super) const ROW_PITCH: usize = 64;
/// One row more than a unit has, which spreads the units over the cache.
pub(super) const UNIT_PITCH: usize = 17 * ROW_PITCH;

pub(super) struct Units {
    pub(super) bytes: Box<[u8; LANES * UNIT_PITCH]>,
    pub(super) channels: usize,
}

impl Units {
    pub(super) fn new() -> Self {
        Self {
            bytes: Box::new([0; _]),
            channels: 3,
        }
    }

    /// Copies the unit whose first pixel is `corner`. Beyond the tile its last row and column are repeated.
    pub(super) fn set(&mut self, lane: usize, tile: Pixels<'_>, corner: [usize; 2], side: usize) {
        let [width, height] = tile.size.map(|length| length as usize);
        let [left, top] = corner;
        let channels = tile.channels;
        self.channels = channels;
        let rows = self.bytes[lane * UNIT_PITCH..]
            .as_chunks_mut::<ROW_PITCH>()
            .0;
        for (y, row) in (top..top + side).zip(rows) {
            let source = &tile.bytes[(y.min(height - 1) * width + left) * channels..];
            match source.first_chunk() {
                Some(bytes) if left + side <= width => *row = *bytes,
                _ => {
                    for (x, pixel) in (0..side).zip(row.chunks_exact_mut(channels)) {
                        let start = x.min(width - 1 - left) * channels;
                        pixel.copy_from_slice(&source[start..start + channels]);
                    }
                }
            }
        }
    }
}
