//! Transports (disk, memory, HTTP), the cache of downloads, and safe writes.

pub mod cache;
mod callbacks;
mod disk;
#[cfg(any(feature = "http", target_os = "unknown"))]
mod http;
mod image_file;
mod safe_write;
mod staging;
mod store;
mod transport;
mod web_page;

pub use callbacks::{CallbackTransport, Request};
pub use disk::OpenFile;
#[cfg(any(feature = "http", target_os = "unknown"))]
pub use http::Http;
#[cfg(target_os = "unknown")]
pub use http::{after, pause};
pub use safe_write::{Draft, is_being_swapped, real_place, work_folder};
pub use staging::keep;
pub use staging::{Staging, UNSWEPT};
pub use store::{Caching, SNIFFED_BYTES, Store};
pub use transport::Memory;
pub use transport::Transport;
