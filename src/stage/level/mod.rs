//! A level's objects and props, on a stage.
//!
//! - A `PageCache` keeps the records around the cameras, with a share of the streamer's budget and executor, as a sampler does.
//! - `objects` tells which are near, and looks them up.
//! - `props` picks what each camera draws, and asks the streamer for the sheets. `changes` has what the game did to them.
//!
//! All this follows the streamer's update, so it sees that frame's cameras and arrivals. Its orders go out with the next.

mod changes;
mod grids;
mod objects;
mod props;
mod quads;

use std::time::Duration;

pub use self::quads::PropQuad;

use self::changes::Changes;
use self::grids::Plane;
use self::objects::Objects;
use self::props::Props;
use super::camera::CameraId;
use super::events::StageEvent;
use super::node::Node;
use super::pages::PageCache;
use super::settings::MapSettings;
use super::views::PreloadId;
use super::{MapId, Stage};
use crate::load::FeedId;
use crate::stream::{Outlook, Streamer};
use vastmap_core::base::error::Error;
use vastmap_core::base::text;
use vastmap_map::Map;

/// All maps' pages may take this part of the budget.
const PART_FOR_PAGES: u64 = 4;
const MOST_LOADS: usize = 16;

/// What one node has of them. The objects that are near and the game's changes outlast a patch.
#[derive(Default)]
pub(super) struct Level {
    open: Option<OpenLevel>,
    objects: Objects,
    changes: Changes,
    /// As of the last update, if there has been one of this version.
    viewers: Vec<Viewer>,
    has_updated: bool,
}

/// One version.
struct OpenLevel {
    map: Map,
    pages: PageCache,
    props: Option<Props>,
    /// Whether the pages in view have been found not to fit.
    is_short: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum ViewerId {
    Camera(CameraId),
    Preload(PreloadId),
}

#[derive(Clone, Copy)]
struct Viewer {
    id: ViewerId,
    outlook: Outlook,
}

/// How one map is looked at in an update.
#[derive(Clone, Copy)]
struct Scene<'a> {
    viewers: &'a [Viewer],
    plane: Plane,
    settings: &'a MapSettings,
}

impl Level {
    /// Takes up a version of its map, or none.
    pub(super) fn follow<T>(&mut self, map: Option<&Map>, streamer: &mut Streamer<T>) {
        let map = map.filter(|map| map.object_count() + map.prop_count() > 0);
        if self.open.as_ref().map(|open| &open.map) == map {
            return;
        }
        self.close(streamer);
        self.objects.doubt();
        self.has_updated = false;
        self.open = map.map(|map| OpenLevel {
            map: map.clone(),
            pages: PageCache::new(streamer.new_feed_id(), map, MOST_LOADS),
            props: (map.prop_count() > 0).then(|| Props::new(map, &self.changes.follow(map))),
            is_short: false,
        });
    }

    /// Forgets all that belongs to its source. `keeps_changes` is for a node that has had none.
    pub(super) fn start_over<T>(
        &mut self,
        id: MapId,
        keeps_changes: bool,
        streamer: &mut Streamer<T>,
        events: &mut Vec<StageEvent>,
    ) {
        self.close(streamer);
        self.objects.leave_all(id, events);
        if !keeps_changes {
            self.changes = Changes::default();
        }
    }

    pub(super) fn close<T>(&mut self, streamer: &mut Streamer<T>) {
        if let Some(open) = self.open.take() {
            streamer.order(open.pages.abandon());
            open.props
                .into_iter()
                .for_each(|mut props| props.clear(streamer));
        }
    }

    pub(super) fn pages(&mut self) -> Option<&mut PageCache> {
        Some(&mut self.open.as_mut()?.pages)
    }

    pub(super) fn page_bytes(&self) -> u64 {
        self.open.as_ref().map_or(0, |open| open.pages.bytes())
    }

    /// Those of its props' textures.
    pub(super) fn feeds<T>(&self, streamer: &Streamer<T>) -> impl Iterator<Item = FeedId> {
        self.props()
            .into_iter()
            .flat_map(|props| props.keepers())
            .filter_map(|layer| streamer.feed_of(layer))
    }

    /// The share of what a camera needs that is loaded or has failed for good.
    pub(super) fn camera_progress<T>(&self, camera: CameraId, streamer: &Streamer<T>) -> f64 {
        self.progress(ViewerId::Camera(camera), streamer)
    }

    pub(super) fn preload_progress<T>(&self, preload: PreloadId, streamer: &Streamer<T>) -> f64 {
        self.progress(ViewerId::Preload(preload), streamer)
    }

    pub(super) fn is_sharp<T>(&self, camera: CameraId, streamer: &Streamer<T>) -> bool {
        self.props()
            .is_none_or(|props| props.is_sharp(camera, streamer))
    }

    /// How long until it needs an update.
    pub(super) fn next_update(&self, now: Duration) -> Option<Duration> {
        let is_busy = self.objects.is_searching() || self.changes.is_fading();
        let of_pages = self
            .open
            .as_ref()
            .and_then(|open| open.pages.next_update(now));
        let waits = [
            is_busy.then_some(Duration::ZERO),
            of_pages,
            self.props().and_then(|props| props.next_update(now)),
        ];
        waits.into_iter().flatten().min()
    }

