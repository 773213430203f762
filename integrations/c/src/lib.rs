//! vastmap's C interface. `include/vastmap.h` is generated from these files, and begins with the rules that every
//! function follows. Each `unsafe` one relies on the same promise: a pointer is null, or points to what its type says.

mod error;
mod handles;
mod pointers;

mod download;
mod map;
mod reader;
mod view;

mod layer;
mod report;
mod session;
mod streamer;
mod textures;

mod canvas;
mod sampler;

mod events;
mod level;
mod node;
mod node_pixels;
mod object;
mod settings;
mod solid;
mod stage;
