//! Lets the tiff crate read a palette file, which it refuses, by showing it the file as a grey one.

use std::io::{self, Read, Seek, SeekFrom};

use crate::slice::input::reader::Reader;

const PHOTOMETRIC_TAG: u64 = 262;
const PALETTE: u64 = 3;
const GREY: u8 = 1;

/// A file in which one byte reads differently.
pub(super) struct Disguised {
    file: Reader,
    patch: Option<u64>,
}

impl Disguised {
    pub(super) fn new(mut file: Reader) -> io::Result<Self> {
        let patch = find_palette_mark(&mut file);
        file.rewind()?;
        Ok(Self { file, patch })
    }

    pub(super) fn has_palette(&self) -> bool {
        self.patch.is_some()
    }
}

/// Where the first directory says "palette", if it does.
fn find_palette_mark(file: &mut Reader) -> Option<u64> {
    let mut read = |at: u64, length: usize| {
        let mut bytes = vec![0; length];
        file.seek(SeekFrom::Start(at))
            .and_then(|_| file.read_exact(&mut bytes))
            .ok()
            .map(|()| bytes)
    };
    let big_endian = read(0, 1)? == b"M";
    let number = |bytes: &[u8]| {
        let push = |value: u64, byte: &u8| value << 8 | u64::from(*byte);
        if big_endian {
            bytes.iter().fold(0, push)
        } else {
            bytes.iter().rfold(0, push)
        }
    };
    let (offset_size, count_size) = if number(&read(2, 2)?) == 43 {
        (8, 8)
    } else {
        (4, 2)
    };
    let directory = number(&read(offset_size as u64, offset_size)?);
    let count = number(&read(directory, count_size)?).min(4096) as usize;
    let (entry_size, value_at) = (4 + 2 * offset_size, 4 + offset_size);
    let entries = read(directory + count_size as u64, count * entry_size)?;
    let is_mark = |entry: &[u8]| {
        number(&entry[..2]) == PHOTOMETRIC_TAG && number(&entry[value_at..][..2]) == PALETTE
    };
    let index = entries.chunks(entry_size).position(is_mark)?;
    Some(directory + (count_size + index * entry_size + value_at + usize::from(big_endian)) as u64)
}

impl Read for Disguised {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (start, length) = (self.file.stream_position()?, self.file.read(buffer)?);
        if let Some(at) = self
            .patch
            .and_then(|at| at.checked_sub(start))
            .filter(|&at| at < length as u64)
        {
            buffer[at as usize] = GREY;
        }
        Ok(length)
    }
}

impl Seek for Disguised {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}
