//! Geometry only: which tiles exist, and which of them a camera sees.

mod pyramid;
mod range;
pub mod solid_keys;
mod view;

pub use pyramid::{Pyramid, TileId};
pub use range::Cell;
pub use range::TileRange;
pub use view::{Rect, View, two_to_the};
