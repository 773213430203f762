//! The streamer's state, and what a game sets on it.

use std::time::Duration;

use rustc_hash::FxHashMap;

use super::cover::Cover;
use super::feed::{Feed, Feeds};
use super::layer::{Camera, Layer, LayerId};
use super::loads::Loads;
use super::options::Options;
use super::planner::{Levels, Plan, Planner, Want};
use super::residency::Residency;
use super::restraint::Restraint;
use super::stats::{Event, Stats};
use crate::load::{Done, Executor, Failures, FeedId, Key, Link, LinkId, Spares, Style, Workers};
use vastmap_core::base::error::{Error, Result};
use vastmap_core::base::image::Region;
use vastmap_core::base::text;
use vastmap_core::grid::View;
use vastmap_map::Map;

/// Keeps the tiles that the cameras see, and those that they are about to see, as the engine's textures `T`.
///
/// Each frame, [set the views](Self::set_view), [update](Self::update), and draw the [quads](Self::quads). Files are
/// read and decoded on background threads; textures are made and dropped on the calling one, so `T` need not be `Send`.
/// Dropping the streamer returns at once, even if a source never does; [`shutdown`](Self::shutdown) waits.
///
/// A [`LayerId`] that was removed, or is another streamer's, is harmless: it changes nothing and has no quads.
pub struct Streamer<T> {
    pub(super) options: Options,
    pub(super) feeds: Feeds,
    pub(super) layers: Vec<Layer>,
    pub(super) levels: Levels,
    /// The tiles that come into view in a second, for each link.
    pub(super) inflows: FxHashMap<LinkId, f64>,
    pub(super) planner: Planner,
    pub(super) plan: Plan,
    /// The plan before, whose memory the next one uses.
    pub(super) old_plan: Plan,
    pub(super) residency: Residency<T>,
    pub(super) loads: Loads,
    pub(super) failures: Failures,
    pub(super) executor: Executor,
    pub(super) agenda: Agenda,
    pub(super) events: Vec<Event>,
    /// The ended loads that a stage has ordered, until it takes them.
    pub(super) for_stage: Vec<Done>,
    pub(super) totals: Stats,
}

/// What is left for the next update to do.
#[derive(Default)]
pub(super) struct Agenda {
    /// Whether everything has to be decided again.
    pub(super) is_dirty: bool,
    /// Whether a camera was moved.
    pub(super) has_moved: bool,
    /// Whether a map may have been left without a layer.
    pub(super) has_lost_layer: bool,
    pub(super) trim: bool,
    /// Wanted tiles that are neither resident nor loading, the most urgent first.
    pub(super) missing: Vec<Want>,
    /// Loads that are left to finish although they are no longer wanted, and since when.
    pub(super) finishing: Vec<(Key, Duration)>,
    /// When a failed tile may be tried again, or a coarsened layer a finer level.
    pub(super) wake_at: Option<Duration>,
    /// When a changed tile that is out of view may be loaded again.
    pub(super) refresh_at: Option<Duration>,
    /// The bytes that stuck loads held at the last update.
    pub(super) stuck_bytes: u64,
}

impl Agenda {
    pub(super) fn wake_by(&mut self, time: Duration) {
        self.wake_at = Some(self.wake_at.map_or(time, |sooner| sooner.min(time)));
    }
}

impl<T> Streamer<T> {
    pub(super) fn with_options(options: Options) -> Self {
        let spares = Spares::default();
        let executor = if options.deterministic {
            Executor::inline(spares.clone())
        } else {
            let workers = Workers {
                decoders: options.decoders,
                allowance: options.upload_time,
            };
            Executor::live(workers, spares.clone())
        };
        Self {
            options,
            feeds: Feeds::default(),
            layers: Vec::new(),
            levels: Levels::default(),
            inflows: FxHashMap::default(),
            planner: Planner::default(),
            plan: Plan::default(),
            old_plan: Plan::default(),
            residency: Residency::new(options.budget, spares),
            loads: Loads::default(),
            failures: Failures::default(),
            executor,
            agenda: Agenda::default(),
            events: Vec::new(),
            for_stage: Vec::new(),
            totals: Stats::default(),
        }
    }

