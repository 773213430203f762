//! Lets as many requests through to a server as it has slots for, in the order that they come.
//!
//! No server says how many that is. One with a fixed number of workers leaves a further connection unanswered for as
//! long as the others are kept alive, and one with a limit for each client turns it away.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::base::cancel::Cancel;
use crate::base::error::{Error, ErrorKind, Result};

/// How often a waiting request looks whether it is still wanted.
pub(super) const GLANCE: Duration = Duration::from_millis(50);
/// An answer is late after this long, and so many times the usual wait.
const LEAST_WAIT: Duration = Duration::from_millis(250);
const USUAL_WAITS: u32 = 3;
/// A limit doubles after this long, in case it was wrong. Being starved again costs a late tile, so that limit holds
/// twice as long each time, up to the second value. Being turned away costs a round trip.
const HOLD_AFTER_STARVING: [Duration; 2] = [Duration::from_secs(10), Duration::from_secs(160)];
const HOLD_AFTER_REFUSAL: Duration = Duration::from_secs(2);
/// A server that has served nothing for this long is down, not full.
const RECENTLY: Duration = Duration::from_secs(1);

struct Limit {
    requests: usize,
    since: Instant,
    hold: Duration,
}

#[derive(Default)]
struct State {
    limit: Option<Limit>,
    waiting: VecDeque<u64>,
    arrivals: u64,
    under_way: usize,
    /// The connections that the server has sent something on, and those that it has not.
    served: usize,
    unserved: usize,
    usual_wait: Duration,
    /// When the last request that was served began, and when it ended.
    last_served: Option<[Instant; 2]>,
    /// The error with which the server last asked for a pause, and how many requests had come by then.
    pause: Option<(Error, u64)>,
}

#[derive(Default)]
pub(super) struct Gate {
    state: Mutex<State>,
    changed: Condvar,
}

/// One request's place, until it is dropped.
pub(super) struct Pass<'a>(&'a Gate);

impl Gate {
    pub(super) fn enter(&self, cancel: &Cancel) -> Result<Pass<'_>> {
        let mut state = self.lock();
        let number = state.arrivals;
        state.arrivals += 1;
        state.waiting.push_back(number);
        let outcome = loop {
            if cancel.is_cancelled() {
                break Err(cancelled());
            }
            if let Some((error, _)) = state.pause.as_ref().filter(|(_, came)| number < *came) {
                break Err(error.clone());
            }
            if state.waiting.front() == Some(&number) && state.has_room() {
                state.under_way += 1;
                break Ok(Pass(self));
            }
            let woken = self.changed.wait_timeout(state, GLANCE);
            state = woken.unwrap_or_else(PoisonError::into_inner).0;
        };
        state.waiting.retain(|other| *other != number);
        self.changed.notify_all();
        outcome
    }

    /// How long an answer may take before it is late.
    pub(super) fn patience(&self) -> Duration {
        self.lock().patience()
    }

    pub(super) fn note_served(&self, began: Instant, wait: Duration) {
        let mut state = self.lock();
        let latest = state
            .last_served
            .map_or(began, |[other, _]| other.max(began));
        state.usual_wait = match state.last_served {
            Some(_) => (7 * state.usual_wait + wait) / 8,
            None => wait,
        };
        state.last_served = Some([latest, Instant::now()]);
    }

    /// Hands a server's wish for a pause to the requests that are waiting.
    pub(super) fn pause(&self, error: &Error) {
        let mut state = self.lock();
        state.pause = Some((error.clone(), state.arrivals));
        self.changed.notify_all();
    }

    /// Whether the server is working on other requests, so that one that it turned away may have been one too many.
    pub(super) fn is_crowded(&self) -> bool {
        let state = self.lock();
        let window = RECENTLY + state.patience();
        let is_up = state
            .last_served
            .is_some_and(|[_, ended]| ended.elapsed() < window);
        is_up && state.under_way > 1
    }

    /// Limits the requests to those that are under way besides the caller's.
    pub(super) fn note_turned_away(&self) {
        let mut state = self.lock();
        state.limit = Some(Limit {
            requests: state.under_way.saturating_sub(1).max(1),
            since: Instant::now(),
            hold: HOLD_AFTER_REFUSAL,
        });
    }

    /// Decides whether a request on a connection that has not been served should give that up, and if so limits the
    /// requests to the connections that are. A server that is only slow serves no later request and leaves none idle.
    pub(super) fn is_starving(&self, began: Instant) -> bool {
        let mut state = self.lock();
        let is_overtaken = state.last_served.is_some_and(|[other, _]| other > began);
        let has_idle = state.served + state.unserved > state.under_way;
        let is_late = began.elapsed() > state.patience();
        let is_starving = is_late && state.served > 0 && (is_overtaken || has_idle);
        if is_starving {
            state.limit_to_served();
        }
        is_starving
    }

    pub(super) fn note_connecting(&self) {
        self.lock().unserved += 1;
    }

    pub(super) fn note_first_bytes(&self) {
        let mut state = self.lock();
        state.unserved -= 1;
        state.served += 1;
    }

    pub(super) fn note_closed(&self, was_served: bool) {
        let mut state = self.lock();
        if was_served {
            state.served -= 1;
        } else {
            state.unserved -= 1;
        }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn patience(&self) -> Duration {
        LEAST_WAIT + USUAL_WAITS * self.usual_wait
    }

    fn has_room(&self) -> bool {
        self.limit.as_ref().is_none_or(|limit| {
            let doublings = limit.since.elapsed().div_duration_f64(limit.hold).floor();
            (self.under_way as f64) < limit.requests as f64 * doublings.exp2()
        })
    }

    fn limit_to_served(&mut self) {
        let [first_hold, longest_hold] = HOLD_AFTER_STARVING;
        let hold = match &self.limit {
            Some(old) if old.requests != self.served => first_hold,
            Some(old) if old.since.elapsed() < old.hold => old.hold,
            Some(old) => (2 * old.hold).clamp(first_hold, longest_hold),
            None => first_hold,
        };
        self.limit = Some(Limit {
            requests: self.served,
            since: Instant::now(),
            hold,
        });
    }
}

impl Drop for Pass<'_> {
    fn drop(&mut self) {
        self.0.lock().under_way -= 1;
        self.0.changed.notify_all();
    }
}

pub(super) fn cancelled() -> Error {
    Error::new(ErrorKind::Cancelled, "the download is no longer wanted")
}
