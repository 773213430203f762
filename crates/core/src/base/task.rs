//! Running a future without a runtime.

use super::error::Result;
use super::handoff::{Taker, handoff};

/// Blocks until it is done.
#[cfg(not(target_os = "unknown"))]
pub fn finish<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    pollster::block_on(work)
}

/// A browser cannot block, so this fails if the work has to wait.
#[cfg(target_os = "unknown")]
pub fn finish<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    use std::task::{Context, Poll, Waker};

    match std::pin::pin!(work).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(result) => result,
        Poll::Pending => Err(super::error::Error::unsupported(
            "a browser cannot wait for a download; open a map with `Opening`, and read it with a streamer or a sampler",
        )),
    }
}

/// Begins `work` on a thread of that name, or in a browser's event loop. It gives nothing if the thread cannot start, or panics.
pub fn begin<T: Send + 'static>(
    name: &str,
    work: impl AsyncFnOnce() -> Result<T> + Send + 'static,
) -> Taker<Result<T>> {
    let (giver, taker) = handoff();
    #[cfg(target_os = "unknown")]
    {
        let _ = name;
        giver.give_outcome_of(async { Some(work().await) });
    }
    #[cfg(not(target_os = "unknown"))]
    let _ = std::thread::Builder::new()
        .name(name.into())
        .spawn(|| giver.give(finish(work())))
        .map(super::threads::leave);
    taker
}

/// Lets a browser's frame go on, if a streamer runs this work there. Elsewhere it does nothing.
pub async fn breathe() {
    #[cfg(target_os = "unknown")]
    {
        let mut has_paused = false;
        std::future::poll_fn(|context| {
            // `finish` would not come back to it.
            if has_paused || context.waker().will_wake(std::task::Waker::noop()) {
                return std::task::Poll::Ready(());
            }
            has_paused = true;
            context.waker().wake_by_ref();
            std::task::Poll::Pending
        })
        .await;
    }
}
