//! What a server's answer means.

use std::time::Duration;

use crate::base::error::{Error, ErrorKind, Result};

pub(super) const PARTIAL: u16 = 206;
pub(super) const NO_SUCH_RANGE: u16 = 416;
/// An error page up to this size is read, which lets its connection be used again.
const MOST_ERROR_PAGE: u64 = 1 << 16;
/// How long to hold back after a 429 that does not say.
const DEFAULT_PAUSE: Duration = Duration::from_secs(1);

pub(super) struct Answer {
    pub(super) status: u16,
    reason: String,
    pub(super) content_range: Option<String>,
    /// What changes when the file does.
    pub(super) tag: Option<String>,
    pub(super) retry_after: Option<Duration>,
    pub(super) is_no_store: bool,
    /// It may be longer than was asked for.
    pub(super) body: Vec<u8>,
}

impl Answer {
    /// Without its body.
    pub(super) fn new(status: u16, reason: &str, header: impl Fn(&str) -> Option<String>) -> Self {
        let tag = header("etag").or_else(|| header("last-modified"));
        let seconds = header("retry-after").and_then(|value| value.trim().parse().ok());
        Self {
            status,
            reason: reason.to_owned(),
            content_range: header("content-range"),
            tag: tag.map(|tag| tag.trim_start_matches("W/").to_owned()),
            retry_after: seconds.map(Duration::from_secs),
            is_no_store: header("cache-control").is_some_and(|value| {
                value
                    .split(',')
                    .any(|word| word.trim().eq_ignore_ascii_case("no-store"))
            }),
            body: Vec::new(),
        }
    }

    #[cfg(target_os = "unknown")]
    pub(super) fn with_body(self, body: Vec<u8>) -> Self {
        Self { body, ..self }
    }

    pub(super) fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// How much of the body to read, if `most` bytes of the file are of use.
    pub(super) fn useful_bytes(&self, most: u64) -> u64 {
        if self.is_success() {
            most
        } else {
            MOST_ERROR_PAGE
        }
    }

    /// Turns an answer that holds no part of the file into an error.
    pub(super) fn check(self, is_range: bool) -> Result<Self> {
        let (kind, remedy) = match self.status {
            200 | PARTIAL => return Ok(self),
            NO_SUCH_RANGE if is_range => return Ok(self),
            204 | 404 | 410 => (ErrorKind::NotFound, "check the URL"),
            408 | 425 | 429 | 500..=599 => (ErrorKind::Unavailable, "try again later"),
            _ => (ErrorKind::Refused, "check the URL and the request headers"),
        };
        let status = format!("{} {}", self.status, self.reason);
        let error = Error::new(
            kind,
            format!("the server answered {}; {remedy}", status.trim_end()),
        );
        Err(match (self.retry_after, self.status) {
            (Some(delay), _) => error.with_retry_after(delay),
            (None, 429) => error.with_retry_after(DEFAULT_PAUSE),
            (None, 403) => error.doubted(),
            (None, _) => error,
        })
    }
}
