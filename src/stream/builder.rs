//! A streamer's options.

use std::fmt;
use std::marker::PhantomData;
use std::time::{Duration, Instant};

use super::{Cache, Clock, Loads, Plan, Stats, Streamer};
use crate::base::color::Alpha;
use crate::base::parallel;

/// The options of a [`Streamer`].
#[must_use]
pub struct StreamerBuilder<T> {
    pub(super) budget: u64,
    pub(super) stale_after: Duration,
    pub(super) upload_time: Duration,
    pub(super) upload_bytes: u64,
    pub(super) alpha: Alpha,
    pub(super) prefetch: bool,
    decoders: usize,
    deterministic: bool,
    texture: PhantomData<fn() -> T>,
}

impl<T> Default for StreamerBuilder<T> {
    fn default() -> Self {
        Self {
            budget: 128 << 20,
            stale_after: Duration::from_secs(10),
            upload_time: Duration::from_micros(1500),
            upload_bytes: 8 << 20,
            alpha: Alpha::Straight,
            prefetch: true,
            decoders: (parallel::cores() - 1).clamp(1, 4),
            deterministic: false,
            texture: PhantomData,
        }
    }
}

impl<T> StreamerBuilder<T> {
    /// Sets the most bytes that textures (width × height × 4 each), decoded tiles and loads in flight take together.
    /// The default is 128 MiB.
    pub fn budget(self, bytes: u64) -> Self {
        Self {
            budget: bytes,
            ..self
        }
    }

    /// Sets how long a tile that no view wants is kept while there is room. The default is 10 s.
    pub fn stale_after(self, time: Duration) -> Self {
        Self {
            stale_after: time,
            ..self
        }
    }

    /// Stops an update's uploads once they have taken this long or come to this many bytes; the first always goes
    /// through. The defaults are 1.5 ms and 8 MiB.
    pub fn upload_allowance(self, time: Duration, bytes: u64) -> Self {
        Self {
            upload_time: time,
            upload_bytes: bytes,
            ..self
        }
    }

    /// Sets the form in which pixels arrive. They are converted on the workers.
    pub fn alpha(self, alpha: Alpha) -> Self {
        Self { alpha, ..self }
    }

    /// Sets whether tiles are loaded before they are seen, as they are by default.
    pub fn prefetch(self, prefetch: bool) -> Self {
        Self { prefetch, ..self }
    }

    /// Sets the number of threads that decode. The default leaves the game a core, and is at most 4.
    pub fn decode_threads(self, threads: usize) -> Self {
        Self {
            decoders: threads.clamp(1, 64),
            ..self
        }
    }

    /// Uses no thread and no clock, for tests and replays. Time moves only with [`Streamer::advance`], and a tile is
    /// read and decoded inside the first later update at which its [delay](crate::Map::delayed) has passed.
    pub fn deterministic(self, deterministic: bool) -> Self {
        Self {
            deterministic,
            ..self
        }
    }

    /// Makes the streamer.
    pub fn build(self) -> Streamer<T> {
        Streamer {
            clock: if self.deterministic {
                Clock::Manual(Duration::ZERO)
            } else {
                Clock::Real(Instant::now())
            },
            loads: Loads::new((!self.deterministic).then_some(self.decoders), self.alpha),
            options: self,
            feeds: Vec::new(),
            feeds_made: 0,
            layers: Vec::new(),
            cache: Cache::default(),
            plan: Plan::default(),
            events: Vec::new(),
            totals: Stats::default(),
            missing: Vec::new(),
            scratch: Vec::new(),
            retry_at: None,
            dirty: false,
            trim: false,
        }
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
            .field("budget", &self.budget)
            .field("alpha", &self.alpha)
            .finish_non_exhaustive()
    }
}
