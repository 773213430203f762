//! What is asked of an input, and what it gives.

use crate::picture::{Opening, Picture, Treatment};
use vastmap_core::base::sources::Sources;

pub struct Request<'a> {
    /// Empty for the picture as its editor shows it.
    pub layers: &'a [String],
    pub opening: Opening,
    pub max_memory: u64,
    /// Takes each file before it is read.
    pub sources: &'a Sources,
}

pub struct Scene {
    pub picture: Picture<'static>,
    /// Where the editor's (0, 0) lies in the picture.
    pub origin: [i64; 2],
}

impl From<Picture<'static>> for Scene {
    fn from(picture: Picture<'static>) -> Self {
        Self {
            picture,
            origin: [0, 0],
        }
    }
}

impl Request<'_> {
    /// Whether the layers hold values, which take no opacity, tint or blend mode: those are only how the editor shows them.
    pub(crate) fn is_data(&self) -> bool {
        matches!(self.opening.treatment, Treatment::Data | Treatment::Indices)
    }
}
