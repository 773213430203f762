//! Builds a replacement beside its target and swaps it in, so that a crash leaves the old or the new one, whole.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use super::{SWAP_MARKER, work_folder};
use crate::base::error::{At, Error, ErrorKind, Result};

/// The locked work folder of one target. Whatever is put in [`fresh`](Self::fresh) replaces its namesake beside the
/// work folder on [`commit`](Self::commit); dropping it first changes nothing.
pub(crate) struct Staging {
    work: PathBuf,
    _lock: File,
}

impl Staging {
    /// Takes the lock, finishes a swap that was cut off, and clears what an earlier run left.
    pub(crate) fn begin(target: &Path) -> Result<Self> {
        let work = work_folder(target);
        let lock = lock(&work).at(target.display())?;
        let staging = Self { work, _lock: lock };
        let prepare = || {
            if staging.marker().exists() {
                staging.swap_in_steps(usize::MAX)?;
            }
            staging.clear()?;
            [staging.fresh(), staging.scratch()]
                .iter()
                .try_for_each(fs::create_dir)
        };
        prepare().at(staging.work.display())?;
        Ok(staging)
    }

    /// The folder of the new files.
    pub(crate) fn fresh(&self) -> PathBuf {
        self.work.join("new")
    }

    /// A folder that is thrown away.
    pub(crate) fn scratch(&self) -> PathBuf {
        self.work.join("old")
    }

    pub(crate) fn commit(self) -> io::Result<()> {
        if let [(new, target)] = self.moves()?.as_slice() {
            if !target.is_dir() {
                return fs::rename(new, target);
            }
            if exchange(new, target) {
                return Ok(());
            }
        }
        File::create(self.marker())?;
        self.swap_in_steps(usize::MAX)
    }

    /// Makes at most `steps` renames. It can be run again from any point, and removes the marker at the end.
    fn swap_in_steps(&self, mut steps: usize) -> io::Result<()> {
        for (new, target) in self.moves()? {
            let aside = self.scratch().join(new.file_name().unwrap_or_default());
            let old = target
                .symlink_metadata()
                .is_ok()
                .then_some((&target, &aside));
            for (from, to) in old.into_iter().chain([(&new, &target)]) {
                let Some(left) = steps.checked_sub(1) else {
                    return Ok(());
                };
                steps = left;
                fs::rename(from, to)?;
            }
        }
        fs::remove_file(self.marker())
    }

    fn moves(&self) -> io::Result<Vec<(PathBuf, PathBuf)>> {
        let pair =
            |entry: fs::DirEntry| (entry.path(), self.work.with_file_name(entry.file_name()));
        fs::read_dir(self.fresh())?
            .map(|entry| entry.map(pair))
            .collect()
    }

    fn marker(&self) -> PathBuf {
        self.work.join(SWAP_MARKER)
    }

    fn clear(&self) -> io::Result<()> {
        [self.fresh(), self.scratch()]
            .iter()
            .filter(|folder| folder.exists())
            .try_for_each(fs::remove_dir_all)
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        // With the marker down, the work folder holds part of the only whole map.
        if !self.marker().exists() {
            let _ = self.clear();
            let _ = fs::remove_file(self.work.join("lock"));
            let _ = fs::remove_dir(&self.work);
        }
    }
}

/// The system releases the lock when its process dies, so a killed run never blocks the next.
fn lock(work: &Path) -> Result<File> {
    let busy = || {
        Error::new(
            ErrorKind::Unavailable,
            "another run is writing this map; wait for it to end",
        )
    };
    let path = work.join("lock");
    fs::create_dir_all(work)?;
    let file = File::options()
        .write(true)
        .create(true)
        .truncate(false)
        .open(&path)?;
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => return Err(busy()),
        Err(TryLockError::Error(error)) if error.kind() != io::ErrorKind::Unsupported => {
            return Err(error.into());
        }
        _ => {}
    }
    // A run that ended just now has removed the file that was opened, and a lock on that guards nothing.
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::nlink(&file.metadata()?) == 0 {
        return Err(busy());
    }
    Ok(file)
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

/// Gives a file a second name, or a copy with its modification time where there are no hard links.
pub(crate) fn keep(from: &Path, to: &Path) -> io::Result<()> {
    match fs::hard_link(from, to) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => {
            let (mut source, mut copy) = (File::open(from)?, File::create_new(to)?);
            let facts = source.metadata()?;
            io::copy(&mut source, &mut copy)?;
            copy.set_modified(facts.modified()?)?;
            copy.set_permissions(facts.permissions())
        }
        linked => linked,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Layout, Map, Slicer};

    #[test]
    fn a_swap_in_steps_that_is_cut_off_is_named_and_then_finished() {
        for (name, layout, renames) in [
            ("world", Layout::Grid, 2),
            ("world.dzi", Layout::DeepZoom, 4),
        ] {
            for steps in 0..renames {
                let folder = tempfile::tempdir().unwrap();
                let target = folder.path().join(name);
                let slice = |side, path: &Path| {
                    Slicer::new()
                        .layout(layout)
                        .slice_rows([side, side], |_, _| Ok(()), path)
                };
                slice(600, &target).unwrap();

                let staging = Staging::begin(&target).unwrap();
                slice(200, &staging.fresh().join(name)).unwrap();
                File::create(staging.marker()).unwrap();
                staging.swap_in_steps(steps).unwrap();
                drop(staging);
                assert!(
                    Map::open(&target)
                        .unwrap_err()
                        .to_string()
                        .contains("interrupted")
                );

                drop(Staging::begin(&target).unwrap());
                let map = Map::open(&target).unwrap();
                assert_eq!(map.pyramid().size(), [200, 200]);
                assert!(map.verify().unwrap().faults.is_empty());
                assert!(!work_folder(&target).exists());
            }
        }
    }
}
