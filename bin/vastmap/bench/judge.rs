//! Judges a frame from the screen area that its quads cover.

use vastmap::{LayerId, Map, Rect, Streamer, View};

/// A screen area below this is a rounding error.
const SPECK: f64 = 0.01;

#[derive(Clone, Copy)]
pub(super) struct Verdict {
    pub(super) is_sharp: bool,
    /// Whether no part is more than one level too coarse.
    pub(super) is_nearly_sharp: bool,
    pub(super) is_blank: bool,
}

impl Verdict {
    pub(super) const SHARP: Self = Self {
        is_sharp: true,
        is_nearly_sharp: true,
        is_blank: false,
    };

    /// That of a frame with both layers.
    pub(super) fn and(self, other: Self) -> Self {
        Self {
            is_sharp: self.is_sharp && other.is_sharp,
            is_nearly_sharp: self.is_nearly_sharp && other.is_nearly_sharp,
            is_blank: self.is_blank || other.is_blank,
        }
    }
}

pub(super) fn judge<T>(streamer: &Streamer<T>, layer: LayerId, map: &Map, view: &View) -> Verdict {
    let seen = view.bounds();
    let level = map.pyramid().level_for(view.zoom());
    let mut uncovered = seen.width() * seen.height();
    let mut is_sharp = true;
    let mut is_nearly_sharp = true;
    for quad in streamer.quads(layer) {
        let area = overlap(quad.world, seen);
        uncovered -= area;
        is_sharp &= area == 0.0 || quad.tile.level == level;
        is_nearly_sharp &= area == 0.0 || quad.tile.level <= level + 1;
    }
    let mut is_blank = uncovered >= SPECK;
    if is_blank && !map.is_opaque() {
        // Transparent tiles have no quads, so only the streamer can tell them from holes.
        let status = streamer.status(layer);
        is_blank = status.blank;
        is_sharp &= status.sharp;
    }
    Verdict {
        is_sharp: is_sharp && !is_blank,
        is_nearly_sharp: is_nearly_sharp && !is_blank,
        is_blank,
    }
}

fn overlap(a: Rect, b: Rect) -> f64 {
    let width = a.right.min(b.right) - a.left.max(b.left);
    let height = a.bottom.min(b.bottom) - a.top.max(b.top);
    width.max(0.0) * height.max(0.0)
}
