//! One order to draw, from the world to a canvas's pixels.

use std::borrow::Cow;

use super::affine::Affine;
use super::framing::Framing;
use crate::edit::{Blend, Canvas};
use vastmap_core::base::error::Result;
use vastmap_core::base::image::Image;

#[derive(PartialEq)]
pub(super) enum Stamp<'a> {
    Picture(Cow<'a, Image>),
    /// For the solid ground alone.
    #[cfg(feature = "solid")]
    Solid(Cow<'a, Image>),
    /// Points of the world, and a colour.
    Polygon(Vec<[f64; 2]>, [u8; 4]),
}

#[derive(Clone, Copy)]
pub(super) struct Stroke {
    /// Of a picture, in the world.
    pub(super) center: [f64; 2],
    /// To the framed picture, which needs no size.
    pub(super) from_world: Affine,
    pub(super) framing: Framing,
    pub(super) blend: Blend,
}

impl Stamp<'_> {
    pub(super) fn into_owned(self) -> Stamp<'static> {
        match self {
            Self::Picture(image) => Stamp::Picture(Cow::Owned(image.into_owned())),
            #[cfg(feature = "solid")]
            Self::Solid(image) => Stamp::Solid(Cow::Owned(image.into_owned())),
            Self::Polygon(points, color) => Stamp::Polygon(points, color),
        }
    }

    pub(super) fn bytes(&self) -> usize {
        match self {
            Self::Picture(image) => image.pixels().len(),
            #[cfg(feature = "solid")]
            Self::Solid(image) => image.pixels().len(),
            Self::Polygon(points, _) => size_of_val(&points[..]),
        }
    }
}

impl Stroke {
    pub(super) fn draw(self, stamp: &Stamp<'_>, canvas: &mut Canvas) -> Result<()> {
        let unframed = self.framing.matrix(canvas.map().pyramid().size()).inverse();
        let to_map = |point| unframed.apply(self.from_world.apply(point));
        let corner_of = |image: &Image| {
            let center = to_map(self.center);
            let corner = [0, 1]
                .map(|axis| (center[axis] - f64::from(image.size()[axis]) / 2.0 + 0.5).floor());
            corner
                .iter()
                .all(|edge| edge.is_finite())
                .then(|| corner.map(|edge| edge as i64))
        };
        match stamp {
            Stamp::Picture(image) => corner_of(image)
                .into_iter()
                .for_each(|corner| canvas.draw(image, corner, self.blend)),
            #[cfg(feature = "solid")]
            Stamp::Solid(image) => corner_of(image)
                .into_iter()
                .for_each(|corner| canvas.draw_solid(image, corner, self.blend)),
            Stamp::Polygon(points, color) => {
                return canvas.draw_polygon(
                    &points.iter().copied().map(to_map).collect::<Vec<_>>(),
                    *color,
                    self.blend,
                );
            }
        }
        Ok(())
    }
}
