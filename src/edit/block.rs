//! A square of paint.

use super::plane::Plane;
use vastmap_core::base::color::scale;

/// The side of a block of level 0.
pub(super) const SIDE: usize = 64;
pub(super) const ALPHA: usize = 3;
pub(super) const KEPT: usize = 4;

/// What has been drawn at one place: a colour with straight alpha, and the share of the ground that is kept. The two add
/// up as premultiplied colours do. Any run of draws comes to that, so drawing needs no ground.
pub(super) type Paint = [u8; 5];

pub(super) const UNTOUCHED: Paint = [0, 0, 0, 0, 255];

/// A plane for each part of a [`Paint`].
#[derive(Clone)]
pub(super) struct Block(pub(super) [Plane; 5]);

impl Block {
    pub(super) fn filled(paint: Paint) -> Self {
        Self(paint.map(Plane::Flat))
    }

    /// Its paint, if that is the same all over and at every level: all of the ground, or none of it.
    pub(super) fn plain(&self) -> Option<Paint> {
        let [r, g, b, alpha, kept] = self.0.each_ref().map(Plane::flat);
        Some([r?, g?, b?, alpha?, kept?]).filter(is_plain)
    }

    pub(super) fn packed(&self, side: usize) -> Self {
        Self(self.0.each_ref().map(|plane| plane.packed(side)))
    }

    pub(super) fn heap_bytes(&self) -> u64 {
        self.0.iter().map(Plane::heap_bytes).sum()
    }
}

pub(super) fn is_plain(paint: &Paint) -> bool {
    paint[KEPT] == 0 || *paint == UNTOUCHED
}

/// The pixel that paint makes of the ground's.
#[inline]
pub(super) fn on_ground([r, g, b, alpha, kept]: Paint, ground: [u8; 4]) -> [u8; 4] {
    let [.., ground_alpha] = ground;
    if kept == 0 {
        return [r, g, b, alpha];
    }
    let mut pixel = ground;
    pixel[3] = alpha.saturating_add(scale(ground_alpha, kept));
    if alpha > 0 {
        let own = u32::from(alpha) * 255;
        let under = u32::from(ground_alpha) * u32::from(kept);
        for (value, painted) in pixel.iter_mut().zip([r, g, b]) {
            let sum = u32::from(painted) * own + u32::from(*value) * under;
            *value = ((sum + (own + under) / 2) / (own + under)) as u8;
        }
    }
    pixel
}
