//! Exact pixels in world coordinates.

use bevy::prelude::*;
use vastmap::WorldCast;

use crate::stage::{StagedMap, area, point, vector};

/// Reads exact pixels of the [`VastMap`](crate::VastMap) beside it, and of its canvas. For a mask that is never drawn, add
/// `RenderLayers::none()`. By default all samplers share half of [the budget](crate::MapBudget).
#[derive(Component, Debug, Default)]
pub struct MapSampler {
    pub(crate) budget: Option<u64>,
    staged: Option<StagedMap>,
    /// The regions that were asked for in this frame.
    requests: Vec<Rect>,
    /// The stage's requests that are under way, with their areas.
    pub(crate) reads: Vec<(vastmap::ReadId, Rect)>,
}

/// The answer to [`MapSampler::request_region`].
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct MapRegion {
    /// The [`VastMap`](crate::VastMap).
    pub entity: Entity,
    /// What was asked for.
    pub area: Rect,
    /// Its pixels, or why they cannot be had.
    pub image: vastmap::Result<vastmap::Image>,
}

/// What a [ray](MapSampler::cast) met.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MapCast {
    /// A pixel that meets the test.
    #[non_exhaustive]
    Hit {
        /// Its RGBA.
        color: [u8; 4],
        /// Where the ray enters it, in the world.
        point: Vec2,
    },
    /// No such pixel.
    Clear,
    /// A pixel that is not loaded, before any such.
    Unloaded,
}

impl MapSampler {
    /// It holds at most `budget` bytes of tiles.
    pub fn new(budget: u64) -> Self {
        Self {
            budget: Some(budget),
            ..default()
        }
    }

    /// Asks for a part of the world, on each frame. Returns whether all of it is loaded and up to date. When the parts do not fit
    /// the budget, the first ones are answered and [`MapFailed`](crate::MapFailed) says so.
    pub fn keep(&mut self, part: Rect) -> bool {
        self.staged
            .as_ref()
            .is_some_and(|map| map.stage.write().keep(map.id, area(part)))
    }

    /// The RGBA at a point of the world, or `None` if that is off the map or not loaded.
    pub fn get(&self, at: Vec2) -> Option<[u8; 4]> {
        let map = self.staged.as_ref()?;
        map.stage.read().sample(map.id, point(at))
    }

    /// Finds the first pixel from one point of the world to another whose RGBA meets `test`, which must not paint or keep.
    pub fn cast(&self, from: Vec2, to: Vec2, test: impl FnMut([u8; 4]) -> bool) -> MapCast {
        let Some(map) = &self.staged else {
            return MapCast::Unloaded;
        };
        match map.stage.read().cast(map.id, point(from), point(to), test) {
            WorldCast::Hit { color, point, .. } => MapCast::Hit {
                color,
                point: vector(point),
            },
            WorldCast::Clear => MapCast::Clear,
            WorldCast::Unloaded { .. } => MapCast::Unloaded,
        }
    }

    /// The pixels under a part of the world that is kept, with the map's top row first. `None` if some are not loaded.
    pub fn region(&self, part: Rect) -> Option<vastmap::Image> {
        let map = self.staged.as_ref()?;
        map.stage.read().region(map.id, area(part))
    }

    /// Loads a [region](Self::region) that need not be kept. [`MapRegion`] brings it.
    pub fn request_region(&mut self, part: Rect) {
        self.requests.push(part);
    }

    /// Why one of the kept tiles is not loaded: it has failed, or what is kept does not fit.
    pub fn failure(&self) -> Option<vastmap::Error> {
        let map = self.staged.as_ref()?;
        map.stage.read().sampler_failure(map.id).cloned()
    }

    pub(crate) fn follow(&mut self, map: &StagedMap) {
        self.staged = Some(map.clone());
        for part in self.requests.drain(..) {
            self.reads
                .push((map.stage.write().request_region(map.id, area(part)), part));
        }
    }
}
