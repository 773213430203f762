//! Finds a tile's palette.

use crate::encode::pixels::Pixels;

const MOST_COLORS: usize = 256;
const SLOT_BITS: u32 = 12;
const SLOTS: usize = 1 << SLOT_BITS;
/// A slot holds a colour below its index. This one holds none.
const FREE: u64 = u64::MAX;
/// So many pixels that equal those above them take their indices too.
const RUN: usize = 16;

/// Fills `colors`, and `rows` with unfiltered rows of indices. Returns false, with no colours, if the tile has too many.
pub(super) fn index(tile: Pixels<'_>, colors: &mut Vec<[u8; 4]>, rows: &mut Vec<u8>) -> bool {
    let [width, height] = tile.size.map(|side| side as usize);
    let mut palette = Palette {
        slots: [FREE; SLOTS],
        colors,
    };
    palette.colors.clear();
    rows.resize((width + 1) * height, 0);
    let outcome = match tile.channels {
        3 => palette.index_rows(tile.bytes.as_chunks().0, width, rows, |[r, g, b]| {
            [r, g, b, 255]
        }),
        _ => palette.index_rows(tile.bytes.as_chunks().0, width, rows, |color| color),
    };
    if outcome.is_none() {
        colors.clear();
    }
    outcome.is_some()
}

struct Palette<'a> {
    slots: [u64; SLOTS],
    colors: &'a mut Vec<[u8; 4]>,
}

impl Palette<'_> {
    fn index_rows<const N: usize>(
        &mut self,
        pixels: &[[u8; N]],
        width: usize,
        rows: &mut [u8],
        to_rgba: impl Fn([u8; N]) -> [u8; 4] + Copy,
    ) -> Option<()> {
        let (mut pixels_above, mut indices_above): (&[[[u8; N]; RUN]], &[[u8; RUN]]) = (&[], &[]);
        for (pixels, row) in pixels.chunks(width).zip(rows.chunks_mut(width + 1)) {
            row[0] = 0;
            let (runs, last_pixels) = pixels.as_chunks::<RUN>();
            let (targets, last_indices) = row[1..].as_chunks_mut::<RUN>();
            for (number, (run, target)) in runs.iter().zip(&mut *targets).enumerate() {
                if pixels_above.get(number) == Some(run) {
                    *target = indices_above[number];
                } else {
                    self.index_pixels(run, target, to_rgba)?;
                }
            }
            self.index_pixels(last_pixels, last_indices, to_rgba)?;
            (pixels_above, indices_above) = (runs, targets);
        }
        Some(())
    }

    #[inline(always)]
    fn index_pixels<const N: usize>(
        &mut self,
        source: &[[u8; N]],
        indices: &mut [u8],
        to_rgba: impl Fn([u8; N]) -> [u8; 4],
    ) -> Option<()> {
        for (pixel, index) in source.iter().zip(indices) {
            let color = u32::from_le_bytes(to_rgba(*pixel));
            let place = (color.wrapping_mul(0x9E37_79B1) >> (32 - SLOT_BITS)) as usize;
            let slot = self.slots[place];
            *index = if slot as u32 == color && slot != FREE {
                (slot >> 32) as u8
            } else {
                self.find_or_add(color, place)?
            };
        }
        Some(())
    }

    #[cold]
    fn find_or_add(&mut self, color: u32, mut place: usize) -> Option<u8> {
        while self.slots[place] != FREE {
            if self.slots[place] as u32 == color {
                return Some((self.slots[place] >> 32) as u8);
            }
            place = (place + 1) % SLOTS;
        }
        let index = self.colors.len();
        if index == MOST_COLORS {
            return None;
        }
        self.slots[place] = (index as u64) << 32 | u64::from(color);
        self.colors.push(color.to_le_bytes());
        Some(index as u8)
    }
}
