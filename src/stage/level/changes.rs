//! What a game does to a map's props: fading them, and removing them for good.

use std::collections::BTreeMap;
use std::time::Duration;

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use crate::stage::events::StageEvent;
use crate::stage::{MapId, Stage};
use vastmap_core::base::error::{Error, Result};
use vastmap_core::base::image::Region;
use vastmap_core::grid::Rect;
use vastmap_map::parts::Removed;
use vastmap_map::parts::table::Kind;
use vastmap_map::{Map, Prop, PropId};

/// A fade from 1 to 0 takes this long, and a prop stays faded for this long after it was last asked to.
const FADE_TIME: Duration = Duration::from_millis(200);
const LEASE: Duration = Duration::from_millis(250);
/// A pause counts for at most this, so that a lease outlasts a frame however slow that is.
const LONGEST_TICK: Duration = Duration::from_millis(50);

const SIGNATURE: &[u8; 8] = b"vastprop";
const VERSION: u32 = 1;
/// An id, and its place's x, y, width and height.
type Record = [[u8; 8]; 5];

/// In the editor's pixels, so that it stays right when a patch moves the origin. It is empty until the prop has been seen.
type Place = [i64; 4];

#[derive(Default)]
pub(super) struct Changes {
    places: BTreeMap<PropId, Place>,
    /// The same on the version that is open, for its far levels to leave out.
    removed: Option<Removed>,
    origin: [i64; 2],
    /// It grows with each removal.
    pub(super) version: u64,
    fades: FxHashMap<PropId, Fade>,
    /// The time of the last update.
    pub(super) now: Duration,
}

struct Fade {
    alpha: f32,
    target: f32,
    lease: Duration,
}

impl Changes {
    /// Takes up a version of the map.
    pub(super) fn follow(&mut self, map: &Map) -> Removed {
        self.origin = map.origin();
        let removed = Removed::default();
        removed.lock().extend(
            self.places
                .iter()
                .map(|(id, place)| (*id, self.on_map(*place))),
        );
        self.removed.insert(removed).clone()
    }

    /// If it is, and is not where it was thought to be, the far levels are mended.
    pub(super) fn is_removed(&mut self, prop: &Prop, far: Option<&Map>) -> bool {
        let Some(place) = self.places.get(&prop.id) else {
            return false;
        };
        if self.on_map(*place) != prop.bounds {
            self.remove(prop.id, prop.bounds, far);
        }
        true
    }

    pub(super) fn alpha_of(&self, prop: PropId) -> f32 {
        self.fades.get(&prop).map_or(1.0, |fade| fade.alpha)
    }

    pub(super) fn is_fading(&self) -> bool {
        !self.fades.is_empty()
    }

    pub(super) fn advance(&mut self, now: Duration) {
        let tick = now
            .saturating_sub(std::mem::replace(&mut self.now, now))
            .min(LONGEST_TICK);
        let step = tick.div_duration_f32(FADE_TIME);
        self.fades.retain(|_, fade| {
            let target = if fade.lease.is_zero() {
                1.0
            } else {
                fade.target
            };
            fade.alpha = target.clamp(fade.alpha - step, fade.alpha + step);
            fade.lease = fade.lease.saturating_sub(tick);
            fade.alpha < 1.0 || !fade.lease.is_zero()
        });
    }

    fn remove(&mut self, id: PropId, bounds: Region, far: Option<&Map>) {
        let [x, y, width, height] =
            [bounds.x, bounds.y, bounds.width, bounds.height].map(i64::from);
        self.places.insert(
            id,
            [
                x.wrapping_sub(self.origin[0]),
                y.wrapping_sub(self.origin[1]),
                width,
                height,
            ],
        );
        self.removed
            .get_or_insert_default()
            .lock()
            .insert(id, bounds);
        self.version += 1;
        far.into_iter().for_each(|far| far.invalidate(bounds));
    }

    fn replace(&mut self, places: BTreeMap<PropId, Place>, far: Option<&Map>) {
        self.places = places;
        *self.removed.get_or_insert_default().lock() = self
            .places
            .iter()
            .map(|(id, place)| (*id, self.on_map(*place)))
            .collect();
        self.version += 1;
        far.into_iter()
            .for_each(|far| far.invalidate(Region::new(0, 0, u32::MAX, u32::MAX)));
    }

    fn on_map(&self, [x, y, width, height]: Place) -> Region {
        let [x, y] = [
            x.wrapping_add(self.origin[0]),
            y.wrapping_add(self.origin[1]),
        ];
        let [x, y, width, height] =
            [x, y, width, height].map(|number| number.clamp(0, u32::MAX.into()) as u32);
        Region::new(x, y, width, height)
    }
}

fn to_bytes(places: &BTreeMap<PropId, Place>) -> Vec<u8> {
    let mut bytes = [&SIGNATURE[..], &VERSION.to_le_bytes()].concat();
    for (id, place) in places {
        bytes.extend(id.0.to_le_bytes());
        bytes.extend(place.iter().flat_map(|number| number.to_le_bytes()));
    }
    bytes.extend(xxh3_64(&bytes).to_le_bytes());
    bytes
}

