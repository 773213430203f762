//! What the cache of downloads has done for one piece of work.

use std::fmt;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::error::Result;

/// It gets a file's hash and length.
type Auditor = Box<
    dyn Fn(u64, u64) -> Result<()>
        + Send
        + Sync
        + std::panic::RefUnwindSafe
        + std::panic::UnwindSafe,
>;

#[derive(Default)]
pub struct Receipt {
    has_hit: AtomicBool,
    has_missed: AtomicBool,
    auditor: OnceLock<Auditor>,
}

impl Receipt {
    /// Whether all that was read came from the cache, so that its time says nothing of the link.
    pub fn is_from_cache(&self) -> bool {
        self.has_hit.load(Relaxed) && !self.has_missed.load(Relaxed)
    }

    /// From now on, a read fails unless its file is in the cache afterwards, and `auditor` accepts it.
    pub fn insist(&self, auditor: Auditor) {
        self.auditor.get_or_init(|| auditor);
    }

    pub(crate) fn auditor(&self) -> Option<&Auditor> {
        self.auditor.get()
    }

    pub(crate) fn note(&self, is_hit: bool) {
        let flag = if is_hit {
            &self.has_hit
        } else {
            &self.has_missed
        };
        flag.store(true, Relaxed);
    }
}

impl fmt::Debug for Receipt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Receipt").finish_non_exhaustive()
    }
}
