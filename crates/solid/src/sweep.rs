//! Moves a body through the mask. Each run of solid pixels is a box, and the body a point against that box grown by its shape.

use crate::mask::Mask;
use crate::{Point, distance};

/// A sliding body keeps this far from walls, so that rounding never puts it into one.
const SKIN: f64 = 1.0 / 64.0;
/// After a hit it steps back by this too, so that it does not graze the next row of the same wall.
const BACK_OFF: f64 = 1e-5;
/// A long move is tested in parts, so that only the pixels near it are read.
const STEP: f64 = 32.0;
const MOST_HITS: usize = 32;

/// A box with rounded corners: a circle has no size, and a plain box no radius.
#[derive(Clone, Copy)]
pub struct Body {
    pub half_size: [f64; 2],
    pub radius: f64,
}

pub struct Slid {
    pub point: Point,
    /// That of the last wall that it met.
    pub normal: Option<Point>,
}

struct Hit {
    /// The share of the move.
    time: f64,
    normal: Point,
}

/// Its least and its greatest corner.
type Block = [Point; 2];

impl Body {
    pub fn circle(radius: f64) -> Self {
        Self {
            half_size: [0.0; 2],
            radius,
        }
    }

    /// Shows `visit` each run that it may touch between two points, grown by its size.
    fn for_each_block(self, mask: Mask<'_>, from: Point, to: Point, mut visit: impl FnMut(Block)) {
        let [columns, rows] = [0, 1].map(|axis| {
            let reach = self.half_size[axis] + self.radius;
            (from[axis].min(to[axis]) - reach).floor() as i64
                ..(from[axis].max(to[axis]) + reach).floor() as i64 + 1
        });
        let [across, down] = self.half_size;
        let mut runs = Vec::new();
        for y in rows {
            mask.runs(y, columns.clone(), &mut runs);
            for run in &runs {
                visit([
                    [run.start as f64 - across, y as f64 - down],
                    [run.end as f64 + across, (y + 1) as f64 + down],
                ]);
            }
        }
    }

    fn overlaps(self, mask: Mask<'_>, point: Point) -> bool {
        let mut overlaps = false;
        self.for_each_block(mask, point, point, |block| {
            overlaps |= distance(point, nearest_in(block, point)) < self.radius
        });
        overlaps
    }

    fn first_hit(self, mask: Mask<'_>, from: Point, way: Point) -> Option<Hit> {
        let steps = (distance(way, [0.0; 2]) / STEP).ceil();
        (0..steps as u64).find_map(|step| {
            let [begin, end] = [step, step + 1].map(|step| step as f64 / steps);
            let mut first: Option<Hit> = None;
            self.for_each_block(
                mask,
                along(from, way, begin),
                along(from, way, end),
                |block| {
                    let hit = hit_of(block, self.radius, from, way).filter(|hit| hit.time <= end);
                    if let Some(hit) =
                        hit.filter(|hit| first.as_ref().is_none_or(|first| hit.time < first.time))
                    {
                        first = Some(hit);
                    }
                },
            );
            first
        })
    }
}

/// Whether a circle gets from one point to another. It may touch walls, unless it is a mere point.
pub fn is_clear(mask: Mask<'_>, radius: f64, from: Point, to: Point) -> bool {
    let body = Body::circle((radius - 1e-6).max(1e-9));
    !body.overlaps(mask, from)
        && body
            .first_hit(mask, from, [to[0] - from[0], to[1] - from[1]])
            .is_none()
}

/// Goes as far as it can, and along what it meets. A body that begins in a wall can leave it.
pub fn slide(mask: Mask<'_>, body: Body, from: Point, asked: Point) -> Slid {
    let body = Body {
        radius: body.radius + SKIN,
        ..body
    };
    let mut slid = Slid {
        point: from,
        normal: None,
    };
    let mut way = asked;
    for _ in 0..MOST_HITS {
        let Some(Hit { time, normal }) = body.first_hit(mask, slid.point, way) else {
            slid.point = along(slid.point, way, 1.0);
            break;
        };
        slid.point = along(along(slid.point, way, time), normal, BACK_OFF);
        slid.normal = Some(normal);
        way = along(way, normal, -dot(way, normal)).map(|part| part * (1.0 - time));
        // In a corner, one wall would turn it back along the other.
        if dot(way, asked) <= 0.0 || distance(way, [0.0; 2]) < BACK_OFF {
            break;
        }
    }
    slid
}

fn hit_of(block: Block, radius: f64, from: Point, way: Point) -> Option<Hit> {
    let nearest = nearest_in(block, from);
    let gap = distance(from, nearest);
    if gap <= radius {
        // It may move within what it overlaps already, but no deeper.
        let normal = [0, 1].map(|axis| (from[axis] - nearest[axis]) / gap);
        return (gap > 0.0 && dot(way, normal) < 0.0).then_some(Hit { time: 0.0, normal });
    }
    let mut first: Option<Hit> = None;
    let mut offer = |time: f64, normal: Point| {
        if time >= 0.0 && first.as_ref().is_none_or(|first| time < first.time) {
            first = Some(Hit { time, normal });
        }
    };
    for (axis, other) in [(0, 1), (1, 0)]
        .into_iter()
        .filter(|(axis, _)| way[*axis] != 0.0)
    {
        let mut normal = [0.0; 2];
        normal[axis] = -way[axis].signum();
        let face = block[usize::from(way[axis] < 0.0)][axis] + normal[axis] * radius;
        let time = (face - from[axis]) / way[axis];
        if (block[0][other]..=block[1][other]).contains(&(from[other] + way[other] * time)) {
            offer(time, normal);
        }
    }
    let length = distance(way, [0.0; 2]);
    let heading = way.map(|part| part / length);
    for corner in [[0, 0], [0, 1], [1, 0], [1, 1]].map(|[x, y]| [block[x][0], block[y][1]]) {
        let offset = [corner[0] - from[0], corner[1] - from[1]];
        let aside = offset[0] * heading[1] - offset[1] * heading[0];
        if aside.abs() < radius {
            let short = (radius * radius - aside * aside).sqrt();
            let normal = [
                -short * heading[0] - aside * heading[1],
                -short * heading[1] + aside * heading[0],
            ];
            offer(
                (dot(offset, heading) - short) / length,
                normal.map(|part| part / radius),
            );
        }
    }
    first
}

fn nearest_in([low, high]: Block, point: Point) -> Point {
    [0, 1].map(|axis| point[axis].clamp(low[axis], high[axis]))
}

fn along(from: Point, way: Point, share: f64) -> Point {
    [from[0] + way[0] * share, from[1] + way[1] * share]
}

fn dot(a: Point, b: Point) -> f64 {
    a[0] * b[0] + a[1] * b[1]
}
