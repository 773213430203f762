//! The borders of the solid ground within a region.
//!
//! `trace` follows the pixels' edges. `straighten` makes closed shapes of that, which are valid by construction, and `shortcut` leaves out
//! the points that they can do without. `chain` makes open lines
//! for a physics engine, which leave out where the region's edge cuts through solid ground, so that nothing catches on a seam.

mod chain;
mod shortcut;
mod straighten;
mod trace;

use vastmap_core::base::image::Region;

use crate::Point;
use crate::mask::Mask;

/// A connected part of the solid ground. No ring crosses or touches itself or another, and none repeats its first point.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Polygon {
    /// Clockwise, with y down.
    pub outer: Vec<Point>,
    /// Each anticlockwise.
    pub holes: Vec<Vec<Point>>,
}

/// The pixels' edges around the solid ground of a region.
pub struct Trace {
    region: Region,
    rings: Vec<trace::Ring>,
}

impl Trace {
    pub fn new(mask: Mask<'_>, region: Region) -> Self {
        Self {
            region,
            rings: trace::rings(mask, region),
        }
    }

    /// They lie within a pixel of the region's solid pixels.
    pub fn polygons(&self) -> Vec<Polygon> {
        let mut polygons: Vec<Polygon> = Vec::new();
        let straight = self.rings.iter().map(|ring| {
            (
                &ring.corners[..],
                straighten::straighten(&ring.corners, self.region),
            )
        });
        let straight = shortcut::Rings::new(straight.collect());
        for (index, ring) in self.rings.iter().enumerate() {
            let points = straight.points_of(index);
            match polygons.get_mut(ring.polygon) {
                Some(polygon) => polygon.holes.push(points),
                None => polygons.push(Polygon {
                    outer: points,
                    holes: Vec::new(),
                }),
            }
        }
        polygons
    }

    /// Lines with solid ground on their right. A closed one ends with its first point, and any other where one of the next region
    /// begins. The mask is read a pixel beyond the region.
    pub fn chains(&self, mask: Mask<'_>) -> Vec<Vec<Point>> {
        self.rings
            .iter()
            .flat_map(|ring| chain::of_ring(&ring.corners, mask, self.region))
            .collect()
    }
}
