//! Which props each camera draws, and which sheets that takes.
//!
//! A camera draws single props from sheets of level 0 or 1. It draws the far tiles instead when it is zoomed out further, when the
//! sheets do not fit the budget, and after a teleport until its props are there.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::changes::Changes;
use super::grids::{Grids, Plane};
use super::{Scene, Viewer, ViewerId};
use crate::load::{FeedId, Style, Urgency};
use crate::stage::camera::CameraId;
use crate::stage::node::news_of;
use crate::stage::pages::PageCache;
use crate::stage::settings::MapSettings;
use crate::stage::views::{Views, in_format, is_jump};
use crate::stream::{Demand, LayerId, Streamer};
use vastmap_core::base::error::{Error, Result};
use vastmap_core::codec::TextureFormat;
use vastmap_core::grid::{Rect, TileId, View};
use vastmap_map::parts::cells::Reach;
use vastmap_map::parts::props::FAR_LEVEL;
use vastmap_map::parts::table::Kind;
use vastmap_map::parts::{Page, Removed};
use vastmap_map::{Map, Prop};

/// A camera's props are listed for this many screen pixels around it, so that the list lasts for some frames.
const SLACK: f64 = 64.0;
/// A finer level that did not fit is taken again when it needs no more than this part of the room.
const RETURN_SHARE: f64 = 0.75;

pub(super) struct Props {
    reach: Reach,
    sheets: Map,
    far: Option<Map>,
    layers: Option<Layers>,
    error: Option<Error>,
    pub(super) sights: BTreeMap<ViewerId, Sight>,
    /// What the required sheets take.
    bytes: u64,
    /// Kept between updates for their memory.
    wanted: FxHashMap<TileId, Demand>,
    demands: Vec<Demand>,
}

/// What the streamer has of them.
struct Layers {
    look: (TextureFormat, Style),
    sheets: LayerId,
    sheet_feed: FeedId,
    /// The far levels in their texture format, and the layer that keeps their top tile.
    far: Option<(Map, LayerId)>,
    cameras: BTreeMap<CameraId, LayerId>,
}

/// One camera's or preload's.
pub(super) struct Sight {
    pub(super) view: View,
    /// That of the sheets, or [`FAR_LEVEL`].
    pub(super) level: u8,
    /// Whether the budget made that coarser.
    is_coarsened: bool,
    /// Whether it draws the far tiles, also as stand-ins.
    pub(super) is_far: bool,
    /// From the bottom up.
    pub(super) placed: Vec<Placed>,
    /// The sheets that those need.
    needed: Vec<TileId>,
    /// The share of its pages that need no more waiting for.
    pages_share: f64,
    listed: Option<Listing>,
}

/// What a list of props holds for.
#[derive(Clone, Copy)]
struct Listing {
    area: Rect,
    asked_level: u8,
    versions: [u64; 2],
    room: u64,
    plane: Plane,
}

pub(super) struct Placed {
    page: Arc<Page>,
    index: usize,
    /// Where its repeat of the map lies.
    pub(super) shift: [f64; 2],
    pub(super) depth: f64,
    is_flat: bool,
}

impl Placed {
    pub(super) fn prop(&self) -> &Prop {
        &self.page.props[self.index]
    }

    fn new(page: &Arc<Page>, index: usize, shift: [f64; 2]) -> Self {
        let prop = &page.props[index];
        Self {
            page: page.clone(),
            index,
            shift,
            depth: prop.depth() + if prop.is_flat { 0.0 } else { shift[1] },
            is_flat: prop.is_flat,
        }
    }
}

impl Props {
    pub(super) fn new(map: &Map, removed: &Removed) -> Self {
        Self {
            reach: map
                .prop_facts()
                .map(|facts| facts.reach.clone())
                .unwrap_or_default(),
            sheets: map.sheets_part(),
            far: map.far_part(removed),
            layers: None,
            error: None,
            sights: BTreeMap::new(),
            bytes: 0,
            wanted: FxHashMap::default(),
            demands: Vec::new(),
        }
    }

