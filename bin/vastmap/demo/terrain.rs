//! The shape of the demo's world.

use rayon::prelude::*;

use super::noise::{layers, lerp, ramp};

pub const SIDE: usize = 4096;
/// The fields are sampled at every other pixel.
const GRID: usize = SIDE / 2;
const SEED: u32 = 700;

pub struct Terrain {
    /// Height above the sea, with peaks near 1, and moisture around 0.
    samples: Vec<[f32; 2]>,
}

impl Terrain {
    pub fn generate() -> Self {
        let sample = |index: usize| {
            let x = (index % GRID) as f32 / GRID as f32;
            let y = (index / GRID) as f32 / GRID as f32;
            let plain = |scale: f32, seed: u32, count: u32| {
                layers(x * scale, y * scale, SEED + seed, count, |bump| bump)
            };
            let u = x + 0.05 * plain(6.0, 10, 3);
            let v = y + 0.05 * plain(6.0, 20, 3);
            let outward = ((x - 0.5).powi(4) + (y - 0.5).powi(4)).sqrt() * 4.0;
            let land = 0.55 * layers(u * 5.0, v * 5.0, SEED, 9, |bump| bump) + 0.17
                - 0.55 * outward * outward;
            let highland = ramp(0.08, 0.36, land);
            let ridges = if highland > 0.0 {
                layers(u * 17.0, v * 17.0, SEED + 30, 7, |bump| {
                    (1.0 - bump.abs()).powi(2)
                })
            } else {
                0.0
            };
            [land + 0.62 * highland * ridges, plain(11.0, 40, 5)]
        };
        Self {
            samples: (0..GRID * GRID).into_par_iter().map(sample).collect(),
        }
    }

    fn field(&self, field: usize, [x, y]: [f32; 2]) -> f32 {
        let [x, y] = [x, y].map(|at| (at / 2.0).clamp(0.0, GRID as f32 - 1.01));
        let column = x as usize;
        let row = y as usize;
        let along = |row: usize| {
            lerp(
                self.samples[row * GRID + column][field],
                self.samples[row * GRID + column + 1][field],
                x - column as f32,
            )
        };
        lerp(along(row), along(row + 1), y - row as f32)
    }

    pub fn height(&self, at: [f32; 2]) -> f32 {
        self.field(0, at)
    }

    pub fn moisture(&self, at: [f32; 2]) -> f32 {
        self.field(1, at)
    }

    /// The rise over a hundred pixels, to the right and down.
    pub fn slope(&self, [x, y]: [f32; 2]) -> [f32; 2] {
        [
            self.height([x + 1.0, y]) - self.height([x - 1.0, y]),
            self.height([x, y + 1.0]) - self.height([x, y - 1.0]),
        ]
        .map(|rise| rise * 50.0)
    }
}
