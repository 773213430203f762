//! Writing a file so that it appears whole or not at all.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;
use xxhash_rust::xxh3::xxh3_64;

use crate::base::error::{At, Error, Result};

/// Exists in the [`work_folder`] while a new map or atlas is being moved into place in several steps.
pub(super) const SWAP_MARKER: &str = "swapping";

/// The hidden sibling of `target` in which its replacement is built.
pub fn work_folder(target: &Path) -> PathBuf {
    let mut name = OsString::from(".");
    name.push(target.file_name().unwrap_or_default());
    name.push(".vastmap");
    target.with_file_name(name)
}

/// Whether the map or atlas at `target` may be part old and part new.
pub fn is_being_swapped(target: &Path) -> bool {
    let real = target.canonicalize().unwrap_or_else(|_| target.to_owned());
    work_folder(&real).join(SWAP_MARKER).exists()
}

/// A finished file beside its target. Publishing renames it; dropping it removes it.
///
/// A target's draft always has the same name, and is locked while its writer lives. So writers take turns, and the next one
/// clears what a killed one left.
pub struct Draft {
    file: File,
    /// `None` once it is published.
    path: Option<PathBuf>,
    target: PathBuf,
}

impl Draft {
    /// Writes the draft, making the target's folder if need be.
    pub fn write(target: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<Self> {
        check_is_file(target)?;
        let folder = folder_of(target);
        fs::create_dir_all(folder).at(folder.display())?;
        // The target's own name may be as long as a name can be.
        let key = xxh3_64(target.file_name().unwrap_or_default().as_encoded_bytes());
        let path = folder.join(format!(".vastmap-{key:016x}.tmp"));
        let draft = Self {
            file: create_locked(&path).at(target.display())?,
            path: Some(path),
            target: target.to_owned(),
        };
        write_buffered(&draft.file, fill).at(target.display())?;
        Ok(draft)
    }

    /// Syncs only if it replaces a file, since otherwise a power cut has nothing to lose.
    pub fn publish(mut self) -> Result<()> {
        if self.target.exists() {
            self.publish_durably()
        } else {
            self.rename().at(self.target.display())
        }
    }

    pub fn publish_durably(mut self) -> Result<()> {
        self.file.sync_all().at(self.target.display())?;
        self.rename().at(self.target.display())?;
        // Windows commits a rename with the file, and the others with its folder.
        if cfg!(windows) {
            self.file.sync_all().at(self.target.display())?;
        }
        sync_folder(folder_of(&self.target)).at(self.target.display())
    }

    fn rename(&mut self) -> io::Result<()> {
        self.path
            .iter()
            .try_for_each(|path| fs::rename(path, &self.target))?;
        self.path = None;
        // On Windows the lock would keep readers out.
        let _ = self.file.unlock();
        Ok(())
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        if let Some(path) = &self.path {
            let _ = fs::remove_file(path);
        }
    }
}

fn create_locked(path: &Path) -> io::Result<File> {
    loop {
        let (file, is_new) = match File::create_new(path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                if !path.is_file() && path.symlink_metadata().is_ok_and(|facts| !facts.is_file()) {
                    return Err(error);
                }
                match File::open(path) {
                    Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                    other => (other?, false),
                }
            }
            created => (created?, true),
        };
        // Where the file system has no locks, a second writer takes the first one's draft away.
        let _ = file.lock();
        if !has_name(&file, path)? {
            continue;
        }
        if is_new {
            return Ok(file);
        }
        fs::remove_file(path)?;
    }
}

/// Whoever held a file's lock before may have renamed or removed it.
pub(super) fn has_name(file: &File, path: &Path) -> io::Result<bool> {
    let own = Handle::from_file(file.try_clone()?)?;
    Ok(Handle::from_path(path).ok() == Some(own))
}

pub(super) fn write_buffered(
    file: &File,
    fill: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    let mut writer = BufWriter::new(file);
    fill(&mut writer)?;
    Ok(writer.flush()?)
}

pub(super) fn check_is_file(target: &Path) -> Result<()> {
    if fs::metadata(target).is_ok_and(|facts| !facts.is_file()) {
        return Err(Error::refused("this is not a file; choose another name")).at(target.display());
    }
    Ok(())
}

/// Makes the names in a folder outlast a power cut. Windows, and some network file systems, have no such call.
pub(super) fn sync_folder(folder: &Path) -> io::Result<()> {
    use io::ErrorKind::{InvalidInput, PermissionDenied, Unsupported};
    match File::open(folder).and_then(|folder| folder.sync_all()) {
        Err(error)
            if cfg!(windows)
                || matches!(error.kind(), InvalidInput | PermissionDenied | Unsupported) =>
        {
            Ok(())
        }
        outcome => outcome,
    }
}

/// One path for all the ways to name a file that is about to be written. It makes the file's folder.
pub fn real_place(file: &Path) -> Result<PathBuf> {
    let folder = folder_of(file);
    fs::create_dir_all(folder).at(folder.display())?;
    let real = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
    Ok(real.join(file.file_name().unwrap_or_default()))
}

pub(super) fn folder_of(file: &Path) -> &Path {
    file.parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}