    pub(super) fn far_map(&self) -> Option<&Map> {
        self.far.as_ref()
    }

    pub(super) fn sheet_feed(&self) -> Option<FeedId> {
        Some(self.layers.as_ref()?.sheet_feed)
    }

    pub(super) fn far_layer(&self, camera: CameraId) -> Option<LayerId> {
        self.layers.as_ref()?.cameras.get(&camera).copied()
    }

    pub(super) fn keepers(&self) -> impl Iterator<Item = LayerId> {
        let layers = self.layers.iter();
        layers
            .flat_map(|layers| {
                [
                    Some(layers.sheets),
                    layers.far.as_ref().map(|(_, keeper)| *keeper),
                ]
            })
            .flatten()
    }

    pub(super) fn clear<T>(&mut self, streamer: &mut Streamer<T>) {
        self.keepers().for_each(|layer| streamer.remove(layer));
        for layer in self
            .layers
            .take()
            .into_iter()
            .flat_map(|layers| layers.cameras.into_values())
        {
            streamer.remove(layer);
        }
        self.sights.clear();
    }

    /// Returns why they cannot be shown, if that is news.
    pub(super) fn aim<T>(
        &mut self,
        views: &Views,
        settings: &MapSettings,
        streamer: &mut Streamer<T>,
    ) -> Option<Error> {
        let look = views
            .shown
            .as_ref()
            .map(|shown| (shown.look.format, shown.look.style));
        if self.layers.as_ref().map(|layers| layers.look) != look {
            self.clear(streamer);
        }
        let outcome = look.map_or(Ok(()), |look| {
            self.add_layers(look, streamer)
                .and_then(|()| self.aim_far(views, settings, streamer))
        });
        news_of(&mut self.error, outcome.as_ref().err())
    }

    fn add_layers<T>(
        &mut self,
        look: (TextureFormat, Style),
        streamer: &mut Streamer<T>,
    ) -> Result<()> {
        let (format, style) = look;
        let layers = match &mut self.layers {
            Some(layers) => layers,
            none => {
                let sheets = streamer.add_styled(&self.sheets, style)?;
                let sheet_feed = streamer.feed_of(sheets).expect("it was just added");
                none.insert(Layers {
                    look,
                    sheets,
                    sheet_feed,
                    far: None,
                    cameras: BTreeMap::new(),
                })
            }
        };
        if let Some(far) = self.far.as_ref().filter(|_| layers.far.is_none()) {
            let far = in_format(far, format);
            let keeper = streamer.add_styled(&far, style)?;
            layers.far = Some((far, keeper));
        }
        Ok(())
    }

    fn aim_far<T>(
        &mut self,
        views: &Views,
        settings: &MapSettings,
        streamer: &mut Streamer<T>,
    ) -> Result<()> {
        let Some(Layers {
            far: Some((far, _)),
            cameras,
            look,
            ..
        }) = &mut self.layers
        else {
            return Ok(());
        };
        for (_, layer) in cameras.extract_if(.., |id, _| !views.sights.contains_key(id)) {
            streamer.remove(layer);
        }
        for (id, ground) in &views.sights {
            let layer = match cameras.get(id) {
                Some(layer) => *layer,
                None => *cameras
                    .entry(*id)
                    .or_insert(streamer.add_styled(far, look.1)?),
            };
            let own = self.sights.get(&ViewerId::Camera(*id));
            // From one level before they take over, so that they are there by then.
            let is_wanted = own.is_none_or(|own| {
                own.is_far || own.is_coarsened || is_jump(&own.view, &ground.view)
            }) || asked_level(ground.view, settings.level_bias) + 1 >= FAR_LEVEL;
            if is_wanted {
                ground.apply_to(layer, settings, streamer);
            } else {
                streamer.set_view(layer, View::new([0.0; 2], 1.0, [0; 2]));
            }
        }
        Ok(())
    }

