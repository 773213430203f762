//! The tiles of solid ground that are in memory: those that are kept, and those that searches have asked for.

use std::sync::Arc;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::changes::{Change, Edits};
use crate::edit::solid::SolidEdits;
use crate::load::{FeedId, Orders, Urgency};
use crate::stage::pages::PageCache;
use vastmap_core::base::error::Result;
use vastmap_core::grid::{Pyramid, Rect};
use vastmap_map::Map;
use vastmap_solid::bits::{Bits, SIDE, Tile};
use vastmap_solid::borders::Overview;
use vastmap_solid::mask::Mask;
use vastmap_solid::path::{Need, Store};

/// Each is a few hundred bytes, and a path wants a great many.
const MOST_LOADS: usize = 128;
/// What is kept stays for this long, and for so many updates, after it was last asked for.
const LEASE_TIME: Duration = Duration::from_secs(1);
const LEASE_UPDATES: u64 = 10;
/// What a kept tile takes besides its bits.
const SLOT_BYTES: u64 = 128;
/// A camera's view fits, however small the budget is.
const LEAST_ROOM: u64 = 4 << 20;
const SEARCH_URGENCY: Urgency = Urgency(0.0);

/// The time and the number of an update.
#[derive(Clone, Copy, Default)]
pub(super) struct Moment(Duration, u64);

pub(super) struct Tiles {
    /// The map or its canvas, by which a new version is told.
    pub(super) picture: Map,
    pub(super) grid: Pyramid,
    pub(super) wrap: [bool; 2],
    pub(super) pages: PageCache,
    pub(super) store: Arc<Store>,
    pub(super) now: Moment,
    edits: Edits,
    kept: FxHashMap<Tile, Kept>,
    /// Those of them that have not come.
    missing: FxHashMap<Tile, Urgency>,
    /// What all open tiles share.
    clear: Arc<Bits>,
    kept_bytes: u64,
    room: u64,
    /// When one last found no room.
    refused: Option<Moment>,
}

struct Kept {
    /// As it is stored, and with the edits.
    bits: Option<[Arc<Bits>; 2]>,
    asked: Moment,
}

impl Moment {
    pub(super) fn has_lapsed(self, now: Self) -> bool {
        now.1 - self.1 > LEASE_UPDATES && now.0.saturating_sub(self.0) > LEASE_TIME
    }
}

impl Kept {
    fn bytes(&self, clear: &Arc<Bits>) -> u64 {
        let owned = self.bits.as_ref().map_or(1, |[stored, edited]| {
            u64::from(!Arc::ptr_eq(stored, clear)) + u64::from(!Arc::ptr_eq(stored, edited))
        });
        SLOT_BYTES + owned * size_of::<Bits>() as u64
    }
}

impl Tiles {
    pub(super) fn new(feed: FeedId, map: &Map, picture: Map, edits: SolidEdits) -> Self {
        let size = map.pyramid().size();
        let edits = Edits::new(edits, map);
        let store = Store::new(size, 0);
        edits.tiles().for_each(|tile| store.change(tile, None));
        Self {
            picture,
            grid: Pyramid::new(size[0], size[1], SIDE as u32).unwrap_or(map.pyramid()),
            wrap: [false; 2],
            pages: PageCache::new(feed, map, MOST_LOADS),
            store: store.into(),
            now: Moment::default(),
            edits,
            kept: FxHashMap::default(),
            missing: FxHashMap::default(),
            clear: Bits::CLEAR.into(),
            kept_bytes: 0,
            room: LEAST_ROOM,
            refused: None,
        }
    }

