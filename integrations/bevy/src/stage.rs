//! The one stage that every map of an app is on.

use std::collections::HashMap;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use bevy::prelude::*;
use vastmap::{Alpha, MapId};

use crate::textures;

pub(crate) type Stage = vastmap::Stage<Handle<Image>>;

/// The most bytes that all maps' tiles and kept pixels take together. Without this resource that is 128 MiB, or what the largest
/// of the maps' own budgets needs.
#[derive(Resource, Clone, Copy, Debug)]
pub struct MapBudget(pub u64);

/// Components hold it too, so that a game's system needs no more than the component to sample or to paint.
#[derive(Resource, Clone, Debug)]
pub(crate) struct SharedStage(Arc<RwLock<Stage>>);

/// Which map of the stage each entity has.
#[derive(Resource, Default)]
pub(crate) struct MapIds(pub(crate) HashMap<Entity, MapId>);

/// One map of the stage.
#[derive(Clone, Debug)]
pub(crate) struct StagedMap {
    pub(crate) stage: SharedStage,
    pub(crate) id: MapId,
}

impl Default for SharedStage {
    fn default() -> Self {
        Self(Arc::new(RwLock::new(
            Stage::builder().alpha(Alpha::Spread).build(),
        )))
    }
}

impl SharedStage {
    pub(crate) fn read(&self) -> RwLockReadGuard<'_, Stage> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn write(&self) -> RwLockWriteGuard<'_, Stage> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) fn update(
    stage: Res<SharedStage>,
    budget: Option<Res<MapBudget>>,
    mut images: ResMut<Assets<Image>>,
) {
    let mut stage = stage.write();
    stage.set_budget(budget.map(|budget| budget.0));
    stage.update(|tile| images.add(textures::of_tile(tile)));
}

pub(crate) fn point(vector: Vec2) -> [f64; 2] {
    vector.as_dvec2().into()
}

pub(crate) fn vector([x, y]: [f64; 2]) -> Vec2 {
    Vec2::new(x as f32, y as f32)
}

pub(crate) fn area(rect: Rect) -> vastmap::Rect {
    let ([left, top], [right, bottom]) = (point(rect.min), point(rect.max));
    vastmap::Rect {
        left,
        top,
        right,
        bottom,
    }
}
