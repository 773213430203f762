//! Answers queries in map pixels, from the cached ground and the paint that lies on it.

use std::time::Duration;

use super::cache::{LeaseClock, MOST_TILES, TileCache};
use super::ray;
use crate::load::{Done, FeedId, Orders};
use vastmap_core::base::error::{Error, Result};
use vastmap_core::base::image::{Image, Region};
use vastmap_core::base::text;
use vastmap_core::grid::{Pyramid, Rect, TileId, TileRange};
use vastmap_map::Map;

/// A ray on a map that wraps, or needs no loads, could go on for minutes.
const LONGEST_RAY: usize = 1 << 20;
const LARGEST_IMAGE: u64 = 1 << 30;

pub(crate) struct PixelReader {
    pub(crate) id: FeedId,
    pyramid: Pyramid,
    /// The canvases that the map consists of, the lowest first.
    canvases: Vec<Map>,
    /// The map under those. A filled canvas has none.
    ground: Option<TileCache>,
    pub(crate) wrap: [bool; 2],
}

/// The pixel at which a ray stopped.
pub(crate) struct Stop {
    pub(crate) pixel: [u32; 2],
    /// `None` if it is not loaded.
    pub(crate) color: Option<[u8; 4]>,
    /// Where the ray enters it.
    pub(crate) point: [f64; 2],
}

impl PixelReader {
    pub(crate) fn new(id: FeedId, map: &Map, clock: LeaseClock) -> Self {
        let mut canvases = Vec::new();
        let mut ground = Some(map);
        while let Some(canvas) = ground.filter(|map| map.overlay().is_some()) {
            canvases.insert(0, canvas.clone());
            ground = canvas.ground();
        }
        Self {
            id,
            pyramid: map.pyramid(),
            canvases,
            ground: ground.map(|map| TileCache::new(id, map, clock)),
            wrap: [false; 2],
        }
    }

    pub(crate) fn tile_bytes(&self) -> u64 {
        self.pyramid.tile_bytes() as u64
    }

    /// Leases the tiles under an area. Returns whether all of them are loaded and up to date.
    pub(crate) fn keep(&mut self, area: Rect) -> bool {
        let tiles = self.tiles_under(area);
        self.ground.as_mut().is_none_or(|cache| cache.keep(&tiles))
    }

    /// `None` if the pixel is off the map or not loaded.
    #[inline]
    pub(crate) fn get(&self, [x, y]: [i64; 2]) -> Option<[u8; 4]> {
        let (x, y) = (self.onto_map(x, 0)?, self.onto_map(y, 1)?);
        let mut pixel = [[0; 4]];
        self.read_run(x, y, &mut pixel)?;
        self.paint(Region::new(x, y, 1, 1), &mut pixel);
        Some(pixel[0])
    }

    /// The first pixel from one point to another that meets `test` or is not loaded.
    pub(crate) fn cast(
        &self,
        from: [f64; 2],
        to: [f64; 2],
        mut test: impl FnMut([u8; 4]) -> bool,
    ) -> Option<Stop> {
        for (steps, (place, share)) in
            ray::pixels_along(from, to, self.pyramid.size(), self.wrap).enumerate()
        {
            let color = self.get(place).filter(|_| steps < LONGEST_RAY);
            if color.is_none_or(&mut test) {
                return Some(Stop {
                    pixel: [self.onto_map(place[0], 0)?, self.onto_map(place[1], 1)?],
                    color,
                    point: ray::point_at(from, to, share),
                });
            }
        }
        None
    }

    /// Fails if an area of whole pixels could never be [read](Self::read).
    pub(crate) fn check_size(&self, area: Rect) -> Result<()> {
        let is_finite = area
            .corners()
            .as_flattened()
            .iter()
            .all(|edge| edge.abs() < 1e15);
        let bytes = 4.0 * area.width().max(1.0) * area.height().max(1.0);
        if is_finite
            && bytes <= LARGEST_IMAGE as f64
            && self.tiles_under(area).len() <= MOST_TILES as u64
        {
            return Ok(());
        }
        let largest = text::bytes(LARGEST_IMAGE);
        Err(Error::limit(format!(
            "a region is limited to {largest} and {MOST_TILES} tiles; ask for less at once"
        )))
    }

