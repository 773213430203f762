//! Carries out the queue's choices: on threads, in a browser's frames, or inline on a clock that the caller moves.

mod inline;
mod orders;
#[cfg(target_os = "unknown")]
mod polled;
#[cfg(not(target_os = "unknown"))]
mod threads;

use std::time::Duration;

pub(crate) use orders::{Orders, Workers};

use self::inline::Inline;
#[cfg(target_os = "unknown")]
use self::polled::Polled as Live;
#[cfg(not(target_os = "unknown"))]
use self::threads::Threads as Live;
use super::job::Done;
use super::spares::Spares;
use vastmap_core::base::error::{Error, ErrorKind, Result};

pub(crate) enum Executor {
    /// On the real clock.
    Live(Live),
    Inline(Inline),
}

impl Executor {
    pub(crate) fn live(workers: Workers, spares: Spares) -> Self {
        Self::Live(Live::new(workers, spares))
    }

    pub(crate) fn inline(spares: Spares) -> Self {
        Self::Inline(Inline::new(spares))
    }

    /// Makes sure that it can take orders.
    pub(crate) fn start(&mut self) -> Result<()> {
        match self {
            Self::Live(live) => live.start(),
            Self::Inline(_) => Ok(()),
        }
    }

    /// The time since it was made.
    pub(crate) fn now(&self) -> Duration {
        match self {
            Self::Live(live) => live.now(),
            Self::Inline(inline) => inline.now(),
        }
    }

    /// Changes the time that decoding gets where there are no threads.
    #[cfg_attr(not(target_os = "unknown"), allow(unused_variables))]
    pub(crate) fn set_allowance(&mut self, allowance: Duration) {
        #[cfg(target_os = "unknown")]
        if let Self::Live(live) = self {
            live.set_allowance(allowance);
        }
    }

    /// Moves a manual clock on.
    pub(crate) fn advance(&mut self, time: Duration) {
        if let Self::Inline(inline) = self {
            inline.advance(time);
        }
    }

    pub(crate) fn submit(&mut self, orders: Orders) {
        match self {
            Self::Live(live) => live.submit(orders),
            Self::Inline(inline) => inline.submit(orders),
        }
    }

    /// The next job that is over. It never waits.
    pub(crate) fn poll(&mut self) -> Option<Done> {
        match self {
            Self::Live(live) => live.poll(),
            Self::Inline(inline) => inline.poll(),
        }
    }

    /// Fails where [`wait`](Self::wait) would never see a job end.
    pub(crate) fn check_waiting(&self) -> Result<()> {
        if cfg!(target_os = "unknown") && matches!(self, Self::Live(_)) {
            return Err(Error::unsupported(
                "a browser cannot wait; go on with each frame, and ask whether it is loaded",
            ));
        }
        Ok(())
    }

    /// Lets time pass until a job may be over, for at most `most`.
    pub(crate) fn wait(&mut self, most: Duration) {
        match self {
            Self::Live(live) => live.wait(most),
            Self::Inline(inline) => inline.wait(most),
        }
    }

    /// Ends every thread, and fails unless they are gone in time.
    pub(crate) fn shut_down(&mut self, timeout: Duration) -> Result<()> {
        if let Self::Live(live) = self
            && !live.shut_down(timeout)
        {
            let message = format!(
                "a source is still reading after {timeout:?}; wait longer, or make it return once it is cancelled"
            );
            return Err(Error::new(ErrorKind::Unavailable, message));
        }
        Ok(())
    }
}
