//! How a picture is to be read.

use super::stored::{Depth, Model, Stored};
use vastmap_core::base::error::{Error, Result};

#[derive(Clone, Copy)]
pub struct Opening {
    /// How many may decode, where the format has work for them.
    pub threads: usize,
    pub treatment: Treatment,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Treatment {
    /// Upright and in sRGB.
    Shown,
    /// Upright, with its values as they are.
    Data,
    /// The same, with a palette's indices for its colours.
    Indices,
    /// As data, with a level's tiles as their collision shapes or their cells.
    Solid,
    /// Neither turned nor converted.
    Unchanged,
}

impl Opening {
    pub const PLAIN: Self = Self {
        threads: 1,
        treatment: Treatment::Shown,
    };
}

impl Treatment {
    pub(super) fn apply(self, stored: &mut Stored) -> Result<()> {
        match self {
            Self::Shown | Self::Solid => return Ok(()),
            Self::Data if matches!(stored.model, Model::Cmyk | Model::CmykAlpha) => {
                let message =
                    "a CMYK picture's values cannot be kept as data; save it as grey or RGB";
                return Err(Error::unsupported(message));
            }
            Self::Data if stored.depth == Depth::Sixteen => {
                let warning = "tiles have 8 bits a value, so its 16 are divided by 257 and rounded";
                stored.warnings.push(warning.into());
            }
            Self::Indices if !stored.is_indices => return Err(super::indices::no_palette()),
            Self::Data | Self::Indices => {}
            Self::Unchanged => stored.orientation = None,
        }
        stored.profile = None;
        stored.code_points = None;
        Ok(())
    }
}
