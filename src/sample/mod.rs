//! Exact pixels for a game's rules: collision, height, terrain.
//!
//! - `cache` holds the stored tiles under the kept regions, packed, and decides what to load. It has no executor and no clock.
//! - `reader` answers queries from those. It lays a canvas's paint on them as it answers, so a stamp needs no load.
//! - A `Sampler` drives a reader with an executor of its own, and a stage drives one for each map with the streamer's.

mod cache;
mod ray;
mod reader;
mod sampler;

pub(crate) use cache::LeaseClock;
pub use ray::Cast;
pub(crate) use reader::{PixelReader, Stop};
pub use sampler::Sampler;
