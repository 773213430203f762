//! What is asked of an input, and what it gives.

use super::lifted::Lifted;
use crate::picture::{Opening, Picture, Treatment};
use vastmap_core::base::sources::Sources;

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub selection: Selection<'a>,
    pub opening: Opening,
    pub max_memory: u64,
    /// Takes each file before it is read.
    pub sources: &'a Sources,
}

/// Layers and groups, by their names.
#[derive(Clone, Copy, Default)]
pub struct Selection<'a> {
    /// Those of the picture. With none, it is as its editor shows it.
    pub layers: &'a [String],
    /// These three are taken out of the picture.
    pub without: &'a [String],
    pub props: &'a [String],
    pub objects: &'a [String],
}

pub struct Scene {
    pub picture: Picture<'static>,
    /// Where the editor's (0, 0) lies in the picture.
    pub origin: [i64; 2],
    /// Its props and objects.
    pub lifted: Option<Lifted>,
    /// How many objects it has that were not asked for.
    pub objects_left_out: u64,
    /// Whether it has shapes that only `--data` would draw.
    pub has_shapes: bool,
}

impl Selection<'_> {
    /// Whether it names nothing.
    pub fn is_whole(&self) -> bool {
        self.layers.is_empty() && self.without.is_empty() && !self.lifts()
    }

    pub(crate) fn lifts(&self) -> bool {
        !(self.props.is_empty() && self.objects.is_empty())
    }
}

impl Request<'_> {
    /// Whether the layers hold values, which take no opacity, tint or blend mode: those are only how the editor shows them.
    pub(crate) fn is_data(&self) -> bool {
        matches!(
            self.opening.treatment,
            Treatment::Data | Treatment::Indices | Treatment::Solid
        )
    }
}
