//! Writing a file so that it appears whole or not at all.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use crate::base::error::{At, Error, ErrorKind, Result};

/// Exists in the [`work_folder`] while a new map is being moved into place in several steps.
pub(crate) const SWAP_MARKER: &str = "swapping";

/// The hidden sibling of `target` in which its replacement is built.
pub(crate) fn work_folder(target: &Path) -> PathBuf {
    hidden_sibling(target, "vastmap")
}

fn hidden_sibling(target: &Path, suffix: &str) -> PathBuf {
    let mut name = OsString::from(".");
    name.push(target.file_name().unwrap_or_default());
    name.push(format!(".{suffix}"));
    target.with_file_name(name)
}

/// A finished file beside its target. Publishing renames it; dropping it removes it.
pub(crate) struct Draft {
    draft: PathBuf,
    target: PathBuf,
}

impl Draft {
    /// Writes the draft, making the target's folder if need be.
    pub(crate) fn write(
        target: &Path,
        fill: impl FnOnce(&mut BufWriter<File>) -> Result<()>,
    ) -> Result<Self> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        if fs::metadata(target).is_ok_and(|facts| !facts.is_file()) {
            return Err(Error::new(
                ErrorKind::Refused,
                "this is not a file; choose another name",
            )
            .at(target.display()));
        }
        let folder = target.parent().unwrap_or(Path::new(""));
        fs::create_dir_all(folder).at(folder.display())?;
        let name = format!(
            ".vastmap-{}-{}.tmp",
            std::process::id(),
            COUNT.fetch_add(1, Ordering::Relaxed)
        );
        let draft = Self {
            draft: folder.join(name),
            target: target.to_owned(),
        };
        let mut file = BufWriter::new(File::create(&draft.draft).at(target.display())?);
        fill(&mut file)
            .and_then(|()| Ok(file.flush()?))
            .at(target.display())?;
        Ok(draft)
    }

    pub(crate) fn publish(self) -> Result<()> {
        fs::rename(&self.draft, &self.target).at(self.target.display())
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.draft);
    }
}
