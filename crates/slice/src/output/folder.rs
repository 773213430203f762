//! Fills a staged folder, reusing what the folder that it replaces has.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use vastmap_core::base::error::{At, Result};
use vastmap_core::io::keep;

pub(super) struct FolderWriter {
    old: PathBuf,
    has_old: bool,
    new: PathBuf,
    bytes: AtomicU64,
    unchanged: AtomicU64,
}

impl FolderWriter {
    pub(super) fn new(old: &Path, new: PathBuf) -> io::Result<Self> {
        fs::create_dir(&new)?;
        Ok(Self {
            old: old.to_owned(),
            has_old: old.is_dir(),
            new,
            bytes: 0.into(),
            unchanged: 0.into(),
        })
    }

    pub(super) fn put_tile(&self, name: &str, bytes: &[u8]) -> Result<()> {
        self.unchanged
            .fetch_add(self.put(name, bytes)?.into(), Relaxed);
        self.bytes.fetch_add(bytes.len() as u64, Relaxed);
        Ok(())
    }

    pub(super) fn put_blob(&self, name: &str, bytes: &[u8]) -> Result<()> {
        self.bytes.fetch_add(bytes.len() as u64, Relaxed);
        self.put(name, bytes).map(drop)
    }

    /// Returns whether the file is unchanged.
    pub(super) fn put(&self, name: &str, bytes: &[u8]) -> Result<bool> {
        let old = self.old.join(name);
        let new = self.new.join(name);
        let write = || write_or_keep(self.has_old.then_some(&old), &new, bytes);
        let kept = match write() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                fs::create_dir_all(new.parent().unwrap_or(&self.new)).and_then(|()| write())
            }
            written => written,
        };
        kept.at(old.display())
    }

    /// The tiles' bytes, and the number of unchanged ones.
    pub(super) fn totals(&self) -> (u64, u64) {
        (self.bytes.load(Relaxed), self.unchanged.load(Relaxed))
    }
}

/// Writes `new`, or makes it a second name of `old` if that has these bytes. Returns whether it did the latter.
pub(super) fn write_or_keep(old: Option<&PathBuf>, new: &Path, bytes: &[u8]) -> io::Result<bool> {
    let same_length = |old: &&PathBuf| {
        old.symlink_metadata()
            .is_ok_and(|facts| facts.is_file() && facts.len() == bytes.len() as u64)
    };
    match old
        .filter(same_length)
        .filter(|old| fs::read(old).is_ok_and(|stored| stored == bytes))
    {
        Some(old) => keep(old, new).map(|()| true),
        None => fs::write(new, bytes).map(|()| false),
    }
}
