//! The HTTP(S) transport.

use std::collections::HashMap;
use std::fmt::{self, Write};
use std::io::Read;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use ureq::http::{Response, StatusCode};
use ureq::tls::TlsConfig;
use ureq::{Agent, Body};

use super::{Store, Transport};
use crate::base::error::{Error, ErrorKind, Result};

/// As many as the streamer reads at once.
const KEPT_CONNECTIONS: usize = 64;

/// Reads files under a base URL, over kept-alive connections.
///
/// [`Map::open`](crate::Map::open) takes a URL by itself; build this to send headers or change the timeout.
///
/// ```no_run
/// # use vastmap::{Http, Map};
/// let server = Http::new("https://example.com/maps").header("Authorization", "Bearer secret");
/// let map = Map::from_transport(server, "world.pmtiles")?;
/// # Ok::<(), vastmap::Error>(())
/// ```
pub struct Http {
    agent: Agent,
    base: String,
    query: String,
    headers: Vec<(String, String)>,
    timeout: Duration,
    /// What identified each file at its first range request.
    versions: Mutex<HashMap<String, String>>,
}

impl Http {
    /// Reads from under `base`. A query string on it is sent with every request.
    pub fn new(base: &str) -> Self {
        let (base, query) = split_query(base);
        #[allow(
            deprecated,
            reason = "ring has no post-quantum key exchange, but builds with a C compiler alone"
        )]
        let tls = TlsConfig::builder()
            .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
        let config = Agent::config_builder()
            .http_status_as_error(false)
            .max_idle_connections(KEPT_CONNECTIONS)
            .max_idle_connections_per_host(KEPT_CONNECTIONS)
            .max_redirects(5)
            .user_agent(concat!("vastmap/", env!("CARGO_PKG_VERSION")))
            .tls_config(tls.build());
        Self {
            agent: config.build().into(),
            base: format!(
                "{}/",
                escape(base.trim_end_matches('/'), |byte| byte.is_ascii_graphic())
            ),
            query: query.to_owned(),
            headers: Vec::new(),
            timeout: Duration::from_secs(15),
            versions: Mutex::default(),
        }
    }

    /// Sends a header with every request. `Authorization` and `Cookie` do not follow a redirect.
    #[must_use]
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Sets the time that one request may take, body included. The default is 15 s.
    #[must_use]
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// The store around a URL's last path segment, and that segment.
    pub(super) fn around(url: &str) -> Result<(Store, String)> {
        let (path, query) = split_query(url);
        let (base, name) = match path.rsplit_once('/') {
            Some((base, name)) if !base.ends_with('/') => (base, name),
            _ => (path, ""),
        };
        let http = Self::new(&format!("{base}{query}"));
        let prefix = http.base.clone();
        Ok((Store::new(http, prefix), unescape(name)))
    }

    fn get(&self, name: &str, range: Option<&Range<u64>>) -> Result<Response<Body>> {
        let url = format!(
            "{}{}{}",
            self.base,
            escape(name, |byte| byte.is_ascii_alphanumeric()
                || b"/-._~".contains(&byte)),
            self.query
        );
        let mut request = self
            .agent
            .get(url)
            .config()
            .timeout_global(Some(self.timeout))
            .build();
        for (name, value) in &self.headers {
            request = request.header(name, value);
        }
        if let Some(range) = range {
            request = request.header("Range", format!("bytes={}-{}", range.start, range.end - 1));
        }
        let response = request.call().map_err(request_error)?;
        let status = response.status();
        let (kind, remedy) = match status.as_u16() {
            200 | 206 => return Ok(response),
            416 if range.is_some() => return Ok(response),
            204 | 404 | 410 => (ErrorKind::NotFound, "check the URL"),
            408 | 425 | 429 | 500..=599 => (ErrorKind::Unavailable, "try again later"),
            _ => (ErrorKind::Refused, "check the URL and the request headers"),
        };
        let mut error = Error::new(kind, format!("the server answered {status}; {remedy}"));
        if let Some(delay) = header(&response, "retry-after").and_then(retry_after) {
            error = error.with_retry_after(delay);
        }
        // Reading the error page lets the connection be used again.
        let _ = body(response, 1 << 16);
        Err(error)
    }

    fn check_version(&self, name: &str, version: &str) -> Result<()> {
        let mut versions = self.versions.lock().unwrap_or_else(PoisonError::into_inner);
        if versions
            .entry(name.to_owned())
            .or_insert_with(|| version.to_owned())
            == version
        {
            return Ok(());
        }
        Err(replaced())
    }
}