    /// Adds a layer: one map seen by one camera. Layers of the same [`Map`], or of its clones, share their tiles.
    ///
    /// # Errors
    /// When the budget cannot hold every map's top tile and one load.
    pub fn add(&mut self, map: &Map) -> Result<LayerId> {
        self.add_styled(map, Style::of(map, self.options.alpha))
    }

    pub(crate) fn add_styled(&mut self, map: &Map, style: Style) -> Result<LayerId> {
        self.executor.start()?;
        let shown = self
            .live_feeds()
            .find(|feed| feed.map() == map && feed.style == style)
            .map(|feed| feed.id);
        check_budget(
            self.residency.budget,
            self.maps().chain(shown.is_none().then_some(map)),
        )?;
        let feed = shown.unwrap_or_else(|| self.feeds.open(map, style, Link::default()));
        Ok(self.push_layer(Layer::new(feed, map)))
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
        if self.layer(layer).is_some_and(|layer| !layer.is_hidden) {
            self.start_afresh();
        }
        self.layers.retain(|kept| kept.id != layer);
        self.agenda.has_lost_layer = true;
        self.agenda.is_dirty = true;
    }

    /// Shows `map` in place of `layer`'s map, in every layer that shows that. If the grid and the texture format are the
    /// same, each old tile is drawn until its new one is there, and one that has not changed keeps its texture. A layer is
    /// [sharp](crate::LayerStatus::sharp) again once all of its view is new. A map that was found
    /// [replaced](Map::is_replaced) under a player is let go at once, so that the two versions never show side by side.
    ///
    /// # Errors
    /// When the budget cannot hold every map's top tile and one load.
    pub fn reload(&mut self, layer: LayerId, map: &Map) -> Result<()> {
        self.reload_styled(layer, map, Style::of(map, self.options.alpha))
    }

    pub(crate) fn reload_styled(&mut self, layer: LayerId, map: &Map, style: Style) -> Result<()> {
        let Some(old) = self.layer(layer).map(|layer| layer.feed) else {
            return Ok(());
        };
        let others = self
            .live_feeds()
            .filter(|feed| feed.id != old)
            .map(Feed::map);
        check_budget(self.residency.budget, others.chain([map]))?;
        self.forget_loads_of(old);
        self.agenda.is_dirty = true;

        let link = self.feeds[old].link;
        let layers = self.layers.iter_mut().filter(|layer| layer.feed == old);
        let shown = self.feeds[old].map();
        let is_alike = shown.pyramid() == map.pyramid()
            && shown.texture_format() == map.texture_format()
            && shown.channels() == map.channels();
        if is_alike && self.feeds[old].style.device == style.device && !shown.is_replaced() {
            self.feeds[old] = Feed::new(old, map, style, link);
            self.residency.tiles.outdate(old);
            layers.for_each(|layer| layer.cover.is_complete = false);
        } else {
            let new = self.feeds.open(map, style, link);
            self.agenda.has_lost_layer = true;
            layers.for_each(|layer| layer.switch(new, map));
        }
        Ok(())
    }

    /// Loads the tiles over a region of `layer`'s map again, at every level, for a [`TileSource`](crate::TileSource) whose data
    /// has changed. Each old tile is drawn until its new one is there. It is [`Map::invalidate`], so the map's other streamers
    /// and samplers follow too.
    pub fn invalidate(&mut self, layer: LayerId, region: Region) {
        if let Some(layer) = self.layer(layer) {
            self.feeds[layer.feed].map().invalidate(region);
        }
    }

    /// Sets what a layer's camera sees, from the next update on. A layer without a view loads only its top tile.
    pub fn set_view(&mut self, layer: LayerId, view: View) {
        self.change(layer, |camera| camera.view = view);
    }

    /// Repeats a layer's map without end in x, in y or in both.
    pub fn set_wrap(&mut self, layer: LayerId, wrap: [bool; 2]) {
        self.change(layer, |camera| camera.wrap = wrap);
    }

    /// Shifts the level that a layer's zoom asks for: 1 is a level coarser and takes a quarter of the memory, −1 is a
    /// level finer.
    pub fn set_level_bias(&mut self, layer: LayerId, bias: f64) {
        let bias = if bias.is_nan() {
            0.0
        } else {
            bias.clamp(-32.0, 32.0)
        };
        self.change(layer, |camera| camera.bias = bias);
    }

