//! The game thread's end of the background threads.

mod dispatcher;
mod mailbox;
mod pool;

use std::thread::{JoinHandle, sleep};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, TryRecvError, unbounded};

use self::dispatcher::{Dispatcher, Message};
use self::mailbox::{Slot, mailbox};
use self::pool::spawn;
use super::orders::{Orders, Workers};
use crate::load::job::Done;
use crate::load::spares::Spares;
use vastmap_core::base::error::{At, Result};
use vastmap_core::base::threads;

pub(crate) struct Threads {
    epoch: Instant,
    decoders: usize,
    spares: Spares,
    running: Option<Running>,
    /// A result that a wait took from the channel.
    early: Option<Box<Done>>,
}

struct Running {
    orders: Slot,
    messages: Sender<Message>,
    /// It holds no more than the loads that the budget let start, and closes when every thread has ended.
    results: Receiver<Done>,
    dispatcher: JoinHandle<()>,
}

impl Threads {
    pub(super) fn new(Workers { decoders, .. }: Workers, spares: Spares) -> Self {
        Self {
            epoch: Instant::now(),
            decoders,
            spares,
            running: None,
            early: None,
        }
    }

    pub(super) fn start(&mut self) -> Result<()> {
        if self.running.is_some() {
            return Ok(());
        }
        let (messages, inbox) = unbounded();
        let (orders, mailbox) = mailbox();
        let (outbox, results) = unbounded();
        let dispatcher = Dispatcher::new(
            self.epoch,
            self.decoders,
            self.spares.clone(),
            messages.clone(),
            outbox,
        );
        let dispatcher = spawn("vastmap dispatcher", move || dispatcher.run(inbox, mailbox))
            .at("starting the streamer's thread")?;
        self.running = Some(Running {
            orders,
            messages,
            results,
            dispatcher,
        });
        Ok(())
    }

    pub(super) fn now(&self) -> Duration {
        self.epoch.elapsed()
    }

    pub(super) fn submit(&self, orders: Orders) {
        if let Some(running) = &self.running
            && running.orders.post(orders)
        {
            let _ = running.messages.send(Message::Wake);
        }
    }

    pub(super) fn poll(&mut self) -> Option<Done> {
        match self.early.take() {
            Some(done) => Some(*done),
            None => self.running.as_ref()?.results.try_recv().ok(),
        }
    }

    pub(super) fn wait(&mut self, most: Duration) {
        if let Some(running) = &self.running
            && self.early.is_none()
        {
            self.early = running.results.recv_timeout(most).ok().map(Box::new);
        }
    }

    pub(super) fn shut_down(&mut self, timeout: Duration) -> bool {
        let Some(running) = self.running.take() else {
            return true;
        };
        let began = Instant::now();
        let _ = running.messages.send(Message::Stop);
        // Blocking on the channel would leave thread-local state on the host's thread, which leak checkers report.
        loop {
            match running.results.try_recv() {
                Ok(_) => {}
                Err(TryRecvError::Disconnected) => return running.dispatcher.join().is_ok(),
                Err(TryRecvError::Empty) if began.elapsed() < timeout => sleep(threads::POLL),
                Err(TryRecvError::Empty) => {
                    threads::leave(running.dispatcher);
                    return false;
                }
            }
        }
    }
}

impl Drop for Threads {
    fn drop(&mut self) {
        if let Some(running) = self.running.take() {
            let _ = running.messages.send(Message::Stop);
            threads::leave(running.dispatcher);
        }
    }
}
