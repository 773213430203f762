//! Carries orders from the game's thread to the dispatcher.
//!
//! Waking a thread costs the game a system call, and sometimes its core. So while orders keep coming, the dispatcher
//! looks for them by itself, and is woken only for what is in view.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, unbounded};

use crate::load::executor::orders::Orders;

/// How often the dispatcher looks, and for how long after the last orders.
const ROUND: Duration = Duration::from_millis(4);
const VIGIL: Duration = Duration::from_millis(500);

pub(super) struct Slot {
    sender: Sender<Orders>,
    is_watched: Arc<AtomicBool>,
}

pub(super) struct Mailbox {
    receiver: Receiver<Orders>,
    is_watched: Arc<AtomicBool>,
    watched_until: Duration,
}

pub(super) fn mailbox() -> (Slot, Mailbox) {
    let (sender, receiver) = unbounded();
    let is_watched = Arc::<AtomicBool>::default();
    let mailbox = Mailbox {
        receiver,
        is_watched: is_watched.clone(),
        watched_until: Duration::ZERO,
    };
    (Slot { sender, is_watched }, mailbox)
}

impl Slot {
    /// Returns whether the dispatcher must be woken.
    pub(super) fn post(&self, orders: Orders) -> bool {
        let is_urgent = orders
            .jobs
            .iter()
            .any(|job| job.ticket.urgency().is_in_view());
        let _ = self.sender.send(orders);
        is_urgent || !self.is_watched.load(SeqCst)
    }
}

impl Mailbox {
    pub(super) fn collect(&mut self, now: Duration) -> Option<Orders> {
        // The flag drops before the last look, so orders that miss that look find it down.
        self.is_watched.store(now < self.watched_until, SeqCst);
        let orders = self.receiver.try_recv().ok()?;
        self.watched_until = now + VIGIL;
        Some(orders)
    }

    /// When to look again without being woken.
    pub(super) fn next_round(&self, now: Duration) -> Option<Duration> {
        self.is_watched.load(SeqCst).then_some(now + ROUND)
    }
}
