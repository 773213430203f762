//! Tells a connection when to stop waiting. Connections are pooled and know nothing of requests, so the request that a
//! thread is making is kept with the thread.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use crate::base::cancel::Cancel;

/// Why a request was given up.
#[derive(Clone, Copy)]
pub(super) enum Halt {
    Cancelled,
    /// Nothing has come for the length of the timeout.
    Silent,
    /// The server answers on other connections, but not on this one.
    Starved,
}

struct Watch {
    cancel: Cancel,
    timeout: Duration,
    last_progress: Instant,
    halt: Option<Halt>,
}

thread_local! {
    static WATCH: RefCell<Option<Watch>> = const { RefCell::new(None) };
}

/// Runs one request. Returns its result, or why it was given up.
pub(super) fn over<T>(
    cancel: &Cancel,
    timeout: Duration,
    request: impl FnOnce() -> T,
) -> Result<T, Halt> {
    WATCH.set(Some(Watch {
        cancel: cancel.clone(),
        timeout,
        last_progress: Instant::now(),
        halt: None,
    }));
    let result = request();
    match WATCH.take().and_then(|watch| watch.halt) {
        Some(halt) => Err(halt),
        None => Ok(result),
    }
}

pub(super) fn note_progress() {
    WATCH.with_borrow_mut(|watch| {
        if let Some(watch) = watch {
            watch.last_progress = Instant::now();
        }
    });
}

/// How much longer this thread's request may wait, if at all. `is_starving` is told since when it has.
pub(super) fn time_left(is_starving: impl FnOnce(Instant) -> bool) -> Option<Duration> {
    WATCH.with_borrow_mut(|watch| {
        let watch = watch.as_mut()?;
        let left = watch.timeout.saturating_sub(watch.last_progress.elapsed());
        if watch.cancel.is_cancelled() {
            watch.halt = Some(Halt::Cancelled);
        } else if left.is_zero() {
            watch.halt = Some(Halt::Silent);
        } else if is_starving(watch.last_progress) {
            watch.halt = Some(Halt::Starved);
        }
        watch.halt.is_none().then_some(left)
    })
}
