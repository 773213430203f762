//! Puts a TIFF's chunks together into bands of whole rows, with each pixel's samples side by side.

use std::cell::RefCell;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::rc::Rc;

use super::directory::damaged;
use super::storage::{STRIP_BAND, Storage};
use crate::base::error::{Error, Result};
use crate::picture::reader::Reader;

const BUFFER_BYTES: u64 = 1 << 15;

pub(super) struct Bands {
    file: Rc<RefCell<Reader>>,
    storage: Storage,
    next_row: u32,
    /// Each plane's strip, while it is being read.
    strips: Vec<Chunk>,
}

enum Chunk {
    /// It has no data, as in GDAL's sparse files.
    Empty,
    Rows(Box<dyn Read>),
}

/// One chunk's stored bytes. Several are read in turn, from the one file.
struct Section {
    file: Rc<RefCell<Reader>>,
    left: Range<u64>,
    is_bit_reversed: bool,
}

impl Bands {
    pub(super) fn new(file: Reader, storage: Storage) -> Self {
        Self {
            file: Rc::new(file.into()),
            storage,
            next_row: 0,
            strips: Vec::new(),
        }
    }

    pub(super) fn next(&mut self) -> Result<Vec<u8>> {
        let storage = &self.storage;
        let chunk_row = self.next_row / storage.chunk_size[1];
        let rows_done = self.next_row % storage.chunk_size[1];
        let rows_left = (storage.chunk_size[1] - rows_done).min(storage.size[1] - self.next_row);
        if rows_left == 0 {
            return Ok(Vec::new());
        }
        let rows = if storage.is_tiled {
            rows_left
        } else {
            rows_left.min(STRIP_BAND)
        };
        let mut band = vec![0; rows as usize * stride(storage)];
        if storage.is_tiled {
            for plane in 0..storage.planes {
                for column in 0..storage.grid()[0] {
                    let mut tile = self.open(plane, column, chunk_row, rows)?;
                    tile.copy_into(&mut band, storage, plane, column)?;
                }
            }
        } else {
            if rows_done == 0 {
                self.strips.clear();
                let strips =
                    (0..storage.planes).map(|plane| self.open(plane, 0, chunk_row, rows_left));
                self.strips = strips.collect::<Result<_>>()?;
            }
            for (plane, strip) in self.strips.iter_mut().enumerate() {
                strip.copy_into(&mut band, storage, plane, 0)?;
            }
        }
        self.next_row += rows;
        Ok(band)
    }

    fn open(&self, plane: usize, column: u32, row: u32, rows: u32) -> Result<Chunk> {
        let place = self.storage.chunk(plane, column, row);
        if place.is_empty() {
            return Ok(Chunk::Empty);
        }
        let capacity = (place.end - place.start).min(BUFFER_BYTES) as usize;
        let section = Section {
            file: self.file.clone(),
            left: place,
            is_bit_reversed: self.storage.is_bit_reversed,
        };
        let stored = BufReader::with_capacity(capacity, section);
        let rows = self
            .storage
            .compression
            .open(stored, self.storage.shape(rows))?;
        Ok(Chunk::Rows(rows))
    }
}

impl Chunk {
    /// Reads as many of its next rows as the band has.
    fn copy_into(
        &mut self,
        band: &mut [u8],
        storage: &Storage,
        plane: usize,
        column: u32,
    ) -> Result<()> {
        let Self::Rows(rows) = self else {
            return Ok(());
        };
        let shape = storage.shape(1);
        let sample_bytes = storage.coding.depth().bytes();
        let pixel_bytes = storage.samples * sample_bytes;
        let left = column * shape.width;
        let width = shape.width.min(storage.size[0] - left) as usize;
        let mut stored = vec![0; shape.row_bytes()];
        let mut one_plane = vec![
            0;
            if storage.planes > 1 {
                width * sample_bytes
            } else {
                0
            }
        ];

        for row in band.chunks_exact_mut(stride(storage)) {
            rows.read_exact(&mut stored).map_err(failed)?;
            let pixels = &mut row[left as usize * pixel_bytes..][..width * pixel_bytes];
            if storage.planes == 1 {
                storage.coding.unpack(&mut stored, shape.samples, pixels);
                continue;
            }
            storage.coding.unpack(&mut stored, 1, &mut one_plane);
            let samples = one_plane.chunks_exact(sample_bytes);
            for (pixel, sample) in pixels.chunks_exact_mut(pixel_bytes).zip(samples) {
                pixel[plane * sample_bytes..][..sample_bytes].copy_from_slice(sample);
            }
        }
        Ok(())
    }
}

fn stride(storage: &Storage) -> usize {
    storage.size[0] as usize * storage.samples * storage.coding.depth().bytes()
}

fn failed(cause: io::Error) -> Error {
    match cause.kind() {
        _ if cause.raw_os_error().is_some() => cause.into(),
        io::ErrorKind::UnexpectedEof => damaged("a strip or tile has too few rows"),
        _ => Error::damaged_by("TIFF", cause),
    }
}

impl Read for Section {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = self.file.borrow_mut();
        file.seek(SeekFrom::Start(self.left.start))?;
        let length = file
            .by_ref()
            .take(self.left.end - self.left.start)
            .read(buffer)?;
        self.left.start += length as u64;
        if self.is_bit_reversed {
            buffer[..length]
                .iter_mut()
                .for_each(|byte| *byte = byte.reverse_bits());
        }
        Ok(length)
    }
}
