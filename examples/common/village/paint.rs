//! Colours with a slope, and the patterns that they are painted in.

use crate::terrain::bumps;

/// A spot of a surface.
#[derive(Clone, Copy)]
pub struct Paint {
    color: [f64; 3],
    /// How far it faces right and up, from −1 to 1.
    slope: [f64; 2],
}

pub fn rgb(color: u32) -> Paint {
    let [_, red, green, blue] = color.to_be_bytes().map(f64::from);
    Paint {
        color: [red, green, blue],
        slope: [0.0; 2],
    }
}

impl Paint {
    pub fn facing(self, right: f64, up: f64) -> Self {
        Self {
            slope: [right, up],
            ..self
        }
    }

    pub fn shaded(self, factor: f64) -> Self {
        Self {
            color: self.color.map(|value| value * factor),
            ..self
        }
    }

    pub fn under(self, other: Self, share: f64) -> Self {
        let blend = |own: f64, other: f64| own + (other - own) * share.clamp(0.0, 1.0);
        Self {
            color: std::array::from_fn(|index| blend(self.color[index], other.color[index])),
            slope: std::array::from_fn(|index| blend(self.slope[index], other.slope[index])),
        }
    }

    /// With daylight from the top left painted in.
    pub fn pixel(self) -> [u8; 4] {
        let [right, up] = self.slope;
        let [red, green, blue] = self.shaded(1.0 - 0.25 * right + 0.3 * up).color;
        [red as u8, green as u8, blue as u8, 255]
    }

    pub fn normal(self) -> [u8; 4] {
        let [right, up] = self.slope;
        let out = (1.0 - right * right - up * up).max(0.1).sqrt();
        let [red, green, blue] = [right, up, out].map(|part| (127.5 + 127.5 * part) as u8);
        [red, green, blue, 255]
    }
}

pub fn length(x: f64, y: f64) -> f64 {
    (x * x + y * y).sqrt()
}

/// Bumps of this size, from −1 to 1.
pub fn noise(x: f64, y: f64, size: f64, seed: u64) -> f64 {
    bumps([x / size, y / size], seed, 1 << 20)
}

/// One value from −1 to 1 for each square of side 1.
pub fn random(x: f64, y: f64, seed: u64) -> f64 {
    noise(x.floor(), y.floor(), 1.0, seed)
}

/// Rounded stones of about this size, with dark joints.
pub fn stones(x: f64, y: f64, size: f64, stone: Paint) -> Paint {
    let (x, y) = (x / size, y / size);
    let mut near: [_; 9] = std::array::from_fn(|index| {
        let column = x.floor() + (index % 3) as f64 - 1.0;
        let row = y.floor() + (index / 3) as f64 - 1.0;
        let right = x - column - 0.5 - 0.38 * random(column, row, 1);
        let up = row + 0.5 + 0.38 * random(column, row, 2) - y;
        (length(right, up), right, up, random(column, row, 3))
    });
    near.sort_by(|one, other| one.0.total_cmp(&other.0));
    let (distance, right, up, tone) = near[0];
    let rim = ((near[1].0 - distance) * 7.0).min(1.0);
    stone
        .shaded((0.5 + 0.5 * rim) * (1.0 + 0.13 * tone))
        .facing(1.1 * right, 1.1 * up)
}
