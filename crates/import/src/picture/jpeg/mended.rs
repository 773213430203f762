//! Shows a strict decoder a JPEG without its harmless flaws.

use std::io::{self, Read, Seek, SeekFrom};

use super::survey::Flaws;
use crate::picture::reader::Reader;

const END_MARKER: [u8; 2] = [0xFF, 0xD9];
/// Any number of these may stand before a marker.
const FILL: u8 = 0xFF;

pub(super) struct Mended {
    file: Reader,
    flaws: Flaws,
}

impl Mended {
    pub(super) fn new(file: Reader, flaws: Flaws) -> Self {
        Self { file, flaws }
    }

    pub(super) fn into_reader(self) -> Reader {
        let length = match self.flaws.missing_end {
            Some(end) => end + END_MARKER.len() as u64,
            None => self.file.length,
        };
        Reader::new(self, length)
    }
}

impl Read for Mended {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let start = self.file.stream_position()?;
        let data_end = self.flaws.missing_end.unwrap_or(u64::MAX);
        if start >= data_end {
            let mut rest = &END_MARKER[(start - data_end).min(2) as usize..];
            let length = rest.read(buffer)?;
            self.file.seek_relative(length as i64)?;
            return Ok(length);
        }
        let length = self.file.by_ref().take(data_end - start).read(buffer)?;
        for stray in &self.flaws.strays {
            let [from, to] =
                [stray.start, stray.end].map(|at| at.saturating_sub(start).min(length as u64));
            buffer[from as usize..to as usize].fill(FILL);
        }
        Ok(length)
    }
}

impl Seek for Mended {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}
