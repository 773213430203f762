//! One server's connections, outside a browser.

mod connection;
mod failure;
mod gate;
mod watch;

use std::io::Read;
use std::sync::Arc;
use std::time::{Instant, SystemTime};

use ureq::http::Response;
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::{ConnectProxyConnector, Connector, RustlsConnector};
use ureq::{Agent, Body};

use self::connection::Dialler;
use self::failure::explain;
use self::gate::{Gate, cancelled};
use self::watch::Halt;
use super::answer::Answer;
use super::request::Request;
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

pub(super) struct Server {
    agent: Agent,
    gate: Arc<Gate>,
}

/// Only a page has an address to go by.
pub(super) fn resolve(url: &str) -> String {
    url.to_owned()
}

impl Server {
    pub(super) fn new() -> Self {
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
    /// It blocks, so it is always ready.
    pub(super) async fn get(&self, request: Request, cancel: &Cancel) -> Result<Answer> {
        let began = Instant::now();
        let mut refusals = 0;
        loop {
            let _pass = self.gate.enter(cancel)?;
            let result = match watch::over(cancel, request.timeout, || self.ask(&request)) {
                Ok(result) => result,
                Err(Halt::Cancelled) => return Err(cancelled()),
                Err(Halt::Starved) if began.elapsed() < request.timeout => continue,
                Err(Halt::Starved | Halt::Silent) => return Err(request.timed_out()),
            };
            let is_refusal = result.as_ref().map_or_else(Error::is_passing, is_busy);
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
                && error.asks_for_pause()
            {
                self.gate.pause(error);
            }
            return result;
        }
    }

    fn ask(&self, request: &Request) -> Result<Answer> {
        let began = Instant::now();
        let mut call = self.agent.get(&request.url);
        for (name, value) in &request.headers {
            call = call.header(name, value);
        }
        if let Some(range) = request.range_header() {
            call = call
                .header("Range", range)
                .header("Accept-Encoding", "identity");
        }
        let response = call.call().map_err(explain)?;
        if !response.status().is_server_error() {
            self.gate.note_served(began, began.elapsed());
        }
        read(response, request.most)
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

fn read(response: Response<Body>, most: u64) -> Result<Answer> {
    let (head, body) = response.into_parts();
    let header = |name: &str| Some(head.headers.get(name)?.to_str().ok()?.to_owned());
    let reason = head.status.canonical_reason().unwrap_or_default();
    let mut answer = Answer::new(head.status.as_u16(), reason, header);
    let retry_date =
        header("retry-after").and_then(|value| httpdate::parse_http_date(value.trim()).ok());
    if let Some(date) = retry_date {
        answer.retry_after = date.duration_since(SystemTime::now()).ok();
    }
    // With a byte to spare, the reader meets the body's end and hands the connection back.
    let mut reader = body
        .into_reader()
        .take(answer.useful_bytes(most).saturating_add(1));
    match (
        reader.read_to_end(&mut answer.body),
        header("content-encoding").as_deref(),
    ) {
        _ if !answer.is_success() => Ok(answer),
        (Err(cause), _) => {
            let message = format!("the download broke off ({cause}); check the connection");
            Err(Error::new(ErrorKind::Unavailable, message).caused_by(cause))
        }
        (_, Some(method @ ("br" | "zstd" | "deflate"))) => Err(Error::unsupported(format!(
            "the server sends the file compressed with {method}; serve it plain or with gzip"
        ))),
        _ => Ok(answer),
    }
}

/// Whether it could mean that the server has no slot for one more request.
fn is_busy(answer: &Answer) -> bool {
    answer.status == 503 && answer.retry_after.is_none()
}
