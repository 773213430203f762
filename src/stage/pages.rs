//! The pages of one map's objects, props or solid ground that are wanted. Each is asked for anew in every update, and goes soon after that ends.

use std::sync::Arc;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::Stage;
use super::events::StageEvent;
use crate::load::{
    Done, Failures, FeedId, Form, Job, Key, Link, Orders, Payload, Source, Ticket, Urgency,
};
use vastmap_core::base::error::{Error, ErrorKind};
use vastmap_core::grid::TileId;
use vastmap_map::Map;
use vastmap_map::parts::table::Kind;
use vastmap_map::parts::{Page, PageKey};

/// A page stays for so many updates after it was last wanted, if there is room.
const KEPT_UPDATES: u64 = 120;

pub(crate) struct PageCache {
    pub(crate) id: FeedId,
    source: Arc<Source>,
    slots: FxHashMap<PageKey, Slot>,
    failures: Failures,
    /// What a page takes is known only once it is there, so this bounds how far they can overshoot their room.
    most_loads: usize,
    update: u64,
    bytes: u64,
    /// It grows whenever a page comes or goes.
    pub(crate) version: u64,
    is_short: bool,
    is_crowded: bool,
    /// Kept between updates for its memory.
    missing: Vec<(PageKey, Urgency)>,
}

struct Slot {
    page: Option<Arc<Page>>,
    ticket: Option<Arc<Ticket>>,
    /// The cache's version once the page had come.
    since: u64,
    wanted_in: u64,
    urgency: Urgency,
}

impl PageCache {
    pub(crate) fn new(id: FeedId, map: &Map, most_loads: usize) -> Self {
        Self {
            most_loads,
            id,
            source: Arc::new(Source::new(&map.pages_part(), Form::Page, Link::default())),
            slots: FxHashMap::default(),
            failures: Failures::default(),
            update: 0,
            bytes: 0,
            version: 0,
            is_short: false,
            is_crowded: false,
            missing: Vec::new(),
        }
    }

    pub(crate) fn get(&self, key: PageKey) -> Option<&Arc<Page>> {
        self.slots.get(&key)?.page.as_ref()
    }

    /// Whether it has been asked for.
    #[cfg(feature = "solid")]
    pub(crate) fn has(&self, key: PageKey) -> bool {
        self.slots.contains_key(&key)
    }

    /// Gives a page that has come away.
    #[cfg(feature = "solid")]
    pub(crate) fn take(&mut self, key: PageKey) -> Option<Arc<Page>> {
        let page = self.slots.get_mut(&key)?.page.take()?;
        self.slots.remove(&key);
        self.bytes -= page.bytes;
        Some(page)
    }

    /// Whether a page has come after the cache had this version.
    pub(crate) fn is_newer(&self, key: PageKey, version: u64) -> bool {
        self.slots
            .get(&key)
            .is_some_and(|slot| slot.since > version)
    }

    /// Those that are loaded, with their cells.
    pub(crate) fn of_kind(&self, kind: Kind) -> impl Iterator<Item = (TileId, &Page)> {
        let slots = self.slots.iter().filter(move |(key, _)| key.kind == kind);
        slots.filter_map(|(key, slot)| Some((key.tile, slot.page.as_deref()?)))
    }

    /// Asks for a page in this update. Returns whether it is there, or is not to be waited for.
    pub(crate) fn want(&mut self, key: PageKey, urgency: Urgency) -> bool {
        let slot = self.slots.entry(key).or_insert(Slot {
            page: None,
            ticket: None,
            since: 0,
            wanted_in: self.update,
            urgency,
        });
        if std::mem::replace(&mut slot.wanted_in, self.update) != self.update
            || urgency < slot.urgency
        {
            slot.urgency = urgency;
        }
        slot.page.is_some() || (self.is_short && slot.ticket.is_none()) || self.loss(key).is_some()
    }

