//! Opens a path: again after a failure that may pass, and after a new slice.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use godot::classes::ProjectSettings;
use godot::prelude::*;
use vastmap::{Error, ErrorKind, Map, MapWatcher, Opening, Result};

use crate::files::{self, Files};

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(4);

pub(crate) struct Opener {
    /// With its scheme, unless it is absolute.
    path: String,
    state: State,
    pause: Duration,
    watcher: Option<MapWatcher>,
}

enum State {
    Due(Instant),
    Opening(Opening),
    Over,
}

impl Opener {
    pub(crate) fn new(path: &GString) -> Self {
        let root = if path.is_relative_path() {
            "res://"
        } else {
            ""
        };
        Self {
            path: format!("{root}{path}"),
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

    pub(crate) fn watch(&mut self, is_wanted: bool) {
        if !is_wanted {
            self.watcher = None;
        } else if self.watcher.is_none() {
            self.watcher = self.on_disk().and_then(|path| MapWatcher::new(path).ok());
        }
    }

    pub(crate) fn poll(&mut self) -> Option<Result<Map>> {
        let sliced_again = self.watcher.as_ref().and_then(MapWatcher::poll);
        let outcome = sliced_again.or_else(|| self.step())?;
        self.state = State::Over;
        if outcome.as_ref().is_err_and(Error::is_passing) {
            self.state = State::Due(Instant::now() + self.pause);
            self.pause = LONGEST_PAUSE.min(2 * self.pause);
        }
        Some(outcome.map_err(|error| self.explain(error)))
    }

    fn step(&mut self) -> Option<Result<Map>> {
        match &mut self.state {
            State::Due(time) if *time <= Instant::now() => {
                self.state = State::Opening(self.begin());
                None
            }
            State::Opening(opening) => opening.take(),
            _ => None,
        }
    }

    /// A file on disk is held open, and so stays whole when it is sliced again.
    fn begin(&self) -> Opening {
        if let Some(path) = self.on_disk().filter(|path| path.exists()) {
            return Opening::new(path);
        }
        match self.path.split_once("://") {
            Some((scheme @ ("res" | "user"), name)) => {
                let root = format!("{scheme}://");
                Opening::from_transport(Files { root }, name)
            }
            _ => Opening::new(&self.path),
        }
    }

    /// An exported game's `res://` is nowhere on disk.
    fn on_disk(&self) -> Option<PathBuf> {
        let path = ProjectSettings::singleton().globalize_path(&self.path);
        Some(PathBuf::from(path.to_string())).filter(|path| path.is_absolute())
    }

    fn explain(&self, error: Error) -> Error {
        let is_url = self.path.starts_with("http");
        if error.kind() == ErrorKind::NotFound && !is_url && !files::exists(&self.path) {
            return files::no_such(&self.path);
        }
        error
    }
}
