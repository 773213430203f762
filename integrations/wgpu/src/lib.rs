#![doc = include_str!("../README.md")]

mod pool;
mod renderer;

pub use pool::Slot;
pub use renderer::{Renderer, Target};