    /// Why a page has failed for good.
    pub(crate) fn loss(&self, key: PageKey) -> Option<&Error> {
        let key = self.key(key);
        self.failures
            .error(key)
            .filter(|_| self.failures.is_lost(key))
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Whether a page in view has found no room.
    pub(crate) fn is_short(&self) -> bool {
        self.is_short
    }

    /// Whether only the pages in view are loaded.
    pub(crate) fn is_crowded(&self) -> bool {
        self.is_crowded
    }

    /// Ends an update: lets go of what is not wanted, and orders what is, as far as there is room.
    pub(crate) fn request(&mut self, room: u64, now: Duration) -> Orders {
        let mut orders = Orders::default();
        let update = self.update;
        self.update += 1;
        if self.bytes >= room {
            self.evict(&mut orders, |slot| {
                slot.wanted_in < update || !slot.urgency.is_in_view()
            });
        } else {
            let is_crowded = self.bytes > room / 2;
            // Freeing a page is slow, so old ones go one at a time.
            let mut has_freed = false;
            self.evict(&mut orders, |slot| {
                let is_old = update - slot.wanted_in > KEPT_UPDATES;
                let expires = is_old && !std::mem::replace(&mut has_freed, true);
                slot.wanted_in < update && (is_crowded || slot.page.is_none() || expires)
            });
        }

        let mut missing = std::mem::take(&mut self.missing);
        missing.clear();
        let mut loads = 0;
        for (key, slot) in self.slots.iter().filter(|(_, slot)| slot.page.is_none()) {
            if let Some(ticket) = &slot.ticket {
                ticket.set_urgency(slot.urgency);
                loads += 1;
            } else if self
                .failures
                .allowed_from(self.key(*key), slot.urgency.is_in_view())
                .is_some_and(|time| time <= now)
            {
                missing.push((*key, slot.urgency));
            }
        }
        self.is_short =
            self.bytes >= room && missing.iter().any(|(_, urgency)| urgency.is_in_view());
        // What is only foreseen leaves half of the room to what comes into view.
        self.is_crowded = self.bytes >= room / 2;
        missing
            .retain(|(_, urgency)| self.bytes < room && (urgency.is_in_view() || !self.is_crowded));
        missing.sort_unstable_by(|a, b| a.1.compare(b.1).then(a.0.cmp(&b.0)));
        for &(key, urgency) in missing.iter().take(self.most_loads.saturating_sub(loads)) {
            let ticket = Arc::new(Ticket::new(urgency));
            orders
                .jobs
                .push(Job::new(self.key(key), self.source.clone(), ticket.clone()));
            self.slots
                .entry(key)
                .and_modify(|slot| slot.ticket = Some(ticket));
        }
        self.missing = missing;
        orders
    }

    /// Takes in a load that has ended. Returns its failure, if that is news.
    fn receive(&mut self, done: Done, now: Duration) -> Option<Error> {
        let slot = self.slots.get_mut(&PageKey::of_tile(done.key.tile))?;
        slot.ticket
            .take_if(|ticket| Arc::ptr_eq(ticket, &done.ticket))?;
        self.version += 1;
        match done.result {
            Ok(Payload::Page(page)) => {
                self.bytes += page.bytes;
                slot.page = Some(page);
                slot.since = self.version;
                self.failures.forget(done.key);
                None
            }
            Ok(_) => None,
            Err(error) => self
                .failures
                .note(done.key, error.clone(), error.is_passing(), now)
                .then_some(error),
        }
    }

    pub(crate) fn next_update(&self, now: Duration) -> Option<Duration> {
        let waits = self
            .slots
            .iter()
            .filter(|(_, slot)| slot.page.is_none())
            .filter_map(|(key, slot)| match slot.ticket {
                Some(_) => Some(Duration::ZERO),
                None => {
                    let retry = self.failures.error(self.key(*key)).and(
                        self.failures
                            .allowed_from(self.key(*key), slot.urgency.is_in_view()),
                    );
                    retry
                        .filter(|_| !self.is_short)
                        .map(|time| time.saturating_sub(now))
                }
            });
        waits.min()
    }

    /// Cancels its loads.
    pub(crate) fn abandon(mut self) -> Orders {
        let mut orders = Orders::default();
        self.evict(&mut orders, |_| true);
        orders
    }

    fn evict(&mut self, orders: &mut Orders, mut goes: impl FnMut(&Slot) -> bool) {
        for (_, slot) in self.slots.extract_if(|_, slot| goes(slot)) {
            if let Some(page) = slot.page {
                self.bytes -= page.bytes;
                self.version += 1;
            }
            if let Some(ticket) = slot.ticket {
                ticket.cancel();
                orders.has_cancelled = true;
            }
        }
    }

    fn key(&self, page: PageKey) -> Key {
        Key {
            feed: self.id,
            tile: page.to_tile(),
        }
    }
}

impl Drop for PageCache {
    fn drop(&mut self) {
        self.evict(&mut Orders::default(), |_| true);
    }
}

impl<T> Stage<T> {
    /// Takes a load that has ended, if it is of a page.
    pub(super) fn receive_page(&mut self, done: Done) -> Option<Done> {
        let mut caches = self.nodes.iter_mut().flat_map(|(id, node)| {
            let caches = node.level.pages().into_iter().chain(node.solid.pages());
            caches.map(|pages| (*id, pages))
        });
        let Some((id, pages)) = caches.find(|(_, pages)| pages.id == done.key.feed) else {
            return Some(done);
        };
        let failure = pages
            .receive(done, self.streamer.now())
            .filter(|error| error.kind() != ErrorKind::Replaced);
        self.pending
            .extend(failure.map(|error| StageEvent::Failed(id, error)));
        None
    }
}
