//! Where a map lies in the world.

use bevy::math::{DAffine2, DVec2};
use bevy::prelude::*;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    /// From map pixels with y down.
    pub(crate) matrix: DAffine2,
    pub(crate) depth: f32,
}

/// The part of a transform that acts in the plane.
pub(crate) fn flat(matrix: Mat4) -> DAffine2 {
    let [x, y, w] = [matrix.x_axis, matrix.y_axis, matrix.w_axis].map(|axis| axis.xy().as_dvec2());
    DAffine2::from_cols(x, y, w)
}

impl Place {
    /// `anchor` is Bevy's: from the middle, with y up and the map's size as 1.
    pub(crate) fn new(transform: &GlobalTransform, size: [u32; 2], anchor: Vec2) -> Self {
        let top_left = (DVec2::new(-0.5, 0.5) - anchor.as_dvec2()) * UVec2::from(size).as_dvec2();
        let local = DAffine2::from_scale_angle_translation(DVec2::new(1.0, -1.0), 0.0, top_left);
        Self {
            matrix: flat(transform.to_matrix()) * local,
            depth: transform.translation().z,
        }
    }

    pub(crate) fn moved(self, way: DVec2) -> Self {
        Self {
            matrix: DAffine2::from_translation(way) * self.matrix,
            ..self
        }
    }

    pub(crate) fn to_map(self, world: Vec2) -> DVec2 {
        self.matrix.inverse().transform_point2(world.as_dvec2())
    }

    pub(crate) fn to_world(self, pixel: DVec2) -> Vec2 {
        self.matrix.transform_point2(pixel).as_vec2()
    }

    /// For a mesh whose vertices are map pixels.
    pub(crate) fn transform(self) -> GlobalTransform {
        let [x, y, origin] = self
            .matrix
            .to_cols_array_2d()
            .map(|column| DVec2::from(column).as_vec2());
        let origin = origin.extend(self.depth).extend(1.0);
        Mat4::from_cols(
            x.extend(0.0).extend(0.0),
            y.extend(0.0).extend(0.0),
            Vec4::Z,
            origin,
        )
        .into()
    }
}
