//! LZW.

use std::io::{self, BufRead, Read};

use weezl::decode::{Configuration, Decoder};
use weezl::{BitOrder, LzwStatus};

pub(super) struct Lzw<R> {
    stored: R,
    decoder: Decoder,
}

impl<R: BufRead> Lzw<R> {
    pub(super) fn new(mut stored: R) -> io::Result<Self> {
        // Before TIFF 5, codes were packed from the lowest bit. The first code, which clears the table, shows that.
        let is_old = matches!(stored.fill_buf()?, [0, second, ..] if second & 1 == 1);
        let configuration = if is_old {
            Configuration::new(BitOrder::Lsb, 8)
        } else {
            Configuration::with_tiff_size_switch(BitOrder::Msb, 8)
        };
        Ok(Self {
            stored,
            // What follows the last row need not be valid.
            decoder: configuration.with_yield_on_full_buffer(true).build(),
        })
    }
}

impl<R: BufRead> Read for Lzw<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let input = self.stored.fill_buf()?;
            let step = self.decoder.decode_bytes(input, buffer);
            self.stored.consume(step.consumed_in);
            let status = step.status.map_err(io::Error::other)?;
            let is_stuck = step.consumed_in == 0 && !matches!(status, LzwStatus::Ok);
            if step.consumed_out > 0 || is_stuck || matches!(status, LzwStatus::Done) {
                return Ok(step.consumed_out);
            }
        }
    }
}
