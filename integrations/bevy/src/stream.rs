//! Each map's state, and what a game hears of it.

use std::collections::HashMap;

use bevy::prelude::*;
use vastmap::{Alpha, Error, ErrorKind, Filter, LayerId, Map, Streamer, TextureFormat};

use crate::assets::AssetRoot;
use crate::lens::Lens;
use crate::place::Place;
use crate::source::Opener;
use crate::{MapCanvas, VastMap};

/// The state of a [`VastMap`], which the plugin adds beside it.
#[derive(Component, Debug)]
pub struct MapStream {
    opener: Opener,
    pub(crate) map: Option<Map>,
    pub(crate) shown: Option<Shown>,
    error: Option<Error>,
    pub(crate) streamer: Streamer<Handle<Image>>,
    pub(crate) nearest: bool,
    pub(crate) cameras: HashMap<Entity, Sight>,
    /// Whether a camera watches whose size is not known yet.
    pub(crate) awaits_camera: bool,
    /// Keeps the tiles while no camera does.
    pub(crate) keeper: Option<LayerId>,
    pub(crate) preloads: HashMap<Entity, LayerId>,
    pub(crate) place: Option<Place>,
    /// Whether a material has drawn it in this frame.
    pub(crate) is_drawn: bool,
    is_announced: bool,
    is_patch_announced: bool,
    unheard: Vec<Error>,
}

/// What the streamer has.
#[derive(Debug)]
pub(crate) struct Shown {
    /// The map or its canvas.
    pub(crate) plain: Map,
    pub(crate) format: TextureFormat,
    pub(crate) compressed: Map,
}

/// What one camera sees.
#[derive(Debug)]
pub(crate) struct Sight {
    pub(crate) layer: LayerId,
    pub(crate) lens: Lens,
}

/// A map's loading has ended, as [`MapStream::is_loaded`] tells. It comes once for each source and each new slice.
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct MapLoaded {
    /// The [`VastMap`].
    pub entity: Entity,
}

/// A map did not open, or one of its tiles did not load. It is logged too.
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct MapFailed {
    /// The [`VastMap`].
    pub entity: Entity,
    /// Why. One that [is passing](Error::is_passing) is tried again. [`Replaced`](ErrorKind::Replaced) means that the map has been
    /// patched: [reload](MapStream::reload) it when the game is ready.
    pub error: Error,
}

