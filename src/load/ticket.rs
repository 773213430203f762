//! What the game's thread and a worker both know of one load.

use std::cmp::Ordering;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::time::Duration;

use vastmap_core::base::cancel::Cancel;

/// The seconds until a tile is needed. What is in view ranks below zero.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) struct Urgency(pub(crate) f32);

impl Urgency {
    pub(crate) const TOP: Self = Self(-3.0);
    /// A canvas's tile in view, which the rest of a stamp waits for.
    pub(crate) const EDIT: Self = Self(-2.5);
    /// A coarse tile that stands in for many missing ones.
    pub(crate) const STAND_IN: Self = Self(-2.0);
    /// The first of the tiles in view. The others follow within half a second.
    pub(crate) const VISIBLE: Self = Self(-1.0);
    pub(crate) const PINNED: Self = Self(0.1);
    pub(crate) const UNWANTED: Self = Self(f32::INFINITY);

    /// For a tile in view whose state has been shown for `age`. It comes after the missing ones until it is old.
    pub(crate) fn of_refresh(age: Duration) -> Self {
        let seconds = age.as_secs_f32() + f32::EPSILON;
        Self(-1.5 * seconds / (seconds + 1.0))
    }

    pub(crate) fn is_in_view(self) -> bool {
        self.0 < 0.0
    }

    /// Orders the most urgent first.
    pub(crate) fn compare(self, other: Self) -> Ordering {
        self.0.total_cmp(&other.0)
    }
}

pub(crate) struct Ticket {
    urgency: AtomicU32,
    cancel: Cancel,
    begun: AtomicBool,
    /// Whether one side has taken the memory that is reserved for the load: a worker to use it, or the game to free it.
    claimed: AtomicBool,
}

impl Ticket {
    pub(crate) fn new(urgency: Urgency) -> Self {
        Self {
            urgency: AtomicU32::new(urgency.0.to_bits()),
            cancel: Cancel::new(),
            begun: AtomicBool::new(false),
            claimed: AtomicBool::new(false),
        }
    }

    pub(crate) fn urgency(&self) -> Urgency {
        Urgency(f32::from_bits(self.urgency.load(Relaxed)))
    }

    pub(crate) fn set_urgency(&self, urgency: Urgency) {
        self.urgency.store(urgency.0.to_bits(), Relaxed);
    }

    /// Whether the load has left the queue.
    pub(crate) fn has_begun(&self) -> bool {
        self.begun.load(Relaxed)
    }

    pub(super) fn begin(&self) {
        self.begun.store(true, Relaxed);
    }

    /// Takes the load's memory. Only the first caller gets it.
    pub(crate) fn claim(&self) -> bool {
        !self.claimed.swap(true, Relaxed)
    }

    pub(crate) fn cancel(&self) {
        self.set_urgency(Urgency::UNWANTED);
        self.cancel.cancel();
    }

    pub(super) fn flag(&self) -> &Cancel {
        &self.cancel
    }

    pub(super) fn is_cancelled(&self) -> bool {
        self.cancel.is_cancelled()
    }
}
