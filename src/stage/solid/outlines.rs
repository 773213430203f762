//! The outlines of the tiles that are kept, as events.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::tiles::{Moment, Tiles};
use crate::load::Urgency;
use crate::stage::MapId;
use crate::stage::events::StageEvent;
use vastmap_core::grid::{Cell, Rect};
use vastmap_solid::bits::{SIDE, region_of};
use vastmap_solid::outline::{Polygon, Trace};

/// An update traces new tiles until they have so many points, since the engine makes a collider of each. Those that a stamp has
/// changed are all traced at once.
const POINTS_PER_UPDATE: usize = 1500;
/// What a tile counts for besides its points.
const POINTS_PER_TILE: usize = 30;
const MOST_CELLS: usize = 1 << 16;

/// The solid ground within one square of 256 px, in the map's pixels. It lies within a pixel of the mask.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outline {
    /// No other outline of its map has this, before or after.
    pub id: u64,
    /// Its square.
    pub bounds: Rect,
    /// Its surface, for a physics engine or for shadows: lines with the solid ground on their right, with y down. A closed one ends
    /// with its first point, and any other where one of the next square begins, so there is no seam for a body to catch on.
    pub chains: Vec<Vec<[f64; 2]>>,
    /// Its area, cut off at the square's edge.
    pub polygons: Vec<Polygon>,
}

#[derive(Default)]
pub(super) struct Outlines {
    cells: FxHashMap<Cell, Slot>,
    made: u64,
    bytes: u64,
    is_behind: bool,
}

struct Slot {
    /// `None` where all is open.
    outline: Option<Arc<Outline>>,
    state: State,
    /// `None` until the tiles that it is kept with have had an update.
    asked: Option<Moment>,
    urgency: Urgency,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum State {
    Stamped,
    Due,
    Current,
}

impl Outline {
    fn of(cell: Cell, tiles: &Tiles) -> Self {
        let region = region_of([cell.tile.column, cell.tile.row], tiles.grid.size());
        let bounds = tiles.grid.cell_bounds(cell);
        let (mut chains, mut polygons) = tiles.with_mask(|mask| {
            let trace = Trace::new(mask, region);
            (trace.chains(mask), trace.polygons())
        });
        let rings = polygons
            .iter_mut()
            .flat_map(|polygon| polygon.holes.iter_mut().chain([&mut polygon.outer]));
        for [x, y] in rings.chain(&mut chains).flatten() {
            *x += bounds.left - f64::from(region.x);
            *y += bounds.top - f64::from(region.y);
        }
        Self {
            id: 0,
            bounds,
            chains,
            polygons,
        }
    }

    fn points(&self) -> usize {
        let rings = self
            .polygons
            .iter()
            .flat_map(|polygon| polygon.holes.iter().chain([&polygon.outer]));
        rings.chain(&self.chains).map(Vec::len).sum()
    }

    fn bytes(&self) -> u64 {
        (size_of::<Self>() + self.points() * size_of::<[f64; 2]>()) as u64
    }
}

impl Outlines {
    /// Returns the share of an area that needs no more waiting for.
    pub(super) fn keep(&mut self, area: Rect, urgency: Urgency, tiles: &mut Tiles) -> f64 {
        // An outline depends on the pixels around its tile.
        tiles.keep(area.grown(SIDE as f64), urgency);
        let (mut settled, mut all) = (0, 0);
        for cell in tiles
            .grid
            .under(area, 0, tiles.wrap)
            .cells()
            .take(MOST_CELLS)
        {
            let slot = self.cells.entry(cell).or_insert(Slot {
                outline: None,
                state: State::Due,
                asked: None,
                urgency,
            });
            slot.asked = Some(tiles.now);
            let is_refused =
                tiles.is_short() && !tiles.is_loaded(tiles.grid.cell_bounds(cell).grown(1.0));
            settled += u32::from(slot.state == State::Current || is_refused);
            all += 1;
        }
        if settled == all {
            1.0
        } else {
            f64::from(settled) / f64::from(all)
        }
    }

