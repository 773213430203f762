//! One picture to bytes and back.

pub mod apart;
mod decode;
pub mod deflate;
#[cfg(feature = "compress")]
mod gpu;
pub mod lanes;
mod others;
pub mod png;
mod texture;

pub use decode::jpeg_options;
pub use decode::{Expect, decode};
pub use others::other_format;
pub use png::write_png;
pub use texture::TextureFormat;

/// How a map's tiles are encoded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TileFormat {
    /// Lossless, and read by everything.
    #[default]
    Png,
    /// Lossy, small and without alpha.
    Jpeg,
    /// The smallest format for painted maps. It is lossless unless it is given a quality, and its alpha always is.
    Webp,
    /// Lossless, and the quickest exact format to decode.
    Qoi,
    /// For each tile, whichever of the others is smallest. It is lossless unless it is given a quality.
    Auto,
}

impl TileFormat {
    /// The extension of the tiles that vastmap writes, without a dot.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Png => "png",
            Self::Jpeg => "jpg",
            Self::Webp => "webp",
            Self::Qoi => "qoi",
            Self::Auto => "tile",
        }
    }

    #[doc(hidden)]
    pub fn sniff(bytes: &[u8]) -> Option<Self> {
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
    Qoi = "qoi",
    Auto = "auto"
);
