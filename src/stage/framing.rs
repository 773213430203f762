//! What a sprite's own properties do to its picture: cropping, mirroring, stretching and anchoring.

use super::affine::Affine;
use crate::stream::Quad;
use vastmap_core::grid::{Rect, View};

/// How a map's picture sits in its own space, before its transform. The default is all of it, a unit to a pixel from its top left.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Framing {
    /// The pixels that are shown. The other fields then act on this part. Sampling and painting still reach the rest.
    pub crop: Option<Rect>,
    /// Whether it is mirrored in x and in y, within its place.
    pub flip: [bool; 2],
    /// The width and height that it is stretched to.
    pub size: Option<[f64; 2]>,
    /// The point of it that lies at the origin, with its size as 1.
    pub anchor: [f64; 2],
}

impl Framing {
    /// The place that a map of this size takes.
    pub fn bounds(&self, map_size: [u32; 2]) -> Rect {
        self.matrix(map_size).bounds_of(self.content(map_size))
    }

    /// Whether its matrix depends on the map's size.
    pub(super) fn needs_map_size(&self) -> bool {
        self.crop.is_none() && *self != Self::default()
    }

    /// Where it puts a pixel of a map of this size, before the map's transform.
    pub fn place(&self, map_size: [u32; 2], pixel: [f64; 2]) -> [f64; 2] {
        self.matrix(map_size).apply(pixel)
    }

    pub(super) fn matrix(&self, map_size: [u32; 2]) -> Affine {
        let content = self.content(map_size);
        let [[scale_x, shift_x], [scale_y, shift_y]] = [0, 1].map(|axis| {
            let (start, end) = content.span(axis);
            let length = self.size.map_or(end - start, |size| size[axis]);
            let scale = self.size.map_or(1.0, |_| length / (end - start));
            let near = -self.anchor[axis] * length;
            if self.flip[axis] {
                [-scale, near + scale * end]
            } else {
                [scale, near - scale * start]
            }
        });
        Affine([scale_x, 0.0, 0.0, scale_y, shift_x, shift_y])
    }

    /// The part of an upright view that has the crop in it.
    pub(super) fn crop_view(&self, view: View) -> View {
        let Some(crop) = self.crop else {
            return view;
        };
        let seen = view.bounds().cut_to(crop);
        let viewport = [seen.width(), seen.height()].map(|side| (side * view.zoom()).ceil() as u32);
        View::new(seen.center(), view.zoom(), viewport)
    }

    pub(super) fn crop_quad<'a, T>(&self, quad: Quad<'a, T>) -> Option<Quad<'a, T>> {
        let Some(crop) = self.crop else {
            return Some(quad);
        };
        let world = quad.world.cut_to(crop);
        let part_of = |whole: Rect| {
            world.map(|edge, axis| {
                let ((from, to), (low, high)) = (quad.world.span(axis), whole.span(axis));
                low + (edge - from) / (to - from) * (high - low)
            })
        };
        quad.world.overlaps(&crop).then(|| Quad {
            world,
            source: part_of(quad.source),
            uv: part_of(quad.uv),
            ..quad
        })
    }

    fn content(&self, [width, height]: [u32; 2]) -> Rect {
        self.crop.unwrap_or(Rect {
            left: 0.0,
            top: 0.0,
            right: width.into(),
            bottom: height.into(),
        })
    }
}
