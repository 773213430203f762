//! Random masks against brute force.

mod outlines;
mod paths;
mod sight;
mod sweeps;

use std::collections::HashMap;
use std::sync::Arc;

use fastrand::Rng;
use vastmap_solid::Point;
use vastmap_solid::bits::{Bits, SIDE, Tile, tiles_around};
use vastmap_solid::mask::Mask;

struct Ground {
    size: [u32; 2],
    tiles: HashMap<Tile, Arc<Bits>>,
}

impl Ground {
    fn from_fn(size: [u32; 2], mut is_solid: impl FnMut(u32, u32) -> bool) -> Self {
        let all =
            tiles_around([[0; 2]; 2], 1 << 20, size).map(|tile| (tile, Arc::new(Bits::CLEAR)));
        let mut ground = Self {
            size,
            tiles: all.collect(),
        };
        for (x, y) in (0..size[1]).flat_map(|y| (0..size[0]).map(move |x| (x, y))) {
            if is_solid(x, y) {
                ground.set(x, y, true);
            }
        }
        ground
    }

    /// Discs, boxes, thin walls at any angle, and specks.
    fn random(size: [u32; 2], random: &mut Rng) -> Self {
        let specks = [0.0, 0.0, 0.002, 0.03][random.usize(..4)];
        let mut ground = Self::from_fn(size, |_, _| specks > 0.0 && random.f64() < specks);
        for _ in 0..size[0] * size[1] / random.u32(1500..6000) {
            let is_solid = random.u8(..5) > 0;
            ground.scribble(random, is_solid);
        }
        ground
    }

    /// Returns the tiles that it may have changed.
    fn scribble(&mut self, random: &mut Rng, is_solid: bool) -> Vec<Tile> {
        let ([x, y], kind) = (self.point(random), random.u8(..3));
        let (a, b, angle) = (random.f64() * 25.0, random.f64() * 25.0, random.f64() * 6.3);
        let [columns, rows] = [(x, 0), (y, 1)]
            .map(|(at, axis)| (at - 90.0) as u32..self.size[axis].min(at as u32 + 90));
        let mut changed = Vec::new();
        for (column, row) in rows.flat_map(|row| columns.clone().map(move |column| (column, row))) {
            let [across, down] = [f64::from(column) - x, f64::from(row) - y];
            let is_within = match kind {
                0 => across * across + down * down < a * a,
                1 => across.abs() < a && down.abs() < b,
                _ => (across * angle.sin() - down * angle.cos()).abs() < 0.5,
            };
            if is_within {
                self.set(column, row, is_solid);
                changed.push([column, row].map(|at| at / SIDE as u32));
            }
        }
        changed.sort_unstable();
        changed.dedup();
        changed
    }

    fn set(&mut self, x: u32, y: u32, is_solid: bool) {
        let bits = self
            .tiles
            .get_mut(&[x, y].map(|at| at / SIDE as u32))
            .unwrap();
        Arc::make_mut(bits).set(x as usize % SIDE, y as usize % SIDE, is_solid);
    }

    fn point(&self, random: &mut Rng) -> Point {
        self.size.map(|side| random.f64() * f64::from(side))
    }

    fn with_mask<R>(&self, work: impl FnOnce(Mask<'_>) -> R) -> R {
        work(Mask {
            size: self.size,
            wrap: [false; 2],
            tile: &|tile| Some(&*self.tiles[&tile]),
        })
    }

    fn pixels(&self) -> Pixels {
        let [width, height] = self.size.map(|side| side as usize);
        let solid = (0..width * height).map(|index| {
            let (x, y) = (index % width, index / width);
            self.tiles[&[x, y].map(|at| (at / SIDE) as u32)].get(x % SIDE, y % SIDE)
        });
        Pixels {
            size: self.size.map(i64::from),
            solid: solid.collect(),
        }
    }
}

/// The model's own copy.
struct Pixels {
    size: [i64; 2],
    solid: Vec<bool>,
}

impl Pixels {
    fn is_solid(&self, x: i64, y: i64) -> bool {
        (0..self.size[0]).contains(&x)
            && (0..self.size[1]).contains(&y)
            && self.solid[(y * self.size[0] + x) as usize]
    }

    /// From a box around a point to the nearest solid pixel, up to `most`. It is negative if they overlap.
    fn clearance(&self, point: Point, half_size: [f64; 2], most: f64) -> f64 {
        let [columns, rows] = [0, 1].map(|axis| {
            let reach = half_size[axis] + most;
            (point[axis] - reach).floor() as i64..=(point[axis] + reach).floor() as i64
        });
        let solid = rows
            .flat_map(|y| columns.clone().map(move |x| [x, y]))
            .filter(|[x, y]| self.is_solid(*x, *y));
        let gaps = solid.map(|pixel| {
            let [x, y] = [0, 1]
                .map(|axis| (pixel[axis] as f64 + 0.5 - point[axis]).abs() - 0.5 - half_size[axis]);
            if x.max(y) < 0.0 {
                x.max(y)
            } else {
                distance([x.max(0.0), y.max(0.0)], [0.0; 2])
            }
        });
        gaps.fold(most, f64::min)
    }

    /// The least along a line.
    fn clearance_between(&self, a: Point, b: Point, step: f64, most: f64) -> f64 {
        let steps = (distance(a, b) / step).ceil().max(1.0);
        let points = (0..=steps as u32)
            .map(|step| [0, 1].map(|axis| a[axis] + (b[axis] - a[axis]) * f64::from(step) / steps));
        points
            .map(|point| self.clearance(point, [0.0; 2], most))
            .fold(most, f64::min)
    }
}

fn distance(a: Point, b: Point) -> f64 {
    ((a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2)).sqrt()
}

fn sides(ring: &[Point]) -> impl Iterator<Item = (Point, Point)> {
    ring.iter()
        .copied()
        .zip(ring.iter().copied().cycle().skip(1))
}

fn contains(ring: &[Point], [x, y]: Point) -> bool {
    let crossed = sides(ring).filter(|(a, b)| {
        (a[1] > y) != (b[1] > y) && x < a[0] + (b[0] - a[0]) * (y - a[1]) / (b[1] - a[1])
    });
    crossed.count() % 2 == 1
}

#[test]
fn tiles_are_stored_whole_and_damage_is_refused() {
    let ground = Ground::random([256, 256], &mut Rng::with_seed(1));
    let bytes = ground.tiles[&[0, 0]].to_bytes().unwrap();
    assert!(Bits::from_bytes(&bytes).unwrap() == *ground.tiles[&[0, 0]]);
    assert!(Bits::from_bytes(&bytes[..bytes.len() / 2]).is_err());
    assert!(vastmap_solid::borders::Overview::from_bytes(&bytes).is_err());
}
