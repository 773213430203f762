//! A stream's bytes in a buffer, and its bits in a register.

use std::io::{self, Read};

const BUFFER_BYTES: usize = 32 << 10;
/// More than a block's header takes. Past the stream's end this many zeros follow, so that no read checks for it.
const MARGIN: usize = 1 << 10;

pub(super) fn invalid(cause: &'static str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, cause)
}

pub(super) fn cut_short() -> io::Error {
    invalid("its data ends early")
}

/// A place in [`Input::bytes`].
#[derive(Clone, Copy, Default)]
pub(super) struct Bits {
    /// The next bit is the lowest.
    pub(super) register: u64,
    count: u32,
    /// The first byte that is not counted in the register.
    pub(super) next: usize,
}

impl Bits {
    /// Afterwards the register has at least 56 bits.
    #[inline(always)]
    pub(super) fn refill(&mut self, bytes: &[u8]) {
        let mut word = [0; 8];
        word.copy_from_slice(&bytes[self.next..self.next + 8]);
        self.register |= u64::from_le_bytes(word) << self.count;
        self.next += (63 ^ self.count as usize) / 8;
        self.count |= 56;
    }

    #[inline(always)]
    pub(super) fn skip(&mut self, count: u8) {
        self.register >>= count;
        self.count -= u32::from(count);
    }

    #[inline(always)]
    pub(super) fn take(&mut self, count: u8) -> usize {
        let value = self.register & ((1 << count) - 1);
        self.skip(count);
        value as usize
    }

    /// The first byte of which no bit has been taken.
    fn untouched(self) -> usize {
        self.next - self.count as usize / 8
    }
}

pub(super) struct Input<R> {
    pub(super) source: R,
    pub(super) bytes: Vec<u8>,
    pub(super) bits: Bits,
    /// How many of the bytes are the stream's.
    length: usize,
    has_ended: bool,
}

impl<R: Read> Input<R> {
    pub(super) fn new(source: R) -> Self {
        Self {
            source,
            bytes: vec![0; BUFFER_BYTES + MARGIN],
            bits: Bits::default(),
            length: 0,
            has_ended: false,
        }
    }

    /// Makes sure of a margin of bytes to read.
    pub(super) fn top_up(&mut self) -> io::Result<()> {
        if self.has_ended || self.bits.next + MARGIN <= self.length {
            return Ok(());
        }
        let used = self.bits.untouched();
        self.bytes.copy_within(used..self.length, 0);
        self.length -= used;
        self.bits.next -= used;
        while self.length < BUFFER_BYTES && !self.has_ended {
            let room = &mut self.bytes[self.length..BUFFER_BYTES];
            let count = self.source.read(room)?;
            self.length += count;
            self.has_ended = count == 0;
        }
        self.bytes[self.length..][..MARGIN].fill(0);
        Ok(())
    }

    /// Symbols may be decoded while [`Bits::next`] is below this.
    pub(super) fn limit(&self) -> usize {
        const SYMBOL_BYTES: usize = 32;
        if self.has_ended {
            self.length + SYMBOL_BYTES
        } else {
            self.length - SYMBOL_BYTES
        }
    }

    /// Fails if any of the zeros after the stream have been taken for its bits.
    pub(super) fn check(&self) -> io::Result<()> {
        if self.bits.untouched() > self.length {
            return Err(cut_short());
        }
        Ok(())
    }

    pub(super) fn take(&mut self, count: u8) -> usize {
        self.bits.refill(&self.bytes);
        self.bits.take(count)
    }

    /// Drops the rest of a byte that has been begun.
    pub(super) fn align(&mut self) {
        self.bits = Bits {
            next: self.bits.untouched(),
            ..Bits::default()
        };
    }

    /// At least one whole byte, and at most `most`.
    pub(super) fn take_bytes(&mut self, most: usize) -> io::Result<&[u8]> {
        self.align();
        let start = self.bits.next;
        if start >= self.length {
            return Err(cut_short());
        }
        self.bits.next = self.length.min(start + most);
        Ok(&self.bytes[start..self.bits.next])
    }
}
