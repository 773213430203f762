//! A layer's opacity, tint and blend mode, and laying pixels with them.

use crate::scene::blend::{self, Blend};
use vastmap_core::base::color::{lay_over, scale};

/// Straight alpha.
pub(crate) type Pixel = [u8; 4];

/// The alphas that some pixels have, from the cheapest to lay.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Solidity {
    Opaque,
    /// Opaque or transparent.
    Cutout,
    Soft,
}

#[derive(Clone, Copy)]
pub(crate) struct Paint {
    pub(crate) opacity: f64,
    pub(crate) tint: [u8; 3],
    pub(crate) blend: Blend,
}

const WHITE: [u8; 3] = [255; 3];

impl Solidity {
    pub(crate) fn of(pixels: &[Pixel]) -> Self {
        let each = pixels.iter().map(|pixel| match pixel[3] {
            255 => Self::Opaque,
            0 => Self::Cutout,
            _ => Self::Soft,
        });
        each.max().unwrap_or(Self::Opaque)
    }
}

impl Paint {
    pub(crate) const PLAIN: Self = Self {
        opacity: 1.0,
        tint: WHITE,
        blend: Blend::Normal,
    };

    pub(crate) fn faded(self, opacity: f64) -> Self {
        Self {
            opacity: self.opacity * opacity.clamp(0.0, 1.0),
            ..self
        }
    }

    pub(crate) fn tinted(self, color: Pixel) -> Self {
        Self {
            tint: [0, 1, 2].map(|channel| scale(self.tint[channel], color[channel])),
            ..self.faded(f64::from(color[3]) / 255.0)
        }
    }

    pub(crate) fn is_plain(&self) -> bool {
        self.opacity == 1.0 && self.tint == WHITE && self.blend == Blend::Normal
    }

    #[inline(always)]
    pub(crate) fn lay(&self, source: &[Pixel], solidity: Solidity, ground: &mut [Pixel]) {
        match solidity {
            _ if !self.is_plain() => self.lay_changed(source, ground),
            Solidity::Opaque => ground.copy_from_slice(source),
            Solidity::Cutout => {
                for (under, over) in ground.iter_mut().zip(source) {
                    let over = u32::from_le_bytes(*over);
                    let is_opaque = (over as i32 >> 31) as u32;
                    *under =
                        (over & is_opaque | u32::from_le_bytes(*under) & !is_opaque).to_le_bytes();
                }
            }
            Solidity::Soft => {
                for (under, over) in ground.iter_mut().zip(source) {
                    lay_over(*over, under);
                }
            }
        }
    }

    fn lay_changed(&self, source: &[Pixel], ground: &mut [Pixel]) {
        let opacity = (self.opacity * 255.0 + 0.5) as u8;
        for (under, over) in ground
            .iter_mut()
            .zip(source)
            .filter(|(_, over)| over[3] > 0)
        {
            let [r, g, b] = self.color_of(*over);
            let over = [r, g, b, scale(over[3], opacity)];
            if self.blend == Blend::Normal {
                lay_over(over, under);
            } else {
                let mut color = blend::from_bytes(*under);
                self.blend.apply(blend::from_bytes(over), &mut color);
                *under = blend::to_bytes(color);
            }
        }
    }

    /// Tiled tints a pixel as it would look on white.
    #[inline(always)]
    fn color_of(&self, [r, g, b, alpha]: Pixel) -> [u8; 3] {
        if self.tint == WHITE {
            return [r, g, b];
        }
        let on_white = [r, g, b].map(|value| scale(value, alpha) + (255 - alpha));
        [0, 1, 2].map(|channel| scale(on_white[channel], self.tint[channel]))
    }
}
