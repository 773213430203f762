//! The tiles whose last load failed, and when each may be tried again.

use std::time::Duration;

use rustc_hash::FxHashMap;

use super::key::Key;
use vastmap_core::base::error::{Error, ErrorKind};

/// Waits that double from the first to the longest.
struct BackOff {
    first: Duration,
    longest: Duration,
}

const AFTER_PASSING: BackOff = BackOff {
    first: Duration::from_millis(100),
    longest: Duration::from_secs(2),
};
const AFTER_DOUBTFUL: BackOff = BackOff {
    first: Duration::from_secs(2),
    longest: Duration::from_secs(30),
};

#[derive(Clone, Copy)]
enum Retry {
    From(Duration),
    /// Only while the tile is in view.
    InViewFrom(Duration),
    Never,
}

struct Failure {
    error: Error,
    /// How often it has failed in this way before.
    repeats: u32,
    retry: Retry,
}

#[derive(Default)]
pub(crate) struct Failures(FxHashMap<Key, Failure>);

impl BackOff {
    fn after(&self, repeats: u32) -> Duration {
        (self.first * (1 << repeats.min(8))).min(self.longest)
    }
}

impl Failures {
    /// Notes a failure. Returns whether it is news: the tile's first, the one that makes it lasting, or the first to
    /// find the map replaced.
    pub(crate) fn note(&mut self, key: Key, error: Error, passing: bool, now: Duration) -> bool {
        let earlier = self.0.get(&key);
        let alike = earlier.filter(|earlier| matches!(earlier.retry, Retry::From(_)) == passing);
        let is_replaced = |error: &Error| error.kind() == ErrorKind::Replaced;
        let is_news = earlier
            .is_none_or(|earlier| is_replaced(&error) && !is_replaced(&earlier.error))
            || (alike.is_none() && !passing);
        let repeats = alike.map_or(0, |earlier| earlier.repeats.saturating_add(1));
        let retry = if passing {
            Retry::From(now.saturating_add(AFTER_PASSING.after(repeats).max(error.pause())))
        } else if error.is_doubtful() {
            Retry::InViewFrom(now.saturating_add(AFTER_DOUBTFUL.after(repeats)))
        } else {
            Retry::Never
        };
        self.0.insert(
            key,
            Failure {
                error,
                repeats,
                retry,
            },
        );
        is_news
    }

    /// When a tile may be tried; `None` is never.
    pub(crate) fn allowed_from(&self, key: Key, in_view: bool) -> Option<Duration> {
        match self.0.get(&key).map(|failure| failure.retry) {
            None => Some(Duration::ZERO),
            Some(Retry::From(time)) => Some(time),
            Some(Retry::InViewFrom(time)) => in_view.then_some(time),
            Some(Retry::Never) => None,
        }
    }

    /// Whether a tile is not worth waiting for.
    pub(crate) fn is_lost(&self, key: Key) -> bool {
        self.allowed_from(key, false).is_none()
    }

    pub(crate) fn error(&self, key: Key) -> Option<&Error> {
        self.0.get(&key).map(|failure| &failure.error)
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = Key> {
        self.0.keys().copied()
    }

    pub(crate) fn forget(&mut self, key: Key) {
        self.0.remove(&key);
    }

    pub(crate) fn retain(&mut self, keep: impl Fn(Key) -> bool) {
        self.0.retain(|key, _| keep(*key));
    }
}
