//! Paints what stands upright. Each painter gets a point's x from the sprite's middle, and its y up from the foot.

use std::collections::BTreeMap;

use vastmap::Image;

use super::paint::{Paint, length, noise, random, rgb, stones};

const WOOD: u32 = 0x5E4028;
const GLOW: u32 = 0xFFE08A;

pub struct Sprite {
    pub colors: Image,
    pub normals: Image,
    /// The width and depth of the ground that it covers, which is solid under a prop.
    pub footprint: [u32; 2],
}

pub fn all() -> BTreeMap<&'static str, Sprite> {
    let (trunk, walls) = ([16, 10], [160, 80]);
    BTreeMap::from([
        (
            "oak",
            Sprite::paint([168, 196], trunk, |x, y| oak(x, y, [0x24562E, 0x7CB048])),
        ),
        (
            "autumn oak",
            Sprite::paint([168, 196], trunk, |x, y| oak(-x, y, [0x96401E, 0xF0B03C])),
        ),
        (
            "blossom",
            Sprite::paint([168, 196], trunk, |x, y| oak(x, y, [0xC05A70, 0xFFD6D8])),
        ),
        ("pine", Sprite::paint([112, 200], trunk, pine)),
        (
            "red house",
            Sprite::paint([190, 180], walls, |x, y| house(x, y, 0xB44E38)),
        ),
        (
            "blue house",
            Sprite::paint([190, 180], walls, |x, y| house(-x, y, 0x5A7088)),
        ),
        (
            "thatched house",
            Sprite::paint([190, 180], walls, |x, y| house(x, y, 0xC09A50)),
        ),
        ("well", Sprite::paint([72, 90], [52, 26], well)),
        ("lamp post", Sprite::paint([22, 78], [4, 3], lamp_post)),
        ("shrine", Sprite::paint([60, 96], [48, 18], shrine)),
        (
            "hero",
            Sprite::paint([26, 46], [16, 8], |x, y| person(x, y, 0xE03830)),
        ),
        (
            "villager",
            Sprite::paint([26, 46], [16, 8], |x, y| person(x, y, 0x9646D2)),
        ),
        ("crater", Sprite::paint([144, 144], [144, 144], crater)),
    ])
}

impl Sprite {
    /// A pixel is the mean of four points, which smooths the edges.
    fn paint(
        [width, height]: [u32; 2],
        footprint: [u32; 2],
        painter: impl Fn(f64, f64) -> Option<Paint>,
    ) -> Self {
        let (mut colors, mut normals) = (Image::new(width, height), Image::new(width, height));
        for row in 0..height {
            for column in 0..width {
                let (x, y) = (
                    f64::from(column) - f64::from(width / 2),
                    f64::from(height - 1 - row),
                );
                let points = [(0.25, 0.25), (0.75, 0.25), (0.25, 0.75), (0.75, 0.75)];
                let (mut mean, mut count) = (rgb(0), 0.0);
                for paint in points
                    .iter()
                    .filter_map(|(right, up)| painter(x + right, y + up))
                {
                    count += 1.0;
                    mean = mean.under(paint, 1.0 / count);
                }
                let [red, green, blue, _] = mean.pixel();
                colors.set_pixel(column, row, [red, green, blue, (count * 63.75) as u8]);
                normals.set_pixel(column, row, mean.normal());
            }
        }
        Self {
            colors,
            normals,
            footprint,
        }
    }
}

fn post(x: f64, radius: f64, color: u32) -> Option<Paint> {
    (x.abs() < radius).then(|| rgb(color).facing(0.8 * x / radius, -0.3))
}

fn ball(x: f64, y: f64, radius: f64, color: u32) -> Option<Paint> {
    (length(x, y) < radius).then(|| rgb(color).facing(0.7 * x / radius, 0.7 * y / radius))
}

/// Its crown is a dome of round clumps, of which the nearest is seen.
fn oak(x: f64, y: f64, [dark, light]: [u32; 2]) -> Option<Paint> {
    const CLUMPS: u32 = 44;
    const CLUMP: f64 = 22.0;
    let (right, up) = (
        x + 3.5 * noise(x, y, 4.0, 21),
        y - 116.0 + 3.5 * noise(x, y, 4.0, 22),
    );
    let clumps = (0..CLUMPS).filter_map(|index| {
        let (angle, out) = (
            2.4 * f64::from(index),
            (f64::from(index) / f64::from(CLUMPS)).sqrt(),
        );
        let offset = [
            right - 57.0 * out * angle.cos(),
            up - 52.0 * out * angle.sin(),
        ]
        .map(|part| part / CLUMP);
        let bulge = 1.0 - offset[0] * offset[0] - offset[1] * offset[1];
        (bulge > 0.0).then(|| (bulge.sqrt() - out * out, offset))
    });
    let crown = clumps
        .max_by(|one, other| one.0.total_cmp(&other.0))
        .map(|(_, offset)| {
            let lit = 0.45 + 0.35 * offset[1] + up / 170.0 + 0.2 * noise(x, y, 3.0, 23);
            rgb(dark).under(rgb(light), lit).facing(
                0.4 * offset[0] + right / 170.0,
                0.4 * offset[1] + up / 170.0,
            )
        });
    let trunk = post(x, 8.0 + 26.0 / (y + 4.0), WOOD).filter(|_| y < 90.0);
    crown.or(trunk.map(|bark| bark.shaded(1.1 + 0.25 * noise(x, 0.2 * y, 2.0, 24) - y / 130.0)))
}

