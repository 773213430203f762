//! What is seen from a point. Rows are taken outwards from it, and each solid run casts a shadow on the slopes that are still lit.

use std::ops::Range;

use crate::mask::Mask;
use crate::{Point, distance};

pub const LONGEST_RANGE: f64 = 4096.0;
/// An eye keeps this far from the edges of its pixel, so that no slope divides by zero.
const INSET: f64 = 1e-6;
/// The slope that stands for looking along the eye's own row.
const LEVEL: f64 = 1e15;
/// How far the chords of the range's circle lie within it.
const SAG: f64 = 0.25;

/// Some slopes (x over the distance in y), and the corners of what is seen along them, from the eye.
type Sector = (f64, Vec<Point>);

/// Whether no solid pixel lies between two points.
pub fn sees(mask: Mask<'_>, a: Point, b: Point) -> bool {
    let (top, bottom) = if a[1] <= b[1] { (a, b) } else { (b, a) };
    let x_at = |y: f64| top[0] + (bottom[0] - top[0]) * (y - top[1]) / (bottom[1] - top[1]);
    let mut rows = top[1].floor() as i64..=bottom[1].floor() as i64;
    if !mask.wrap[1] {
        rows = 0.max(*rows.start())..=i64::from(mask.size[1]).min(*rows.end());
    }
    let mut runs = Vec::new();
    rows.all(|y| {
        let enters = if y as f64 <= top[1] {
            top[0]
        } else {
            x_at(y as f64)
        };
        let leaves = if (y + 1) as f64 > bottom[1] {
            bottom[0]
        } else {
            x_at((y + 1) as f64)
        };
        let [left, right] = [enters.min(leaves), enters.max(leaves)].map(|x| x.floor() as i64);
        mask.runs(y, left..right.saturating_add(1), &mut runs);
        runs.is_empty()
    })
}

/// The polygon that is seen within a range, clockwise on the screen. An eye within a wall sees nothing.
pub fn view(mask: Mask<'_>, eye: Point, range: f64) -> Vec<Point> {
    if mask.is_solid(eye.map(|at| at.floor() as i64)) {
        return Vec::new();
    }
    let eye = eye.map(|at| at.clamp(at.floor() + INSET, at.floor() + 1.0 - INSET));
    let above = half_view(mask, eye, range, -1)
        .into_iter()
        .map(|[x, y]| [x, -y]);
    let below = half_view(mask, eye, range, 1).into_iter().rev();
    let mut polygon: Vec<Point> = Vec::new();
    for point in above.chain(below).map(|[x, y]| [eye[0] + x, eye[1] + y]) {
        while let [.., before, last] = polygon[..]
            && distance(before, last) + distance(last, point) - distance(before, point) < 1e-9
        {
            polygon.pop();
        }
        polygon.push(point);
    }
    polygon
}

/// From left to right, with y as the distance from the eye in the direction `step`.
fn half_view(mask: Mask<'_>, eye: Point, range: f64, step: i64) -> Vec<Point> {
    let mut lit = vec![[-LEVEL, LEVEL]];
    let mut sectors: Vec<Sector> = Vec::new();
    let mut runs: Vec<Range<i64>> = Vec::new();
    let mut y = eye[1].floor() as i64;
    while let (Some([least, _]), Some([_, greatest])) = (lit.first(), lit.last()) {
        let middle = (y as f64 + 0.5 - eye[1]) * step as f64;
        let [near, far] = [(middle - 0.5).max(1.0 / (LEVEL * LEVEL)), middle + 0.5];
        if near >= range {
            break;
        }
        let reach = (range * range - near * near).sqrt();
        let left = (least * near).min(least * far).max(-reach);
        let right = (greatest * near).max(greatest * far).min(reach);
        mask.runs(
            y,
            (eye[0] + left).floor() as i64..(eye[0] + right).floor() as i64 + 1,
            &mut runs,
        );
        // The nearer ones shade the further ones.
        runs.sort_by_key(|run| (run.start - eye[0] as i64).max(eye[0] as i64 - run.end));
        for run in &runs {
            let sides = [run.start, run.end].map(|x| x as f64 - eye[0]);
            shade(sides, [near, far], &mut lit, &mut sectors);
        }
        y += step;
    }
    sectors.extend(
        lit.into_iter()
            .map(|slopes| (slopes[0], arc(slopes, range))),
    );
    sectors.sort_by(|a, b| a.0.total_cmp(&b.0));
    sectors.into_iter().flat_map(|(_, points)| points).collect()
}

/// Takes the slopes that meet one run out of those that are lit.
fn shade(
    [left, right]: [f64; 2],
    [near, far]: [f64; 2],
    lit: &mut Vec<[f64; 2]>,
    sectors: &mut Vec<Sector>,
) {
    let [least, greatest] = [
        (left / near).min(left / far),
        (right / near).max(right / far),
    ];
    let met = lit.partition_point(|slopes| slopes[1] <= least)
        ..lit.partition_point(|slopes| slopes[0] < greatest);
    let hit = |slope: f64| {
        let x = (slope * near).clamp(left, right);
        [x, if x == slope * near { near } else { x / slope }]
    };
    let mut rest = Vec::new();
    for &[from, to] in &lit[met.clone()] {
        let [first, last] = [from.max(least), to.min(greatest)];
        let corners = [left, right]
            .into_iter()
            .filter(|x| first < x / near && x / near < last);
        let points = [hit(first)]
            .into_iter()
            .chain(corners.map(|x| [x, near]))
            .chain([hit(last)]);
        sectors.push((first, points.collect()));
        // What is left between two pixels that meet at a corner is only rounding.
        rest.extend(
            [[from, first], [last, to]]
                .into_iter()
                .filter(|[a, b]| b - a > 1e-12 * (1.0 + a.abs())),
        );
    }
    lit.splice(met, rest);
}

fn arc(slopes: [f64; 2], range: f64) -> Vec<Point> {
    let [first, last] = slopes.map(f64::atan);
    let chords = ((last - first) / (8.0 * SAG / range).sqrt().min(0.5))
        .ceil()
        .max(1.0);
    let angles =
        (0..=chords as u32).map(|chord| first + (last - first) * f64::from(chord) / chords);
    angles
        .map(|angle| [range * angle.sin(), range * angle.cos()])
        .collect()
}
