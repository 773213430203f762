#![doc = include_str!("../README.md")]

#[cfg(doctest)]
#[doc = include_str!("../../../docs/wgpu.md")]
struct Manual;

mod formats;
mod pool;
mod pools;
mod renderer;
mod shape;

pub use formats::features;
pub use pool::Slot;
pub use renderer::{Renderer, Target};
