//! Keeps the tiles of level 0 under some regions.

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use lru::LruCache;
use rustc_hash::FxBuildHasher;

use super::ray::{self, Cast};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::image::{Image, Region};
use crate::base::text;
use crate::grid::{Pyramid, TileId, TileRange};
use crate::load::{
    Done, Executor, Failures, FeedId, Form, Job, Key, Link, Orders, Payload, Source, Spares,
    Ticket, Urgency, Workers,
};
use crate::map::{Map, Seen};

/// Short enough to notice a retry that falls due.
const POLL: Duration = Duration::from_millis(20);
const WORKERS: Workers = Workers {
    decoders: 1,
    allowance: Duration::from_millis(1),
};
const MOST_TILES: u64 = 1 << 16;

/// Answers pixel queries from level 0 of a map, exactly as it is stored: never from a coarser level, and never premultiplied.
///
/// ```
/// # use vastmap::{Canvas, Pyramid, Region, Sampler};
/// # let mask = Canvas::filled(Pyramid::new(4096, 4096, 256)?, [255; 4]).map();
/// let mut walls = Sampler::new(&mask, 4 << 20);
/// // On each frame:
/// walls.keep(Region::new(900, 900, 200, 200));
/// let is_free = walls.get(1000, 1000).is_some_and(|pixel| pixel[3] == 0);
/// # Ok::<(), vastmap::Error>(())
/// ```
pub struct Sampler {
    pyramid: Pyramid,
    source: Arc<Source>,
    seen: Seen,
    budget: u64,
    /// How many tiles the budget holds. One is left for a tile's next state.
    room: usize,
    slots: LruCache<Key, Slot, FxBuildHasher>,
    /// The slots that have pixels and a load too.
    reloading: usize,
    /// Tiles that have changed, in the order that they are loaded again.
    outdated: VecDeque<Key>,
    failures: Failures,
    executor: Executor,
    orders: Orders,
}

#[derive(Default)]
struct Slot {
    /// Once loaded. A tile without pixels has an empty picture.
    image: Option<Image>,
    load: Option<Arc<Ticket>>,
    /// Whether its tile has changed since its last load began.
    is_outdated: bool,
}

impl Sampler {
    /// A sampler that holds at most `budget` bytes of tiles, or two tiles if that is more. It loads on threads of its own.
    pub fn new(map: &Map, budget: u64) -> Self {
        let pyramid = map.pyramid();
        let source = Source::new(map, Form::Stored, Link::default());
        source.limit_reads_to(budget / 2);
        Self {
            pyramid,
            source: Arc::new(source),
            seen: map.changes().now(),
            budget,
            room: (budget / pyramid.tile_bytes() as u64).clamp(2, MOST_TILES) as usize,
            slots: LruCache::unbounded_with_hasher(FxBuildHasher),
            reloading: 0,
            outdated: VecDeque::new(),
            failures: Failures::default(),
            executor: Executor::live(WORKERS, Spares::default()),
            orders: Orders::default(),
        }
    }

    /// Asks for a region, and takes in what has been loaded or has changed. It never waits. Call it on each frame for each
    /// region that matters; when room is needed, the tiles that were asked for longest ago go.
    ///
    /// Returns whether all of the region that is on the map is loaded and up to date. Of one that is too large for the budget,
    /// the middle is kept.
    pub fn keep(&mut self, region: Region) -> bool {
        let wanted = self.pyramid.owners(0, region);
        let tiles = wanted.clone().limited_to(self.room - 1);
        self.follow_changes();
        while let Some(done) = self.executor.poll() {
            self.receive(done);
        }
        // All come first, so that none of them makes room for another.
        for tile in tiles.iter() {
            self.slots.promote(&key(tile));
        }
        tiles.iter().for_each(|tile| self.request(key(tile)));
        self.reload();
        self.send_orders();
        tiles.len() == wanted.len() && self.lacking(&tiles).next().is_none()
    }

