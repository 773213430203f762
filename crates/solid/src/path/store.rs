//! What the searches of one map share: the tiles and overviews that were loaded, and what was worked out from them.

use std::future::poll_fn;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Poll;

use lru::LruCache;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use vastmap_core::grid::{TileId, solid_keys};

use super::field::Field;
use super::jump::Jumper;
use crate::bits::{Bits, Tile, tiles_around};
use crate::borders::Overview;
use crate::erode::Clearance;

/// A search names so many things at once. The least room holds them several times over.
const MOST_NEEDS: usize = 96;
const LEAST_ROOM: usize = 4 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Need {
    Tile(Tile),
    Overview([u32; 2]),
}

impl Need {
    /// Its key among a map's blobs.
    pub fn place(self) -> TileId {
        match self {
            Self::Tile(tile) => solid_keys::of_tile(tile),
            Self::Overview(place) => solid_keys::of_overview(place),
        }
    }
}

pub struct Store {
    pub(super) size: [u32; 2],
    cache: Mutex<Cache>,
    /// Its memory is kept for the next search.
    pub(super) jumper: Mutex<Jumper>,
}

struct Cache {
    entries: LruCache<Key, Entry, FxBuildHasher>,
    bytes: usize,
    room: usize,
    clearances: FxHashSet<Clearance>,
    /// The tiles whose stored borders no longer hold.
    changed: Arc<FxHashSet<Tile>>,
    /// Those that have changed since [`Store::take_changes`].
    untold: FxHashSet<Tile>,
    /// It grows with each change.
    version: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Loaded(Need),
    Field(Tile, Clearance),
}

enum Entry {
    Tile(Arc<Bits>),
    Overview(Arc<Overview>),
    Field(Arc<Field>),
}

/// One search's way to the store.
pub(super) struct Client {
    pub(super) store: Arc<Store>,
    needs: Mutex<Vec<Need>>,
}

pub(super) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Entry {
    fn bytes(&self) -> usize {
        match self {
            Self::Tile(_) => size_of::<Bits>(),
            Self::Overview(overview) => overview.heap_bytes(),
            Self::Field(field) => field.bytes(),
        }
    }
}

impl Cache {
    fn put(&mut self, key: Key, entry: Entry) {
        self.remove(key);
        self.bytes += entry.bytes();
        self.entries.put(key, entry);
        self.trim();
    }

    fn remove(&mut self, key: Key) {
        self.bytes -= self.entries.pop(&key).map_or(0, |entry| entry.bytes());
    }

    fn trim(&mut self) {
        while self.bytes > self.room.max(LEAST_ROOM)
            && let Some((_, entry)) = self.entries.pop_lru()
        {
            self.bytes -= entry.bytes();
        }
    }

    fn tile(&mut self, tile: Tile) -> Option<Arc<Bits>> {
        match self.entries.get(&Key::Loaded(Need::Tile(tile))) {
            Some(Entry::Tile(bits)) => Some(bits.clone()),
            _ => None,
        }
    }
}

impl Store {
    /// `room` is in bytes.
    pub fn new(size: [u32; 2], room: usize) -> Self {
        let cache = Cache {
            entries: LruCache::unbounded_with_hasher(FxBuildHasher),
            bytes: 0,
            room,
            clearances: FxHashSet::default(),
            changed: Arc::default(),
            untold: FxHashSet::default(),
            version: 0,
        };
        Self {
            size,
            cache: Mutex::new(cache),
            jumper: Mutex::default(),
        }
    }

    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    pub fn room(&self) -> usize {
        locked(&self.cache).room
    }

    pub fn set_room(&self, room: usize) {
        let mut cache = locked(&self.cache);
        cache.room = room;
        cache.trim();
    }

    pub fn bytes(&self) -> usize {
        locked(&self.cache).bytes
    }

    pub fn forget_fields(&self) {
        let mut cache = locked(&self.cache);
        let keys: Vec<Key> = cache
            .entries
            .iter()
            .map(|(key, _)| *key)
            .filter(|key| matches!(key, Key::Field(..)))
            .collect();
        keys.into_iter().for_each(|key| cache.remove(key));
    }

    pub fn has(&self, need: Need) -> bool {
        locked(&self.cache).entries.contains(&Key::Loaded(need))
    }

    pub fn tile(&self, tile: Tile) -> Option<Arc<Bits>> {
        locked(&self.cache).tile(tile)
    }

    pub fn overview(&self, place: [u32; 2]) -> Option<Arc<Overview>> {
        match locked(&self.cache)
            .entries
            .get(&Key::Loaded(Need::Overview(place)))
        {
            Some(Entry::Overview(overview)) => Some(overview.clone()),
            _ => None,
        }
    }

    /// With what the game has drawn on it.
    pub fn put_tile(&self, tile: Tile, bits: Arc<Bits>) {
        locked(&self.cache).put(Key::Loaded(Need::Tile(tile)), Entry::Tile(bits));
    }

