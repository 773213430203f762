//! Fills a staged folder, reusing what the folder that it replaces has.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::base::error::{At, Error, ErrorKind, Result};
use crate::io::keep;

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

    pub(super) fn put(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let (old, new) = (self.old.join(name), self.new.join(name));
        let write = || write_or_keep(self.has_old.then_some(&old), &new, bytes);
        let kept = match write() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                fs::create_dir_all(new.parent().unwrap_or(&self.new)).and_then(|()| write())
            }
            written => written,
        };
        self.unchanged
            .fetch_add(kept.at(old.display())?.into(), Relaxed);
        self.bytes.fetch_add(bytes.len() as u64, Relaxed);
        Ok(())
    }

    /// The bytes, and the number of unchanged files, so far.
    pub(super) fn totals(&self) -> (u64, u64) {
        (self.bytes.load(Relaxed), self.unchanged.load(Relaxed))
    }

    /// Brings along whatever was not part of the old map. `is_old_map` gets a file's name and whether the new map has
    /// one of that name.
    pub(super) fn carry_over(&self, is_old_map: impl Fn(&str, bool) -> bool) -> Result<()> {
        let mut folders = Vec::from_iter(self.old.is_dir().then(PathBuf::new));
        let mut visited = Vec::new();
        while let Some(folder) = folders.pop() {
            let place = self.old.join(&folder);
            let entries = fs::read_dir(&place)
                .and_then(Iterator::collect::<io::Result<Vec<_>>>)
                .at(place.display())?;
            if entries.is_empty() {
                fs::create_dir_all(self.new.join(&folder)).at(place.display())?;
            }
            for entry in entries {
                let (name, from) = (folder.join(entry.file_name()), entry.path());
                let (to, kind) = (self.new.join(&name), entry.file_type().at(from.display())?);
                if kind.is_dir() {
                    folders.push(name);
                    continue;
                }
                let replaced = to.exists();
                if is_old_map(
                    &name
                        .to_string_lossy()
                        .replace(std::path::MAIN_SEPARATOR, "/"),
                    replaced,
                ) {
                    continue;
                }
                if replaced {
                    let message = "this file is not part of the old map, and the new one needs its name; move it away";
                    return Err(Error::new(ErrorKind::Refused, message)).at(from.display());
                }
                fs::create_dir_all(self.new.join(&folder))
                    .and_then(|()| carry(&from, &to, kind))
                    .at(from.display())?;
            }
            visited.push(folder);
        }
        for folder in visited.iter().rev() {
            // A folder that the new map has no use for is not there to be changed.
            let _ = fs::metadata(self.old.join(folder))
                .and_then(|facts| fs::set_permissions(self.new.join(folder), facts.permissions()));
        }
        Ok(())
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

fn carry(from: &Path, to: &Path, kind: fs::FileType) -> io::Result<()> {
    #[cfg(unix)]
    if kind.is_symlink() {
        return std::os::unix::fs::symlink(fs::read_link(from)?, to);
    }
    if kind.is_file() {
        keep(from, to)
    } else {
        fs::hard_link(from, to)
    }
}
