//! What a working file holds, without its pixels.

use vastmap_core::base::names::named;

/// What an editor's file holds, as `vastmap info` lists it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct WorkingFile {
    /// The editor, or its format: `Tiled`, `LDtk`, `Universal VTT`, `Photoshop`, `Krita`, `OpenRaster` or `Aseprite`.
    pub format: &'static str,
    /// That of the map that it gives.
    pub size: [u32; 2],
    /// From the bottom up, with a group before its layers. A path that several layers have is listed once.
    pub layers: Vec<WorkingLayer>,
    /// What was odd without stopping the reading, such as a missing map of a world.
    pub warnings: Vec<String>,
}

/// A layer or a group of a [`WorkingFile`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct WorkingLayer {
    /// Its groups' names and its own, with slashes between: what a slicer's `layer` takes.
    pub path: String,
    /// What it holds.
    pub kind: LayerKind,
    /// Whether it is switched on in the editor.
    pub is_visible: bool,
    /// How many objects it has.
    pub objects: usize,
}

/// What a [`WorkingLayer`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LayerKind {
    /// Other layers.
    Group,
    /// Paint, or a picture.
    Pixels,
    /// A grid of tiles.
    Tiles,
    /// A grid of numbers: LDtk's IntGrid.
    Values,
    /// Shapes and entities.
    Objects,
}

named!(
    LayerKind,
    "kind of layer",
    Group = "group",
    Pixels = "pixels",
    Tiles = "tiles",
    Values = "values",
    Objects = "objects"
);
