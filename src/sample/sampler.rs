//! A sampler with an executor of its own.

use std::fmt;
use std::time::Duration;

use super::cache::LeaseClock;
use super::ray::Cast;
use super::reader::PixelReader;
use crate::load::{Executor, FeedId, Spares, Workers};
use vastmap_core::base::error::{Error, ErrorKind, Result};
use vastmap_core::base::image::{Image, Region};
use vastmap_core::base::text;
use vastmap_map::Map;

/// Short enough to notice a retry that falls due.
const POLL: Duration = Duration::from_millis(20);
const WORKERS: Workers = Workers {
    decoders: 1,
    allowance: Duration::from_millis(1),
};

/// Answers pixel queries from level 0 of a map, exactly as it is stored: never from a coarser level, and never premultiplied.
/// It has a budget and threads of its own; a [`Stage`](crate::Stage) samples its maps within its one budget.
///
/// ```
/// # use vastmap::{Canvas, Pyramid, Region, Sampler};
/// # let mask = Canvas::filled(Pyramid::new(4096, 4096, 256)?, [255; 4]).map();
/// let mut walls = Sampler::new(&mask, 16 << 20);
/// // On each frame:
/// walls.keep(Region::new(900, 900, 200, 200));
/// let is_free = walls.get(1000, 1000).is_some_and(|pixel| pixel[3] == 0);
/// # Ok::<(), vastmap::Error>(())
/// ```
pub struct Sampler {
    reader: PixelReader,
    clock: LeaseClock,
    executor: Executor,
    /// What to report when the regions do not fit, and when no thread could be started.
    over_budget: Error,
    no_thread: Option<Error>,
}

impl Sampler {
    /// A sampler that holds at most `budget` bytes of tiles, or two tiles if that is more. A tile of one value takes nothing, and
    /// one of two values a bit for each pixel.
    pub fn new(map: &Map, budget: u64) -> Self {
        let clock = LeaseClock::default();
        let mut reader = PixelReader::new(FeedId(0), map, clock);
        reader.set_budget(budget.max(2 * reader.tile_bytes()));
        let budget = text::bytes(budget);
        Self {
            reader,
            clock,
            executor: Executor::live(WORKERS, Spares::default()),
            over_budget: Error::limit(format!(
                "the kept regions do not fit the sampler's budget of {budget}; raise that, or keep less"
            )),
            no_thread: None,
        }
    }

    /// Repeats the map without end in x, in y or in both.
    pub fn set_wrap(&mut self, wrap: [bool; 2]) {
        self.reader.wrap = wrap;
    }

    /// Asks for a region, and takes in what has been loaded or has changed. It never waits. Call it on each frame for each
    /// region that matters. Returns whether all of the region that is on the map is loaded and up to date.
    ///
    /// Only a tile that has not been kept for a quarter of a second makes room for another. When the regions do not fit
    /// together, those that came first are answered, and [`failure`](Self::failure) says so.
    pub fn keep(&mut self, region: Region) -> bool {
        self.clock.tick(self.executor.now());
        self.reader.set_clock(self.clock);
        while let Some(done) = self.executor.poll() {
            self.reader.receive(done);
        }
        let is_loaded = self.reader.keep(region.into());
        if !is_loaded {
            self.request();
        }
        is_loaded
    }

    fn request(&mut self) {
        self.no_thread = self.executor.start().err();
        if self.no_thread.is_none() {
            let orders = self.reader.request();
            if !orders.is_empty() {
                self.executor.submit(orders);
            }
        }
    }

    /// Keeps a region and blocks until it is loaded and up to date, for a tool, a server or a loading screen. Any other region
    /// may make room for it.
    ///
    /// # Errors
    /// When the time is up ([`Unavailable`](ErrorKind::Unavailable)), the region does not fit the budget
    /// ([`Limit`](ErrorKind::Limit)), or a tile has failed for good. Always in a browser.
    pub fn wait(&mut self, region: Region, timeout: Duration) -> Result<()> {
        self.executor.check_waiting()?;
        let deadline = self.executor.now().saturating_add(timeout);
        self.clock.skip_lease();
        while !self.keep(region) {
            let left = deadline.saturating_sub(self.executor.now());
            let failure = self.reader.failure_in(region.into(), !left.is_zero());
            if let Some(error) = failure.or(self.no_thread.as_ref()) {
                return Err(error.clone());
            }
            if self.reader.is_full() || self.reader.is_short() {
                return Err(self.over_budget.clone());
            }
            if left.is_zero() {
                let message = format!("the region is still loading after {timeout:?}; wait longer");
                return Err(Error::new(ErrorKind::Unavailable, message));
            }
            self.executor.wait(POLL.min(left));
        }
        Ok(())
    }

    /// A pixel's RGBA, or `None` if it is off the map or not loaded. What is drawn on a canvas shows at once. A pixel of an
    /// [invalidated](Map::invalidate) region has its old value until [`keep`](Self::keep) takes in the new one.
    #[inline]
    pub fn get(&self, x: u32, y: u32) -> Option<[u8; 4]> {
        self.reader.get([x.into(), y.into()])
    }

    /// A kept region as a picture, or `None` if some of it is not loaded or it would take over 1 GiB. What is off the map is
    /// zeros.
    pub fn region(&self, region: Region) -> Option<Image> {
        self.reader.read(region.into())
    }

    /// Finds the first pixel from one point to another whose RGBA meets `test`. Pixel (x, y) covers x to x + 1 and y to y + 1.
    /// What is off the map is clear, and no ray slips between two pixels that meet at a corner. What lies more than 2²⁰ pixels
    /// along counts as not loaded.
    pub fn cast(&self, from: [f64; 2], to: [f64; 2], test: impl FnMut([u8; 4]) -> bool) -> Cast {
        let Some(stop) = self.reader.cast(from, to, test) else {
            return Cast::Clear;
        };
        match stop.color {
            Some(color) => Cast::Hit {
                pixel: stop.pixel,
                color,
                point: stop.point,
            },
            None => Cast::Unloaded(stop.pixel),
        }
    }

    /// Why one of the kept tiles is not loaded: it has failed, or the regions do not fit the budget. A failure that may pass is
    /// tried again while it is kept.
    pub fn failure(&self) -> Option<&Error> {
        let over_budget = self.reader.is_short().then_some(&self.over_budget);
        self.no_thread
            .as_ref()
            .or(self.reader.failure())
            .or(over_budget)
    }

    /// Cancels every load, and waits until its threads have ended, as [a streamer's](crate::Streamer::shutdown) does.
    ///
    /// # Errors
    /// When a source has not returned within `timeout`.
    pub fn shutdown(mut self, timeout: Duration) -> Result<()> {
        drop(self.reader);
        self.executor.shut_down(timeout)
    }
}

impl fmt::Debug for Sampler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sampler")
            .field("bytes", &self.reader.bytes())
            .finish_non_exhaustive()
    }
}
