//! A map that the game draws on.
//!
//! What is drawn is kept apart from the ground, in an immutable quadtree. A draw makes a new root that shares the rest,
//! so workers and saves read a version without a lock, and what they work out for a node holds as long as the node does.

mod block;
mod brush;
mod canvas;
mod ground;
mod order;
mod plane;
mod polygon;
mod reader;
mod render;
mod save;
mod sheet;
mod snapshot;
pub(crate) mod solid;
mod tree;

pub use brush::Blend;
pub use canvas::Canvas;
pub use snapshot::{Restored, Snapshot};
