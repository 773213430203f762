//! Plain HTTP through a proxy, which takes the whole URL in the request line.
//!
//! ureq only tunnels, and most proxies allow that to port 443 alone. So the request goes to the proxy with the URL as its
//! path, and the slash that ureq puts before a path is taken out on the way.

use base64::prelude::{BASE64_STANDARD, Engine};
use ureq::http::Uri;
use ureq::typestate::WithoutBody;
use ureq::unversioned::transport::{
    Buffers, ConnectionDetails, Connector, Either, NextTimeout, Transport,
};
use ureq::{Agent, Error, Proxy, RequestBuilder};

const START: &[u8] = b"GET /http://";
const SLASH: usize = "GET ".len();

#[derive(Debug)]
pub(super) enum Forwarder {
    Off,
    On,
}

#[derive(Debug)]
pub(super) struct Forwarding<T>(T);

pub(super) fn get(agent: &Agent, proxy: &Proxy, uri: &Uri) -> RequestBuilder<WithoutBody> {
    let authority = uri.authority().map_or("", |authority| authority.as_str());
    // ureq makes the server's `Authorization` of a login before the host.
    let (login, host) = authority.split_at(authority.rfind('@').map_or(0, |at| at + 1));
    let path = uri.path_and_query().map_or("/", |path| path.as_str());
    let scheme = proxy.uri().scheme_str().unwrap_or("http");
    let url = format!(
        "{scheme}://{login}{}:{}/http://{host}{path}",
        proxy.host(),
        proxy.port()
    );
    let call = agent.get(url).header("Host", host);
    let Some(user) = proxy.username() else {
        return call;
    };
    let credentials =
        BASE64_STANDARD.encode(format!("{user}:{}", proxy.password().unwrap_or_default()));
    call.header("Proxy-Authorization", format!("Basic {credentials}"))
}

impl<T: Transport> Connector<T> for Forwarder {
    type Out = Either<T, Forwarding<T>>;

    fn connect(
        &self,
        _: &ConnectionDetails<'_>,
        chained: Option<T>,
    ) -> Result<Option<Self::Out>, Error> {
        Ok(chained.map(|transport| match self {
            Self::Off => Either::A(transport),
            Self::On => Either::B(Forwarding(transport)),
        }))
    }
}

impl<T: Transport> Transport for Forwarding<T> {
    fn buffers(&mut self) -> &mut dyn Buffers {
        self.0.buffers()
    }

    fn transmit_output(&mut self, mut amount: usize, timeout: NextTimeout) -> Result<(), Error> {
        let output = &mut self.0.buffers().output()[..amount];
        if output.starts_with(START) {
            output.copy_within(SLASH + 1.., SLASH);
            amount -= 1;
        }
        self.0.transmit_output(amount, timeout)
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, Error> {
        self.0.await_input(timeout)
    }

    fn is_open(&mut self) -> bool {
        self.0.is_open()
    }

    fn is_tls(&self) -> bool {
        self.0.is_tls()
    }
}
