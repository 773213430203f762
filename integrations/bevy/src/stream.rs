//! Each map's state, and what a game hears of it.

use bevy::prelude::*;
use vastmap::{Error, Map, ReadId, StageEvent, Stats, TextureFormat};

use crate::cameras::Eye;
use crate::depth::Depths;
use crate::stage::{MapIds, SharedStage, StagedMap, point, vector};
use crate::{MapObject, MapRegion, MapSampler, MapSource, ObjectEntered, ObjectLeft, ObjectsFound};

/// The state of a [`VastMap`](crate::VastMap), which the plugin adds beside it.
#[derive(Component, Debug)]
pub struct MapStream {
    pub(crate) staged: StagedMap,
    /// As the component gave it, and as the stage has it.
    pub(crate) source: Option<(MapSource, vastmap::MapSource)>,
    pub(crate) eyes: Vec<Eye>,
    /// Whether a material has drawn it in this frame.
    pub(crate) is_drawn: bool,
    pub(crate) depths: Depths,
    /// Those that are under way.
    pub(crate) searches: Vec<(ReadId, vastmap::Query)>,
    #[cfg(feature = "solid")]
    pub(crate) outlines: crate::outline::Outlines,
    /// Each actor's.
    #[cfg(feature = "solid")]
    pub(crate) paths: bevy::ecs::entity::EntityHashMap<vastmap::PathId>,
    /// Copies of the stage's, to lend out.
    map: Option<Map>,
    error: Option<Error>,
}

/// Nothing is left to wait for, as [`MapStream::is_loaded`] tells. It comes for each source and each new version, after each
/// teleport, and whenever the progress has returned to 1.
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct MapLoaded {
    /// The [`VastMap`](crate::VastMap).
    pub entity: Entity,
}

/// A map did not open, a tile did not load, its canvas refused something, or what is kept does not fit. It is logged too.
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct MapFailed {
    /// The [`VastMap`](crate::VastMap).
    pub entity: Entity,
    /// Why. One that [is passing](Error::is_passing) is tried again.
    pub error: Error,
}

impl MapStream {
    pub(crate) fn new(staged: StagedMap) -> Self {
        Self {
            staged,
            source: None,
            eyes: Vec::new(),
            is_drawn: false,
            depths: Depths::default(),
            searches: Vec::new(),
            #[cfg(feature = "solid")]
            outlines: default(),
            #[cfg(feature = "solid")]
            paths: default(),
            map: None,
            error: None,
        }
    }

    /// The map, once it is open.
    pub fn map(&self) -> Option<&Map> {
        self.map.as_ref()
    }

    /// Why the map could not be opened or shown. It is logged too.
    pub fn error(&self) -> Option<&Error> {
        self.error.as_ref()
    }

    /// Whether the map is open and every camera that sees it has all its tiles.
    pub fn is_sharp(&self) -> bool {
        self.staged.stage.read().is_sharp(self.staged.id)
    }

    /// From 0 to 1: the share of the tiles in view that are loaded or have failed for good. It is 1 if the map cannot be shown.
    pub fn progress(&self) -> f32 {
        self.staged.stage.read().progress(self.staged.id) as f32
    }

    /// Whether nothing is left to wait for, as a loading screen asks. Something may have [failed](MapFailed).
    pub fn is_loaded(&self) -> bool {
        self.staged.stage.read().is_loaded(self.staged.id)
    }

    /// The map pixel, with y down, at a point of the world; once the map is open. With parallax, it is as the camera with
    /// the largest viewport sees it.
    pub fn to_map(&self, world: Vec2) -> Option<Vec2> {
        self.map.as_ref()?;
        self.staged
            .stage
            .read()
            .to_map(self.staged.id, point(world))
            .map(vector)
    }

    /// The reverse of [`to_map`](Self::to_map).
    pub fn to_world(&self, pixel: Vec2) -> Option<Vec2> {
        self.map.as_ref()?;
        self.staged
            .stage
            .read()
            .to_world(self.staged.id, point(pixel))
            .map(vector)
    }

    /// Opens the map again, to look for a patch. What was drawn on its canvas stays.
    pub fn reload(&mut self) {
        self.staged.stage.write().reload(self.staged.id);
    }

    /// [Its memory and its loads](vastmap::Stage::stats_of).
    pub fn stats(&self) -> Stats {
        self.staged.stage.read().stats_of(self.staged.id)
    }

    /// The format of its textures, once it is open.
    pub fn texture_format(&self) -> Option<TextureFormat> {
        self.staged.stage.read().texture_format(self.staged.id)
    }
}

pub(crate) fn announce(
    mut commands: Commands,
    stage: Res<SharedStage>,
    ids: Res<MapIds>,
    mut maps: Query<(&mut MapStream, &GlobalTransform, Option<&mut MapSampler>)>,
) {
    let mut stage = stage.write();
    for (mut stream, place, _) in &mut maps {
        stream.map = stage.map(stream.staged.id).cloned();
        stream.error = stage.error(stream.staged.id).cloned();
        let ends = stage
            .settings(stream.staged.id)
            .is_some_and(|settings| !settings.wrap[1]);
        stream.depths = Depths {
            ground: place.translation().z,
            height: stream
                .map()
                .filter(|_| ends)
                .map(|map| map.pyramid().height().into()),
        };
    }
    for event in stage.take_events() {
        let owner = ids.0.iter().find(|(_, id)| **id == event.map());
        let Some((entity, (mut stream, _, sampler))) =
            owner.and_then(|(entity, _)| Some((*entity, maps.get_mut(*entity).ok()?)))
        else {
            continue;
        };
        let map = event.map();
        let placed = |object| MapObject::new(object, &stage, map);
        match event {
            StageEvent::Entered(_, object) => commands.trigger(ObjectEntered {
                entity,
                object: placed(object),
            }),
            StageEvent::Left(_, object) => commands.trigger(ObjectLeft {
                entity,
                object: placed(object),
            }),
            StageEvent::Found(_, search, objects) => {
                if let Some((_, query)) = stream
                    .searches
                    .extract_if(.., |(id, _)| *id == search)
                    .next()
                {
                    let objects = objects.map(|objects| objects.into_iter().map(placed).collect());
                    commands.trigger(ObjectsFound {
                        entity,
                        query,
                        objects,
                    });
                }
            }
            StageEvent::Loaded(_) => commands.trigger(MapLoaded { entity }),
            StageEvent::Failed(_, error) => {
                error!("{error}");
                commands.trigger(MapFailed { entity, error });
            }
            StageEvent::Warning(_, text) => match &stream.source {
                // A URL may hold a password.
                Some((MapSource::Path(path), _)) if !path.starts_with("http") => {
                    warn!("{path}: {text}")
                }
                _ => warn!("the map of {entity}: {text}"),
            },
            StageEvent::Region(_, read, image) => {
                let asked = sampler.and_then(|mut sampler| {
                    sampler.reads.extract_if(.., |(id, _)| *id == read).next()
                });
                if let Some((_, area)) = asked {
                    commands.trigger(MapRegion {
                        entity,
                        area,
                        image,
                    });
                }
            }
            #[cfg(feature = "solid")]
            event => crate::solid::announce(event, &mut stream, &mut commands),
            #[cfg(not(feature = "solid"))]
            _ => {}
        }
    }
}
