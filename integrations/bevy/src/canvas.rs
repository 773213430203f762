//! Painting in world coordinates.

use bevy::prelude::*;
use vastmap::{Blend, CanvasSettings, Restored, Snapshot};

use crate::stage::{StagedMap, point};

/// Makes the [`VastMap`](crate::VastMap) beside it a [canvas](vastmap::Canvas). What is drawn stays when the map is sliced again.
///
/// To change levels, set the map's source and then [`restore`](Self::restore) the new level's save.
#[derive(Component, Debug, Default)]
pub struct MapCanvas {
    pub(crate) settings: CanvasSettings,
    staged: Option<StagedMap>,
    /// This frame's. A component cannot tell that its map has been given another source, so it keeps them until the plugin can.
    orders: Vec<Order>,
}

/// A [`MapCanvas`] at one moment.
#[derive(Clone, Debug)]
pub struct CanvasState {
    snapshot: Snapshot,
    restored: Option<Restored>,
}

#[derive(Debug)]
enum Order {
    Draw(vastmap::Image, Vec2, Blend),
    Polygon(Vec<[f64; 2]>, [u8; 4], Blend),
    #[cfg(feature = "solid")]
    Solid(vastmap::Image, Vec2, Blend),
    Restore(Vec<u8>),
    Clear,
}

impl Order {
    fn give_to(&self, map: &StagedMap) {
        let mut stage = map.stage.write();
        match self {
            Self::Draw(stamp, center, blend) => stage.draw(map.id, stamp, point(*center), *blend),
            Self::Polygon(points, color, blend) => {
                stage.draw_polygon(map.id, points, *color, *blend)
            }
            #[cfg(feature = "solid")]
            Self::Solid(stamp, center, blend) => {
                stage.draw_solid(map.id, stamp, point(*center), *blend)
            }
            Self::Restore(save) => stage.restore(map.id, save),
            Self::Clear => stage.clear_canvas(map.id),
        }
    }
}

impl MapCanvas {
    /// It shows the map until it is drawn on.
    pub fn over() -> Self {
        Self::default()
    }

    /// It has the map's size and one colour, as fog has.
    pub fn filled(color: Color) -> Self {
        Self {
            settings: CanvasSettings::filled(color.to_srgba().to_u8_array()),
            ..default()
        }
    }

    /// Gives it [a name](vastmap::Canvas::named), so that it refuses a save which carries another.
    #[must_use]
    pub fn named(self, name: impl Into<String>) -> Self {
        Self {
            settings: self.settings.named(name),
            ..self
        }
    }

    /// Draws a stamp around a point of the world. The stamp is in the map's pixels, and lies along its axes. The map need not be
    /// open yet. Erasing also opens its solid ground.
    pub fn draw(&mut self, stamp: &vastmap::Image, center: Vec2, blend: Blend) {
        self.order(Order::Draw(stamp.clone(), center, blend));
    }

    /// Lays a polygon of the world on in one colour, or erases with it.
    pub fn draw_polygon(&mut self, points: &[Vec2], color: Color, blend: Blend) {
        self.order(Order::Polygon(
            points.iter().copied().map(point).collect(),
            color.to_srgba().to_u8_array(),
            blend,
        ));
    }

    /// [Changes the solid ground](vastmap::Canvas::draw_solid) and not the picture, as for a door.
    #[cfg(feature = "solid")]
    pub fn draw_solid(&mut self, stamp: &vastmap::Image, center: Vec2, blend: Blend) {
        self.order(Order::Solid(stamp.clone(), center, blend));
    }

    /// Puts a [save's](Snapshot::to_bytes) changes in place of its own, once the map is open. A save that is refused
    /// gives a [`MapFailed`](crate::MapFailed).
    pub fn restore(&mut self, save: Vec<u8>) {
        self.order(Order::Restore(save));
    }

    /// Takes back all that was drawn.
    pub fn clear(&mut self) {
        self.order(Order::Clear);
    }

    /// What is on it now, once the map is open.
    pub fn get(&self) -> Option<CanvasState> {
        let map = self.staged.as_ref()?;
        let stage = map.stage.read();
        let canvas = stage.canvas(map.id)?;
        Some(CanvasState {
            snapshot: canvas.snapshot(),
            restored: canvas.restored(),
        })
    }

    fn order(&mut self, order: Order) {
        if let Some(map) = &self.staged {
            order.give_to(map);
        }
        self.orders.push(order);
    }

    /// Gives the stage the orders that it has not had for the source that is set now. `drew_first` is whether they all come from
    /// an earlier system than the one that changed the map.
    pub(crate) fn follow(&mut self, map: &StagedMap, has_new_source: bool, drew_first: bool) {
        let is_new = self
            .staged
            .replace(map.clone())
            .is_none_or(|old| old.id != map.id);
        let fresh_start = self
            .orders
            .iter()
            .rposition(|order| matches!(order, Order::Restore(_) | Order::Clear));
        let first_due = if is_new {
            Order::Clear.give_to(map);
            Some(0)
        } else if has_new_source {
            fresh_start.or((!drew_first).then_some(0))
        } else {
            None
        };
        for order in self.orders.drain(..).skip(first_due.unwrap_or(usize::MAX)) {
            order.give_to(map);
        }
    }
}

impl CanvasState {
    /// What was drawn, to be saved.
    pub fn snapshot(&self) -> Snapshot {
        self.snapshot.clone()
    }

    /// How the canvas differs from the one that its last restored save was made on.
    pub fn restored(&self) -> Option<Restored> {
        self.restored
    }
}
