//! The library, in numbers and arrays. The TypeScript in `src` gives it its public shape, and has its docs.
#![cfg(target_os = "unknown")]

mod canvas;
mod map;
mod sampler;
mod streamer;
mod values;
