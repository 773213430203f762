//! A rectangle of tiles that is worth loading ahead, and how soon each of them is needed.

use crate::load::{FeedId, Urgency};
use crate::stream::layer::Layer;
use vastmap_core::grid::{Rect, TileRange};

/// Later than anything that is predicted.
const IDLE: Urgency = Urgency(1e6);

#[derive(Clone, Copy)]
pub(super) struct Approach {
    pub(super) seen: Rect,
    /// The seconds until what is seen is needed.
    pub(super) after: f64,
    pub(super) velocity: [f64; 2],
    /// The speed to reckon with in the directions that the camera is not going.
    pub(super) turn_speed: f64,
    /// A turn may never come, so what it would need ranks this many seconds later.
    pub(super) turn_delay: f64,
}

#[derive(Clone, Copy)]
pub(super) enum Timing {
    /// When the camera gets there.
    Approach(Approach),
    /// Before the tiles in view.
    StandIn,
    /// When the link has nothing else to do.
    Idle,
}

pub(super) struct Zone {
    pub(super) feed: FeedId,
    pub(super) tiles: TileRange,
    timing: Timing,
}

impl Zone {
    pub(super) fn new(layer: &Layer, tiles: TileRange, timing: Timing) -> Self {
        Self {
            feed: layer.feed,
            tiles,
            timing,
        }
    }

    pub(super) fn encloses(&self, other: &Self) -> bool {
        self.feed == other.feed && self.tiles.encloses(&other.tiles)
    }

    pub(super) fn urgency_of(&self, tile: Rect) -> Urgency {
        match self.timing {
            Timing::Approach(approach) => approach.urgency_of(tile),
            Timing::StandIn => Urgency::STAND_IN,
            Timing::Idle => IDLE,
        }
    }
}

impl Approach {
    pub(super) fn urgency_of(&self, tile: Rect) -> Urgency {
        let straight_on = self.seconds_straight_to(tile);
        let by_turning = self.turn_delay + self.seconds_to(tile, 0).max(self.seconds_to(tile, 1));
        Urgency((self.after + straight_on.min(by_turning)) as f32)
    }

    /// When the tile comes into view if the camera keeps its course, which may be never.
    fn seconds_straight_to(&self, tile: Rect) -> f64 {
        let mut enters: f64 = 0.0;
        let mut leaves = f64::INFINITY;
        for axis in [0, 1] {
            let (low, high) = self.seen.span(axis);
            let (start, end) = tile.span(axis);
            // On an axis without movement these are infinite, which says "always" or "never".
            let times = [start - high, end - low].map(|gap| gap / self.velocity[axis]);
            enters = enters.max(times[0].min(times[1]));
            leaves = leaves.min(times[0].max(times[1]));
        }
        if enters < leaves {
            enters
        } else {
            f64::INFINITY
        }
    }

    fn seconds_to(&self, tile: Rect, axis: usize) -> f64 {
        let (low, high) = self.seen.span(axis);
        let (start, end) = tile.span(axis);
        let forwards = (start - high) / self.velocity[axis].max(self.turn_speed);
        let backwards = (low - end) / (-self.velocity[axis]).max(self.turn_speed);
        forwards.max(backwards).max(0.0)
    }
}
