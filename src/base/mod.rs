//! What every other module may use: errors, pixels, text and cancellation.

pub(crate) mod cancel;
pub(crate) mod color;
pub(crate) mod error;
pub(crate) mod halve;
pub(crate) mod handoff;
pub(crate) mod image;
pub(crate) mod location;
pub(crate) mod names;
pub(crate) mod parallel;
pub(crate) mod simd;
pub(crate) mod sources;
pub(crate) mod spread;
pub(crate) mod task;
pub(crate) mod text;
pub(crate) mod threads;
