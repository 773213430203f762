//! A rectangle of tiles that is worth loading ahead, and how soon each of them is needed.

use crate::grid::{Rect, TileRange};
use crate::load::{FeedId, Urgency};
use crate::stream::layer::Layer;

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
            Timing::Approach(approach) => {
                let seconds = approach
                    .seconds_to(tile, 0)
                    .max(approach.seconds_to(tile, 1));
                Urgency((approach.after + seconds) as f32)
            }
            Timing::StandIn => Urgency::STAND_IN,
            Timing::Idle => IDLE,
        }
    }
}

impl Approach {
    fn seconds_to(&self, tile: Rect, axis: usize) -> f64 {
        let (low, high) = self.seen.span(axis);
        let (start, end) = tile.span(axis);
        let forwards = (start - high) / self.velocity[axis].max(self.turn_speed);
        let backwards = (low - end) / (-self.velocity[axis]).max(self.turn_speed);
        forwards.max(backwards).max(0.0)
    }
}
