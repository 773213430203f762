//! What lies on the demo's terrain: rivers, roads, towns and forests.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use vastmap::Image;

use super::noise::{bumps, hash, ramp};
use super::paint::{Color, SHALLOWS, line, stamp};
use super::terrain::{SIDE, Terrain};

/// Rivers and roads are planned on cells of this many pixels.
const CELL: usize = 8;
const CELLS: usize = SIDE / CELL;
/// The number of cells that must drain through one for it to be a river.
const RIVER: f32 = 420.0;
const SHADOW: Color = [18.0, 40.0, 34.0];

pub fn draw(terrain: &Terrain, picture: &mut Image) {
    let heights: Vec<f32> = (0..CELLS * CELLS)
        .map(|cell| terrain.height(middle(cell)))
        .collect();
    let sea = (0..heights.len()).filter(|&cell| heights[cell] < -0.004);
    let (order, downstream) = spread(sea, |_, cell, _| {
        heights[cell] + 0.004 * jitter(cell, 4) + 1.0
    });
    let mut flow = vec![1.0; heights.len()];
    order
        .iter()
        .rev()
        .filter(|&&cell| downstream[cell] != cell)
        .for_each(|&cell| flow[downstream[cell]] += flow[cell]);
    let rivers: Vec<usize> = order
        .into_iter()
        .filter(|&cell| flow[cell] > RIVER && downstream[cell] != cell)
        .collect();

    let towns = towns(&heights, &rivers);
    let (_, homeward) = spread(towns.iter().copied().take(1), |from, cell, cost| {
        let length = if from % CELLS == cell % CELLS || from / CELLS == cell / CELLS {
            1.0
        } else {
            1.41
        };
        let wet = if heights[cell] < 0.012 {
            60.0
        } else {
            9.0 * f32::from(flow[cell] > RIVER)
        };
        cost + length * (1.0 + wet + 500.0 * (heights[cell] - heights[from]).abs())
    });
    let way_home = |&town: &usize| {
        std::iter::successors(Some(town), |&cell| {
            Some(homeward[cell]).filter(|&next| next != cell)
        })
    };
    let roads: Vec<usize> = towns
        .iter()
        .flat_map(way_home)
        .filter(|&cell| heights[cell] > 0.002)
        .collect();

    let mut taken = vec![false; heights.len()];
    rivers
        .iter()
        .chain(&roads)
        .for_each(|&cell| taken[cell] = true);
    for &cell in &rivers {
        let radius = (0.05 * (flow[cell] - RIVER).sqrt() + 0.3).min(4.5);
        line(
            picture,
            smoothed(cell, &downstream),
            smoothed(downstream[cell], &downstream),
            radius,
            SHALLOWS,
        );
    }
    for (radius, color) in [(2.2, [134.0, 110.0, 72.0]), (1.3, [222.0, 196.0, 142.0])] {
        roads.iter().for_each(|&cell| {
            line(
                picture,
                smoothed(cell, &homeward),
                smoothed(homeward[cell], &homeward),
                radius,
                color,
            )
        });
    }
    towns
        .iter()
        .for_each(|&town| build(picture, terrain, &mut taken, middle(town)));
    plant(picture, terrain, &taken);
}

fn middle(cell: usize) -> [f32; 2] {
    [cell % CELLS, cell / CELLS].map(|index| (index * CELL + CELL / 2) as f32)
}

fn cell_at(point: [f32; 2]) -> usize {
    let [column, row] = point.map(|at| (at as usize / CELL).min(CELLS - 1));
    row * CELLS + column
}

fn jitter(cell: usize, seed: u32) -> f32 {
    hash(cell as i32, 0, seed)
}

/// A cell's place on a path, averaged with the next cells' to round the corners.
fn smoothed(cell: usize, next: &[usize]) -> [f32; 2] {
    let points = [cell, next[cell], next[next[cell]]].map(middle);
    [0, 1].map(|axis| points.iter().map(|point| point[axis]).sum::<f32>() / 3.0)
}

/// Grows outwards from `starts`, the cheapest cell first. Returns the cells in that order, and each one's way back.
/// `cost` gets a cell, its neighbour and the cell's own cost, and must not be negative.
fn spread(
    starts: impl Iterator<Item = usize>,
    cost: impl Fn(usize, usize, f32) -> f32,
) -> (Vec<usize>, Vec<usize>) {
    let (mut order, mut back) = (Vec::new(), vec![usize::MAX; CELLS * CELLS]);
    // Positive floats order as their bits do.
    let mut queue: BinaryHeap<_> = starts.map(|cell| Reverse((0, cell, cell))).collect();
    while let Some(Reverse((bits, cell, from))) = queue.pop() {
        if back[cell] != usize::MAX {
            continue;
        }
        back[cell] = from;
        order.push(cell);
        let around = |index: usize| index.saturating_sub(1)..(index + 2).min(CELLS);
        let neighbours = around(cell / CELLS)
            .flat_map(|row| around(cell % CELLS).map(move |column| row * CELLS + column));
        let fresh = neighbours.filter(|&next| back[next] == usize::MAX);
        queue.extend(
            fresh.map(|next| {
                Reverse((cost(cell, next, f32::from_bits(bits)).to_bits(), next, cell))
            }),
        );
    }
    (order, back)
}

