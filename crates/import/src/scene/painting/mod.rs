//! What the painting programs share: a tree of layers, choosing among them, and composing them.

mod chooser;
mod layers;
mod lift;
mod plane;
mod row;
mod stack;
mod stroke;
mod style;

pub(crate) use self::chooser::{choose, list};
pub(crate) use self::layers::{
    Content, Effects, Layer, Mask, Mode, Overlay, Position, Stroke, Tree, have_looks,
};
pub(crate) use self::lift::Painting;
pub(crate) use self::plane::{NextRow, Plane, PlaneSource};
pub(crate) use self::stack::compose;
