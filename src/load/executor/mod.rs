//! Carries out the queue's choices: on threads, or inline on a clock that the caller moves.

mod dispatcher;
mod inline;
mod mailbox;
mod orders;
mod pool;
mod threads;

use std::time::{Duration, Instant};

pub(crate) use orders::Orders;

use self::inline::Inline;
use self::threads::Threads;
use super::job::Done;
use super::spares::Spares;
use crate::base::error::Result;

pub(crate) enum Executor {
    Threads(Threads),
    Inline(Inline),
}

impl Executor {
    pub(crate) fn threads(decoders: usize, spares: Spares) -> Self {
        Self::Threads(Threads::new(decoders, spares, Instant::now()))
    }

    pub(crate) fn inline(spares: Spares) -> Self {
        Self::Inline(Inline::new(spares))
    }

    /// Makes sure that it can take orders.
    pub(crate) fn start(&mut self) -> Result<()> {
        match self {
            Self::Threads(threads) => threads.start(),
            Self::Inline(_) => Ok(()),
        }
    }

    /// The time since it was made.
    pub(crate) fn now(&self) -> Duration {
        match self {
            Self::Threads(threads) => threads.now(),
            Self::Inline(inline) => inline.now(),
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
            Self::Threads(threads) => threads.submit(orders),
            Self::Inline(inline) => inline.submit(orders),
        }
    }

    /// The next job that is over. It never waits.
    pub(crate) fn poll(&mut self) -> Option<Done> {
        match self {
            Self::Threads(threads) => threads.poll(),
            Self::Inline(inline) => inline.poll(),
        }
    }

    /// Lets time pass until a job may be over, for at most `most`.
    pub(crate) fn wait(&mut self, most: Duration) {
        match self {
            Self::Threads(threads) => threads.wait(most),
            Self::Inline(inline) => inline.wait(most),
        }
    }

    /// Ends every thread. Returns whether they were gone in time.
    pub(crate) fn shut_down(&mut self, timeout: Duration) -> bool {
        match self {
            Self::Threads(threads) => threads.shut_down(timeout),
            Self::Inline(_) => true,
        }
    }
}
