//! One picture to bytes and back.

mod decode;
mod deflate;
#[cfg(feature = "slice")]
mod encode;
#[cfg(feature = "compress")]
mod gpu;
#[cfg(feature = "slice")]
mod huffman;
#[cfg(feature = "slice")]
mod jpeg;
mod lanes;
mod others;
#[cfg(feature = "slice")]
mod pixels;
pub(crate) mod png;
mod texture;

#[cfg(any(feature = "slice", feature = "atlas"))]
pub(crate) use decode::jpeg_options;
pub(crate) use decode::{Expect, decode};
#[cfg(any(feature = "slice", feature = "atlas"))]
pub(crate) use others::other_format;
pub(crate) use png::write_png;
pub use texture::TextureFormat;
#[cfg(feature = "slice")]
pub(crate) use {encode::Encoder, pixels::Pixels};

/// How a map's tiles are encoded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TileFormat {
    /// Lossless, and read by everything.
    #[default]
    Png,
    /// Lossy, small and without alpha.
    Jpeg,
    /// Written lossless: the smallest exact format for painted maps.
    Webp,
    /// Lossless, and the quickest exact format to decode.
    Qoi,
}

impl TileFormat {
    /// The extension of the tiles that vastmap writes, without a dot.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Png => "png",
            Self::Jpeg => "jpg",
            Self::Webp => "webp",
            Self::Qoi => "qoi",
        }
    }

    pub(crate) fn sniff(bytes: &[u8]) -> Option<Self> {
        match bytes {
            [0x89, b'P', b'N', b'G', ..] => Some(Self::Png),
            [0xFF, 0xD8, 0xFF, ..] => Some(Self::Jpeg),
            _ if bytes.starts_with(b"RIFF") && bytes.get(8..12) == Some(b"WEBP") => {
                Some(Self::Webp)
            }
            [b'q', b'o', b'i', b'f', ..] => Some(Self::Qoi),
            _ => None,
        }
    }
}

crate::base::names::named!(
    TileFormat,
    "tile format",
    Png = "png",
    Jpeg = "jpeg" | "jpg",
    Webp = "webp",
    Qoi = "qoi"
);
