//! What is needed (planner), fetching it (loads, workers), keeping it (cache) and what to draw (cover).

mod builder;
mod cache;
mod cover;
mod job;
mod layer;
mod loads;
mod motion;
mod planner;
mod quad;
mod report;
mod update;
mod upload;
mod wait;
mod workers;

use std::fmt;
use std::hash::{Hash, Hasher};
use std::time::{Duration, Instant};

pub use builder::StreamerBuilder;
pub use layer::LayerId;
pub use quad::{Patch, Quad};
pub use report::{Event, LayerStatus, Stats, TileState};
pub use upload::{Tile, Uploader};

use self::cache::Cache;
use self::layer::{Feed, Layer};
use self::loads::Loads;
use self::planner::{Plan, Want};
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::grid::{TileId, View};
use crate::map::Map;

/// One tile of one map.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    feed: u32,
    tile: TileId,
}

impl Hash for Key {
    /// As one word, since an update is mostly look-ups.
    fn hash<H: Hasher>(&self, state: &mut H) {
        let TileId { level, column, row } = self.tile;
        state.write_u64(
            u64::from(column)
                ^ u64::from(row) << 24
                ^ u64::from(level) << 48
                ^ u64::from(self.feed) << 53,
        );
    }
}

/// Keeps the tiles that the cameras see, and those that they are about to see, as the engine's textures `T`.
///
/// Each frame, [set the views](Self::set_view), [update](Self::update), and draw the [quads](Self::quads). Files are
/// read and decoded on background threads; textures are made and dropped on the calling one, so `T` need not be `Send`.
/// Dropping the streamer returns at once, even if a source never does.
///
/// A [`LayerId`] that was removed, or is another streamer's, is harmless: it changes nothing and has no quads.
pub struct Streamer<T> {
    options: StreamerBuilder<T>,
    clock: Clock,
    feeds: Vec<Feed>,
    feeds_made: u32,
    layers: Vec<Layer>,
    cache: Cache<T>,
    loads: Loads,
    plan: Plan,
    events: Vec<Event>,
    totals: Stats,
    /// Wanted tiles that are neither resident nor loading, and whether each is in view. Kept, like `scratch`, so that
    /// an update allocates nothing.
    missing: Vec<(Want, bool)>,
    scratch: Vec<Want>,
    /// When the first of the missing tiles may be tried again.
    retry_at: Option<Duration>,
    /// Whether the next update has to plan again.
    dirty: bool,
    trim: bool,
}

enum Clock {
    Real(Instant),
    Manual(Duration),
}

impl Clock {
    fn now(&self) -> Duration {
        match self {
            Self::Real(start) => start.elapsed(),
            Self::Manual(now) => *now,
        }
    }
}

impl<T> Default for Streamer<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Streamer<T> {
    /// A streamer with a budget of 128 MiB.
    pub fn new() -> Self {
        Self::builder().build()
    }

    /// Starts a streamer with other options.
    pub fn builder() -> StreamerBuilder<T> {
        StreamerBuilder::default()
    }

    /// Adds a layer: one map seen by one camera. Layers of the same [`Map`], or of its clones, share their tiles.
    ///
    /// # Errors
    /// When the budget cannot hold every map's top tile and one load.
    pub fn add(&mut self, map: &Map) -> Result<LayerId> {
        self.loads.start_workers()?;
        let shown = self
            .live_feeds()
            .find(|feed| feed.map == *map)
            .map(|feed| feed.id);
        check_budget(
            self.options.budget,
            self.maps().chain(shown.is_none().then_some(map)),
        )?;
        let feed = shown.unwrap_or_else(|| self.new_feed(map));
        Ok(self.push_layer(Layer::new(feed, map.pyramid())))
    }

    /// Adds a hidden layer that keeps `view` of `layer`'s map loaded, for a teleport or a cut scene. It takes the room
    /// that the shown layers leave, before prefetching does. Ask its [status](Self::status), [wait](Self::wait) for
    /// it, and [remove](Self::remove) it once it has been shown.
    pub fn preload(&mut self, layer: LayerId, view: View) -> LayerId {
        match self.layer(layer) {
            Some(layer) => self.push_layer(layer.pin(view)),
            None => layer,
        }
    }

    /// Removes a layer. The next update releases the textures of a map that has no layer left.
    pub fn remove(&mut self, layer: LayerId) {
        self.layers.retain(|kept| kept.id != layer);
        self.dirty = true;
    }

