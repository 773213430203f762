//! Making a stage.

use litemap::LiteMap;
use std::fmt;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::Stage;
use super::sources::Sources;
use crate::sample::LeaseClock;
use crate::stream::StreamerBuilder;
use vastmap_core::base::color::Alpha;

/// The options of a [`Stage`].
#[must_use]
pub struct StageBuilder<T> {
    streamer: StreamerBuilder<T>,
    budget: Option<u64>,
}

impl<T> Stage<T> {
    /// A stage with the default options.
    pub fn new() -> Self {
        Self::builder().build()
    }

    /// Starts a stage with other options.
    pub fn builder() -> StageBuilder<T> {
        StageBuilder {
            streamer: StreamerBuilder::default(),
            budget: None,
        }
    }
}

impl<T> Default for Stage<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> StageBuilder<T> {
    /// Sets the most bytes that all maps' textures, kept pixels and loads take together. The default is 128 MiB, or what the
    /// largest of the maps' own limits needs. It never goes below one tile for each map and one more.
    pub fn budget(self, bytes: u64) -> Self {
        Self {
            budget: Some(bytes),
            ..self
        }
    }

    /// Sets [the form in which pixels arrive](StreamerBuilder::alpha).
    pub fn alpha(self, alpha: Alpha) -> Self {
        Self {
            streamer: self.streamer.alpha(alpha),
            ..self
        }
    }

    /// Sets [how much an update may upload](StreamerBuilder::upload_allowance). The tiles of one stamp go in together all the same.
    pub fn upload_allowance(self, time: Duration, bytes: u64) -> Self {
        Self {
            streamer: self.streamer.upload_allowance(time, bytes),
            ..self
        }
    }

    /// Sets [whether tiles are loaded before they are seen](StreamerBuilder::prefetch).
    pub fn prefetch(self, prefetch: bool) -> Self {
        Self {
            streamer: self.streamer.prefetch(prefetch),
            ..self
        }
    }

    /// Makes it [deterministic](StreamerBuilder::deterministic), for tests and replays. An update then waits for the maps that are
    /// opening, and nothing is hot reloaded.
    pub fn deterministic(self, deterministic: bool) -> Self {
        Self {
            streamer: self.streamer.deterministic(deterministic),
            ..self
        }
    }

    /// Makes the stage.
    pub fn build(self) -> Stage<T> {
        Stage {
            streamer: self.streamer.build(),
            budget: self.budget,
            caps: FxHashMap::default(),
            sources: Sources::default(),
            nodes: LiteMap::new(),
            cameras: LiteMap::new(),
            preloads: LiteMap::new(),
            lease_clock: LeaseClock::default(),
            events: Vec::new(),
            pending: Vec::new(),
            is_dirty: false,
            made: 0,
        }
    }
}

impl<T> fmt::Debug for StageBuilder<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StageBuilder")
            .field("budget", &self.budget)
            .finish_non_exhaustive()
    }
}
