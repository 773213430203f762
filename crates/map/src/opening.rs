//! Opens a map without blocking.

use std::fmt;
use std::path::Path;
use std::pin::Pin;
use std::task::{Context, Poll};

use super::{Map, open};
use vastmap_core::base::error::{Error, Result};
use vastmap_core::base::handoff::{Taker, take_ready};
use vastmap_core::base::task::begin;
use vastmap_core::io::{CallbackTransport, Store, Transport};

/// A map that is being opened: on a thread of its own, or in a browser's event loop. Ask it on each frame, or `.await` it on
/// any runtime.
///
/// ```no_run
/// # let mut streamer = vastmap::Streamer::<()>::new();
/// let mut opening = vastmap::Opening::new("assets/world");
/// // On each frame:
/// if let Some(map) = opening.take() {
///     let world = streamer.add(&map?)?;
/// }
/// # Ok::<(), vastmap::Error>(())
/// ```
#[must_use]
pub struct Opening(Taker<Result<Map>>);

impl Opening {
    /// Begins what [`Map::open`] does. In a browser, `location` is a URL, which may be relative to the page.
    pub fn new(location: impl AsRef<Path>) -> Self {
        let location = location.as_ref().to_owned();
        Self::start(async move || open::at(&location).await)
    }

    /// Begins what [`Map::from_transport`] does.
    pub fn from_transport(transport: impl Transport, name: &str) -> Self {
        Self::within(Store::new(transport, ""), name.to_owned())
    }

    /// The same, through a transport that answers later.
    pub fn from_callbacks(transport: impl CallbackTransport, name: &str) -> Self {
        Self::within(Store::calling(transport), name.to_owned())
    }

    /// The map, or why it did not open, once that is known, and only once. This never waits.
    pub fn take(&mut self) -> Option<Result<Map>> {
        take_ready(self)
    }

    fn within(store: Store, name: String) -> Self {
        Self::start(async move || open::within(store, &name, None).await)
    }

    fn start(open: impl AsyncFnOnce() -> Result<Map> + Send + 'static) -> Self {
        Self(begin("vastmap opener", open))
    }
}

/// One that has ended already, for an opener that has its map at hand.
impl From<Map> for Opening {
    fn from(map: Map) -> Self {
        Self(Some(Ok(map)).into())
    }
}

impl Future for Opening {
    type Output = Result<Map>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<Map>> {
        let outcome = std::task::ready!(Pin::new(&mut self.0).poll(context));
        let message = "the thread that opens the map could not start, or its transport panicked";
        Poll::Ready(outcome.unwrap_or_else(|| Err(Error::limit(message))))
    }
}

impl fmt::Debug for Opening {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Opening").finish_non_exhaustive()
    }
}
