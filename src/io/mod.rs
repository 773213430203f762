//! Transports (disk, memory, HTTP) and safe writes.

mod callbacks;
mod disk;
#[cfg(any(feature = "http", target_os = "unknown"))]
mod http;
mod image_file;
mod safe_write;
#[cfg(any(feature = "slice", feature = "atlas"))]
mod staging;
mod store;
mod transport;
mod web_page;

pub use callbacks::{CallbackTransport, Request};
pub(crate) use disk::OpenFile;
#[cfg(any(feature = "http", target_os = "unknown"))]
pub use http::Http;
pub(crate) use safe_write::{Draft, is_being_swapped, real_place};
#[cfg(any(feature = "slice", feature = "atlas"))]
pub(crate) use staging::Staging;
#[cfg(feature = "slice")]
pub(crate) use staging::keep;
pub(crate) use store::{Caching, SNIFFED_BYTES, Store};
pub(crate) use transport::Memory;
pub use transport::Transport;
