//! Each map's streamer, and opening its source.

use std::collections::HashMap;
use std::thread::JoinHandle;

use bevy::prelude::*;
use vastmap::{Error, ErrorKind, LayerId, Map, Streamer};

use crate::{MapSource, VastMap, assets};

/// The state of a [`VastMap`], which the plugin adds beside it.
#[derive(Component, Debug)]
pub struct MapStream {
    source: Option<MapSource>,
    opening: Option<JoinHandle<vastmap::Result<Map>>>,
    pub(crate) map: Option<Map>,
    pub(crate) error: Option<Error>,
    pub(crate) streamer: Streamer<Handle<Image>>,
    pub(crate) nearest: bool,
    /// For each camera, its layer and the sprites that show it.
    pub(crate) cameras: HashMap<Entity, (LayerId, Vec<Entity>)>,
}

impl MapStream {
    /// The map, once it is open.
    pub fn map(&self) -> Option<&Map> {
        self.map.as_ref()
    }

    /// Why the map could not be opened or shown. It is logged too.
    pub fn error(&self) -> Option<&Error> {
        self.error.as_ref()
    }

    /// Whether the map is open and every camera that sees it has all its tiles, as a loading screen asks.
    pub fn is_sharp(&self) -> bool {
        self.opening.is_none()
            && !self.cameras.is_empty()
            && self
                .cameras
                .values()
                .all(|(layer, _)| self.streamer.status(*layer).sharp)
    }

    /// The streamer's layer for a camera.
    pub fn layer(&self, camera: Entity) -> Option<LayerId> {
        self.cameras.get(&camera).map(|(layer, _)| *layer)
    }

    /// The streamer, for its stats and events.
    pub fn streamer(&self) -> &Streamer<Handle<Image>> {
        &self.streamer
    }

    /// The streamer, to [preload](Streamer::preload) a view or [trim](Streamer::trim) the cache.
    pub fn streamer_mut(&mut self) -> &mut Streamer<Handle<Image>> {
        &mut self.streamer
    }

    /// Keeps an error, and logs it unless it is the last one again.
    pub(crate) fn report(&mut self, error: Error) {
        if self
            .error
            .as_ref()
            .is_none_or(|last| last.to_string() != error.to_string())
        {
            error!("{error}");
        }
        self.error = Some(error);
    }

    fn follow(&mut self, source: &MapSource, server: &AssetServer) -> vastmap::Result<()> {
        if self.source.as_ref() != Some(source) {
            (self.source, self.opening, self.error) = (Some(source.clone()), None, None);
            match source.clone() {
                MapSource::Map(map) => self.show(map)?,
                MapSource::Path(path) => {
                    // A thread of its own: opening waits on I/O, and Bevy's pools may have no threads at all.
                    let server = server.clone();
                    self.opening = Some(
                        std::thread::Builder::new().spawn(move || assets::open(server, &path))?,
                    );
                }
            }
        }
        match self
            .opening
            .take_if(|thread| thread.is_finished())
            .map(JoinHandle::join)
        {
            Some(opened) => self.show(opened.unwrap_or_else(|_| {
                Err(Error::new(ErrorKind::Corrupt, "opening the map panicked"))
            })?),
            None => Ok(()),
        }
    }

    fn show(&mut self, map: Map) -> vastmap::Result<()> {
        if let Some((layer, _)) = self.cameras.values().next() {
            self.streamer.reload(*layer, &map)?;
        }
        self.map = Some(map);
        Ok(())
    }
}

pub(crate) fn open(
    mut commands: Commands,
    server: Res<AssetServer>,
    mut maps: Query<(Entity, Option<&VastMap>, Option<&mut MapStream>), AnyMap>,
) {
    for (entity, map, stream) in &mut maps {
        match (map, stream) {
            (Some(map), Some(mut stream)) => stream
                .follow(&map.source, &server)
                .unwrap_or_else(|error| stream.report(error)),
            (Some(_), None) => {
                let (streamer, cameras) = Default::default();
                let stream = MapStream {
                    source: None,
                    opening: None,
                    map: None,
                    error: None,
                    streamer,
                    nearest: false,
                    cameras,
                };
                commands.entity(entity).try_insert(stream);
            }
            (None, stream) => {
                let sprites = stream
                    .iter()
                    .flat_map(|stream| stream.cameras.values())
                    .flat_map(|(_, sprites)| sprites);
                sprites.for_each(|&sprite| commands.entity(sprite).try_despawn());
                commands.entity(entity).try_remove::<MapStream>();
            }
        }
    }
}

type AnyMap = Or<(With<VastMap>, With<MapStream>)>;
