//! TCP connections that wait in short spells, so that a request can be given up between two of them.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use ureq::unversioned::transport::{
    Buffers, ConnectionDetails, Connector, Either, NextTimeout, TcpConnector, Transport,
};
use ureq::{Error, Timeout};

use super::gate::{GLANCE, Gate};
use super::watch;

/// The first try at connecting has this long, and each further one twice as long as the last.
const FIRST_CONNECT: Duration = Duration::from_secs(1);

pub(super) struct Dialler(pub(super) Arc<Gate>);

pub(super) struct Connection {
    socket: Box<dyn Transport>,
    slot: Slot,
}

/// Keeps the gate's count of connections.
struct Slot {
    gate: Arc<Gate>,
    is_served: bool,
}

impl<Tunnel: Transport> Connector<Tunnel> for Dialler {
    type Out = Either<Tunnel, Connection>;

    fn connect(
        &self,
        details: &ConnectionDetails<'_>,
        tunnel: Option<Tunnel>,
    ) -> Result<Option<Self::Out>, Error> {
        // A tunnel through a proxy runs over one of these connections already.
        if let Some(tunnel) = tunnel {
            return Ok(Some(Either::A(tunnel)));
        }
        let slot = Slot::new(self.0.clone());
        let mut spell = FIRST_CONNECT.max(self.0.patience());
        loop {
            match dial(details, slot.next_spell(spell)?) {
                Err(Error::Timeout(_)) => spell = spell.saturating_mul(2),
                result => return Ok(result?.map(|socket| Either::B(Connection { socket, slot }))),
            }
        }
    }
}

fn dial(
    details: &ConnectionDetails<'_>,
    timeout: NextTimeout,
) -> Result<Option<Box<dyn Transport>>, Error> {
    let details = ConnectionDetails {
        addrs: details.addrs.clone(),
        now: (details.current_time)(),
        timeout,
        current_time: details.current_time.clone(),
        run_connector: details.run_connector.clone(),
        register_shutdown: details.register_shutdown.clone(),
        ..*details
    };
    let socket = TcpConnector::default().connect(&details, None::<()>)?;
    Ok(socket.map(|socket| Box::new(socket) as Box<dyn Transport>))
}

impl Transport for Connection {
    fn buffers(&mut self) -> &mut dyn Buffers {
        self.socket.buffers()
    }

    fn transmit_output(&mut self, amount: usize, _: NextTimeout) -> Result<(), Error> {
        // A write cannot be resumed, but a request fits in the socket's buffer and so does not wait.
        let timeout = self.slot.next_spell(Duration::MAX)?;
        self.socket.transmit_output(amount, timeout)
    }

    fn await_input(&mut self, _: NextTimeout) -> Result<bool, Error> {
        loop {
            match self.socket.await_input(self.slot.next_spell(GLANCE)?) {
                Err(Error::Timeout(_)) => {}
                Ok(true) => {
                    self.slot.note_bytes();
                    return Ok(true);
                }
                closed => return closed,
            }
        }
    }

    fn is_open(&mut self) -> bool {
        self.socket.is_open()
    }
}

impl Slot {
    fn new(gate: Arc<Gate>) -> Self {
        gate.note_connecting();
        Self {
            gate,
            is_served: false,
        }
    }

    /// How long to wait next, or an error if the request is given up.
    fn next_spell(&self, longest: Duration) -> Result<NextTimeout, Error> {
        let left = watch::time_left(|since| !self.is_served && self.gate.is_starving(since));
        let left = left.ok_or(Error::Timeout(Timeout::Global))?;
        Ok(NextTimeout {
            after: left.min(longest).into(),
            ..NextTimeout::default()
        })
    }

    fn note_bytes(&mut self) {
        watch::note_progress();
        if !std::mem::replace(&mut self.is_served, true) {
            self.gate.note_first_bytes();
        }
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.gate.note_closed(self.is_served);
    }
}

impl fmt::Debug for Dialler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Dialler")
    }
}

impl fmt::Debug for Connection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.socket.fmt(f)
    }
}
