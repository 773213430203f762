//! How a plane's tiles are encoded.

use vastmap_core::base::names::Effort;
use vastmap_core::codec::TileFormat;

const JPEG_QUALITY: u8 = 85;

#[derive(Clone, Copy, PartialEq)]
#[doc(hidden)]
pub struct Encoding {
    pub(crate) format: TileFormat,
    /// `None` is lossless.
    pub(crate) quality: Option<u8>,
    pub(crate) effort: Effort,
}

#[doc(hidden)]
impl Encoding {
    /// A format that is always lossless drops the quality, and JPEG always has one.
    pub fn new(format: TileFormat, quality: Option<u8>, effort: Effort) -> Self {
        let quality = match format {
            TileFormat::Jpeg => quality.or(Some(JPEG_QUALITY)),
            TileFormat::Webp | TileFormat::Auto => quality,
            _ => None,
        };
        Self {
            format,
            quality,
            effort,
        }
    }

    /// For data, channels and props.
    pub(crate) fn lossless(self) -> Self {
        let format = if self.format == TileFormat::Jpeg {
            TileFormat::Png
        } else {
            self.format
        };
        Self::new(format, None, self.effort)
    }

    /// Those that [`TileFormat::Auto`] chooses from. Of two as small, the earlier is the quicker to decode.
    pub(super) fn candidates(self) -> Vec<Self> {
        let lossless = [TileFormat::Png, TileFormat::Qoi, TileFormat::Webp]
            .map(|format| Self::new(format, None, self.effort));
        let mut candidates = lossless.to_vec();
        if self.quality.is_some() {
            // A JPEG's best effort costs next to nothing beside the others.
            candidates.push(Self::new(TileFormat::Jpeg, self.quality, Effort::Best));
            candidates.push(Self::new(TileFormat::Webp, self.quality, self.effort));
        }
        candidates
    }
}
