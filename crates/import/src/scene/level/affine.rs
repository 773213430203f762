//! Moving, scaling and turning in the plane.

use crate::scene::area::Area;

/// A point goes to `x * across + y * down + shift`.
#[derive(Clone, Copy)]
pub(crate) struct Affine {
    pub(crate) across: [f64; 2],
    pub(crate) down: [f64; 2],
    pub(crate) shift: [f64; 2],
}

impl Affine {
    pub(crate) const NONE: Self = Self {
        across: [1.0, 0.0],
        down: [0.0, 1.0],
        shift: [0.0; 2],
    };

    pub(crate) fn apply(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|axis| x * self.across[axis] + y * self.down[axis] + self.shift[axis])
    }

    pub(crate) fn moved(self, [x, y]: [f64; 2]) -> Self {
        Self {
            shift: [self.shift[0] + x, self.shift[1] + y],
            ..self
        }
    }

    pub(crate) fn scaled(self, by: [f64; 2]) -> Self {
        self.then(|[x, y]| [x * by[0], y * by[1]])
    }

    /// Clockwise. Right angles are exact.
    pub(crate) fn turned(self, degrees: f64) -> Self {
        let (mut sine, mut cosine) = degrees.to_radians().sin_cos();
        if degrees % 90.0 == 0.0 {
            sine = sine.round();
            cosine = cosine.round();
        }
        self.then(|[x, y]| [x * cosine - y * sine, x * sine + y * cosine])
    }

    /// Not a number if this flattens the plane.
    pub(crate) fn inverse(&self) -> Self {
        let [a, b] = self.across;
        let [c, d] = self.down;
        let determinant = a * d - b * c;
        let back = Self::NONE.moved(self.shift.map(|shift| -shift));
        back.then(|[x, y]| [(x * d - y * c) / determinant, (y * a - x * b) / determinant])
    }

    pub(crate) fn only_moves(&self) -> bool {
        self.across == Self::NONE.across && self.down == Self::NONE.down
    }

    /// The pixels around where a rectangle at (0, 0) goes.
    pub(crate) fn bounds(&self, [width, height]: [f64; 2]) -> Area {
        const FARTHEST: f64 = (1u64 << 40) as f64;
        let corners = [[0.0, 0.0], [width, 0.0], [0.0, height], [width, height]]
            .map(|corner| self.apply(corner));
        let [columns, rows] = [0, 1].map(|axis| {
            let places = corners.map(|corner| corner[axis].clamp(-FARTHEST, FARTHEST));
            let least = places.into_iter().fold(FARTHEST, f64::min);
            let most = places.into_iter().fold(-FARTHEST, f64::max);
            least.floor() as i64..most.ceil() as i64
        });
        Area { columns, rows }
    }

    fn then(self, linear: impl Fn([f64; 2]) -> [f64; 2]) -> Self {
        Self {
            across: linear(self.across),
            down: linear(self.down),
            shift: linear(self.shift),
        }
    }
}
