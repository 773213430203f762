//! Keeps two runs from writing one map or atlas.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::Path;

use crate::base::error::{Error, ErrorKind, Result};
use crate::io::safe_write::has_name;

pub(super) const LOCK: &str = "lock";

/// The system releases the lock when its process dies, so a killed run never blocks the next.
pub(super) fn lock(work: &Path) -> Result<File> {
    let busy = || {
        Error::new(
            ErrorKind::Unavailable,
            "another run is writing this output; wait for it to end",
        )
    };
    let path = work.join(LOCK);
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
    if !has_name(&file, &path)? {
        return Err(busy());
    }
    Ok(file)
}
