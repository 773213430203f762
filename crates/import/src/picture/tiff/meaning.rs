//! What a TIFF's samples stand for.

use super::directory::{Directory, Tag, damaged, unreadable};
use super::storage::Storage;
use crate::picture::stored::{Depth, Model};
use vastmap_core::base::error::Result;

const PREMULTIPLIED_ALPHA: u64 = 1;
const STRAIGHT_ALPHA: u64 = 2;

enum Colors {
    Grey,
    /// Zero is white.
    InvertedGrey,
    Rgb,
    Palette(Vec<[u8; 3]>),
    YCbCr,
    Cmyk,
}

#[derive(Clone, Copy)]
struct Alpha {
    /// Which of a pixel's samples it is.
    index: usize,
    is_premultiplied: bool,
}

pub(super) struct Meaning {
    colors: Colors,
    alpha: Option<Alpha>,
    samples: usize,
    stored_depth: Depth,
}

impl Meaning {
    /// Makes each of a palette's colours the grey of its index. Returns whether there is a palette that allows it.
    pub(super) fn keep_indices(&mut self, storage: &Storage) -> bool {
        let (Colors::Palette(colors), bits @ ..=8) = (&mut self.colors, storage.coding.bits) else {
            return false;
        };
        for (scaled, color) in colors.iter_mut().enumerate() {
            *color = [((scaled * ((1 << bits) - 1) + 127) / 255) as u8; 3];
        }
        true
    }

    pub(super) fn read(directory: &mut Directory, storage: &Storage) -> Result<Self> {
        let colors = Colors::read(directory, storage)?;
        let color_samples = colors.samples();
        if storage.samples < color_samples {
            return Err(damaged("it has too few samples for its colours"));
        }
        let mut extras = directory.numbers(Tag::ExtraSamples)?;
        if extras.is_empty() && storage.samples == color_samples + 1 {
            // Writers that do not say what one more sample is mean alpha.
            extras.push(STRAIGHT_ALPHA);
        }
        let mut described = (color_samples..storage.samples).zip(extras);
        let alpha =
            described.find(|(_, kind)| matches!(*kind, PREMULTIPLIED_ALPHA | STRAIGHT_ALPHA));
        Ok(Self {
            colors,
            alpha: alpha.map(|(index, kind)| Alpha {
                index,
                is_premultiplied: kind == PREMULTIPLIED_ALPHA,
            }),
            samples: storage.samples,
            stored_depth: storage.coding.depth(),
        })
    }

    pub(super) fn model(&self) -> Model {
        match (&self.colors, self.alpha.is_some()) {
            (Colors::Grey | Colors::InvertedGrey, false) => Model::Grey,
            (Colors::Grey | Colors::InvertedGrey, true) => Model::GreyAlpha,
            (Colors::Cmyk, false) => Model::Cmyk,
            (Colors::Cmyk, true) => Model::CmykAlpha,
            (_, false) => Model::Rgb,
            (_, true) => Model::Rgba,
        }
    }

    pub(super) fn depth(&self) -> Depth {
        self.stored_depth
    }

    pub(super) fn warnings(&self) -> Vec<String> {
        let used = self.used_samples();
        let warning = format!(
            "{used} of its {} bands are read; the rest is neither colour nor alpha",
            self.samples
        );
        Vec::from_iter((used < self.samples).then_some(warning))
    }

    /// Turns a band's samples into those of the [model](Self::model).
    pub(super) fn interpret(&self, band: Vec<u8>) -> Vec<u8> {
        let is_plain = matches!(self.colors, Colors::Grey | Colors::Rgb | Colors::Cmyk)
            && self.used_samples() == self.samples
            && self.alpha.is_none_or(|alpha| !alpha.is_premultiplied);
        match self.stored_depth {
            _ if is_plain => band,
            Depth::Eight => self.interpret_each::<1>(&band),
            Depth::Sixteen => self.interpret_each::<2>(&band),
        }
    }

    fn used_samples(&self) -> usize {
        self.colors.samples() + usize::from(self.alpha.is_some())
    }

