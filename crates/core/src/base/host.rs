//! What the npm package does for the WebAssembly: it downloads [chunks](super::chunk) of code, and has workers. Nothing else has a host.

use std::sync::OnceLock;
use std::time::Duration;

use super::error::Result;
use super::handoff::Taker;

static HOST: OnceLock<&dyn Host> = OnceLock::new();

/// A worker gives no reply if the page forbids it, or if it fails. The caller then does the job itself.
pub trait Host: Sync {
    /// Makes a chunk's code part of this instance, between two calls into it.
    fn load(&self, chunk: &str) -> Taker<Result<()>>;

    /// Whether a worker can be counted on.
    fn has_worker(&self) -> bool;

    /// Has a worker make a request, which dropping the taker aborts. The reply is the body, then a text, then that text's length in four
    /// bytes. Its lines are the status, the reason, and each header as `name: value`. It is empty if the server was silent for too long.
    fn fetch(&self, request: &Fetch<'_>) -> Taker<Vec<u8>>;

    /// Has a worker decode a picture with the browser's own decoder. The reply is as that of the chunk `decoders`.
    fn decode(&self, file: &[u8], largest_side: u32) -> Taker<Vec<u8>>;

    /// Unpacks gzip with the browser's own code. It gives nothing if that fails, or if there are more than `most` bytes.
    fn gunzip(&self, packed: &[u8], most: u64) -> Taker<Vec<u8>>;

    /// Has a worker answer a message, with an instance of its own that has this chunk.
    fn run(&self, chunk: &str, message: &[u8]) -> Taker<Vec<u8>>;
}

pub struct Fetch<'a> {
    pub url: &'a str,
    pub range: Option<&'a str>,
    pub authorization: Option<&'a str>,
    /// As `fetch` names it.
    pub cache: &'a str,
    /// Reading stops once there are more bytes than this.
    pub most: u64,
    pub timeout: Duration,
}

pub fn set_host(host: &'static dyn Host) {
    HOST.get_or_init(|| host);
}

/// Outside a browser this is a constant, so the code that asks a host is left out.
#[inline]
pub fn host() -> Option<&'static dyn Host> {
    if cfg!(target_os = "unknown") {
        HOST.get().copied()
    } else {
        None
    }
}
