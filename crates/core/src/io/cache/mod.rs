//! Keeps what was downloaded.
//!
//! An entry is never trusted: a tile must have the hash that it is asked for by, and anything else carries its own. So there are no
//! locks, and an entry that is damaged, half written or taken away by another process is only a miss.

#[cfg(not(target_os = "unknown"))]
mod folder;

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use super::store::Store;
use crate::base::error::{Error, Result};
use crate::base::handoff::Taker;

static DEFAULT: Mutex<Option<DownloadCache>> = Mutex::new(None);

/// Where the entries lie. It drops those that were used longest ago when it is full.
pub trait Shelf: Send + Sync {
    fn get(&self, key: &str) -> Taker<Vec<u8>>;

    /// It may wait for more to write, and tells nobody of a failure.
    fn put(&self, key: &str, bytes: &[u8]);

    /// It gives nothing if the entry could not be written.
    fn put_now(&self, key: &str, bytes: &[u8]) -> Taker<()>;

    /// The bytes that it still has after making room.
    fn room(&self) -> u64;
}

/// Keeps the tiles that maps download, by their hashes. A second visit then downloads only the description, a patch only what it has
/// changed, and a map that has been seen opens without its server. Clones are the same cache.
///
/// ```no_run
/// let cache = vastmap::DownloadCache::new("user/cache", vastmap::DownloadCache::USUAL_BYTES);
/// vastmap::set_download_cache(Some(cache));
/// ```
#[derive(Clone)]
pub struct DownloadCache(Arc<dyn Shelf>);

impl DownloadCache {
    /// The size of the caches that the engines make by themselves: 256 MiB.
    pub const USUAL_BYTES: u64 = 256 << 20;

    /// A cache of at most `bytes`, in the folder `vastmap-downloads` within `folder`. Several processes may share it. If it cannot be
    /// written, tiles are downloaded as without it.
    #[cfg(not(target_os = "unknown"))]
    pub fn new(folder: impl AsRef<std::path::Path>, bytes: u64) -> Self {
        Self::on(folder::Folder::new(folder.as_ref(), bytes))
    }

    #[doc(hidden)]
    pub fn on(shelf: impl Shelf + 'static) -> Self {
        Self(Arc::new(shelf))
    }

    #[doc(hidden)]
    pub fn room(&self) -> u64 {
        self.0.room()
    }

    #[cfg(any(feature = "http", target_os = "unknown"))]
    pub(super) fn current() -> Option<Self> {
        DEFAULT
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }
}

impl fmt::Debug for DownloadCache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DownloadCache").finish_non_exhaustive()
    }
}

/// Sets the cache of every map that is read by URL, also of those that are open. At first there is none.
pub fn set_download_cache(cache: Option<DownloadCache>) {
    *DEFAULT.lock().unwrap_or_else(PoisonError::into_inner) = cache;
}

/// What an entry of this length counts for.
pub fn on_disk(length: u64) -> u64 {
    const BLOCK_BYTES: u64 = 4096;
    length.next_multiple_of(BLOCK_BYTES).max(BLOCK_BYTES)
}

/// One origin's entries. Our hash is no defence against forgery, so origins share none.
pub(super) struct Compartment {
    pub(super) cache: DownloadCache,
    pub(super) origin: String,
}

impl Compartment {
    fn key(&self, number: u128) -> String {
        format!("{number:x}@{}", self.origin)
    }
}

/// These do nothing where there is no server, or no cache.
impl Store {
    pub fn cache(&self) -> Option<DownloadCache> {
        Some(self.compartment()?.cache)
    }

    /// The file that has this hash, if it was kept.
    pub async fn kept(&self, hash: u64) -> Result<Option<Vec<u8>>> {
        let Some(own) = self.compartment() else {
            return Ok(None);
        };
        let bytes = own
            .cache
            .0
            .get(&own.key(hash.into()))
            .await
            .filter(|bytes| xxh3_64(bytes) == hash);
        self.receipt().note(bytes.is_some());
        if let Some((audit, bytes)) = self.receipt().auditor().zip(bytes.as_ref()) {
            audit(hash, bytes.len() as u64)?;
        }
        Ok(bytes)
    }

    /// Keeps a file that was read since [`watching`](Self::watching) began, if the server allows that.
    pub async fn keep(&self, hash: u64, bytes: &[u8]) -> Result<()> {
        let own = self.compartment().filter(|_| self.may_keep());
        let Some(audit) = self.receipt().auditor() else {
            own.inspect(|own| own.cache.0.put(&own.key(hash.into()), bytes));
            return Ok(());
        };
        let own = own.ok_or_else(|| Error::refused("the server says no-store, so nothing of it is kept; change its Cache-Control header"))?;
        let written = own.cache.0.put_now(&own.key(hash.into()), bytes).await;
        written.ok_or_else(|| {
            Error::limit(
                "the cache of downloads cannot be written; free some space, or allow storage",
            )
        })?;
        audit(hash, bytes.len() as u64)
    }

    /// What was [remembered](Self::remember) under a name, for this URL and these request headers.
    pub async fn recall(&self, name: &str) -> Option<Vec<u8>> {
        let own = self.compartment()?;
        let mut bytes = own
            .cache
            .0
            .get(&own.key(xxh3_128(self.identity(name).as_bytes())))
            .await?;
        let (content, hash) = bytes.split_last_chunk()?;
        let length = (xxh3_64(content) == u64::from_le_bytes(*hash)).then_some(content.len())?;
        bytes.truncate(length);
        Some(bytes)
    }

    /// For what has no hash to be asked for by. If the server forbids keeping it, any earlier version is forgotten.
    pub async fn remember(&self, name: &str, bytes: &[u8]) {
        let Some(own) = self.compartment() else {
            return;
        };
        let key = own.key(xxh3_128(self.identity(name).as_bytes()));
        if self.may_keep() {
            own.cache
                .0
                .put(&key, &[bytes, &xxh3_64(bytes).to_le_bytes()].concat());
        } else if self.recall(name).await.is_some() {
            own.cache.0.put(&key, &[]);
        }
    }
}
