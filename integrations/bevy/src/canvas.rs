//! Painting in world coordinates.

use bevy::prelude::*;
use vastmap::{Blend, Canvas, Error, Map};

use crate::place::Place;
use crate::{MapSource, MapStream};

/// Makes the [`VastMap`](crate::VastMap) beside it a [`Canvas`]. What is drawn stays when the map is sliced again.
#[derive(Component, Debug, Default)]
pub struct MapCanvas {
    fill: Option<[u8; 4]>,
    name: Option<String>,
    open: Option<Open>,
    place: Option<Place>,
    /// What was asked before the map was open.
    waiting: Vec<Order>,
    pub(crate) unheard: Option<Error>,
}

#[derive(Debug)]
struct Open {
    canvas: Canvas,
    base: Map,
    source: MapSource,
}

#[derive(Debug)]
enum Order {
    Draw(vastmap::Image, Vec2, Blend),
    Restore(Vec<u8>),
}

impl MapCanvas {
    /// It shows the map until it is drawn on.
    pub fn over() -> Self {
        Self::default()
    }

    /// It has the map's size and one colour, as fog has.
    pub fn filled(color: Color) -> Self {
        Self {
            fill: Some(color.to_srgba().to_u8_array()),
            ..default()
        }
    }

    /// Gives it [a name](Canvas::named), so that it refuses a save which carries another.
    #[must_use]
    pub fn named(self, name: impl Into<String>) -> Self {
        Self {
            name: Some(name.into()),
            ..self
        }
    }

    /// Draws a stamp around a point of the world. The stamp is in the map's pixels, and lies along its axes. The map need not be
    /// open yet.
    pub fn draw(&mut self, stamp: &vastmap::Image, center: Vec2, blend: Blend) {
        let Some((open, place)) = self.open.as_mut().zip(self.place) else {
            return self.waiting.push(Order::Draw(stamp.clone(), center, blend));
        };
        let corner = place.to_map(center) - UVec2::from(stamp.size()).as_dvec2() / 2.0;
        if corner.is_finite() {
            open.canvas
                .draw(stamp, corner.round().as_i64vec2().into(), blend);
        }
    }

    /// Puts a [save's](vastmap::Snapshot::to_bytes) changes in place of its own, once the map is open. A save that is refused
    /// gives a [`MapFailed`](crate::MapFailed).
    pub fn restore(&mut self, save: Vec<u8>) {
        match self.open.as_mut().filter(|_| self.place.is_some()) {
            Some(open) => {
                self.unheard = open
                    .canvas
                    .restore_bytes(&save)
                    .err()
                    .or(self.unheard.take())
            }
            None => self.waiting.push(Order::Restore(save)),
        }
    }

    /// The canvas, once the map is open: to take a [snapshot](Canvas::snapshot), or ask what was [restored](Canvas::restored).
    pub fn get(&self) -> Option<&Canvas> {
        self.open.as_ref().map(|open| &open.canvas)
    }

    /// The same, to clear it or draw in map pixels.
    pub fn get_mut(&mut self) -> Option<&mut Canvas> {
        self.open.as_mut().map(|open| &mut open.canvas)
    }

    pub(crate) fn map(&self) -> Option<Map> {
        self.get().map(Canvas::map)
    }

    pub(crate) fn follow(&mut self, base: &Map, source: &MapSource) {
        if self.open.as_ref().is_some_and(|open| open.base == *base) {
            return;
        }
        let mut canvas = match self.fill {
            Some(color) => Canvas::filled(base.pyramid(), color),
            None => Canvas::over(base),
        };
        if let Some(name) = &self.name {
            canvas = canvas.named(name);
        }
        if let Some(old) = self.open.take().filter(|old| old.source == *source) {
            canvas.copy_changes(&old.canvas);
        }
        self.open = Some(Open {
            canvas,
            base: base.clone(),
            source: source.clone(),
        });
    }
}

pub(crate) fn settle(mut canvases: Query<(&mut MapCanvas, &MapStream)>) {
    for (mut canvas, stream) in &mut canvases {
        canvas.place = stream.place;
        if canvas.place.is_none() {
            continue;
        }
        for order in std::mem::take(&mut canvas.waiting) {
            match order {
                Order::Draw(stamp, center, blend) => canvas.draw(&stamp, center, blend),
                Order::Restore(save) => canvas.restore(save),
            }
        }
    }
}
