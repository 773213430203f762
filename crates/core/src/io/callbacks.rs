//! A transport that answers later.

use std::fmt;
use std::ops::Range;

use crate::base::cancel::Cancel;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::handoff::{Giver, handoff};

/// Reads named byte ranges without blocking: for a browser, or an engine whose files come by callback. Open a map through it
/// with `Opening::from_callbacks`.
///
/// ```
/// use vastmap::{CallbackTransport, Request};
///
/// /// The game answers these when it can, from any thread.
/// struct Queue(std::sync::mpsc::Sender<Request>);
///
/// impl CallbackTransport for Queue {
///     fn start(&self, request: Request) {
///         let _ = self.0.send(request);
///     }
/// }
/// ```
pub trait CallbackTransport: Send + Sync + 'static {
    /// Begins a read, and returns at once. Every request must be [answered](Request::answer) or dropped in the end.
    fn start(&self, request: Request);
}

/// One read that a [`CallbackTransport`] is asked for. Dropping it is a failure that may pass.
pub struct Request {
    name: String,
    range: Range<u64>,
    cancel: Cancel,
    giver: Giver<Result<Vec<u8>>>,
}

impl Request {
    /// The file's name, which is relative and uses `/`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The bytes that are wanted. It may reach far beyond the file's end.
    pub fn range(&self) -> Range<u64> {
        self.range.clone()
    }

    /// Whether it is no longer wanted, and may be dropped.
    pub fn is_cancelled(&self) -> bool {
        self.cancel.is_cancelled() || self.giver.is_abandoned()
    }

    /// Ends it with what [`Transport::read`](crate::Transport::read) would return.
    pub fn answer(self, bytes: Result<Vec<u8>>) {
        self.giver.give(bytes);
    }
}

impl fmt::Debug for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Request")
            .field("name", &self.name)
            .field("range", &self.range)
            .finish_non_exhaustive()
    }
}

pub(super) async fn read(
    transport: &dyn CallbackTransport,
    name: &str,
    range: Range<u64>,
    cancel: &Cancel,
) -> Result<Vec<u8>> {
    let (giver, taker) = handoff();
    transport.start(Request {
        name: name.to_owned(),
        range,
        cancel: cancel.clone(),
        giver,
    });
    let dropped = || {
        Error::new(
            ErrorKind::Unavailable,
            "the transport dropped the request; try again",
        )
    };
    taker.await.ok_or_else(dropped)?
}
