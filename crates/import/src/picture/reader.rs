//! A buffered file for decoders that seek often.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

trait Source: Read + Seek + Send {}

impl<T: Read + Seek + Send> Source for T {}

/// Unlike a plain `BufReader` it keeps its buffer over a seek. The JPEG decoder steps back after every peek.
pub struct Reader {
    file: BufReader<Box<dyn Source>>,
    position: u64,
    pub length: u64,
}

impl Reader {
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let length = file.metadata()?.len();
        Ok(Self::new(file, length))
    }

    pub fn in_memory(bytes: Vec<u8>) -> Self {
        let length = bytes.len() as u64;
        Self::new(io::Cursor::new(bytes), length)
    }

    /// `source` must be at its start.
    pub fn new(source: impl Read + Seek + Send + 'static, length: u64) -> Self {
        Self {
            file: BufReader::with_capacity(1 << 16, Box::new(source)),
            position: 0,
            length,
        }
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

    fn stream_position(&mut self) -> io::Result<u64> {
        Ok(self.position)
    }
}
