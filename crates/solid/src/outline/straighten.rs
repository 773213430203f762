//! Straightens a ring, so that no pixel's centre changes sides.
//!
//! Each edge of the ring lies between a solid centre and an open one, and a new side must pass between the same pairs. Rings have no
//! pair in common, so they cannot come to cross, and each stays within a pixel of where it was.

use vastmap_core::base::image::Region;

use super::trace::{Corner, Vertex, stretch};
use crate::Point;

/// A pixel's corner or the middle of its edge, in half pixels.
struct Stop {
    at: Vertex,
    corner: usize,
    /// For the middle of an edge: the way from it to the solid centre.
    inward: Option<Vertex>,
    is_allowed: bool,
    /// The middles of a slope's steps lie on the line that it was drawn from, so sides had best end there.
    is_middle: bool,
    is_required: bool,
}

/// A corner of a straightened ring.
#[derive(Clone, Copy)]
pub(super) struct Bend {
    pub(super) at: Point,
    /// The index of the last of the pixels' corners at or before it.
    pub(super) corner: usize,
    pub(super) is_required: bool,
}

pub(super) fn straighten(corners: &[Corner], region: Region) -> Vec<Bend> {
    let mut stops = stops_of(corners, region);
    let first = stops.iter().position(|stop| stop.is_required).unwrap_or(1);
    stops.rotate_left(first);
    stops.push(Stop {
        is_required: true,
        ..stops[0]
    });
    let (mut bends, mut from) = (Vec::new(), 0);
    while from + 1 < stops.len() {
        let Stop {
            at,
            corner,
            is_required,
            ..
        } = stops[from];
        bends.push(Bend {
            at: at.map(|at| at as f64 / 2.0),
            corner,
            is_required,
        });
        from += furthest(&stops[from..]);
    }
    bends
}

fn stops_of(corners: &[Corner], region: Region) -> Vec<Stop> {
    let edges =
        [[region.x, region.right()], [region.y, region.bottom()]].map(|edges| edges.map(i64::from));
    let mut stops = Vec::with_capacity(6 * corners.len());
    for (index, corner) in corners.iter().enumerate() {
        let (step, length) = stretch(corner.at, corners[(index + 1) % corners.len()].at);
        // The next region's polygons are to meet it there.
        let is_on_edge = |at: Vertex| edges[0].contains(&at[0]) || edges[1].contains(&at[1]);
        // A slope's step beside the edge only looks sharp.
        let neighbours = || {
            [index + corners.len() - 1, index + 1].map(|index| corners[index % corners.len()].at)
        };
        let is_sharp = corner.is_sharp
            && !neighbours()
                .into_iter()
                .any(|at| is_on_edge(at) && stretch(corner.at, at).1 == 1);
        let is_required = !corner.is_saddle && (is_on_edge(corner.at) || is_sharp);
        stops.extend((0..2 * length).map(|half| Stop {
            at: [0, 1].map(|axis| 2 * corner.at[axis] + half * step[axis]),
            corner: index,
            inward: (half % 2 == 1).then_some([-step[1], step[0]]),
            is_middle: half == length,
            is_allowed: half > 0 || !corner.is_saddle,
            is_required: half == 0 && is_required,
        }));
    }
    stops
}

/// The index of the best stop that one side from the first can reach.
fn furthest(stops: &[Stop]) -> usize {
    let is_clockwise = |a: Vertex, b: Vertex| a[0] * b[1] > a[1] * b[0];
    let origin = stops[0].at;
    // The open and the solid centre that narrow the way most.
    let mut funnel = stops[0]
        .inward
        .map(|inward| [inward.map(|part| -part), inward]);
    let (mut best, mut last) = (None, 1);
    for (index, stop) in stops.iter().enumerate().skip(1) {
        let way = [stop.at[0] - origin[0], stop.at[1] - origin[1]];
        if let Some(inward) = stop.inward {
            let [open, solid] =
                [-1, 1].map(|sign| [way[0] + sign * inward[0], way[1] + sign * inward[1]]);
            let [left, right] = funnel.get_or_insert([open, solid]);
            if !is_clockwise(open, solid)
                || is_clockwise(solid, *left)
                || is_clockwise(*right, open)
            {
                break;
            }
            if is_clockwise(*left, open) {
                *left = open;
            }
            if is_clockwise(solid, *right) {
                *right = solid;
            }
        }
        if stop.is_allowed
            && funnel
                .is_none_or(|[left, right]| is_clockwise(left, way) && is_clockwise(way, right))
        {
            last = index;
            best = if stop.is_middle || stop.is_required {
                Some(index)
            } else {
                best
            };
        }
        if stop.is_required {
            break;
        }
    }
    best.unwrap_or(last)
}
