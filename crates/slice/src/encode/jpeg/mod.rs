//! Writes tiles as baseline JPEG.

mod codes;
mod entropy;
mod quantiser;
#[cfg(test)]
mod tests;
mod transform;
mod units;

use fearless_simd::Level;

use self::codes::{ByTable, Code};
use self::entropy::{Sink, Tally, Writer};
use self::transform::{Blocks, Transform};
use self::units::{LANES, Units};
use super::pixels::Pixels;
use vastmap_core::base::names::Effort;

/// From this quality on, colour keeps its full resolution.
const FULL_CHROMA: u8 = 90;

const START: [u8; 2] = [0xFF, 0xD8];
const END: [u8; 2] = [0xFF, 0xD9];
const APPLICATION: u8 = 0xE0;
const QUANTISERS: u8 = 0xDB;
const FRAME: u8 = 0xC0;
const CODES: u8 = 0xC4;
const SCAN: u8 = 0xDA;

pub struct JpegEncoder {
    effort: Effort,
    is_chroma_halved: bool,
    steps: [[u8; 64]; 2],
    codes: ByTable<Code>,
    source: Source,
    scratch: Vec<u8>,
}

/// Makes a tile's coefficients.
struct Source {
    unit_side: usize,
    units: Units,
    transform: Transform,
    blocks: Vec<Blocks>,
}

impl JpegEncoder {
    pub(super) fn new(level: Level, quality: u8, effort: Effort) -> Self {
        let is_chroma_halved = quality < FULL_CHROMA;
        let steps = quantiser::steps(quality);
        let across = if is_chroma_halved { 2 } else { 1 };
        Self {
            effort,
            is_chroma_halved,
            steps,
            codes: Code::typical(),
            source: Source {
                unit_side: 8 * across,
                units: Units::new(),
                transform: Transform::new(level, &steps, is_chroma_halved),
                blocks: vec![Blocks::EMPTY; across * across + 2],
            },
            scratch: Vec::new(),
        }
    }

    /// Alpha is ignored.
    pub(super) fn encode(&mut self, tile: Pixels<'_>, file: &mut Vec<u8>) {
        if self.effort == Effort::Best {
            let mut tally = Tally::new();
            self.source.feed(tile, &mut tally);
            self.codes = tally
                .counts
                .map(|pair| pair.map(|counts| Code::fitted(&counts)));
        }
        self.write_header(tile.size, file);
        let mut writer = Writer::new(&self.codes, &mut self.scratch);
        self.source.feed(tile, &mut writer);
        writer.finish(file);
        file.extend(END);
    }

    fn write_header(&self, size: [u32; 2], file: &mut Vec<u8>) {
        file.extend(START);
        // Version 1.1, with square pixels and no thumbnail.
        segment(
            file,
            APPLICATION,
            &[b"JFIF\0", &[1, 1, 0, 0, 1, 0, 1, 0, 0]],
        );
        segment(
            file,
            QUANTISERS,
            &[&[0], &self.steps[0], &[1], &self.steps[1]],
        );

        let [width, height] = size.map(|side| (side as u16).to_be_bytes());
        let luma_sampling = if self.is_chroma_halved { 0x22 } else { 0x11 };
        // Each has its number, its sampling and its quantiser.
        let components = [[1, luma_sampling, 0], [2, 0x11, 1], [3, 0x11, 1]];
        segment(
            file,
            FRAME,
            &[&[8], &height, &width, &[3], components.as_flattened()],
        );

        for (table, [means, detail]) in (0..).zip(&self.codes) {
            segment(
                file,
                CODES,
                &[
                    &[table],
                    &means.description,
                    &[0x10 | table],
                    &detail.description,
                ],
            );
        }
        // Each component with its codes, and then all 64 coefficients.
        segment(file, SCAN, &[&[3, 1, 0x00, 2, 0x11, 3, 0x11], &[0, 63, 0]]);
    }
}

impl Source {
    fn feed(&mut self, tile: Pixels<'_>, sink: &mut impl Sink) {
        let side = self.unit_side;
        let [across, down] = tile.size.map(|length| (length as usize).div_ceil(side));
        for first in (0..across * down).step_by(LANES) {
            let count = LANES.min(across * down - first);
            for (lane, unit) in (first..first + count).enumerate() {
                let corner = [unit % across * side, unit / across * side];
                self.units.set(lane, tile, corner, side);
            }
            self.transform.apply(&self.units, &mut self.blocks);
            sink.take(&self.blocks, count);
        }
    }
}

fn segment(file: &mut Vec<u8>, marker: u8, parts: &[&[u8]]) {
    let body = parts.concat();
    file.extend([0xFF, marker]);
    file.extend((body.len() as u16 + 2).to_be_bytes());
    file.extend(body);
}
