//! The HTTP(S) transport.

mod answer;
mod connection;
mod gate;
mod ranges;
mod server;
mod url;
mod watch;

use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use self::answer::Answer;
use self::ranges::Versions;
use self::server::{Request, Server};
use self::url::Base;
use super::transport::Transport;
use crate::base::cancel::Cancel;
use crate::base::error::Result;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(15);

/// Reads files under a base URL, over kept-alive connections that all maps on one server share.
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
    server: Arc<Server>,
    base: Base,
    headers: Vec<(String, String)>,
    timeout: Duration,
    versions: Versions,
}

impl Http {
    /// Reads from under `base`. A query string on it is sent with every request.
    pub fn new(base: &str) -> Self {
        let base = Base::new(base);
        Self {
            server: Server::at(base.origin()),
            base,
            headers: Vec::new(),
            timeout: DEFAULT_TIMEOUT,
            versions: Versions::default(),
        }
    }

    /// Sends a header with every request. `Authorization` and `Cookie` do not follow a redirect.
    #[must_use]
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Sets how long a request may go without receiving anything. The default is 15 s.
    #[must_use]
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// The transport around a URL's last path segment, and that segment.
    pub(super) fn around(url: &str) -> Result<(Self, String)> {
        let (base, name) = url::split_name(url)?;
        Ok((Self::new(&base), name))
    }

    /// The base URL as messages show it.
    pub(super) fn describe(&self) -> String {
        self.base.describe()
    }

    /// The same for every transport to one server, and for nothing else that is alive.
    pub(super) fn server_identity(&self) -> usize {
        Arc::as_ptr(&self.server).addr()
    }

    pub(super) fn range(&self, name: &str, range: Range<u64>, cancel: &Cancel) -> Result<Vec<u8>> {
        if range.is_empty() {
            return Ok(Vec::new());
        }
        self.versions.read(name, range, |asked, most| {
            self.get(name, asked, most, cancel)
        })
    }

    pub(super) fn start(&self, name: &str, most: u64, cancel: &Cancel) -> Result<Vec<u8>> {
        let mut bytes = self.get(name, None, most, cancel)?.body;
        bytes.truncate(usize::try_from(most).unwrap_or(usize::MAX));
        Ok(bytes)
    }

    fn get(
        &self,
        name: &str,
        range: Option<Range<u64>>,
        most: u64,
        cancel: &Cancel,
    ) -> Result<Answer> {
        self.server.get(&Request {
            url: self.base.join(name),
            headers: &self.headers,
            range,
            most,
            timeout: self.timeout,
            cancel,
        })
    }
}

impl Transport for Http {
    fn read(&self, name: &str, range: Range<u64>) -> Result<Vec<u8>> {
        self.range(name, range, &Cancel::new())
    }

    fn read_all(&self, name: &str, most: u64) -> Result<Vec<u8>> {
        self.start(name, most, &Cancel::new())
    }
}

impl fmt::Debug for Http {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Http")
            .field("base", &self.describe())
            .finish_non_exhaustive()
    }
}
