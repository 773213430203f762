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
/// The radius and colour of a road's verge, and of its middle.
const ROAD_COATS: [(f32, Color); 2] = [(2.2, [134.0, 110.0, 72.0]), (1.3, [222.0, 196.0, 142.0])];
const CROPS: [Color; 3] = [
    [222.0, 192.0, 96.0],
    [150.0, 176.0, 72.0],
    [170.0, 134.0, 86.0],
];
/// The sides of the plots, in pixels.
const FIELD: f32 = 30.0;
const HOUSE: f32 = 13.0;

/// Where water runs.
struct Drainage {
    /// Each cell's next one towards the sea.
    downstream: Vec<usize>,
    /// The number of cells that drain through each.
    flow: Vec<f32>,
    rivers: Vec<usize>,
}

pub fn draw(terrain: &Terrain, picture: &mut Image) {
    let heights: Vec<f32> = (0..CELLS * CELLS)
        .map(|cell| terrain.height(middle(cell)))
        .collect();
    let water = drain(&heights);
    let towns = towns(&heights, &water.rivers);
    let homeward = ways_to_first_town(&towns, &heights, &water.flow);
    let roads = roads(&towns, &homeward, &heights);

    for &cell in &water.rivers {
        let radius = (0.05 * (water.flow[cell] - RIVER).sqrt() + 0.3).min(4.5);
        draw_step(picture, cell, &water.downstream, radius, SHALLOWS);
    }
    for (radius, color) in ROAD_COATS {
        for &cell in &roads {
            draw_step(picture, cell, &homeward, radius, color);
        }
    }
    let mut taken = vec![false; heights.len()];
    for &cell in water.rivers.iter().chain(&roads) {
        taken[cell] = true;
    }
    for &town in &towns {
        build(picture, terrain, &mut taken, middle(town));
    }
    plant(picture, terrain, &taken);
}

fn drain(heights: &[f32]) -> Drainage {
    let sea = (0..heights.len()).filter(|&cell| heights[cell] < -0.004);
    let (mut order, downstream) = spread(sea, |_, cell, _| {
        heights[cell] + 0.004 * jitter(cell, 4) + 1.0
    });
    order.retain(|&cell| downstream[cell] != cell);
    let mut flow = vec![1.0; heights.len()];
    for &cell in order.iter().rev() {
        flow[downstream[cell]] += flow[cell];
    }
    order.retain(|&cell| flow[cell] > RIVER);
    Drainage {
        downstream,
        flow,
        rivers: order,
    }
}

/// Each cell's next one on the easiest way, which shuns slopes and water.
fn ways_to_first_town(towns: &[usize], heights: &[f32], flow: &[f32]) -> Vec<usize> {
    let (_, homeward) = spread(towns.iter().copied().take(1), |from, cell, cost| {
        let is_straight = from % CELLS == cell % CELLS || from / CELLS == cell / CELLS;
        let length = if is_straight { 1.0 } else { 1.41 };
        let bridge = 9.0 * f32::from(flow[cell] > RIVER);
        let wet = if heights[cell] < 0.012 { 60.0 } else { bridge };
        cost + length * (1.0 + wet + 500.0 * (heights[cell] - heights[from]).abs())
    });
    homeward
}

fn roads(towns: &[usize], homeward: &[usize], heights: &[f32]) -> Vec<usize> {
    let mut cells = Vec::new();
    for &town in towns {
        let way = std::iter::successors(Some(town), |&cell| {
            Some(homeward[cell]).filter(|&next| next != cell)
        });
        cells.extend(way.filter(|&cell| heights[cell] > 0.002));
    }
    cells
}

