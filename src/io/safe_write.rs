//! Writing a file so that it appears whole or not at all.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::{Builder, TempPath};

use crate::base::error::{At, Error, Result};

/// Exists in the [`work_folder`] while a new map is being moved into place in several steps.
pub(crate) const SWAP_MARKER: &str = "swapping";

/// The hidden sibling of `target` in which its replacement is built.
pub(crate) fn work_folder(target: &Path) -> PathBuf {
    let mut name = OsString::from(".");
    name.push(target.file_name().unwrap_or_default());
    name.push(".vastmap");
    target.with_file_name(name)
}

/// Whether the map at `target` may be part old and part new.
pub(crate) fn is_being_swapped(target: &Path) -> bool {
    let real = target.canonicalize().unwrap_or_else(|_| target.to_owned());
    work_folder(&real).join(SWAP_MARKER).exists()
}

/// A finished file beside its target. Publishing renames it; dropping it removes it.
pub(crate) struct Draft {
    draft: TempPath,
    target: PathBuf,
}

impl Draft {
    /// Writes the draft, making the target's folder if need be.
    pub(crate) fn write(
        target: &Path,
        fill: impl FnOnce(&mut BufWriter<File>) -> Result<()>,
    ) -> Result<Self> {
        if fs::metadata(target).is_ok_and(|facts| !facts.is_file()) {
            return Err(Error::refused("this is not a file; choose another name"))
                .at(target.display());
        }
        let folder = folder_of(target);
        fs::create_dir_all(folder).at(folder.display())?;
        // Made as any file is, since a temporary one would be for its owner alone.
        let made = hidden().make_in(folder, |path| File::create_new(path));
        let (file, draft) = made.at(target.display())?.into_parts();
        let mut file = BufWriter::new(file);
        fill(&mut file)
            .and_then(|()| Ok(file.flush()?))
            .at(target.display())?;
        Ok(Self {
            draft,
            target: target.to_owned(),
        })
    }

    pub(crate) fn publish(self) -> Result<()> {
        let published = self.draft.persist(&self.target);
        published
            .map_err(|failure| failure.error)
            .at(self.target.display())
    }

    /// Publishes files that belong together. If one fails, those before it are taken back.
    #[cfg(feature = "atlas")]
    pub(crate) fn publish_all(drafts: Vec<Self>) -> Result<()> {
        let mut published = Vec::new();
        let outcome = drafts.into_iter().try_for_each(|draft| {
            let target = draft.target.clone();
            let backup = target.is_file().then(|| backup_of(&target)).transpose()?;
            draft.publish()?;
            published.push((target, backup));
            Ok(())
        });
        for (target, backup) in published.into_iter().filter(|_| outcome.is_err()) {
            // The first failure is the one to report.
            let _ = match backup {
                Some(backup) => backup.persist(target).map_err(|failure| failure.error),
                None => fs::remove_file(target),
            };
        }
        outcome
    }
}

#[cfg(feature = "atlas")]
fn backup_of(file: &Path) -> Result<TempPath> {
    let made = hidden().make_in(folder_of(file), |path| keep(file, path));
    Ok(made.at(file.display())?.into_temp_path())
}

/// Gives a file a second name, or a copy with its modification time where there are no hard links.
#[cfg(any(feature = "slice", feature = "atlas"))]
pub(crate) fn keep(from: &Path, to: &Path) -> std::io::Result<()> {
    match fs::hard_link(from, to) {
        Err(error) if error.kind() != std::io::ErrorKind::AlreadyExists => {
            let mut source = File::open(from)?;
            let mut copy = File::create_new(to)?;
            let facts = source.metadata()?;
            std::io::copy(&mut source, &mut copy)?;
            copy.set_modified(facts.modified()?)?;
            copy.set_permissions(facts.permissions())
        }
        linked => linked,
    }
}

fn hidden() -> Builder<'static, 'static> {
    let mut builder = Builder::new();
    builder.prefix(".vastmap-").suffix(".tmp");
    builder
}

fn folder_of(file: &Path) -> &Path {
    file.parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

#[cfg(all(test, feature = "atlas"))]
mod tests {
    use super::*;

    #[test]
    fn files_that_belong_together_are_taken_back_when_one_fails() {
        let folder = tempfile::tempdir().unwrap();
        let [old, new, blocked] = ["old", "new", "blocked"].map(|name| folder.path().join(name));
        fs::write(&old, "before").unwrap();
        let drafts = [&old, &new, &blocked]
            .map(|path| Draft::write(path, |file| Ok(file.write_all(b"after")?)).unwrap());
        fs::create_dir(&blocked).unwrap();
        assert!(Draft::publish_all(drafts.into()).is_err());
        assert_eq!(fs::read(old).unwrap(), b"before");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
    }
}