    /// Returns how much of `room` it takes.
    pub(super) fn update<T>(
        &mut self,
        scene: Scene<'_>,
        room: u64,
        pages: &mut PageCache,
        changes: &mut Changes,
        streamer: &mut Streamer<T>,
    ) -> u64 {
        let Scene { viewers, plane, .. } = scene;
        let Some((keeper, feed)) = self
            .layers
            .as_ref()
            .map(|layers| (layers.sheets, layers.sheet_feed))
        else {
            return 0;
        };
        let count = self.sights.len();
        self.sights
            .retain(|id, _| viewers.iter().any(|viewer| viewer.id == *id));
        let mut has_changed = self.sights.len() != count;
        let cameras = viewers
            .iter()
            .filter(|viewer| matches!(viewer.id, ViewerId::Camera(_)))
            .count();
        let sheets_each = room / self.sheets.texture_bytes() / cameras.max(1) as u64;
        for viewer in viewers {
            has_changed |= self.list(viewer, scene, Some(sheets_each), pages, changes);
            let Some(sight) = self.sights.get_mut(&viewer.id) else {
                continue;
            };
            let is_near = sight
                .listed
                .is_some_and(|listed| listed.asked_level < FAR_LEVEL);
            let areas = [sight.view.bounds(), viewer.outlook.wide];
            sight.pages_share = if is_near {
                grids(&self.reach, plane).want(viewer, areas, 0.0, pages)
            } else {
                1.0
            };
            sight.is_far = self.far.is_some()
                && (sight.level == FAR_LEVEL
                    || (sight.is_far && sight.share(feed, streamer, true) < 1.0));
        }
        if has_changed {
            self.demand(viewers, plane, pages);
            self.bytes = self
                .demands
                .iter()
                .filter(|demand| demand.is_required)
                .count() as u64
                * self.sheets.texture_bytes();
            streamer.swap_demands(keeper, &mut self.demands);
        }
        self.bytes.min(room)
    }

    pub(super) fn catch_up<T>(
        &mut self,
        scene: Scene<'_>,
        pages: &PageCache,
        changes: &mut Changes,
        streamer: &mut Streamer<T>,
    ) {
        if self.layers.is_none() {
            return;
        }
        for viewer in scene.viewers {
            let is_new = self.list(viewer, scene, None, pages, changes);
            let Some(sight) = self.sights.get_mut(&viewer.id) else {
                continue;
            };
            sight.is_far |= sight.level == FAR_LEVEL;
            if is_new {
                // The next update lists them again, and asks for their sheets.
                sight.listed = sight.listed.map(|listed| Listing {
                    versions: [u64::MAX; 2],
                    ..listed
                });
            }
        }
        self.layers
            .iter()
            .flat_map(|layers| layers.cameras.values())
            .for_each(|layer| streamer.catch_up(*layer));
    }

    /// Lists a viewer's props, unless its list still holds. Returns whether it did. Without a `room`, in sheets, it has that of before.
    fn list(
        &mut self,
        viewer: &Viewer,
        scene: Scene<'_>,
        room: Option<u64>,
        pages: &PageCache,
        changes: &mut Changes,
    ) -> bool {
        let (view, plane) = (viewer.outlook.view, scene.plane);
        let coarsest = if self.far.is_some() {
            FAR_LEVEL
        } else {
            FAR_LEVEL - 1
        };
        let sight = self
            .sights
            .entry(viewer.id)
            .or_insert_with(|| Sight::new(view, self.far.is_some()));
        // A zoom keeps the props that it has, and a teleport has none.
        let has_teleported = !sight.view.bounds().overlaps(&view.bounds());
        sight.is_far |= has_teleported && self.far.is_some();
        sight.view = view;
        let seen = view.bounds();
        let listing = Listing {
            area: seen.grown(SLACK / view.zoom()),
            asked_level: asked_level(view, scene.settings.level_bias).min(coarsest),
            versions: [pages.version, changes.version],
            room: room
                .or(sight.listed.map(|listed| listed.room))
                .unwrap_or(u64::MAX),
            plane,
        };
        if sight
            .listed
            .is_some_and(|listed| listed.holds_for(&listing, seen))
        {
            return false;
        }
        sight.listed = Some(listing);
        sight.placed.clear();
        if listing.asked_level < FAR_LEVEL {
            for_each_in(
                grids(&self.reach, plane),
                listing.area,
                pages,
                |page, index, shift| {
                    if !changes.is_removed(&page.props[index], self.far.as_ref()) {
                        sight.placed.push(Placed::new(page, index, shift));
                    }
                },
            );
        }
        sight.placed.sort_unstable_by(|a, b| {
            b.is_flat
                .cmp(&a.is_flat)
                .then(a.depth.total_cmp(&b.depth))
                .then_with(|| a.prop().id.cmp(&b.prop().id))
        });
        sight.choose_level(listing, coarsest);
        true
    }

