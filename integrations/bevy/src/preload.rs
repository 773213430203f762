//! Keeps a destination loaded.

use std::collections::HashMap;

use bevy::prelude::*;
use vastmap::PreloadId;

use crate::stage::{SharedStage, point};

/// Makes every map keep loaded what its camera would see from this entity's place, for a teleport or a cut scene. Where
/// several cameras see a map, that is the one with the largest viewport. It takes the room that the cameras leave.
#[derive(Component, Clone, Debug, Default)]
#[require(Transform)]
pub struct Preload {
    progress: f32,
}

#[derive(Resource, Default)]
pub(crate) struct PreloadIds(HashMap<Entity, PreloadId>);

impl Preload {
    /// From 0 to 1: the share of the tiles there that are loaded or have failed for good.
    pub fn progress(&self) -> f32 {
        self.progress
    }

    /// Whether nothing is left to wait for.
    pub fn is_loaded(&self) -> bool {
        self.progress == 1.0
    }
}

pub(crate) fn aim(
    stage: Res<SharedStage>,
    mut ids: ResMut<PreloadIds>,
    preloads: Query<(Entity, &GlobalTransform), With<Preload>>,
) {
    let mut stage = stage.write();
    for (_, id) in ids.0.extract_if(|entity, _| !preloads.contains(*entity)) {
        stage.remove_preload(id);
    }
    for (entity, transform) in &preloads {
        let destination = point(transform.translation().xy());
        let id = *ids
            .0
            .entry(entity)
            .or_insert_with(|| stage.preload(None, destination));
        stage.move_preload(id, destination);
    }
}

pub(crate) fn measure(
    stage: Res<SharedStage>,
    ids: Res<PreloadIds>,
    mut preloads: Query<(Entity, &mut Preload)>,
) {
    let stage = stage.read();
    for (entity, mut preload) in &mut preloads {
        preload.progress = ids
            .0
            .get(&entity)
            .map_or(0.0, |id| stage.preload_progress(*id) as f32);
    }
}
