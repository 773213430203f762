//! A PNG encoder that picks palette, filter and deflate for each tile.
//!
//! No one setting suits every map. Painted art shrinks through prediction and has no repeats worth a search; pixel art
//! is all repeats, which prediction scrambles.

use std::io;

use libdeflater::{CompressionLvl, Compressor};

use super::encode::Pixels;
use crate::base::names::Effort;
use crate::base::simd::vectorized;

const FILTER_NONE: u8 = 0;
const FILTER_PAETH: u8 = 4;
/// From this share of repeated runs on, searching for repeats beats prediction.
const REPETITIVE: f32 = 0.65;

pub(super) struct PngEncoder {
    effort: Effort,
    deflate: Compressor,
    palette: Vec<[u8; 4]>,
    /// The rows as deflate gets them, each behind its filter byte.
    rows: Vec<u8>,
    packed: Vec<u8>,
    rival: Vec<u8>,
}

impl PngEncoder {
    pub(super) fn new(effort: Effort) -> Self {
        let level = match effort {
            Effort::Fast => 1,
            Effort::Normal => 2,
            Effort::Best => 10,
        };
        let deflate = Compressor::new(CompressionLvl::new(level).unwrap_or_default());
        Self {
            effort,
            deflate,
            palette: Vec::new(),
            rows: Vec::new(),
            packed: Vec::new(),
            rival: Vec::new(),
        }
    }

    pub(super) fn encode(&mut self, pixels: Pixels<'_>, output: &mut Vec<u8>) -> io::Result<()> {
        let indexed = if pixels.channels == 4 {
            self.index::<4>(pixels)
        } else {
            self.index::<3>(pixels)
        };
        if indexed {
            self.search()?;
        } else if self.effort == Effort::Best {
            self.copy_rows(pixels);
            self.search()?;
            std::mem::swap(&mut self.packed, &mut self.rival);
            self.predict_rows(pixels);
            self.search()?;
            if self.rival.len() < self.packed.len() {
                std::mem::swap(&mut self.packed, &mut self.rival);
            }
        } else if repetition(pixels) >= REPETITIVE {
            self.copy_rows(pixels);
            self.search()?;
        } else {
            self.predict_rows(pixels);
            self.packed.clear();
            let mut compressor = fdeflate::Compressor::new(&mut self.packed)?;
            compressor.write_data(&self.rows)?;
            compressor.finish()?;
        }
        self.assemble(pixels, indexed, output);
        Ok(())
    }

    /// Fills the palette and the rows of indices, unless the tile has more than 256 colours.
    fn index<const N: usize>(&mut self, pixels: Pixels<'_>) -> bool {
        const SLOTS: usize = 2048;
        let mut slots = [u16::MAX; SLOTS];
        let width = pixels.size[0] as usize;
        self.palette.clear();
        self.rows.resize((width + 1) * pixels.size[1] as usize, 0);
        for (source, target) in pixels
            .bytes
            .as_chunks::<N>()
            .0
            .chunks(width)
            .zip(self.rows.chunks_mut(width + 1))
        {
            target[0] = FILTER_NONE;
            for (pixel, index) in source.iter().zip(&mut target[1..]) {
                let color = [
                    pixel[0],
                    pixel[1],
                    pixel[2],
                    if N == 4 { pixel[N - 1] } else { 255 },
                ];
                let mut slot = (u32::from_le_bytes(color).wrapping_mul(0x9E37_79B1) >> 21) as usize;
                while let Some(known) = self.palette.get(usize::from(slots[slot]))
                    && *known != color
                {
                    slot = (slot + 1) % SLOTS;
                }
                if slots[slot] == u16::MAX {
                    if self.palette.len() == 256 {
                        return false;
                    }
                    slots[slot] = self.palette.len() as u16;
                    self.palette.push(color);
                }
                *index = slots[slot] as u8;
            }
        }
        true
    }

    fn copy_rows(&mut self, pixels: Pixels<'_>) {
        self.rows.clear();
        for row in pixels
            .bytes
            .chunks(pixels.size[0] as usize * pixels.channels)
        {
            self.rows.push(FILTER_NONE);
            self.rows.extend_from_slice(row);
        }
    }

