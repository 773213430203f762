//! Builds a replacement beside its target and swaps it in, so that a failure or a crash leaves the old map or the new
//! one, whole, with every file that is not a map's.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::foreign_files::{remove_tree, rescue};
use super::in_use;
use super::lock::{LOCK, lock};
use crate::base::error::{At, Error, Result};
use crate::io::{SWAP_MARKER, work_folder};

/// Exists while the work folder may hold a folder that the user's files have been in.
const UNSWEPT: &str = "unswept";

/// Stands in for `fs::rename`, so that a test can make each one fail.
type Rename<'a> = &'a mut dyn FnMut(&Path, &Path) -> io::Result<()>;

/// The locked work folder of one target. Whatever is put in [`fresh`](Self::fresh) replaces its namesake beside the
/// work folder on [`commit`](Self::commit); dropping it first changes nothing.
pub(super) struct Staging {
    work: PathBuf,
    lock: Option<File>,
}

impl Staging {
    /// Takes the lock, ends a swap that was cut off, and clears what an earlier run left.
    pub(super) fn begin(target: &Path) -> Result<Self> {
        let work = work_folder(target);
        let lock = Some(lock(&work).at(target.display())?);
        let staging = Self { work, lock };
        staging.recover().at(target.display())?;
        staging.clear().at(staging.work.display())?;
        for folder in [staging.fresh(), staging.old(), staging.scratch()] {
            fs::create_dir(&folder).at(folder.display())?;
        }
        Ok(staging)
    }

    /// The folder of the new files.
    pub(super) fn fresh(&self) -> PathBuf {
        self.work.join("new")
    }

    /// A folder that is thrown away.
    pub(super) fn scratch(&self) -> PathBuf {
        self.work.join("scratch")
    }

    /// Where the old map goes in a swap in steps.
    fn old(&self) -> PathBuf {
        self.work.join("old")
    }

    pub(super) fn commit(self) -> Result<()> {
        let names = names_in(&self.fresh())?;
        File::create(self.work.join(UNSWEPT))?;
        let outcome = match names.as_slice() {
            [name] if replace(&self.fresh().join(name), &self.target(name)) => Ok(()),
            _ => self.swap_in_steps(&mut |from, to| fs::rename(from, to)),
        };
        outcome.and(self.sweep())
    }

    fn clear(&self) -> io::Result<()> {
        remove_tree(&self.fresh())?;
        remove_tree(&self.scratch())?;
        if cfg!(windows) {
            in_use::discard(&self.old(), &self.work)?;
        }
        remove_tree(&self.old())
    }

    fn recover(&self) -> Result<()> {
        if self.marker().exists() {
            File::create(self.work.join(UNSWEPT))?;
            let outcome = self.swap_in_steps(&mut |from, to| fs::rename(from, to));
            // A swap that had to be taken back leaves the old map whole, which is as good a start.
            if self.marker().exists() {
                return outcome;
            }
        }
        self.sweep()
    }

    /// It can go on from wherever it was cut off. The marker stays only if it can go neither on nor back.
    fn swap_in_steps(&self, rename: Rename<'_>) -> Result<()> {
        File::create(self.marker())?;
        let names = names_in(&self.fresh())?;
        let outcome = self.swap_forwards(&names, rename);
        if outcome.is_err() {
            self.swap_back(&names, rename).map_err(|cause| {
                Error::from(cause).followed_by(
                    "; the map is half replaced, and the next slice to it goes on from there",
                )
            })?;
        }
        fs::remove_file(self.marker())?;
        outcome
    }

    fn swap_forwards(&self, names: &[OsString], rename: Rename<'_>) -> Result<()> {
        for name in names {
            let [new, target, aside] = self.places(name);
            if exists(&target) && exists(&aside) {
                // Someone has made the folder again since a run was cut off.
                rescue(&target, &new)?;
                remove_tree(&target)?;
            } else if exists(&target) {
                rename(&target, &aside).map_err(unmoved)?;
            }
            rename(&new, &target).map_err(unmoved)?;
        }
        Ok(())
    }

    fn swap_back(&self, names: &[OsString], rename: Rename<'_>) -> io::Result<()> {
        // An earlier run may have moved some in already.
        for name in names.iter().chain(&names_in(&self.old())?) {
            let [new, target, aside] = self.places(name);
            if !exists(&new) {
                rename(&target, &new)?;
            }
            if exists(&aside) {
                rename(&aside, &target)?;
            }
        }
        Ok(())
    }

    /// Brings the user's files out of whichever map has lost.
    fn sweep(&self) -> Result<()> {
        let flag = self.work.join(UNSWEPT);
        if !flag.exists() || self.marker().exists() {
            return Ok(());
        }
        for loser in [self.fresh(), self.old()] {
            for name in names_in(&loser)? {
                if loser.join(&name).is_dir() && self.target(&name).is_dir() {
                    rescue(&loser.join(&name), &self.target(&name))?;
                }
            }
        }
        Ok(fs::remove_file(flag)?)
    }

