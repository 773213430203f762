//! A map's solid ground, on a stage.
//!
//! - `tiles` holds the bits around the cameras and whatever the game has lately asked about. `changes` lays the canvas's edits on them.
//! - `outlines` turns those into events, and `queries` moves bodies and finds what is seen.
//! - `paths` feeds the searches that `worker` runs, and watches the answers.
//!
//! Each query and each update first catches up with the canvas. Only the outlines wait for the next update.

mod changes;
mod outlines;
mod paths;
mod queries;
#[cfg(feature = "npm")]
mod remote;
mod tiles;
mod worker;

use std::time::Duration;

pub use self::outlines::Outline;
pub use self::paths::PathId;
pub use self::queries::{Body, Moved};
#[cfg(feature = "npm")]
pub(crate) use self::remote::answer_searches;

use self::outlines::Outlines;
use self::paths::Paths;
use self::tiles::Tiles;
use super::events::StageEvent;
use super::node::{Node, news_of};
use super::pages::PageCache;
use super::views::{PreloadId, Views};
use super::{MapId, Stage};
use crate::edit::solid::SolidEdits;
use crate::load::Urgency;
use crate::stream::Streamer;
use vastmap_core::base::error::Error;
use vastmap_core::base::text;
use vastmap_core::grid::Rect;
use vastmap_map::parts::solid::no_solid;

/// All maps' solid ground may take this part of the budget.
const PART_OF_BUDGET: u64 = 4;
/// What lies this close to a camera's view is kept, up to this far from its middle.
const MARGIN: f64 = 256.0;
const REACH: f64 = 2048.0;

#[derive(Default)]
pub(super) struct SolidGround {
    /// Those of one version and one canvas. The outlines and the paths outlast them.
    tiles: Option<Tiles>,
    outlines: Outlines,
    paths: Paths,
    /// For each preload, or camera as `None`, as of the last update of these tiles.
    progress: Option<Vec<(Option<PreloadId>, f64)>>,
    /// What the game has heard of a call that was refused, and of a lack of room.
    refusal: Option<Error>,
    shortage: Option<Error>,
}

impl SolidGround {
    /// Forgets all that belongs to its source. The searches go on with the next.
    pub(super) fn start_over<T>(
        &mut self,
        id: MapId,
        streamer: &mut Streamer<T>,
        events: &mut Vec<StageEvent>,
    ) {
        self.close(id, streamer, events);
        self.outlines.remove_all(id, events);
        self.refusal = None;
    }

    /// The share of what the cameras or a preload need that is there, or has failed for good.
    pub(super) fn progress(&self, preload: Option<PreloadId>) -> f64 {
        match &self.progress {
            Some(shares) => shares
                .iter()
                .filter(|(viewer, _)| *viewer == preload)
                .fold(1.0, |least, (_, share)| share.min(least)),
            None => f64::from(self.tiles.is_none()),
        }
    }

    pub(super) fn pages(&mut self) -> Option<&mut PageCache> {
        Some(&mut self.tiles.as_mut()?.pages)
    }

    pub(super) fn bytes(&self) -> u64 {
        self.tiles.as_ref().map_or(0, Tiles::bytes) + self.outlines.bytes()
    }

    /// How long until it needs an update.
    pub(super) fn next_update(&self, now: Duration) -> Option<Duration> {
        let is_busy = self.paths.is_busy() || self.outlines.is_behind();
        is_busy
            .then_some(Duration::ZERO)
            .or_else(|| self.tiles.as_ref()?.next_update(now))
    }

    fn close<T>(&mut self, id: MapId, streamer: &mut Streamer<T>, events: &mut Vec<StageEvent>) {
        if let Some(tiles) = self.tiles.take() {
            streamer.order(tiles.pages.abandon());
        }
        self.progress = None;
        self.outlines.doubt_all();
        self.paths.start_over(id, events);
    }

    /// Keeps an area of the map, with its outlines if those are wanted. Returns the share of it that needs no more waiting for.
    fn keep(&mut self, area: Rect, has_outlines: bool, urgency: Urgency) -> f64 {
        match &mut self.tiles {
            Some(tiles) if has_outlines => self.outlines.keep(area, urgency, tiles),
            Some(tiles) => tiles.keep(area, urgency),
            None => 0.0,
        }
    }