    fn predict_rows(&mut self, pixels: Pixels<'_>) {
        let stride = pixels.size[0] as usize * pixels.channels;
        self.rows.resize((stride + 1) * pixels.size[1] as usize, 0);
        let zeros = vec![0; stride];
        let mut above = zeros.as_slice();
        for (row, target) in pixels
            .bytes
            .chunks(stride)
            .zip(self.rows.chunks_mut(stride + 1))
        {
            target[0] = FILTER_PAETH;
            vectorized(
                #[inline(always)]
                || paeth(row, above, pixels.channels, &mut target[1..]),
            );
            above = row;
        }
    }

    /// Deflates the rows with a search for repeats.
    fn search(&mut self) -> io::Result<()> {
        self.packed
            .resize(self.deflate.zlib_compress_bound(self.rows.len()), 0);
        let length = self
            .deflate
            .zlib_compress(&self.rows, &mut self.packed)
            .map_err(io::Error::other)?;
        self.packed.truncate(length);
        Ok(())
    }

    fn assemble(&self, pixels: Pixels<'_>, indexed: bool, output: &mut Vec<u8>) {
        output.extend_from_slice(b"\x89PNG\r\n\x1a\n");
        let mut chunk = |name: &[u8; 4], data: &[u8]| {
            output.extend_from_slice(&(data.len() as u32).to_be_bytes());
            let start = output.len();
            output.extend_from_slice(name);
            output.extend_from_slice(data);
            output.extend_from_slice(&crc32fast::hash(&output[start..]).to_be_bytes());
        };
        let color_type = match (indexed, pixels.channels) {
            (true, _) => 3,
            (false, 3) => 2,
            (false, _) => 6,
        };
        chunk(
            b"IHDR",
            &[
                pixels.size.map(u32::to_be_bytes).as_flattened(),
                &[8, color_type, 0, 0, 0],
            ]
            .concat(),
        );
        if indexed {
            chunk(
                b"PLTE",
                &self
                    .palette
                    .iter()
                    .flat_map(|&[r, g, b, _]| [r, g, b])
                    .collect::<Vec<_>>(),
            );
            if self.palette.iter().any(|color| color[3] != 255) {
                chunk(
                    b"tRNS",
                    &self
                        .palette
                        .iter()
                        .map(|color| color[3])
                        .collect::<Vec<_>>(),
                );
            }
        }
        chunk(b"IDAT", &self.packed);
        chunk(b"IEND", &[]);
    }
}

#[inline(always)]
fn paeth(row: &[u8], above: &[u8], channels: usize, target: &mut [u8]) {
    for i in 0..channels {
        target[i] = row[i].wrapping_sub(above[i]);
    }
    let neighbours = row.iter().zip(&above[channels..]).zip(above);
    for ((target, value), ((&left, &up), &corner)) in target[channels..]
        .iter_mut()
        .zip(&row[channels..])
        .zip(neighbours)
    {
        // The specification's three distances, kept within bytes: the third is the sum of the others, and so never the
        // least, unless the corner lies between its neighbours.
        let (to_left, to_up) = (up.abs_diff(corner), left.abs_diff(corner));
        let to_corner = if (left < corner) == (corner < up) {
            to_left.abs_diff(to_up)
        } else {
            255
        };
        let guess = if to_left <= to_up && to_left <= to_corner {
            left
        } else if to_up <= to_corner {
            up
        } else {
            corner
        };
        *target = value.wrapping_sub(guess);
    }
}

/// The share of 8-byte runs, in a sample of the rows, that the sample held before.
fn repetition(pixels: Pixels<'_>) -> f32 {
    let mut seen = [0u32; 4096];
    let (mut repeats, mut runs) = (0u32, 1u32);
    for row in pixels
        .bytes
        .chunks(pixels.size[0] as usize * pixels.channels)
        .step_by(16)
    {
        for run in row.array_windows::<8>().step_by(pixels.channels) {
            let hash = u64::from_le_bytes(*run).wrapping_mul(0x9E37_79B9_7F4A_7C15);
            let mark = (hash >> 20) as u32;
            repeats += u32::from(std::mem::replace(&mut seen[(hash >> 52) as usize], mark) == mark);
            runs += 1;
        }
    }
    repeats as f32 / runs as f32
}
