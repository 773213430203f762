//! Finds the repeats in a PNG's unfiltered rows.
//!
//! A general deflater tries every byte, and follows chains of earlier places. This tries whole pixels alone, and three places: the row
//! above, and the last with the same few or the same many bytes. All three are compared at once, since a wrong guess of a branch costs more.

use fearless_simd::{Level, prelude::*, u8x32};

use vastmap_core::base::simd::with_vectors;
use vastmap_core::codec::deflate::alphabet::{FARTHEST, LONGEST_MATCH};

const VECTOR: usize = 32;
/// What must follow the rows, so that a comparison need not look out for their end.
pub(super) const SLACK: usize = LONGEST_MATCH + 2 * VECTOR;
const SLOT_BITS: u32 = 14;
/// Within a long repeat, only every so many pixels are noted.
const NOTING_STEP: usize = 4;

/// Some literal bytes, and then a repeat.
#[derive(Clone, Copy)]
pub(super) struct Sequence {
    pub(super) literals: u32,
    pub(super) length: u16,
    pub(super) distance: u16,
}

/// The low bits of the last place, by a hash of its first few bytes and by one of its first many.
pub(super) struct Matcher {
    few: [u16; 1 << SLOT_BITS],
    many: [u16; 1 << SLOT_BITS],
}

impl Matcher {
    pub(super) fn new() -> Box<Self> {
        Box::new(Self {
            few: [0; _],
            many: [0; _],
        })
    }

    /// `bytes` are rows of `stride` bytes, each a filter's byte and then pixels of `pixel_bytes`, and then the [`SLACK`]. What the
    /// sequences leave over is literal.
    pub(super) fn find(
        &mut self,
        level: Level,
        bytes: &[u8],
        stride: usize,
        pixel_bytes: usize,
        found: &mut Vec<Sequence>,
    ) {
        // Otherwise a tile's bytes would depend on which thread has encoded what.
        self.few.fill(0);
        self.many.fill(0);
        found.clear();
        with_vectors!(level, simd => match pixel_bytes {
            1 => self.scan::<_, 1, 4>(simd, bytes, stride, found),
            3 => self.scan::<_, 3, 3>(simd, bytes, stride, found),
            _ => self.scan::<_, 4, 4>(simd, bytes, stride, found),
        });
    }

    /// `FEW` bytes are the shortest repeat that pays.
    #[inline(always)]
    fn scan<S: Simd, const PIXEL: usize, const FEW: usize>(
        &mut self,
        simd: S,
        bytes: &[u8],
        stride: usize,
        found: &mut Vec<Sequence>,
    ) {
        let end = bytes.len() - SLACK;
        let (mut at, mut literal_start, mut row_start) = (1, 0, 0);
        while at < end {
            let few = std::mem::replace(&mut self.few[slot_of_few::<FEW>(bytes, at)], at as u16);
            let many =
                std::mem::replace(&mut self.many[slot_of_many::<PIXEL>(bytes, at)], at as u16);
            let (length, distance) = longest(
                simd,
                bytes,
                at,
                [
                    distance_to(few, at),
                    distance_to(many, at),
                    stride.min(FARTHEST).min(at),
                ],
            );

            let mut stop = end.min(at + length);
            if PIXEL > 1 {
                let row = if stop >= row_start + stride {
                    row_start + stride
                } else {
                    row_start
                };
                stop -= ((stop - row).saturating_sub(1) as u32 % PIXEL as u32) as usize;
            }
            if stop >= at + FEW {
                found.push(Sequence {
                    literals: (at - literal_start) as u32,
                    length: (stop - at) as u16,
                    distance: distance as u16,
                });
                self.note::<PIXEL, FEW>(bytes, at, stop, distance);
                (at, literal_start) = (stop, stop);
            } else {
                at += if at == row_start { 1 } else { PIXEL };
            }
            while at >= row_start + stride {
                row_start += stride;
            }
        }
    }

    /// Notes some places within a repeat, whose own source will leave the window before they do.
    #[inline(always)]
    fn note<const PIXEL: usize, const FEW: usize>(
        &mut self,
        bytes: &[u8],
        start: usize,
        stop: usize,
        distance: usize,
    ) {
        let last = stop - PIXEL;
        for place in [last.min(start + PIXEL), last.min(start + 2 * PIXEL), last] {
            self.many[slot_of_many::<PIXEL>(bytes, place)] = place as u16;
        }
        self.few[slot_of_few::<FEW>(bytes, last)] = last as u16;
        // A run of one colour has nothing new.
        let mut place = if distance > PIXEL {
            start + (2 + NOTING_STEP) * PIXEL
        } else {
            last
        };
        while place < last {
            self.many[slot_of_many::<PIXEL>(bytes, place)] = place as u16;
            place += NOTING_STEP * PIXEL;
        }
    }
}

/// A stale slot gives some distance that is allowed, and the comparison then finds nothing there.
#[inline(always)]
fn distance_to(place: u16, at: usize) -> usize {
    let back = usize::from((at as u16).wrapping_sub(place).wrapping_sub(1));
    (back % FARTHEST + 1).min(at)
}

/// The length and the distance of the longest repeat. Of equal ones it is the nearest.
#[inline(always)]
fn longest<S: Simd>(simd: S, bytes: &[u8], at: usize, distances: [usize; 3]) -> (usize, usize) {
    let rank = |length: usize, distance: usize| length << 16 | (0xFFFF - distance);
    let mut best = 0;
    for distance in distances {
        best = best.max(rank(equal_bytes(simd, bytes, at, distance), distance));
    }
    if best >> 16 == VECTOR {
        for distance in distances {
            let mut length = 0;
            loop {
                let more = equal_bytes(simd, bytes, at + length, distance);
                length += more;
                if more < VECTOR || length >= LONGEST_MATCH {
                    break;
                }
            }
            best = best.max(rank(length.min(LONGEST_MATCH), distance));
        }
    }
    (best >> 16, 0xFFFF - (best & 0xFFFF))
}

/// Counts within one vector.
#[inline(always)]
fn equal_bytes<S: Simd>(simd: S, bytes: &[u8], at: usize, distance: usize) -> usize {
    let own = u8x32::from_slice(simd, &bytes[at..at + VECTOR]);
    let earlier = u8x32::from_slice(simd, &bytes[at - distance..at - distance + VECTOR]);
    (own.simd_eq(earlier).to_bitmask() as u32).trailing_ones() as usize
}

#[inline(always)]
fn slot_of_few<const FEW: usize>(bytes: &[u8], at: usize) -> usize {
    slot(word(bytes, at) << (64 - 8 * FEW))
}

/// Of three pixels, or twelve indices.
#[inline(always)]
fn slot_of_many<const PIXEL: usize>(bytes: &[u8], at: usize) -> usize {
    let beyond_word = if PIXEL == 3 { 1 } else { 4 };
    slot(word(bytes, at) ^ word(bytes, at + beyond_word).rotate_left(29))
}

#[inline(always)]
fn word(bytes: &[u8], at: usize) -> u64 {
    u64::from_le_bytes(bytes[at..at + 8].try_into().unwrap_or_default())
}

#[inline(always)]
fn slot(word: u64) -> usize {
    (word.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - SLOT_BITS)) as usize
}
