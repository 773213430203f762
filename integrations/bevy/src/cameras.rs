//! Tells the stage which cameras see each map.

use bevy::camera::visibility::RenderLayers;
use bevy::math::{DAffine2, DVec2};
use bevy::prelude::*;
use vastmap::CameraId;

use crate::MapStream;
use crate::lens::flat;
use crate::stage::{SharedStage, point};

/// A camera that sees a map.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Eye {
    pub(crate) entity: Entity,
    /// From the world to physical pixels from the viewport's top left.
    pub(crate) to_screen: DAffine2,
    pub(crate) viewport: UVec2,
    position: Vec2,
}

impl Eye {
    fn new(entity: Entity, camera: &Camera, transform: &GlobalTransform) -> Option<Self> {
        let viewport = camera
            .physical_viewport_size()
            .filter(|_| camera.is_active)?;
        let half = viewport.as_dvec2() / 2.0;
        let from_clip =
            DAffine2::from_scale_angle_translation(half * DVec2::new(1.0, -1.0), 0.0, half);
        Some(Self {
            entity,
            to_screen: from_clip
                * flat(camera.clip_from_view())
                * flat(transform.to_matrix()).inverse(),
            viewport,
            position: transform.translation().xy(),
        })
    }

    pub(crate) fn id(&self) -> CameraId {
        CameraId(self.entity.to_bits())
    }

    fn camera(&self) -> vastmap::Camera {
        vastmap::Camera::new(self.to_screen.to_cols_array(), self.viewport.into())
            .with_position(point(self.position))
    }
}

type CameraParts<'a> = (
    Entity,
    &'a Camera,
    &'a GlobalTransform,
    Option<&'a RenderLayers>,
);

pub(crate) fn follow(
    stage: Res<SharedStage>,
    mut maps: Query<(&mut MapStream, Option<&RenderLayers>)>,
    cameras: Query<CameraParts<'_>, With<Camera2d>>,
) {
    let mut stage = stage.write();
    for (mut stream, layers) in &mut maps {
        stream.eyes.clear();
        for (entity, camera, transform, seen) in &cameras {
            if seen
                .unwrap_or_default()
                .intersects(layers.unwrap_or_default())
            {
                stream.eyes.extend(Eye::new(entity, camera, transform));
            }
        }
        stage.set_cameras_of(
            stream.staged.id,
            stream.eyes.iter().map(|eye| (eye.id(), eye.camera())),
        );
    }
}
