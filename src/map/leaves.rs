//! An archive's leaf directories, each read once however many loads need it at the same time.

use std::future::poll_fn;
use std::num::NonZero;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Poll, Waker};

use lru::LruCache;
use rustc_hash::FxHashMap;

use super::directory::Entry;
use crate::base::error::Result;

const CACHED: NonZero<usize> = NonZero::new(32).unwrap();

/// Leaves go by their offsets.
pub(super) struct Leaves(Mutex<State>);

struct State {
    cached: LruCache<u64, Arc<[Entry]>>,
    /// The leaves that are being read, and who waits for each.
    reading: FxHashMap<u64, Vec<Waker>>,
}

/// The right to read a leaf. However that ends, dropping it lets the others go on.
struct Turn<'a> {
    leaves: &'a Leaves,
    offset: u64,
}

impl Default for Leaves {
    fn default() -> Self {
        Self(Mutex::new(State {
            cached: LruCache::new(CACHED),
            reading: FxHashMap::default(),
        }))
    }
}

impl Leaves {
    pub(super) async fn get_or_read(
        &self,
        offset: u64,
        read: impl Future<Output = Result<Vec<Entry>>>,
    ) -> Result<Arc<[Entry]>> {
        let _turn = poll_fn(|context| self.try_turn(offset, context.waker())).await;
        let cached = self.lock().cached.get(&offset).cloned();
        if let Some(entries) = cached {
            return Ok(entries);
        }
        let entries: Arc<[Entry]> = read.await?.into();
        self.lock().cached.put(offset, entries.clone());
        Ok(entries)
    }

    fn try_turn(&self, offset: u64, waker: &Waker) -> Poll<Turn<'_>> {
        let mut state = self.lock();
        if let Some(waiting) = state.reading.get_mut(&offset) {
            waiting.push(waker.clone());
            return Poll::Pending;
        }
        state.reading.insert(offset, Vec::new());
        Poll::Ready(Turn {
            leaves: self,
            offset,
        })
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let waiting = self.leaves.lock().reading.remove(&self.offset);
        waiting.into_iter().flatten().for_each(Waker::wake);
    }
}
