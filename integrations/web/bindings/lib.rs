//! The library, in numbers and arrays. The TypeScript in `src` gives it its public shape, and has its docs.
#![cfg(target_os = "unknown")]

mod blob;
mod canvas;
mod download;
mod host;
mod level;
mod map;
mod sampling;
mod solid;
mod stage;
mod streamer;
mod textures;
mod values;
