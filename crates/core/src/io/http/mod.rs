//! The HTTP(S) transport.

mod answer;
#[cfg(target_os = "unknown")]
mod browser;
#[cfg(target_os = "unknown")]
mod hosted;
#[cfg(not(target_os = "unknown"))]
mod native;
mod ranges;
mod request;
mod url;
mod versions;

use std::fmt;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

use self::answer::Answer;
#[cfg(target_os = "unknown")]
use self::browser::{Server, resolve};
#[cfg(target_os = "unknown")]
pub use self::browser::{after, pause};
#[cfg(not(target_os = "unknown"))]
use self::native::{Server, resolve};
use self::request::Request;
use self::url::Base;
use self::versions::Versions;
use super::cache::{Compartment, DownloadCache};
use super::store::{Caching, Terms};
use super::transport::Transport;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::task::finish;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(15);

/// Reads files under a base URL, over kept-alive connections that all maps on one server share. In a browser it uses
/// `fetch`, and the URL may be relative to the page.
///
/// `Map::open` takes a URL by itself; build this to send headers or change the timeout.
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
    cache: Option<DownloadCache>,
    versions: Versions,
    /// Raised once a file has come only without its hash in the URL.
    takes_no_hash: AtomicBool,
}

impl Http {
    /// Reads from under `base`. A query string on it is sent with every request.
    pub fn new(base: &str) -> Self {
        let base = Base::new(&resolve(base));
        Self {
            server: server_at(base.origin()),
            base,
            headers: Vec::new(),
            timeout: DEFAULT_TIMEOUT,
            cache: None,
            versions: Versions::default(),
            takes_no_hash: AtomicBool::new(false),
        }
    }

    /// Sends a header with every request to the base URL's origin. It follows a redirect within that, and never to another.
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

    /// Keeps its downloads here, in place of [the process's cache](crate::set_download_cache).
    #[must_use]
    pub fn cache(mut self, cache: DownloadCache) -> Self {
        self.cache = Some(cache);
        self
    }

    pub(super) fn compartment(&self) -> Option<Compartment> {
        Some(Compartment {
            cache: self.cache.clone().or_else(DownloadCache::current)?,
            origin: self.base.origin(),
        })
    }

    /// A query or a header may choose a version, or a player.
    pub(super) fn identity(&self, name: &str) -> String {
        let url = self.base.join(name, None);
        self.headers
            .iter()
            .fold(url, |all, (name, value)| all + "\n" + name + ": " + value)
    }

    /// The transport around a URL's last path segment, and that segment.
    pub(super) fn around(url: &str) -> Result<(Self, String)> {
        let (base, name) = url::split_name(&resolve(url))?;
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

    pub(super) async fn range(
        &self,
        name: &str,
        range: Range<u64>,
        terms: &Terms,
    ) -> Result<Vec<u8>> {
        if range.is_empty() {
            return Ok(Vec::new());
        }
        let get = |asked, most, caching: Option<Caching>| {
            let request = Request {
                range: asked,
                caching: caching.unwrap_or(terms.caching),
                ..self.request(self.base.join(name, None), most, terms)
            };
            self.get(request, terms)
        };
        self.versions.read(name, range, get).await
    }

    pub(super) async fn start(&self, name: &str, most: u64, terms: &Terms) -> Result<Vec<u8>> {
        let get = |hash| self.get(self.request(self.base.join(name, hash), most, terms), terms);
        let hash = terms.hash.filter(|_| !self.takes_no_hash.load(Relaxed));
        let answer = match get(hash).await {
            Err(error) if hash.is_some() && self.may_object_to_hash(&error) => get(None)
                .await
                .inspect(|_| self.takes_no_hash.store(true, Relaxed)),
            answer => answer,
        };
        let mut bytes = answer?.body;
        bytes.truncate(usize::try_from(most).unwrap_or(usize::MAX));
        Ok(bytes)
    }

    async fn get(&self, request: Request, terms: &Terms) -> Result<Answer> {
        let answer = self.server.get(request, &terms.cancel).await?;
        terms.is_secret.fetch_or(answer.is_no_store, Relaxed);
        Ok(answer)
    }

    /// A simple server takes a query for part of the file's name, and a signed URL may allow no other than its own.
    fn may_object_to_hash(&self, error: &Error) -> bool {
        error.kind() == ErrorKind::NotFound
            || (error.kind() == ErrorKind::Refused && self.base.has_query())
    }

    fn request(&self, url: String, most: u64, terms: &Terms) -> Request {
        Request {
            url,
            headers: self.headers.clone(),
            range: None,
            most,
            caching: terms.caching,
            timeout: self.timeout,
        }
    }
}

/// Every transport to one server shares its connections.
fn server_at(origin: String) -> Arc<Server> {
    static SERVERS: Mutex<Vec<(String, Weak<Server>)>> = Mutex::new(Vec::new());
    let mut servers = SERVERS.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(server) = servers
        .iter()
        .filter(|(known, _)| *known == origin)
        .find_map(|(_, server)| server.upgrade())
    {
        return server;
    }
    let server = Arc::new(Server::new());
    servers.retain(|(_, other)| other.strong_count() > 0);
    servers.push((origin, Arc::downgrade(&server)));
    server
}

impl Transport for Http {
    fn read(&self, name: &str, range: Range<u64>) -> Result<Vec<u8>> {
        finish(self.range(name, range, &Terms::default()))
    }

    fn read_all(&self, name: &str, most: u64) -> Result<Vec<u8>> {
        finish(self.start(name, most, &Terms::default()))
    }
}

impl fmt::Debug for Http {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Http")
            .field("base", &self.describe())
            .finish_non_exhaustive()
    }
}