    /// Gathers the sheets that the viewers need and are about to.
    fn demand(&mut self, viewers: &[Viewer], plane: Plane, pages: &PageCache) {
        self.wanted.clear();
        let mut want = |tile: TileId, urgency: Urgency, is_required: bool| {
            let known = self.wanted.entry(tile).or_insert(Demand {
                tile,
                urgency,
                is_required,
            });
            known.is_required |= is_required;
            if urgency < known.urgency {
                known.urgency = urgency;
            }
        };
        for viewer in viewers {
            let Some(sight) = self
                .sights
                .get(&viewer.id)
                .filter(|sight| sight.level < FAR_LEVEL)
            else {
                continue;
            };
            let is_camera = matches!(viewer.id, ViewerId::Camera(_));
            for tile in &sight.needed {
                want(
                    *tile,
                    if is_camera {
                        Urgency::VISIBLE
                    } else {
                        Urgency::PINNED
                    },
                    is_camera,
                );
                // It stands in while a camera zooms across the two levels, and is a quarter as much.
                want(
                    TileId::new(1, tile.column >> (2 - 2 * tile.level), tile.row),
                    Urgency::PINNED,
                    false,
                );
            }
            let foreseen = viewer.outlook.near.grown(SLACK / sight.view.zoom());
            for_each_in(
                grids(&self.reach, plane),
                foreseen,
                pages,
                |page, index, shift| {
                    page.props[index].for_each_sheet(sight.level, |place, tile| {
                        let place = place.moved(shift);
                        if place.overlaps(&foreseen) && sight.needed.binary_search(&tile).is_err() {
                            want(tile, viewer.outlook.urgency_of(place), false);
                        }
                    });
                },
            );
        }
        self.demands.clear();
        self.demands.extend(self.wanted.values());
        self.demands.sort_unstable_by_key(|demand| demand.tile);
    }

    pub(super) fn progress<T>(&self, viewer: ViewerId, streamer: &Streamer<T>) -> f64 {
        let Some(feed) = self.sheet_feed() else {
            return 1.0;
        };
        match (self.sights.get(&viewer), viewer) {
            (None, _) => 0.0,
            (Some(sight), ViewerId::Camera(camera)) if sight.level == FAR_LEVEL => self
                .far_layer(camera)
                .map_or(1.0, |layer| streamer.progress_of(layer)),
            // A preload takes only the room that is left.
            (Some(sight), ViewerId::Preload(_)) if streamer.lacks_room() => sight.pages_share,
            (Some(sight), _) => sight.share(feed, streamer, true),
        }
    }

    pub(super) fn is_sharp<T>(&self, camera: CameraId, streamer: &Streamer<T>) -> bool {
        let Some((sight, feed)) = self
            .sights
            .get(&ViewerId::Camera(camera))
            .zip(self.sheet_feed())
        else {
            return self.layers.is_some();
        };
        !sight.is_coarsened
            && match self.far_layer(camera).filter(|_| sight.level == FAR_LEVEL) {
                Some(layer) => streamer.is_sharp(layer),
                None => !sight.is_far && sight.share(feed, streamer, false) == 1.0,
            }
    }

    /// How long until an animated one shows another frame.
    pub(super) fn next_update(&self, now: Duration) -> Option<Duration> {
        let drawn = self
            .sights
            .iter()
            .filter(|(id, sight)| matches!(id, ViewerId::Camera(_)) && !sight.is_far);
        drawn
            .flat_map(|(_, sight)| &sight.placed)
            .filter_map(|placed| placed.prop().picture.frame_at(now).1)
            .min()
    }
}

