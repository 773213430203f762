//! ASTC 4×4 with one partition and a weight for each texel, as the Khronos Data Format Specification gives it.

use super::bits::{self, Reader, Writer};
use super::block::{
    Block, Codec, Ends, Line, Precision, WHOLE, nearest_codes, nearest_values, reversed,
};

/// The lower half of a block of one colour.
const FLAT: u64 = 0xFFFF_FFFF_FFFF_FDFC;
const HEADER_BITS: u32 = 17;
/// Where a block with two planes of weights names the second one's channel.
const SECOND_PLANE_AT: u32 = 62;
/// Five trits share a byte, whose parts of these lengths follow each one's plain bits.
const TRIT_PARTS: [u32; 5] = [2, 2, 1, 2, 1];

/// The values of the ends: a trit and some bits each. The bits that the weights leave decide how many.
struct Range {
    bits: u32,
    /// By code, which is the trit above the bits.
    values: &'static [u8],
    codes: [u8; 256],
}

struct Mode {
    /// The weights' grid and range, and the ends' channels.
    header: u32,
    channels: usize,
    range: &'static Range,
    step_bits: u32,
}

const FINE_VALUES: [u8; 192] = values(6);
const COARSE_VALUES: [u8; 48] = values(4);
static FINE: Range = Range {
    bits: 6,
    values: &FINE_VALUES,
    codes: nearest_codes(&FINE_VALUES),
};
static COARSE: Range = Range {
    bits: 4,
    values: &COARSE_VALUES,
    codes: nearest_codes(&COARSE_VALUES),
};

const RGB: u32 = 8 << 13;
const RGBA: u32 = 12 << 13;
static OPAQUE: Mode = Mode {
    header: 0x242 | RGB,
    channels: 3,
    range: &FINE,
    step_bits: 4,
};
static JOINT: Mode = Mode {
    header: 0x53 | RGBA,
    channels: 4,
    range: &FINE,
    step_bits: 3,
};
static SPLIT: Mode = Mode {
    header: 0x442 | RGBA,
    channels: 4,
    range: &COARSE,
    step_bits: 2,
};

const FINE_ENDS: Ends = Ends::Listed(&nearest_values(&FINE_VALUES));
const SPLIT_PRECISION: Precision = Precision {
    ends: Ends::Listed(&nearest_values(&COARSE_VALUES)),
    shares: &[0, 21, 43, 64],
};

pub(super) static CODEC: Codec = Codec {
    opaque: Precision {
        ends: FINE_ENDS,
        shares: &[0, 4, 8, 12, 17, 21, 25, 29, 35, 39, 43, 47, 52, 56, 60, 64],
    },
    joint: Precision {
        ends: FINE_ENDS,
        shares: &[0, 9, 18, 27, 37, 46, 55, 64],
    },
    split_color: SPLIT_PRECISION,
    split_alpha: SPLIT_PRECISION,
    pack,
    unpack,
    mix,
};

/// The least byte for each five trits, read as a number in base 3. The least has no bits where a short group is cut off.
static TRIT_BYTES: [u8; 243] = {
    let mut bytes = [0; 243];
    let mut byte = 256;
    while byte > 0 {
        byte -= 1;
        let [a, b, c, d, e] = trits(byte as u8);
        bytes[(a + 3 * (b + 3 * (c + 3 * (d + 3 * e)))) as usize] = byte as u8;
    }
    bytes
};

/// The specification's "endpoint unquantization", for a trit with 4 or 6 bits.
const fn values<const N: usize>(bits: u32) -> [u8; N] {
    let mut values = [0; N];
    let mut code = 0;
    while code < N {
        let trit = code >> bits;
        let upper = (code & ((1 << bits) - 1)) >> 1;
        let sum = match bits {
            4 => trit * 22 + (upper << 6 | upper),
            _ => trit * 5 + (upper << 4 | upper >> 4),
        };
        let flip = (code & 1) * 0x1FF;
        values[code] = (flip & 0x80 | (sum ^ flip) >> 2) as u8;
        code += 1;
    }
    values
}

/// The specification's decoding of five trits.
const fn trits(byte: u8) -> [u8; 5] {
    let (rest, fourth, fifth) = match (byte >> 2 & 7, byte >> 5 & 3) {
        (7, _) => (byte >> 5 << 2 | byte & 3, 2, 2),
        (_, 3) => (byte & 31, byte >> 7, 2),
        (_, fourth) => (byte & 31, fourth, byte >> 7),
    };
    match (rest & 3, rest >> 2 & 3) {
        (3, 3) => [2, rest >> 4, 2, fourth, fifth],
        (3, first) => [first, rest >> 4, 2, fourth, fifth],
        (first, 3) => [first, 2, 2, fourth, fifth],
        (first, second) => [first, second, rest >> 4, fourth, fifth],
    }
}

