//! PackBits.

use std::io::{self, Read};

enum Run {
    Literal,
    Repeat(u8),
}

pub(super) struct PackBits<R> {
    stored: R,
    run: Run,
    left: usize,
}

impl<R: Read> PackBits<R> {
    pub(super) fn new(stored: R) -> Self {
        Self {
            stored,
            run: Run::Literal,
            left: 0,
        }
    }

    fn next_byte(&mut self) -> io::Result<u8> {
        let mut byte = [0];
        self.stored.read_exact(&mut byte)?;
        Ok(byte[0])
    }
}

impl<R: Read> Read for PackBits<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.left == 0 {
            (self.run, self.left) = match usize::from(self.next_byte()?) {
                code @ 0..128 => (Run::Literal, code + 1),
                128 => continue,
                code => (Run::Repeat(self.next_byte()?), 257 - code),
            };
        }
        let length = self.left.min(buffer.len());
        match self.run {
            Run::Literal => self.stored.read_exact(&mut buffer[..length])?,
            Run::Repeat(byte) => buffer[..length].fill(byte),
        }
        self.left -= length;
        Ok(length)
    }
}