    fn progress<T>(&self, viewer: ViewerId, streamer: &Streamer<T>) -> f64 {
        // A camera that sees nothing of the map, as outside its crop, is no viewer.
        let is_viewer = !self.has_updated || self.viewers.iter().any(|known| known.id == viewer);
        let Some(open) = self.open.as_ref().filter(|_| is_viewer) else {
            return 1.0;
        };
        let of_objects = if open.map.object_count() > 0 {
            self.objects.progress(viewer)
        } else {
            1.0
        };
        open.props
            .as_ref()
            .map_or(1.0, |props| props.progress(viewer, streamer))
            .min(of_objects)
    }

    fn props(&self) -> Option<&Props> {
        self.open.as_ref()?.props.as_ref()
    }
}

impl Node {
    /// The map whose parts it has, under any canvas. Fog has a level's size, and nothing else of it.
    pub(super) fn level_map(&self) -> Option<&Map> {
        let is_filled = self
            .settings
            .canvas
            .as_ref()
            .is_some_and(|canvas| canvas.fill.is_some());
        let map = self
            .map
            .as_ref()
            .filter(|_| !is_filled && self.settings.has_parts);
        map.map(Map::bottom)
    }

    fn plane(&self) -> Option<Plane> {
        Some(Plane {
            size: self.map.as_ref()?.pyramid().size(),
            wrap: self.settings.wrap,
        })
    }

    fn find_viewers<T>(&mut self, streamer: &Streamer<T>) {
        let cameras = self
            .views
            .sights
            .iter()
            .map(|(id, sight)| (ViewerId::Camera(*id), sight.layer));
        let preloads = self
            .views
            .pins
            .iter()
            .map(|(id, (layer, _))| (ViewerId::Preload(*id), *layer));
        let viewers = cameras.chain(preloads).filter_map(|(id, layer)| {
            Some(Viewer {
                id,
                outlook: streamer.outlook(layer)?,
            })
        });
        self.level.viewers.clear();
        self.level.viewers.extend(viewers);
    }
}

impl<T> Stage<T> {
    /// Gives the streamer the layers of a map's props, and points those for far away where the cameras look.
    pub(super) fn aim_level(&mut self, id: MapId) {
        let Some(Node {
            level,
            views,
            settings,
            ..
        }) = self.nodes.get_mut(&id)
        else {
            return;
        };
        if let Some(props) = level.open.as_mut().and_then(|open| open.props.as_mut()) {
            let failure = props.aim(views, settings, &mut self.streamer);
            self.pending
                .extend(failure.map(|error| StageEvent::Failed(id, error)));
        }
    }

    pub(super) fn update_levels(&mut self) {
        let (now, budget) = (self.streamer.now(), self.streamer.budget());
        let mut page_bytes: u64 = self
            .nodes
            .values()
            .map(|node| node.level.page_bytes())
            .sum();
        // The ground keeps at least as much as the props take.
        let mut sheet_room =
            budget.saturating_sub(self.streamer.lent() + self.streamer.least_bytes()) / 2;
        for (id, node) in &mut self.nodes {
            let Some(plane) = node.plane().filter(|_| node.level.open.is_some()) else {
                if !self.sources.get(&node.settings.source).is_coming() {
                    node.level.objects.end_without_level(
                        *id,
                        node.told.opening_error.as_ref(),
                        &mut self.pending,
                    );
                }
                continue;
            };
            node.find_viewers(&self.streamer);
            let Level {
                open: Some(open),
                objects,
                changes,
                viewers,
                has_updated,
            } = &mut *node.level
            else {
                continue;
            };
            *has_updated = true;
            changes.advance(now);
            let scene = Scene {
                viewers,
                plane,
                settings: &node.settings,
            };
            objects.update(*id, &open.map, scene, &mut open.pages, &mut self.pending);
            if let Some(props) = &mut open.props {
                let room = sheet_room.min(node.settings.budget.unwrap_or(u64::MAX) / 2);
                sheet_room -=
                    props.update(scene, room, &mut open.pages, changes, &mut self.streamer);
            }
            page_bytes -= open.pages.bytes();
            self.streamer.order(
                open.pages
                    .request((budget / PART_FOR_PAGES).saturating_sub(page_bytes), now),
            );
            page_bytes += open.pages.bytes();
            if !std::mem::replace(&mut open.is_short, open.pages.is_short()) && open.is_short {
                self.pending
                    .push(StageEvent::Failed(*id, over_budget(budget)));
            }
        }
    }

    /// Makes a map's props follow cameras that were set after the last update.
    pub(super) fn catch_up_level(&mut self, id: MapId) {
        let Some((plane, node)) = self
            .nodes
            .get_mut(&id)
            .and_then(|node| Some((node.plane()?, node)))
        else {
            return;
        };
        if node.level.props().is_some() {
            node.find_viewers(&self.streamer);
        }
        if let Level {
            open:
                Some(OpenLevel {
                    props: Some(props),
                    pages,
                    ..
                }),
            changes,
            viewers,
            ..
        } = &mut *node.level
        {
            props.catch_up(
                Scene {
                    viewers,
                    plane,
                    settings: &node.settings,
                },
                pages,
                changes,
                &mut self.streamer,
            );
        }
    }
}

fn over_budget(budget: u64) -> Error {
    let budget = text::bytes(budget);
    Error::limit(format!(
        "the objects and props around the cameras do not fit a quarter of the budget of {budget}; raise that"
    ))
}
