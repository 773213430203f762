//! The objects behind handles. A handle is a number that is never used again, so a stale one finds nothing.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, TryLockError};
use std::time::Duration;

use vastmap::{Error, Result};

use crate::error::misuse;

/// How long destroying waits for reads that are under way.
pub(crate) const PATIENCE: Duration = Duration::from_secs(10);

static NEXT: AtomicU64 = AtomicU64::new(1);

/// One map seen by one camera, in a streamer.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Layer {
    pub(crate) id: u64,
}

/// The values of one kind of handle.
pub(crate) struct Table<T> {
    kind: &'static str,
    entries: Mutex<BTreeMap<u64, T>>,
}

/// A value that one call at a time may use.
pub(crate) type Exclusive<T> = Arc<Mutex<Option<T>>>;

impl<T: Clone> Table<T> {
    pub(crate) const fn new(kind: &'static str) -> Self {
        Self {
            kind,
            entries: Mutex::new(BTreeMap::new()),
        }
    }

    pub(crate) fn insert(&self, value: T) -> u64 {
        let id = NEXT.fetch_add(1, Ordering::Relaxed);
        self.entries().insert(id, value);
        id
    }

    pub(crate) fn get(&self, id: u64) -> Result<T> {
        self.entries().get(&id).cloned().ok_or_else(|| self.stale())
    }

    pub(crate) fn remove(&self, id: u64) -> Result<T> {
        let mut entries = self.entries();
        let value = entries.remove(&id);
        if entries.is_empty() {
            // An emptied tree keeps its root, which unloading the library would leak.
            *entries = BTreeMap::new();
        }
        value.ok_or_else(|| self.stale())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.entries().is_empty()
    }

    fn entries(&self) -> MutexGuard<'_, BTreeMap<u64, T>> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn stale(&self) -> Error {
        misuse(format!(
            "this is no {}'s handle: it has been destroyed, or was never made",
            self.kind
        ))
    }
}

impl<T> Table<Exclusive<T>> {
    pub(crate) fn adopt(&self, value: T) -> u64 {
        self.insert(Arc::new(Mutex::new(Some(value))))
    }

    pub(crate) fn with<R>(&self, id: u64, work: impl FnOnce(&mut T) -> Result<R>) -> Result<R> {
        let shared = self.get(id)?;
        let mut slot = self.claim(&shared)?;
        work(slot.as_mut().ok_or_else(|| self.stale())?)
    }

    pub(crate) fn take(&self, id: u64) -> Result<T> {
        let shared = self.get(id)?;
        let value = self.claim(&shared)?.take();
        self.remove(id)?;
        value.ok_or_else(|| self.stale())
    }

    /// It does not wait, since a callback would wait for itself.
    fn claim<'a>(&self, shared: &'a Exclusive<T>) -> Result<MutexGuard<'a, Option<T>>> {
        match shared.try_lock() {
            Ok(slot) => Ok(slot),
            Err(TryLockError::Poisoned(poisoned)) => Ok(poisoned.into_inner()),
            Err(TryLockError::WouldBlock) => Err(misuse(format!(
                "the {} is in another call; do not use it from its own callback, or from two threads at once",
                self.kind
            ))),
        }
    }
}
