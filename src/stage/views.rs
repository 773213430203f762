//! Turns cameras and preloads into the streamer's layers.

use litemap::LiteMap;

use super::affine::Affine;
use super::camera::{Camera, CameraId};
use super::events::StageEvent;
use super::node::{Cameras, Node, main_camera, news_of};
use super::settings::MapSettings;
use super::{MapId, Stage};
use crate::load::Style;
use crate::stream::{LayerId, Quad, Streamer};
use vastmap_core::base::chunk::LEVELS;
use vastmap_core::base::error::{Error, Result};
use vastmap_core::base::text;
use vastmap_core::codec::TextureFormat;
use vastmap_core::grid::View;
use vastmap_map::Map;

/// A camera has teleported if, in one update, it has moved by this part of its viewport's shorter side or zoomed by this factor.
const JUMP_SHARE: f64 = 0.25;
const JUMP_ZOOM: f64 = 2.0;

/// Names a [preload](Stage::preload).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PreloadId(pub u64);

pub(super) struct Preload {
    /// `None` is every map.
    pub(super) map: Option<MapId>,
    pub(super) point: [f64; 2],
}

/// One map's layers.
#[derive(Default)]
pub(super) struct Views {
    pub(super) shown: Option<Shown>,
    pub(super) sights: LiteMap<CameraId, Sight>,
    /// Each with the point that it was aimed at.
    pub(super) pins: LiteMap<PreloadId, (LayerId, [f64; 2])>,
    /// Whether a camera has teleported since the last update.
    pub(super) has_jumped: bool,
}

/// What the streamer has of a map.
pub(super) struct Shown {
    pub(super) look: Look,
    /// The picture in its texture format.
    pub(super) map: Map,
    /// It has no view, and keeps the tiles while no camera does.
    pub(super) keeper: LayerId,
}

/// Maps with the same one share their tiles.
#[derive(Clone, PartialEq)]
pub(super) struct Look {
    pub(super) picture: Map,
    pub(super) format: TextureFormat,
    pub(super) style: Style,
}

/// One camera on one map.
pub(super) struct Sight {
    pub(super) layer: LayerId,
    /// Before it is cropped.
    pub(super) view: View,
    /// From the map's pixels.
    pub(super) to_local: Affine,
    pub(super) to_world: Affine,
    pub(super) to_screen: Affine,
}

impl Views {
    pub(super) fn clear<T>(&mut self, streamer: &mut Streamer<T>) {
        let old = std::mem::take(self);
        let sights = old.sights.values().map(|sight| sight.layer);
        let pins = old.pins.values().map(|(layer, _)| *layer);
        for layer in sights
            .chain(pins)
            .chain(old.shown.map(|shown| shown.keeper))
        {
            streamer.remove(layer);
        }
    }

    fn aim_cameras<T>(
        &mut self,
        cameras: &Cameras,
        settings: &MapSettings,
        streamer: &mut Streamer<T>,
    ) -> Result<()> {
        let Some(shown) = &self.shown else {
            return Ok(());
        };
        self.sights.retain(|id, sight| {
            let stays = cameras.contains_key(id);
            if !stays {
                streamer.remove(sight.layer);
            }
            stays
        });
        for (id, camera) in cameras {
            let old = self.sights.get(id);
            let layer = match old {
                Some(sight) => sight.layer,
                None => streamer.add_styled(&shown.map, shown.look.style)?,
            };
            let sight = Sight::new(layer, camera, settings, &shown.map);
            self.has_jumped |= old.is_none_or(|old| is_jump(&old.view, &sight.view));
            sight.apply_to(sight.layer, settings, streamer);
            self.sights.insert(*id, sight);
        }
        Ok(())
    }

    fn aim_preloads<'a, T>(
        &mut self,
        preloads: impl Iterator<Item = (&'a PreloadId, &'a Preload)>,
        camera: Option<&Camera>,
        settings: &MapSettings,
        streamer: &mut Streamer<T>,
    ) {
        let Some(shown) = &self.shown else {
            return;
        };
        // Without a camera there is nothing to see there, and so nothing to wait for.
        let camera = camera
            .copied()
            .unwrap_or(Camera::new(Affine::IDENTITY.0, [0; 2]));
        for (id, preload) in preloads {
            let mut sight = Sight::new(
                shown.keeper,
                &camera.moved_to(preload.point),
                settings,
                &shown.map,
            );
            sight.layer = match self.pins.get(id) {
                Some((layer, _)) => *layer,
                None => streamer.preload(shown.keeper, sight.view),
            };
            sight.apply_to(sight.layer, settings, streamer);
            self.pins.insert(*id, (sight.layer, preload.point));
        }
    }
}

