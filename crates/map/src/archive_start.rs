//! What opening an archive reads, and what the cache remembers of that.

use super::archive::section;
use super::archive_header::{Header, SIGNATURE};
use super::directory::damaged;
use vastmap_core::base::error::{At, Result};
use vastmap_core::io::{Caching, Store};

/// The header and the root directory lie within this many bytes.
pub(super) const FIRST_READ: u64 = 16384;

pub(super) struct Start {
    /// Those of the first read.
    pub(super) bytes: Vec<u8>,
    /// Unpacked.
    pub(super) metadata: Vec<u8>,
}

impl Start {
    /// As the store has it now.
    pub(super) async fn read(store: &Store, name: &str) -> Result<Self> {
        let place = store.describe(name);
        let current = store.clone().caching(Caching::Revalidate);
        let bytes = match Self::confirmed(&current, name).await? {
            Some(known) => known.bytes,
            None => current.range(name, 0..FIRST_READ).await?,
        };
        let header = Header::parse(&bytes).at(&place)?;
        let length = header.file_length();
        if length > bytes.len() as u64 && current.range(name, length - 1..length).await?.is_empty()
        {
            return Err(damaged(&format!("it should have {length} bytes"))).at(place);
        }
        let metadata = section(store, name, &header, &header.metadata, &bytes).await?;
        Ok(Self { bytes, metadata })
    }

    /// As it was last seen, if that was an archive.
    pub(super) async fn recall(store: &Store, name: &str) -> Option<Self> {
        let both = store.recall(name).await?;
        let (length, rest) = both
            .split_first_chunk()
            .filter(|(_, rest)| rest.starts_with(SIGNATURE))?;
        let (bytes, metadata) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        Some(Self {
            bytes: bytes.to_vec(),
            metadata: metadata.to_vec(),
        })
    }

    pub(super) async fn remember(&self, store: &Store, name: &str) {
        let length = (self.bytes.len() as u32).to_le_bytes();
        store
            .remember(name, &[&length[..], &self.bytes, &self.metadata].concat())
            .await;
    }

    /// The last one seen, if its header and its root directory still hold. Most of the first read is mere padding.
    async fn confirmed(store: &Store, name: &str) -> Result<Option<Self>> {
        let Some(known) = Self::recall(store, name).await else {
            return Ok(None);
        };
        let header = Header::parse(&known.bytes).ok();
        let is_apart = |header: &Header| header.metadata.start >= FIRST_READ;
        let end = header
            .filter(is_apart)
            .map_or(FIRST_READ, |header| header.root.end);
        let end = end.min(known.bytes.len() as u64);
        let is_same = store.range(name, 0..end).await? == known.bytes[..end as usize];
        Ok(is_same.then_some(known))
    }
}
