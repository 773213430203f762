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
use crate::encode::deflate::{RepeatCoder, ResidualCoder};
use crate::encode::pixels::Pixels;
use vastmap_core::base::names::Effort;

const FILTER_NONE: u8 = 0;
const FILTER_PAETH: u8 = 4;
/// From this share of repeated runs on, searching for repeats beats prediction.
const REPETITIVE: f32 = 0.65;

pub struct PngEncoder {
    coders: Coders,
    rows: Rows,
}

enum Coders {
    Quick(RepeatCoder, ResidualCoder),
    /// With room for the two streams that it chooses from.
    Thorough(Compressor, [Vec<u8>; 2]),
}

#[derive(Default)]
struct Rows {
    /// As deflate gets them, each behind its filter byte.
    bytes: Vec<u8>,
    /// Empty unless they are indices.
    palette: Vec<[u8; 4]>,
}

impl PngEncoder {
    pub(crate) fn new(effort: Effort) -> Self {
        let coders = match effort {
            Effort::Best => Coders::Thorough(
                Compressor::new(CompressionLvl::new(10).unwrap_or_default()),
                Default::default(),
            ),
            _ => Coders::Quick(RepeatCoder::new(Level::new()), ResidualCoder::new()),
        };
        Self {
            coders,
            rows: Rows::default(),
        }
    }

    pub(crate) fn encode(&mut self, pixels: Pixels<'_>, output: &mut Vec<u8>) -> io::Result<()> {
        let rows = &mut self.rows;
        let is_indexed = palette::index(pixels, &mut rows.palette, &mut rows.bytes);
        let width = pixels.size[0] as usize;
        let stream = match &mut self.coders {
            Coders::Quick(repeats, _) if is_indexed => {
                repeats.encode(&mut rows.bytes, width + 1, 1)
            }
            Coders::Quick(repeats, _) if repetition(pixels) >= REPETITIVE => {
                rows.copy(pixels);
                repeats.encode(
                    &mut rows.bytes,
                    width * pixels.channels + 1,
                    pixels.channels,
                )
            }
            Coders::Quick(_, residuals) => {
                rows.predict(pixels);
                residuals.encode(&rows.bytes)
            }
            Coders::Thorough(deflate, [stream, _]) if is_indexed => {
                search(deflate, &rows.bytes, stream)?
            }
            Coders::Thorough(deflate, [plain, predicted]) => {
                rows.copy(pixels);
                let plain = search(deflate, &rows.bytes, plain)?;
                rows.predict(pixels);
                std::cmp::min_by_key(search(deflate, &rows.bytes, predicted)?, plain, |stream| {
                    stream.len()
                })
            }
        };
        assemble(pixels, &rows.palette, stream, output);
        Ok(())
    }
}

impl Rows {
    fn copy(&mut self, pixels: Pixels<'_>) {
        self.bytes.clear();
        for row in pixels
            .bytes
            .chunks(pixels.size[0] as usize * pixels.channels)
        {
            self.bytes.push(FILTER_NONE);
            self.bytes.extend_from_slice(row);
        }
    }

    fn predict(&mut self, pixels: Pixels<'_>) {
        let stride = pixels.size[0] as usize * pixels.channels;
        self.bytes.resize((stride + 1) * pixels.size[1] as usize, 0);
        let zeros = vec![0; stride];
        let mut above = zeros.as_slice();
        for (row, target) in pixels
            .bytes
            .chunks(stride)
            .zip(self.bytes.chunks_mut(stride + 1))
        {
            target[0] = FILTER_PAETH;
            filter(Level::new(), row, above, pixels.channels, &mut target[1..]);
            above = row;
        }
    }
}

fn search<'a>(
    deflate: &mut Compressor,
    rows: &[u8],
    stream: &'a mut Vec<u8>,
) -> io::Result<&'a [u8]> {
    stream.resize(deflate.zlib_compress_bound(rows.len()), 0);
    let length = deflate
        .zlib_compress(rows, stream)
        .map_err(io::Error::other)?;
    Ok(&stream[..length])
}

fn assemble(pixels: Pixels<'_>, palette: &[[u8; 4]], stream: &[u8], output: &mut Vec<u8>) {
    let color_type = match (palette, pixels.channels) {
        ([_, ..], _) => png::ColorType::Indexed,
        ([], 3) => png::ColorType::Rgb,
        ([], _) => png::ColorType::Rgba,
    };
    let size = pixels.size.map(u32::to_be_bytes);
    let header = [size.as_flattened(), &[8, color_type as u8, 0, 0, 0]].concat();
    output.extend_from_slice(b"\x89PNG\r\n\x1a\n");
    write_chunk(output, b"IHDR", &header);
    if !palette.is_empty() {
        let colors = palette.iter().flat_map(|&[r, g, b, _]| [r, g, b]);
        write_chunk(output, b"PLTE", &colors.collect::<Vec<_>>());
        let alphas: Vec<_> = palette.iter().map(|color| color[3]).collect();
        if alphas.iter().any(|alpha| *alpha != 255) {
            write_chunk(output, b"tRNS", &alphas);
        }
    }
    write_chunk(output, b"IDAT", stream);
    write_chunk(output, b"IEND", &[]);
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
