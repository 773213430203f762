//! Parts of one file that are read in turn, or by several threads.

use std::io::{self, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex, PoisonError};

use super::reader::Reader;

/// A clone has a position of its own.
#[derive(Clone)]
pub struct Section {
    file: Arc<Mutex<Reader>>,
    start: u64,
    length: u64,
    position: u64,
}

impl Section {
    pub(crate) const BUFFER_BYTES: u64 = 1 << 16;

    pub fn whole(file: Reader) -> Self {
        Self {
            start: 0,
            length: file.length,
            position: 0,
            file: Arc::new(file.into()),
        }
    }

    /// `None` if it would run past this one's end.
    pub fn part(&self, start: u64, length: u64) -> Option<Self> {
        (start.checked_add(length)? <= self.length).then(|| Self {
            file: self.file.clone(),
            start: self.start + start,
            length,
            position: 0,
        })
    }

    pub fn len(&self) -> u64 {
        self.length
    }

    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    pub(crate) fn buffered(self) -> io::BufReader<Self> {
        io::BufReader::with_capacity(self.len().min(Self::BUFFER_BYTES) as usize, self)
    }
}

impl Read for Section {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let left = self.length.saturating_sub(self.position);
        if left == 0 {
            return Ok(0);
        }
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.start + self.position))?;
        let count = file.by_ref().take(left).read(buffer)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for Section {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let target = match to {
            SeekFrom::Start(at) => Some(at),
            SeekFrom::Current(by) => self.position.checked_add_signed(by),
            SeekFrom::End(by) => self.length.checked_add_signed(by),
        };
        self.position = target.ok_or(io::ErrorKind::InvalidData)?;
        Ok(self.position)
    }
}
