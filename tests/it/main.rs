//! Every test that needs nothing but Rust, and the ignored ones that need the corpus.

#[cfg(feature = "atlas")]
mod atlas;
#[cfg(feature = "slice")]
mod canvas;
#[cfg(feature = "cli")]
mod command;
mod compose;
#[cfg(feature = "compress")]
mod compressed;
mod fixtures;
#[cfg(feature = "slice")]
mod foreign;
mod grid;
#[cfg(all(feature = "http", feature = "slice"))]
mod http;
#[cfg(feature = "slice")]
mod layouts;
#[cfg(feature = "slice")]
mod level;
#[cfg(feature = "slice")]
mod lossy;
#[cfg(feature = "cli")]
mod nginx;
mod opening;
#[cfg(feature = "slice")]
mod pictures;
#[cfg(feature = "slice")]
mod replacing;
mod sampler;
#[cfg(feature = "slice")]
mod scenes;
#[cfg(feature = "slice")]
mod slicing;
#[cfg(feature = "cli")]
mod solid;
mod stage;
mod stream;
mod support;