    /// Where one of the map's paths is built, where it belongs, and where the old one goes.
    fn places(&self, name: &OsString) -> [PathBuf; 3] {
        [
            self.fresh().join(name),
            self.target(name),
            self.old().join(name),
        ]
    }

    fn target(&self, name: &OsString) -> PathBuf {
        self.work.with_file_name(name)
    }

    fn marker(&self) -> PathBuf {
        self.work.join(SWAP_MARKER)
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        // With either flag down, the work folder holds something that is nowhere else.
        if !self.marker().exists() && !self.work.join(UNSWEPT).exists() {
            let _ = self.clear();
            let _ = fs::remove_file(self.work.join(LOCK));
            // On Windows the file may stay in its folder until it is closed.
            drop(self.lock.take());
            let _ = fs::remove_dir(&self.work);
        }
    }
}

/// Longer names first, so that Deep Zoom's tiles go in before their descriptor.
fn names_in(folder: &Path) -> io::Result<Vec<OsString>> {
    let entries = fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name()));
    let mut names: Vec<OsString> = entries.collect::<io::Result<_>>()?;
    names.sort_by_key(|name| std::cmp::Reverse(name.len()));
    Ok(names)
}

fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

fn unmoved(cause: io::Error) -> Error {
    let message = format!(
        "the new map could not be moved into place ({cause}), so the output is as it was; \
         make it writable and close what has it open, or slice to a new name"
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

#[cfg(test)]
mod tests {
    use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

    use super::*;
    use crate::{Map, Slicer};

    /// Each output, its folder of tiles, and the renames that replace it.
    const OUTPUTS: [(&str, &str, usize); 2] =
        [("world", "world", 2), ("world.dzi", "world_files", 4)];

    fn slice(side: u32, path: &Path) {
        Slicer::new()
            .slice_rows([side; 2], |_, _| Ok(()), path)
            .unwrap();
    }

    /// A map of 600 px, with one of 200 px ready to replace it.
    fn staged(target: &Path) -> Staging {
        slice(600, target);
        let staging = Staging::begin(target).unwrap();
        slice(200, &staging.fresh().join(target.file_name().unwrap()));
        File::create(staging.work.join(UNSWEPT)).unwrap();
        staging
    }

    fn assert_is_whole(target: &Path, side: u32) {
        let map = Map::open(target).unwrap();
        assert_eq!(map.pyramid().size(), [side; 2]);
        assert!(map.verify().unwrap().faults.is_empty());
        assert!(!work_folder(target).exists());
    }

    #[test]
    fn a_swap_in_which_any_rename_fails_is_taken_back() {
        for (name, tiles, renames) in OUTPUTS {
            for failing in 0..=renames {
                let folder = tempfile::tempdir().unwrap();
                let target = folder.path().join(name);
                let staging = staged(&target);
                let note = folder.path().join(tiles).join("note.txt");
                fs::write(&note, "late").unwrap();
                let mut calls = 0..;
                let outcome = staging.swap_in_steps(&mut |from, to| match calls.next() {
                    Some(call) if call == failing => Err(io::ErrorKind::CrossesDevices.into()),
                    _ => fs::rename(from, to),
                });
                staging.sweep().unwrap();
                drop(staging);
                assert_eq!(outcome.is_ok(), failing == renames);
                assert_is_whole(&target, if outcome.is_ok() { 200 } else { 600 });
                assert_eq!(fs::read(note).unwrap(), b"late");
            }
        }
    }

    #[test]
    fn a_swap_that_is_cut_off_is_named_and_then_finished_with_the_files_put_there_since() {
        for (name, tiles, renames) in OUTPUTS {
            for last in 0..renames {
                let folder = tempfile::tempdir().unwrap();
                let target = folder.path().join(name);
                let staging = staged(&target);
                let mut calls = 0..;
                let mut dying = |from: &Path, to: &Path| match calls.next() {
                    Some(call) if call == last => resume_unwind(Box::new(())),
                    _ => fs::rename(from, to),
                };
                catch_unwind(AssertUnwindSafe(|| staging.swap_in_steps(&mut dying))).unwrap_err();
                drop(staging);
                assert!(
                    Map::open(&target)
                        .unwrap_err()
                        .to_string()
                        .contains("interrupted")
                );

                let art = folder.path().join(tiles).join("art");
                fs::create_dir_all(&art).unwrap();
                fs::write(art.join("note.txt"), "since").unwrap();
                drop(Staging::begin(&target).unwrap());
                assert_is_whole(&target, 200);
                assert_eq!(fs::read(art.join("note.txt")).unwrap(), b"since");
                assert!(!folder.path().join(tiles).join("0/2_2.png").exists());
            }
        }
    }
}
