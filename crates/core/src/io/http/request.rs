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
