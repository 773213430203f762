//! A map's outlines, as its children.

use std::collections::BTreeMap;
use std::sync::Arc;

use bevy::prelude::*;
use vastmap::{Framing, Outline};

use crate::MapStream;
use crate::stage::{SharedStage, vector};

/// The surface of the solid ground within one square, on a child of a map that has [`outlines`](crate::VastMap::outlines). Add a
/// collider to that entity when it gets this. It is despawned when the ground there changes, or is no longer kept.
#[derive(Component, Clone, Debug)]
#[non_exhaustive]
pub struct MapOutline {
    /// Relative to its entity.
    pub points: Vec<Vec2>,
    /// The indices of each line's ends. The lines go on in the next square without a seam.
    pub lines: Vec<[u32; 2]>,
}

#[derive(Debug, Default)]
pub(crate) struct Outlines {
    /// By their ids, with their entities once those are spawned.
    all: BTreeMap<u64, (Arc<Outline>, Option<Entity>)>,
    framed: (Framing, [u32; 2]),
}

impl Outlines {
    pub(crate) fn add(&mut self, outline: Arc<Outline>) {
        // Deep within a wall there is no surface.
        if !outline.chains.is_empty() {
            self.all.insert(outline.id, (outline, None));
        }
    }

    pub(crate) fn remove(&mut self, outline: &Outline, commands: &mut Commands) {
        if let Some((_, Some(entity))) = self.all.remove(&outline.id) {
            commands.entity(entity).try_despawn();
        }
    }

    /// Spawns those that are new, or all anew if the map is framed in another way.
    pub(crate) fn spawn(
        &mut self,
        (map, place): (Entity, &GlobalTransform),
        framed: (Framing, [u32; 2]),
        commands: &mut Commands,
    ) {
        let has_moved = std::mem::replace(&mut self.framed, framed) != framed;
        for (outline, entity) in self
            .all
            .values_mut()
            .filter(|(_, entity)| has_moved || entity.is_none())
        {
            let (transform, outline) = placed(outline, framed);
            let new = commands
                .spawn((
                    ChildOf(map),
                    transform,
                    place.mul_transform(transform),
                    outline,
                ))
                .id();
            if let Some(old) = entity.replace(new) {
                commands.entity(old).try_despawn();
            }
        }
    }
}

fn placed(outline: &Outline, (framing, size): (Framing, [u32; 2])) -> (Transform, MapOutline) {
    let [left, top] = framing.place(size, [outline.bounds.left, outline.bounds.top]);
    let mut placed = MapOutline {
        points: Vec::new(),
        lines: Vec::new(),
    };
    for chain in &outline.chains {
        let first = placed.points.len() as u32;
        placed
            .lines
            .extend((1..chain.len() as u32).map(|end| [first + end - 1, first + end]));
        placed.points.extend(
            chain
                .iter()
                .map(|pixel| framing.place(size, *pixel))
                .map(|[x, y]| vector([x - left, top - y])),
        );
    }
    (
        Transform::from_translation(vector([left, -top]).extend(0.0)),
        placed,
    )
}

pub(crate) fn spawn(
    mut commands: Commands,
    stage: Res<SharedStage>,
    mut maps: Query<(Entity, &mut MapStream, &GlobalTransform)>,
) {
    let stage = stage.read();
    for (entity, mut stream, place) in &mut maps {
        if let Some((settings, map)) = stage
            .settings(stream.staged.id)
            .zip(stage.map(stream.staged.id))
        {
            stream.outlines.spawn(
                (entity, place),
                (settings.framing, map.pyramid().size()),
                &mut commands,
            );
        }
    }
}

/// A map that has lost its component leaves no walls behind.
pub(crate) fn despawn_all(
    gone: On<Remove, MapStream>,
    maps: Query<&MapStream>,
    mut commands: Commands,
) {
    let outlines = maps
        .get(gone.entity)
        .into_iter()
        .flat_map(|stream| stream.outlines.all.values());
    for entity in outlines.filter_map(|(_, entity)| *entity) {
        commands.entity(entity).try_despawn();
    }
}