impl Sight {
    pub(super) fn new(layer: LayerId, camera: &Camera, settings: &MapSettings, map: &Map) -> Self {
        let to_world = settings.placement(map.pyramid().size(), Some(camera));
        let to_screen = to_world.then(camera.to_screen);
        Self {
            layer,
            view: View::from_matrix(to_screen.0, camera.viewport),
            to_local: settings.local_placement(map.pyramid().size(), camera),
            to_world,
            to_screen,
        }
    }

    /// Crops a quad, and places it on the screen.
    pub(super) fn finish<'a, T>(
        &self,
        quad: Quad<'a, T>,
        settings: &MapSettings,
    ) -> Option<Quad<'a, T>> {
        let quad = settings.framing.crop_quad(quad)?;
        let screen = quad
            .world
            .corners()
            .map(|corner| self.to_screen.apply(corner).map(|at| at as f32));
        Some(Quad { screen, ..quad })
    }

    /// Makes a layer see what it sees.
    pub(super) fn apply_to<T>(
        &self,
        layer: LayerId,
        settings: &MapSettings,
        streamer: &mut Streamer<T>,
    ) {
        // A view with a NaN in it would differ from itself on every frame.
        let view = if self.view.is_usable() {
            settings.framing.crop_view(self.view)
        } else {
            View::new([0.0; 2], 1.0, [0; 2])
        };
        streamer.set_view(layer, view);
        streamer.set_wrap(layer, settings.wrap);
        streamer.set_level_bias(layer, settings.level_bias);
    }
}

pub(super) fn is_jump(from: &View, to: &View) -> bool {
    let [dx, dy] = [0, 1].map(|axis| to.center()[axis] - from.center()[axis]);
    let shorter_side = f64::from(to.viewport()[0].min(to.viewport()[1]));
    let zoom = to.zoom() / from.zoom();
    dx.hypot(dy) * to.zoom() > JUMP_SHARE * shorter_side || zoom.max(1.0 / zoom) >= JUMP_ZOOM
}

impl<T> Stage<T> {
    /// Sets what a camera sees, from the next update on. It sees every map that has no [cameras of its own](Self::set_cameras_of).
    pub fn set_camera(&mut self, id: CameraId, camera: Camera) {
        if !camera.sees_anything() {
            return self.remove_camera(id);
        }
        self.is_dirty |= self.cameras.insert(id, camera) != Some(camera);
    }

    /// Removes a camera.
    pub fn remove_camera(&mut self, id: CameraId) {
        self.is_dirty |= self.cameras.remove(&id).is_some();
    }

    /// Makes a map be seen by just these cameras, in place of the stage's. With none, it is a mask that is only sampled, or a
    /// level that is not shown yet.
    pub fn set_cameras_of(
        &mut self,
        id: MapId,
        cameras: impl IntoIterator<Item = (CameraId, Camera)>,
    ) {
        if let Some(node) = self.nodes.get_mut(&id) {
            let cameras = Some(
                cameras
                    .into_iter()
                    .filter(|(_, camera)| camera.sees_anything())
                    .collect(),
            );
            self.is_dirty |= node.own_cameras != cameras;
            node.own_cameras = cameras;
        }
    }

    /// Makes a map's quads follow cameras that were set after the last update, from the tiles that there are. It is for an engine
    /// that knows a camera only as it draws each map, and loads and releases nothing.
    pub fn catch_up(&mut self, id: MapId) {
        self.aim(id);
        for sight in self
            .nodes
            .get(&id)
            .iter()
            .flat_map(|node| node.views.sights.values())
        {
            self.streamer.catch_up(sight.layer);
        }
        LEVELS.run(|| self.catch_up_level(id));
    }

    /// Keeps loaded what a map's main camera, the one with the largest viewport, would see from a point of the world. With `None` it
    /// is for every map that has a camera. It takes the room that the cameras leave.
    ///
    /// For a map that is named and has no camera, [its stand-in](Self::set_stand_in) or the stage's main camera does.
    pub fn preload(&mut self, map: Option<MapId>, point: [f64; 2]) -> PreloadId {
        let id = PreloadId(self.new_id());
        self.preloads.insert(id, Preload { map, point });
        self.is_dirty = true;
        id
    }

    /// Sets the camera that a map's own preloads go by while no camera sees it.
    pub fn set_stand_in(&mut self, id: MapId, camera: Camera) {
        if let Some(node) = self.nodes.get_mut(&id) {
            self.is_dirty |= node.stand_in.replace(camera) != Some(camera);
        }
    }

    /// Moves a preload.
    pub fn move_preload(&mut self, id: PreloadId, point: [f64; 2]) {
        if let Some(preload) = self.preloads.get_mut(&id) {
            self.is_dirty |= std::mem::replace(&mut preload.point, point) != point;
        }
    }

    /// Lets a preload's tiles go.
    pub fn remove_preload(&mut self, id: PreloadId) {
        self.preloads.remove(&id);
        for (_, node) in &mut self.nodes {
            if let Some((layer, _)) = node.views.pins.remove(&id) {
                self.streamer.remove(layer);
            }
        }
    }

