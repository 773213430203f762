//! What one update hands to the executor.

use crate::load::job::Job;

#[derive(Default)]
pub(crate) struct Orders {
    pub(crate) jobs: Vec<Job>,
    /// Memory that the game's thread has no use for. Freeing it can take a system call.
    pub(crate) garbage: Vec<Vec<u8>>,
    /// Whether a load was cancelled, whose memory a worker may be holding.
    pub(crate) has_cancelled: bool,
}

impl Orders {
    pub(crate) fn is_empty(&self) -> bool {
        self.jobs.is_empty() && self.garbage.is_empty() && !self.has_cancelled
    }
}
