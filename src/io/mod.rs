//! Transports (disk, memory, HTTP) and safe writes.

mod disk;
#[cfg(feature = "http")]
mod http;
mod image_file;
mod safe_write;
#[cfg(feature = "slice")]
mod staging;
mod store;
mod transport;

pub(crate) use disk::OpenFile;
#[cfg(feature = "http")]
pub use http::Http;
pub(crate) use safe_write::{Draft, SWAP_MARKER, work_folder};
#[cfg(feature = "slice")]
pub(crate) use staging::{Staging, keep};
pub(crate) use store::{SNIFFED_BYTES, Store};
pub(crate) use transport::Memory;
pub use transport::Transport;
