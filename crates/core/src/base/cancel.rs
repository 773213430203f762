//! A flag that asks work to stop.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// Asks work on another thread to stop. Clones share one flag.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    /// A flag that is not raised.
    pub fn new() -> Self {
        Self::default()
    }

    /// Raises the flag, for good.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether the flag is raised.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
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
