//! Pages of an index, such as an archive's leaf directories, each read once however many loads need it at the same time.

use std::future::poll_fn;
use std::num::NonZero;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Poll, Waker};

use lru::LruCache;
use rustc_hash::FxHashMap;

use vastmap_core::base::error::Result;

const CACHED: NonZero<usize> = NonZero::new(32).unwrap();

/// Pages go by their offsets, or by any other number.
pub(super) struct Pages<T>(Mutex<State<T>>);

struct State<T> {
    cached: LruCache<u64, Arc<[T]>>,
    /// The pages that are being read, and who waits for each.
    reading: FxHashMap<u64, Vec<Waker>>,
}

/// The right to read a page. However that ends, dropping it lets the others go on.
struct Turn<'a, T> {
    pages: &'a Pages<T>,
    offset: u64,
}

impl<T> Default for Pages<T> {
    fn default() -> Self {
        Self(Mutex::new(State {
            cached: LruCache::new(CACHED),
            reading: FxHashMap::default(),
        }))
    }
}

impl<T> Pages<T> {
    pub(super) async fn get_or_read(
        &self,
        offset: u64,
        read: impl Future<Output = Result<Vec<T>>>,
    ) -> Result<Arc<[T]>> {
        let cached = || self.lock().cached.get(&offset).cloned();
        if let Some(entries) = cached() {
            return Ok(entries);
        }
        let _turn = poll_fn(|context| self.try_turn(offset, context.waker())).await;
        if let Some(entries) = cached() {
            return Ok(entries);
        }
        let entries: Arc<[T]> = read.await?.into();
        self.lock().cached.put(offset, entries.clone());
        Ok(entries)
    }

    pub(super) fn forget(&self, offset: u64) {
        self.lock().cached.pop(&offset);
    }

    fn try_turn(&self, offset: u64, waker: &Waker) -> Poll<Turn<'_, T>> {
        let mut state = self.lock();
        if let Some(waiting) = state.reading.get_mut(&offset) {
            waiting.push(waker.clone());
            return Poll::Pending;
        }
        state.reading.insert(offset, Vec::new());
        Poll::Ready(Turn {
            pages: self,
            offset,
        })
    }

    fn lock(&self) -> MutexGuard<'_, State<T>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T> Drop for Turn<'_, T> {
    fn drop(&mut self) {
        let waiting = self.pages.lock().reading.remove(&self.offset);
        waiting.into_iter().flatten().for_each(Waker::wake);
    }
}
