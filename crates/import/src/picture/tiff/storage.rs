//! How a TIFF's samples are cut into chunks, which are strips or tiles, and how those are coded.

use std::ops::Range;

use super::codecs::{Compression, Shape};
use super::directory::{Directory, Tag, damaged, unreadable};
use super::samples::Coding;
use crate::picture::rows::Held;
use vastmap_core::base::error::Result;

const MOST_SAMPLES: u64 = 256;
/// How many rows of a strip are decoded at once.
pub(super) const STRIP_BAND: u32 = 16;
/// Strips are decoded side by side in bands of at least this much for each thread, and at most this much in all.
const LEAST_SHARE_BYTES: u64 = 512 << 10;
const MOST_BAND_BYTES: u64 = 64 << 20;

pub(super) struct Storage {
    pub(super) size: [u32; 2],
    /// Those of a pixel, and how many planes they are spread over.
    pub(super) samples: usize,
    pub(super) planes: usize,
    pub(super) is_tiled: bool,
    pub(super) chunk_size: [u32; 2],
    pub(super) coding: Coding,
    pub(super) compression: Compression,
    /// Whether the bits of each stored byte run from the lowest.
    pub(super) is_bit_reversed: bool,
    /// Row by row, and plane by plane.
    chunks: Vec<Range<u64>>,
}

impl Storage {
    pub(super) fn read(directory: &mut Directory) -> Result<Self> {
        let size = [side(directory, Tag::Width)?, side(directory, Tag::Height)?];
        let samples = directory.number(Tag::SamplesPerPixel)?.unwrap_or(1);
        if !(1..=MOST_SAMPLES).contains(&samples) {
            return Err(unreadable(&format!("{samples} samples to a pixel")));
        }
        let is_planar = directory.number(Tag::PlanarConfiguration)? == Some(2);
        let is_tiled = directory.number(Tag::TileWidth)?.is_some();
        let chunk_size = if is_tiled {
            [
                side(directory, Tag::TileWidth)?,
                side(directory, Tag::TileHeight)?,
            ]
        } else {
            let rows = directory
                .number(Tag::RowsPerStrip)?
                .filter(|rows| *rows > 0);
            [size[0], rows.unwrap_or(u64::MAX).min(size[1].into()) as u32]
        };
        let compression = Compression::read(directory)?;
        let storage = Self {
            size,
            samples: samples as usize,
            planes: if is_planar { samples as usize } else { 1 },
            is_tiled,
            chunk_size,
            coding: Coding::read(directory, compression.takes_predictor())?,
            is_bit_reversed: directory.number(Tag::FillOrder)? == Some(2)
                && !compression.is_picture(),
            compression,
            chunks: chunks(directory)?,
        };
        let [across, down] = storage.grid().map(u128::from);
        if (storage.chunks.len() as u128) < across * down * storage.planes as u128 {
            return Err(damaged("it lists too few strips or tiles"));
        }
        storage.compression.check(storage.shape(1))?;
        Ok(storage)
    }

    /// The chunks of a plane, across and down.
    pub(super) fn grid(&self) -> [u32; 2] {
        [0, 1].map(|axis| self.size[axis].div_ceil(self.chunk_size[axis]))
    }

    /// A chunk's place in the file. An empty one has no data, and its samples are zero.
    pub(super) fn chunk(&self, plane: usize, column: u32, row: u32) -> Range<u64> {
        let [across, down] = self.grid().map(|count| count as usize);
        self.chunks[(plane * down + row as usize) * across + column as usize].clone()
    }

    /// A chunk of which so many rows are in the picture.
    pub(super) fn shape(&self, rows: u32) -> Shape {
        Shape {
            width: self.chunk_size[0],
            rows,
            most_rows: self.chunk_size[1],
            samples: self.samples / self.planes,
            bits: self.coding.bits,
        }
    }

    pub(super) fn warning(&self) -> Option<String> {
        let empty = self.chunks.iter().filter(|chunk| chunk.is_empty()).count();
        let all = self.chunks.len();
        (empty > 0)
            .then(|| format!("{empty} of its {all} strips or tiles have no data, and are zeros"))
    }

    /// The bytes of a row of the picture, unpacked.
    pub(super) fn stride(&self) -> usize {
        self.size[0] as usize * self.samples * self.coding.depth().bytes()
    }

    /// The rows of a band of whole chunks, which are decoded side by side. `None` where strips are streamed.
    pub(super) fn band_of_chunks(&self, threads: usize) -> Option<u32> {
        let rows = self.chunk_size[1];
        if self.is_tiled {
            return Some(rows);
        }
        let strip_bytes = (self.stride() as u64).saturating_mul(rows.into());
        let wanted = threads as u64 * LEAST_SHARE_BYTES.div_ceil(strip_bytes);
        let strips = wanted
            .min(MOST_BAND_BYTES / strip_bytes)
            .min(self.grid()[1].into());
        (threads > 1 && strips > 1).then(|| strips as u32 * rows)
    }

    pub(super) fn held(&self, threads: usize) -> Held {
        let rows = match self.band_of_chunks(threads) {
            Some(rows) => rows,
            None if self.compression.is_streamed() => STRIP_BAND,
            None => self.chunk_size[1],
        };
        let band = [self.size[0].max(self.chunk_size[0]), rows];
        // The samples as they are stored, unpacked and interpreted.
        let pixel_bytes =
            self.samples * (self.coding.bits.div_ceil(8) + self.coding.depth().bytes()) + 4;
        let reason = "a row of tiles, or a JPEG or fax strip, is decoded whole: save the TIFF with smaller ones";
        Held::whole(band, pixel_bytes, reason)
    }
}

fn side(directory: &mut Directory, tag: Tag) -> Result<u32> {
    let side = directory
        .number(tag)?
        .and_then(|side| u32::try_from(side).ok());
    side.filter(|side| *side > 0)
        .ok_or_else(|| damaged("it has no usable size"))
}

fn chunks(directory: &mut Directory) -> Result<Vec<Range<u64>>> {
    // Old writers list their tiles under the strips' tags.
    let mut offsets = directory.numbers(Tag::TileOffsets)?;
    let mut counts = directory.numbers(Tag::TileByteCounts)?;
    if offsets.is_empty() {
        offsets = directory.numbers(Tag::StripOffsets)?;
        counts = directory.numbers(Tag::StripByteCounts)?;
    }
    let file_length = directory.file_length();
    let chunks = offsets.iter().enumerate().map(|(index, &start)| {
        let end = match counts.get(index) {
            Some(&count) if count > 0 => start.saturating_add(count),
            _ if start == 0 => 0,
            // A length that was never filled in. The decoder knows when it has enough.
            _ if offsets.len() == 1 || counts.is_empty() => file_length,
            _ => start,
        };
        if (start == 0) != (end == start) {
            return Err(damaged(
                "a strip or tile has a place or a length, but not both",
            ));
        }
        if start > end || end > file_length {
            return Err(damaged("its data runs past the end of the file"));
        }
        Ok(start..end)
    });
    chunks.collect()
}
