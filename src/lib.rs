//! x

#[cfg(feature = "atlas")]
pub mod atlas;
mod base;
mod codec;
mod compose;
mod grid;
mod io;
mod map;
#[cfg(feature = "slice")]
mod slice;
mod stream;

pub use base::cancel::Cancel;
pub use base::color::Alpha;
pub use base::error::{Error, ErrorKind, Result};
pub use base::image::{Image, Region};
#[cfg(any(feature = "slice", feature = "atlas"))]
pub use base::names::Effort;
pub use base::names::Filter;
pub use codec::TileFormat;
pub use compose::{Compositor, Texture};
pub use grid::{Pyramid, Rect, TileId, TileRange, View};
#[cfg(feature = "http")]
pub use io::Http;
pub use io::Transport;
pub use map::{Fault, Layout, Map, TileData, TileSource, Verification};
#[cfg(feature = "slice")]
pub use slice::{Sliced, Slicer};
pub use stream::{
    Event, LayerId, LayerStatus, Patch, Quad, Stats, Streamer, StreamerBuilder, Tile, TileState, Uploader,
};
