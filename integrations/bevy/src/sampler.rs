//! Exact pixels in world coordinates.

use bevy::math::DVec2;
use bevy::prelude::*;
use vastmap::{Cast, Map, Region, Sampler};

use crate::place::Place;
use crate::{MapCanvas, MapStream};

/// Reads exact pixels of the [`VastMap`](crate::VastMap) beside it, and of its canvas. For a mask that is never drawn, add
/// `RenderLayers::none()`.
#[derive(Component, Debug)]
pub struct MapSampler {
    budget: u64,
    open: Option<Open>,
}

#[derive(Debug)]
struct Open {
    sampler: Sampler,
    map: Map,
    place: Place,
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

impl Default for MapSampler {
    /// With a budget of 4 MiB.
    fn default() -> Self {
        Self::new(4 << 20)
    }
}

impl MapSampler {
    /// It holds at most `budget` bytes of tiles.
    pub fn new(budget: u64) -> Self {
        Self { budget, open: None }
    }

    /// Asks for a part of the world, on each frame. Returns whether all of it is loaded and up to date.
    pub fn keep(&mut self, area: Rect) -> bool {
        let Some(Open { sampler, place, .. }) = &mut self.open else {
            return false;
        };
        let corners = [
            area.min,
            area.min.with_x(area.max.x),
            area.max,
            area.max.with_x(area.min.x),
        ];
        let corners = corners.map(|corner| place.to_map(corner));
        let first = corners.into_iter().fold(DVec2::MAX, DVec2::min).as_uvec2();
        let beyond = (corners.into_iter().fold(DVec2::MIN, DVec2::max) + 1.0).as_uvec2();
        let size = beyond.saturating_sub(first);
        sampler.keep(Region::new(first.x, first.y, size.x, size.y))
    }

    /// The RGBA at a point of the world, or `None` if that is off the map or not loaded.
    pub fn get(&self, point: Vec2) -> Option<[u8; 4]> {
        let open = self.open.as_ref()?;
        let pixel =
            Some(open.place.to_map(point)).filter(|pixel| pixel.cmpge(DVec2::ZERO).all())?;
        open.sampler.get(pixel.x as u32, pixel.y as u32)
    }

    /// Finds the first pixel from one point of the world to another whose RGBA meets `test`.
    pub fn cast(&self, from: Vec2, to: Vec2, test: impl FnMut([u8; 4]) -> bool) -> MapCast {
        let Some(Open { sampler, place, .. }) = &self.open else {
            return MapCast::Unloaded;
        };
        match sampler.cast(place.to_map(from).into(), place.to_map(to).into(), test) {
            Cast::Hit { color, point, .. } => MapCast::Hit {
                color,
                point: place.to_world(point.into()),
            },
            Cast::Clear => MapCast::Clear,
            Cast::Unloaded(_) => MapCast::Unloaded,
        }
    }

    /// Why one of the kept tiles did not load, if any did not.
    pub fn failure(&self) -> Option<&vastmap::Error> {
        self.open.as_ref()?.sampler.failure()
    }
}

pub(crate) fn settle(mut samplers: Query<(&mut MapSampler, &MapStream, Option<&MapCanvas>)>) {
    for (mut own, stream, canvas) in &mut samplers {
        let map = canvas
            .and_then(MapCanvas::map)
            .or_else(|| stream.map().cloned());
        let Some((map, place)) = map.zip(stream.place) else {
            continue;
        };
        let kept = own.open.take().filter(|open| open.map == map);
        let sampler = kept.map_or_else(|| Sampler::new(&map, own.budget), |open| open.sampler);
        own.open = Some(Open {
            sampler,
            map,
            place,
        });
    }
}
