//! Reads a JPEG scan's bits and Huffman codes.

use std::io::{BufRead, Seek};

use crate::picture::reader::Reader;

/// Why a scan could not be followed to its end.
pub(super) enum Stop {
    CutShort,
    /// Any other fault, which is the decoder's to judge.
    Invalid,
}

#[derive(Clone, Default)]
pub(super) struct Table {
    /// How many codes have each length, from 1 bit.
    pub(super) counts: [u8; 16],
    pub(super) symbols: Vec<u8>,
}

pub(super) struct Bits<'a> {
    file: &'a mut Reader,
    /// Where the file's data ends.
    end: u64,
    byte: u8,
    left: u32,
}

impl<'a> Bits<'a> {
    pub(super) fn new(file: &'a mut Reader, end: u64) -> Self {
        Self {
            file,
            end,
            byte: 0,
            left: 0,
        }
    }

    pub(super) fn take(&mut self, count: u32) -> Result<u32, Stop> {
        let mut value = 0;
        for _ in 0..count {
            if self.left == 0 {
                self.byte = self.next_byte()?;
                // A real 0xFF has a zero after it. Anything else is a marker.
                if self.byte == 0xFF && self.next_byte()? != 0 {
                    return Err(Stop::CutShort);
                }
                self.left = 8;
            }
            self.left -= 1;
            value = value << 1 | u32::from(self.byte >> self.left & 1);
        }
        Ok(value)
    }

    pub(super) fn symbol(&mut self, table: &Table) -> Result<u8, Stop> {
        // How far the code is beyond the first one of its length, and that one's place among the symbols.
        let mut offset = 0;
        let mut first = 0;
        for count in table.counts.map(usize::from) {
            offset = offset << 1 | self.take(1)? as usize;
            if offset < count {
                return table
                    .symbols
                    .get(first + offset)
                    .copied()
                    .ok_or(Stop::Invalid);
            }
            offset -= count;
            first += count;
        }
        Err(Stop::Invalid)
    }

    /// Goes past a restart marker.
    pub(super) fn restart(&mut self) -> Result<(), Stop> {
        self.left = 0;
        let mut previous = 0;
        loop {
            let byte = self.next_byte()?;
            match (previous, byte) {
                (0xFF, 0xD0..=0xD7) => return Ok(()),
                (0xFF, 0xC0..=0xFE) => return Err(Stop::CutShort),
                _ => previous = byte,
            }
        }
    }

    fn next_byte(&mut self) -> Result<u8, Stop> {
        let is_within = self
            .file
            .stream_position()
            .is_ok_and(|position| position < self.end);
        let byte = self
            .file
            .fill_buf()
            .ok()
            .and_then(|bytes| bytes.first().copied());
        let byte = byte.filter(|_| is_within).ok_or(Stop::CutShort)?;
        self.file.consume(1);
        Ok(byte)
    }
}
