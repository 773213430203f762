//! Where a viewer's pages are: the grids of one kind of record, on a map that may wrap.

use super::{Viewer, ViewerId};
use crate::load::Urgency;
use crate::stage::pages::PageCache;
use vastmap_core::grid::Rect;
use vastmap_map::parts::PageKey;
use vastmap_map::parts::cells::Reach;
use vastmap_map::parts::table::Kind;

/// Of a map that wraps, at most so many repeats count each way.
const MOST_LAPS: f64 = 8.0;

/// How a map's size and wrapping turn an area of the endless plane into areas of the map.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Plane {
    pub(super) size: [u32; 2],
    pub(super) wrap: [bool; 2],
}

#[derive(Clone, Copy)]
pub(super) struct Grids<'a> {
    pub(super) kind: Kind,
    pub(super) reach: &'a Reach,
    pub(super) plane: Plane,
}

impl Plane {
    /// For each repeat of the map that an area touches: how far that is moved, and the area as it lies on it.
    pub(super) fn parts(self, area: Rect) -> impl Iterator<Item = ([f64; 2], Rect)> {
        let [columns, rows] = [0, 1].map(|axis| {
            let side = f64::from(self.size[axis]);
            let (low, high) = area.span(axis);
            let middle = (low.midpoint(high) / side).floor();
            let first = (low / side).floor().max(middle - MOST_LAPS / 2.0);
            let last = (high / side).floor().min(first + MOST_LAPS);
            let laps = if self.wrap[axis] {
                first as i64..=last as i64
            } else {
                0..=0
            };
            laps.map(move |lap| lap as f64 * side)
        });
        rows.flat_map(move |y| columns.clone().map(move |x| ([x, y], area.moved([-x, -y]))))
    }
}

impl Grids<'_> {
    /// The pages that may have something in an area, each with what [`Plane::parts`] gives.
    pub(super) fn pages_in(self, area: Rect) -> impl Iterator<Item = (PageKey, [f64; 2], Rect)> {
        let Self { kind, reach, plane } = self;
        plane.parts(area).flat_map(move |(shift, part)| {
            reach
                .cells(part, plane.size)
                .map(move |tile| (PageKey { kind, tile }, shift, part))
        })
    }

    /// Asks for the pages within a margin of what a viewer sees and foresees. Returns the share of the first that need no more
    /// waiting for.
    pub(super) fn want(
        self,
        viewer: &Viewer,
        [seen, foreseen]: [Rect; 2],
        margin: f64,
        pages: &mut PageCache,
    ) -> f64 {
        for (key, shift, _) in self.pages_in(foreseen.grown(margin)) {
            pages.want(
                key,
                viewer
                    .outlook
                    .urgency_of(self.reach.area_of(key.tile).moved(shift).grown(margin)),
            );
        }
        let is_camera = matches!(viewer.id, ViewerId::Camera(_));
        let (mut settled, mut all) = (0, 0);
        for (key, ..) in self.pages_in(seen.grown(margin)) {
            let is_there = pages.want(
                key,
                if is_camera {
                    Urgency::STAND_IN
                } else {
                    Urgency::PINNED
                },
            );
            // A preload takes only the room that is left.
            settled += u32::from(is_there || (!is_camera && pages.is_crowded()));
            all += 1;
        }
        if settled == all {
            1.0
        } else {
            f64::from(settled) / f64::from(all)
        }
    }
}
