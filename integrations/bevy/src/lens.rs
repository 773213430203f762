//! How one camera sees one map.

use bevy::math::{Affine3A, DAffine2, DVec2, Mat3A};
use bevy::prelude::*;
use vastmap::{CameraId, MapId, Quad};

use crate::cameras::Eye;
use crate::depth::Depths;
use crate::stage::Stage;

/// A quad of the ground or of a prop.
pub(crate) struct Piece<'a> {
    pub(crate) quad: Quad<'a, Handle<Image>>,
    pub(crate) z: f32,
    pub(crate) alpha: f32,
}

#[derive(Clone, Debug)]
pub(crate) struct Lens {
    /// From map pixels: to where this camera sees them in the world, and to physical pixels from the viewport's top left.
    to_world: DAffine2,
    to_screen: DAffine2,
    viewport: DVec2,
    map: MapId,
    camera: CameraId,
    depths: Depths,
}

/// The part of a transform that acts in the plane.
pub(crate) fn flat(matrix: Mat4) -> DAffine2 {
    let [x, y, w] = [matrix.x_axis, matrix.y_axis, matrix.w_axis].map(|axis| axis.xy().as_dvec2());
    DAffine2::from_cols(x, y, w)
}

impl Lens {
    pub(crate) fn new(stage: &Stage, map: MapId, eye: &Eye, depths: Depths) -> Option<Self> {
        let to_world = DAffine2::from_cols_array(&stage.transform(map, eye.id())?);
        Some(Self {
            to_world,
            to_screen: eye.to_screen * to_world,
            viewport: eye.viewport.as_dvec2(),
            map,
            camera: eye.id(),
            depths,
        })
    }

    /// The ground and then the props.
    pub(crate) fn pieces<'a>(&self, stage: &'a Stage) -> impl Iterator<Item = Piece<'a>> + use<'a> {
        let depths = self.depths;
        let ground = stage.quads(self.map, self.camera).map(move |quad| Piece {
            quad,
            z: depths.ground,
            alpha: 1.0,
        });
        let (mut last_depth, mut last_z) = (f64::NAN, depths.ground);
        let props = stage.props(self.map, self.camera).map(move |prop| {
            // Depths that differ may round to one z, which Bevy would draw in any order.
            let least = if prop.depth == last_depth {
                last_z
            } else {
                last_z.next_up()
            };
            let z = if prop.is_flat {
                depths.of_flat(prop.depth)
            } else {
                depths.of_upright(prop.depth)
            };
            (last_depth, last_z) = (prop.depth, z.max(least));
            Piece {
                quad: prop.quad,
                z: last_z,
                alpha: prop.alpha,
            }
        });
        ground.chain(props)
    }

    /// For a mesh whose vertices are map pixels.
    pub(crate) fn mesh_transform(&self, z: f32) -> GlobalTransform {
        let [x, y, origin] = self
            .to_world
            .to_cols_array_2d()
            .map(|column| DVec2::from(column).as_vec2());
        let axis = |along: Vec2| along.extend(0.0).extend(0.0);
        Mat4::from_cols(axis(x), axis(y), Vec4::Z, origin.extend(z).extend(1.0)).into()
    }

    /// A quad's source rectangle, and where its unit square goes.
    ///
    /// Each sprite computes its own corners in f32, so neighbours would disagree by a hair. Edges that are moved to the
    /// nearest border between screen pixels are too far from any sample for that to show; slanted ones overlap a hair.
    pub(crate) fn sprite(
        &self,
        &Piece { quad, z, .. }: &Piece<'_>,
    ) -> Option<(Rect, GlobalTransform)> {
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
            .extend(z)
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
