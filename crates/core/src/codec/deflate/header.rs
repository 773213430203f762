//! The headers of a stream and of its blocks.

use std::io::{self, Read};

use super::alphabet::{DISTANCES, END_OF_BLOCK, HEADER_ORDER, SYMBOLS};
use super::code::Code;
use super::input::{Input, invalid};

const DEFLATE: usize = 8;
const LARGEST_WINDOW: usize = 7;
const HAS_DICTIONARY: usize = 0x20;

/// The lengths of a block's two codes, one after the other.
pub(super) struct Lengths {
    all: [u8; 288 + 32],
    symbols: usize,
}

pub(super) fn read_zlib(input: &mut Input<impl Read>) -> io::Result<()> {
    let method = input.take(8);
    let flags = input.take(8);
    let is_deflate = method & 15 == DEFLATE && method >> 4 <= LARGEST_WINDOW;
    if !is_deflate || flags & HAS_DICTIONARY != 0 || !(method << 8 | flags).is_multiple_of(31) {
        return Err(invalid("its data is not a zlib stream"));
    }
    Ok(())
}

/// The length of a block that is not compressed.
pub(super) fn read_stored(input: &mut Input<impl Read>) -> io::Result<usize> {
    input.align();
    let length = input.take(16);
    if input.take(16) != length ^ 0xFFFF {
        return Err(invalid("a block's length does not match its check"));
    }
    Ok(length)
}

pub(super) fn bad_code() -> io::Error {
    invalid("its data has an invalid code")
}

impl Lengths {
    pub(super) fn fixed() -> Self {
        let mut all = [8; 288 + 32];
        all[144..256].fill(9);
        all[256..280].fill(7);
        all[288..].fill(5);
        Self { all, symbols: 288 }
    }

    pub(super) fn read(input: &mut Input<impl Read>) -> io::Result<Self> {
        let symbols = 257 + input.take(5);
        let distances = 1 + input.take(5);
        let header_symbols = 4 + input.take(4);
        if symbols > SYMBOLS || distances > DISTANCES {
            return Err(bad_code());
        }
        let mut header_lengths = [0; HEADER_ORDER.len()];
        for &symbol in &HEADER_ORDER[..header_symbols] {
            header_lengths[symbol] = input.take(3) as u8;
        }
        let code = Code::new(&header_lengths).ok_or_else(bad_code)?;

        let mut all = [0; 288 + 32];
        let lengths = &mut all[..symbols + distances];
        let mut done = 0;
        while done < lengths.len() {
            input.bits.refill(&input.bytes);
            let word = code.find(input.bits.register).ok_or_else(bad_code)?;
            input.bits.skip(word.length);
            let (length, times) = match word.symbol {
                16 => {
                    let last = lengths[..done].last().ok_or_else(bad_code)?;
                    (*last, 3 + input.take(2))
                }
                17 => (0, 3 + input.take(3)),
                18 => (0, 11 + input.take(7)),
                length => (length as u8, 1),
            };
            let run = lengths.get_mut(done..done + times).ok_or_else(bad_code)?;
            run.fill(length);
            done += times;
        }
        if all[END_OF_BLOCK] == 0 {
            return Err(bad_code());
        }
        Ok(Self { all, symbols })
    }

    pub(super) fn of_symbols(&self) -> &[u8] {
        &self.all[..self.symbols]
    }

    pub(super) fn of_distances(&self) -> &[u8] {
        &self.all[self.symbols..][..32]
    }
}