    pub(super) fn with_mask<R>(&self, read: impl FnOnce(Mask<'_>) -> R) -> R {
        // Rows mostly go on in the tile of the last.
        let last = std::cell::Cell::new(None);
        let find = |tile: Tile| match last.get() {
            Some((known, bits)) if known == tile => bits,
            _ => {
                let bits = self
                    .kept
                    .get(&tile)
                    .and_then(|kept| Some(&*kept.bits.as_ref()?[1]));
                last.set(Some((tile, bits)));
                bits
            }
        };
        read(Mask {
            size: self.grid.size(),
            wrap: self.wrap,
            tile: &find,
        })
    }

    /// Returns the share of an area that needs no more waiting for.
    pub(super) fn keep(&mut self, area: Rect, urgency: Urgency) -> f64 {
        let range = self.grid.under(area, 0, self.wrap);
        let (mut settled, mut all) = (0, 0);
        // One that is larger than any room is not gone through.
        for id in range.iter().take((self.room / SLOT_BYTES) as usize + 1) {
            settled += u32::from(self.keep_tile([id.column, id.row], urgency));
            all += 1;
        }
        if settled == all {
            1.0
        } else {
            f64::from(settled) / f64::from(all)
        }
    }

    pub(super) fn is_loaded(&self, area: Rect) -> bool {
        self.grid.under(area, 0, self.wrap).iter().all(|id| {
            self.kept
                .get(&[id.column, id.row])
                .is_some_and(|kept| kept.bits.is_some())
        })
    }

    /// Whether each tile of an area is loaded, or has failed for good.
    pub(super) fn is_settled(&self, area: Rect) -> bool {
        let mut tiles = self
            .grid
            .under(area, 0, self.wrap)
            .iter()
            .map(|id| [id.column, id.row]);
        tiles.all(|tile| self.kept.contains_key(&tile) && !self.is_coming(tile))
    }

    pub(super) fn is_short(&self) -> bool {
        self.refused
            .is_some_and(|refused| !refused.has_lapsed(self.now))
    }

    pub(super) fn bytes(&self) -> u64 {
        self.kept_bytes + self.store.bytes() as u64 + self.pages.bytes()
    }

    pub(super) fn next_update(&self, now: Duration) -> Option<Duration> {
        let is_unordered = self
            .missing
            .keys()
            .any(|tile| !self.pages.has(Need::Tile(*tile).into()));
        is_unordered
            .then_some(Duration::ZERO)
            .or_else(|| self.pages.next_update(now))
    }

    /// Begins an update: lets go of what has lapsed, and takes what has come.
    pub(super) fn take_in(&mut self, now: Duration, room: u64) {
        let is_first = self.now.1 == 0;
        self.now = Moment(now, self.now.1 + 1);
        self.room = room.max(LEAST_ROOM);
        for (tile, kept) in self
            .kept
            .extract_if(|_, kept| !is_first && kept.asked.has_lapsed(self.now))
        {
            self.kept_bytes -= kept.bytes(&self.clear);
            self.missing.remove(&tile);
        }
        for tile in self.missing.keys().copied().collect::<Vec<_>>() {
            self.take_page(Need::Tile(tile));
        }
        self.store
            .set_room(self.room.saturating_sub(self.kept_bytes) as usize);
    }

    /// Ends an update.
    pub(super) fn request(&mut self, now: Duration) -> Orders {
        for (tile, urgency) in &self.missing {
            self.pages.want(Need::Tile(*tile).into(), *urgency);
        }
        self.pages.request(u64::MAX, now)
    }

    /// Gets something into the store. Returns whether it is there.
    pub(super) fn supply(&mut self, need: Need) -> Result<bool> {
        if self.store.has(need) {
            return Ok(true);
        }
        if let Need::Tile(tile) = need
            && let Some([_, edited]) = self.kept.get(&tile).and_then(|kept| kept.bits.as_ref())
        {
            self.store.put_tile(tile, edited.clone());
            return Ok(true);
        }
        if self.take_page(need) {
            return self.supply(need);
        }
        self.pages.want(need.into(), SEARCH_URGENCY);
        self.pages
            .loss(need.into())
            .map_or(Ok(false), |error| Err(error.clone()))
    }

    /// Gets the overviews at an area's corners, so that the first path there waits for no read.
    pub(super) fn prepare_paths(&mut self, area: Rect) {
        let size = self.grid.size();
        for corner in area.grown(SIDE as f64).corners() {
            let tile = [0, 1].map(|axis| (corner[axis] as u32).min(size[axis] - 1) / SIDE as u32);
            // A failure has been reported when it came.
            let _ = self.supply(Need::Overview(Overview::of(tile)));
        }
    }

    /// Takes up a canvas's edits as they are now.
    pub(super) fn follow(&mut self, edits: SolidEdits) -> Option<Change> {
        let change = self.edits.follow(edits)?;
        for &tile in &change.tiles {
            let mut edited = self
                .store
                .tile(tile)
                .filter(|_| !change.undoes)
                .map(|bits| self.edits.laid_on(&bits, tile));
            if let Some([stored, _]) = self.kept.get(&tile).and_then(|kept| kept.bits.clone()) {
                edited = Some(self.set_kept(tile, stored));
            }
            self.store.change(tile, edited);
        }
        Some(change)
    }

    fn is_coming(&self, tile: Tile) -> bool {
        self.missing.contains_key(&tile) && self.pages.loss(Need::Tile(tile).into()).is_none()
    }

    /// Returns whether it needs no more waiting for.
    fn keep_tile(&mut self, tile: Tile, urgency: Urgency) -> bool {
        if let Some(kept) = self.kept.get_mut(&tile) {
            kept.asked = self.now;
            if kept.bits.is_some() {
                return true;
            }
        } else {
            let kept = Kept {
                bits: None,
                asked: self.now,
            };
            if self.kept_bytes + kept.bytes(&self.clear) > self.room {
                // What is on its way may turn out to be open, and take no room.
                let is_final = self.missing.keys().all(|tile| !self.is_coming(*tile));
                self.refused = Some(self.now).filter(|_| is_final).or(self.refused);
                return is_final;
            }
            self.kept_bytes += kept.bytes(&self.clear);
            self.kept.insert(tile, kept);
        }
        let known = self.missing.entry(tile).or_insert(urgency);
        *known = Urgency(known.0.min(urgency.0));
        !self.is_coming(tile)
    }

    /// Returns whether it had come.
    fn take_page(&mut self, need: Need) -> bool {
        let Some(page) = self.pages.take(need.into()) else {
            return false;
        };
        match need {
            Need::Tile(tile) if self.missing.remove(&tile).is_some() => {
                drop(self.set_kept(tile, page.solid.tile(&self.clear)))
            }
            Need::Tile(tile) => self.store.put_tile(
                tile,
                self.edits.laid_on(&page.solid.tile(&self.clear), tile),
            ),
            Need::Overview(place) => self.store.put_overview(place, page.solid.overview()),
        }
        true
    }

    /// Returns it with the edits.
    fn set_kept(&mut self, tile: Tile, stored: Arc<Bits>) -> Arc<Bits> {
        let edited = self.edits.laid_on(&stored, tile);
        if let Some(kept) = self.kept.get_mut(&tile) {
            self.kept_bytes -= kept.bytes(&self.clear);
            kept.bits = Some([stored, edited.clone()]);
            self.kept_bytes += kept.bytes(&self.clear);
        }
        edited
    }
}
