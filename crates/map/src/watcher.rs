//! Opens a map again whenever it is replaced.

use std::path::Path;
use std::thread;
use std::time::Duration;

use crossbeam_channel::{Receiver, bounded};

use super::Map;
use super::manifest::MANIFEST;
use vastmap_core::base::cancel::Cancel;
use vastmap_core::base::error::{Error, Result};
use vastmap_core::base::location::url_of;
use vastmap_core::base::sources::Sources;
use vastmap_core::base::threads;

const RETRY: Duration = Duration::from_millis(500);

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
    _watch: FileWatch,
}

/// A thread that tells when a map's files have changed. It ends when this is dropped.
#[derive(Debug)]
pub struct FileWatch(Cancel);

impl MapWatcher {
    /// Starts to watch what [`Map::open`] would open. The map need not be there yet.
    ///
    /// # Errors
    /// When `location` is a URL, or no thread can be started.
    pub fn new(location: impl AsRef<Path>) -> Result<Self> {
        let path = location.as_ref().to_owned();
        let (sender, maps) = bounded(1);
        let unread = maps.clone();
        let mut was_retried = false;
        let watch = FileWatch::new(location.as_ref(), move || {
            let map = Map::open(&path);
            let retries = map.as_ref().is_err_and(Error::is_passing);
            if !retries || !was_retried {
                drop(unread.try_recv());
                drop(sender.try_send(map));
            }
            was_retried = retries;
            retries.then_some(RETRY)
        })?;
        Ok(Self {
            maps,
            _watch: watch,
        })
    }

    /// The newest map, or why it did not open, if it has been replaced since the last call. This never waits.
    pub fn poll(&self) -> Option<Result<Map>> {
        self.maps.try_recv().ok()
    }
}

impl FileWatch {
    /// `on_change` may return a time after which to be called again, even without a change.
    pub fn new(
        location: &Path,
        mut on_change: impl FnMut() -> Option<Duration> + Send + 'static,
    ) -> Result<Self> {
        if url_of(location).is_some() {
            return Err(Error::usage("a URL cannot be watched; name a map on disk"));
        }
        let mut sources = Sources::default();
        sources.add(location);
        sources.add(&location.join(MANIFEST));
        let watch = Self(Cancel::new());
        let cancel = watch.0.clone();
        let thread = thread::Builder::new().name("vastmap watcher".into());
        threads::leave(thread.spawn(move || {
            let mut retry = None;
            loop {
                sources.wait_for_save(&cancel, retry);
                if cancel.is_cancelled() {
                    return;
                }
                sources = sources.again();
                retry = on_change();
            }
        })?);
        Ok(watch)
    }
}

impl Drop for FileWatch {
    fn drop(&mut self) {
        self.0.cancel();
    }
}
