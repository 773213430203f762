//! How Krita lays a pixel out.

use crate::picture::{Depth, Model};
use crate::scene::blend::Color;
use vastmap_core::base::error::{Error, Result};

/// Samples have their low byte first, and colours are in the order blue, green, red.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Space {
    /// Plain grey stands for a mask's one value.
    pub(super) model: Model,
    pub(super) depth: Depth,
}

impl Space {
    pub(super) const MASK: Self = Self {
        model: Model::Grey,
        depth: Depth::Eight,
    };

    pub(super) fn named(name: &str) -> Result<Self> {
        let (model, depth) = match name {
            "RGBA" => (Model::Rgba, Depth::Eight),
            "RGBA16" => (Model::Rgba, Depth::Sixteen),
            "GRAYA" => (Model::GreyAlpha, Depth::Eight),
            "GRAYA16" | "GRAYAU16" => (Model::GreyAlpha, Depth::Sixteen),
            _ => {
                return Err(Error::unsupported(format!(
                    "layers in the colour space {} are not read; under Image > Convert Image Color Space, choose RGB with 8 or 16-bit integers",
                    name.escape_debug()
                )));
            }
        };
        Ok(Self { model, depth })
    }

    pub(super) fn pixel_bytes(self) -> usize {
        self.model.samples() * self.depth.bytes()
    }

    #[inline]
    pub(super) fn color(self, pixel: &[u8]) -> Color {
        let sample = |index: usize| match self.depth {
            Depth::Eight => f32::from(pixel[index]) / 255.0,
            Depth::Sixteen => {
                f32::from(u16::from_le_bytes([pixel[2 * index], pixel[2 * index + 1]])) / 65535.0
            }
        };
        match self.model {
            Model::Rgba => [2, 1, 0, 3].map(sample),
            Model::GreyAlpha => [0, 0, 0, 1].map(sample),
            _ => [sample(0); 4],
        }
    }

    /// Puts a pixel into the order of a picture's rows: red first, and the high byte first.
    pub(super) fn reorder(self, pixel: &mut [u8]) {
        let bytes = self.depth.bytes();
        pixel.chunks_exact_mut(bytes).for_each(<[u8]>::reverse);
        if self.model == Model::Rgba {
            (0..bytes).for_each(|byte| pixel.swap(byte, 2 * bytes + byte));
        }
    }
}