fn from_bytes(save: &[u8]) -> Result<BTreeMap<PropId, Place>> {
    let rest = save.strip_prefix(SIGNATURE).ok_or_else(|| {
        Error::corrupt("this is not a save of props; give what saving the props gave")
    })?;
    let damaged =
        || Error::corrupt("the save of props is damaged or cut short; use an earlier one");
    let (version, rest) = rest.split_first_chunk().ok_or_else(damaged)?;
    if u32::from_le_bytes(*version) > VERSION {
        return Err(Error::unsupported(
            "the save of props is from a newer vastmap; update vastmap",
        ));
    }
    let (records, checksum) = rest.split_last_chunk().ok_or_else(damaged)?;
    if xxh3_64(&save[..save.len() - checksum.len()]).to_le_bytes() != *checksum
        || !records.len().is_multiple_of(size_of::<Record>())
    {
        return Err(damaged());
    }
    let records: &[Record] = records.as_chunks().0.as_chunks().0;
    Ok(records
        .iter()
        .map(|[id, place @ ..]| {
            (
                PropId(u64::from_le_bytes(*id)),
                place.map(i64::from_le_bytes),
            )
        })
        .collect())
}

impl<T> Stage<T> {
    /// The props that have something visible in an area of the world, the topmost first. It knows those around the cameras, unless
    /// they are far out.
    pub fn props_in(&self, id: MapId, area: Rect) -> Vec<Prop> {
        let mut props: Vec<Prop> = self
            .props_over(id, area)
            .map(|(prop, _)| prop.clone())
            .collect();
        props.sort_unstable_by(|a, b| b.compare(a));
        props.dedup_by_key(|prop| prop.id);
        props
    }

    /// Fades the props that hide an actor to this alpha. `area` is the actor's in the world, with its feet at the edge that is lowest
    /// on the map. Call it on each frame for each such actor; the props come back by themselves.
    pub fn fade_props(&mut self, id: MapId, area: Rect, alpha: f32) {
        let in_front = self
            .props_over(id, area)
            .filter(|(prop, area)| !prop.is_flat && prop.depth() > area.bottom);
        let hiding: Vec<PropId> = in_front.map(|(prop, _)| prop.id).collect();
        let Some(node) = self.nodes.get_mut(&id).filter(|_| alpha < 1.0) else {
            return;
        };
        for prop in hiding {
            let fade = node.level.changes.fades.entry(prop).or_insert(Fade {
                alpha: 1.0,
                target: 1.0,
                lease: LEASE,
            });
            fade.target = alpha.max(0.0);
            fade.lease = LEASE;
        }
    }

    /// Takes a prop away, from the next update on. It stays away when the camera returns, from far away, and after a patch.
    pub fn remove_prop(&mut self, id: MapId, prop: PropId) {
        let Some(level) = self.nodes.get_mut(&id).map(|node| &mut *node.level) else {
            return;
        };
        let open = level.open.as_ref();
        let mut loaded = open
            .into_iter()
            .flat_map(|open| open.pages.of_kind(Kind::Props))
            .flat_map(|(_, page)| &page.props);
        let bounds = loaded
            .find(|known| known.id == prop)
            .map(|known| known.bounds);
        if bounds.is_some() || !level.changes.places.contains_key(&prop) {
            level.changes.remove(
                prop,
                bounds.unwrap_or_default(),
                open.and_then(|open| open.props.as_ref()?.far_map()),
            );
        }
        self.is_dirty = true;
    }

    /// Which props were removed, as bytes for [`restore_props`](Self::restore_props).
    pub fn save_props(&self, id: MapId) -> Vec<u8> {
        self.nodes.get(&id).map_or_else(
            || to_bytes(&BTreeMap::new()),
            |node| to_bytes(&node.level.changes.places),
        )
    }

    /// Makes just the props of a save be removed, on any version of the map, which need not be open yet. No bytes bring all props
    /// back. A save that is refused changes nothing, and gives an [event](StageEvent::Failed).
    pub fn restore_props(&mut self, id: MapId, save: &[u8]) {
        let Some(level) = self.nodes.get_mut(&id).map(|node| &mut *node.level) else {
            return;
        };
        match if save.is_empty() {
            Ok(BTreeMap::new())
        } else {
            from_bytes(save)
        } {
            Ok(places) => level.changes.replace(
                places,
                level
                    .open
                    .as_ref()
                    .and_then(|open| open.props.as_ref()?.far_map()),
            ),
            Err(error) => self.pending.push(StageEvent::Failed(id, error)),
        }
        self.is_dirty = true;
    }

    /// The loaded props with something visible in an area of the world, each with that area on its map.
    fn props_over(&self, id: MapId, area: Rect) -> impl Iterator<Item = (&Prop, Rect)> {
        let found = self.nodes.get(&id).and_then(|node| {
            Some((
                &node.level,
                node.level.open.as_ref()?,
                node.plane()?,
                self.area_on_map(id, area)?,
            ))
        });
        found.into_iter().flat_map(|(level, open, plane, area)| {
            let reach = open.map.prop_facts().map(|facts| &facts.reach);
            let pages = plane.parts(area).flat_map(move |(_, part)| {
                let loaded = open.pages.of_kind(Kind::Props).filter(move |(cell, _)| {
                    reach.is_some_and(|reach| reach.area_of(*cell).touches(&part))
                });
                loaded.flat_map(move |(_, page)| page.props.iter().map(move |prop| (prop, part)))
            });
            pages.filter(|(prop, part)| {
                Rect::from(prop.bounds).touches(part)
                    && prop.covers(*part)
                    && !level.changes.places.contains_key(&prop.id)
            })
        })
    }
}
