//! What a server's answer, or the lack of one, means.

use std::io::Read;
use std::time::{Duration, SystemTime};

use ureq::Body;
use ureq::http::{HeaderMap, Response, StatusCode};

use super::url::bad_url;
use crate::base::error::{Error, ErrorKind, Result};

/// An error page up to this size is read, which lets its connection be used again.
const MOST_ERROR_PAGE: u64 = 1 << 16;
/// How long to hold back after a 429 that does not say.
const DEFAULT_PAUSE: Duration = Duration::from_secs(1);

pub(super) struct Answer {
    pub(super) status: StatusCode,
    headers: HeaderMap,
    /// Up to one byte more than was asked for.
    pub(super) body: Vec<u8>,
}

impl Answer {
    pub(super) fn read(response: Response<Body>, most: u64) -> Result<Self> {
        let (head, body) = response.into_parts();
        let is_success = head.status.is_success();
        let most = if is_success { most } else { MOST_ERROR_PAGE };
        // With a byte to spare, the reader meets the body's end and hands the connection back.
        let mut reader = body.into_reader().take(most.saturating_add(1));
        let mut bytes = Vec::new();
        match reader.read_to_end(&mut bytes) {
            Err(cause) if is_success => Err(Error::new(
                ErrorKind::Unavailable,
                format!("the download broke off ({cause}); check the connection"),
            )
            .caused_by(cause)),
            _ => Ok(Self {
                status: head.status,
                headers: head.headers,
                body: bytes,
            }),
        }
    }

    pub(super) fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// Whether it could mean that the server has no slot for one more request.
    pub(super) fn is_busy(&self) -> bool {
        self.status == StatusCode::SERVICE_UNAVAILABLE && self.retry_after().is_none()
    }

    /// Turns an answer that holds no part of the file into an error.
    pub(super) fn check(self, is_range: bool) -> Result<Self> {
        let status = self.status;
        let (kind, remedy) = match status.as_u16() {
            200 | 206 => return self.check_encoding(),
            416 if is_range => return Ok(self),
            204 | 404 | 410 => (ErrorKind::NotFound, "check the URL"),
            408 | 425 | 429 | 500..=599 => (ErrorKind::Unavailable, "try again later"),
            _ => (ErrorKind::Refused, "check the URL and the request headers"),
        };
        let error = Error::new(kind, format!("the server answered {status}; {remedy}"));
        Err(match (self.retry_after(), status) {
            (Some(delay), _) => error.with_retry_after(delay),
            (None, StatusCode::TOO_MANY_REQUESTS) => error.with_retry_after(DEFAULT_PAUSE),
            (None, StatusCode::FORBIDDEN) => error.doubted(),
            (None, _) => error,
        })
    }

    fn check_encoding(self) -> Result<Self> {
        match self.header("content-encoding") {
            Some(method @ ("br" | "zstd" | "deflate")) => Err(Error::unsupported(format!(
                "the server sends the file compressed with {method}; serve it plain or with gzip"
            ))),
            _ => Ok(self),
        }
    }

    fn retry_after(&self) -> Option<Duration> {
        let value = self.header("retry-after")?.trim();
        if let Ok(seconds) = value.parse() {
            return Some(Duration::from_secs(seconds));
        }
        let date = httpdate::parse_http_date(value).ok()?;
        date.duration_since(SystemTime::now()).ok()
    }
}

/// Why a request got no answer.
pub(super) fn explain(error: ureq::Error) -> Error {
    use ureq::Error::{BadUri, Http, RedirectFailed, Tls, TooManyRedirects};
    if let Some(cause) = tls_cause(&error) {
        return explain_tls(cause).caused_by(error);
    }
    match error {
        // Its own message may quote the URL.
        BadUri(_) => bad_url(),
        Http(_) | RedirectFailed | TooManyRedirects | Tls(_) => Error::new(
            ErrorKind::Refused,
            format!("{error}; check the URL and the request headers"),
        ),
        _ => Error::new(
            ErrorKind::Unavailable,
            format!("the server did not answer ({error}); check the connection"),
        )
        .caused_by(error),
    }
}

fn tls_cause(error: &ureq::Error) -> Option<&rustls::Error> {
    match error {
        ureq::Error::Rustls(cause) => Some(cause),
        ureq::Error::Io(cause) => cause.get_ref()?.downcast_ref(),
        _ => None,
    }
}

fn explain_tls(cause: &rustls::Error) -> Error {
    use rustls::CertificateError::UnknownIssuer;
    let message = match cause {
        rustls::Error::InvalidCertificate(UnknownIssuer) => {
            "the server's certificate is not from a trusted authority; add that authority to the system's \
             certificates, or name its PEM file in SSL_CERT_FILE"
                .to_owned()
        }
        rustls::Error::InvalidCertificate(fault) => format!(
            "the server's certificate is not valid ({fault}); check the host name and this computer's clock, \
             or replace the certificate"
        ),
        _ => format!("the secure connection failed ({cause}); check that the server speaks HTTPS"),
    };
    Error::new(ErrorKind::Refused, message)
}
