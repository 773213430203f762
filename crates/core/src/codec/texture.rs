//! The forms in which tiles reach the GPU.

#[cfg(feature = "compress")]
use super::gpu::BlockFormat;
use crate::base::color::Alpha;
use crate::base::image::Image;
use crate::base::spread::spread;

/// How a `Tile`'s data holds its texels. The compressed formats have 16 bytes for each
/// block of 4×4, row by row from the top, and come from `Map::compressed`, which needs the `compress` feature.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TextureFormat {
    /// RGBA8: exact, in four bytes a texel.
    #[default]
    Rgba,
    /// BC7, also called BPTC, for desktops and consoles: a byte a texel.
    Bc7,
    /// ASTC 4×4 (LDR), for phones and Apple's machines: a byte a texel.
    Astc,
}

crate::base::names::named!(
    TextureFormat,
    "texture format",
    Rgba = "rgba",
    Bc7 = "bc7",
    Astc = "astc"
);

impl TextureFormat {
    /// What a texture of this size takes.
    pub fn bytes(self, width: u32, height: u32) -> u64 {
        let [width, height] = [width, height].map(u64::from);
        match self {
            Self::Rgba => (width * height).saturating_mul(4),
            Self::Bc7 | Self::Astc => (width.div_ceil(4) * height.div_ceil(4)).saturating_mul(16),
        }
    }

    /// Converts straight pixels to a form of alpha, in the way that suits this format.
    #[doc(hidden)]
    pub fn convert(self, image: &mut Image, alpha: Alpha) {
        // A block has one line of colours, so its transparent texels had better have those of its visible ones.
        const ACROSS_A_BLOCK: u32 = 4;
        let width = image.width() as usize;
        match alpha {
            Alpha::Straight | Alpha::Spread if self != Self::Rgba => {
                spread(image.pixels_mut(), width, ACROSS_A_BLOCK)
            }
            Alpha::Spread => spread(image.pixels_mut(), width, 1),
            _ => alpha.apply(image.pixels_mut()),
        }
    }

    #[cfg(feature = "compress")]
    #[doc(hidden)]
    pub fn blocks(self) -> Option<BlockFormat> {
        match self {
            Self::Rgba => None,
            Self::Bc7 => Some(BlockFormat::Bc7),
            Self::Astc => Some(BlockFormat::Astc),
        }
    }
}
