//! What each format's reader returns: a picture as it is stored.

use image::metadata::Orientation;

use super::code_points::CodePoints;
use super::rows::{Held, Rows};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Model {
    Grey,
    GreyAlpha,
    Rgb,
    Rgba,
    /// Amounts of ink: 0 is none.
    Cmyk,
    CmykAlpha,
}

/// The bits of a sample.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    Eight,
    /// With the high byte first.
    Sixteen,
}

pub(crate) struct Stored {
    pub(crate) size: [u32; 2],
    pub(crate) model: Model,
    pub(crate) depth: Depth,
    pub(crate) profile: Option<Vec<u8>>,
    /// They come before the profile.
    pub(crate) code_points: Option<CodePoints>,
    /// Whether its greys are a palette's indices.
    pub(crate) is_indices: bool,
    pub(crate) orientation: Option<Orientation>,
    pub(crate) held: Held,
    /// What is wrong with the file and does not stop it from being read.
    pub(crate) warnings: Vec<String>,
    pub(crate) rows: Rows<'static>,
}

impl Stored {
    /// With 8 bits to a sample, and nothing else to say.
    pub(crate) fn plain(size: [u32; 2], model: Model, rows: Rows<'static>) -> Self {
        Self {
            size,
            model,
            depth: Depth::Eight,
            profile: None,
            code_points: None,
            is_indices: false,
            orientation: None,
            held: Held::default(),
            warnings: Vec::new(),
            rows,
        }
    }
}

impl Model {
    /// Grey or RGB, with or without alpha.
    pub(crate) fn of_samples(count: usize) -> Self {
        [Self::Grey, Self::GreyAlpha, Self::Rgb, Self::Rgba][count.clamp(1, 4) - 1]
    }

    pub(crate) fn samples(self) -> usize {
        match self {
            Self::Grey => 1,
            Self::GreyAlpha => 2,
            Self::Rgb => 3,
            Self::Rgba | Self::Cmyk => 4,
            Self::CmykAlpha => 5,
        }
    }

    pub(crate) fn has_alpha(self) -> bool {
        matches!(self, Self::GreyAlpha | Self::Rgba | Self::CmykAlpha)
    }

    /// Those of the sRGB rows that it becomes.
    pub fn channels(self) -> usize {
        3 + usize::from(self.has_alpha())
    }
}

impl Depth {
    pub fn bytes(self) -> usize {
        match self {
            Self::Eight => 1,
            Self::Sixteen => 2,
        }
    }
}
