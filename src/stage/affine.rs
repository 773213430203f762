//! A transform of the plane.

use vastmap_core::grid::Rect;

/// `[a, b, c, d, x0, y0]` takes (x, y) to (a·x + c·y + x0, b·x + d·y + y0).
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Affine(pub(super) [f64; 6]);

impl Affine {
    pub(super) const IDENTITY: Self = Self::translation([0.0; 2]);

    pub(super) const fn translation([x, y]: [f64; 2]) -> Self {
        Self([1.0, 0.0, 0.0, 1.0, x, y])
    }

    pub(super) fn apply(self, [x, y]: [f64; 2]) -> [f64; 2] {
        let [a, b, c, d, x0, y0] = self.0;
        [a * x + c * y + x0, b * x + d * y + y0]
    }

    /// The upright rectangle around what becomes of another.
    pub(super) fn bounds_of(self, area: Rect) -> Rect {
        Rect::around(area.corners().map(|corner| self.apply(corner)))
    }

    /// The most that it lengthens a step along either axis.
    #[cfg(feature = "solid")]
    pub(super) fn stretch(self) -> f64 {
        let [a, b, c, d, ..] = self.0;
        (a * a + b * b).max(c * c + d * d).sqrt()
    }

    /// What becomes of a line's unit normal.
    #[cfg(feature = "solid")]
    pub(super) fn normal(self, [x, y]: [f64; 2]) -> [f64; 2] {
        let [a, b, c, d, ..] = self.inverse().0;
        let [x, y] = [a * x + b * y, c * x + d * y];
        [x, y].map(|part| part / (x * x + y * y).sqrt())
    }

    /// This, and then `next`.
    pub(super) fn then(self, next: Self) -> Self {
        let [a, b, c, d, x0, y0] = self.0;
        let [e, f, g, h, ..] = next.0;
        let [x, y] = next.apply([x0, y0]);
        Self([
            e * a + g * b,
            f * a + h * b,
            e * c + g * d,
            f * c + h * d,
            x,
            y,
        ])
    }

    /// Its numbers are not finite if there is none.
    pub(super) fn inverse(self) -> Self {
        let [a, b, c, d, x0, y0] = self.0;
        let area = a * d - b * c;
        Self([d, -b, -c, a, c * y0 - d * x0, b * x0 - a * y0].map(|entry| entry / area))
    }
}
