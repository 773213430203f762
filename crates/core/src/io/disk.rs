//! Transports over the file system.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::transport::Transport;
use crate::base::error::{At, Error, ErrorKind, Result};

/// The files under a folder.
#[derive(Clone)]
pub(super) struct Disk {
    folder: PathBuf,
    /// Names are text, so a file name that is not, and its stem, go by their nearest text.
    odd_names: Vec<OsString>,
}

impl Disk {
    /// The folder around a path, and that path's name in it.
    pub(super) fn around(path: &Path) -> (Self, String) {
        let folder = path
            .parent()
            .filter(|_| path.file_name().is_some())
            .unwrap_or(path);
        let names = [path.file_name(), path.file_stem()].into_iter().flatten();
        let disk = Self {
            folder: folder.to_owned(),
            odd_names: names
                .filter(|name| name.to_str().is_none())
                .map(OsString::from)
                .collect(),
        };
        (
            disk,
            path.file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
        )
    }

    pub(super) fn folder(&self) -> &Path {
        &self.folder
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        for odd in &self.odd_names {
            if let Some(rest) = name.strip_prefix(&*odd.to_string_lossy()) {
                let mut real = odd.clone();
                real.push(rest);
                return self.folder.join(real);
            }
        }
        let path = self.folder.join(name);
        if path.as_os_str().is_empty() {
            ".".into()
        } else {
            path
        }
    }
}

impl Transport for Disk {
    fn read(&self, name: &str, range: Range<u64>) -> Result<Vec<u8>> {
        let path = self.path(name);
        let facts = fs::metadata(&path)?;
        if !facts.is_file() {
            // Opening a pipe could wait for ever.
            return Err(Error::new(
                ErrorKind::NotFound,
                "this is not a file; check the path",
            ));
        }
        let mut file = File::open(path)?;
        if range.start > 0 {
            file.seek(SeekFrom::Start(range.start))?;
        }
        let mut bytes =
            Vec::with_capacity(range.end.min(facts.len()).saturating_sub(range.start) as usize + 1);
        file.take(range.end.saturating_sub(range.start))
            .read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn list(&self, folder: &str) -> Option<Vec<String>> {
        let entries = fs::read_dir(self.path(folder))
            .into_iter()
            .flatten()
            .flatten();
        Some(
            entries
                .map(|entry| entry.file_name().to_string_lossy().into_owned())
                .collect(),
        )
    }
}

/// One file, held open so that its readers keep the old contents when it is replaced.
pub struct OpenFile {
    #[cfg(unix)]
    file: File,
    #[cfg(not(unix))]
    file: std::sync::Mutex<File>,
    length: u64,
}

impl OpenFile {
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).at(path.display())?;
        let length = file.metadata().at(path.display())?.len();
        #[cfg(not(unix))]
        let file = std::sync::Mutex::new(file);
        Ok(Self { file, length })
    }
}

impl Transport for OpenFile {
    fn read(&self, _: &str, range: Range<u64>) -> Result<Vec<u8>> {
        let mut bytes = vec![0; range.end.min(self.length).saturating_sub(range.start) as usize];
        #[cfg(unix)]
        std::os::unix::fs::FileExt::read_exact_at(&self.file, &mut bytes, range.start)?;
        #[cfg(not(unix))]
        {
            let mut file = self
                .file
                .lock()
                .unwrap_or_else(std::sync::PoisonError::into_inner);
            file.seek(SeekFrom::Start(range.start.min(self.length)))?;
            file.read_exact(&mut bytes)?;
        }
        Ok(bytes)
    }
}
