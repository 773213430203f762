//! One server's connections, which every transport to it shares.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::{Duration, Instant};

use ureq::Agent;
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::{ConnectProxyConnector, Connector, RustlsConnector};

use super::answer::{Answer, explain};
use super::connection::Dialler;
use super::gate::{Gate, cancelled};
use super::watch::{self, Halt};
use crate::base::cancel::Cancel;
use crate::base::error::{Error, ErrorKind, Result};

/// As many as the streamer reads at once.
const KEPT_CONNECTIONS: usize = 64;
/// Each connection has one for each way, and two more for TLS. It bounds the headers too.
const BUFFER_BYTES: usize = 32 << 10;
const MOST_REDIRECTS: u32 = 5;
/// A request that a crowded server turns away goes again at once, in case that was chance, and then once more with
/// fewer others.
const MOST_REFUSALS: u32 = 3;

static SERVERS: Mutex<BTreeMap<String, Weak<Server>>> = Mutex::new(BTreeMap::new());

pub(super) struct Server {
    agent: Agent,
    gate: Arc<Gate>,
}

pub(super) struct Request<'a> {
    pub(super) url: String,
    pub(super) headers: &'a [(String, String)],
    pub(super) range: Option<Range<u64>>,
    /// How much of the body is of use.
    pub(super) most: u64,
    pub(super) timeout: Duration,
    pub(super) cancel: &'a Cancel,
}

impl Server {
    pub(super) fn at(origin: String) -> Arc<Self> {
        let mut servers = SERVERS.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(server) = servers.get(&origin).and_then(Weak::upgrade) {
            return server;
        }
        let server = Arc::new(Self::new());
        servers.retain(|_, other| other.strong_count() > 0);
        servers.insert(origin, Arc::downgrade(&server));
        server
    }

    fn new() -> Self {
        let gate = Arc::<Gate>::default();
        let config = Agent::config_builder()
            .http_status_as_error(false)
            .max_idle_connections(KEPT_CONNECTIONS)
            .max_idle_connections_per_host(KEPT_CONNECTIONS)
            .input_buffer_size(BUFFER_BYTES)
            .output_buffer_size(BUFFER_BYTES)
            .max_redirects(MOST_REDIRECTS)
            .user_agent(concat!("vastmap/", env!("CARGO_PKG_VERSION")))
            .tls_config(tls_config())
            .build();
        let connector = ConnectProxyConnector::default()
            .chain(Dialler(gate.clone()))
            .chain(RustlsConnector::default());
        Self {
            agent: Agent::with_parts(config, connector, DefaultResolver::default()),
            gate,
        }
    }

    /// An answer with a part of the file or, for a range, one that says that there is no such part.
    pub(super) fn get(&self, request: &Request<'_>) -> Result<Answer> {
        let began = Instant::now();
        let mut refusals = 0;
        loop {
            let _pass = self.gate.enter(request.cancel)?;
            let result = match watch::over(request.cancel, request.timeout, || self.ask(request)) {
                Ok(result) => result,
                Err(Halt::Cancelled) => return Err(cancelled()),
                Err(Halt::Starved) if began.elapsed() < request.timeout => continue,
                Err(Halt::Starved | Halt::Silent) => return Err(silent(request.timeout)),
            };
            let is_refusal = result
                .as_ref()
                .map_or_else(Error::is_passing, Answer::is_busy);
            if is_refusal && self.gate.is_crowded() {
                refusals += 1;
                if refusals > 1 {
                    self.gate.note_turned_away();
                }
                if refusals < MOST_REFUSALS {
                    continue;
                }
            }
            let result = result?.check(request.range.is_some());
            if let Err(error) = &result
                && error.retry_after().is_some()
            {
                self.gate.pause(error);
            }
            return result;
        }
    }

    fn ask(&self, request: &Request<'_>) -> Result<Answer> {
        let began = Instant::now();
        let mut call = self.agent.get(&request.url);
        for (name, value) in request.headers {
            call = call.header(name, value);
        }
        if let Some(range) = &request.range {
            call = call
                .header("Range", format!("bytes={}-{}", range.start, range.end - 1))
                .header("Accept-Encoding", "identity");
        }
        let response = call.call().map_err(explain)?;
        if !response.status().is_server_error() {
            self.gate.note_served(began, began.elapsed());
        }
        Answer::read(response, request.most)
    }
}

/// Trusts the system's authorities, or those in `SSL_CERT_FILE`, and Mozilla's, which a bare container lacks.
fn tls_config() -> TlsConfig {
    let system = rustls_native_certs::load_native_certs().certs;
    let all = system
        .iter()
        .chain(webpki_root_certs::TLS_SERVER_ROOT_CERTS);
    let roots = all.map(|root| Certificate::from_der(root).to_owned());
    #[allow(
        deprecated,
        reason = "ring has no post-quantum key exchange, but builds with a C compiler alone"
    )]
    let provider = rustls::crypto::ring::default_provider();
    TlsConfig::builder()
        .unversioned_rustls_crypto_provider(Arc::new(provider))
        .root_certs(RootCerts::from(roots))
        .build()
}

fn silent(timeout: Duration) -> Error {
    Error::new(
        ErrorKind::Unavailable,
        format!("timed out: the server sent nothing for {timeout:?}; check the connection"),
    )
}