    pub fn put_overview(&self, place: [u32; 2], overview: Arc<Overview>) {
        locked(&self.cache).put(
            Key::Loaded(Need::Overview(place)),
            Entry::Overview(overview),
        );
    }

    /// Says that a tile is no longer as it was stored or put. Without its new pixels, it is asked for again.
    pub fn change(&self, tile: Tile, bits: Option<Arc<Bits>>) {
        let cache = &mut *locked(&self.cache);
        cache.version += 1;
        cache.untold.insert(tile);
        if !cache.changed.contains(&tile) {
            Arc::make_mut(&mut cache.changed).insert(tile);
        }
        for clearance in cache.clearances.clone() {
            for near in tiles_around([tile; 2], clearance.reach().min(1), self.size) {
                cache.remove(Key::Field(near, clearance));
            }
        }
        match bits {
            Some(bits) => cache.put(Key::Loaded(Need::Tile(tile)), Entry::Tile(bits)),
            None => cache.remove(Key::Loaded(Need::Tile(tile))),
        }
    }

    /// The tiles that have changed since the last call, for a copy of this store to follow.
    pub fn take_changes(&self) -> Vec<Tile> {
        locked(&self.cache).untold.drain().collect()
    }

    pub fn changed(&self) -> Arc<FxHashSet<Tile>> {
        locked(&self.cache).changed.clone()
    }
}

/// Lets whoever drives the search go on with something else.
pub(super) async fn pause() {
    let mut has_paused = false;
    poll_fn(|_| {
        if std::mem::replace(&mut has_paused, true) {
            Poll::Ready(())
        } else {
            Poll::Pending
        }
    })
    .await;
}

impl Client {
    pub(super) fn new(store: Arc<Store>) -> Self {
        Self {
            store,
            needs: Mutex::default(),
        }
    }

    pub(super) fn take_needs(&self) -> Vec<Need> {
        std::mem::take(&mut locked(&self.needs))
    }

    /// Pauses until the first of these that are missing may have come.
    async fn ask(&self, wanted: impl Iterator<Item = Need>) {
        let mut needs = Vec::new();
        for need in wanted {
            if needs.len() == MOST_NEEDS {
                break;
            }
            if !needs.contains(&need) && !self.store.has(need) {
                needs.push(need);
            }
        }
        *locked(&self.needs) = needs;
        pause().await;
    }

    /// `likely` are asked for with it, if it is missing.
    pub(super) async fn overview(&self, place: [u32; 2], likely: &[[u32; 2]]) -> Arc<Overview> {
        loop {
            if let Some(overview) = self.store.overview(place) {
                return overview;
            }
            let wanted: Vec<Need> = [&place]
                .into_iter()
                .chain(likely)
                .copied()
                .map(Need::Overview)
                .collect();
            self.ask(wanted.into_iter()).await;
        }
    }

    pub(super) async fn tiles(&self, tiles: &[Tile]) -> FxHashMap<Tile, Arc<Bits>> {
        loop {
            let found = tiles
                .iter()
                .map(|tile| Some((*tile, self.store.tile(*tile)?)))
                .collect();
            match found {
                Some(found) => return found,
                None => self.ask(tiles.iter().copied().map(Need::Tile)).await,
            }
        }
    }

    /// That of the first of these tiles. The others' pixels are asked for with it, if its own are missing.
    pub(super) async fn field(&self, tiles: &[Tile], clearance: Clearance) -> Arc<Field> {
        let (size, reach) = (self.store.size, clearance.reach().min(1));
        if let Some(Entry::Field(field)) = locked(&self.store.cache)
            .entries
            .get(&Key::Field(tiles[0], clearance))
        {
            return field.clone();
        }
        pause().await;
        loop {
            if let Some(field) = self.make_field(tiles[0], clearance) {
                return field;
            }
            let wanted: Vec<Need> = tiles
                .iter()
                .flat_map(|tile| tiles_around([*tile; 2], reach, size))
                .map(Need::Tile)
                .collect();
            self.ask(wanted.into_iter()).await;
        }
    }

    fn make_field(&self, tile: Tile, clearance: Clearance) -> Option<Arc<Field>> {
        let size = self.store.size;
        let mut around = [const { None }; 9];
        let mut cache = locked(&self.store.cache);
        for near in tiles_around([tile; 2], clearance.reach().min(1), size) {
            around[(3 * (near[1] + 1 - tile[1]) + near[0] + 1 - tile[0]) as usize] =
                Some(cache.tile(near)?);
        }
        let version = cache.version;
        drop(cache);

        let around = around
            .each_ref()
            .map(|bits| bits.as_deref().unwrap_or(&Bits::CLEAR));
        let closed = if clearance.reach() == 0 {
            around[4].clone()
        } else {
            clearance.erode(around)
        };
        let field = Arc::new(Field::new(closed, tile, size));
        let mut cache = locked(&self.store.cache);
        if cache.version == version {
            cache.clearances.insert(clearance);
            cache.put(Key::Field(tile, clearance), Entry::Field(field.clone()));
        }
        Some(field)
    }
}
