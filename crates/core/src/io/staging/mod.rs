//! Builds a replacement beside its target and swaps it in, so that a failure, a crash or a power cut leaves the old map or
//! atlas or the new one, whole, with every file that is not theirs.
//!
//! One file or folder is swapped in one step where the system can. Otherwise all of the old moves out before any of the new
//! moves in, so no reader finds a mixture. Flags in the work folder say how far that has come, and the next run goes on
//! from there.

mod in_use;
mod lock;
mod tree;

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use self::lock::{LOCK, lock};
pub use self::tree::keep;
use self::tree::{Rename, exists, move_tree, remove_tree, sync_tree};
use super::safe_write::{SWAP_MARKER, folder_of, sync_folder, work_folder};
use crate::base::error::{At, Error, Result};

/// Exists while the work folder may hold a folder that the user's files have been in.
pub const UNSWEPT: &str = "unswept";
/// Exists once all of the old has moved out.
const VACATED: &str = "vacated";

/// Moves the user's own files from a folder that is about to be deleted to the one that takes its place.
pub(crate) type Rescue = fn(&Path, &Path) -> Result<()>;

/// The locked work folder of one target. Whatever is put in [`fresh`](Self::fresh) replaces its namesake beside the
/// work folder on [`commit`](Self::commit); dropping it first changes nothing.
pub struct Staging {
    pub work: PathBuf,
    lock: Option<File>,
    rescue: Rescue,
}

impl Staging {
    /// Takes the lock, ends a swap that was cut off, and clears what an earlier run left.
    pub fn begin(target: &Path, rescue: Rescue) -> Result<Self> {
        let work = work_folder(target);
        let lock = Some(lock(&work).at(target.display())?);
        let staging = Self { work, lock, rescue };
        staging.recover().at(target.display())?;
        staging.clear().at(staging.work.display())?;
        for folder in [
            staging.old(),
            staging.retired(),
            staging.fresh(),
            staging.scratch(),
        ] {
            fs::create_dir(&folder).at(folder.display())?;
        }
        Ok(staging)
    }

    /// The folder of the new files.
    pub fn fresh(&self) -> PathBuf {
        self.work.join("new")
    }

    /// A folder that is thrown away.
    pub fn scratch(&self) -> PathBuf {
        self.work.join("scratch")
    }

    /// Writes the replacement of a file beside the work folder.
    pub fn write(
        &self,
        target: &Path,
        fill: impl FnOnce(&mut dyn io::Write) -> Result<()>,
    ) -> Result<()> {
        super::safe_write::check_is_file(target)?;
        let staged = self.fresh().join(target.file_name().unwrap_or_default());
        let file = File::create_new(staged).at(target.display())?;
        super::safe_write::write_buffered(&file, fill).at(target.display())
    }

    /// Has the swap remove a file beside the work folder.
    pub fn retire(&self, target: &Path) -> Result<()> {
        let note = self.retired().join(target.file_name().unwrap_or_default());
        File::create(note).map(drop).at(target.display())
    }

    /// Where the old files go in a swap in steps.
    fn old(&self) -> PathBuf {
        self.work.join("old")
    }

    /// An empty namesake of each file that goes without a replacement.
    fn retired(&self) -> PathBuf {
        self.work.join("retired")
    }

    pub fn commit(self) -> Result<()> {
        let names = self.names()?;
        let is_replacing = names.iter().any(|name| exists(&self.target(name)));
        File::create(self.work.join(UNSWEPT))?;
        if is_replacing {
            // Nothing has touched that folder since the run began, and its time is by the file system's own clock.
            let began = fs::metadata(self.old())?.modified()?;
            sync_tree(&self.fresh(), began)?;
            sync_folder(&self.retired())?;
            sync_folder(&self.work)?;
        }
        let outcome = match names.as_slice() {
            [name] if replace(&self.fresh().join(name), &self.target(name)) => Ok(()),
            _ => self.swap_in_steps(&mut |from, to| fs::rename(from, to)),
        };
        if is_replacing {
            sync_folder(folder_of(&self.work))?;
        }
        outcome.and(self.sweep())
    }

    fn clear(&self) -> io::Result<()> {
        for folder in [self.fresh(), self.scratch(), self.retired()] {
            remove_tree(&folder)?;
        }
        self.lower(VACATED)?;
        if cfg!(windows) {
            in_use::discard(&self.old(), &self.work)?;
        }
        remove_tree(&self.old())
    }

    fn recover(&self) -> Result<()> {
        if self.is_raised(SWAP_MARKER) {
            File::create(self.work.join(UNSWEPT))?;
            let outcome = self.swap_in_steps(&mut |from, to| fs::rename(from, to));
            // A swap that had to be taken back leaves the old files whole, which is as good a start.
            if self.is_raised(SWAP_MARKER) {
                return outcome;
            }
        }
        self.sweep()
    }

