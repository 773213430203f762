//! TIFF and BigTIFF input, one strip or row of tiles at a time.

mod palette;

use image::metadata::Orientation;
use tiff::decoder::Decoder;
use tiff::tags::Tag;
use tiff::{ColorType, TiffError};

use self::palette::Disguised;
use super::color::{Model, narrow, unprofiled_ink};
use super::picture::Stored;
use super::reader::Reader;
use super::{Held, from_bands};
use crate::base::color::unscale;
use crate::base::error::{Error, Result};

fn failed(cause: TiffError) -> Error {
    match cause {
        TiffError::UnsupportedError(cause) => unreadable(cause),
        cause => Error::damaged("TIFF", cause),
    }
}

fn unreadable(what: impl std::fmt::Display) -> Error {
    Error::unsupported(format!(
        "this kind of TIFF is not read ({what}); save it as 8-bit RGB with LZW or deflate"
    ))
}

/// What turns a pixel's samples into those of its [`Model`].
enum Meaning {
    Plain,
    Palette(Vec<[u8; 3]>),
    YCbCr,
    Premultiplied,
    CmykAlpha,
}

struct Bands {
    decoder: Decoder<Disguised>,
    size: [u32; 2],
    bits: u8,
    float: bool,
    samples: usize,
    planar: bool,
    model: Model,
    meaning: Meaning,
    next: u32,
}

pub(super) fn open(file: Reader) -> Result<Stored> {
    let length = file.length;
    let file = Disguised::new(file)?;
    let has_palette = file.has_palette();
    let mut decoder = Decoder::new(file).map_err(failed)?;
    check_length(&mut decoder, length)?;
    let size: [u32; 2] = decoder.dimensions().map_err(failed)?.into();
    let color = decoder.colortype().map_err(failed)?;
    let mut first = |tag| {
        decoder
            .find_tag_unsigned_vec::<u16>(tag)
            .map(|values| values?.first().copied())
            .map_err(failed)
    };
    let (extra, sample_format) = (
        first(Tag::ExtraSamples)?,
        first(Tag::SampleFormat)?.unwrap_or(1),
    );
    let planar = first(Tag::PlanarConfiguration)? == Some(2);
    let orientation = first(Tag::Orientation)?.and_then(|code| Orientation::from_exif(code as u8));
    let (bits, float) = (color.bit_depth(), sample_format == 3);
    if !matches!(
        (sample_format, bits),
        (1, 1 | 2 | 4 | 8 | 16 | 32) | (3, 32)
    ) || (has_palette && bits > 8)
    {
        return Err(unreadable(format_args!(
            "{bits}-bit samples of format {sample_format}"
        )));
    }
    let alpha = if extra == Some(1) {
        Meaning::Premultiplied
    } else {
        Meaning::Plain
    };
    let (model, meaning) = match color {
        ColorType::Gray(_) if has_palette => {
            (Model::Rgb, Meaning::Palette(color_map(&mut decoder)?))
        }
        ColorType::Gray(_) => (Model::Grey, Meaning::Plain),
        ColorType::GrayA(_) | ColorType::Multiband { num_samples: 2, .. } if !has_palette => {
            (Model::GreyAlpha, alpha)
        }
        ColorType::RGB(_) => (Model::Rgb, Meaning::Plain),
        ColorType::RGBA(_) => (Model::Rgba, alpha),
        ColorType::YCbCr(_) => (Model::Rgb, Meaning::YCbCr),
        ColorType::CMYK(_) => (Model::Cmyk, Meaning::Plain),
        ColorType::CMYKA(_) => (Model::Rgba, Meaning::CmykAlpha),
        other => return Err(unreadable(format_args!("{other:?}"))),
    };
    let profile = decoder.get_tag_u8_vec(Tag::IccProfile).ok();

    let (samples, (chunk_width, chunk_height)) =
        (usize::from(color.num_samples()), decoder.chunk_dimensions());
    let band = [size[0].max(chunk_width), chunk_height.min(size[1])];
    let reason = "a strip or row of tiles is decoded whole: save the TIFF with smaller ones";
    let held = Held::whole(
        band,
        samples * (1 + usize::from(bits.div_ceil(8))) + 3,
        reason,
    );
    let mut bands = Bands {
        decoder,
        size,
        bits,
        float,
        samples,
        planar,
        model,
        meaning,
        next: 0,
    };
    Ok(Stored {
        size,
        model,
        profile,
        orientation,
        held,
        rows: from_bands(move || bands.read()),
    })
}

/// Some of the crate's decompressors forgive data that is cut short.
fn check_length(decoder: &mut Decoder<Disguised>, length: u64) -> Result<()> {
    for tags in [
        [Tag::StripOffsets, Tag::StripByteCounts],
        [Tag::TileOffsets, Tag::TileByteCounts],
    ] {
        let [offsets, counts] = tags.map(|tag| {
            decoder
                .find_tag_unsigned_vec::<u64>(tag)
                .map(Option::unwrap_or_default)
        });
        let mut chunks = offsets
            .map_err(failed)?
            .into_iter()
            .zip(counts.map_err(failed)?);
        if chunks.any(|(offset, count)| offset.saturating_add(count) > length) {
            return Err(Error::damaged(
                "TIFF",
                "its data runs past the end of the file",
            ));
        }
    }
    Ok(())
}

