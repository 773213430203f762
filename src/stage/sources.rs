//! Opens each source once, however many maps have it: again after a failure that may pass, a patch or a new slice.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use super::source::{Attempt, MapSource};
use vastmap_core::base::error::{Error, Result};
use vastmap_core::base::task::finish;
use vastmap_map::{FileWatch, Map, Opening};

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(4);
/// A version that has lasted this long ends the back-off. One that is found replaced sooner may come from a stale cache.
const SETTLED_AFTER: Duration = Duration::from_secs(10);
/// How often a program that draws on demand is to look for what a watcher has seen.
const WATCH_POLL: Duration = Duration::from_millis(250);

#[derive(Default)]
pub(super) struct Sources(Vec<Entry>);

pub(super) struct Entry {
    source: MapSource,
    users: usize,
    state: State,
    pause: Duration,
    /// The last version that opened. It is shown until another does.
    pub(super) map: Option<Map>,
    /// Why the last attempt failed.
    pub(super) error: Option<Error>,
    ended_at: Duration,
    watch: Option<Watch>,
}

enum State {
    Due(Duration),
    Opening(Opening),
    Idle,
}

struct Watch {
    has_changed: Arc<AtomicBool>,
    /// `None` if the source is on no disk.
    thread: Option<FileWatch>,
}

impl Sources {
    pub(super) fn acquire(&mut self, source: &MapSource, now: Duration) {
        match self.get_mut(source) {
            Some(entry) => {
                entry.users += 1;
                // The file may be there by now.
                if entry.error.is_some() {
                    entry.reopen(now);
                }
            }
            None => self.0.push(Entry::new(source, now)),
        }
    }

    pub(super) fn release(&mut self, source: &MapSource) {
        if let Some(entry) = self.get_mut(source) {
            entry.users -= 1;
        }
        self.0.retain(|entry| entry.users > 0);
    }

    pub(super) fn reopen(&mut self, source: &MapSource, now: Duration) {
        if let Some(entry) = self.get_mut(source) {
            entry.reopen(now);
        }
    }

    #[cfg(feature = "npm")]
    pub(super) fn renew(&mut self, source: &MapSource, version: Map, now: Duration) {
        if let Some(entry) = self.get_mut(source) {
            entry.end(Ok(version), now);
        }
    }

    pub(super) fn get(&self, source: &MapSource) -> &Entry {
        let entry = self.0.iter().find(|entry| entry.source == *source);
        entry.expect("a source is held for as long as a map has it")
    }

    /// With `blocks`, an opening is waited for, so that its end does not depend on a thread.
    pub(super) fn update(
        &mut self,
        is_watched: impl Fn(&MapSource) -> bool,
        blocks: bool,
        now: Duration,
    ) {
        for entry in &mut self.0 {
            entry.watch(is_watched(&entry.source) && !blocks, now);
            entry.follow_replacement(now);
            entry.advance(blocks, now);
        }
    }

    /// How long until one of them needs an update.
    pub(super) fn next_update(&self, now: Duration) -> Option<Duration> {
        let waits = self.0.iter().filter_map(|entry| match entry.state {
            State::Due(time) => Some(time.saturating_sub(now)),
            State::Opening(_) => Some(Duration::ZERO),
            State::Idle if entry.is_outdated() => Some(Duration::ZERO),
            State::Idle => entry.watch.as_ref()?.thread.as_ref().map(|_| WATCH_POLL),
        });
        waits.min()
    }

    fn get_mut(&mut self, source: &MapSource) -> Option<&mut Entry> {
        self.0.iter_mut().find(|entry| entry.source == *source)
    }
}

impl Entry {
    fn new(source: &MapSource, now: Duration) -> Self {
        let mut entry = Self {
            source: source.clone(),
            users: 1,
            state: State::Due(now),
            pause: Duration::ZERO,
            map: None,
            error: None,
            ended_at: now,
            watch: None,
        };
        entry.begin(now);
        entry
    }

    /// Whether a version is on its way that is worth waiting for.
    pub(super) fn is_coming(&self) -> bool {
        let has_failed_for_good = self.error.as_ref().is_some_and(|error| !error.is_passing());
        (self.is_busy() && !(has_failed_for_good && self.map.is_some())) || self.is_outdated()
    }

    fn is_busy(&self) -> bool {
        !matches!(self.state, State::Idle)
    }

    /// Whether what fails as replaced is about to be mended.
    pub(super) fn can_reopen(&self) -> bool {
        self.source.is_stored()
    }

    fn is_outdated(&self) -> bool {
        self.can_reopen() && self.error.is_none() && self.map.as_ref().is_some_and(Map::is_replaced)
    }

    fn reopen(&mut self, now: Duration) {
        if self.can_reopen() {
            self.state = State::Due(now);
        }
    }

    fn watch(&mut self, is_wanted: bool, now: Duration) {
        if !is_wanted {
            self.watch = None;
            return;
        }
        let watch = self.watch.get_or_insert_with(|| Watch::new(&self.source));
        if watch.has_changed.swap(false, Relaxed) {
            self.reopen(now);
        }
    }

    fn follow_replacement(&mut self, now: Duration) {
        if self.is_busy() || !self.is_outdated() {
            return;
        }
        if now - self.ended_at >= SETTLED_AFTER {
            self.pause = Duration::ZERO;
        }
        self.state = State::Due(now + self.pause);
        self.back_off();
    }

    fn advance(&mut self, blocks: bool, now: Duration) {
        if matches!(self.state, State::Due(time) if time <= now) {
            self.begin(now);
        }
        let State::Opening(opening) = &mut self.state else {
            return;
        };
        let outcome = if blocks && !cfg!(target_os = "unknown") {
            Some(finish(opening))
        } else {
            opening.take()
        };
        if let Some(outcome) = outcome {
            self.end(outcome, now);
        }
    }

    fn begin(&mut self, now: Duration) {
        match self.source.open() {
            None => self.state = State::Idle,
            Some(Ok(Attempt::Opening(opening))) => self.state = State::Opening(opening),
            Some(Ok(Attempt::Open(map))) => self.end(Ok(map), now),
            Some(Err(error)) => self.end(Err(error), now),
        }
    }

    fn end(&mut self, outcome: Result<Map>, now: Duration) {
        self.state = State::Idle;
        self.ended_at = now;
        self.error = None;
        match outcome {
            Ok(map) => self.map = Some(map),
            Err(error) => {
                // A replaced map can load no more, so its next version is looked for until it is there.
                if error.is_passing() || self.is_outdated() {
                    self.back_off();
                    self.state = State::Due(now + self.pause);
                }
                self.error = Some(self.source.explain(error));
            }
        }
    }

    fn back_off(&mut self) {
        self.pause = (2 * self.pause).clamp(FIRST_PAUSE, LONGEST_PAUSE);
    }
}

impl Watch {
    fn new(source: &MapSource) -> Self {
        let has_changed = Arc::<AtomicBool>::default();
        let flag = has_changed.clone();
        let on_change = move || {
            flag.store(true, Relaxed);
            None
        };
        let path = source.on_disk().filter(|_| !cfg!(target_os = "unknown"));
        Self {
            has_changed,
            thread: path.and_then(|path| FileWatch::new(&path, on_change).ok()),
        }
    }
}
