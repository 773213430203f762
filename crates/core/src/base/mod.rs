//! What every other module may use: errors, pixels, text and cancellation.

pub mod cancel;
pub mod chunk;
pub mod color;
pub mod error;
pub mod halve;
pub mod handoff;
pub mod host;
pub mod image;
pub mod location;
pub mod names;
pub mod parallel;
pub mod receipt;
pub mod simd;
pub mod sources;
pub mod spread;
pub mod task;
pub mod text;
pub mod threads;
