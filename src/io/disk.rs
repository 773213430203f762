//! Transports over the file system.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::transport::Transport;
use crate::base::error::{At, Error, ErrorKind, Result};

/// The files under a folder.
pub(crate) struct Disk(pub(crate) PathBuf);

impl Transport for Disk {
    fn read(&self, name: &str, range: Range<u64>) -> Result<Vec<u8>> {
        let path = self.0.join(name);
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
        let entries = fs::read_dir(self.0.join(folder).join("."))
            .into_iter()
            .flatten()
            .flatten();
        Some(
            entries
                .filter_map(|entry| entry.file_name().into_string().ok())
                .collect(),
        )
    }
}

/// One file, held open so that its readers keep the old contents when it is replaced.
pub(crate) struct OpenFile {
    #[cfg(unix)]
    file: File,
    #[cfg(not(unix))]
    file: std::sync::Mutex<File>,
    length: u64,
}

impl OpenFile {
    pub(crate) fn open(path: &Path) -> Result<Self> {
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