    /// Brings a map's layers in line with its settings, its cameras and the preloads.
    pub(super) fn aim(&mut self, id: MapId) {
        let outcome = self.show(id).and_then(|()| self.aim_layers(id));
        if let Some(node) = self.nodes.get_mut(&id) {
            if outcome.is_err() {
                node.views.clear(&mut self.streamer);
            }
            let failure = news_of(&mut node.told.showing_error, outcome.as_ref().err());
            self.pending
                .extend(failure.map(|error| StageEvent::Failed(id, error)));
        }
        LEVELS.run(|| self.aim_level(id));
    }

    fn aim_layers(&mut self, id: MapId) -> Result<()> {
        let Some(Node {
            views,
            settings,
            own_cameras,
            stand_in,
            ..
        }) = self.nodes.get_mut(&id)
        else {
            return Ok(());
        };
        let cameras = own_cameras.as_ref().unwrap_or(&self.cameras);
        views.aim_cameras(cameras, settings, &mut self.streamer)?;
        let for_all = self
            .preloads
            .iter()
            .filter(|(_, preload)| preload.map.is_none());
        views.aim_preloads(for_all, main_camera(cameras), settings, &mut self.streamer);
        let its_own = self
            .preloads
            .iter()
            .filter(|(_, preload)| preload.map == Some(id));
        let camera = main_camera(cameras)
            .or(stand_in.as_ref())
            .or(main_camera(&self.cameras));
        views.aim_preloads(its_own, camera, settings, &mut self.streamer);
        Ok(())
    }

    /// Gives the streamer a map's picture, if that or its look has changed.
    fn show(&mut self, id: MapId) -> Result<()> {
        let Some((node, look)) = self
            .nodes
            .get(&id)
            .and_then(|node| Some((node, self.look_of(node)?)))
        else {
            return Ok(());
        };
        let old = node.views.shown.as_ref();
        if let Some(shown) = old.filter(|shown| shown.look == look) {
            return check_cap(&shown.map, node.settings.budget);
        }
        let twin = self.nodes.values().find_map(|other| {
            other
                .views
                .shown
                .as_ref()
                .filter(|shown| shown.look == look)
        });
        let has_twin = twin.is_some();
        let map = twin.map_or_else(
            || in_format(&look.picture, look.format),
            |twin| twin.map.clone(),
        );
        check_cap(&map, node.settings.budget)?;

        // Reloading keeps the old tiles on screen meanwhile. It takes every layer of them along, so all their maps must want it.
        let sharers = || {
            self.nodes.values().filter(|other| {
                other.views.shown.as_ref().map(|it| &it.look) == old.map(|it| &it.look)
            })
        };
        let can_reload =
            !has_twin && sharers().all(|other| self.look_of(other).as_ref() == Some(&look));
        match old
            .filter(|_| can_reload)
            .map(|old| (old.keeper, old.look.clone()))
        {
            Some((keeper, old_look)) => {
                self.streamer.reload_styled(keeper, &map, look.style)?;
                let all = self
                    .nodes
                    .iter_mut()
                    .filter_map(|(_, other)| other.views.shown.as_mut());
                for shown in all.filter(|shown| shown.look == old_look) {
                    shown.look = look.clone();
                    shown.map = map.clone();
                }
            }
            None => {
                let keeper = self.streamer.add_styled(&map, look.style)?;
                if let Some(node) = self.nodes.get_mut(&id) {
                    node.views.clear(&mut self.streamer);
                    node.views.shown = Some(Shown { look, map, keeper });
                }
            }
        }
        Ok(())
    }

    fn look_of(&self, node: &Node) -> Option<Look> {
        let picture = node.picture()?;
        let sliced = Style::of(&picture, self.streamer.alpha());
        Some(Look {
            picture,
            format: node.settings.format,
            style: Style {
                filter: node.settings.filter.unwrap_or(sliced.filter),
                device: node.settings.device,
                ..sliced
            },
        })
    }
}

#[cfg_attr(
    not(feature = "compress"),
    expect(unused_variables, reason = "there is only RGBA")
)]
pub(super) fn in_format(map: &Map, format: TextureFormat) -> Map {
    #[cfg(feature = "compress")]
    if format != TextureFormat::Rgba {
        return map.compressed(format);
    }
    map.clone()
}

fn check_cap(map: &Map, cap: Option<u64>) -> Result<()> {
    let least = map.texture_bytes() + map.load_bytes();
    match cap {
        Some(cap) if cap < least => Err(Error::limit(format!(
            "a budget of {} cannot hold this map's top tile and one load; raise it to at least {} ({least} bytes)",
            text::bytes(cap),
            text::bytes(least),
        ))),
        _ => Ok(()),
    }
}
