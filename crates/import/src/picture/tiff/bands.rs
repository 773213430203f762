//! Puts a TIFF's chunks together into bands of whole rows, with each pixel's samples side by side.

use std::io::{self, BufReader, Read};

use super::directory::damaged;
use super::storage::{STRIP_BAND, Storage};
use crate::picture::reader::Reader;
use crate::picture::section::Section;
use vastmap_core::base::error::{Error, Result};
use vastmap_core::base::parallel;

const BUFFER_BYTES: u64 = 1 << 16;

pub(super) struct Bands {
    file: File,
    threads: usize,
    next_row: u32,
    /// Each plane's strip, while it is being streamed.
    strips: Vec<Chunk>,
}

/// What the threads share.
struct File {
    whole: Section,
    storage: Storage,
}

/// A chunk's place in the grid, and its part of each row of a band.
struct Window<'a> {
    column: u32,
    row: u32,
    rows: Vec<&'a mut [u8]>,
}

enum Chunk {
    /// It has no data, as in GDAL's sparse files.
    Empty,
    Rows(Box<dyn Read>),
}

/// One chunk's stored bytes.
struct ChunkBytes {
    section: Section,
    is_bit_reversed: bool,
}

impl Bands {
    pub(super) fn new(file: Reader, storage: Storage, threads: usize) -> Self {
        Self {
            file: File {
                whole: Section::whole(file),
                storage,
            },
            threads,
            next_row: 0,
            strips: Vec::new(),
        }
    }

    pub(super) fn next(&mut self) -> Result<Vec<u8>> {
        let storage = &self.file.storage;
        let rows_left = storage.size[1] - self.next_row;
        if rows_left == 0 {
            return Ok(Vec::new());
        }
        match storage.band_of_chunks(self.threads) {
            Some(rows) => self.whole_chunks(rows.min(rows_left)),
            None => self.part_of_strip(rows_left),
        }
    }

    fn whole_chunks(&mut self, rows: u32) -> Result<Vec<u8>> {
        let file = &self.file;
        let mut band = vec![0; rows as usize * file.storage.stride()];
        let windows = windows(&mut band, &file.storage, self.next_row);
        parallel::try_for_each_on(self.threads, windows.into_iter(), |mut window| {
            for plane in 0..file.storage.planes {
                let rows = window.rows.len() as u32;
                let mut chunk = file.open(plane, window.column, window.row, rows)?;
                chunk.copy_into(&mut window.rows, &file.storage, plane)?;
            }
            Ok(())
        })?;
        self.next_row += rows;
        Ok(band)
    }

    fn part_of_strip(&mut self, rows_left: u32) -> Result<Vec<u8>> {
        let storage = &self.file.storage;
        let strip = self.next_row / storage.chunk_size[1];
        let rows_done = self.next_row % storage.chunk_size[1];
        let rows_left = rows_left.min(storage.chunk_size[1] - rows_done);
        if rows_done == 0 {
            self.strips.clear();
            for plane in 0..storage.planes {
                self.strips
                    .push(self.file.open(plane, 0, strip, rows_left)?);
            }
        }
        let count = rows_left.min(STRIP_BAND);
        let mut band = vec![0; count as usize * storage.stride()];
        let mut rows: Vec<_> = band.chunks_mut(storage.stride()).collect();
        for (plane, strip) in self.strips.iter_mut().enumerate() {
            strip.copy_into(&mut rows, storage, plane)?;
        }
        self.next_row += count;
        Ok(band)
    }
}

/// Shares out a band that starts with a row of chunks.
fn windows<'a>(band: &'a mut [u8], storage: &Storage, top: u32) -> Vec<Window<'a>> {
    let [width, height] = storage.chunk_size;
    let across = storage.grid()[0];
    let part_bytes = storage.stride() / storage.size[0] as usize * width as usize;
    let mut windows = Vec::new();
    for (y, pixels) in (top..).zip(band.chunks_mut(storage.stride())) {
        if y % height == 0 {
            windows.extend((0..across).map(|column| Window {
                column,
                row: y / height,
                rows: Vec::new(),
            }));
        }
        let first = windows.len() - across as usize;
        for (window, part) in windows[first..]
            .iter_mut()
            .zip(pixels.chunks_mut(part_bytes))
        {
            window.rows.push(part);
        }
    }
    windows
}

impl File {
    fn open(&self, plane: usize, column: u32, row: u32, rows: u32) -> Result<Chunk> {
        let place = self.storage.chunk(plane, column, row);
        if place.is_empty() {
            return Ok(Chunk::Empty);
        }
        let section = self.whole.part(place.start, place.end - place.start);
        let section = section.ok_or_else(|| damaged("a strip or tile runs past its end"))?;
        let capacity = section.len().min(BUFFER_BYTES) as usize;
        let bytes = ChunkBytes {
            section,
            is_bit_reversed: self.storage.is_bit_reversed,
        };
        let stored = BufReader::with_capacity(capacity, bytes);
        let rows = self
            .storage
            .compression
            .open(stored, self.storage.shape(rows))?;
        Ok(Chunk::Rows(rows))
    }
}

impl Chunk {
    /// Reads its next rows into one plane of `targets`.
    fn copy_into(
        &mut self,
        targets: &mut [&mut [u8]],
        storage: &Storage,
        plane: usize,
    ) -> Result<()> {
        let Self::Rows(rows) = self else {
            return Ok(());
        };
        let shape = storage.shape(1);
        let sample_bytes = storage.coding.depth().bytes();
        let pixel_bytes = storage.samples * sample_bytes;
        let mut stored = vec![0; shape.row_bytes()];
        let mut one_plane = Vec::new();

        for pixels in targets {
            rows.read_exact(&mut stored).map_err(failed)?;
            if storage.planes == 1 {
                storage.coding.unpack(&mut stored, shape.samples, pixels);
                continue;
            }
            one_plane.resize(pixels.len() / storage.samples, 0);
            storage.coding.unpack(&mut stored, 1, &mut one_plane);
            let samples = one_plane.chunks_exact(sample_bytes);
            for (pixel, sample) in pixels.chunks_exact_mut(pixel_bytes).zip(samples) {
                pixel[plane * sample_bytes..][..sample_bytes].copy_from_slice(sample);
            }
        }
        Ok(())
    }
}

fn failed(cause: io::Error) -> Error {
    match cause.kind() {
        _ if cause.raw_os_error().is_some() => cause.into(),
        io::ErrorKind::UnexpectedEof => damaged("a strip or tile has too few rows"),
        _ => Error::damaged_by("TIFF", cause),
    }
}

impl Read for ChunkBytes {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.section.read(buffer)?;
        if self.is_bit_reversed {
            buffer[..length]
                .iter_mut()
                .for_each(|byte| *byte = byte.reverse_bits());
        }
        Ok(length)
    }
}
