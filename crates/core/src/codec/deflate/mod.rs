//! zlib streams (RFC 1950 and 1951), tuned for the rows of pictures.

pub mod alphabet;
pub mod code;
mod header;
mod inflate;
mod input;
mod steps;
mod symbols;

pub use inflate::Inflater;
