//! Paints what lies flat: the sea, meadows, roads, fields and rocks.

use vastmap::Image;

use super::paint::{Paint, length, noise, random, rgb, stones};
use super::plan::{self, DELL, RING_RADIUS, ROCKFALL, SIDE, SQUARE, distance};
use super::sprites::Sprite;

const RING_WIDTH: f64 = 80.0;

pub struct Ground {
    pub colors: Image,
    pub normals: Image,
    /// Opaque where nobody can walk.
    pub walls: Image,
}

pub fn paint() -> Ground {
    let blank = || Image::new(SIDE, SIDE);
    let mut ground = Ground {
        colors: blank(),
        normals: blank(),
        walls: blank(),
    };
    for y in 0..SIDE {
        for x in 0..SIDE {
            let (paint, is_wall) = surface(x.into(), y.into());
            ground.colors.set_pixel(x, y, paint.pixel());
            ground.normals.set_pixel(x, y, paint.normal());
            if is_wall {
                ground.walls.set_pixel(x, y, [255; 4]);
            }
        }
    }
    ground
}

impl Ground {
    /// Paints its shadow in, and its normals, since a prop takes those from where it stands.
    pub fn add_prop(&mut self, sprite: &Sprite, foot: [f64; 2]) {
        let [width, height] = sprite.colors.size();
        let (left, top) = (foot[0] as u32 - width / 2, foot[1] as u32 - height);
        for y in 0..height {
            for x in 0..width {
                if sprite.colors.pixel(x, y)[3] > 0 {
                    self.normals
                        .set_pixel(left + x, top + y, sprite.normals.pixel(x, y));
                }
            }
        }
        let radius = f64::from(width) * 0.62;
        for y in top..top + height + width / 2 {
            for x in left - width / 2..left + 2 * width {
                let apart = length(
                    f64::from(x) - foot[0] - 0.2 * radius,
                    2.2 * (f64::from(y) - foot[1] + 0.15 * radius),
                );
                let light = 0.55 + 0.45 * (2.5 * apart / radius - 1.5).clamp(0.0, 1.0);
                let [red, green, blue, _] = self
                    .colors
                    .pixel(x, y)
                    .map(|value| (f64::from(value) * light) as u8);
                self.colors.set_pixel(x, y, [red, green, blue, 255]);
            }
        }
    }
}

/// Also whether it is a wall.
fn surface(x: f64, y: f64) -> (Paint, bool) {
    let elevation = plan::elevation(x, y);
    if elevation < 0.0 {
        return (sea(x, y, -elevation), true);
    }
    let grain = noise(x, y, 3.0, 12);
    // It keeps every edge from being straight.
    let wobble = 9.0 * noise(x, y, 70.0, 13) + 4.0 * noise(x, y, 13.0, 14) + 2.0 * grain;
    let sand = rgb(0xE2CF9C).shaded(1.0 + 0.03 * grain);
    let mut paint = sand.under(meadow(x, y, grain), (elevation - 0.05) * 90.0 + 0.5 * grain);

    let furrow = (y / 3.2).sin();
    let wheat = rgb(0x8A6A34)
        .under(rgb(0xDDB955), 0.6 + 0.5 * furrow + 0.4 * grain)
        .facing(0.0, -0.4 * (y / 3.2).cos());
    paint = paint.under(wheat, (plan::depth_in_field(x, y) + 0.5 * wobble) / 3.0);

    let dirt = rgb(0xB8965F)
        .shaded(1.0 + 0.05 * grain + 0.006 * wobble)
        .facing(0.12 * grain, 0.02 * wobble);
    let to_square = distance(x, y, SQUARE) + wobble;
    paint = paint.under(
        dirt,
        (27.0 + wobble - plan::distance_to_road(x, y)).max(165.0 - to_square) / 7.0,
    );
    if to_square < 150.0 {
        paint = paint.under(
            stones(x, 1.25 * y, 17.0, rgb(0xB9B0A4)),
            (150.0 - to_square) / 10.0,
        );
    }

    let in_ring = RING_WIDTH / 2.0 - (distance(x, y, DELL) + wobble - RING_RADIUS).abs();
    paint = paint.shaded(1.0 - 0.45 * (1.0 + in_ring / 16.0).clamp(0.0, 1.0));
    if in_ring > 0.0 {
        let rock = if distance(x, y, ROCKFALL) + wobble < 48.0 {
            stones(x, y, 19.0, rgb(0xC8A888))
        } else {
            stones(x + wobble, y, 42.0, rgb(0xA2A2A8)).under(rgb(0x6F9448), 0.12 * wobble - 0.4)
        };
        paint = paint.under(rock.shaded(1.0 + 0.04 * grain), in_ring / 2.0);
    }
    (paint, in_ring > 0.0)
}

fn sea(x: f64, y: f64, depth: f64) -> Paint {
    let wave = noise(x, 3.0 * y, 26.0, 15);
    let water = rgb(0x62BCC0)
        .under(rgb(0x1E4C7E), depth * 6.0)
        .facing(0.0, 0.12 * wave);
    water.under(rgb(0xF0F6F2), 1.0 - depth * 130.0 + 0.3 * wave)
}

fn meadow(x: f64, y: f64, grain: f64) -> Paint {
    let patch = 0.5 + 0.45 * noise(x, y, 230.0, 16) + 0.25 * noise(y, x, 47.0, 17);
    let blade = noise(x + 0.3 * y, 0.3 * y, 2.2, 18);
    let grass = rgb(0x4C8840)
        .under(rgb(0x9DBB55), patch)
        .facing(0.22 * blade, 0.12 * grain);
    let is_flower = patch > 0.55 && random(x / 7.0, y / 7.0, 19) > 0.965;
    let petal = rgb(if random(x / 7.0, y / 7.0, 20) > 0.0 {
        0xFFF6E0
    } else {
        0xF6CF48
    });
    if is_flower {
        grass.under(petal, 2.8 - length(x % 7.0 - 3.0, y % 7.0 - 3.0))
    } else {
        grass
    }
}
