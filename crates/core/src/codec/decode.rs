//! Decodes a whole PNG, JPEG, WebP or QOI file to RGBA8.

use std::io::Cursor;

use zune_jpeg::zune_core::{bytestream::ZCursor, colorspace::ColorSpace, options::DecoderOptions};

use super::TileFormat;
use super::others::other_format;
use super::png::{Bands, Plain, Rows};
use crate::base::error::{Error, Result, contain};
use crate::base::image::{Image, widen_to_rgba};

/// The size that a picture must have. It is checked on the header, before anything is allocated.
#[derive(Clone, Copy)]
pub enum Expect {
    Exactly([u32; 2]),
    /// For a tile of another tool, which may have cropped it: from the first size to the second.
    Between([u32; 2], [u32; 2]),
    AtMost(u32),
}

impl Expect {
    pub(super) fn largest_side(self) -> u32 {
        match self {
            Self::Exactly([width, height]) | Self::Between(_, [width, height]) => width.max(height),
            Self::AtMost(side) => side,
        }
    }

    pub fn check(self, [width, height]: [u32; 2]) -> Result<()> {
        match self {
            Self::Exactly([w, h]) if [w, h] != [width, height] => Err(Error::corrupt(format!(
                "the tile is {width}×{height}, not {w}×{h}; slice the map again"
            ))),
            Self::Between(least, [w, h])
                if !(least[0]..=w).contains(&width) || !(least[1]..=h).contains(&height) =>
            {
                Err(Error::corrupt(format!(
                    "the tile is {width}×{height}, not {w}×{h}; replace the file, or delete it to leave the tile empty"
                )))
            }
            Self::AtMost(side) if width.max(height) > side || width.min(height) == 0 => {
                Err(Error::limit(format!(
                    "the picture is {width}×{height}, and its sides must be from 1 to {side} px"
                )))
            }
            _ => Ok(()),
        }
    }
}

/// Decodes into `buffer`'s allocation, which spares the page faults of a fresh one.
pub fn decode(bytes: &[u8], expect: Expect, buffer: Vec<u8>) -> Result<Image> {
    if let Some(refusal) = other_format(bytes) {
        return Err(refusal);
    }
    let mut target = Target {
        expect,
        size: [0, 0],
        buffer,
    };
    let channels = contain("the decoder", || match TileFormat::sniff(bytes) {
        Some(TileFormat::Png) => png(bytes, &mut target),
        Some(TileFormat::Jpeg) => jpeg(bytes, &mut target),
        Some(TileFormat::Webp) => webp(bytes, &mut target),
        Some(TileFormat::Qoi) => qoi(bytes, &mut target),
        _ => Err(Error::corrupt(
            "this is not a PNG, JPEG, WebP or QOI picture; replace or convert it",
        )),
    })?;
    let Target {
        size: [width, height],
        mut buffer,
        ..
    } = target;
    widen_to_rgba(&mut buffer, width as usize * height as usize, channels);
    Image::from_pixels(width, height, buffer)
}

struct Target {
    expect: Expect,
    size: [u32; 2],
    buffer: Vec<u8>,
}

impl Target {
    /// Room for the picture as RGBA, cut to what the decoder fills.
    fn open(&mut self, size: [u32; 2], channels: usize) -> Result<&mut [u8]> {
        self.expect.check(size)?;
        self.size = size;
        let count = size[0] as usize * size[1] as usize;
        if self.buffer.capacity() < count * 4 {
            // Zeroed pages cost nothing until they are written, so a lying header stays cheap.
            self.buffer = vec![0; count * 4];
        }
        self.buffer.resize(count * 4, 0);
        Ok(&mut self.buffer[..count * channels])
    }
}

fn png(bytes: &[u8], target: &mut Target) -> Result<usize> {
    let damaged = |cause| Error::damaged_by("PNG", cause);
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let mut reader = decoder.read_info().map_err(damaged)?;
    let channels = reader.output_color_type().0.samples();
    let buffer = target.open(reader.info().size().into(), channels)?;
    let Some(shape) = Plain::of(reader.info()) else {
        reader.next_frame(buffer).map_err(damaged)?;
        return Ok(channels);
    };
    let mut bands = Bands::open(bytes, shape)?;
    Rows::new(shape).read(buffer, |band| bands.fill(band))?;
    Ok(channels)
}

/// Strict, because the lenient mode fills a file that is cut short with grey.
pub fn jpeg_options() -> DecoderOptions {
    DecoderOptions::default()
        .set_strict_mode(true)
        .set_max_width(65535)
        .set_max_height(65535)
}

fn jpeg(bytes: &[u8], target: &mut Target) -> Result<usize> {
    let damaged = |cause| Error::damaged_by("JPEG", cause);
    let mut decoder = zune_jpeg::JpegDecoder::new_with_options(ZCursor::new(bytes), jpeg_options());
    decoder.decode_headers().map_err(damaged)?;
    let output = match decoder.input_colorspace() {
        Some(ColorSpace::YCbCr) => ColorSpace::RGBA,
        Some(ColorSpace::Luma) => ColorSpace::Luma,
        _ => ColorSpace::RGB,
    };
    decoder.set_options(jpeg_options().jpeg_set_out_colorspace(output));
    let (width, height) = decoder.dimensions().unwrap_or_default();
    let buffer = target.open([width as u32, height as u32], output.num_components())?;
    decoder.decode_into(buffer).map_err(damaged)?;
    Ok(output.num_components())
}

fn webp(bytes: &[u8], target: &mut Target) -> Result<usize> {
    let damaged = |cause| Error::damaged_by("WebP", cause);
    let mut decoder = image_webp::WebPDecoder::new(Cursor::new(bytes)).map_err(damaged)?;
    let channels = if decoder.has_alpha() { 4 } else { 3 };
    decoder
        .read_image(target.open(decoder.dimensions().into(), channels)?)
        .map_err(damaged)?;
    Ok(channels)
}

fn qoi(bytes: &[u8], target: &mut Target) -> Result<usize> {
    let damaged = |cause| Error::damaged_by("QOI", cause);
    let mut decoder = qoi::Decoder::new(bytes)
        .map_err(damaged)?
        .with_channels(qoi::Channels::Rgba);
    let size = [decoder.header().width, decoder.header().height];
    decoder
        .decode_to_buf(target.open(size, 4)?)
        .map_err(damaged)?;
    Ok(4)
}
