//! A slow link or disk to test with.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// A bottleneck for [`Map::throttled`](crate::Map::throttled) to put a map behind. The maps of one streamer that are
/// given the same one, or its clones, share it.
///
/// ```
/// # use std::time::Duration;
/// # use vastmap::{Map, Throttle};
/// fn on_a_phone(map: &Map) -> Map {
///     map.delayed(|_| Duration::from_millis(30)).throttled(&Throttle::link(20_000_000))
/// }
/// ```
#[derive(Clone, Debug)]
pub struct Throttle(Arc<Parts>);

#[derive(Debug)]
struct Parts {
    kind: Kind,
    speed_bits: AtomicU64,
}

#[derive(Clone, Copy, Debug)]
enum Kind {
    Link { bits_per_second: u64 },
    Serial { each: Duration },
}

impl Throttle {
    /// A link whose bandwidth the reads under way share evenly. A tile counts as its stored bytes or, if a
    /// [`TileSource`](crate::TileSource) gives pixels, as those.
    pub fn link(bits_per_second: u64) -> Self {
        Self::new(Kind::Link {
            bits_per_second: bits_per_second.max(1),
        })
    }

    /// A disk that serves one read at a time, in the order that they come, and takes this long for each.
    pub fn serial(each: Duration) -> Self {
        Self::new(Kind::Serial { each })
    }

    /// From now on, runs at `factor` times the speed that it was made with. At 0 nothing gets through.
    pub fn set_speed(&self, factor: f64) {
        let factor = if factor > 0.0 { factor.min(1e12) } else { 0.0 };
        self.0.speed_bits.store(factor.to_bits(), Relaxed);
    }

    fn new(kind: Kind) -> Self {
        let speed_bits = AtomicU64::new(1f64.to_bits());
        Self(Arc::new(Parts { kind, speed_bits }))
    }

    #[doc(hidden)]
    pub fn speed(&self) -> f64 {
        f64::from_bits(self.0.speed_bits.load(Relaxed))
    }

    #[doc(hidden)]
    pub fn is_serial(&self) -> bool {
        matches!(self.0.kind, Kind::Serial { .. })
    }

    /// The time that a read takes alone, at the speed that the throttle was made with.
    #[doc(hidden)]
    pub fn seconds_for(&self, bytes: usize) -> f64 {
        match self.0.kind {
            Kind::Link { bits_per_second } => 8.0 * bytes as f64 / bits_per_second as f64,
            Kind::Serial { each } => each.as_secs_f64(),
        }
    }

    /// The same for its clones, and for nothing else that is alive.
    #[doc(hidden)]
    pub fn identity(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }
}
