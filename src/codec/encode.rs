//! Encodes tiles.

use super::png_tile::PngEncoder;
use super::{TileFormat, jpeg_tile};
use crate::base::error::{Error, Result};
use crate::base::names::Effort;

/// Tightly packed RGB or RGBA rows.
#[derive(Clone, Copy)]
pub(crate) struct Pixels<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) size: [u32; 2],
    pub(crate) channels: usize,
}

/// One thread's encoder, with the buffers that it reuses.
pub(crate) struct Encoder {
    format: TileFormat,
    quality: u8,
    effort: Effort,
    png: PngEncoder,
}

impl Encoder {
    pub(crate) fn new(format: TileFormat, quality: u8, effort: Effort) -> Self {
        Self {
            format,
            quality,
            effort,
            png: PngEncoder::new(effort),
        }
    }

    /// Replaces `output` with the encoded tile.
    pub(crate) fn encode(&mut self, pixels: Pixels<'_>, output: &mut Vec<u8>) -> Result<()> {
        output.clear();
        let Pixels {
            bytes,
            size: [width, height],
            channels,
        } = pixels;
        let format = self.format;
        let failed = |cause: &dyn std::error::Error| {
            Error::unsupported(format!("cannot encode as {format}: {cause}"))
        };
        match format {
            TileFormat::Png => self.png.encode(pixels, output).map_err(|e| failed(&e)),
            TileFormat::Jpeg => {
                jpeg_tile::encode(pixels, self.quality, self.effort, output).map_err(|e| failed(&e))
            }
            TileFormat::Webp => {
                let color = if channels == 4 {
                    image_webp::ColorType::Rgba8
                } else {
                    image_webp::ColorType::Rgb8
                };
                image_webp::WebPEncoder::new(output)
                    .encode(bytes, width, height, color)
                    .map_err(|e| failed(&e))
            }
            TileFormat::Qoi => {
                let encoder = qoi::Encoder::new(bytes, width, height).map_err(|e| failed(&e))?;
                output.resize(encoder.required_buf_len(), 0);
                let length = encoder
                    .encode_to_buf(&mut *output)
                    .map_err(|e| failed(&e))?;
                output.truncate(length);
                Ok(())
            }
        }
    }
}