    /// It can go on from wherever it was cut off. The marker stays only if it can go neither on nor back.
    pub fn swap_in_steps(&self, rename: Rename<'_>) -> Result<()> {
        self.raise(SWAP_MARKER)?;
        let names = self.names()?;
        let outcome = self.swap_forwards(&names, rename);
        if outcome.is_err() {
            self.swap_back(&names, rename).map_err(|cause| {
                Error::from(cause)
                    .followed_by("; it is half replaced, and the next run to it goes on from there")
            })?;
        }
        self.sync_moves(&names)?;
        self.lower(SWAP_MARKER)?;
        outcome.map_err(unmoved)
    }

    fn swap_forwards(&self, names: &[OsString], rename: Rename<'_>) -> io::Result<()> {
        if !self.is_raised(VACATED) {
            // What a reader opens goes out first and in last.
            for name in names.iter().rev().filter(|name| exists(&self.target(name))) {
                move_tree(&self.target(name), &self.old().join(name), rename)?;
            }
            self.sync_moves(names)?;
            self.raise(VACATED)?;
        }
        for name in names.iter().filter(|name| exists(&self.fresh().join(name))) {
            move_tree(&self.fresh().join(name), &self.target(name), rename)?;
        }
        Ok(())
    }

    fn swap_back(&self, names: &[OsString], rename: Rename<'_>) -> io::Result<()> {
        let old_names = names_in(&self.old())?;
        if self.is_raised(VACATED) {
            // An earlier run may have moved some in already.
            for name in names
                .iter()
                .chain(&old_names)
                .filter(|name| exists(&self.target(name)))
            {
                move_tree(&self.target(name), &self.fresh().join(name), rename)?;
            }
            self.sync_moves(names)?;
            self.lower(VACATED)?;
        }
        for name in &old_names {
            move_tree(&self.old().join(name), &self.target(name), rename)?;
        }
        Ok(())
    }

    /// A flag must not reach the disk before the renames that it tells of.
    fn sync_moves(&self, names: &[OsString]) -> io::Result<()> {
        let is_first = names_in(&self.old())?.is_empty();
        if is_first {
            return Ok(());
        }
        let targets = names
            .iter()
            .map(|name| self.target(name))
            .filter(|path| path.is_dir());
        for folder in targets.chain([self.old(), self.fresh()]) {
            sync_folder(&folder)?;
        }
        sync_folder(folder_of(&self.work))
    }

    /// Brings the user's files out of whichever folder has lost.
    pub fn sweep(&self) -> Result<()> {
        if !self.is_raised(UNSWEPT) || self.is_raised(SWAP_MARKER) {
            return Ok(());
        }
        for loser in [self.fresh(), self.old()] {
            for name in names_in(&loser)? {
                if loser.join(&name).is_dir() && self.target(&name).is_dir() {
                    (self.rescue)(&loser.join(&name), &self.target(&name))?;
                }
            }
        }
        Ok(fs::remove_file(self.work.join(UNSWEPT))?)
    }

    /// Of all that is replaced or removed. The one that a reader opens is last.
    fn names(&self) -> io::Result<Vec<OsString>> {
        let mut names = [names_in(&self.retired())?, names_in(&self.fresh())?].concat();
        names.sort_by_key(|name| work_folder(&self.target(name)) == self.work);
        Ok(names)
    }

    fn target(&self, name: &OsString) -> PathBuf {
        self.work.with_file_name(name)
    }

    fn is_raised(&self, flag: &str) -> bool {
        self.work.join(flag).exists()
    }

    fn raise(&self, flag: &str) -> io::Result<()> {
        File::create(self.work.join(flag))?;
        sync_folder(&self.work)
    }

    fn lower(&self, flag: &str) -> io::Result<()> {
        if self.is_raised(flag) {
            fs::remove_file(self.work.join(flag))?;
            sync_folder(&self.work)?;
        }
        Ok(())
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        // With either flag up, the work folder holds something that is nowhere else.
        if !self.is_raised(SWAP_MARKER) && !self.is_raised(UNSWEPT) {
            let _ = self.clear();
            let _ = fs::remove_file(self.work.join(LOCK));
            // On Windows the file may stay in its folder until it is closed.
            drop(self.lock.take());
            let _ = fs::remove_dir(&self.work);
        }
    }
}

/// In order. A folder that is not there has none.
fn names_in(folder: &Path) -> io::Result<Vec<OsString>> {
    if !folder.exists() {
        return Ok(Vec::new());
    }
    let entries = fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name()));
    let mut names: Vec<OsString> = entries.collect::<io::Result<_>>()?;
    names.sort();
    Ok(names)
}

fn unmoved(cause: io::Error) -> Error {
    let message = format!(
        "the new files could not be moved into place ({cause}), so the output is as it was; \
         make it writable and close what has it open, or choose a new name"
    );
    Error::refused(message).caused_by(cause)
}

/// Tries it in one step.
fn replace(new: &Path, target: &Path) -> bool {
    if target.is_dir() {
        exchange(new, target)
    } else {
        fs::rename(new, target).is_ok()
    }
}

/// Swaps two paths in one step, where the system and the file system can.
fn exchange(a: &Path, b: &Path) -> bool {
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        renameat_with(CWD, a, CWD, b, RenameFlags::EXCHANGE).is_ok()
    }
    #[cfg(not(any(target_os = "linux", target_os = "macos")))]
    {
        let _ = (a, b);
        false
    }
}