/// From a cell to the next on its path.
fn draw_step(picture: &mut Image, cell: usize, next: &[usize], radius: f32, color: Color) {
    line(
        picture,
        smoothed(cell, next),
        smoothed(next[cell], next),
        radius,
        color,
    );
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
    let mut order = Vec::new();
    let mut back = vec![usize::MAX; CELLS * CELLS];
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

/// One square of a town's turned grid.
struct Plot {
    center: [f32; 2],
    /// The sine and cosine of the grid's turn.
    turn: (f32, f32),
    /// From the middle of the town.
    distance: f32,
    luck: f32,
    shade: f32,
    /// Points all over it.
    samples: [[f32; 2]; 25],
}

/// Houses in the middle and fields around them, on the plots that are free.
fn build(picture: &mut Image, terrain: &Terrain, taken: &mut [bool], town: [f32; 2]) {
    let fields = plots(town, FIELD, 3)
        .filter(|plot| (58.0..80.0 + 40.0 * plot.luck).contains(&plot.distance));
    let houses = plots(town, HOUSE, 4).filter(|plot| plot.distance < 26.0 + 26.0 * plot.luck);
    let mut covered = Vec::new();
    for plot in fields.filter(|plot| plot.is_free(terrain, taken)) {
        plot.draw_field(picture);
        covered.extend(plot.samples);
    }
    for plot in houses.filter(|plot| plot.is_free(terrain, taken)) {
        plot.draw_house(picture);
        covered.extend(plot.samples);
    }
    for point in covered {
        taken[cell_at(point)] = true;
    }
}

/// Those up to `reach` plots from the middle.
fn plots(town: [f32; 2], side: f32, reach: i32) -> impl Iterator<Item = Plot> {
    let places = (-reach..=reach).flat_map(move |v| (-reach..=reach).map(move |u| [u, v]));
    places.map(move |place| Plot::new(town, side, place))
}

impl Plot {
    fn new(town: [f32; 2], side: f32, [u, v]: [i32; 2]) -> Self {
        let seed = cell_at(town) as u32;
        let (sin, cos) = (hash(0, 0, seed) * 1.5).sin_cos();
        let samples = std::array::from_fn(|index| {
            let u = u as f32 + ((index % 5) as f32 - 2.0) * 0.17;
            let v = v as f32 + ((index / 5) as f32 - 2.0) * 0.17;
            [
                town[0] + (u * cos - v * sin) * side,
                town[1] + (u * sin + v * cos) * side,
            ]
        });
        Self {
            center: samples[samples.len() / 2],
            turn: (sin, cos),
            distance: (u as f32).hypot(v as f32) * side,
            luck: hash(u, v, seed),
            shade: hash(v, u, seed + 1),
            samples,
        }
    }

    fn is_free(&self, terrain: &Terrain, taken: &[bool]) -> bool {
        self.samples
            .iter()
            .all(|&point| !taken[cell_at(point)] && terrain.height(point) >= 0.014)
    }

    /// An offset from its centre, along and across the ridge or the furrows.
    fn local(&self, x: f32, y: f32) -> [f32; 2] {
        let (sin, cos) = self.turn;
        let [u, v] = [x * cos + y * sin, y * cos - x * sin];
        if self.shade < 0.5 { [u, v] } else { [v, u] }
    }

    /// How far an offset lies inside a rectangle around its centre.
    fn depth(&self, x: f32, y: f32, [half_length, half_width]: [f32; 2]) -> f32 {
        let [along, across] = self.local(x, y);
        (half_length - along.abs()).min(half_width - across.abs())
    }

    fn draw_house(&self, picture: &mut Image) {
        const HALF_SIZE: [f32; 2] = [5.5, 4.0];
        let tiled = [196.0, 84.0 + 30.0 * self.shade, 60.0];
        let roof = if self.luck < 0.8 {
            tiled
        } else {
            [112.0, 122.0, 144.0]
        };
        stamp(picture, self.center.map(|at| at + 1.6), 7.0, |x, y| {
            (SHADOW, self.depth(x, y, HALF_SIZE).min(0.5))
        });
        stamp(picture, self.center, 7.0, |x, y| {
            let light = if self.local(x, y)[1] < 0.0 { 1.15 } else { 0.8 };
            (
                roof.map(|channel| channel * light),
                self.depth(x, y, HALF_SIZE),
            )
        });
    }

    fn draw_field(&self, picture: &mut Image) {
        let crop = CROPS[(self.shade * 2.99) as usize];
        stamp(picture, self.center, 21.0, |x, y| {
            let light = 0.95 + 0.07 * (self.local(x, y)[0] * 1.8).sin();
            (
                crop.map(|channel| channel * light),
                self.depth(x, y, [14.3; 2]).min(0.9),
            )
        });
    }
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
        let height = terrain.height(at);
        let wet = terrain.moisture(at) + 0.07 * bumps(at[0] / 30.0, at[1] / 30.0, 8);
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
        let [dx, dy] = terrain.slope(at);
        let radius = 3.0 + 2.0 * random(10);
        let pine = ramp(0.1, 0.3, height);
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
