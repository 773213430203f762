//! Opens a map again whenever it is replaced.

use std::path::Path;
use std::thread;
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, bounded};

use super::Map;
use super::manifest::MANIFEST;
use crate::base::cancel::Cancel;
use crate::base::error::{Error, Result};
use crate::base::location::url_of;
use crate::base::sources::Sources;
use crate::base::threads;

/// Watches a map on disk from a thread of its own, so that a running game shows each new slice.
///
/// ```no_run
/// # use vastmap::{Map, MapWatcher, Streamer};
/// # let mut streamer = Streamer::<()>::builder().build();
/// let watcher = MapWatcher::new("assets/world")?;
/// let world = streamer.add(&Map::open("assets/world")?)?;
/// // On each frame:
/// if let Some(map) = watcher.poll() {
///     streamer.reload(world, &map?)?;
/// }
/// # Ok::<(), vastmap::Error>(())
/// ```
#[derive(Debug)]
pub struct MapWatcher {
    maps: Receiver<Result<Map>>,
    cancel: Cancel,
}

impl MapWatcher {
    /// Starts to watch what [`Map::open`] would open. The map need not be there yet.
    ///
    /// # Errors
    /// When `location` is a URL, or no thread can be started.
    pub fn new(location: impl AsRef<Path>) -> Result<Self> {
        let location = location.as_ref().to_owned();
        if url_of(&location).is_some() {
            return Err(Error::usage("a URL cannot be watched; name a map on disk"));
        }
        let sources = Sources::default();
        sources.add(&location);
        sources.add(&location.join(MANIFEST));
        let (sender, maps) = bounded(1);
        let watcher = Self {
            maps: maps.clone(),
            cancel: Cancel::new(),
        };
        let cancel = watcher.cancel.clone();
        let thread = thread::Builder::new().name("vastmap watcher".into());
        threads::leave(thread.spawn(move || watch(&location, sources, &cancel, &sender, &maps))?);
        Ok(watcher)
    }

    /// The newest map, or why it did not open, if it has been replaced since the last call. This never waits.
    pub fn poll(&self) -> Option<Result<Map>> {
        self.maps.try_recv().ok()
    }
}

impl Drop for MapWatcher {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}

fn watch(
    location: &Path,
    mut sources: Sources,
    cancel: &Cancel,
    sender: &Sender<Result<Map>>,
    unread: &Receiver<Result<Map>>,
) {
    const RETRY: Duration = Duration::from_millis(500);
    let mut retry = None;
    loop {
        sources.wait_for_save(cancel, retry);
        if cancel.is_cancelled() {
            return;
        }
        sources = sources.again();
        let map = Map::open(location);
        let was_retried = retry.is_some();
        retry = map.as_ref().is_err_and(Error::is_passing).then_some(RETRY);
        if retry.is_none() || !was_retried {
            drop(unread.try_recv());
            drop(sender.try_send(map));
        }
    }
}