impl MapStream {
    fn new(options: &VastMap) -> Self {
        Self {
            opener: Opener::new(options.source.clone()),
            map: None,
            shown: None,
            error: None,
            streamer: Streamer::builder().alpha(Alpha::Spread).build(),
            nearest: options.nearest,
            cameras: HashMap::new(),
            awaits_camera: true,
            keeper: None,
            preloads: HashMap::new(),
            place: None,
            is_drawn: false,
            is_announced: false,
            is_patch_announced: false,
            unheard: Vec::new(),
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
        let mut sights = self.cameras.values();
        !self.opener.is_busy()
            && sights.len() > 0
            && sights.all(|sight| self.streamer.status(sight.layer).sharp)
    }

    /// From 0 to 1: the share of the tiles in view that are loaded or have failed for good. It is 1 if the map cannot be shown.
    pub fn progress(&self) -> f32 {
        if self.opener.is_busy() || (self.awaits_camera && self.error.is_none()) {
            return 0.0;
        }
        let shares = self
            .cameras
            .values()
            .map(|sight| self.progress_of(sight.layer));
        shares.fold(1.0, f32::min)
    }

    /// Whether nothing is left to wait for, as a loading screen asks. Something may have [failed](MapFailed).
    pub fn is_loaded(&self) -> bool {
        self.progress() == 1.0
    }

    /// The map pixel, with y down, at a point of the world; once the map is open. With parallax, it is as the camera with
    /// the largest viewport sees it.
    pub fn to_map(&self, world: Vec2) -> Option<Vec2> {
        Some(self.place?.to_map(world).as_vec2())
    }

    /// The reverse of [`to_map`](Self::to_map).
    pub fn to_world(&self, pixel: Vec2) -> Option<Vec2> {
        Some(self.place?.to_world(pixel.as_dvec2()))
    }

    /// Opens the map again, to take up a patch. What was drawn on its canvas stays.
    pub fn reload(&mut self) {
        self.opener.again();
    }

    /// The streamer's layer for a camera.
    pub fn layer(&self, camera: Entity) -> Option<LayerId> {
        self.cameras.get(&camera).map(|sight| sight.layer)
    }

    /// The streamer, for its stats and events.
    pub fn streamer(&self) -> &Streamer<Handle<Image>> {
        &self.streamer
    }

    /// The streamer, to [preload](Streamer::preload) a view or [trim](Streamer::trim) the cache.
    pub fn streamer_mut(&mut self) -> &mut Streamer<Handle<Image>> {
        &mut self.streamer
    }

    /// What the budget has no room for is not waited for.
    pub(crate) fn progress_of(&self, layer: LayerId) -> f32 {
        let is_idle = self
            .streamer
            .next_update()
            .is_none_or(|pause| !pause.is_zero());
        if is_idle && self.streamer.stats().failed == 0 {
            return 1.0;
        }
        self.streamer.status(layer).progress as f32
    }

    /// Keeps an error, and tells of it unless it is the last one again.
    pub(crate) fn report(&mut self, error: Error) {
        if self
            .error
            .as_ref()
            .is_none_or(|last| last.to_string() != error.to_string())
        {
            self.unheard.push(error.clone());
        }
        self.error = Some(error);
    }

    /// Once for each version, unless hot reloading is about to take it up.
    fn news_of_patch(&mut self) -> Option<Error> {
        let is_replaced =
            self.map.as_ref().is_some_and(Map::is_replaced) && !self.opener.is_watching();
        if !is_replaced || std::mem::replace(&mut self.is_patch_announced, true) {
            return None;
        }
        let source = &self.opener.source;
        let message =
            format!("{source:?}: the map was replaced while it was open; call MapStream::reload");
        Some(Error::new(ErrorKind::Replaced, message))
    }

    fn follow(&mut self, options: &VastMap, server: &AssetServer, root: &AssetRoot) {
        if self.opener.source != options.source {
            self.opener = Opener::new(options.source.clone());
            self.error = None;
            self.is_announced = false;
        }
        self.opener.watch(options.hot_reload, root);
        let map = match self.opener.poll(server, root) {
            Some(Ok(map)) => map,
            Some(Err(error)) => return self.report(error),
            None => return,
        };
        map.warnings().iter().for_each(|warning| warn!("{warning}"));
        if map.pyramid().gutter() == 0 && !options.nearest && map.filter() == Some(Filter::Linear) {
            warn!(
                "{:?} has no gutter, so it shows seams when it is zoomed; slice it again, which adds one",
                options.source
            );
        }
        self.error = None;
        self.is_announced = false;
        self.is_patch_announced = false;
        self.map = Some(map);
    }
}

type Parts<'a> = (
    Entity,
    Option<&'a VastMap>,
    Option<&'a mut MapStream>,
    Option<&'a mut MapCanvas>,
);
type AnyMap = Or<(With<VastMap>, With<MapStream>)>;

pub(crate) fn open(
    mut commands: Commands,
    server: Res<AssetServer>,
    root: Res<AssetRoot>,
    mut maps: Query<Parts<'_>, AnyMap>,
) {
    for (entity, options, stream, canvas) in &mut maps {
        let Some(options) = options else {
            commands.entity(entity).try_remove::<MapStream>();
            continue;
        };
        let Some(mut stream) = stream else {
            commands.entity(entity).try_insert(MapStream::new(options));
            continue;
        };
        stream.follow(options, &server, &root);
        if let Some((mut canvas, map)) = canvas.zip(stream.map.clone()) {
            canvas.follow(&map, &options.source);
        }
    }
}

pub(crate) fn announce(
    mut commands: Commands,
    mut maps: Query<(Entity, &mut MapStream, Option<&mut MapCanvas>)>,
) {
    for (entity, mut stream, canvas) in &mut maps {
        let mut errors = std::mem::take(&mut stream.unheard);
        errors.extend(canvas.and_then(|mut canvas| canvas.unheard.take()));
        errors.extend(stream.news_of_patch());
        errors.extend(
            stream
                .streamer
                .events()
                .iter()
                .filter_map(|event| match event {
                    vastmap::Event::Failed { error, .. } if error.kind() != ErrorKind::Replaced => {
                        Some(error.clone())
                    }
                    _ => None,
                }),
        );
        for error in errors {
            error!("{error}");
            commands.trigger(MapFailed { entity, error });
        }
        if !stream.is_announced && stream.is_loaded() {
            stream.is_announced = true;
            commands.trigger(MapLoaded { entity });
        }
    }
}
