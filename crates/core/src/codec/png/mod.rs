//! PNG.

mod band;
mod image_data;
pub mod paeth;
mod reader;
mod unfilter;
mod writer;

pub use band::Band;
pub use reader::{Bands, Plain, Rows};
pub use writer::write_png;
