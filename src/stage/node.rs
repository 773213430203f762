//! One map of a stage, and how it follows its source.

use litemap::LiteMap;

use super::affine::Affine;
use super::camera::{Camera, CameraId};
use super::events::StageEvent;
use super::level::Level;
use super::painting::Painting;
use super::sampling::Sampling;
use super::settings::MapSettings;
use super::solid::SolidGround;
use super::views::Views;
use super::{MapId, Stage};
use crate::edit::Canvas;
use crate::stream::Streamer;
use vastmap_core::base::chunk::{CANVASES, LEVELS, OfCanvases, OfLevels};
use vastmap_core::base::error::Error;
use vastmap_core::base::names::Filter;
use vastmap_map::Map;

pub(super) type Cameras = LiteMap<CameraId, Camera>;

pub(super) struct Node {
    pub(super) settings: MapSettings,
    /// Those that see it, in place of the stage's.
    pub(super) own_cameras: Option<Cameras>,
    /// For its preloads, while no camera sees it.
    pub(super) stand_in: Option<Camera>,
    /// The version of its source that it has taken up.
    pub(super) map: Option<Map>,
    pub(super) painting: OfCanvases<Painting>,
    pub(super) sampling: Sampling,
    pub(super) views: Views,
    pub(super) level: OfLevels<Level>,
    pub(super) solid: OfLevels<SolidGround>,
    pub(super) told: Told,
}

/// What the game has heard, so that it hears nothing twice.
#[derive(Default)]
pub(super) struct Told {
    pub(super) progress: f64,
    pub(super) is_loaded: bool,
    pub(super) is_replaced: bool,
    /// Why it did not open, and why it cannot be shown.
    pub(super) opening_error: Option<Error>,
    pub(super) showing_error: Option<Error>,
}

/// Remembers a failure, or that there is none. Returns it if it is not the last one again.
pub(super) fn news_of(last: &mut Option<Error>, error: Option<&Error>) -> Option<Error> {
    let is_same = last.as_ref().map(Error::message) == error.map(Error::message);
    if is_same {
        return None;
    }
    *last = error.cloned();
    error.cloned()
}

impl Node {
    pub(super) fn new(settings: MapSettings) -> Self {
        Self {
            settings,
            own_cameras: None,
            stand_in: None,
            map: None,
            painting: OfCanvases::default(),
            sampling: Sampling::default(),
            views: Views::default(),
            level: OfLevels::default(),
            solid: OfLevels::default(),
            told: Told::default(),
        }
    }

    /// Forgets all that belongs to its source.
    pub(super) fn start_over<T>(&mut self, streamer: &mut Streamer<T>) {
        // What was ordered before there was a source is meant for the first.
        if !self.settings.source.is_none() {
            self.painting = OfCanvases::default();
        }
        self.map = None;
        self.sampling.forget_pixels();
        self.views.clear(streamer);
        self.told = Told {
            progress: self.told.progress,
            ..Told::default()
        };
    }

    /// The map, or its canvas.
    pub(super) fn picture(&self) -> Option<Map> {
        self.painting
            .canvas()
            .map(Canvas::map)
            .or_else(|| self.map.clone())
    }

    pub(super) fn cameras<'a>(&'a self, shared: &'a Cameras) -> &'a Cameras {
        self.own_cameras.as_ref().unwrap_or(shared)
    }

    /// From its pixels to the world, as its main camera sees it. That is known once it is open, or at once if its size does not matter.
    pub(super) fn placement(&self, shared: &Cameras) -> Option<Affine> {
        let size = match &self.map {
            Some(map) => map.pyramid().size(),
            None if !self.settings.framing.needs_map_size() => [0; 2],
            None => return None,
        };
        Some(
            self.settings
                .placement(size, main_camera(self.cameras(shared))),
        )
    }
}

/// The one with the largest viewport.
pub(super) fn main_camera(cameras: &Cameras) -> Option<&Camera> {
    cameras.values().rev().max_by_key(|camera| camera.area())
}

impl<T> Stage<T> {
    /// Takes up a new version of a map's source, and any change to its canvas's settings.
    pub(super) fn follow_source(&mut self, id: MapId) {
        let Some(node) = self.nodes.get_mut(&id) else {
            return;
        };
        let source = self.sources.get(&node.settings.source);
        let failure = news_of(&mut node.told.opening_error, source.error.as_ref());
        self.pending
            .extend(failure.map(|error| StageEvent::Failed(id, error)));
        let Some(map) = &source.map else {
            return;
        };
        if node.map.as_ref() != Some(map) {
            node.map = Some(map.clone());
            node.told.is_loaded = false;
            node.told.is_replaced = false;
            self.pending
                .extend(warnings(map, &node.settings).map(|text| StageEvent::Warning(id, text)));
            self.pending.push(StageEvent::Opened(id));
        }
        if map.is_replaced()
            && !source.can_reopen()
            && !std::mem::replace(&mut node.told.is_replaced, true)
        {
            self.pending.push(StageEvent::Failed(id, Error::replaced()));
        }
        let refusal = CANVASES
            .run(|| node.painting.follow(map, &node.settings))
            .flatten();
        self.pending
            .extend(refusal.map(|error| StageEvent::Failed(id, error)));
        let picture = node.picture();
        node.sampling.follow(picture, node.settings.wrap);
        let level_map = node.level_map().cloned();
        LEVELS.run(|| node.level.follow(level_map.as_ref(), &mut self.streamer));
        LEVELS.run(|| self.follow_solid(id));
    }
}

fn warnings(map: &Map, settings: &MapSettings) -> impl Iterator<Item = String> {
    let is_filtered =
        map.filter() == Some(Filter::Linear) && settings.filter != Some(Filter::Nearest);
    let seams = (map.pyramid().gutter() == 0 && is_filtered)
        .then(|| "this map has no gutter, so it shows seams when it is zoomed; slice it again, which adds one".to_owned());
    map.warnings().iter().cloned().chain(seams)
}
