#![doc = include_str!("../README.md")]

#[cfg(doctest)]
#[doc = include_str!("../../../docs/wgpu.md")]
struct Manual;

mod pool;
mod renderer;

pub use pool::Slot;
pub use renderer::{Renderer, Target};
