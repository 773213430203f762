//! A ring's real surface, as lines that a body rolls along.
//!
//! The middles of a slope's steps lie on the line that it was drawn from, so those are what is simplified.

use vastmap_core::base::image::Region;

use super::trace::{Corner, Vertex, stretch};
use crate::mask::Mask;
use crate::{Point, offset_from};

/// The middles are within half a pixel of the mask already.
const TOLERANCE: f64 = 0.5;
/// A line that strays less than this is bent in its middle. At its worst point, which is mostly beside an end, that would leave a kink.
const SLIGHT: f64 = 0.75;

/// A straight part of the surface.
struct Part {
    from: Vertex,
    to: Vertex,
    is_sharp: bool,
}

pub(super) fn of_ring(corners: &[Corner], mask: Mask<'_>, region: Region) -> Vec<Vec<Point>> {
    // `None` is a cut.
    let mut parts: Vec<Option<Part>> = Vec::new();
    for (index, corner) in corners.iter().enumerate() {
        let next = corners[(index + 1) % corners.len()].at;
        let mut from = corner.at;
        for (start, end) in cuts(from, next, mask, region) {
            parts.extend((from != start).then_some(Some(Part {
                from,
                to: start,
                is_sharp: corner.is_sharp,
            })));
            parts.push(None);
            from = end;
        }
        parts.extend((from != next).then_some(Some(Part {
            from,
            to: next,
            is_sharp: corner.is_sharp,
        })));
    }
    soften_steps_at_cuts(&mut parts);
    let start = parts
        .iter()
        .position(Option::is_none)
        .or_else(|| parts.iter().flatten().position(|part| part.is_sharp));
    parts.rotate_left(start.unwrap_or(0));
    let surfaces = parts
        .split(Option::is_none)
        .filter(|parts| !parts.is_empty());
    surfaces
        .map(|parts| simplify(parts.iter().flatten(), |end| joint(end, mask, region)))
        .collect()
}

/// Where two regions' chains meet: at a corner of pixels, or in the middle of a slope's step that lies on the edge between them.
fn joint(end: Vertex, mask: Mask<'_>, region: Region) -> Point {
    let mut joint = end.map(|at| at as f64);
    let edges =
        [[region.x, region.right()], [region.y, region.bottom()]].map(|edges| edges.map(i64::from));
    let Some(across) = (0..2).find(|axis| {
        edges[*axis].contains(&end[*axis]) && !edges[1 - axis].contains(&end[1 - axis])
    }) else {
        return joint;
    };
    // How many of the two pixels astride the edge are solid, along it.
    let counts = [-2, -1, 0, 1].map(|along| {
        let pixels = [-1, 0].map(|side| {
            if across == 0 {
                [end[0] + side, end[1] + along]
            } else {
                [end[0] + along, end[1] + side]
            }
        });
        pixels
            .into_iter()
            .filter(|pixel| mask.is_solid(*pixel))
            .count()
    });
    match counts {
        [0, 1, 2, _] => joint[1 - across] -= 0.5,
        [_, 2, 1, 0] => joint[1 - across] += 0.5,
        _ => {}
    }
    joint
}

/// A slope's step that lies on the region's edge goes on as a cut, which made it look like a long side.
fn soften_steps_at_cuts(parts: &mut [Option<Part>]) {
    let count = parts.len();
    for index in 0..count {
        let is_step = |offset: usize| {
            parts[(index + offset) % count]
                .as_ref()
                .is_some_and(|part| stretch(part.from, part.to).1 == 1)
        };
        let is_cut = |offset: usize| parts[(index + offset) % count].is_none();
        let is_soft = (is_step(0) && is_cut(1)) || (is_step(count - 1) && is_cut(count - 2));
        if let Some(part) = parts[index].as_mut().filter(|_| is_soft) {
            part.is_sharp = false;
        }
    }
}

/// The pieces of a straight stretch that have solid ground on their other side too, in its order.
fn cuts(from: Vertex, to: Vertex, mask: Mask<'_>, region: Region) -> Vec<(Vertex, Vertex)> {
    let (step, length) = stretch(from, to);
    let (axis, edge) = match step {
        [1, _] => (1, region.y),
        [-1, _] => (1, region.bottom()),
        [_, 1] => (0, region.right()),
        _ => (0, region.x),
    };
    let mut cuts: Vec<(Vertex, Vertex)> = Vec::new();
    for count in (0..length).take_while(|_| from[axis] == i64::from(edge)) {
        let [start, end] =
            [count, count + 1].map(|count| [0, 1].map(|axis| from[axis] + count * step[axis]));
        let outside = [
            (start[0] + end[0] + step[1]).div_euclid(2),
            (start[1] + end[1] - step[0]).div_euclid(2),
        ];
        match cuts.last_mut() {
            _ if !mask.is_solid(outside) => {}
            Some(cut) if cut.1 == start => cut.1 = end,
            _ => cuts.push((start, end)),
        }
    }
    cuts
}

fn simplify<'a>(
    parts: impl Iterator<Item = &'a Part>,
    joint: impl Fn(Vertex) -> Point,
) -> Vec<Point> {
    let point = |vertex: Vertex| vertex.map(|at| at as f64);
    let (mut chain, mut pending) = (Vec::new(), Vec::new());
    let mut end = [0.0; 2];
    let mut parts = parts.enumerate().peekable();
    while let Some((index, part)) = parts.next() {
        let from = if index == 0 {
            joint(part.from)
        } else {
            point(part.from)
        };
        end = if parts.peek().is_none() {
            joint(part.to)
        } else {
            point(part.to)
        };
        if part.is_sharp || pending.is_empty() {
            pending.push(from);
            keep_bends(&pending, &mut chain);
            pending.clear();
            pending.push(from);
        }
        // The first and the last part may go on in the next region, and then their middles are not here.
        if index > 0 && parts.peek().is_some() {
            pending.push([from[0].midpoint(end[0]), from[1].midpoint(end[1])]);
        }
    }
    pending.push(end);
    keep_bends(&pending, &mut chain);
    chain.push(end);
    chain
}

/// Douglas and Peucker's way. It leaves out the last point.
fn keep_bends(points: &[Point], kept: &mut Vec<Point>) {
    let (mut first, mut waiting) = (Some(points), Vec::new());
    while let Some(points) = first.take().or_else(|| waiting.pop()) {
        let [first, between @ .., last] = points else {
            continue;
        };
        let offsets = between
            .iter()
            .map(|point| offset_from(*first, *last, *point));
        match offsets.zip(1..).max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((offset, bend)) if offset > TOLERANCE => {
                let bend = if offset < SLIGHT {
                    points.len() / 2
                } else {
                    bend
                };
                waiting.extend([&points[bend..], &points[..=bend]])
            }
            _ => kept.push(*first),
        }
    }
}
