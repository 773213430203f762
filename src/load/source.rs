//! A map as the queue sees it.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Mutex, PoisonError};

use super::link::Link;
use super::payload::Form;
use vastmap_map::Map;

/// Sources with the same one compete for the same bandwidth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum LinkId {
    Shared(usize),
    Own(u64),
}

/// One opening of a map. A reload makes a new one, which the old one's reads cannot hold up.
pub(crate) struct Source {
    pub(crate) map: Map,
    pub(crate) link: LinkId,
    pub(crate) form: Form,
    /// What to assume of the link, if no other source uses it.
    pub(super) first_estimate: Link,
    /// The state of a canvas that its tiles are read from, so that those on screen agree with each other.
    frozen: Mutex<Option<Map>>,
    parallel_reads: usize,
    affordable_reads: AtomicUsize,
}

impl Source {
    pub(crate) fn new(map: &Map, form: Form, first_estimate: Link) -> Self {
        static MADE: AtomicU64 = AtomicU64::new(0);
        let link = match map.shared_link() {
            Some(identity) => LinkId::Shared(identity),
            None => LinkId::Own(MADE.fetch_add(1, Relaxed)),
        };
        Self {
            map: map.clone(),
            link,
            form,
            first_estimate,
            frozen: Mutex::new(None),
            parallel_reads: map.parallel_reads(),
            affordable_reads: AtomicUsize::new(usize::MAX),
        }
    }

    /// Makes the reads that begin from now on see a canvas as it is now.
    pub(crate) fn freeze(&self) {
        let frozen = self.map.frozen();
        *self.frozen.lock().unwrap_or_else(PoisonError::into_inner) = frozen;
    }

    pub(super) fn version(&self) -> Map {
        let frozen = self.frozen.lock().unwrap_or_else(PoisonError::into_inner);
        frozen.as_ref().unwrap_or(&self.map).clone()
    }

    /// What a load holds from its start to its end.
    pub(crate) fn load_bytes(&self) -> u64 {
        match self.form {
            Form::Stored | Form::Page => self.map.pyramid().tile_bytes() as u64,
            Form::Texture(..) => self.map.load_bytes(),
        }
    }

    /// Limits the memory that reads under way hold, which is lost if the source hangs.
    pub(crate) fn limit_reads_to(&self, bytes: u64) {
        let reads = bytes / self.load_bytes();
        let reads = usize::try_from(reads).unwrap_or(usize::MAX);
        self.affordable_reads.store(reads.max(1), Relaxed);
    }

    /// The most reads that may be under way, however fast the link is.
    pub(super) fn most_reads(&self) -> usize {
        self.parallel_reads.min(self.affordable_reads.load(Relaxed))
    }
}
