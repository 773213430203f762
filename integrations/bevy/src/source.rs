//! Opens a source: again after a failure that may pass, and after a new slice.

use std::time::Duration;

use bevy::platform::time::Instant;
use bevy::prelude::*;
use vastmap::{ErrorKind, Map, MapWatcher, Opening, Result};

use crate::MapSource;
use crate::assets::{AssetRoot, no_such};

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(4);

#[derive(Debug)]
pub(crate) struct Opener {
    pub(crate) source: MapSource,
    state: State,
    pause: Duration,
    watcher: Option<MapWatcher>,
}

#[derive(Debug)]
enum State {
    Due(Instant),
    Opening(Opening),
    Over,
}

impl Opener {
    pub(crate) fn new(source: MapSource) -> Self {
        Self {
            source,
            state: State::Due(Instant::now()),
            pause: FIRST_PAUSE,
            watcher: None,
        }
    }

    pub(crate) fn is_busy(&self) -> bool {
        !matches!(self.state, State::Over)
    }

    pub(crate) fn is_watching(&self) -> bool {
        self.watcher.is_some()
    }

    pub(crate) fn again(&mut self) {
        self.state = State::Due(Instant::now());
    }

    pub(crate) fn watch(&mut self, is_wanted: bool, root: &AssetRoot) {
        match &self.source {
            MapSource::Path(path) if is_wanted && self.watcher.is_none() => {
                self.watcher = root
                    .on_disk(path)
                    .and_then(|path| MapWatcher::new(path).ok());
            }
            _ if is_wanted => {}
            _ => self.watcher = None,
        }
    }

    pub(crate) fn poll(&mut self, server: &AssetServer, root: &AssetRoot) -> Option<Result<Map>> {
        if self.watcher.as_ref().and_then(MapWatcher::poll).is_some() {
            // The game may have put another reader in the disk's place, so the map is opened the usual way.
            self.again();
        }
        let outcome = self.step(server, root)?;
        self.state = State::Over;
        if outcome.as_ref().is_err_and(vastmap::Error::is_passing) {
            self.state = State::Due(Instant::now() + self.pause);
            self.pause = LONGEST_PAUSE.min(2 * self.pause);
        }
        Some(outcome)
    }

    fn step(&mut self, server: &AssetServer, root: &AssetRoot) -> Option<Result<Map>> {
        match (&mut self.state, &self.source) {
            (State::Due(_), MapSource::Map(map)) => Some(Ok(map.clone())),
            (State::Due(time), MapSource::Path(path)) if *time <= Instant::now() => {
                let started = root
                    .open(server, path)
                    .map(|opening| self.state = State::Opening(opening));
                started.err().map(Err)
            }
            (State::Opening(opening), MapSource::Path(path)) => {
                Some(opening.take()?.map_err(|error| {
                    let absent = root
                        .on_disk(path)
                        .filter(|path| error.kind() == ErrorKind::NotFound && !path.exists());
                    absent.map_or(error, |path| no_such(&path))
                }))
            }
            _ => None,
        }
    }
}
