//! How one camera sees one map.

use bevy::math::{Affine3A, DAffine2, DVec2, Mat3A};
use bevy::prelude::*;
use vastmap::{Quad, View};

pub(crate) struct Lens {
    /// From map pixels with y down.
    to_world: DAffine2,
    /// To physical pixels from the viewport's top left.
    to_screen: DAffine2,
    viewport: DVec2,
    depth: f32,
}

/// The part of a transform that acts in the plane.
fn flat(matrix: Mat4) -> DAffine2 {
    DAffine2::from_cols(
        matrix.x_axis.xy().as_dvec2(),
        matrix.y_axis.xy().as_dvec2(),
        matrix.w_axis.xy().as_dvec2(),
    )
}

impl Lens {
    /// `anchor` is Bevy's: from the middle, with y up and the map's size as 1.
    pub(crate) fn new(
        camera: &Camera,
        eye: &GlobalTransform,
        place: &GlobalTransform,
        size: [u32; 2],
        anchor: Vec2,
        parallax: Vec2,
    ) -> Option<Self> {
        let viewport = camera.physical_viewport_size()?.as_dvec2();
        let top_left = (DVec2::new(-0.5, 0.5) - anchor.as_dvec2()) * UVec2::from(size).as_dvec2();
        let local = DAffine2::from_scale_angle_translation(DVec2::new(1.0, -1.0), 0.0, top_left);
        let carried = DAffine2::from_translation(
            eye.translation().xy().as_dvec2() * (1.0 - parallax.as_dvec2()),
        );
        let to_world = carried * flat(place.to_matrix()) * local;
        let from_clip = DAffine2::from_scale_angle_translation(
            viewport * DVec2::new(0.5, -0.5),
            0.0,
            viewport / 2.0,
        );
        let to_screen =
            from_clip * flat(camera.clip_from_view()) * flat(eye.to_matrix()).inverse() * to_world;
        to_screen.inverse().is_finite().then_some(Self {
            to_world,
            to_screen,
            viewport,
            depth: place.translation().z,
        })
    }

    /// An upright view around what the camera sees, however it is turned, mirrored or stretched.
    pub(crate) fn view(&self) -> View {
        let (to_map, scale) = (self.to_screen.inverse(), self.to_screen.matrix2);
        // A little less, so that a zoom of 0.5 with f32's rounding in it still asks for level 1.
        let zoom = scale.x_axis.length().max(scale.y_axis.length()) * (1.0 - 1e-6);
        let extent = to_map.matrix2.x_axis.abs() * self.viewport.x
            + to_map.matrix2.y_axis.abs() * self.viewport.y;
        View::new(
            to_map.transform_point2(self.viewport / 2.0).into(),
            zoom,
            (extent * zoom).ceil().as_uvec2().into(),
        )
    }

    /// A quad's source rectangle, and where its unit square goes.
    ///
    /// Each sprite computes its own corners in f32, so neighbours would disagree by a hair. Edges that are moved to the
    /// nearest border between screen pixels are too far from any sample for that to show; slanted ones overlap a hair.
    pub(crate) fn place<T>(&self, quad: &Quad<'_, T>) -> Option<(Rect, GlobalTransform)> {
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
            self.to_world
                .transform_vector2(along)
                .as_vec2()
                .extend(0.0)
                .into()
        };
        let size = max - min;
        let matrix3 = Mat3A::from_cols(axis(size.with_y(0.0)), axis(-size.with_x(0.0)), Vec3A::Z);
        let translation = self
            .to_world
            .transform_point2(min.midpoint(max))
            .as_vec2()
            .extend(self.depth)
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