impl Sight {
    fn new(view: View, is_far: bool) -> Self {
        Self {
            view,
            level: 0,
            is_coarsened: false,
            is_far,
            placed: Vec::new(),
            needed: Vec::new(),
            pages_share: 0.0,
            listed: None,
        }
    }

    /// The finest level from the one that is asked for whose sheets fit.
    fn choose_level(
        &mut self,
        Listing {
            area,
            asked_level,
            room,
            ..
        }: Listing,
        coarsest: u8,
    ) {
        let before = if self.is_coarsened { self.level } else { 0 };
        self.level = asked_level;
        loop {
            self.needed.clear();
            for placed in self.placed.iter().filter(|_| self.level < FAR_LEVEL) {
                placed.prop().for_each_sheet(self.level, |place, tile| {
                    if place.moved(placed.shift).overlaps(&area) {
                        self.needed.push(tile);
                    }
                });
            }
            self.needed.sort_unstable();
            self.needed.dedup();
            let share = if self.level < before {
                RETURN_SHARE
            } else {
                1.0
            };
            if self.needed.len() as f64 <= share * room as f64 || self.level == coarsest {
                break;
            }
            self.level += 1;
        }
        self.is_coarsened = self.level > asked_level || self.needed.len() as u64 > room;
        self.needed.truncate(room.try_into().unwrap_or(usize::MAX));
    }

    /// How much of what is in view is there, or with `counts_lost` needs no more waiting for.
    fn share<T>(&self, feed: FeedId, streamer: &Streamer<T>, counts_lost: bool) -> f64 {
        let is_settled = |tile: TileId| {
            streamer.planes_of(feed, tile).is_some()
                || (counts_lost && streamer.is_lost(feed, tile))
        };
        let settled = self.needed.iter().filter(|tile| is_settled(**tile)).count();
        if self.pages_share < 1.0 {
            return self.pages_share / 2.0;
        }
        let seen = self.view.bounds();
        let is_whole = |placed: &Placed| {
            let mut is_whole = true;
            placed.prop().for_each_sheet(self.level, |place, tile| {
                let is_needed = place.moved(placed.shift).overlaps(&seen)
                    && self.needed.binary_search(&tile).is_ok();
                is_whole &= !is_needed || is_settled(tile);
            });
            is_whole
        };
        if settled == self.needed.len() || self.placed.iter().all(is_whole) {
            return 1.0;
        }
        0.5 + 0.5 * settled as f64 / self.needed.len() as f64
    }
}

impl Listing {
    fn holds_for(&self, new: &Self, seen: Rect) -> bool {
        let is_alike = (self.asked_level, self.versions, self.room)
            == (new.asked_level, new.versions, new.room)
            && self.plane == new.plane;
        // One that is much larger than a camera that has zoomed in would keep sheets that it no longer needs.
        is_alike
            && self.area.joined(seen) == self.area
            && self.area.width() < 1.25 * new.area.width()
    }
}

fn asked_level(view: View, bias: f64) -> u8 {
    // The allowance keeps a zoom of 0.5 that picked up a rounding error on level 1.
    ((1e-9 + bias - view.zoom().log2()).floor() as u8).min(FAR_LEVEL)
}

/// Shows `visit` each loaded prop that overlaps an area, with where its repeat of the map lies.
fn for_each_in(
    grids: Grids<'_>,
    area: Rect,
    pages: &PageCache,
    mut visit: impl FnMut(&Arc<Page>, usize, [f64; 2]),
) {
    for (key, shift, part) in grids.pages_in(area) {
        let Some(page) = pages.get(key) else { continue };
        for (index, _) in page
            .props
            .iter()
            .enumerate()
            .filter(|(_, prop)| part.overlaps(&prop.bounds.into()))
        {
            visit(page, index, shift);
        }
    }
}

fn grids(reach: &Reach, plane: Plane) -> Grids<'_> {
    Grids {
        kind: Kind::Props,
        reach,
        plane,
    }
}
