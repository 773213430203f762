//! The order in which snapshots were taken, so that an earlier one is never saved over a later one.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

struct Ledger {
    taken: u64,
    alive: u64,
    /// The number of the snapshot in each file. It matters only while a snapshot is alive, and is freed with the last.
    saved: BTreeMap<PathBuf, Arc<Mutex<u64>>>,
}

/// One snapshot's place in the order.
pub(super) struct Ticket {
    pub(super) number: u64,
}

impl Ticket {
    pub(super) fn take() -> Self {
        let mut ledger = ledger();
        ledger.taken += 1;
        ledger.alive += 1;
        Self {
            number: ledger.taken,
        }
    }

    /// The number of the snapshot that is in a file, or 0. Hold its lock while the file is written.
    pub(super) fn last_saved_at(&self, place: PathBuf) -> Arc<Mutex<u64>> {
        ledger().saved.entry(place).or_default().clone()
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        let mut ledger = ledger();
        ledger.alive -= 1;
        if ledger.alive == 0 {
            ledger.saved = BTreeMap::new();
        }
    }
}

fn ledger() -> MutexGuard<'static, Ledger> {
    static LEDGER: Mutex<Ledger> = Mutex::new(Ledger {
        taken: 0,
        alive: 0,
        saved: BTreeMap::new(),
    });
    LEDGER.lock().unwrap_or_else(PoisonError::into_inner)
}
