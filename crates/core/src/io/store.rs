//! The one way in which stored files are read.
//!
//! Its reads are `async`, so that a layout's reader is written once for transports that block and for those that call
//! back. A blocking one is always ready, so no runtime is involved.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::cache::Compartment;
use super::callbacks::{self, CallbackTransport};
use super::disk::Disk;
#[cfg(any(feature = "http", target_os = "unknown"))]
use super::http::Http;
use super::transport::Transport;
use super::web_page::is_web_page;
use crate::base::cancel::Cancel;
use crate::base::error::{At, Error, ErrorKind, Result};
use crate::base::location::url_of;
use crate::base::receipt::Receipt;
use crate::base::text;

/// Enough of a file to tell that it is a web page.
pub const SNIFFED_BYTES: u64 = 64;
const LITTLE_MEMORY: u64 = 4 << 20;

/// A transport whose reads are bounded and whose errors name the file.
#[derive(Clone)]
pub struct Store {
    backend: Backend,
    /// What goes before a name in a message.
    prefix: Arc<str>,
    /// Where the names lie, if that is on disk.
    disk: Option<Arc<Disk>>,
    terms: Terms,
    /// Whether its map was opened from the cache, since its server was out of reach.
    pub was_offline: bool,
}

/// How a read is to be made.
#[derive(Clone, Default)]
#[cfg_attr(
    not(any(feature = "http", target_os = "unknown")),
    allow(dead_code, reason = "only a server has caches")
)]
pub(super) struct Terms {
    pub(super) cancel: Cancel,
    pub(super) caching: Caching,
    /// The hash that a file should have. It goes into the URL, so that caches keep the file's versions apart.
    pub(super) hash: Option<u64>,
    /// Raised by an answer that says `no-store`.
    pub(super) is_secret: Arc<AtomicBool>,
}

/// What the caches between here and a server may do.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Caching {
    #[default]
    Allow,
    /// Answer only once the server has said that their copy is current.
    Revalidate,
    /// Replace their copy, which is known to be wrong.
    Reload,
}

#[derive(Clone)]
enum Backend {
    Blocking(Arc<dyn Transport>),
    Calling(Arc<dyn CallbackTransport>),
    #[cfg(any(feature = "http", target_os = "unknown"))]
    Web(Arc<Http>),
}

impl Store {
    pub fn new(transport: impl Transport, prefix: &str) -> Self {
        let backend = Backend::new(transport);
        let prefix = match &backend {
            #[cfg(any(feature = "http", target_os = "unknown"))]
            Backend::Web(http) => http.describe().into(),
            _ => prefix.into(),
        };
        Self {
            backend,
            prefix,
            disk: None,
            terms: Terms::default(),
            was_offline: false,
        }
    }

    pub fn calling(transport: impl CallbackTransport) -> Self {
        Self {
            backend: Backend::Calling(Arc::new(transport)),
            prefix: "".into(),
            disk: None,
            terms: Terms::default(),
            was_offline: false,
        }
    }

    /// The store around a path or URL, and the name of that path or URL in it.
    pub fn around(location: &Path) -> Result<(Self, String)> {
        if let Some(url) = url_of(location) {
            return Self::around_url(url);
        }
        let (disk, name) = Disk::around(location);
        let prefix = disk.folder().join("").display().to_string();
        let store = Self {
            disk: Some(Arc::new(disk.clone())),
            ..Self::new(disk, &prefix)
        };
        Ok((store, name))
    }

    #[cfg(any(feature = "http", target_os = "unknown"))]
    fn around_url(url: &str) -> Result<(Self, String)> {
        let (http, name) = Http::around(url)?;
        Ok((Self::new(http, ""), name))
    }

    #[cfg(not(any(feature = "http", target_os = "unknown")))]
    fn around_url(url: &str) -> Result<(Self, String)> {
        Err(Error::unsupported("opening a URL needs vastmap's `http` feature").at(url))
    }

    /// The same place in messages, read in another way.
    pub fn through(&self, transport: impl Transport) -> Self {
        Self {
            backend: Backend::new(transport),
            ..self.clone()
        }
    }

    /// The same place with its files looked up anew, where [`through`](Self::through) holds one open.
    pub fn by_name(&self) -> Self {
        match &self.disk {
            Some(disk) => self.through(Disk::clone(disk)),
            None => self.clone(),
        }
    }

    /// The same store, whose downloads are dropped once `cancel` is raised.
    pub fn until(&self, cancel: &Cancel) -> Self {
        let mut store = self.clone();
        store.terms.cancel = cancel.clone();
        store
    }

    pub fn caching(mut self, caching: Caching) -> Self {
        self.terms.caching = caching;
        self
    }

    /// The same store, for a whole file that should have this hash.
    pub fn expecting(mut self, hash: Option<u64>) -> Self {
        self.terms.hash = hash;
        self
    }

    /// The same store, which notes afresh whether the server forbids [keeping](Self::keep) what is read.
    pub fn watching(mut self) -> Self {
        self.terms.is_secret = Arc::default();
        self
    }

    pub(super) fn may_keep(&self) -> bool {
        !self.terms.is_secret.load(Relaxed)
    }

