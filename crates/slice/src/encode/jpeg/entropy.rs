//! From coefficients to symbols, which are counted or written.

use super::codes::{ByTable, Code, END_OF_BLOCK, SIXTEEN_ZEROS};
use super::transform::Blocks;
use super::units::LANES;
use vastmap_core::base::simd::vectorized;

const MEANS: usize = 0;
const DETAIL: usize = 1;
/// The most that 16 units take, with room for the last write.
const MOST_BYTES: usize = LANES * 6 * 64 * 4;

pub(super) trait Sink {
    /// Takes the first `count` units of some blocks.
    fn take(&mut self, blocks: &[Blocks], count: usize);
}

/// The last mean of luma, blueness and redness.
type Means = [i32; 3];

pub(super) struct Tally {
    pub(super) counts: ByTable<[u32; 256]>,
    means: Means,
}

pub(super) struct Writer<'a> {
    codes: &'a ByTable<Code>,
    bytes: &'a mut Vec<u8>,
    place: Place,
    means: Means,
}

#[derive(Clone, Copy, Default)]
struct Place {
    length: usize,
    /// Its lowest bits are those of the byte that has been begun.
    pending: u64,
    pending_bits: u32,
}

impl Tally {
    pub(super) fn new() -> Self {
        Self {
            counts: [[[0; 256]; 2]; 2],
            means: [0; 3],
        }
    }
}

impl Sink for Tally {
    fn take(&mut self, blocks: &[Blocks], count: usize) {
        scan(blocks, count, &mut self.means, |table, kind, symbol, _| {
            self.counts[table][kind][usize::from(symbol)] += 1;
        });
    }
}

impl<'a> Writer<'a> {
    pub(super) fn new(codes: &'a ByTable<Code>, scratch: &'a mut Vec<u8>) -> Self {
        Self {
            codes,
            bytes: scratch,
            place: Place::default(),
            means: [0; 3],
        }
    }

    /// Fills the last byte with ones, and puts a zero after each byte that would look like a marker.
    pub(super) fn finish(mut self, file: &mut Vec<u8>) {
        self.place.put(self.bytes, 0x7F, 7);
        let written = &self.bytes[..self.place.length];
        for piece in written.split_inclusive(|byte| *byte == 0xFF) {
            file.extend_from_slice(piece);
            file.extend(piece.ends_with(&[0xFF]).then_some(0));
        }
    }
}

impl Sink for Writer<'_> {
    fn take(&mut self, blocks: &[Blocks], count: usize) {
        let needed = self.place.length + MOST_BYTES;
        self.bytes.resize(needed.max(self.bytes.len()), 0);
        let bytes = self.bytes.as_mut_slice();
        let codes = self.codes;
        self.place = vectorized(
            #[inline(always)]
            || {
                let mut place = self.place;
                scan(
                    blocks,
                    count,
                    &mut self.means,
                    #[inline(always)]
                    |table, kind, symbol, bits| {
                        let (word, length) = codes[table][kind].words[usize::from(symbol)];
                        place.put(bytes, word | bits, length);
                    },
                );
                place
            },
        );
    }
}

impl Place {
    #[inline(always)]
    fn put(&mut self, bytes: &mut [u8], bits: u32, count: u32) {
        self.pending = self.pending << count | u64::from(bits);
        self.pending_bits += count;
        let aligned = self.pending.rotate_right(self.pending_bits);
        bytes[self.length..self.length + 8].copy_from_slice(&aligned.to_be_bytes());
        self.length += self.pending_bits as usize / 8;
        self.pending_bits %= 8;
    }
}

/// Calls `put` with the table, the kind of code, the symbol and the bits that follow it.
#[inline(always)]
fn scan(
    blocks: &[Blocks],
    count: usize,
    means: &mut Means,
    mut put: impl FnMut(usize, usize, u8, u32),
) {
    let last_of_luma = blocks.len() - 3;
    for lane in 0..count.min(LANES) {
        for (index, block) in blocks.iter().enumerate() {
            let component = index.saturating_sub(last_of_luma);
            let table = component.min(1);
            let mean = block.coefficients[0][lane];
            let (size, bits) = magnitude(mean - means[component]);
            means[component] = mean;
            put(table, MEANS, size, bits);

            let present =
                u64::from(block.present[1][lane]) << 32 | u64::from(block.present[0][lane]);
            let mut left = present & !1;
            let mut next = 1;
            while left != 0 {
                let place = left.trailing_zeros();
                left &= left - 1;
                let mut zeros = place - next;
                next = place + 1;
                while zeros >= 16 {
                    put(table, DETAIL, SIXTEEN_ZEROS, 0);
                    zeros -= 16;
                }
                let (size, bits) = magnitude(block.coefficients[place as usize][lane]);
                put(table, DETAIL, (zeros as u8) << 4 | size, bits);
            }
            if next < 64 {
                put(table, DETAIL, END_OF_BLOCK, 0);
            }
        }
    }
}

/// A value's size in bits, and those bits. A negative value's are inverted.
#[inline(always)]
fn magnitude(value: i32) -> (u8, u32) {
    let size = u32::BITS - value.unsigned_abs().leading_zeros();
    let bits = (value + (value >> 31)) as u32 & ((1 << size) - 1);
    (size as u8, bits)
}
