//! A streamer's settings, as its builder documents them.

use std::time::Duration;

use vastmap_core::base::color::Alpha;
use vastmap_core::base::parallel;

#[derive(Clone, Copy)]
pub(super) struct Options {
    /// The first budget. The residency has the current one.
    pub(super) budget: u64,
    pub(super) stale_after: Duration,
    pub(super) upload_time: Duration,
    pub(super) upload_bytes: u64,
    pub(super) alpha: Alpha,
    pub(super) prefetch: bool,
    pub(super) decoders: usize,
    pub(super) deterministic: bool,
}

impl Default for Options {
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
        }
    }
}