/// Low places beside rivers, well apart.
fn towns(heights: &[f32], rivers: &[usize]) -> Vec<usize> {
    let banks = rivers.iter().map(|&cell| (cell + 3).min(heights.len() - 1));
    let mut sites: Vec<usize> = banks
        .filter(|&cell| (0.03..0.14).contains(&heights[cell]))
        .collect();
    sites.sort_by(|&a, &b| jitter(a, 5).total_cmp(&jitter(b, 5)));
    let apart = |a: usize, b: usize| {
        (middle(a)[0] - middle(b)[0]).hypot(middle(a)[1] - middle(b)[1]) > 380.0
    };
    sites.into_iter().fold(Vec::new(), |mut towns, site| {
        if towns.iter().all(|&town| apart(town, site)) {
            towns.push(site);
        }
        towns
    })
}

/// Houses in the middle and fields around them, on the plots that are free.
fn build(picture: &mut Image, terrain: &Terrain, taken: &mut [bool], center: [f32; 2]) {
    let seed = cell_at(center) as u32;
    let (sin, cos) = (hash(0, 0, seed) * 1.5).sin_cos();
    let plots = |size: f32, count: i32| {
        (-count..=count).flat_map(move |v| (-count..=count).map(move |u| (u, v, size)))
    };
    let mut covered = Vec::new();
    for (u, v, size) in plots(30.0, 3).chain(plots(13.0, 4)) {
        let place = |u: f32, v: f32| {
            [
                center[0] + (u * cos - v * sin) * size,
                center[1] + (u * sin + v * cos) * size,
            ]
        };
        let corners = (0..25).map(|i| {
            place(
                u as f32 + (i % 5 - 2) as f32 * 0.17,
                v as f32 + (i / 5 - 2) as f32 * 0.17,
            )
        });
        let (at, luck, distance) = (
            place(u as f32, v as f32),
            hash(u, v, seed),
            (u as f32).hypot(v as f32) * size,
        );
        let is_house = size < 20.0;
        let in_ring = if is_house {
            distance < 26.0 + 26.0 * luck
        } else {
            (58.0..80.0 + 40.0 * luck).contains(&distance)
        };
        if !in_ring
            || corners
                .clone()
                .any(|corner| taken[cell_at(corner)] || terrain.height(corner) < 0.014)
        {
            continue;
        }
        covered.extend(corners.map(cell_at));
        let shade = hash(v, u, seed + 1);
        let local = |x: f32, y: f32| {
            if shade < 0.5 {
                (x * cos + y * sin, y * cos - x * sin)
            } else {
                (y * cos - x * sin, x * cos + y * sin)
            }
        };
        let inside =
            |(x, y): (f32, f32), width: f32, height: f32| (width - x.abs()).min(height - y.abs());
        if is_house {
            let roof = if luck < 0.8 {
                [196.0, 84.0 + 30.0 * shade, 60.0]
            } else {
                [112.0, 122.0, 144.0]
            };
            stamp(picture, [at[0] + 1.6, at[1] + 1.6], 7.0, |x, y| {
                (SHADOW, inside(local(x, y), 5.5, 4.0).min(0.5))
            });
            stamp(picture, at, 7.0, |x, y| {
                (
                    roof.map(|c| c * if local(x, y).1 < 0.0 { 1.15 } else { 0.8 }),
                    inside(local(x, y), 5.5, 4.0),
                )
            });
        } else {
            let crop = [
                [222.0, 192.0, 96.0],
                [150.0, 176.0, 72.0],
                [170.0, 134.0, 86.0],
            ][(shade * 2.99) as usize];
            stamp(picture, at, 21.0, |x, y| {
                (
                    crop.map(|c| c * (0.95 + 0.07 * (local(x, y).0 * 1.8).sin())),
                    inside(local(x, y), 14.3, 14.3).min(0.9),
                )
            });
        }
    }
    covered.into_iter().for_each(|cell| taken[cell] = true);
}

/// From the top down, so that nearer crowns overlap farther ones.
fn plant(picture: &mut Image, terrain: &Terrain, taken: &[bool]) {
    const SPACING: f32 = 6.0;
    let count = (SIDE as f32 / SPACING) as i32;
    for (column, row) in (0..count).flat_map(|row| (0..count).map(move |column| (column, row))) {
        let random = |seed| hash(column, row, seed);
        let at = [
            (column as f32 + random(6)) * SPACING,
            (row as f32 + random(7)) * SPACING,
        ];
        let (height, wet) = (
            terrain.height(at),
            terrain.moisture(at) + 0.07 * bumps(at[0] / 30.0, at[1] / 30.0, 8),
        );
        let density =
            (ramp(0.0, 0.16, wet) + 0.012) * ramp(0.014, 0.03, height) * ramp(0.46, 0.3, height);
        let blocked = || {
            [[-4.0, -4.0], [4.0, -4.0], [-4.0, 4.0], [4.0, 4.0]]
                .iter()
                .any(|[x, y]| taken[cell_at([at[0] + x, at[1] + y])])
        };
        if random(9) >= density || blocked() {
            continue;
        }
        let ([dx, dy], radius, pine) = (
            terrain.slope(at),
            3.0 + 2.0 * random(10),
            ramp(0.1, 0.3, height),
        );
        let leaves = [
            52.0 + 34.0 * random(11) - 22.0 * pine,
            112.0 + 22.0 * random(12) - 22.0 * pine,
            52.0 + 14.0 * pine,
        ];
        let sun = 1.0 + ((dx + dy) * 0.4).clamp(-0.3, 0.2);
        stamp(picture, [at[0] + 1.8, at[1] + 2.0], radius, |x, y| {
            (SHADOW, (0.3 * (radius + 0.5 - x.hypot(y))).min(0.42))
        });
        stamp(picture, at, radius, |x, y| {
            (
                leaves.map(|c| c * (sun - 0.24 * (x + y) / radius)),
                radius + 0.5 - x.hypot(y),
            )
        });
    }
}
