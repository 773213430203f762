//! The threads that outlive what started them.

use std::sync::{Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::error::{Error, ErrorKind, Result};

pub const POLL: Duration = Duration::from_millis(1);

static LEFT: Mutex<Vec<JoinHandle<()>>> = Mutex::new(Vec::new());

/// Waits for the threads of every streamer, sampler, `Opening` and `MapWatcher` that
/// has been dropped. A plug-in calls it once it has dropped them all, before its code is unloaded.
///
/// # Errors
/// When a source has not returned within `timeout`.
pub fn join_threads(timeout: Duration) -> Result<()> {
    let mut left = timeout;
    while join_finished() > 0 {
        let message =
            "a source is still reading; wait longer, or make it return once it is cancelled";
        left = left
            .checked_sub(POLL)
            .ok_or_else(|| Error::new(ErrorKind::Unavailable, message))?;
        thread::sleep(POLL);
    }
    Ok(())
}

/// Lets a thread end in its own time.
pub fn leave(thread: JoinHandle<()>) {
    let mut left = LEFT.lock().unwrap_or_else(PoisonError::into_inner);
    // A thread that has finished its work may still be ending, so the oldest alone are let go of without a join.
    const KEPT: usize = 64;
    if left.len() >= KEPT
        && let Some(oldest) = left.iter().position(JoinHandle::is_finished)
    {
        left.remove(oldest);
    }
    left.push(thread);
}

/// Returns how many are still running.
fn join_finished() -> usize {
    let mut left = LEFT.lock().unwrap_or_else(PoisonError::into_inner);
    for thread in left.extract_if(.., |thread| thread.is_finished()) {
        // Its panic has been reported to whoever awaited its result.
        let _ = thread.join();
    }
    left.shrink_to_fit();
    left.len()
}
