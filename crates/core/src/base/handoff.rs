//! One value on its way from a thread or a callback to a future.

use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker};

struct State<T> {
    value: Option<T>,
    /// Whether one side has gone.
    is_over: bool,
    /// The taker's and the giver's.
    wakers: [Option<Waker>; 2],
}

struct Side<T>(Arc<Mutex<State<T>>>);

pub struct Giver<T>(Side<T>);

/// Gives `None` if the giver went without a value. It is ready only once, and pending ever after.
pub struct Taker<T>(Option<Side<T>>);

pub fn handoff<T>() -> (Giver<T>, Taker<T>) {
    let state = Arc::new(Mutex::new(State {
        value: None,
        is_over: false,
        wakers: [None, None],
    }));
    (Giver(Side(state.clone())), Taker(Some(Side(state))))
}

impl<T> Side<T> {
    fn lock(&self) -> MutexGuard<'_, State<T>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn poll_over(&self, own: usize, context: &Context<'_>) -> Poll<Option<T>> {
        let mut state = self.lock();
        if state.is_over {
            return Poll::Ready(state.value.take());
        }
        state.wakers[own] = Some(context.waker().clone());
        Poll::Pending
    }
}

impl<T> Drop for Side<T> {
    fn drop(&mut self) {
        let mut state = self.lock();
        state.is_over = true;
        let wakers = std::mem::take(&mut state.wakers);
        drop(state);
        wakers.into_iter().flatten().for_each(Waker::wake);
    }
}

impl<T> Giver<T> {
    pub fn give(self, value: T) {
        self.0.lock().value = Some(value);
    }

    pub(crate) fn is_abandoned(&self) -> bool {
        self.0.lock().is_over
    }

    /// Runs `work` in the browser's event loop, and drops it if the taker goes first. It may give nothing.
    #[cfg(target_os = "unknown")]
    pub fn give_outcome_of(self, work: impl Future<Output = Option<T>> + 'static)
    where
        T: 'static,
    {
        wasm_bindgen_futures::spawn_local(async move {
            let mut work = std::pin::pin!(work);
            let outcome = std::future::poll_fn(|context| match self.0.poll_over(1, context) {
                Poll::Ready(_) => Poll::Ready(None),
                Poll::Pending => work.as_mut().poll(context),
            });
            if let Some(value) = outcome.await {
                self.give(value);
            }
        });
    }
}

impl<T> From<Option<T>> for Taker<T> {
    /// One that need not be waited for.
    fn from(value: Option<T>) -> Self {
        let (giver, taker) = handoff();
        giver.0.lock().value = value;
        taker
    }
}

impl<T> Future for Taker<T> {
    type Output = Option<T>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<T>> {
        let Some(side) = &self.0 else {
            return Poll::Pending;
        };
        let value = std::task::ready!(side.poll_over(0, context));
        self.0 = None;
        Poll::Ready(value)
    }
}

/// A future's output, if it has that now.
pub fn take_ready<F: Future + Unpin>(future: &mut F) -> Option<F::Output> {
    match Pin::new(future).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(output) => Some(output),
        Poll::Pending => None,
    }
}
