//! How one camera sees one map.

use bevy::math::{Affine3A, DAffine2, DVec2, Mat3A};
use bevy::prelude::*;
use vastmap::{Quad, View};

use crate::place::{Place, flat};

#[derive(Clone, Debug)]
pub(crate) struct Lens {
    /// Where this camera sees the map.
    pub(crate) place: Place,
    /// From map pixels to physical pixels from the viewport's top left.
    to_screen: DAffine2,
    pub(crate) viewport: DVec2,
}

impl Lens {
    pub(crate) fn new(
        camera: &Camera,
        eye: &GlobalTransform,
        place: Place,
        parallax: Vec2,
    ) -> Option<Self> {
        let viewport = camera.physical_viewport_size()?.as_dvec2();
        let place = place.moved(eye.translation().xy().as_dvec2() * (1.0 - parallax.as_dvec2()));
        let from_clip = DAffine2::from_scale_angle_translation(
            viewport * DVec2::new(0.5, -0.5),
            0.0,
            viewport / 2.0,
        );
        let to_screen = from_clip
            * flat(camera.clip_from_view())
            * flat(eye.to_matrix()).inverse()
            * place.matrix;
        to_screen.inverse().is_finite().then_some(Self {
            place,
            to_screen,
            viewport,
        })
    }

    pub(crate) fn view(&self) -> View {
        View::from_matrix(
            self.to_screen.to_cols_array(),
            self.viewport.as_uvec2().into(),
        )
    }

    /// A quad's source rectangle, and where its unit square goes.
    ///
    /// Each sprite computes its own corners in f32, so neighbours would disagree by a hair. Edges that are moved to the
    /// nearest border between screen pixels are too far from any sample for that to show; slanted ones overlap a hair.
    pub(crate) fn sprite<T>(&self, quad: &Quad<'_, T>) -> Option<(Rect, GlobalTransform)> {
        let (start, end) = (
            DVec2::new(quad.world.left, quad.world.top),
            DVec2::new(quad.world.right, quad.world.bottom),
        );
        let scale = self.to_screen.matrix2;
        let [min, max] =
            if scale.x_axis.y.abs() + scale.y_axis.x.abs() < 1e-7 * scale.x_axis.x.abs() {
                // Cutting to the screen also keeps the numbers small.
                let snap = |corner| {
                    self.to_screen
                        .transform_point2(corner)
                        .round()
                        .clamp(DVec2::ZERO, self.viewport)
                };
                [start, end].map(|corner| self.to_screen.inverse().transform_point2(snap(corner)))
            } else {
                let hair = 1.0 / 64.0 / scale.x_axis.length();
                [start - hair, end + hair]
            };
        let texel = |point: DVec2| {
            (DVec2::new(quad.source.left, quad.source.top)
                + (point - start) / f64::from(1u32 << quad.tile.level))
            .as_vec2()
        };
        let axis = |along: DVec2| {
            self.place
                .matrix
                .transform_vector2(along)
                .as_vec2()
                .extend(0.0)
                .into()
        };
        let size = max - min;
        let matrix3 = Mat3A::from_cols(axis(size.with_y(0.0)), axis(-size.with_x(0.0)), Vec3A::Z);
        let translation = self
            .place
            .matrix
            .transform_point2(min.midpoint(max))
            .as_vec2()
            .extend(self.place.depth)
            .into();
        (size.min_element() > 0.0).then(|| {
            (
                Rect {
                    min: texel(min),
                    max: texel(max),
                },
                Affine3A {
                    matrix3,
                    translation,
                }
                .into(),
            )
        })
    }
}
