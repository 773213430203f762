//! A PNG encoder that picks palette, filter and deflate for each tile.
//!
//! No one setting suits every map. Painted art shrinks through prediction and has no repeats worth a search; pixel art
//! is all repeats, which prediction scrambles.

mod filter;
mod palette;

use std::io;

use fearless_simd::Level;
use libdeflater::{CompressionLvl, Compressor};

use self::filter::filter;
use crate::encode::deflate::ResidualCoder;
use crate::encode::pixels::Pixels;
use vastmap_core::base::names::Effort;

const FILTER_NONE: u8 = 0;
const FILTER_PAETH: u8 = 4;
/// From this share of repeated runs on, searching for repeats beats prediction.
const REPETITIVE: f32 = 0.65;

pub struct PngEncoder {
    effort: Effort,
    deflate: Compressor,
    residuals: ResidualCoder,
    palette: Vec<[u8; 4]>,
    /// The rows as deflate gets them, each behind its filter byte.
    rows: Vec<u8>,
    packed: Vec<u8>,
    rival: Vec<u8>,
}

impl PngEncoder {
    pub(crate) fn new(effort: Effort) -> Self {
        let level = match effort {
            Effort::Fast => 1,
            Effort::Best => 10,
            _ => 2,
        };
        let deflate = Compressor::new(CompressionLvl::new(level).unwrap_or_default());
        Self {
            effort,
            deflate,
            residuals: ResidualCoder::new(),
            palette: Vec::new(),
            rows: Vec::new(),
            packed: Vec::new(),
            rival: Vec::new(),
        }
    }

    pub(crate) fn encode(&mut self, pixels: Pixels<'_>, output: &mut Vec<u8>) -> io::Result<()> {
        let indexed = palette::index(pixels, &mut self.palette, &mut self.rows);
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
            self.packed
                .extend_from_slice(self.residuals.encode(&self.rows));
        }
        self.assemble(pixels, indexed, output);
        Ok(())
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
            filter(Level::new(), row, above, pixels.channels, &mut target[1..]);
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
        let color_type = match (indexed, pixels.channels) {
            (true, _) => png::ColorType::Indexed,
            (false, 3) => png::ColorType::Rgb,
            (false, _) => png::ColorType::Rgba,
        };
        let size = pixels.size.map(u32::to_be_bytes);
        let header = [size.as_flattened(), &[8, color_type as u8, 0, 0, 0]].concat();
        output.extend_from_slice(b"\x89PNG\r\n\x1a\n");
        write_chunk(output, b"IHDR", &header);
        if indexed {
            let colors = self.palette.iter().flat_map(|&[r, g, b, _]| [r, g, b]);
            write_chunk(output, b"PLTE", &colors.collect::<Vec<_>>());
            let alphas: Vec<_> = self.palette.iter().map(|color| color[3]).collect();
            if alphas.iter().any(|alpha| *alpha != 255) {
                write_chunk(output, b"tRNS", &alphas);
            }
        }
        write_chunk(output, b"IDAT", &self.packed);
        write_chunk(output, b"IEND", &[]);
    }
}

fn write_chunk(output: &mut Vec<u8>, name: &[u8; 4], data: &[u8]) {
    output.extend_from_slice(&(data.len() as u32).to_be_bytes());
    let start = output.len();
    output.extend_from_slice(name);
    output.extend_from_slice(data);
    output.extend_from_slice(&crc32fast::hash(&output[start..]).to_be_bytes());
}

/// The share of 8-byte runs, in a sample of the rows, that the sample held before.
fn repetition(pixels: Pixels<'_>) -> f32 {
    let mut seen = [0u32; 4096];
    let mut repeats = 0u32;
    let mut runs = 1u32;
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
