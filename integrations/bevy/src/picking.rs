//! Lets pointers hit a map that is `Pickable`, where it is not transparent, as they do a sprite.

use bevy::picking::backend::prelude::*;
use bevy::prelude::*;

use crate::MapStream;
use crate::stage::{SharedStage, point};

/// Bevy's threshold for sprites, 0.1.
const LEAST_ALPHA: u8 = 26;

type MapParts<'a> = (
    Entity,
    &'a MapStream,
    &'a GlobalTransform,
    &'a InheritedVisibility,
);

pub(crate) fn add_to(app: &mut App) {
    let system = pick
        .in_set(PickingSystems::Backend)
        .run_if(resource_exists::<RayMap>);
    app.add_systems(PreUpdate, system);
}

fn pick(
    stage: Res<SharedStage>,
    rays: Res<RayMap>,
    cameras: Query<&Camera>,
    maps: Query<MapParts<'_>, With<Pickable>>,
    mut hits: MessageWriter<PointerHits>,
) {
    let mut stage = stage.write();
    for (id, ray) in rays.iter() {
        let mut picks = Vec::new();
        for (entity, stream, transform, visibility) in &maps {
            if !visibility.get() || stream.eyes.iter().all(|eye| eye.entity != id.camera) {
                continue;
            }
            let Some(distance) =
                ray.intersect_plane(transform.translation(), InfinitePlane3d::new(Vec3::Z))
            else {
                continue;
            };
            let position = ray.get_point(distance);
            if stage.hits(stream.staged.id, point(position.xy()), LEAST_ALPHA) {
                picks.push((
                    entity,
                    HitData::new(id.camera, distance, Some(position), Some(*transform.back())),
                ));
            }
        }
        if let Ok(camera) = cameras.get(id.camera)
            && !picks.is_empty()
        {
            hits.write(PointerHits::new(id.pointer, picks, camera.order as f32));
        }
    }
}
