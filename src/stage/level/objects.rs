//! Which objects are near a camera, and searches for those that are anywhere.
//!
//! An object enters within a margin of a view, and leaves only beyond twice that, so a camera that wavers at the border changes nothing.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::grids::{Grids, Plane};
use super::{Scene, ViewerId};
use crate::load::Urgency;
use crate::stage::events::StageEvent;
use crate::stage::pages::PageCache;
use crate::stage::sampling::ReadId;
use crate::stage::{MapId, Stage};
use vastmap_core::base::error::{Error, Result};
use vastmap_core::grid::{Rect, View};
use vastmap_core::object::Object;
use vastmap_map::parts::PageKey;
use vastmap_map::parts::table::Kind;
use vastmap_map::{Map, Query};

/// A camera that is zoomed out further counts as if it were not, so that a minimap does not bring in the whole world.
const LEAST_ZOOM: f64 = 0.125;
const WIDEST_MARGIN: f64 = 8192.0;
/// A search has so many pages loading at once.
const PAGES_AT_ONCE: usize = 8;

#[derive(Default)]
pub(super) struct Objects {
    near: FxHashMap<String, Near>,
    /// Whether one of them is in doubt.
    has_doubts: bool,
    /// What the cameras saw, and the pages' version, at the last look.
    seen: Vec<Rect>,
    looked_at: Option<(u64, f64, Plane)>,
    /// The areas of the map within which objects entered then, and those within which they stayed.
    entering: Vec<Rect>,
    staying: Vec<Rect>,
    progress: Vec<(ViewerId, f64)>,
    searches: Vec<Search>,
}

struct Near {
    bounds: Rect,
    object: Arc<Object>,
    /// It is of an earlier version, and has not been found in this one yet.
    is_in_doubt: bool,
}

struct Search {
    id: ReadId,
    query: Query,
    /// The pages that are left to look through, once the index has named them.
    pages: Option<Vec<PageKey>>,
    found: Vec<Arc<Object>>,
}

fn seen_by(view: View) -> Rect {
    view.zoomed(view.zoom().max(LEAST_ZOOM)).bounds()
}

fn touches_any(areas: &[Rect], bounds: Rect) -> bool {
    areas.iter().any(|area| area.touches(&bounds))
}

impl Objects {
    /// For a new version of the map.
    pub(super) fn doubt(&mut self) {
        self.near
            .values_mut()
            .for_each(|near| near.is_in_doubt = true);
        self.has_doubts = !self.near.is_empty();
        self.looked_at = None;
        self.progress.clear();
        for search in &mut self.searches {
            search.pages = None;
            search.found.clear();
        }
    }

    pub(super) fn leave_all(&mut self, map: MapId, events: &mut Vec<StageEvent>) {
        self.leave(map, events, |_| true);
        self.looked_at = None;
    }

    /// For a map that has no objects, or did not open.
    pub(super) fn end_without_level(
        &mut self,
        map: MapId,
        error: Option<&Error>,
        events: &mut Vec<StageEvent>,
    ) {
        self.leave_all(map, events);
        let answer = |search: Search| {
            StageEvent::Found(map, search.id, error.cloned().map_or(Ok(Vec::new()), Err))
        };
        events.extend(self.searches.drain(..).map(answer));
    }

    pub(super) fn is_searching(&self) -> bool {
        !self.searches.is_empty()
    }

    pub(super) fn progress(&self, viewer: ViewerId) -> f64 {
        self.progress
            .iter()
            .find(|(id, _)| *id == viewer)
            .map_or(0.0, |(_, share)| *share)
    }

    pub(super) fn update(
        &mut self,
        id: MapId,
        map: &Map,
        scene: Scene<'_>,
        pages: &mut PageCache,
        events: &mut Vec<StageEvent>,
    ) {
        let (Scene { viewers, plane, .. }, margin) = (scene, scene.settings.object_margin);
        let Some(facts) = map.object_facts() else {
            return self.end_without_level(id, None, events);
        };
        let margin = if margin.is_nan() {
            0.0
        } else {
            margin.clamp(0.0, WIDEST_MARGIN)
        };
        let grids = Grids {
            kind: Kind::Objects,
            reach: &facts.reach,
            plane,
        };
        self.progress.clear();
        for viewer in viewers {
            // What was near before a patch is looked for as far as it may have stayed.
            let needed = if self.has_doubts {
                2.0 * margin
            } else {
                margin
            };
            let seen = seen_by(viewer.outlook.view);
            let foreseen = viewer
                .outlook
                .wide
                .cut_to(seen.grown(seen.width().max(seen.height()) / 2.0));
            self.progress.push((
                viewer.id,
                grids.want(viewer, [seen, foreseen], needed, pages),
            ));
        }
        let cameras = viewers
            .iter()
            .filter(|viewer| matches!(viewer.id, ViewerId::Camera(_)));
        let seen = cameras.map(|viewer| seen_by(viewer.outlook.view));
        let state = Some((pages.version, margin, plane));
        if self.looked_at != state || !self.seen.iter().copied().eq(seen.clone()) || self.has_doubts
        {
            let before = std::mem::replace(&mut self.looked_at, state);
            self.seen.clear();
            self.seen.extend(seen);
            let version = before
                .filter(|_| !self.has_doubts)
                .map(|(version, ..)| version);
            self.look(id, grids, margin, version, pages, events);
        }
        self.searches.retain_mut(|search| {
            let answer = search.advance(facts.buckets, pages).transpose();
            answer
                .map(|answer| events.push(StageEvent::Found(id, search.id, answer)))
                .is_none()
        });
    }