fn color_map(decoder: &mut Decoder<Disguised>) -> Result<Vec<[u8; 3]>> {
    let values = decoder.get_tag_u16_vec(Tag::ColorMap).map_err(failed)?;
    // Writers differ in whether they fill the low byte, and old ones use it alone.
    let shift = if values.iter().all(|&value| value < 256) {
        0
    } else {
        8
    };
    let count = values.len() / 3;
    Ok((0..count)
        .map(|index| [0, 1, 2].map(|plane| (values[plane * count + index] >> shift) as u8))
        .collect())
}

impl Bands {
    fn read(&mut self) -> Result<Vec<u8>> {
        let (chunk_width, chunk_height) = self.decoder.chunk_dimensions();
        let [across, down] = [
            self.size[0].div_ceil(chunk_width),
            self.size[1].div_ceil(chunk_height),
        ];
        let rows = chunk_height
            .min(self.size[1].saturating_sub(self.next.saturating_mul(chunk_height)))
            as usize;
        let (planes, together) = if self.planar {
            (self.samples, 1)
        } else {
            (1, self.samples)
        };
        let stride = self.size[0] as usize * self.samples;
        let (mut band, mut chunk) = (vec![0; stride * rows], Vec::new());
        for (plane, column) in
            (0..planes).flat_map(|plane| (0..across).map(move |column| (plane, column)))
        {
            let index = (plane as u32 * down + self.next) * across + column;
            let layout = self
                .decoder
                .image_chunk_buffer_layout(index)
                .map_err(failed)?;
            let count = chunk_width.min(self.size[0] - column * chunk_width) as usize * together;
            if chunk.len() < layout.len {
                chunk = vec![0; layout.len];
            }
            self.decoder
                .read_chunk_bytes(index, &mut chunk[..layout.len])
                .map_err(failed)?;
            let start = (column * chunk_width) as usize * self.samples + plane;
            for (source, target) in chunk
                .chunks(layout.row_stride.map_or(1, usize::from))
                .zip(band.chunks_mut(stride))
            {
                if self.bits == 8 && !self.planar {
                    target[start..][..count].copy_from_slice(&source[..count]);
                } else {
                    let targets = target[start..].iter_mut().step_by(planes).take(count);
                    targets
                        .enumerate()
                        .for_each(|(index, byte)| *byte = self.sample(source, index));
                }
            }
        }
        self.next += 1;
        Ok(self.interpret(band))
    }

    fn sample(&self, row: &[u8], index: usize) -> u8 {
        match self.bits {
            8 => row[index],
            16 => narrow(u16::from_ne_bytes(row.as_chunks().0[index])),
            32 if self.float => {
                (f32::from_ne_bytes(row.as_chunks().0[index]) * 255.0).round() as u8
            }
            32 => narrow((u32::from_ne_bytes(row.as_chunks().0[index]) >> 16) as u16),
            bits => {
                let (bit, most) = (index * usize::from(bits), (1 << bits) - 1);
                let value = row[bit / 8] >> (8 - usize::from(bits) - bit % 8) & most;
                if matches!(self.meaning, Meaning::Palette(_)) {
                    value
                } else {
                    value * (255 / most)
                }
            }
        }
    }

    fn interpret(&self, mut band: Vec<u8>) -> Vec<u8> {
        match &self.meaning {
            Meaning::Plain => {}
            Meaning::Palette(colors) => {
                return band
                    .iter()
                    .flat_map(|&index| colors.get(usize::from(index)).copied().unwrap_or_default())
                    .collect();
            }
            Meaning::CmykAlpha => {
                let rgba = |[r, g, b]: [u8; 3], alpha| [r, g, b, alpha];
                return band
                    .as_chunks()
                    .0
                    .iter()
                    .flat_map(|&[c, m, y, k, a]| rgba(unprofiled_ink([c, m, y, k]), a))
                    .collect();
            }
            Meaning::YCbCr => {
                for pixel in band.as_chunks_mut::<3>().0 {
                    let [y, cb, cr] = [
                        f32::from(pixel[0]) + 0.5,
                        f32::from(pixel[1]) - 128.0,
                        f32::from(pixel[2]) - 128.0,
                    ];
                    *pixel = [
                        y + 1.402 * cr,
                        y - 0.344_136 * cb - 0.714_136 * cr,
                        y + 1.772 * cb,
                    ]
                    .map(|value| value as u8);
                }
            }
            Meaning::Premultiplied => {
                for (alpha, color) in band
                    .chunks_mut(self.model.samples())
                    .filter_map(<[u8]>::split_last_mut)
                {
                    color
                        .iter_mut()
                        .for_each(|value| *value = unscale(*value, *alpha));
                }
            }
        }
        band
    }
}