    /// An area of whole pixels, unless some of it is not loaded. What is off the map is zeros.
    pub(crate) fn read(&self, area: Rect) -> Option<Image> {
        self.check_size(area).ok()?;
        let is_loaded = |cache: &TileCache| {
            self.tiles_under(area)
                .iter()
                .all(|tile| cache.get(tile).is_some())
        };
        if !self.ground.as_ref().is_none_or(is_loaded) {
            return None;
        }
        let mut image = Image::new(area.width() as u32, area.height() as u32);
        for row in 0..image.height() {
            if let Some(y) = self.onto_map(area.top as i64 + i64::from(row), 1) {
                self.read_row(area.left as i64, y, image.row_mut(row).as_chunks_mut().0)?;
            }
        }
        Some(image)
    }

    fn read_row(&self, left: i64, y: u32, row: &mut [[u8; 4]]) -> Option<()> {
        let step = self.pyramid.step();
        let mut done = if self.wrap[0] {
            0
        } else {
            (-left).clamp(0, row.len() as i64) as usize
        };
        while done < row.len()
            && let Some(x) = self.onto_map(left + done as i64, 0)
        {
            let in_tile = (step - x % step).min(self.pyramid.width() - x) as usize;
            let length = in_tile.min(row.len() - done);
            let run = &mut row[done..][..length];
            self.read_run(x, y, run)?;
            self.paint(Region::new(x, y, length as u32, 1), run);
            done += length;
        }
        Some(())
    }

    /// Reads the ground's pixels from (x, y) to the right, within one tile.
    #[inline]
    fn read_run(&self, x: u32, y: u32, pixels: &mut [[u8; 4]]) -> Option<()> {
        let Some(cache) = &self.ground else {
            return Some(());
        };
        let (step, gutter) = (self.pyramid.step(), self.pyramid.gutter());
        let y = y + self.pyramid.padding(1) as u32;
        let tile = cache.get(TileId::new(0, x / step, y / step))?;
        let first = (y % step + gutter) * self.pyramid.tile_size() + x % step + gutter;
        for (index, pixel) in (first as usize..).zip(pixels) {
            *pixel = tile.texel(index);
        }
        Some(())
    }

    #[inline]
    fn paint(&self, region: Region, pixels: &mut [[u8; 4]]) {
        for overlay in self.canvases.iter().filter_map(Map::overlay) {
            overlay.apply(region, pixels);
        }
    }

    #[inline]
    fn onto_map(&self, place: i64, axis: usize) -> Option<u32> {
        let side = i64::from(self.pyramid.size()[axis]);
        let place = if self.wrap[axis] {
            place.rem_euclid(side)
        } else {
            place
        };
        (0..side).contains(&place).then_some(place as u32)
    }

    fn tiles_under(&self, area: Rect) -> TileRange {
        self.pyramid.under(area, 0, self.wrap)
    }
}

/// What its driver does with it. Without a ground there is nothing to load.
impl PixelReader {
    pub(crate) fn set_clock(&mut self, clock: LeaseClock) {
        if let Some(cache) = &mut self.ground {
            cache.set_clock(clock);
        }
    }

    pub(crate) fn set_budget(&mut self, budget: u64) {
        if let Some(cache) = &mut self.ground {
            cache.set_budget(budget);
        }
    }

    /// Returns the loads to start.
    pub(crate) fn request(&mut self) -> Orders {
        let Some(cache) = &mut self.ground else {
            return Orders::default();
        };
        cache.request();
        std::mem::take(&mut cache.orders)
    }

    /// Returns the load's failure, if that is news.
    pub(crate) fn receive(&mut self, done: Done) -> Option<Error> {
        self.ground.as_mut()?.receive(done)
    }

    pub(crate) fn evict_stale(&mut self, age: Duration) {
        if let Some(cache) = &mut self.ground {
            cache.evict_stale(age);
        }
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.ground.as_ref().map_or(0, TileCache::bytes)
    }

    pub(crate) fn is_busy(&self) -> bool {
        self.ground.as_ref().is_some_and(TileCache::is_busy)
    }

    pub(crate) fn is_full(&self) -> bool {
        self.ground.as_ref().is_some_and(TileCache::is_full)
    }

    /// Whether the kept regions do not fit.
    pub(crate) fn is_short(&self) -> bool {
        self.ground.as_ref().is_some_and(TileCache::is_short)
    }

    pub(crate) fn failure(&self) -> Option<&Error> {
        self.ground.as_ref()?.failure()
    }

    /// Why a tile under an area did not load. If `is_final`, only a failure that waiting would not mend counts.
    pub(crate) fn failure_in(&self, area: Rect, is_final: bool) -> Option<&Error> {
        self.ground
            .as_ref()?
            .failure_among(&self.tiles_under(area), is_final)
    }
}