    /// Keeps a region and blocks until it is loaded and up to date, for a tool, a server or a loading screen.
    ///
    /// # Errors
    /// When the time is up ([`Unavailable`](ErrorKind::Unavailable)), the region does not fit the budget
    /// ([`Limit`](ErrorKind::Limit)), or a tile has failed for good. Always in a browser.
    pub fn wait(&mut self, region: Region, timeout: Duration) -> Result<()> {
        let tiles = self.pyramid.owners(0, region);
        if tiles.len() >= self.room as u64 {
            let needed =
                text::bytes((tiles.len() + 1).saturating_mul(self.pyramid.tile_bytes() as u64));
            let budget = text::bytes(self.budget);
            return Err(Error::limit(format!(
                "the region needs {needed}, over the sampler's {budget}; raise that, or ask for less"
            )));
        }
        self.executor.check_waiting()?;
        self.executor.start()?;
        let deadline = self.executor.now().saturating_add(timeout);
        while !self.keep(region) {
            let left = deadline.saturating_sub(self.executor.now());
            let mut failed = self
                .lacking(&tiles)
                .filter(|key| left.is_zero() || self.failures.is_lost(*key));
            if let Some(error) = failed.find_map(|key| self.failures.error(key)) {
                return Err(error.clone());
            }
            drop(failed);
            if left.is_zero() {
                let message = format!("the region is still loading after {timeout:?}; wait longer");
                return Err(Error::new(ErrorKind::Unavailable, message));
            }
            self.executor.wait(POLL.min(left));
        }
        Ok(())
    }

    /// A pixel's RGBA, or `None` if it is off the map or not loaded. A pixel that has changed has its old value until
    /// [`keep`](Self::keep) takes in the new one.
    #[inline]
    pub fn get(&self, x: u32, y: u32) -> Option<[u8; 4]> {
        let pyramid = &self.pyramid;
        if x >= pyramid.width() || y >= pyramid.height() {
            return None;
        }
        let step = pyramid.step();
        let y = y + pyramid.padding(1) as u32;
        let image = self
            .slots
            .peek(&key(TileId::new(0, x / step, y / step)))?
            .image
            .as_ref()?;
        let [x, y] = [x, y].map(|place| (place % step + pyramid.gutter()) as usize);
        let pixel = image
            .pixels()
            .as_chunks()
            .0
            .get(y * image.width() as usize + x);
        Some(pixel.copied().unwrap_or_default())
    }

    /// Finds the first pixel from one point to another whose RGBA meets `test`. Pixel (x, y) covers x to x + 1 and y to y + 1.
    /// What is off the map is clear, and no ray slips between two pixels that meet at a corner.
    pub fn cast(
        &self,
        from: [f64; 2],
        to: [f64; 2],
        mut test: impl FnMut([u8; 4]) -> bool,
    ) -> Cast {
        for (pixel, share) in ray::pixels_along(from, to, self.pyramid.size()) {
            match self.get(pixel[0], pixel[1]) {
                None => return Cast::Unloaded(pixel),
                Some(color) if test(color) => {
                    let point = ray::point_at(from, to, share);
                    return Cast::Hit {
                        pixel,
                        color,
                        point,
                    };
                }
                Some(_) => {}
            }
        }
        Cast::Clear
    }

    /// Why one of the kept tiles did not load, if any did not. A failure that may pass is tried again while it is kept.
    pub fn failure(&self) -> Option<&Error> {
        self.failures.error(self.failures.keys().min()?)
    }

    /// Cancels every load, and waits until its threads have ended, as [a streamer's](crate::Streamer::shutdown) does.
    ///
    /// # Errors
    /// When a source has not returned within `timeout`.
    pub fn shutdown(mut self, timeout: Duration) -> Result<()> {
        self.cancel_loads();
        self.executor.shut_down(timeout)
    }

    fn cancel_loads(&self) {
        let loads = self.slots.iter().filter_map(|(_, slot)| slot.load.as_ref());
        loads.for_each(|load| load.cancel());
    }

    fn lacking(&self, tiles: &TileRange) -> impl Iterator<Item = Key> {
        let is_current =
            |slot: &Slot| slot.image.is_some() && slot.load.is_none() && !slot.is_outdated;
        tiles
            .iter()
            .map(key)
            .filter(move |key| !self.slots.peek(key).is_some_and(is_current))
    }

