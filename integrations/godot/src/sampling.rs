//! A node's exact pixels, in global coordinates.

use godot::prelude::*;
use vastmap::{Cast, Map, Region, Sampler};

pub(crate) struct Sampling {
    sampler: Sampler,
    map: Map,
    budget: u64,
}

/// `place` takes map pixels to the world.
impl Sampling {
    pub(crate) fn new(map: &Map, budget: u64) -> Self {
        Self {
            sampler: Sampler::new(map, budget),
            map: map.clone(),
            budget,
        }
    }

    pub(crate) fn is_for(&self, map: &Map, budget: u64) -> bool {
        self.map == *map && self.budget == budget
    }

    pub(crate) fn keep(&mut self, place: Transform2D, area: Rect2) -> bool {
        let on_map = place.affine_inverse() * area.abs();
        let [left, top] = [on_map.position.x, on_map.position.y].map(|edge| edge as u32);
        let [right, bottom] = [on_map.end().x, on_map.end().y].map(|edge| (edge + 1.0) as u32);
        let width = right.saturating_sub(left);
        let height = bottom.saturating_sub(top);
        self.sampler.keep(Region::new(left, top, width, height))
    }

    pub(crate) fn get(&self, place: Transform2D, point: Vector2) -> Option<Color> {
        let pixel = place.affine_inverse() * point;
        let is_on_map = pixel.x >= 0.0 && pixel.y >= 0.0;
        let value = self.sampler.get(pixel.x as u32, pixel.y as u32);
        value.filter(|_| is_on_map).map(color)
    }

    pub(crate) fn cast(
        &self,
        place: Transform2D,
        ends: [Vector2; 2],
        mut test: impl FnMut(Color) -> bool,
    ) -> VarDictionary {
        let [from, to] = ends.map(|end| {
            let pixel = place.affine_inverse() * end;
            [pixel.x, pixel.y].map(f64::from)
        });
        match self.sampler.cast(from, to, |value| test(color(value))) {
            Cast::Hit {
                color: rgba,
                point: [x, y],
                ..
            } => {
                let position = place * Vector2::new(x as f32, y as f32);
                vdict! { "is_loaded" => true, "position" => position, "color" => color(rgba) }
            }
            Cast::Unloaded([x, y]) => unloaded(place * Vector2::new(x as f32, y as f32)),
            Cast::Clear => VarDictionary::new(),
        }
    }

    pub(crate) fn failure(&self) -> Option<&vastmap::Error> {
        self.sampler.failure()
    }
}

/// A ray's answer where it cannot tell.
pub(crate) fn unloaded(position: Vector2) -> VarDictionary {
    vdict! { "is_loaded" => false, "position" => position }
}

fn color([red, green, blue, alpha]: [u8; 4]) -> Color {
    Color::from_rgba8(red, green, blue, alpha)
}
