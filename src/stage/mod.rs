//! Maps in a scene. A [`Stage`] is all that an engine's integration has in common with the next one.
//!
//! - It owns one streamer, and so one budget, one executor and one estimate for each link. Its samplers borrow from those.
//! - A game describes each map with [`MapSettings`], as often as it likes, and the stage acts on what differs.
//! - It has no engine's types, and takes its time from the executor, so a deterministic one runs without threads or a GPU.
//!
//! `sources` opens and reopens, `views` turns cameras and preloads into the streamer's layers, `painting` and `sampling` work in
//! world space, `level` has the objects and props, `solid` the walls, `pages` the records of both, and `update` runs them in turn.

mod affine;
mod builder;
mod camera;
mod events;
mod framing;
mod level;
mod node;
mod pages;
mod painting;
mod report;
mod sampling;
mod settings;
#[cfg_attr(not(feature = "solid"), path = "solid/absent.rs")]
mod solid;
mod source;
mod sources;
mod stamp;
mod update;
mod views;

use litemap::LiteMap;
use std::time::Duration;

use rustc_hash::FxHashMap;

#[cfg(feature = "npm")]
pub(crate) use self::solid::answer_searches;
pub use builder::StageBuilder;
pub use camera::{Camera, CameraId};
pub use events::StageEvent;
pub use framing::Framing;
pub use level::PropQuad;
pub use sampling::{ReadId, WorldCast};
pub use settings::{CanvasSettings, MapSettings};
#[cfg(feature = "solid")]
pub use solid::{Body, Moved, Outline, PathId};
pub use source::{MapSource, Opener};
pub use views::PreloadId;

use self::node::Node;
use self::sources::Sources;
use self::views::Preload;
use crate::load::FeedId;
use crate::sample::LeaseClock;
use crate::stream::Streamer;
use vastmap_core::base::chunk::LEVELS;
use vastmap_core::base::error::Result;

/// The maps of a game, with the cameras that see them, within one budget. `T` is the engine's texture.
///
/// ```no_run
/// use vastmap::{Camera, CameraId, MapSettings, Stage, View};
/// # fn make_texture(_: &[u8]) {}
/// # fn draw(_: &(), _: vastmap::Rect, _: [[f32; 2]; 4]) {}
/// # let hero = [0.0; 2];
///
/// let mut stage = Stage::new();
/// let world = stage.add(MapSettings::new("assets/world.pmtiles"));
/// loop {
///     stage.set_camera(CameraId::MAIN, Camera::from(View::new(hero, 1.0, [1920, 1080])));
///     stage.update(|tile| make_texture(tile.pixels()));
///     for quad in stage.quads(world, CameraId::MAIN) {
///         draw(quad.texture, quad.source, quad.screen);
///     }
/// }
/// ```
///
/// Nothing here blocks, and what goes wrong is an [event](Self::events). An id that was removed is harmless: it changes nothing,
/// and has nothing to show or to wait for.
pub struct Stage<T> {
    streamer: Streamer<T>,
    /// As the game has set it, if it has.
    budget: Option<u64>,
    /// Kept between updates for its memory.
    caps: FxHashMap<FeedId, u64>,
    sources: Sources,
    nodes: LiteMap<MapId, Node>,
    cameras: LiteMap<CameraId, Camera>,
    preloads: LiteMap<PreloadId, Preload>,
    lease_clock: LeaseClock,
    /// Those of the last update, and those that the next will give.
    events: Vec<StageEvent>,
    pending: Vec<StageEvent>,
    /// Whether the game has asked for something since the last update.
    is_dirty: bool,
    /// The number of ids given out.
    made: u64,
}

/// Names a map of a [`Stage`], which never uses it for another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MapId(pub u64);

impl<T> Stage<T> {
    /// Adds a map, and begins to open it. Maps with the same source share their tiles and textures.
    pub fn add(&mut self, settings: MapSettings) -> MapId {
        let id = MapId(self.new_id());
        self.sources.acquire(&settings.source, self.streamer.now());
        self.nodes.insert(id, Node::new(settings));
        self.is_dirty = true;
        self.follow_source(id);
        id
    }

