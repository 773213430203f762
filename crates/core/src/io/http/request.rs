//! What is asked of a server.

use std::ops::Range;
use std::time::Duration;

use crate::base::error::{Error, ErrorKind};
use crate::io::Caching;

pub(super) struct Request {
    pub(super) url: String,
    /// The game's own, which are for the URL's origin alone.
    pub(super) headers: Vec<(String, String)>,
    pub(super) range: Option<Range<u64>>,
    /// How much of the body is of use.
    pub(super) most: u64,
    pub(super) caching: Caching,
    pub(super) timeout: Duration,
}

impl Request {
    /// `None` goes past a browser's cache. Chromium's serves one range of a file at a time.
    #[cfg(target_os = "unknown")]
    pub(super) fn browser_caching(&self) -> Option<Caching> {
        self.range.is_none().then_some(self.caching)
    }

    pub(super) fn range_header(&self) -> Option<String> {
        let range = self.range.as_ref()?;
        Some(format!("bytes={}-{}", range.start, range.end - 1))
    }

    pub(super) fn timed_out(&self) -> Error {
        let timeout = self.timeout;
        Error::new(
            ErrorKind::Unavailable,
            format!("timed out: the server sent nothing for {timeout:?}; check the connection"),
        )
    }
}