impl Transport for Http {
    fn read(&self, name: &str, range: Range<u64>) -> Result<Vec<u8>> {
        if range.is_empty() {
            return Ok(Vec::new());
        }
        let length = range.end - range.start;
        let response = self.get(name, Some(&range))?;
        let content_range = header(&response, "content-range").unwrap_or_default();
        let tag = header(&response, "etag")
            .or_else(|| header(&response, "last-modified"))
            .unwrap_or_default();
        let total = content_range.rsplit_once('/').map(|(_, total)| total);
        let total = total
            .or_else(|| header(&response, "content-length"))
            .unwrap_or_default();
        let whole_fits = range.start == 0 && total.parse().is_ok_and(|total: u64| total <= length);
        match response.status() {
            StatusCode::RANGE_NOT_SATISFIABLE => return Ok(Vec::new()),
            StatusCode::PARTIAL_CONTENT
                if content_range.starts_with(&format!("bytes {}-", range.start)) => {}
            StatusCode::OK if whole_fits => {}
            _ => {
                let remedy = "use a host that serves byte ranges, or slice to a folder";
                return Err(Error::unsupported(format!(
                    "the server ignores Range requests; {remedy}"
                )));
            }
        }
        self.check_version(name, &format!("{} {total}", tag.trim_start_matches("W/")))?;
        body(response, length)
    }

    fn read_all(&self, name: &str, most: u64) -> Result<Vec<u8>> {
        body(self.get(name, None)?, most)
    }
}

impl fmt::Debug for Http {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Http")
            .field("base", &self.base)
            .finish_non_exhaustive()
    }
}

fn replaced() -> Error {
    Error::corrupt(
        "the file was replaced on the server while it was open (its ETag changed); open the map again",
    )
}

fn header<'a>(response: &'a Response<Body>, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

fn body(response: Response<Body>, most: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    // One byte more than is kept, so that the reader meets the body's end and hands the connection back.
    match response
        .into_body()
        .into_reader()
        .take(most.saturating_add(1))
        .read_to_end(&mut bytes)
    {
        Ok(length) => bytes.truncate(most.min(length as u64) as usize),
        Err(cause) => {
            return Err(Error::new(
                ErrorKind::Unavailable,
                format!("the download broke off ({cause})"),
            ));
        }
    }
    Ok(bytes)
}

fn request_error(error: ureq::Error) -> Error {
    use ureq::Error::{BadUri, Http, RedirectFailed, Rustls, Tls, TooManyRedirects};
    match error {
        BadUri(_) | Http(_) | RedirectFailed | TooManyRedirects | Tls(_) | Rustls(_) => Error::new(
            ErrorKind::Refused,
            format!("{error}; check the URL and the request headers"),
        ),
        _ => Error::new(
            ErrorKind::Unavailable,
            format!("the server did not answer ({error}); check the connection"),
        ),
    }
}

fn retry_after(value: &str) -> Option<Duration> {
    let date = || {
        httpdate::parse_http_date(value)
            .ok()?
            .duration_since(SystemTime::now())
            .ok()
    };
    value
        .trim()
        .parse()
        .ok()
        .map(Duration::from_secs)
        .or_else(date)
}

fn split_query(url: &str) -> (&str, &str) {
    let url = url.split('#').next().unwrap_or_default();
    url.split_at(url.find('?').unwrap_or(url.len()))
}

fn escape(name: &str, is_plain: fn(u8) -> bool) -> String {
    name.bytes().fold(String::new(), |mut text, byte| {
        if is_plain(byte) {
            text.push(byte.into());
        } else {
            let _ = write!(text, "%{byte:02X}");
        }
        text
    })
}

fn unescape(segment: &str) -> String {
    let mut parts = segment.split('%');
    let mut bytes = parts.next().unwrap_or_default().as_bytes().to_vec();
    for part in parts {
        match part
            .get(..2)
            .and_then(|hex| u8::from_str_radix(hex, 16).ok())
        {
            Some(byte) => bytes.extend([byte].into_iter().chain(part.bytes().skip(2))),
            None => bytes.extend([b'%'].into_iter().chain(part.bytes())),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