    fn follow_changes(&mut self) {
        for region in self
            .source
            .map
            .changes()
            .take(&mut self.seen, self.pyramid.size())
        {
            let tiles = self.pyramid.owners(0, region);
            for (key, slot) in self
                .slots
                .iter_mut()
                .filter(|(key, _)| tiles.contains(key.tile))
            {
                self.failures.forget(*key);
                if !std::mem::replace(&mut slot.is_outdated, true) {
                    self.outdated.push_back(*key);
                }
            }
        }
    }

    fn receive(
        &mut self,
        Done {
            key,
            ticket,
            result,
            ..
        }: Done,
    ) {
        let is_awaited = |slot: &&mut Slot| {
            slot.load
                .as_ref()
                .is_some_and(|load| Arc::ptr_eq(load, &ticket))
        };
        let Some(slot) = self.slots.peek_mut(&key).filter(is_awaited) else {
            return;
        };
        slot.load = None;
        self.reloading -= usize::from(slot.image.is_some());
        slot.image = match result {
            Ok(Payload::Texels(texels)) => Some(texels.into_image()),
            Ok(Payload::Empty) => Some(Image::default()),
            Err(error) => {
                self.failures
                    .note(key, error.clone(), error.is_passing(), self.executor.now());
                None
            }
        };
        if slot.image.is_some() {
            self.failures.forget(key);
        }
    }

    /// Loads a tile that has no pixels.
    fn request(&mut self, key: Key) {
        if !self.slots.contains(&key) {
            self.make_room();
            self.slots.put(key, Slot::default());
        }
        let is_allowed = self
            .failures
            .allowed_from(key, true)
            .is_some_and(|time| time <= self.executor.now());
        if is_allowed
            && self
                .slots
                .peek(&key)
                .is_some_and(|slot| slot.image.is_none() && slot.load.is_none())
        {
            self.start(key);
        }
    }

    fn make_room(&mut self) {
        if self.slots.len() + 1 >= self.room
            && let Some((key, slot)) = self.slots.pop_lru()
        {
            self.failures.forget(key);
            self.outdated.retain(|other| *other != key);
            if let Some(load) = slot.load {
                load.cancel();
                self.orders.has_cancelled = true;
                self.reloading -= usize::from(slot.image.is_some());
            }
        }
    }

    fn reload(&mut self) {
        for _ in 0..self.outdated.len() {
            let has_room = self.slots.len() + self.reloading < self.room;
            let Some(key) = self.outdated.pop_front_if(|_| has_room) else {
                return;
            };
            match self.slots.peek(&key) {
                Some(slot) if slot.is_outdated && slot.load.is_some() => {
                    self.outdated.push_back(key)
                }
                Some(slot) if slot.is_outdated => self.start(key),
                _ => {}
            }
        }
    }

    fn start(&mut self, key: Key) {
        let Some(slot) = self.slots.peek_mut(&key) else {
            return;
        };
        if let Err(error) = self.executor.start() {
            self.failures.note(key, error, true, self.executor.now());
            return;
        }
        let ticket = Arc::new(Ticket::new(Urgency::VISIBLE));
        self.orders
            .jobs
            .push(Job::new(key, self.source.clone(), ticket.clone()));
        slot.load = Some(ticket);
        slot.is_outdated = false;
        self.reloading += usize::from(slot.image.is_some());
    }

    fn send_orders(&mut self) {
        if !self.orders.is_empty() {
            self.executor.submit(std::mem::take(&mut self.orders));
        }
    }
}

#[inline]
fn key(tile: TileId) -> Key {
    Key {
        feed: FeedId(0),
        tile,
    }
}

impl Drop for Sampler {
    fn drop(&mut self) {
        self.cancel_loads();
    }
}

impl fmt::Debug for Sampler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sampler")
            .field("budget", &self.budget)
            .field("tiles", &self.slots.len())
            .finish_non_exhaustive()
    }
}