    pub(super) fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Whether the next update has something to trace, or to report of what this one has traced.
    pub(super) fn is_behind(&self) -> bool {
        self.is_behind
    }

    /// Notes that some areas of the map have changed.
    pub(super) fn doubt(&mut self, areas: &[Rect], tiles: &Tiles) {
        let changed: rustc_hash::FxHashSet<_> = areas
            .iter()
            .flat_map(|area| tiles.grid.under(area.grown(1.0), 0, tiles.wrap).iter())
            .collect();
        for (_, slot) in self
            .cells
            .iter_mut()
            .filter(|(cell, slot)| slot.state == State::Current && changed.contains(&cell.tile))
        {
            slot.state = State::Stamped;
            self.is_behind = true;
        }
    }

    /// Each stays until its successor is there, so that nothing falls through the ground during a patch.
    pub(super) fn doubt_all(&mut self) {
        for slot in self.cells.values_mut() {
            (slot.state, slot.asked) = (State::Due, None);
        }
    }

    pub(super) fn remove_all(&mut self, id: MapId, events: &mut Vec<StageEvent>) {
        self.is_behind = false;
        self.remove(id, |_, _| true, events);
    }

    pub(super) fn update(&mut self, id: MapId, tiles: &Tiles, events: &mut Vec<StageEvent>) {
        self.remove(
            id,
            |cell, slot| {
                slot.asked.get_or_insert(tiles.now).has_lapsed(tiles.now)
                    || !tiles.grid.contains(cell.tile)
            },
            events,
        );
        let is_ready = |cell: Cell| tiles.is_settled(tiles.grid.cell_bounds(cell).grown(1.0));
        let due = self
            .cells
            .iter()
            .filter(|(cell, slot)| slot.state != State::Current && is_ready(**cell));
        let mut due: Vec<_> = due
            .map(|(cell, slot)| (slot.state, slot.urgency, *cell))
            .collect();
        due.sort_unstable_by(|a, b| {
            a.0.cmp(&b.0)
                .then(a.1.compare(b.1))
                .then((a.2.lap, a.2.tile).cmp(&(b.2.lap, b.2.tile)))
        });
        self.is_behind = !due.is_empty();
        let mut points = 0;
        for (state, _, cell) in due {
            if state == State::Due && points >= POINTS_PER_UPDATE {
                break;
            }
            let outline = Outline::of(cell, tiles);
            points += POINTS_PER_TILE + outline.points();
            self.replace(id, cell, outline, events);
        }
    }

    fn replace(&mut self, id: MapId, cell: Cell, new: Outline, events: &mut Vec<StageEvent>) {
        let Some(slot) = self.cells.get_mut(&cell) else {
            return;
        };
        slot.state = State::Current;
        if slot
            .outline
            .as_ref()
            .is_some_and(|old| old.chains == new.chains && old.polygons == new.polygons)
        {
            return;
        }
        self.made += 1;
        let new = (!new.polygons.is_empty()).then(|| {
            Arc::new(Outline {
                id: self.made,
                ..new
            })
        });
        if let Some(old) = std::mem::replace(&mut slot.outline, new.clone()) {
            self.bytes -= old.bytes();
            events.push(StageEvent::OutlineRemoved(id, old));
        }
        if let Some(new) = new {
            self.bytes += new.bytes();
            events.push(StageEvent::OutlineAdded(id, new));
        }
    }

    fn remove(
        &mut self,
        id: MapId,
        goes: impl FnMut(&Cell, &mut Slot) -> bool,
        events: &mut Vec<StageEvent>,
    ) {
        let mut gone: Vec<_> = self
            .cells
            .extract_if(goes)
            .filter_map(|(_, slot)| slot.outline)
            .collect();
        gone.sort_unstable_by_key(|outline| outline.id);
        for outline in gone {
            self.bytes -= outline.bytes();
            events.push(StageEvent::OutlineRemoved(id, outline));
        }
    }
}
