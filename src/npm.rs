//! What only the npm package uses: its side of the chunks, the workers and the cache.

pub use vastmap_core::base::chunk;
pub use vastmap_core::base::handoff::{Taker, handoff};
pub use vastmap_core::base::host::{Fetch, Host, set_host};
pub use vastmap_core::io::cache::Shelf;

use self::chunk::{COMPRESSION, DECODERS, PATHS};
use vastmap_core::codec::apart;

/// What a worker's instance replies to [`Host::run`].
pub fn answer(chunk: &str, message: Vec<u8>) -> Option<Vec<u8>> {
    match chunk {
        _ if chunk == DECODERS.name() => DECODERS.run(|| apart::answer_decode(message))?,
        _ if chunk == COMPRESSION.name() => COMPRESSION.run(|| apart::answer_compress(message))?,
        _ => PATHS.run(|| crate::stage::answer_searches(&message))?,
    }
}