    fn keep_views<T>(&mut self, views: &Views, has_outlines: bool, streamer: &Streamer<T>) {
        let cameras = views.sights.values().map(|sight| (None, sight.layer));
        let preloads = views
            .pins
            .iter()
            .map(|(id, (layer, _))| (Some(*id), *layer));
        let mut shares = self.progress.take().unwrap_or_default();
        shares.clear();
        for (preload, layer) in cameras.chain(preloads) {
            let Some(outlook) = streamer.outlook(layer) else {
                continue;
            };
            let reach = Rect::square(outlook.view.center(), REACH);
            let urgency = if preload.is_some() {
                Urgency::PINNED
            } else {
                Urgency::STAND_IN
            };
            shares.push((
                preload,
                self.keep(
                    outlook.view.bounds().grown(MARGIN).cut_to(reach),
                    has_outlines,
                    urgency,
                ),
            ));
            self.keep(outlook.near.cut_to(reach), false, Urgency::PINNED);
            self.tiles
                .iter_mut()
                .for_each(|tiles| tiles.prepare_paths(outlook.view.bounds().cut_to(reach)));
        }
        self.progress = Some(shares);
    }
}

impl<T> Stage<T> {
    /// Takes up a version of a map's solid ground, and what was drawn on it since the last call.
    pub(super) fn follow_solid(&mut self, id: MapId) {
        let Some(node) = self.nodes.get_mut(&id) else {
            return;
        };
        let map = node.level_map().filter(|map| map.has_solid()).cloned();
        let picture = map.as_ref().and_then(|_| node.picture());
        let (solid, settings) = (&mut *node.solid, &node.settings);
        let edits = picture.as_ref().and_then(SolidEdits::of);
        if solid.tiles.as_ref().map(|tiles| &tiles.picture) != picture.as_ref() {
            solid.close(id, &mut self.streamer, &mut self.pending);
            solid.tiles = map.zip(picture).map(|(map, picture)| {
                Tiles::new(
                    self.streamer.new_feed_id(),
                    &map,
                    picture,
                    edits.unwrap_or_default(),
                )
            });
        } else if let Some((tiles, edits)) = solid.tiles.as_mut().zip(edits)
            && let Some(change) = tiles.follow(edits)
        {
            solid.outlines.doubt(&change.areas, tiles);
            solid.paths.follow(id, change.obstacles, &mut self.pending);
        }
        if let Some(tiles) = &mut solid.tiles
            && std::mem::replace(&mut tiles.wrap, settings.wrap) != settings.wrap
        {
            solid.outlines.doubt_all();
        }
    }

    pub(super) fn update_solid(&mut self) {
        let (now, budget) = (self.streamer.now(), self.streamer.budget());
        let maps = self
            .nodes
            .values()
            .filter(|node| node.solid.tiles.is_some())
            .count() as u64;
        for (&id, node) in &mut self.nodes {
            let (to_world, source) = (
                node.placement(&self.cameras),
                self.sources.get(&node.settings.source),
            );
            let Node {
                solid,
                settings,
                views,
                map,
                ..
            } = node;
            let solid = &mut **solid;
            if !settings.outlines || solid.tiles.is_none() {
                solid.outlines.remove_all(id, &mut self.pending);
            }
            if let Some(tiles) = &mut solid.tiles {
                tiles.take_in(
                    now,
                    (budget / PART_OF_BUDGET / maps).saturating_sub(solid.outlines.bytes()),
                );
            }
            if solid.tiles.is_some() {
                solid.keep_views(views, settings.outlines, &self.streamer);
            }
            let Some((tiles, to_world)) = solid.tiles.as_mut().zip(to_world) else {
                if solid.paths.is_busy() && !source.is_coming() {
                    let cause = source.error.clone().filter(|_| map.is_none());
                    solid
                        .paths
                        .refuse_all(id, &cause.unwrap_or_else(no_solid), &mut self.pending);
                }
                continue;
            };
            solid.outlines.update(id, tiles, &mut self.pending);
            let scene = paths::Scene {
                id,
                to_world,
                is_mended_soon: source.is_coming(),
                is_deterministic: self.streamer.is_deterministic(),
            };
            solid
                .paths
                .update(scene, tiles, &|| self.streamer.now(), &mut self.pending);
            self.streamer.order(tiles.request(now));
            let shortage = tiles.is_short().then(|| over_budget(budget));
            self.pending.extend(
                news_of(&mut solid.shortage, shortage.as_ref())
                    .map(|error| StageEvent::Failed(id, error)),
            );
        }
    }
}

fn over_budget(budget: u64) -> Error {
    let budget = text::bytes(budget);
    Error::limit(format!(
        "the solid ground that is kept does not fit a quarter of the budget of {budget}; raise that, or keep less"
    ))
}
