//! Collects a level's blobs, which come in the threads' order, and stores them in the order of their keys.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use vastmap_core::base::error::{Error, Result};
use vastmap_map::parts::Description;
use vastmap_map::parts::table::{self, Blob, Entry, Key, LARGEST_BLOB};

pub(crate) struct Blobs(Mutex<Spill>);

struct Spill {
    file: File,
    /// With their offsets in the file.
    entries: Vec<Entry>,
}

impl Blobs {
    pub(crate) fn new(scratch: &Path) -> io::Result<Self> {
        Ok(Self(Mutex::new(Spill {
            file: tempfile::tempfile_in(scratch)?,
            entries: Vec::new(),
        })))
    }

    pub(crate) fn put(&self, key: Key, bytes: &[u8]) -> Result<()> {
        if bytes.len() > LARGEST_BLOB as usize {
            return Err(Error::limit(
                "a tile of its props takes over 64 MiB; use a smaller --tile-size",
            ));
        }
        let hash = xxh3_64(bytes);
        let spill = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let blob = Blob {
            hash,
            offset: spill.file.stream_position()?,
            length: bytes.len() as u32,
        };
        spill.entries.push(Entry { key, blob });
        Ok(spill.file.write_all(bytes)?)
    }

    /// Gives `write` each distinct one and the pages of their table. It returns the offset that they have where it puts them.
    pub(super) fn store(
        self,
        description: &mut Description,
        mut write: impl FnMut(Blob, &[u8]) -> Result<u64>,
    ) -> Result<()> {
        let Spill {
            mut file,
            mut entries,
        } = self.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        let mut offsets = FxHashMap::default();
        let mut store = |bytes: &[u8]| {
            let mut blob = Blob {
                hash: xxh3_64(bytes),
                offset: 0,
                length: bytes.len() as u32,
            };
            blob.offset = match offsets.get(&blob.hash) {
                Some(offset) => *offset,
                None => write(blob, bytes)?,
            };
            offsets.insert(blob.hash, blob.offset);
            Ok(blob)
        };
        entries.sort_unstable_by_key(|entry| entry.key);
        let mut bytes = Vec::new();
        for Entry { blob, .. } in &mut entries {
            bytes.resize(blob.length as usize, 0);
            file.seek(SeekFrom::Start(blob.offset))?;
            file.read_exact(&mut bytes)?;
            *blob = store(&bytes)?;
        }
        table::write(entries, description, store)
    }

    /// A hash of them all and their keys, which is the same in a folder and an archive.
    pub(super) fn content_id(&self) -> u128 {
        let spill = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let each = spill
            .entries
            .iter()
            .map(|entry| u128::from(entry.key.hash() | 1).wrapping_mul(entry.blob.hash.into()));
        each.fold(0, u128::wrapping_add)
    }
}
