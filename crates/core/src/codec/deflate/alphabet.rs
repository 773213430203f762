//! What deflate's symbols mean.

pub const END_OF_BLOCK: usize = 256;
pub const FIRST_LENGTH: usize = 257;
/// The symbols for literals, the end and lengths that a stream may use, and those for distances.
pub const SYMBOLS: usize = 286;
pub const DISTANCES: usize = 30;
pub const LONGEST_CODE: usize = 15;
pub const LONGEST_MATCH: usize = 258;
pub const FARTHEST: usize = 1 << 15;
/// The order in which a block's header gives the lengths of its own code.
pub const HEADER_ORDER: [usize; 19] = [
    16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15,
];

/// The values of one symbol: the least, and the number of bits that follow to tell them apart.
#[derive(Clone, Copy)]
pub struct Span {
    pub base: u16,
    pub extra_bits: u8,
}

/// The match lengths of a symbol from [`FIRST_LENGTH`] on.
pub fn lengths_of(symbol: usize) -> Option<Span> {
    let index = (symbol - FIRST_LENGTH) as u16;
    let (base, extra_bits) = match index {
        0..8 => (3 + index, 0),
        8..28 => (3 + ((4 + index % 4) << (index / 4 - 1)), index / 4 - 1),
        28 => (LONGEST_MATCH as u16, 0),
        _ => return None,
    };
    Some(Span {
        base,
        extra_bits: extra_bits as u8,
    })
}

pub fn distances_of(symbol: usize) -> Option<Span> {
    let index = symbol as u16;
    let (base, extra_bits) = match symbol {
        0..4 => (1 + index, 0),
        4..DISTANCES => (1 + ((2 + index % 2) << (index / 2 - 1)), index / 2 - 1),
        _ => return None,
    };
    Some(Span {
        base,
        extra_bits: extra_bits as u8,
    })
}
