//! Sprite atlases: reading, packing, unpacking, and allocating while the game runs.
//!
//! ```no_run
//! use vastmap::atlas::{Atlas, Format, Packer};
//!
//! let mut packer = Packer::new();
//! packer.add_folder("art/sprites")?;
//! packer.pack()?.save("assets/sprites.json", Format::JsonHash)?;
//!
//! let atlas = Atlas::open("assets/sprites.json")?;
//! for frame in atlas.animation("hero/run") {
//!     let quad = frame.quad();
//!     println!("{:?} from {:?} of page {}", quad.positions, quad.uvs, frame.page());
//! }
//! # Ok::<(), vastmap::Error>(())
//! ```

#![cfg_attr(
    not(feature = "pack"),
    allow(dead_code, reason = "the packer shares these modules")
)]

#[cfg(feature = "pack")]
mod allocator;
mod decode;
mod formats;
mod frame;
mod losses;
mod margin;
mod model;
mod names;
mod natural;
mod nine_patch;
mod open;
mod owners;
#[cfg(feature = "pack")]
mod pack;
mod page;
mod pages;
#[cfg(feature = "pack")]
mod rects;
mod save;
mod unpack;

#[cfg(feature = "pack")]
pub use allocator::{Allocator, SpriteId};
pub use formats::Format;
pub use frame::{Anchoring, Frame, Origin, Rotation, SpriteQuad};
pub use model::Atlas;
pub use nine_patch::Borders;
#[cfg(feature = "pack")]
pub use pack::Packer;
pub use page::Page;
#[cfg(feature = "pack")]
pub use rects::{Algorithm, Packing, Placement, RectPacker};
