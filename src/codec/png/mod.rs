//! PNG.

mod band;
#[cfg(feature = "slice")]
mod encoder;
#[cfg(feature = "slice")]
mod filter;
mod image_data;
mod paeth;
#[cfg(feature = "slice")]
mod palette;
mod reader;
mod unfilter;
mod writer;

#[cfg(any(feature = "slice", feature = "atlas"))]
pub(crate) use band::Band;
#[cfg(feature = "slice")]
pub(super) use encoder::PngEncoder;
pub(crate) use reader::{Bands, Plain, Rows};
pub(crate) use writer::write_png;
