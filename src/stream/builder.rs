//! Making a streamer.

use std::fmt;
use std::marker::PhantomData;
use std::time::Duration;

use super::options::Options;
use super::streamer::Streamer;
use vastmap_core::base::color::Alpha;

/// The options of a [`Streamer`].
#[must_use]
pub struct StreamerBuilder<T> {
    options: Options,
    texture: PhantomData<fn() -> T>,
}

impl<T> Streamer<T> {
    /// A streamer with a budget of 128 MiB.
    pub fn new() -> Self {
        Self::builder().build()
    }

    /// Starts a streamer with other options.
    pub fn builder() -> StreamerBuilder<T> {
        StreamerBuilder::default()
    }
}

impl<T> Default for Streamer<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Default for StreamerBuilder<T> {
    fn default() -> Self {
        Self {
            options: Options::default(),
            texture: PhantomData,
        }
    }
}

impl<T> StreamerBuilder<T> {
    /// Sets the most bytes that textures ([each in its format](crate::TextureFormat::bytes)), decoded tiles and loads in flight take together.
    /// The default is 128 MiB.
    pub fn budget(mut self, bytes: u64) -> Self {
        self.options.budget = bytes;
        self
    }

    /// Sets how long a tile that no view wants is kept while there is room. The default is 10 s.
    pub fn stale_after(mut self, time: Duration) -> Self {
        self.options.stale_after = time;
        self
    }

    /// Stops an update's uploads once they have taken this long or come to this many bytes; the first always goes
    /// through. The defaults are 1.5 ms and 8 MiB. In a browser, decoding gets that time in each 60th of a second.
    pub fn upload_allowance(mut self, time: Duration, bytes: u64) -> Self {
        self.options.upload_time = time;
        self.options.upload_bytes = bytes;
        self
    }

    /// Sets the form in which pixels arrive. They are converted on the workers.
    pub fn alpha(mut self, alpha: Alpha) -> Self {
        self.options.alpha = alpha;
        self
    }

    /// Sets whether tiles are loaded before they are seen, as they are by default.
    pub fn prefetch(mut self, prefetch: bool) -> Self {
        self.options.prefetch = prefetch;
        self
    }

    /// Sets the number of threads that decode. The default leaves the game a core, and is at most 4.
    pub fn decode_threads(mut self, threads: usize) -> Self {
        self.options.decoders = threads.clamp(1, 64);
        self
    }

    /// Uses no thread and no clock, for tests and replays. Time moves only with [`Streamer::advance`], and a tile is
    /// read and decoded inside the first later update at which it would have arrived, given its map's
    /// [delay](crate::Map::delayed) and [throttle](crate::Map::throttled) and the reads ahead of it.
    pub fn deterministic(mut self, deterministic: bool) -> Self {
        self.options.deterministic = deterministic;
        self
    }

    /// Makes the streamer.
    pub fn build(self) -> Streamer<T> {
        Streamer::with_options(self.options)
    }
}

impl<T> Clone for StreamerBuilder<T> {
    fn clone(&self) -> Self {
        Self { ..*self }
    }
}

impl<T> fmt::Debug for StreamerBuilder<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StreamerBuilder")
            .field("budget", &self.options.budget)
            .field("alpha", &self.options.alpha)
            .finish_non_exhaustive()
    }
}
