//! A world of 2³⁰ px a side that exists nowhere: each tile is computed when it is asked for.
#![allow(dead_code, reason = "each example uses a part")]

use vastmap::{Cancel, Image, Map, Pyramid, Result, TileData, TileId, TileSource};

pub const SIDE: u32 = 1 << 30;

/// The world, with a gutter so that any engine can filter it.
pub fn world(side: u32) -> Result<Map> {
    let pyramid = Pyramid::new(side, side, 256)?.with_gutter(1)?;
    Ok(Map::from_source(pyramid, Terrain(pyramid)))
}

/// The map named on the command line, or else a generated one.
pub fn from_arguments() -> Result<Map> {
    std::env::args_os()
        .nth(1)
        .map_or_else(|| world(13_000), Map::open)
}

struct Terrain(Pyramid);

impl TileSource for Terrain {
    fn load(&self, tile: TileId, cancel: &Cancel) -> Result<TileData> {
        let [left, top] = self.0.origin(tile);
        let texel = f64::from(1u32 << tile.level);
        let side = self.0.tile_size();
        let mut image = Image::new(side, side);
        for y in (0..side).take_while(|_| !cancel.is_cancelled()) {
            let at =
                |x: i64| [left + x, top + i64::from(y)].map(|index| (index as f64 + 0.5) * texel);
            let mut before = height(at(-1), texel, self.0.width());
            for x in 0..side {
                let here = height(at(x.into()), texel, self.0.width());
                image.set_pixel(x, y, color(here, (here - before) * 110.0 / texel.min(8.0)));
                before = here;
            }
        }
        Ok(TileData::Pixels(image))
    }

    /// This source computes rather than waits, so more calls at once than cores would gain nothing.
    fn parallel_reads(&self) -> usize {
        std::thread::available_parallelism().map_or(1, |cores| cores.get())
    }
}

/// Smooth bumps about one unit apart, from −1 to 1. With a `period`, they repeat after that many.
pub fn bumps([x, y]: [f64; 2], seed: u64, period: i64) -> f64 {
    let hash = |column: i64, row: i64| {
        let mixed = ((column & (period - 1)) as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15)
            ^ ((row & (period - 1)) as u64 + (seed << 32)).wrapping_mul(0xC2B2_AE3D_27D4_EB4F);
        ((mixed ^ mixed >> 31).wrapping_mul(0xD6E8_FEB8_6659_FD93) as i64 >> 40) as f64
            / f64::from(1 << 23)
    };
    let column = x as i64 - i64::from(x < 0.0);
    let row = y as i64 - i64::from(y < 0.0);
    let blend = |a: f64, b: f64, share: f64| a + (b - a) * share * share * (3.0 - 2.0 * share);
    let along = |row| blend(hash(column, row), hash(column + 1, row), x - column as f64);
    blend(along(row), along(row + 1), y - row as f64)
}

/// Above 0 is land. It leaves out what is finer than a `texel`, and has coasts at every scale up to the world's `side`.
pub fn height([mut x, mut y]: [f64; 2], texel: f64, side: u32) -> f64 {
    let mut sum = 0.0;
    let mut length = 6.0;
    while length < f64::from(side) / 2.0 {
        if length > 2.0 * texel {
            sum += 0.2
                * (length / 250.0).min(1.0)
                * bumps([x / length, y / length], length as u64, 1 << 31);
        }
        (x, y, length) = (
            0.8 * x + 0.6 * y,
            0.8 * y - 0.6 * x,
            length * if length < 500.0 { 2.5 } else { 6.0 },
        );
    }
    sum
}

/// The first shore to the right of a point.
pub fn shore([x, y]: [f64; 2], side: u32) -> [f64; 2] {
    let is_beach = |point: &[f64; 2]| (0.03..0.05).contains(&height(*point, 1.0, side));
    (0..1 << 22)
        .map(|step| [(x + f64::from(step) * 61.0) % f64::from(side), y])
        .find(is_beach)
        .unwrap_or([x, y])
}

fn color(height: f64, slope: f64) -> [u8; 4] {
    const STOPS: [(f64, [f64; 3]); 8] = [
        (-0.3, [22.0, 62.0, 112.0]),
        (-0.002, [80.0, 170.0, 190.0]),
        (0.002, [232.0, 216.0, 164.0]),
        (0.025, [140.0, 176.0, 88.0]),
        (0.2, [62.0, 126.0, 66.0]),
        (0.36, [132.0, 124.0, 104.0]),
        (0.48, [150.0, 142.0, 136.0]),
        (0.52, [236.0, 240.0, 248.0]),
    ];
    let index = STOPS
        .partition_point(|stop| stop.0 < height)
        .clamp(1, STOPS.len() - 1);
    let (low, from) = STOPS[index - 1];
    let (high, to) = STOPS[index];
    let share = ((height - low) / (high - low)).clamp(0.0, 1.0);
    let light = if height > 0.0 {
        1.0 + slope.clamp(-0.3, 0.2)
    } else {
        1.0
    };
    let [r, g, b] = [0, 1, 2].map(|i| ((from[i] + (to[i] - from[i]) * share) * light) as u8);
    [r, g, b, 255]
}
