//! One tile as a body of one radius meets it.

use crate::bits::{Bits, Tile};
use crate::borders::Borders;
use crate::components::Components;

pub(super) struct Field {
    /// The pixels on whose centres it does not fit: by rows, and by columns.
    pub(super) closed: [Bits; 2],
    pub(super) components: Components,
    pub(super) borders: Borders,
}

impl Field {
    pub(super) fn new(mut closed: Bits, tile: Tile, map_size: [u32; 2]) -> Self {
        closed.close_edges(tile, map_size);
        let components = Components::of(&closed);
        let turned = closed.transposed();
        Self {
            closed: [closed, turned],
            borders: Borders::of(&components),
            components,
        }
    }

    pub(super) fn bytes(&self) -> usize {
        size_of::<Self>() + self.components.heap_bytes()
    }
}
