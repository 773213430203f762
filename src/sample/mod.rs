//! Exact pixels for a game's rules: collision, height, terrain.

mod ray;
mod sampler;

pub use ray::Cast;
pub use sampler::Sampler;
