//! Moving, syncing and removing whole folders.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::time::SystemTime;

use walkdir::WalkDir;

use crate::io::safe_write::sync_folder;

/// Stands in for `fs::rename`, so that a test can make any one fail.
pub(super) type Rename<'a> = &'a mut dyn FnMut(&Path, &Path) -> io::Result<()>;

pub(super) fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|facts| facts.is_dir())
}

/// Moves a file or a folder, merging it with a folder that is there. It can go on from wherever it was cut off.
///
/// Windows does not rename a folder while any file under it is open, but does rename the open file, if its reader shares
/// deletion as vastmap does. So a folder that will not move whole goes piece by piece.
pub(super) fn move_tree(from: &Path, to: &Path, rename: Rename<'_>) -> io::Result<()> {
    if !is_folder(from) {
        return rename(from, to);
    }
    if !exists(to) && rename(from, to).is_ok() {
        return Ok(());
    }
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)?.collect::<io::Result<Vec<_>>>()? {
        move_tree(&entry.path(), &to.join(entry.file_name()), rename)?;
    }
    // A folder that a shell is in stays, empty.
    let _ = fs::remove_dir(from);
    Ok(())
}

/// Makes the folders under `root`, and the files that were written from `since` on, outlast a power cut.
pub(super) fn sync_tree(root: &Path, since: SystemTime) -> io::Result<()> {
    let mut synced = 0;
    for entry in WalkDir::new(root).contents_first(true) {
        let entry = entry?;
        if entry.file_type().is_dir() {
            sync_folder(entry.path())?;
        } else if entry.file_type().is_file() && entry.metadata()?.modified()? >= since {
            sync_file(entry.path())?;
        } else {
            continue;
        }
        synced += 1;
        if is_synced_at_once(root, synced)? {
            break;
        }
    }
    Ok(())
}

/// Windows syncs only through a handle that may write. A file that allows none is not one that was just written.
fn sync_file(path: &Path) -> io::Result<()> {
    match File::options().read(true).write(cfg!(windows)).open(path) {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Ok(()),
        file => file?.sync_all(),
    }
}

/// Syncing the whole file system waits for other programs' files too, so it pays only for many of our own.
#[cfg(target_os = "linux")]
fn is_synced_at_once(root: &Path, synced: u64) -> io::Result<bool> {
    const MANY: u64 = 64;
    Ok(synced == MANY && rustix::fs::syncfs(File::open(root)?).is_ok())
}

#[cfg(not(target_os = "linux"))]
fn is_synced_at_once(_: &Path, _: u64) -> io::Result<bool> {
    Ok(false)
}

/// Gives a file a second name, or a copy with its modification time where there are no hard links.
pub fn keep(from: &Path, to: &Path) -> io::Result<()> {
    match fs::hard_link(from, to) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => {
            let mut source = File::open(from)?;
            let mut copy = File::create_new(to)?;
            let facts = source.metadata()?;
            io::copy(&mut source, &mut copy)?;
            copy.set_modified(facts.modified()?)?;
            copy.set_permissions(facts.permissions())?;
            // With its old time, it would later be taken for a file that is on the disk already.
            copy.sync_all()
        }
        linked => linked,
    }
}

/// Removes a folder if it is there, even one with read-only folders in it.
pub(super) fn remove_tree(root: &Path) -> io::Result<()> {
    if !root.exists() || fs::remove_dir_all(root).is_ok() {
        return Ok(());
    }
    #[cfg(unix)]
    for entry in WalkDir::new(root)
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_dir())
    {
        fs::set_permissions(
            entry.path(),
            std::os::unix::fs::PermissionsExt::from_mode(0o700),
        )?;
    }
    fs::remove_dir_all(root)
}
