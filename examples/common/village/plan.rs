//! Where everything lies, in pixels.

use super::paint::{length, noise, random};

pub const SIDE: u32 = 4096;
pub const SQUARE: [f64; 2] = [1900.0, 2100.0];
/// A ring of rocks closes it in.
pub const DELL: [f64; 2] = [2520.0, 2100.0];
pub const RING_RADIUS: f64 = 190.0;
pub const ROCKFALL: [f64; 2] = [DELL[0] - RING_RADIUS, DELL[1]];
/// Each as its left, top, right and bottom.
pub const FIELDS: [[f64; 4]; 2] = [
    [1180.0, 2200.0, 1500.0, 2460.0],
    [1960.0, 2460.0, 2300.0, 2700.0],
];

pub const HERO: [f64; 2] = [1990.0, 2100.0];
pub const VILLAGERS: [[f64; 2]; 5] = [
    [1800.0, 2150.0],
    [1950.0, 2010.0],
    [2200.0, 2130.0],
    [1600.0, 2090.0],
    [1880.0, 2330.0],
];
const LAMP_POSTS: [[f64; 2]; 7] = [
    [1770.0, 2010.0],
    [2040.0, 2220.0],
    [2225.0, 2060.0],
    [1540.0, 2160.0],
    [1810.0, 2390.0],
    [1250.0, 2050.0],
    [1950.0, 2760.0],
];
const SHRINE: [f64; 2] = [2540.0, 2075.0];
const BUILDINGS: [(&str, [f64; 2]); 9] = [
    ("well", [1890.0, 2110.0]),
    ("shrine", SHRINE),
    ("red house", [1640.0, 2020.0]),
    ("blue house", [1880.0, 1935.0]),
    ("thatched house", [2105.0, 2000.0]),
    ("thatched house", [1670.0, 2350.0]),
    ("red house", [2150.0, 2400.0]),
    ("blue house", [1400.0, 2030.0]),
    ("red house", [1740.0, 2660.0]),
];
const ROADS: [[[f64; 2]; 2]; 5] = [
    [[1150.0, 2100.0], DELL],
    [[1150.0, 2100.0], [620.0, 1700.0]],
    [SQUARE, [1870.0, 2850.0]],
    [[1870.0, 2850.0], [2350.0, 3450.0]],
    [[1520.0, 2100.0], [1500.0, 1000.0]],
];
const TREE_SPACING: u32 = 96;

pub struct Prop {
    pub sprite: &'static str,
    pub foot: [f64; 2],
}

pub fn distance(x: f64, y: f64, to: [f64; 2]) -> f64 {
    length(x - to[0], y - to[1])
}

/// Above 0 is land.
pub fn elevation(x: f64, y: f64) -> f64 {
    let middle = [f64::from(SIDE / 2); 2];
    1.0 - distance(x, y, middle) / 1700.0
        + 0.17 * noise(x, y, 520.0, 4)
        + 0.04 * noise(y, x, 110.0, 5)
}

pub fn distance_to_road(x: f64, y: f64) -> f64 {
    let to_each = ROADS.iter().map(|[from, to]| {
        let (across, down) = (to[0] - from[0], to[1] - from[1]);
        let along =
            ((x - from[0]) * across + (y - from[1]) * down) / (across * across + down * down);
        let share = along.clamp(0.0, 1.0);
        distance(x, y, [from[0] + share * across, from[1] + share * down])
    });
    to_each.fold(f64::MAX, f64::min)
}

/// How far a point lies within the nearest field. Outside, it is negative.
pub fn depth_in_field(x: f64, y: f64) -> f64 {
    let in_each = FIELDS
        .iter()
        .map(|[left, top, right, bottom]| (x - left).min(right - x).min(y - top).min(bottom - y));
    in_each.fold(f64::MIN, f64::max)
}

pub fn lamps() -> impl Iterator<Item = [f64; 2]> {
    LAMP_POSTS
        .into_iter()
        .chain([SHRINE])
        .map(|[x, y]| [x, y - 60.0])
}

/// From the back to the front.
pub fn props() -> Vec<Prop> {
    let mut placed = Vec::from(BUILDINGS);
    placed.extend(LAMP_POSTS.map(|foot| ("lamp post", foot)));
    placed.extend([
        ("blossom", [2000.0, 2440.0]),
        ("autumn oak", [1530.0, 1900.0]),
        ("oak", [2270.0, 1900.0]),
    ]);
    for y in (0..SIDE).step_by(TREE_SPACING as usize) {
        for x in (0..SIDE).step_by(TREE_SPACING as usize) {
            placed.extend(tree_near(x.into(), y.into()));
        }
    }
    placed.sort_by(|one, other| one.1[1].total_cmp(&other.1[1]));
    placed
        .into_iter()
        .map(|(sprite, foot)| Prop { sprite, foot })
        .collect()
}

fn tree_near(x: f64, y: f64) -> Option<(&'static str, [f64; 2])> {
    let foot = [
        x + (36.0 * random(x, y, 6)).round(),
        y + (36.0 * random(x, y, 7)).round(),
    ];
    let [x, y] = foot;
    let is_in_wood = noise(x, y, 420.0, 8) + 0.5 * random(x, y, 9) > 0.05;
    let has_room = elevation(x, y) > 0.1
        && distance_to_road(x, y) > 70.0
        && depth_in_field(x, y) < -40.0
        && distance(x, y, SQUARE) > 330.0
        && distance(x, y, DELL) > RING_RADIUS + 80.0
        && BUILDINGS
            .iter()
            .all(|(_, foot)| distance(x, y, *foot) > 170.0);
    let sprite = match noise(x, y, 600.0, 10) + 0.6 * random(x, y, 11) {
        ..-0.2 => "pine",
        ..0.55 => "oak",
        _ => "autumn oak",
    };
    (is_in_wood && has_room).then_some((sprite, foot))
}