    /// Shows `map` in place of `layer`'s map, in every layer that shows that. If the grid is the same, each old tile is
    /// drawn until its new one is there, and one that has not changed keeps its texture.
    ///
    /// # Errors
    /// When the budget cannot hold every map's top tile and one load.
    pub fn reload(&mut self, layer: LayerId, map: &Map) -> Result<()> {
        let Some((old, pyramid)) = self.layer(layer).map(|layer| (layer.feed, layer.pyramid))
        else {
            return Ok(());
        };
        let others = self
            .live_feeds()
            .filter(|feed| feed.id != old)
            .map(|feed| &feed.map);
        check_budget(self.options.budget, others.chain([map]))?;
        self.loads.forget(old);
        self.dirty = true;
        if pyramid == map.pyramid() {
            self.feeds
                .iter_mut()
                .filter(|feed| feed.id == old)
                .for_each(|feed| *feed = Feed::new(old, map));
            self.cache.outdate(old);
        } else {
            let new = self.new_feed(map);
            self.layers
                .iter_mut()
                .filter(|layer| layer.feed == old)
                .for_each(|layer| layer.switch(new, map.pyramid()));
        }
        Ok(())
    }

    /// Sets what a layer's camera sees, from the next update on. A layer without a view loads only its top tile.
    pub fn set_view(&mut self, layer: LayerId, view: View) {
        self.change(layer, |layer| layer.view = view);
    }

    /// Repeats a layer's map without end in x, in y or in both.
    pub fn set_wrap(&mut self, layer: LayerId, wrap: [bool; 2]) {
        self.change(layer, |layer| layer.wrap = wrap);
    }

    /// Shifts the level that a layer's zoom asks for: 1 is a level coarser and takes a quarter of the memory, −1 is a
    /// level finer.
    pub fn set_level_bias(&mut self, layer: LayerId, bias: f64) {
        self.change(layer, |layer| {
            layer.bias = if bias.is_nan() {
                0.0
            } else {
                bias.clamp(-32.0, 32.0)
            }
        });
    }

    /// Changes the budget. The next update meets it, coarsening the views if it has to.
    ///
    /// # Errors
    /// When that cannot hold every map's top tile and one load. The budget then stays as it was.
    pub fn set_budget(&mut self, bytes: u64) -> Result<()> {
        check_budget(bytes, self.maps())?;
        self.dirty |= bytes != self.options.budget;
        self.options.budget = bytes;
        Ok(())
    }

    /// Makes the next update release every tile that no view wants.
    pub fn trim(&mut self) {
        (self.trim, self.dirty) = (true, true);
    }

    /// Takes every texture out, after a lost GPU context or before shutting down. Updates load them again.
    pub fn clear_textures(&mut self) -> Vec<T> {
        self.layers
            .iter_mut()
            .for_each(|layer| layer.pieces.clear());
        self.dirty = true;
        self.cache.clear()
    }

    /// Moves a [deterministic](StreamerBuilder::deterministic) streamer's clock on. Any other ignores it.
    pub fn advance(&mut self, time: Duration) {
        if let Clock::Manual(now) = &mut self.clock {
            *now = now.saturating_add(time);
        }
    }

    /// Each map that a layer shows, once.
    pub fn maps(&self) -> impl Iterator<Item = &Map> + Clone {
        self.live_feeds().map(|feed| &feed.map)
    }

    fn layer(&self, id: LayerId) -> Option<&Layer> {
        self.layers.iter().find(|layer| layer.id == id)
    }

    fn change(&mut self, id: LayerId, change: impl FnOnce(&mut Layer)) {
        if let Some(layer) = self.layers.iter_mut().find(|layer| layer.id == id) {
            let before = (layer.view, layer.wrap, layer.bias);
            change(layer);
            self.dirty |= before != (layer.view, layer.wrap, layer.bias);
        }
    }

    fn push_layer(&mut self, layer: Layer) -> LayerId {
        let id = layer.id;
        self.layers.push(layer);
        self.dirty = true;
        id
    }

    fn new_feed(&mut self, map: &Map) -> u32 {
        self.feeds_made += 1;
        self.feeds.push(Feed::new(self.feeds_made, map));
        self.feeds_made
    }

    fn live_feeds(&self) -> impl Iterator<Item = &Feed> + Clone {
        self.feeds
            .iter()
            .filter(|feed| self.layers.iter().any(|layer| layer.feed == feed.id))
    }
}

fn check_budget<'a>(budget: u64, maps: impl Iterator<Item = &'a Map> + Clone) -> Result<()> {
    let tiles = maps.map(|map| map.pyramid().tile_bytes() as u64);
    let least = tiles.clone().sum::<u64>() + tiles.max().unwrap_or(0);
    if budget >= least {
        return Ok(());
    }
    let (budget, rounded) = (text::bytes(budget), text::bytes(least));
    Err(Error::limit(format!(
        "a budget of {budget} cannot hold each map's top tile and one load; raise it to at least {rounded} ({least} bytes)"
    )))
}

impl<T> fmt::Debug for Streamer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Streamer")
            .field("layers", &self.layers.len())
            .field("stats", &self.stats())
            .finish_non_exhaustive()
    }
}