    /// Changes a map's settings. Giving the same ones again costs nothing. With another source, it is a new map under the old id:
    /// what was drawn, kept and removed is forgotten, its objects leave, and orders wait until the new one is open.
    pub fn set(&mut self, id: MapId, settings: MapSettings) {
        let Some(node) = self
            .nodes
            .get_mut(&id)
            .filter(|node| node.settings != settings)
        else {
            return;
        };
        if node.settings.source != settings.source {
            self.sources.acquire(&settings.source, self.streamer.now());
            self.sources.release(&node.settings.source);
            self.pending
                .retain(|event| event.map() != id || event.is_owed());
            LEVELS.run(|| {
                node.level.start_over(
                    id,
                    node.settings.source.is_none(),
                    &mut self.streamer,
                    &mut self.pending,
                );
                node.solid
                    .start_over(id, &mut self.streamer, &mut self.pending);
            });
            node.start_over(&mut self.streamer);
        }
        node.settings = settings;
        self.is_dirty = true;
        self.follow_source(id);
    }

    /// A map's settings.
    pub fn settings(&self, id: MapId) -> Option<&MapSettings> {
        Some(&self.nodes.get(&id)?.settings)
    }

    /// Removes a map. The next update releases the textures that no other map uses.
    pub fn remove(&mut self, id: MapId) {
        if let Some(mut node) = self.nodes.remove(&id) {
            node.views.clear(&mut self.streamer);
            LEVELS.run(|| {
                node.level.close(&mut self.streamer);
                node.solid
                    .start_over(id, &mut self.streamer, &mut self.pending);
            });
            self.sources.release(&node.settings.source);
            self.pending.retain(|event| event.map() != id);
            self.is_dirty = true;
        }
    }

    /// Opens a map's source again, for every map that has it. The stage does so by itself once a read has found it replaced.
    pub fn reload(&mut self, id: MapId) {
        if let Some(node) = self.nodes.get(&id) {
            self.sources
                .reopen(&node.settings.source, self.streamer.now());
        }
    }

    /// Takes a map that the npm package has opened again for the next version of a source, as after a patch.
    #[cfg(feature = "npm")]
    #[doc(hidden)]
    pub fn renew(&mut self, id: MapId, version: vastmap_map::Map) {
        if let Some(node) = self.nodes.get(&id) {
            self.sources
                .renew(&node.settings.source, version, self.streamer.now());
            self.is_dirty = true;
        }
    }

    /// Changes the [budget](StageBuilder::budget), or with `None` goes back to the default. The next update meets it.
    pub fn set_budget(&mut self, bytes: Option<u64>) {
        self.is_dirty |= std::mem::replace(&mut self.budget, bytes) != bytes;
    }

    /// Changes the time of the [upload allowance](StageBuilder::upload_allowance).
    pub fn set_upload_time(&mut self, time: Duration) {
        self.streamer.set_upload_time(time);
    }

    /// Makes the next update release every tile that no camera wants.
    pub fn trim(&mut self) {
        self.streamer.trim();
    }

    /// Takes every texture out, after a lost GPU context or before shutting down. Updates load them again.
    pub fn clear_textures(&mut self) -> Vec<T> {
        self.streamer.clear_textures()
    }

    /// Moves a [deterministic](StageBuilder::deterministic) stage's clock on. Any other ignores it.
    pub fn advance(&mut self, time: Duration) {
        self.streamer.advance(time);
    }

    /// Cancels every load, and waits until the threads that load have ended. Before unloading a library, call
    /// [`join_threads`](crate::join_threads) too, for those that open and watch.
    ///
    /// # Errors
    /// When a source has not returned within `timeout`.
    pub fn shutdown(self, timeout: Duration) -> Result<()> {
        drop((self.nodes, self.sources));
        self.streamer.shutdown(timeout)
    }

    fn new_id(&mut self) -> u64 {
        self.made += 1;
        self.made
    }
}
