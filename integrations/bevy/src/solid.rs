//! A level's solid ground: moving over it, seeing and finding paths.

use bevy::prelude::*;
use vastmap::{Body, PathId, StageEvent};

use crate::MapStream;
use crate::stage::{area, point, vector};

/// Where a [slide](MapStream::slide) has ended.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct MapSlide {
    /// The body's centre.
    pub position: Vec2,
    /// The unit vector that points away from the last wall that it met, if it met any.
    pub normal: Option<Vec2>,
}

/// A way over the solid ground, in the world.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct MapPath {
    /// From the start on. The last is the goal, or else the nearest point to it that can be reached.
    pub points: Vec<Vec2>,
    /// Whether it ends at the goal.
    pub arrives: bool,
    /// Whether the body overlaps a wall at the start. The first line then leads out of that, if any does.
    pub starts_in_wall: bool,
}

/// The answer to [`MapStream::find_path`].
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct PathFound {
    /// The actor that it was asked for.
    pub entity: Entity,
    /// Or why there can be no answer.
    pub path: vastmap::Result<MapPath>,
}

/// A wall has come to cross an actor's path, or the map was patched: ask again.
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct PathCut {
    /// The actor.
    pub entity: Entity,
}

/// These need a map that was sliced with `--solid`. Each loads the ground that it needs.
impl MapStream {
    /// Keeps the solid ground in a part of the world, with its [outlines](crate::MapOutline), as each camera does around its view. Call
    /// it on each frame for each body that is out of view. Returns whether all of it is there.
    pub fn keep_solid(&self, part: Rect) -> bool {
        self.staged
            .stage
            .write()
            .keep_solid(self.staged.id, area(part))
    }

    /// Whether a point of the world is in a wall. `None` while the ground there is loading.
    pub fn is_solid(&self, at: Vec2) -> Option<bool> {
        self.staged
            .stage
            .write()
            .is_solid(self.staged.id, point(at))
    }

    /// Moves a body by `motion`, as far as it gets and along the walls that it meets. Ground that is still loading holds it back.
    pub fn slide(&self, body: Body, from: Vec2, motion: Vec2) -> MapSlide {
        let moved =
            self.staged
                .stage
                .write()
                .slide(self.staged.id, body, point(from), point(motion));
        MapSlide {
            position: vector(moved.point),
            normal: moved.normal.map(vector),
        }
    }

    /// Whether no wall lies between two points. `None` while the ground there is loading.
    pub fn sees(&self, from: Vec2, to: Vec2) -> Option<bool> {
        self.staged
            .stage
            .write()
            .sees(self.staged.id, point(from), point(to))
    }

    /// The polygon that is seen from a point within a range, for [a fog](crate::MapCanvas::draw_polygon). `None` while the ground is
    /// loading.
    pub fn sight(&self, eye: Vec2, range: f32) -> Option<Vec<Vec2>> {
        let polygon = self
            .staged
            .stage
            .write()
            .sight(self.staged.id, point(eye), range.into())?;
        Some(polygon.into_iter().map(vector).collect())
    }

    /// Looks for a way for a round actor, in place of any that it had. [`PathFound`] and then perhaps [`PathCut`] are triggered on it.
    pub fn find_path(&mut self, actor: Entity, from: Vec2, to: Vec2, radius: f32) {
        self.drop_path(actor);
        let path = self.staged.stage.write().find_path(
            self.staged.id,
            point(from),
            point(to),
            radius.into(),
        );
        self.paths.insert(actor, path);
    }

    /// Cancels an actor's search, or stops watching its path. Despawning the actor does so too.
    pub fn drop_path(&mut self, actor: Entity) {
        if let Some(path) = self.paths.remove(&actor) {
            self.staged.stage.write().drop_path(path);
        }
    }

    fn actor_of(&self, path: PathId) -> Option<Entity> {
        self.paths
            .iter()
            .find(|(_, own)| **own == path)
            .map(|(actor, _)| *actor)
    }
}

pub(crate) fn announce(event: StageEvent, stream: &mut MapStream, commands: &mut Commands) {
    match event {
        StageEvent::OutlineAdded(_, outline) => stream.outlines.add(outline),
        StageEvent::OutlineRemoved(_, outline) => stream.outlines.remove(&outline, commands),
        StageEvent::Path(_, id, path) => {
            let path = path
                .inspect_err(|error| error!("{error}"))
                .map(|path| MapPath {
                    points: path.points.iter().copied().map(vector).collect(),
                    arrives: path.arrives,
                    starts_in_wall: path.starts_in_wall,
                });
            if let Some(entity) = stream.actor_of(id) {
                commands.trigger(PathFound { entity, path });
            }
        }
        StageEvent::PathCut(_, id) => {
            if let Some(entity) = stream.actor_of(id) {
                commands.trigger(PathCut { entity });
            }
        }
        _ => {}
    }
}

pub(crate) fn drop_orphaned_paths(
    mut maps: Query<&mut MapStream>,
    entities: &bevy::ecs::entity::Entities,
) {
    for mut stream in &mut maps {
        let orphans: Vec<Entity> = stream
            .paths
            .keys()
            .copied()
            .filter(|actor| !entities.contains(*actor))
            .collect();
        orphans
            .into_iter()
            .for_each(|actor| stream.drop_path(actor));
    }
}