    /// Changes the budget. The next update meets it, coarsening the views if it has to; only loads that workers have in
    /// hand keep their room until they end.
    ///
    /// # Errors
    /// When that cannot hold every map's top tile and one load. The budget then stays as it was.
    pub fn set_budget(&mut self, bytes: u64) -> Result<()> {
        check_budget(bytes, self.maps())?;
        if bytes != self.residency.budget {
            self.residency.budget = bytes;
            self.start_afresh();
        }
        Ok(())
    }

    /// Makes the next update release every tile that no view wants.
    pub fn trim(&mut self) {
        self.agenda.trim = true;
        self.agenda.is_dirty = true;
    }

    /// Takes every texture out, after a lost GPU context or before shutting down. Updates load them again.
    pub fn clear_textures(&mut self) -> Vec<T> {
        for layer in &mut self.layers {
            layer.cover = Cover::default();
        }
        self.agenda.is_dirty = true;
        self.residency.clear()
    }

    /// Cancels every load, and waits until the streamer's threads have ended: before unloading a library, or removing
    /// what a source reads. The textures are dropped; [take them out](Self::clear_textures) first if that is not enough.
    ///
    /// # Errors
    /// When a source has not returned within `timeout`. Its thread ends when it does.
    pub fn shutdown(mut self, timeout: Duration) -> Result<()> {
        self.loads.abandon();
        self.executor.shut_down(timeout)
    }

    /// Moves a [deterministic](crate::StreamerBuilder::deterministic) streamer's clock on. Any other ignores it.
    pub fn advance(&mut self, time: Duration) {
        self.executor.advance(time);
    }

    /// Each map that a layer shows, once.
    pub fn maps(&self) -> impl Iterator<Item = &Map> + Clone {
        self.live_feeds().map(Feed::map)
    }

    pub(super) fn layer(&self, id: LayerId) -> Option<&Layer> {
        Some(&self.layers[self.position(id)?])
    }

    /// The layers are in the order that they were made, as their ids are.
    pub(super) fn position(&self, id: LayerId) -> Option<usize> {
        self.layers
            .binary_search_by_key(&id.0, |layer| layer.id.0)
            .ok()
    }

    pub(super) fn is_shown(&self, feed: FeedId) -> bool {
        self.layers.iter().any(|layer| layer.feed == feed)
    }

    pub(super) fn forget_loads_of(&mut self, feed: FeedId) {
        self.loads
            .cancel_feed(feed, &mut self.residency, self.executor.now());
        self.failures.retain(|key| key.feed != feed);
        self.agenda.finishing.retain(|(key, _)| key.feed != feed);
    }

    fn change(&mut self, id: LayerId, change: impl FnOnce(&mut Camera)) {
        if let Some(position) = self.position(id) {
            let layer = &mut self.layers[position];
            let before = layer.camera;
            change(&mut layer.camera);
            self.agenda.has_moved |= before != layer.camera;
        }
    }

    fn push_layer(&mut self, layer: Layer) -> LayerId {
        self.agenda.is_dirty = true;
        self.layers.push_mut(layer).id
    }

    /// The room has changed, so what did not fit before says nothing.
    pub(super) fn start_afresh(&mut self) {
        for layer in &mut self.layers {
            layer.restraint = Restraint::default();
        }
        self.agenda.is_dirty = true;
    }

    fn live_feeds(&self) -> impl Iterator<Item = &Feed> + Clone {
        self.feeds.iter().filter(|feed| self.is_shown(feed.id))
    }
}

fn check_budget<'a>(budget: u64, maps: impl Iterator<Item = &'a Map> + Clone) -> Result<()> {
    let tops: u64 = maps.clone().map(Map::texture_bytes).sum();
    let least = tops + maps.map(Map::load_bytes).max().unwrap_or(0);
    if budget >= least {
        return Ok(());
    }
    Err(Error::limit(format!(
        "a budget of {} cannot hold each map's top tile and one load; raise it to at least {} ({least} bytes)",
        text::bytes(budget),
        text::bytes(least),
    )))
}
