//! One server's connections, outside a browser.

mod connection;
mod failure;
mod forward;
mod gate;
mod proxy;
mod watch;

use std::io::Read;
use std::sync::{Arc, OnceLock};
use std::time::{Instant, SystemTime};

use ureq::http::{Response, Uri};
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::{ConnectProxyConnector, Connector, RustlsConnector};
use ureq::{Agent, Body, Proxy};

use self::connection::Dialler;
use self::failure::explain;
use self::forward::Forwarder;
use self::gate::{Gate, cancelled};
use self::watch::Halt;
use super::answer::Answer;
use super::request::Request;
use super::url::{bad_url, origin_of, redirected};
use crate::base::cancel::Cancel;
use crate::base::error::{Error, ErrorKind, Result};
use crate::io::Caching;

/// As many as the streamer reads at once.
const KEPT_CONNECTIONS: usize = 64;
/// Each connection has one for each way, and two more for TLS. It bounds the headers too.
const BUFFER_BYTES: usize = 32 << 10;
const MOST_REDIRECTS: u32 = 5;
/// A request that a crowded server turns away goes again at once, in case that was chance, and then once more with
/// fewer others.
const MOST_REFUSALS: u32 = 3;

pub(super) struct Server {
    direct: Agent,
    /// Through the proxy for HTTPS, if there is one.
    tunnelled: OnceLock<Agent>,
    /// To the proxy for plain HTTP, if there is one.
    forwarded: OnceLock<Agent>,
    gate: Arc<Gate>,
}

/// Only a page has an address to go by.
pub(super) fn resolve(url: &str) -> String {
    url.to_owned()
}

impl Server {
    pub(super) fn new() -> Self {
        let gate = Arc::<Gate>::default();
        Self {
            direct: agent(&gate, None, Forwarder::Off),
            tunnelled: OnceLock::new(),
            forwarded: OnceLock::new(),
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

    /// Redirects are followed here, since ureq would send all but two of the game's headers wherever they lead.
    fn ask(&self, request: &Request) -> Result<Answer> {
        let began = Instant::now();
        let mut url = request.url.clone();
        for _ in 0..=MOST_REDIRECTS {
            let response = self.send(&url, request)?;
            let location = response
                .headers()
                .get("location")
                .filter(|_| response.status().is_redirection());
            let Some(location) = location else {
                if !response.status().is_server_error() {
                    self.gate.note_served(began, began.elapsed());
                }
                return read(response, request.most);
            };
            url = redirected(&url, &String::from_utf8_lossy(location.as_bytes()))?;
            read(response, 0)?;
        }
        Err(Error::refused(format!(
            "the server redirects more than {MOST_REDIRECTS} times; check the URL and the request headers"
        )))
    }

    fn send(&self, url: &str, request: &Request) -> Result<Response<Body>> {
        let uri: Uri = url.parse().map_err(|_| bad_url())?;
        let proxy = proxy::for_uri(&uri, |name| std::env::var(name).ok())?;
        let mut call = match &proxy {
            None => self.direct.get(uri),
            Some(chosen) if uri.scheme_str() == Some("https") => {
                let tunnel = || agent(&self.gate, Some(chosen.proxy.clone()), Forwarder::Off);
                self.tunnelled.get_or_init(tunnel).get(uri)
            }
            Some(chosen) => {
                let agent = self
                    .forwarded
                    .get_or_init(|| agent(&self.gate, None, Forwarder::On));
                forward::get(agent, &chosen.proxy, &uri)
            }
        };
        if origin_of(url) == origin_of(&request.url) {
            for (name, value) in &request.headers {
                call = call.header(name, value);
            }
        }
        if let Some(range) = request.range_header() {
            call = call
                .header("Range", range)
                .header("Accept-Encoding", "identity");
        }
        if request.caching != Caching::Allow {
            call = call.header("Cache-Control", "no-cache");
        }
        let outcome = call.call().map_err(explain);
        match proxy {
            Some(chosen) => chosen.judge(outcome),
            None => outcome,
        }
    }
}

fn agent(gate: &Arc<Gate>, tunnel: Option<Proxy>, forwarder: Forwarder) -> Agent {
    let config = Agent::config_builder()
        .http_status_as_error(false)
        .max_idle_connections(KEPT_CONNECTIONS)
        .max_idle_connections_per_host(KEPT_CONNECTIONS)
        .input_buffer_size(BUFFER_BYTES)
        .output_buffer_size(BUFFER_BYTES)
        .max_redirects(0)
        .proxy(tunnel)
        .user_agent(concat!("vastmap/", env!("CARGO_PKG_VERSION")))
        .tls_config(tls_config())
        .build();
    let connector = ConnectProxyConnector::default()
        .chain(Dialler(gate.clone()))
        .chain(RustlsConnector::default())
        .chain(forwarder);
    Agent::with_parts(config, connector, DefaultResolver::default())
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
