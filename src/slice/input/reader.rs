//! A buffered file for decoders that seek often.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

/// Unlike a plain `BufReader` it keeps its buffer over a seek. The JPEG decoder steps back after every peek.
pub(super) struct Reader {
    file: BufReader<File>,
    position: u64,
    pub(super) length: u64,
}

impl Reader {
    pub(super) fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        Ok(Self {
            length: file.metadata()?.len(),
            file: BufReader::with_capacity(1 << 16, file),
            position: 0,
        })
    }
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file
            .read(buffer)
            .inspect(|&length| self.position += length as u64)
    }
}

impl BufRead for Reader {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.file.fill_buf()
    }

    fn consume(&mut self, length: usize) {
        self.file.consume(length);
        self.position += length as u64;
    }
}

impl Seek for Reader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let target = match to {
            SeekFrom::Start(at) => Some(at),
            SeekFrom::Current(by) => self.position.checked_add_signed(by),
            SeekFrom::End(by) => self.length.checked_add_signed(by),
        };
        let by = target.and_then(|target| target.checked_signed_diff(self.position));
        let (target, by) = target.zip(by).ok_or(io::ErrorKind::InvalidData)?;
        self.file.seek_relative(by)?;
        self.position = target;
        Ok(target)
    }
}
