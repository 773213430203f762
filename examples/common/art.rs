//! The games' art, generated so that the examples need no files.
#![allow(dead_code, reason = "each example uses a part")]

use vastmap::atlas::{Atlas, Packer};
use vastmap::{Cancel, Image, Map, Pyramid, Result, TileData, TileId, TileSource};

use crate::terrain::bumps;

const CLOUDS: u32 = 2048;
const CLEAR: [u8; 4] = [0; 4];

/// A real game opens what `vastmap atlas pack` wrote, with `Atlas::open`.
pub fn sprites() -> Result<Atlas> {
    let mut packer = Packer::new();
    for (index, stride) in [0, 1, 2, 1, 0, -1, -2, -1].into_iter().enumerate() {
        packer.add(
            format!("hero/walk{index}"),
            Image::from_fn(24, 24, |x, y| hero(x as i32 - 12, y as i32 - 4, stride)),
        )?;
        packer.add(
            format!("portal/spin{index}"),
            Image::from_fn(24, 24, |x, y| {
                portal(x as f32 - 11.5, y as f32 - 11.5, index as f32 / 8.0)
            }),
        )?;
    }
    packer.pack()
}

fn hero(x: i32, y: i32, stride: i32) -> [u8; 4] {
    match (x, y) {
        (-2..=1, 0..=1) | (-4..=3, 2) => [92, 52, 30, 255],
        (-1 | 1, 4) => [30, 30, 40, 255],
        (-2..=1, 3..=5) => [246, 204, 160, 255],
        (-3..=2, 6..=11) => [206, 52, 48, 255],
        (-4, _) if (7..=9).contains(&(y - stride / 2)) => [246, 204, 160, 255],
        (3, _) if (7..=9).contains(&(y + stride / 2)) => [246, 204, 160, 255],
        (-3..=-2, 12..) if y <= 15 - stride.max(0) => [44, 48, 84, 255],
        (1..=2, 12..) if y <= 15 + stride.min(0) => [44, 48, 84, 255],
        _ => CLEAR,
    }
}

fn portal(x: f32, y: f32, turn: f32) -> [u8; 4] {
    let radius = (1.4 * x).hypot(y);
    let angle = y.atan2(x);
    let glow = (0.5 + 0.5 * (2.0 * angle + 0.7 * radius + turn * std::f32::consts::TAU).sin())
        * radius
        / 11.0;
    if radius < 11.0 {
        [
            (70.0 + 170.0 * glow) as u8,
            (20.0 + 150.0 * glow) as u8,
            (130.0 + 125.0 * glow) as u8,
            255,
        ]
    } else {
        CLEAR
    }
}

/// A mostly transparent map that repeats.
pub fn clouds() -> Result<Map> {
    Ok(Map::from_source(Pyramid::new(CLOUDS, CLOUDS, 256)?, Clouds))
}

struct Clouds;

impl TileSource for Clouds {
    fn load(&self, tile: TileId, _: &Cancel) -> Result<TileData> {
        Ok(TileData::Pixels(Image::from_fn(256, 256, |x, y| {
            let at = [tile.column * 256 + x, tile.row * 256 + y]
                .map(|texel| f64::from(texel << tile.level) / f64::from(CLOUDS));
            let layer = |count: i64| {
                bumps(at.map(|share| share * count as f64), 7, count) * 8.0 / count as f64
            };
            [
                255,
                255,
                255,
                (([8, 16, 32, 64].map(layer).iter().sum::<f64>() - 0.45) * 330.0).min(190.0) as u8,
            ]
        })))
    }
}

/// A round stamp that fades over the last `fade` pixels.
pub fn disc(side: u32, fade: f32, [r, g, b, alpha]: [u8; 4]) -> Image {
    let radius = side as f32 / 2.0;
    Image::from_fn(side, side, |x, y| {
        let distance = (x as f32 + 0.5 - radius).hypot(y as f32 + 0.5 - radius);
        let share = ((radius - distance) / fade).clamp(0.0, 1.0);
        [r, g, b, (share * f32::from(alpha)) as u8]
    })
}

/// Boulders on nothing. A real game slices this from a layer of its map.
pub fn rocks(pyramid: Pyramid) -> Map {
    Map::from_source(pyramid, Rocks(pyramid))
}

struct Rocks(Pyramid);

/// Above 0 is rock.
fn rock_height([x, y]: [f64; 2]) -> f64 {
    let octave = |length: f64| bumps([x / length, y / length], 11, 1 << 31);
    octave(150.0) + 0.25 * octave(40.0) - 0.42
}

impl TileSource for Rocks {
    fn load(&self, tile: TileId, _: &Cancel) -> Result<TileData> {
        let [left, top] = self.0.origin(tile);
        let texel = f64::from(1u32 << tile.level);
        let side = self.0.tile_size();
        Ok(TileData::Pixels(Image::from_fn(side, side, |x, y| {
            let [x, y] =
                [left + i64::from(x), top + i64::from(y)].map(|at| (at as f64 + 0.5) * texel);
            let height = rock_height([x, y]);
            if height <= 0.0 {
                return CLEAR;
            }
            let slope = height - rock_height([x - 1.0, y - 1.0]);
            let grey = (70.0 + 500.0 * height.min(0.12) + 2200.0 * slope) as u8;
            [
                grey,
                grey,
                grey.saturating_add(10),
                (height * 20_000.0 / texel) as u8,
            ]
        })))
    }
}
