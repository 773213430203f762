//! The regions of a map that have changed, for each of its streamers and samplers to catch up with.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

use vastmap_core::base::image::Region;

/// A reader that has missed more takes the whole map to have changed.
const REMEMBERED: usize = 4096;

#[derive(Default)]
pub struct Changes {
    /// It changes only under the lock, and is read without it.
    count: AtomicU64,
    latest: Mutex<VecDeque<Region>>,
}

/// How many of a map's changes one reader has seen.
#[derive(Clone, Copy, PartialEq)]
pub struct Seen(u64);

impl Changes {
    pub(super) fn note(&self, region: Region) {
        let mut latest = self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        if latest.len() == REMEMBERED {
            latest.pop_front();
        }
        latest.push_back(region);
        self.count.fetch_add(1, Ordering::Release);
    }

    pub fn now(&self) -> Seen {
        Seen(self.count.load(Ordering::Acquire))
    }

    pub fn has_any(&self) -> bool {
        self.now() != Seen(0)
    }

    /// Those since `seen`, which it moves on. `size` is the map's.
    pub fn take(&self, seen: &mut Seen, [width, height]: [u32; 2]) -> Vec<Region> {
        if self.now() == *seen {
            return Vec::new();
        }
        let latest = self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        let before = std::mem::replace(seen, self.now());
        match (latest.len() as u64).checked_sub(seen.0 - before.0) {
            Some(first) => latest.range(first as usize..).copied().collect(),
            None => vec![Region::new(0, 0, width, height)],
        }
    }
}
