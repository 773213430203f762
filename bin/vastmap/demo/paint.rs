//! The demo's colours: the ground, and brushes for what stands on it.

use rayon::prelude::*;
use vastmap::Image;

use super::noise::{bumps, hash, lerp, ramp};
use super::terrain::{SIDE, Terrain};

pub type Color = [f32; 3];

pub const SHALLOWS: Color = [86.0, 176.0, 190.0];

fn blend(a: Color, b: Color, share: f32) -> Color {
    [0, 1, 2].map(|i| lerp(a[i], b[i], share))
}

pub fn ground(terrain: &Terrain) -> Image {
    let mut picture = Image::new(SIDE as u32, SIDE as u32);
    picture
        .pixels_mut()
        .par_chunks_mut(SIDE * 4)
        .enumerate()
        .for_each(|(y, row)| {
            for (x, pixel) in row.as_chunks_mut().0.iter_mut().enumerate() {
                let at = [x as f32, y as f32];
                let height = terrain.height(at);
                let color = match ramp(-0.0006, 0.0006, height) {
                    0.0 => sea(at, -height),
                    1.0 => land(terrain, at, height),
                    shore => blend(sea(at, 0.0), land(terrain, at, height), shore),
                };
                *pixel = [color[0] as u8, color[1] as u8, color[2] as u8, 255];
            }
        });
    picture
}

fn sea([x, y]: [f32; 2], depth: f32) -> Color {
    let water = blend(
        blend(SHALLOWS, [42.0, 118.0, 164.0], ramp(0.0, 0.06, depth)),
        [22.0, 62.0, 112.0],
        ramp(0.03, 0.3, depth),
    );
    let ripple = ramp(0.55, 0.9, bumps(x / 13.0 + y / 40.0, y / 2.5, 1));
    let surf = ramp(0.005, 0.0, depth) * 0.75 + ramp(0.0016, 0.0, (depth - 0.011).abs()) * 0.22;
    blend(water, [236.0, 248.0, 248.0], surf + 0.07 * ripple)
}

fn land(terrain: &Terrain, at: [f32; 2], height: f32) -> Color {
    let [dx, dy] = terrain.slope(at);
    let moisture = terrain.moisture(at);
    let mottle = bumps(at[0] / 5.0, at[1] / 5.0, 2);
    let mut color = blend(
        [176.0, 184.0, 98.0],
        [92.0, 150.0, 74.0],
        ramp(-0.3, 0.2, moisture + 0.03 * mottle),
    );
    color = blend(
        [232.0, 216.0, 164.0],
        color,
        ramp(0.007, 0.014, height + 0.002 * mottle),
    );
    color = blend(color, [140.0, 146.0, 92.0], ramp(0.2, 0.4, height));
    color = blend(
        color,
        [142.0, 130.0, 118.0],
        ramp(
            0.38,
            0.52,
            height + 0.15 * (dx.abs() + dy.abs()) + 0.02 * mottle,
        ),
    );
    color = blend(
        color,
        [240.0, 244.0, 250.0],
        ramp(0.68, 0.73, height + 0.1 * moisture + 0.015 * mottle),
    );
    let facing = (dx + dy) * 0.85;
    let sun = facing / (1.0 + facing.abs() * if facing > 0.0 { 2.2 } else { 0.8 })
        + 0.05 * (hash(at[0] as i32, at[1] as i32, 3) - 0.5);
    [
        color[0] * (1.0 + sun),
        color[1] * (1.0 + 0.9 * sun),
        color[2] * (1.0 + 0.6 * sun),
    ]
}

/// Paints around `center`; `brush` turns an offset from it into a colour and its coverage.
pub fn stamp(
    picture: &mut Image,
    center: [f32; 2],
    reach: f32,
    brush: impl Fn(f32, f32) -> (Color, f32),
) {
    let span = |at: f32| (at - reach - 1.0) as usize..((at + reach + 2.0) as usize).min(SIDE);
    let pixels = picture.pixels_mut().as_chunks_mut::<4>().0;
    for (x, y) in span(center[1]).flat_map(|y| span(center[0]).map(move |x| (x, y))) {
        let (color, coverage) = brush(x as f32 - center[0], y as f32 - center[1]);
        for (value, new) in pixels[y * SIDE + x].iter_mut().zip(color) {
            *value = (lerp(f32::from(*value), new, coverage.clamp(0.0, 1.0)) + 0.5) as u8;
        }
    }
}

pub fn line(picture: &mut Image, from: [f32; 2], to: [f32; 2], radius: f32, color: Color) {
    let [dx, dy] = [to[0] - from[0], to[1] - from[1]];
    stamp(picture, from, radius + dx.abs().max(dy.abs()), |x, y| {
        let along = ((x * dx + y * dy) / (dx * dx + dy * dy + 1e-6)).clamp(0.0, 1.0);
        (color, radius + 0.5 - (x - along * dx).hypot(y - along * dy))
    });
}