    fn interpret_each<const BYTES: usize>(&self, band: &[u8]) -> Vec<u8> {
        let full = u32::MAX >> (32 - 8 * BYTES);
        let color_count = self.model().samples() - usize::from(self.alpha.is_some());
        let pixels = band.as_chunks::<BYTES>().0.chunks_exact(self.samples);
        let mut output = Vec::with_capacity(pixels.len() * self.model().samples() * BYTES);
        for pixel in pixels {
            let sample = |index: usize| {
                pixel[index]
                    .iter()
                    .fold(0, |value, byte| value << 8 | u32::from(*byte))
            };
            let mut values = self.colors.of(sample, full);
            if let Some(alpha) = self.alpha {
                let coverage = sample(alpha.index);
                if alpha.is_premultiplied {
                    values = values.map(|value| divide(value, coverage, full));
                }
                values[color_count] = coverage;
            }
            for value in &values[..self.model().samples()] {
                output.extend_from_slice(&value.to_be_bytes()[4 - BYTES..]);
            }
        }
        output
    }
}

impl Colors {
    fn read(directory: &mut Directory, storage: &Storage) -> Result<Self> {
        let usual = if storage.samples < 3 { 1 } else { 2 };
        Ok(match directory.number(Tag::Photometric)?.unwrap_or(usual) {
            0 => Self::InvertedGrey,
            1 | 4 => Self::Grey,
            2 => Self::Rgb,
            3 => Self::Palette(palette(directory, storage)?),
            5 => Self::Cmyk,
            6 if storage.samples == 1 => Self::Grey,
            6 => {
                let is_full = directory.numbers(Tag::Subsampling)? == [1, 1];
                let is_restored = storage.compression.is_picture() && storage.planes == 1;
                if !is_full && !is_restored {
                    return Err(unreadable("subsampled YCbCr outside JPEG"));
                }
                Self::YCbCr
            }
            8..=10 => return Err(unreadable("Lab colour")),
            32803 | 34892 => return Err(unreadable("a camera's raw samples")),
            32844 | 32845 => return Err(unreadable("LogLuv colour")),
            other => return Err(unreadable(&format!("colour model {other}"))),
        })
    }

    /// How many samples of a pixel they take.
    fn samples(&self) -> usize {
        match self {
            Self::Grey | Self::InvertedGrey | Self::Palette(_) => 1,
            Self::Rgb | Self::YCbCr => 3,
            Self::Cmyk => 4,
        }
    }

    /// One pixel's colour, with room for its alpha after it. Samples go up to `full`.
    fn of(&self, sample: impl Fn(usize) -> u32, full: u32) -> [u32; 5] {
        let [first, second, third] = match self {
            Self::Grey => [sample(0); 3],
            Self::InvertedGrey => [full - sample(0); 3],
            Self::Rgb => [0, 1, 2].map(sample),
            Self::Cmyk => return [sample(0), sample(1), sample(2), sample(3), 0],
            Self::Palette(colors) => {
                colors[sample(0) as usize].map(|byte| u32::from(byte) * (full / 255))
            }
            Self::YCbCr => {
                let luma = sample(0) as f32 + 0.5;
                let [blue, red] =
                    [1, 2].map(|index| sample(index) as f32 - full.div_ceil(2) as f32);
                let rgb = [
                    luma + 1.402 * red,
                    luma - 0.344_136 * blue - 0.714_136 * red,
                    luma + 1.772 * blue,
                ];
                rgb.map(|value| (value as u32).min(full))
            }
        };
        [first, second, third, 0, 0]
    }
}

fn divide(value: u32, coverage: u32, full: u32) -> u32 {
    (value * full + coverage / 2)
        .checked_div(coverage)
        .map_or(0, |value| value.min(full))
}

/// The colour for each value that a sample can have once it is scaled to its depth.
fn palette(directory: &mut Directory, storage: &Storage) -> Result<Vec<[u8; 3]>> {
    let values = directory.numbers(Tag::ColorMap)?;
    let count = values.len() / 3;
    if count == 0 || storage.coding.bits > 16 {
        return Err(damaged("it has no usable palette"));
    }
    // Writers differ in whether they fill the low byte, and old ones use it alone.
    let shift = if values.iter().all(|&value| value < 256) {
        0
    } else {
        8
    };
    let most_index = (1usize << storage.coding.bits) - 1;
    let full = (1usize << (8 * storage.coding.depth().bytes())) - 1;
    let colors = (0..=full).map(|scaled| {
        let index = (scaled * most_index + full / 2) / full;
        let channel = |plane: usize| (values[plane * count + index] >> shift) as u8;
        if index < count {
            [0, 1, 2].map(channel)
        } else {
            [0; 3]
        }
    });
    Ok(colors.collect())
}