    pub(super) fn receipt(&self) -> &Receipt {
        self.terms.cancel.receipt()
    }

    pub(super) fn compartment(&self) -> Option<Compartment> {
        match &self.backend {
            Backend::Blocking(_) | Backend::Calling(_) => None,
            #[cfg(any(feature = "http", target_os = "unknown"))]
            Backend::Web(http) => http.compartment(),
        }
    }

    /// All that decides which file a name is.
    pub(super) fn identity(&self, name: &str) -> String {
        match &self.backend {
            Backend::Blocking(_) | Backend::Calling(_) => self.describe(name),
            #[cfg(any(feature = "http", target_os = "unknown"))]
            Backend::Web(http) => http.identity(name),
        }
    }

    /// A number that is the same for the stores on one web server.
    pub fn server(&self) -> Option<usize> {
        match &self.backend {
            Backend::Blocking(_) | Backend::Calling(_) => None,
            #[cfg(any(feature = "http", target_os = "unknown"))]
            Backend::Web(http) => Some(http.server_identity()),
        }
    }

    /// Where a name lies on disk.
    #[inline(always)]
    pub fn path(&self, name: &str) -> Option<PathBuf> {
        // Saying that a page has no disk lets its build leave out all that looks at one.
        Some(
            self.disk
                .as_ref()
                .filter(|_| !cfg!(target_os = "unknown"))?
                .path(name),
        )
    }

    pub fn describe(&self, name: &str) -> String {
        format!("{}{name}", self.prefix)
    }

    /// A whole file of at most `most` bytes.
    pub async fn file(&self, name: &str, most: u64) -> Result<Vec<u8>> {
        if !self.is_known_to_exceed(name, most) {
            let bytes = self.head(name, most + 1).await?;
            if bytes.len() as u64 <= most {
                return Ok(bytes);
            }
        }
        let most = text::bytes(most);
        let error = Error::limit(format!("the file is over {most}, too large for its kind"));
        Err(error.at(self.describe(name)))
    }

    pub async fn range(&self, name: &str, range: Range<u64>) -> Result<Vec<u8>> {
        let result = match &self.backend {
            Backend::Blocking(transport) => transport.read(name, range),
            Backend::Calling(transport) => {
                callbacks::read(&**transport, name, range, &self.terms.cancel).await
            }
            #[cfg(any(feature = "http", target_os = "unknown"))]
            Backend::Web(http) => boxed(http.range(name, range, &self.terms)).await,
        };
        result.at(format_args!("{}{name}", self.prefix))
    }

    /// The start of a file, from a server without ranges too.
    pub async fn head(&self, name: &str, most: u64) -> Result<Vec<u8>> {
        let result = match &self.backend {
            Backend::Blocking(transport) => transport.read_all(name, most),
            Backend::Calling(transport) => {
                callbacks::read(&**transport, name, 0..most, &self.terms.cancel).await
            }
            #[cfg(any(feature = "http", target_os = "unknown"))]
            Backend::Web(http) => boxed(http.start(name, most, &self.terms)).await,
        };
        let result = match result {
            Ok(bytes) => self.refuse_web_page(bytes).await,
            failure => failure,
        };
        result.at(format_args!("{}{name}", self.prefix))
    }

    pub fn list(&self, folder: &str) -> Option<Vec<String>> {
        match &self.backend {
            Backend::Blocking(transport) => transport.list(folder),
            Backend::Calling(_) => None,
            #[cfg(any(feature = "http", target_os = "unknown"))]
            Backend::Web(_) => None,
        }
    }

    /// Asking the disk is not worth its call where reading all that is allowed takes little memory, as for a tile.
    fn is_known_to_exceed(&self, name: &str, most: u64) -> bool {
        let path = (most > LITTLE_MEMORY).then(|| self.path(name)).flatten();
        path.is_some_and(|path| path.metadata().is_ok_and(|facts| facts.len() > most))
    }

    /// A login, a maintenance notice or a site's front page comes with status 200, in place of any file.
    async fn refuse_web_page(&self, bytes: Vec<u8>) -> Result<Vec<u8>> {
        if self.server().is_none() || !is_web_page(&bytes).await? {
            return Ok(bytes);
        }
        let message = "the server answered with a web page in place of the file; check the URL, or try again later";
        Err(Error::new(ErrorKind::Refused, message).doubted())
    }
}

/// Every reader's future would otherwise have its own copy of a request's code and state.
#[cfg(any(feature = "http", target_os = "unknown"))]
fn boxed<'a>(
    request: impl Future<Output = Result<Vec<u8>>> + Send + 'a,
) -> std::pin::Pin<Box<dyn Future<Output = Result<Vec<u8>>> + Send + 'a>> {
    Box::pin(request)
}

impl Backend {
    fn new(transport: impl Transport) -> Self {
        let transport = Arc::new(transport);
        #[cfg(any(feature = "http", target_os = "unknown"))]
        if let Ok(http) = (transport.clone() as Arc<dyn std::any::Any + Send + Sync>).downcast() {
            return Self::Web(http);
        }
        Self::Blocking(transport)
    }
}