/// The GPU mixes in 16 bits.
fn mix([from, to]: [u8; 2], share: u8) -> u8 {
    let share = u32::from(share);
    let wide =
        (257 * (u32::from(from) * (WHOLE - share) + u32::from(to) * share) + WHOLE / 2) / WHOLE;
    ((wide * 255 + (1 << 15)) >> 16) as u8
}

/// A line from bright to dark would be taken for another encoding of its ends.
fn darkens(line: &Line) -> bool {
    let [from, to] = line
        .ends
        .map(|[r, g, b, _]| u32::from(r) + u32::from(g) + u32::from(b));
    to < from
}

fn pack(block: Block) -> u128 {
    match block {
        Block::Flat(texel) => {
            let wide = texel
                .iter()
                .rev()
                .fold(0, |wide, value| wide << 16 | (u128::from(*value) * 257));
            wide << 64 | u128::from(FLAT)
        }
        Block::Opaque(line) => OPAQUE.pack_one_plane(line),
        Block::Joint(line) => JOINT.pack_one_plane(line),
        Block::Split(line, alpha_steps) if darkens(&line) => {
            pack(Block::Split(line.reversed(2), reversed(alpha_steps, 2)))
        }
        Block::Split(line, alpha_steps) => {
            let weights = bits::join(line.steps, 4) | bits::join(alpha_steps, 4) << 2;
            SPLIT.pack(line.ends, weights) | 3 << SECOND_PLANE_AT
        }
    }
}

fn unpack(bits: u128) -> Block {
    let weights = bits.reverse_bits() as u64;
    let line = |mode: &Mode, pitch: u32| Line {
        ends: mode.unpack_ends(bits),
        steps: bits::split(weights, pitch, mode.step_bits),
    };
    match Reader(bits).take(HEADER_BITS) as u32 {
        header if header == OPAQUE.header => Block::Opaque(line(&OPAQUE, 4)),
        header if header == JOINT.header => Block::Joint(line(&JOINT, 3)),
        header if header == SPLIT.header => {
            Block::Split(line(&SPLIT, 4), bits::split(weights >> 2, 4, 2))
        }
        _ => Block::Flat([0, 1, 2, 3].map(|channel| (bits >> (64 + 16 * channel)) as u8)),
    }
}

impl Mode {
    #[inline(always)]
    fn pack_one_plane(&self, mut line: Line) -> u128 {
        if darkens(&line) {
            line = line.reversed(self.step_bits);
        }
        self.pack(line.ends, bits::join(line.steps, self.step_bits))
    }

    /// The weights run from the highest bit down.
    #[inline(always)]
    fn pack(&self, ends: [[u8; 4]; 2], weights: u64) -> u128 {
        let Range { bits, codes, .. } = self.range;
        let codes: [u8; 8] =
            std::array::from_fn(|index| codes[usize::from(ends[index % 2][index / 2])]);
        let mut writer = Writer::default();
        writer.put(self.header, HEADER_BITS);
        for group in codes[..2 * self.channels].chunks(5) {
            let number = group
                .iter()
                .rev()
                .fold(0, |number, code| 3 * number + (code >> bits));
            let mut shared = Reader(TRIT_BYTES[usize::from(number)].into());
            for (code, part) in group.iter().zip(TRIT_PARTS) {
                writer.put(code & ((1 << bits) - 1), *bits);
                writer.put(shared.take(part), part);
            }
        }
        writer.bits | u128::from(weights).reverse_bits()
    }

    fn unpack_ends(&self, block: u128) -> [[u8; 4]; 2] {
        let Range { bits, values, .. } = self.range;
        let mut reader = Reader(block >> HEADER_BITS);
        let mut codes = [0; 8];
        for group in codes[..2 * self.channels].chunks_mut(5) {
            let mut shared = Writer::default();
            for (code, part) in group.iter_mut().zip(TRIT_PARTS) {
                *code = reader.byte(*bits);
                shared.put(reader.take(part), part);
            }
            for (code, trit) in group.iter_mut().zip(trits(shared.bits as u8)) {
                *code |= trit << bits;
            }
        }
        let mut ends = [[255; 4]; 2];
        for (index, code) in codes[..2 * self.channels].iter().enumerate() {
            ends[index % 2][index / 2] = values[usize::from(*code)];
        }
        ends
    }
}
