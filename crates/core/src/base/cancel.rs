//! A flag that asks work to stop.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::receipt::Receipt;

/// Asks work on another thread to stop. Clones share one flag.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    flag: AtomicBool,
    receipt: Receipt,
}

impl Cancel {
    /// A flag that is not raised.
    pub fn new() -> Self {
        Self::default()
    }

    /// Raises the flag, for good.
    pub fn cancel(&self) {
        self.0.flag.store(true, Ordering::Relaxed);
    }

    /// Whether the flag is raised.
    pub fn is_cancelled(&self) -> bool {
        self.0.flag.load(Ordering::Relaxed)
    }

    /// It lies here since this goes along with every read of that work.
    #[doc(hidden)]
    pub fn receipt(&self) -> &Receipt {
        &self.0.receipt
    }

    #[doc(hidden)]
    pub fn check(&self) -> crate::Result<()> {
        let cancelled = || {
            crate::Error::new(
                crate::ErrorKind::Cancelled,
                "cancelled; the output is as it was",
            )
        };
        if self.is_cancelled() {
            Err(cancelled())
        } else {
            Ok(())
        }
    }
}
