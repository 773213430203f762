//! Transports (disk, memory, HTTP) and safe writes.

mod disk;
#[cfg(feature = "http")]
mod http;
mod image_file;
mod safe_write;
mod store;
mod transport;

pub(crate) use disk::OpenFile;
#[cfg(feature = "http")]
pub use http::Http;
pub(crate) use safe_write::{Draft, is_being_swapped};
#[cfg(feature = "slice")]
pub(crate) use safe_write::{SWAP_MARKER, keep, work_folder};
pub(crate) use store::{SNIFFED_BYTES, Store};
pub(crate) use transport::Memory;
pub use transport::Transport;
