//! Short jobs on all cores, without a pool that would stay in a game's process.

use std::num::NonZero;
use std::sync::{LazyLock, Mutex, PoisonError};

use super::error::Result;

/// The number of cores that the process may use.
pub fn cores() -> usize {
    static CORES: LazyLock<usize> =
        LazyLock::new(|| std::thread::available_parallelism().map_or(1, NonZero::get));
    *CORES
}

/// Runs `work` on each item, in any order, until one fails.
pub fn try_for_each<I: Iterator + Send>(
    items: I,
    work: impl Fn(I::Item) -> Result<()> + Sync,
) -> Result<()> {
    try_for_each_on(cores(), items, work)
}

/// The same on at most so many threads, of which the caller's is one.
pub fn try_for_each_on<I: Iterator + Send>(
    threads: usize,
    items: I,
    work: impl Fn(I::Item) -> Result<()> + Sync,
) -> Result<()> {
    let helpers = threads
        .min(items.size_hint().1.unwrap_or(usize::MAX))
        .saturating_sub(1);
    let state = Mutex::new(Ok(items.fuse()));
    let lock = || state.lock().unwrap_or_else(PoisonError::into_inner);
    let next = || lock().as_mut().ok()?.next();
    let run = || {
        if let Err(error) = std::iter::from_fn(next).try_for_each(&work) {
            *lock() = Err(error);
        }
    };
    std::thread::scope(|scope| {
        // Without a helper, the calling thread does it all.
        let helpers: Vec<_> = (0..helpers)
            .flat_map(|_| std::thread::Builder::new().spawn_scoped(scope, run))
            .collect();
        run();
        // The scope alone returns while its threads are still ending, which a leak checker reports.
        helpers.into_iter().for_each(|helper| {
            helper
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
    });
    state
        .into_inner()
        .unwrap_or_else(PoisonError::into_inner)
        .map(drop)
}
