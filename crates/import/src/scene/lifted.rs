//! What is lifted off the ground: props and objects. They are handed over one by one, so that no picture is held for long.

use std::sync::Arc;

use xxhash_rust::xxh3::Xxh3;

use vastmap_core::base::error::Result;
use vastmap_core::base::image::{Image, Region};
use vastmap_core::object::Object;

/// Gives them to a sink, the props in the editor's order.
pub type Lifted = Box<dyn FnOnce(&mut dyn Sink) -> Result<()>>;

/// Each with its milliseconds, and all of one size.
pub type Frames = Vec<(Image, u32)>;

pub trait Sink {
    /// Returns the number that props call it by.
    fn picture(&mut self, frames: Frames) -> Result<usize>;

    fn prop(&mut self, prop: Cutout) -> Result<()>;

    fn object(&mut self, object: Object) -> Result<()>;
}

/// A prop on the canvas.
pub struct Cutout {
    pub id: u64,
    pub layer: Arc<str>,
    pub object: Option<String>,
    pub bounds: Region,
    /// `None` if it lies flat.
    pub foot: Option<f64>,
    pub picture: usize,
}

/// What a patch leaves alone: an object's id, or else the layer and a place in the editor's own pixels.
pub(crate) fn prop_id(layer: &str, object: Option<&str>, [x, y]: [i64; 2]) -> u64 {
    /// What a JavaScript number holds.
    const BITS: u32 = 53;
    let mut hash = Xxh3::new();
    match object {
        Some(id) => hash.update(id.as_bytes()),
        None => [layer.as_bytes(), &x.to_le_bytes(), &y.to_le_bytes()]
            .iter()
            .for_each(|part| hash.update(part)),
    }
    hash.digest() >> (u64::BITS - BITS)
}

/// The pixels around what is visible of a picture.
pub(crate) fn visible_part(image: &Image) -> Option<Region> {
    (0..image.height())
        .filter_map(|y| visible_in_row(image.row(y), y))
        .reduce(Region::joined)
}

pub(crate) fn visible_in_row(row: &[u8], y: u32) -> Option<Region> {
    let pixels = row.as_chunks::<4>().0;
    let first = pixels.iter().position(|pixel| pixel[3] > 0)?;
    let last = pixels.iter().rposition(|pixel| pixel[3] > 0)?;
    Some(Region::new(first as u32, y, (last + 1 - first) as u32, 1))
}
