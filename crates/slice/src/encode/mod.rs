//! Encodes tiles.

mod deflate;
mod huffman;
mod jpeg;
mod pixels;
mod png;

use fearless_simd::Level;

use self::jpeg::JpegEncoder;
pub use self::pixels::Pixels;
use self::png::PngEncoder;
use vastmap_core::base::error::{Error, Result};
use vastmap_core::base::image::Image;
use vastmap_core::base::names::Effort;
use vastmap_core::codec::TileFormat;

/// One thread's encoder, with the buffers that it reuses.
#[doc(hidden)]
pub enum Encoder {
    Png(Box<PngEncoder>),
    Jpeg(Box<JpegEncoder>),
    Webp,
    Qoi,
}

#[doc(hidden)]
impl Encoder {
    pub fn new(format: TileFormat, quality: u8, effort: Effort) -> Self {
        match format {
            TileFormat::Png => Self::Png(PngEncoder::new(effort).into()),
            TileFormat::Jpeg => Self::Jpeg(JpegEncoder::new(Level::new(), quality, effort).into()),
            TileFormat::Webp => Self::Webp,
            TileFormat::Qoi => Self::Qoi,
            _ => unreachable!("every tile format has an encoder"),
        }
    }

    pub(crate) fn encode_image(&mut self, image: &Image) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.encode(
            Pixels {
                bytes: image.pixels(),
                size: image.size(),
                channels: 4,
            },
            &mut bytes,
        )?;
        Ok(bytes)
    }

    /// Replaces `output` with the encoded tile.
    pub fn encode(&mut self, pixels: Pixels<'_>, output: &mut Vec<u8>) -> Result<()> {
        output.clear();
        match self {
            Self::Png(encoder) => encoder.encode(pixels, output).map_err(failed),
            Self::Jpeg(encoder) => {
                encoder.encode(pixels, output);
                Ok(())
            }
            Self::Webp => webp(pixels, output).map_err(failed),
            Self::Qoi => qoi(pixels, output).map_err(failed),
        }
    }
}

fn webp(pixels: Pixels<'_>, output: &mut Vec<u8>) -> Result<(), image_webp::EncodingError> {
    let color = if pixels.channels == 4 {
        image_webp::ColorType::Rgba8
    } else {
        image_webp::ColorType::Rgb8
    };
    let [width, height] = pixels.size;
    image_webp::WebPEncoder::new(output).encode(pixels.bytes, width, height, color)
}

fn qoi(pixels: Pixels<'_>, output: &mut Vec<u8>) -> qoi::Result<()> {
    let [width, height] = pixels.size;
    let encoder = qoi::Encoder::new(pixels.bytes, width, height)?;
    output.resize(encoder.required_buf_len(), 0);
    let length = encoder.encode_to_buf(&mut *output)?;
    output.truncate(length);
    Ok(())
}

fn failed(cause: impl std::error::Error) -> Error {
    Error::unsupported(format!("a tile cannot be encoded: {cause}"))
}
