//! Follows the edges of solid pixels, with the solid on the right.
//!
//! Each run has two upright edges. Between two rows, the edges of both are sorted by x and paired off, which tells each edge its next.
//! So time and memory follow the number of runs, not the area.

use vastmap_core::base::image::Region;

use crate::mask::Mask;

pub(super) type Vertex = [i64; 2];

#[derive(Clone, Copy)]
pub(super) struct Corner {
    pub(super) at: Vertex,
    /// Whether two solid pixels meet here and nowhere else, so that a ring passes twice.
    pub(super) is_saddle: bool,
    /// Whether it is one of the shape, and no step of a slope: both its sides are long, or it is the tip of a thin wall.
    pub(super) is_sharp: bool,
}

pub(super) struct Ring {
    pub(super) corners: Vec<Corner>,
    /// The number of its polygon, whose first ring is the outer one.
    pub(super) polygon: usize,
}

/// A run's left edge has an even index and goes up. Its right one follows, and goes down.
struct Edge {
    x: i64,
    y: i64,
    next: usize,
    /// At its top, and at its bottom.
    saddles: [bool; 2],
    polygon: Option<usize>,
}

pub(super) fn rings(mask: Mask<'_>, region: Region) -> Vec<Ring> {
    let mut edges = linked_edges(mask, region);
    let (mut rings, mut polygons) = (Vec::new(), 0);
    for first in 0..edges.len() {
        if edges[first].polygon.is_some() {
            continue;
        }
        // A hole is first met at a right edge, and belongs to the same polygon as that run's left one.
        let around = (first % 2 == 1).then(|| edges[first - 1].polygon).flatten();
        let polygon = around.unwrap_or(polygons);
        polygons += usize::from(around.is_none());
        let (mut corners, mut index) = (Vec::new(), first);
        while edges[index].polygon.replace(polygon).is_none() {
            let (edge, end) = (&edges[index], index % 2);
            let (next, start) = (&edges[edge.next], 1 - edge.next % 2);
            if next.x != edge.x {
                let y = edge.y + end as i64;
                corners.push(Corner {
                    at: [edge.x, y],
                    is_saddle: edge.saddles[end],
                    is_sharp: false,
                });
                corners.push(Corner {
                    at: [next.x, y],
                    is_saddle: next.saddles[start],
                    is_sharp: false,
                });
            }
            index = edge.next;
        }
        mark_sharp(&mut corners);
        rings.push(Ring { corners, polygon });
    }
    rings
}

fn linked_edges(mask: Mask<'_>, region: Region) -> Vec<Edge> {
    let (mut edges, mut runs, mut order) = (Vec::new(), Vec::new(), Vec::new());
    let mut above = 0;
    for y in i64::from(region.y)..=region.bottom().into() {
        let below = edges.len();
        if y < region.bottom().into() {
            mask.runs(y, region.x.into()..region.right().into(), &mut runs);
            let sides = runs.iter().flat_map(|run| [run.start, run.end]);
            edges.extend(sides.map(|x| Edge {
                x,
                y,
                next: 0,
                saddles: [false; 2],
                polygon: None,
            }));
        }
        order.clear();
        order.extend(above..edges.len());
        // At one x a left edge comes first, which joins pixels that meet at a corner.
        order.sort_by_key(|index| (edges[*index].x, index % 2));
        for &[a, b] in order.array_windows() {
            if edges[a].x == edges[b].x && a % 2 != b % 2 {
                edges[a].saddles[usize::from(a < below)] = true;
                edges[b].saddles[usize::from(b < below)] = true;
            }
        }
        for &[a, b] in order.as_chunks().0 {
            let arrives = (a < below) == (a % 2 == 1);
            let (from, to) = if arrives { (a, b) } else { (b, a) };
            edges[from].next = to;
        }
        above = below;
    }
    edges
}

/// The unit step from one corner towards the next, and how many of those it takes.
pub(super) fn stretch(from: Vertex, to: Vertex) -> (Vertex, i64) {
    let [across, down] = [to[0] - from[0], to[1] - from[1]];
    ([across.signum(), down.signum()], across.abs() + down.abs())
}

fn mark_sharp(corners: &mut [Corner]) {
    let count = corners.len();
    let side = |corners: &[Corner], index: usize| {
        stretch(corners[index % count].at, corners[(index + 1) % count].at)
    };
    let (mut earlier, mut before, mut after) = (
        side(corners, count - 2),
        side(corners, count - 1),
        side(corners, 0),
    );
    for index in 0..count {
        let later = side(corners, index + 1);
        let is_tip =
            (before.1 == 1 && earlier.0 != after.0) || (after.1 == 1 && before.0 != later.0);
        corners[index].is_sharp = is_tip || before.1.min(after.1) > 1;
        (earlier, before, after) = (before, after, later);
    }
}
