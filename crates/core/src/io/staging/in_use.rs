//! Deleting an old map that a game still has open, on Windows.
//!
//! On FAT, on network shares and under Wine, a deleted file keeps its name until its last reader closes it. So the old map
//! first moves to a folder whose name no later run needs.

use std::fs;
use std::io;
use std::path::Path;

use tempfile::Builder;
use walkdir::WalkDir;

use super::tree::move_tree;

const PREFIX: &str = "in-use-";

/// Empties `old`, and deletes what has been closed of it and of earlier runs' maps.
pub(super) fn discard(old: &Path, work: &Path) -> io::Result<()> {
    for entry in fs::read_dir(old).into_iter().flatten() {
        let entry = entry?;
        let bin = Builder::new().prefix(PREFIX).tempdir_in(work)?.keep();
        move_tree(
            &entry.path(),
            &bin.join(entry.file_name()),
            &mut |from, to| fs::rename(from, to),
        )?;
    }
    for entry in fs::read_dir(work)? {
        let entry = entry?;
        if entry.file_name().to_string_lossy().starts_with(PREFIX) {
            remove_closed(&entry.path());
        }
    }
    Ok(())
}

/// One try for each file: `remove_dir_all` can spin for as long as one is open.
fn remove_closed(bin: &Path) {
    for entry in WalkDir::new(bin).contents_first(true).into_iter().flatten() {
        let _ = fs::remove_file(entry.path()).or_else(|_| fs::remove_dir(entry.path()));
    }
}
