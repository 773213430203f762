//! The contents of a PNG's IDAT chunks, as one stream.

use std::io::{self, Read};

const SIGNATURE_BYTES: u64 = 8;
const CRC_BYTES: u64 = 4;
const IMAGE_DATA: [u8; 4] = *b"IDAT";

/// Checks each chunk's CRC on reaching its end.
pub(super) struct ImageData<R> {
    file: R,
    /// `None` after the last chunk.
    chunk: Option<Chunk>,
}

struct Chunk {
    bytes_left: u32,
    crc: crc32fast::Hasher,
}

impl<R: Read> ImageData<R> {
    /// `file` must be at its start, and its chunks before the image data known to be sound.
    pub(super) fn find(mut file: R) -> io::Result<Self> {
        skip(&mut file, SIGNATURE_BYTES)?;
        loop {
            let (length, name) = read_head(&mut file)?;
            if name == IMAGE_DATA {
                let chunk = Some(Chunk::new(length));
                return Ok(Self { file, chunk });
            }
            skip(&mut file, u64::from(length) + CRC_BYTES)?;
        }
    }

    /// Checks the chunk that is being read.
    pub(super) fn finish(&mut self) -> io::Result<()> {
        let bytes_left = self.chunk.as_ref().map_or(0, |chunk| chunk.bytes_left);
        skip(self, bytes_left.into())?;
        self.end_chunk()
    }

    fn end_chunk(&mut self) -> io::Result<()> {
        let Some(chunk) = self.chunk.take() else {
            return Ok(());
        };
        let mut stored = [0; 4];
        self.file.read_exact(&mut stored)?;
        if u32::from_be_bytes(stored) != chunk.crc.finalize() {
            let cause = "its data does not match its checksum";
            return Err(io::Error::new(io::ErrorKind::InvalidData, cause));
        }
        Ok(())
    }

    fn next_chunk(&mut self) -> io::Result<()> {
        self.end_chunk()?;
        match read_head(&mut self.file) {
            Ok((length, IMAGE_DATA)) => self.chunk = Some(Chunk::new(length)),
            // Whether any rows are missing is for the caller to find.
            Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => return Err(error),
            _ => {}
        }
        Ok(())
    }
}

impl Chunk {
    fn new(length: u32) -> Self {
        let mut crc = crc32fast::Hasher::new();
        crc.update(&IMAGE_DATA);
        Self {
            bytes_left: length,
            crc,
        }
    }
}

impl<R: Read> Read for ImageData<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(Chunk { bytes_left: 0, .. }) = self.chunk {
            self.next_chunk()?;
        }
        let Some(chunk) = &mut self.chunk else {
            return Ok(0);
        };
        let length = buffer.len().min(chunk.bytes_left as usize);
        self.file.read_exact(&mut buffer[..length])?;
        chunk.crc.update(&buffer[..length]);
        chunk.bytes_left -= length as u32;
        Ok(length)
    }
}

fn read_head(file: &mut impl Read) -> io::Result<(u32, [u8; 4])> {
    let mut head = [[0; 4]; 2];
    file.read_exact(head.as_flattened_mut())?;
    Ok((u32::from_be_bytes(head[0]), head[1]))
}

fn skip(file: &mut impl Read, bytes: u64) -> io::Result<()> {
    io::copy(&mut file.take(bytes), &mut io::sink()).map(drop)
}
