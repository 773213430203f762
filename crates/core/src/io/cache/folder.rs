//! A cache on disk: a file for each entry, whose time is that of its last use.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use super::{Shelf, on_disk};
use crate::base::handoff::Taker;

/// Files are removed only from a folder of our own, whatever the game names.
const NAME: &str = "vastmap-downloads";
/// Nothing that a map is made of is larger.
const LARGEST_ENTRY: u64 = 64 << 20;
/// A sweep leaves this part of the limit free, and the next comes when this process has filled that.
const SPARE_PART: u64 = 8;

pub(super) struct Folder {
    path: PathBuf,
    limit: u64,
    /// What may be written before the next sweep.
    allowance: Mutex<u64>,
}

impl Folder {
    pub(super) fn new(parent: &Path, limit: u64) -> Self {
        let path = parent.join(NAME);
        Self {
            path: std::path::absolute(&path).unwrap_or(path),
            limit,
            allowance: Mutex::new(0),
        }
    }

    fn path_of(&self, key: &str) -> PathBuf {
        let escape = |byte: u8| match byte {
            b'a'..=b'z' | b'0'..=b'9' | b'.' | b'-' | b'@' => char::from(byte).to_string(),
            _ => format!("%{byte:02x}"),
        };
        self.path
            .join(key.bytes().map(escape).collect::<String>() + ".bin")
    }

    fn read(&self, key: &str) -> io::Result<Vec<u8>> {
        let path = self.path_of(key);
        let mut bytes = Vec::new();
        File::open(&path)?
            .take(LARGEST_ENTRY)
            .read_to_end(&mut bytes)?;
        // A cache that is read-only serves all the same.
        let _ = File::options()
            .write(true)
            .open(path)
            .and_then(|file| file.set_modified(SystemTime::now()));
        Ok(bytes)
    }

    fn write(&self, key: &str, bytes: &[u8]) -> io::Result<()> {
        fs::create_dir_all(&self.path)?;
        self.make_room(on_disk(bytes.len() as u64))?;
        let mut draft = tempfile::NamedTempFile::new_in(&self.path)?;
        draft.write_all(bytes)?;
        draft.as_file().set_modified(SystemTime::now())?;
        draft.persist(self.path_of(key))?;
        Ok(())
    }

    fn make_room(&self, bytes: u64) -> io::Result<()> {
        if bytes > self.room() {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let mut allowance = self
            .allowance
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        if *allowance < bytes {
            let spare = bytes.max(self.limit / SPARE_PART);
            self.sweep(self.limit - spare)?;
            *allowance = spare;
        }
        *allowance -= bytes;
        Ok(())
    }

    /// Removes the oldest files until the rest take at most `most` bytes. That also finds the drafts of a process that has died.
    fn sweep(&self, most: u64) -> io::Result<()> {
        let facts = |entry: io::Result<fs::DirEntry>| {
            let entry = entry.ok()?;
            let facts = entry.metadata().ok()?;
            Some((facts.modified().ok()?, on_disk(facts.len()), entry.path()))
        };
        let mut files: Vec<_> = fs::read_dir(&self.path)?.filter_map(facts).collect();
        files.sort_unstable();
        let mut total = 0;
        for (_, bytes, path) in files.into_iter().rev() {
            total += bytes;
            if total > most {
                // Another process may have been first.
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

impl Shelf for Folder {
    fn get(&self, key: &str) -> Taker<Vec<u8>> {
        self.read(key).ok().into()
    }

    fn put(&self, key: &str, bytes: &[u8]) {
        self.put_now(key, bytes);
    }

    fn put_now(&self, key: &str, bytes: &[u8]) -> Taker<()> {
        self.write(key, bytes).ok().into()
    }

    fn room(&self) -> u64 {
        self.limit - self.limit / SPARE_PART
    }
}