    /// What was within reach at the last look, on a page that is no newer than `version`, has entered already.
    fn look(
        &mut self,
        id: MapId,
        grids: Grids<'_>,
        margin: f64,
        version: Option<u64>,
        pages: &PageCache,
        events: &mut Vec<StageEvent>,
    ) {
        let seen = std::mem::take(&mut self.seen);
        let within = |margin: f64| {
            let parts = seen
                .iter()
                .flat_map(move |seen| grids.plane.parts(seen.grown(margin)));
            parts.map(|(_, part)| part)
        };
        let mut staying = std::mem::take(&mut self.staying);
        staying.clear();
        staying.extend(within(2.0 * margin));
        self.leave(id, events, |near| !touches_any(&staying, near.bounds));
        self.staying = staying;

        let mut entering = std::mem::take(&mut self.entering);
        let looked_for = if self.has_doubts {
            2.0 * margin
        } else {
            margin
        };
        for area in seen.iter().map(|seen| seen.grown(looked_for)) {
            for (key, _, part) in grids.pages_in(area) {
                let is_known = version.is_some_and(|version| !pages.is_newer(key, version));
                for (bounds, object) in pages.get(key).into_iter().flat_map(|page| &page.objects) {
                    if part.touches(bounds) && !(is_known && touches_any(&entering, *bounds)) {
                        let is_near = || within(margin).any(|part| part.touches(bounds));
                        self.meet(id, *bounds, object, is_near, events);
                    }
                }
            }
        }
        entering.clear();
        entering.extend(within(margin));
        self.entering = entering;
        if self.has_doubts
            && self
                .progress
                .iter()
                .all(|(viewer, share)| *share == 1.0 || matches!(viewer, ViewerId::Preload(_)))
        {
            self.has_doubts = false;
            self.leave(id, events, |near| near.is_in_doubt);
        }
        self.seen = seen;
    }

    fn meet(
        &mut self,
        map: MapId,
        bounds: Rect,
        object: &Arc<Object>,
        is_near: impl FnOnce() -> bool,
        events: &mut Vec<StageEvent>,
    ) {
        if let Some(near) = self.near.get_mut(&object.id) {
            if !std::mem::take(&mut near.is_in_doubt) || near.object == *object {
                return;
            }
            events.push(StageEvent::Left(map, near.object.clone()));
            self.near.remove(&object.id);
        }
        if is_near() {
            self.near.insert(
                object.id.clone(),
                Near {
                    bounds,
                    object: object.clone(),
                    is_in_doubt: false,
                },
            );
            events.push(StageEvent::Entered(map, object.clone()));
        }
    }

    fn leave(&mut self, map: MapId, events: &mut Vec<StageEvent>, leaves: impl Fn(&Near) -> bool) {
        let mut gone: Vec<_> = self
            .near
            .extract_if(|_, near| leaves(near))
            .map(|(_, near)| near.object)
            .collect();
        gone.sort_unstable_by(|a, b| a.compare_ids(b));
        events.extend(gone.into_iter().map(|object| StageEvent::Left(map, object)));
    }
}

impl Search {
    /// `None` while it goes on.
    fn advance(&mut self, buckets: u32, pages: &mut PageCache) -> Result<Option<Vec<Arc<Object>>>> {
        let mut page = |key| {
            let is_settled = pages.want(key, Urgency::VISIBLE);
            match pages.get(key) {
                None if is_settled => Err(pages.loss(key).cloned().unwrap_or_else(|| {
                    Error::limit("the budget has no room to look for objects; raise it")
                })),
                page => Ok(page.cloned()),
            }
        };
        if self.pages.is_none() {
            self.pages = page(PageKey::of_bucket(&self.query, buckets))?
                .map(|bucket| bucket.pages_for(&self.query));
        }
        let Some(left) = &mut self.pages else {
            return Ok(None);
        };
        let mut waiting = Vec::new();
        while waiting.len() < PAGES_AT_ONCE
            && let Some(key) = left.pop()
        {
            match page(key)? {
                Some(page) => self.found.extend(
                    page.objects
                        .iter()
                        .map(|(_, object)| object)
                        .filter(|object| self.query.finds(object))
                        .cloned(),
                ),
                None => waiting.push(key),
            }
        }
        left.append(&mut waiting);
        if !left.is_empty() {
            return Ok(None);
        }
        self.found.sort_unstable_by(|a, b| a.compare_ids(b));
        Ok(Some(std::mem::take(&mut self.found)))
    }
}

impl<T> Stage<T> {
    /// A map's objects that have [entered](StageEvent::Entered) and not left, in no order.
    pub fn objects(&self, id: MapId) -> impl Iterator<Item = &Arc<Object>> {
        let near = self
            .nodes
            .get(&id)
            .into_iter()
            .flat_map(|node| node.level.objects.near.values());
        near.map(|near| &near.object)
    }

    /// Looks for objects anywhere on a map, which need not be open yet. The answer is [an event](StageEvent::Found). That always comes,
    /// unless the map is removed first.
    pub fn find(&mut self, id: MapId, query: Query) -> ReadId {
        let read = ReadId(self.new_id());
        if let Some(node) = self.nodes.get_mut(&id) {
            node.level.objects.searches.push(Search {
                id: read,
                query,
                pages: None,
                found: Vec::new(),
            });
        }
        read
    }
}
