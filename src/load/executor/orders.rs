//! What an executor is given.

use std::time::Duration;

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

/// How much may be spent on decoding. Each executor has a use for one of these.
#[derive(Clone, Copy)]
#[allow(dead_code)]
pub(crate) struct Workers {
    pub(crate) decoders: usize,
    /// In each 60th of a second, where there are no threads.
    pub(crate) allowance: Duration,
}