fn pine(x: f64, y: f64) -> Option<Paint> {
    let needles = noise(x, 0.25 * y, 2.5, 25);
    let tiers = (0..6).rev().find_map(|tier| {
        let reach = 54.0 - 7.0 * f64::from(tier);
        let rise = (y - 20.0 - 25.0 * f64::from(tier) + 4.0 * needles) / 52.0;
        let is_within = rise > 0.22 * (x / reach).powi(2) && x.abs() < reach * (1.0 - rise) * 1.15;
        is_within.then(|| {
            rgb(0x4A8C58)
                .under(rgb(0x173C34), 1.6 * rise + 0.2 * needles)
                .facing(0.8 * x / reach, 0.2)
        })
    });
    tiers.or(post(x, 6.0, WOOD).filter(|_| y < 30.0))
}

fn house(x: f64, y: f64, roof: u32) -> Option<Paint> {
    if (38.0..58.0).contains(&x) && (132.0..178.0).contains(&y) {
        return Some(
            stones(x, 1.6 * y, 10.0, rgb(0x9A9088)).shaded(if y > 172.0 { 0.6 } else { 1.0 }),
        );
    }
    if (66.0..164.0).contains(&y) && x.abs() < 94.0 - 0.2 * (y - 66.0) {
        let row = (y - 66.0) / 11.0;
        let column = (x + 100.0) / 13.0 + 0.5 * row.floor();
        let across = column.fract() - 0.5;
        let shade = 1.1 - 0.4 * row.fract() - 0.9 * across * across + 0.1 * random(column, row, 26);
        return Some(rgb(roof).shaded(shade).facing(0.7 * across, -0.25));
    }
    let from_window = (x.abs() - 47.0).abs().max((y - 36.0).abs());
    let wall = if x.abs() < 13.0 && y < 44.0 - x * x / 22.0 {
        rgb(0x8A5630).shaded(0.85 + 0.15 * (1.2 * x).cos())
    } else if from_window < 11.0 && (x.abs() - 47.0).abs().min((y - 36.0).abs()) > 1.0 {
        rgb(GLOW).shaded(1.3)
    } else if y < 14.0 {
        stones(x, 1.4 * y, 11.0, rgb(0xA8A098))
    } else if from_window < 13.5 || y < 18.0 || x.abs() > 74.0 || (x.abs() - 20.0).abs() < 2.5 {
        rgb(WOOD)
    } else {
        rgb(0xF4E6C8).shaded(1.1 + 0.04 * noise(x, y, 5.0, 27))
    };
    let under_eaves = 1.0 - 0.5 * ((y - 50.0) / 16.0).max(0.0);
    (x.abs() < 80.0 && y < 66.0).then(|| wall.shaded(under_eaves).facing(0.0, -0.6))
}

fn well(x: f64, y: f64) -> Option<Paint> {
    let from_mouth = length(x, 2.2 * (y - 30.0));
    if y > 64.0 {
        let roof = rgb(0xB44E38).shaded(1.1 - 0.4 * (y / 6.5).fract());
        (x.abs() < 35.0 - 0.5 * (y - 64.0)).then_some(roof)
    } else if let Some(post) = post(x.abs() - 24.0, 2.5, WOOD).filter(|_| y > 28.0) {
        Some(post)
    } else if from_mouth < 28.0 {
        Some(rgb(if from_mouth < 20.0 {
            0x1C3450
        } else {
            0xC8C4BC
        }))
    } else {
        (y < 30.0 && length(x, 2.2 * (y - 13.0).min(0.0)) < 28.0)
            .then(|| stones(x, 1.4 * y, 10.0, rgb(0x96928E)))
    }
}

fn lamp_post(x: f64, y: f64) -> Option<Paint> {
    const IRON: u32 = 0x34343C;
    match y {
        ..7.0 => post(x, 5.0, IRON),
        ..52.0 => post(x, 2.2, IRON),
        ..68.0 => post(x, 0.2 * y - 6.5, GLOW)
            .map(|glass| glass.shaded(1.5))
            .or(post(x, 0.2 * y - 5.0, IRON)),
        _ => post(x, 78.0 - y, IRON),
    }
}

fn shrine(x: f64, y: f64) -> Option<Paint> {
    if x.abs() / 15.0 + (y - 64.0).abs() / 31.0 < 1.0 {
        return Some(rgb(0x40F0E6).facing(0.4 * x.signum(), 0.3 * (y - 64.0).signum()));
    }
    (y < 30.0 && x.abs() < 29.0 - 7.0 * (y / 10.0).floor())
        .then(|| stones(x, 1.4 * y, 13.0, rgb(0xC4C0BC)))
}

fn person(x: f64, y: f64, cloak: u32) -> Option<Paint> {
    let head = ball(
        x,
        y - 36.0,
        9.0,
        if y > 38.0 || x.abs() > 6.5 {
            WOOD
        } else {
            0xFAD0A4
        },
    );
    let body = post(x, 13.0 - 0.22 * y, cloak).filter(|_| (6.0..30.0).contains(&y));
    ball(x.abs() - 3.0, y - 34.5, 1.3, 0x202028)
        .or(head)
        .or(ball(x.abs() - 10.0, y - 15.0, 2.6, 0xFAD0A4))
        .or(body)
        .or(post(x.abs() - 4.0, 2.8, 0x30282C).filter(|_| y < 6.0))
}

fn crater(x: f64, y: f64) -> Option<Paint> {
    let y = y - 72.0;
    let out = (length(x, y) + 4.0 * noise(x, y, 9.0, 28)) / 67.0;
    let bowl = rgb(0x40322A).under(rgb(0xA08058), out * out + 0.12 * noise(x, y, 3.0, 29));
    (out < 1.0).then(|| {
        bowl.facing(-x / 100.0, -y / 100.0)
            .under(stones(x, y, 8.0, rgb(0xA89078)), 8.0 * out - 6.3)
    })
}
