//! BC7's modes 5 and 6, as the Khronos Data Format Specification gives them.

use super::bits::{self, Reader, Writer};
use super::block::{Block, Codec, Ends, Line, Precision, WHOLE, nearest_values, reversed};

/// A mode's number is that of the block's lowest set bit.
const SPLIT_MODE: u32 = 5;
const JOINT_MODE: u32 = 6;

const FOUR_SHARES: [u8; 4] = [0, 21, 43, 64];
const SIXTEEN_SHARES: [u8; 16] = [0, 4, 9, 13, 17, 21, 26, 30, 34, 38, 43, 47, 51, 55, 60, 64];
const SEVEN_BIT_VALUES: [u8; 128] = {
    let mut values = [0; 128];
    let mut code = 0;
    while code < 128 {
        values[code] = widen(code as u8);
        code += 1;
    }
    values
};

pub(super) static CODEC: Codec = Codec {
    // An end's lowest bit serves all its channels, and alpha needs it to be 255.
    opaque: Precision {
        ends: Ends::Odd,
        shares: &SIXTEEN_SHARES,
    },
    joint: Precision {
        ends: Ends::OfOneParity,
        shares: &SIXTEEN_SHARES,
    },
    split_color: Precision {
        ends: Ends::Listed(&nearest_values(&SEVEN_BIT_VALUES)),
        shares: &FOUR_SHARES,
    },
    split_alpha: Precision {
        ends: Ends::Any,
        shares: &FOUR_SHARES,
    },
    pack,
    unpack,
    mix,
};

const fn widen(code: u8) -> u8 {
    code << 1 | code >> 6
}

fn mix([from, to]: [u8; 2], share: u8) -> u8 {
    let share = u32::from(share);
    ((u32::from(from) * (WHOLE - share) + u32::from(to) * share + WHOLE / 2) / WHOLE) as u8
}

fn pack(block: Block) -> u128 {
    match block {
        Block::Flat(texel) => pack_split(line_through(texel), [0; 16]),
        Block::Opaque(line) | Block::Joint(line) => pack_joint(line),
        Block::Split(line, alpha_steps) => pack_split(line, alpha_steps),
    }
}

/// A byte that seven bits cannot hold lies a third of the way between two that they can.
fn line_through(texel: [u8; 4]) -> Line {
    let mut ends = [texel; 2];
    for (channel, value) in texel[..3].iter().enumerate() {
        let near = widen(value >> 1);
        let beyond = value.wrapping_add(value.wrapping_sub(near));
        ends[0][channel] = near;
        ends[1][channel] = widen(beyond >> 1);
    }
    Line {
        ends,
        steps: [1; 16],
    }
}

fn pack_joint(mut line: Line) -> u128 {
    if line.steps[0] >= 8 {
        line = line.reversed(4);
    }
    let mut writer = Writer::default();
    writer.put(1u8 << JOINT_MODE, JOINT_MODE + 1);
    for channel in 0..4 {
        line.ends
            .iter()
            .for_each(|end| writer.put(end[channel] >> 1, 7));
    }
    line.ends.iter().for_each(|end| writer.put(end[3] & 1, 1));
    put_steps(&mut writer, line.steps, 4);
    writer.bits
}

fn pack_split(mut line: Line, mut alpha_steps: [u8; 16]) -> u128 {
    let mut alphas = line.ends.map(|end| end[3]);
    if line.steps[0] >= 2 {
        line = line.reversed(2);
    }
    if alpha_steps[0] >= 2 {
        alphas.reverse();
        alpha_steps = reversed(alpha_steps, 2);
    }
    let mut writer = Writer::default();
    // The two bits after the mode would put a colour channel in alpha's place.
    writer.put(1u8 << SPLIT_MODE, SPLIT_MODE + 3);
    for channel in 0..3 {
        line.ends
            .iter()
            .for_each(|end| writer.put(end[channel] >> 1, 7));
    }
    alphas.into_iter().for_each(|alpha| writer.put(alpha, 8));
    put_steps(&mut writer, line.steps, 2);
    put_steps(&mut writer, alpha_steps, 2);
    writer.bits
}

/// The first step's highest bit is left out, so it must be 0.
#[inline(always)]
fn put_steps(writer: &mut Writer, steps: [u8; 16], length: u32) {
    writer.put(steps[0], length - 1);
    writer.put(bits::join(steps, length) >> length, 15 * length);
}

fn take_steps(reader: &mut Reader, length: u32) -> [u8; 16] {
    let first = reader.take(length - 1);
    bits::split(reader.take(15 * length) << length | first, length, length)
}

fn unpack(bits: u128) -> Block {
    let mut reader = Reader(bits);
    let mut ends = [[0; 4]; 2];
    if bits.trailing_zeros() == JOINT_MODE {
        reader.take(JOINT_MODE + 1);
        for channel in 0..4 {
            ends.iter_mut()
                .for_each(|end| end[channel] = reader.byte(7) << 1);
        }
        for end in &mut ends {
            let lowest = reader.byte(1);
            *end = end.map(|value| value | lowest);
        }
        let steps = take_steps(&mut reader, 4);
        return Block::Joint(Line { ends, steps });
    }
    reader.take(SPLIT_MODE + 3);
    for channel in 0..3 {
        ends.iter_mut()
            .for_each(|end| end[channel] = widen(reader.byte(7)));
    }
    ends.iter_mut().for_each(|end| end[3] = reader.byte(8));
    let steps = take_steps(&mut reader, 2);
    Block::Split(Line { ends, steps }, take_steps(&mut reader, 2))
}
