//! Encodes tiles.

mod deflate;
mod encoding;
mod huffman;
mod jpeg;
mod pixels;
mod png;
mod webp;

use fearless_simd::Level;

pub use self::encoding::Encoding;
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
    /// With its quality, if it is lossy.
    Webp(Option<u8>, Effort),
    Qoi,
    /// With room for each one's attempt.
    Smallest(Vec<Encoder>, Vec<u8>),
}

#[doc(hidden)]
impl Encoder {
    pub fn new(encoding: Encoding) -> Self {
        let Encoding {
            format,
            quality,
            effort,
        } = encoding;
        match (format, quality) {
            (TileFormat::Png, _) => Self::Png(PngEncoder::new(effort).into()),
            (TileFormat::Jpeg, Some(quality)) => {
                Self::Jpeg(JpegEncoder::new(Level::new(), quality, effort).into())
            }
            (TileFormat::Webp, _) => Self::Webp(quality, effort),
            (TileFormat::Qoi, _) => Self::Qoi,
            (TileFormat::Auto, _) => Self::Smallest(
                encoding.candidates().into_iter().map(Self::new).collect(),
                Vec::new(),
            ),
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
            Self::Webp(quality, effort) => webp::encode(pixels, *quality, *effort, output),
            Self::Qoi => qoi(pixels, output).map_err(failed),
            Self::Smallest(encoders, attempt) => smallest(pixels, encoders, attempt, output),
        }
    }
}

fn smallest(
    pixels: Pixels<'_>,
    encoders: &mut [Encoder],
    attempt: &mut Vec<u8>,
    best: &mut Vec<u8>,
) -> Result<()> {
    for encoder in encoders {
        if matches!(encoder, Encoder::Jpeg(_)) && pixels.channels == 4 {
            continue;
        }
        encoder.encode(pixels, attempt)?;
        if best.is_empty() || attempt.len() < best.len() {
            std::mem::swap(attempt, best);
        }
    }
    Ok(())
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
