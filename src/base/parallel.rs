//! Short jobs on all cores, without a pool that would stay in a game's process.

use std::num::NonZero;
use std::sync::{LazyLock, Mutex, PoisonError};

use super::error::Result;

/// The number of cores that the process may use.
pub(crate) fn cores() -> usize {
    static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, NonZero::get));
    *CORES
}

/// Runs `work` on each item, in any order, until one fails.
pub(crate) fn try_for_each<I: Iterator + Send>(items: I, work: impl Fn(I::Item) -> Result<()> + Sync) -> Result<()> {
    let helpers = cores().min(items.size_hint().1.unwrap_or(usize::MAX)).saturating_sub(1);
    let state = Mutex::new(Ok(items.fuse()));
    let lock = || state.lock().unwrap_or_else(PoisonError::into_inner);
    let next = || lock().as_mut().ok()?.next();
    let run = || {
        if let Err(error) = std::iter::from_fn(next).try_for_each(&work) {
            *lock() = Err(error);
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..helpers {
            // Without a helper, the calling thread does it all.
            let _ = std::thread::Builder::new().spawn_scoped(scope, run);
        }
        run();
    });
    state.into_inner().unwrap_or_else(PoisonError::into_inner).map(drop)
}
