//! Asking a stage what to draw, and how it stands.

use std::fmt;
use std::time::Duration;

use super::camera::CameraId;
use super::events::StageEvent;
use super::node::Node;
use super::views::{PreloadId, Sight, is_jump};
use super::{MapId, Stage};
use crate::stream::{LayerId, LayerStatus, Quad, Stats, Streamer};
use vastmap_core::base::chunk::LEVELS;
use vastmap_core::base::error::Error;
use vastmap_core::base::names::Filter;
use vastmap_core::codec::TextureFormat;
use vastmap_map::Map;

impl<T> Stage<T> {
    /// What a camera is to draw of a map, as of the last update. A quad's [`world`](Quad::world) is in the map's pixels, which
    /// [`transform`](Self::transform) takes to the world.
    pub fn quads(&self, id: MapId, camera: CameraId) -> impl Iterator<Item = Quad<'_, T>> {
        let seen = self.nodes.get(&id).zip(self.sight_of(id, camera));
        seen.into_iter().flat_map(|(node, sight)| {
            let quads = self.streamer.quads(sight.layer);
            quads.filter_map(|quad| sight.finish(quad, &node.settings))
        })
    }

    /// The [matrix](crate::MapSettings::transform) from a map's pixels to the world, with its framing and a camera's parallax in it,
    /// as of the last update.
    pub fn transform(&self, id: MapId, camera: CameraId) -> Option<[f64; 6]> {
        Some(self.sight_of(id, camera)?.to_world.0)
    }

    /// The same without the map's own transform, for an engine that applies that as it draws the map's children.
    pub fn local_transform(&self, id: MapId, camera: CameraId) -> Option<[f64; 6]> {
        Some(self.sight_of(id, camera)?.to_local.0)
    }

    /// The pixel of a map at a point of the world, as its main camera sees it. It may be off the map, even if that wraps. It is
    /// `None` until the map is open, if its framing depends on its size.
    pub fn to_map(&self, id: MapId, point: [f64; 2]) -> Option<[f64; 2]> {
        Some(
            self.nodes
                .get(&id)?
                .placement(&self.cameras)?
                .inverse()
                .apply(point),
        )
    }

    /// The reverse of [`to_map`](Self::to_map).
    pub fn to_world(&self, id: MapId, pixel: [f64; 2]) -> Option<[f64; 2]> {
        Some(self.nodes.get(&id)?.placement(&self.cameras)?.apply(pixel))
    }

    /// What has happened up to the end of the last update and since the one before, in order.
    pub fn events(&self) -> &[StageEvent] {
        &self.events
    }

    /// The same, to keep.
    pub fn take_events(&mut self) -> Vec<StageEvent> {
        std::mem::take(&mut self.events)
    }

    /// A map's source, once it is open.
    pub fn map(&self, id: MapId) -> Option<&Map> {
        self.nodes.get(&id)?.map.as_ref()
    }

    /// Why a map could not be opened or shown.
    pub fn error(&self, id: MapId) -> Option<&Error> {
        let told = &self.nodes.get(&id)?.told;
        told.opening_error.as_ref().or(told.showing_error.as_ref())
    }

    /// The format of a map's textures, once it is open.
    pub fn texture_format(&self, id: MapId) -> Option<TextureFormat> {
        Some(
            self.nodes
                .get(&id)?
                .views
                .shown
                .as_ref()?
                .map
                .texture_format(),
        )
    }

    /// How a map is to be filtered: as its settings say, or else as it was sliced.
    pub fn filter(&self, id: MapId) -> Filter {
        let node = self.nodes.get(&id);
        node.and_then(|node| node.settings.filter.or_else(|| node.picture()?.filter()))
            .unwrap_or_default()
    }

    /// From 0 to 1: the share of the tiles, props, objects and solid ground in view that are loaded or have failed for good, for the camera that lacks the most.
    ///
    /// It is 0 while the map opens, and from a teleport until the next update. It reaches 1 also when the map cannot be opened, when
    /// no camera sees it, and when the budget has no room for more. Only a failure that may pass is waited out.
    pub fn progress(&self, id: MapId) -> f64 {
        match self.nodes.get(&id) {
            Some(node) if self.has_jumped(node) => 0.0,
            Some(node) => self.measured_progress(node),
            None => 1.0,
        }
    }

    /// Whether a map's [progress](Self::progress) is 1. If it is not, [`StageEvent::Loaded`] is to come.
    pub fn is_loaded(&self, id: MapId) -> bool {
        self.progress(id) == 1.0
    }

    /// Makes [`StageEvent::Loaded`] come at the first update that finds a map loaded, even if nothing has changed.
    pub fn expect_loaded(&mut self, id: MapId) {
        if let Some(node) = self.nodes.get_mut(&id) {
            node.told.is_loaded = false;
            self.is_dirty = true;
        }
    }

    /// The same as [`progress`](Self::progress), for a preload.
    pub fn preload_progress(&self, id: PreloadId) -> f64 {
        let Some(preload) = self.preloads.get(&id) else {
            return 1.0;
        };
        let nodes = self
            .nodes
            .iter()
            .filter(|(map, _)| preload.map.is_none_or(|only| only == **map));
        let shares = nodes.map(|(_, node)| match node.views.pins.get(&id) {
            _ if self.is_opening(node) => 0.0,
            _ if node.views.shown.is_none() => 1.0,
            Some((layer, point)) if point.map(f64::to_bits) == preload.point.map(f64::to_bits) => {
                self.streamer
                    .progress_of(*layer)
                    .min(node.level.preload_progress(id, &self.streamer))
                    .min(node.solid.progress(Some(id)))
            }
            _ => 0.0,
        });
        shares.fold(1.0, f64::min)
    }

    /// Whether a map is open, some camera sees it, and each of those had all its tiles and props at the last update.
    pub fn is_sharp(&self, id: MapId) -> bool {
        self.nodes.get(&id).is_some_and(|node| {
            let mut sights = node.views.sights.iter();
            !self.is_opening(node)
                && sights.len() > 0
                && sights.all(|(camera, sight)| {
                    self.streamer.is_sharp(sight.layer)
                        && node.level.is_sharp(*camera, &self.streamer)
                })
        })
    }

    /// How one camera's view of a map stands.
    pub fn status(&self, id: MapId, camera: CameraId) -> Option<LayerStatus> {
        let (status, level) = (
            self.streamer.status(self.layer(id, camera)?),
            &self.nodes.get(&id)?.level,
        );
        Some(LayerStatus {
            sharp: status.sharp && level.is_sharp(camera, &self.streamer),
            progress: status
                .progress
                .min(level.camera_progress(camera, &self.streamer)),
            ..status
        })
    }

    /// Memory, counts and totals, for all maps together.
    pub fn stats(&self) -> Stats {
        self.streamer.stats()
    }

    /// The same for one map: its limit, its memory with the kept pixels, and its loads and failures. The totals stay the stage's.
    /// Where maps share their tiles, each counts the textures that it draws.
    pub fn stats_of(&self, id: MapId) -> Stats {
        let node = self.nodes.get(&id);
        let feed_of = |node: &Node| self.streamer.feed_of(node.views.shown.as_ref()?.keeper);
        let feed = node.and_then(feed_of);
        let mut stats = self.streamer.stats_of(feed);
        let Some(node) = node else {
            return stats;
        };
        if feed.is_some()
            && self
                .nodes
                .values()
                .filter(|other| feed_of(other) == feed)
                .count()
                > 1
        {
            let drawn = self
                .streamer
                .drawn_textures(node.views.sights.values().map(|sight| sight.layer));
            let bytes = node
                .views
                .shown
                .as_ref()
                .map_or(0, |shown| shown.map.texture_bytes())
                * drawn as u64;
            stats.bytes = stats.bytes - stats.texture_bytes + bytes;
            stats.texture_bytes = bytes;
            stats.textures = drawn;
        }
        for feed in node.level.feeds(&self.streamer) {
            let of_props = self.streamer.stats_of(Some(feed));
            stats.bytes += of_props.bytes;
            stats.texture_bytes += of_props.texture_bytes;
            stats.textures += of_props.textures;
            stats.loading += of_props.loading;
            stats.failed += of_props.failed;
        }
        stats.bytes += node.sampling.bytes() + node.level.page_bytes() + node.solid.bytes();
        stats
    }

    /// How long a program that draws on demand may sleep before it updates again, unless it changes something: zero while anything
    /// is on its way, and `None` when there is nothing left to do.
    pub fn next_update(&self) -> Option<Duration> {
        if self.is_dirty
            || !self.pending.is_empty()
            || self.nodes.values().any(|node| node.sampling.is_busy())
        {
            return Some(Duration::ZERO);
        }
        let waits = [
            self.sources.next_update(self.streamer.now()),
            self.streamer.next_update(),
        ];
        let of_levels = self.nodes.values().flat_map(|node| {
            [
                LEVELS
                    .run(|| node.level.next_update(self.streamer.now()))
                    .flatten(),
                LEVELS
                    .run(|| node.solid.next_update(self.streamer.now()))
                    .flatten(),
            ]
        });
        waits.into_iter().chain(of_levels).flatten().min()
    }

    /// The streamer that it loads with, for [patches](Streamer::patches) and debug overlays.
    pub fn streamer(&self) -> &Streamer<T> {
        &self.streamer
    }

    /// The layer of that streamer through which a camera sees a map. It may be another after any update.
    pub fn layer(&self, id: MapId, camera: CameraId) -> Option<LayerId> {
        Some(self.sight_of(id, camera)?.layer)
    }

    pub(super) fn measured_progress(&self, node: &Node) -> f64 {
        if self.is_opening(node) {
            return 0.0;
        }
        let shares = node.views.sights.iter().map(|(camera, sight)| {
            self.streamer
                .progress_of(sight.layer)
                .min(node.level.camera_progress(*camera, &self.streamer))
        });
        shares.fold(node.solid.progress(None), f64::min)
    }

    /// Whether the version that is to be shown has yet to reach the streamer.
    fn is_opening(&self, node: &Node) -> bool {
        let is_unshown = node.told.showing_error.is_none()
            && node.picture().as_ref()
                != node.views.shown.as_ref().map(|shown| &shown.look.picture);
        let source = self.sources.get(&node.settings.source);
        is_unshown || source.is_coming()
    }

    /// Whether a camera has teleported, or come, since the last update.
    fn has_jumped(&self, node: &Node) -> bool {
        let Some(shown) = &node.views.shown else {
            return false;
        };
        let mut cameras = node.cameras(&self.cameras).iter();
        node.views.has_jumped
            || cameras.any(|(id, camera)| {
                let old = node.views.sights.get(id);
                old.is_none_or(|old| {
                    is_jump(
                        &old.view,
                        &Sight::new(old.layer, camera, &node.settings, &shown.map).view,
                    )
                })
            })
    }

    fn sight_of(&self, id: MapId, camera: CameraId) -> Option<&Sight> {
        self.nodes.get(&id)?.views.sights.get(&camera)
    }
}

impl<T> fmt::Debug for Stage<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stage")
            .field("maps", &self.nodes.len())
            .field("stats", &self.stats())
            .finish_non_exhaustive()
    }
}
