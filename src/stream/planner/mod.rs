//! Decides which tiles are wanted, and how soon. It changes no layer, does no I/O and reads no clock.

mod bill;
mod levels;
mod plan;
mod prediction;
mod prices;
mod scene;
mod zone;

use std::time::Duration;

use rustc_hash::FxHashMap;

pub(super) use levels::Levels;
pub(super) use plan::{Plan, Role, Want};
pub(crate) use prediction::Outlook;
pub(super) use scene::Scene;

use self::prediction::Forecast;
use self::prices::Prices;
use self::zone::Zone;
use super::cover::MOST_CELLS;
use super::layer::Layer;
use crate::load::{FeedId, Urgency};

/// A plan that holds more than is needed stands for this long.
const SHELF_LIFE: Duration = Duration::from_millis(250);
/// A zone of up to this many tiles is looked at whole even on a small budget, since its tiles may cost nothing.
const WHOLE_ZONE: usize = 1024;
/// The tiles in view are loaded outwards from where the view's middle will be after this many seconds.
const LEAD: f64 = 0.5;

/// Its memory is kept between updates, so that they allocate nothing.
#[derive(Default)]
pub(super) struct Planner {
    /// What is predicted now, and what the last plan was made for.
    zones: Vec<Zone>,
    planned_zones: Vec<Zone>,
    planned_at: Duration,
    /// The index of the layer that each of `zones` is predicted for.
    zone_layers: Vec<usize>,
    /// The pins and predictions, before it is known which of them fit.
    candidates: Vec<Want>,
    prices: Prices,
    /// What is left under each capped map's cap, and what that map has paid for.
    caps: FxHashMap<FeedId, (u64, Prices)>,
}

impl Planner {
    /// Predicts where the cameras are going. Returns whether that differs enough from the last plan for a new one.
    pub(super) fn look_ahead(&mut self, scene: &Scene<'_>) -> bool {
        self.zones.clear();
        self.zone_layers.clear();
        for (index, layer) in scene.layers.iter().enumerate() {
            if scene.prefetch && layer.is_shown() {
                Forecast::new(layer, &scene.feeds[layer.feed]).add_zones(&mut self.zones);
                self.zone_layers.resize(self.zones.len(), index);
            }
        }
        let is_old = scene.now - self.planned_at >= SHELF_LIFE
            || scene.layers.iter().all(|layer| layer.motion.is_at_rest());
        let mut pairs = self.planned_zones.iter().zip(&self.zones);
        self.zones.len() != self.planned_zones.len()
            || pairs.any(|(planned, zone)| {
                !planned.encloses(zone) || (is_old && !zone.encloses(planned))
            })
    }

    /// Fills `plan` with what is seen and drawn, and as much of the pins and of the last prediction as fits `budget`.
    pub(super) fn plan(&mut self, scene: &Scene<'_>, budget: u64, plan: &mut Plan) {
        let room = scene.room_in(budget);
        plan.clear();
        let required_bytes = require(scene, plan);
        self.gather_candidates(scene, room);
        let candidate_bytes: u64 = self
            .candidates
            .iter()
            .map(|want| tile_bytes(scene, want))
            .sum();
        let has_caps = scene.feeds.iter().any(|feed| feed.cap.is_some());
        if required_bytes + candidate_bytes <= room && !has_caps {
            for want in self.candidates.drain(..) {
                plan.add(want);
            }
        } else {
            self.add_what_fits(scene, room, plan);
        }
        std::mem::swap(&mut self.zones, &mut self.planned_zones);
        self.planned_at = scene.now;
    }

    fn gather_candidates(&mut self, scene: &Scene<'_>, room: u64) {
        for layer in scene.layers {
            self.candidates.extend(demands(layer, Role::Predicted));
            if layer.is_hidden {
                self.candidates
                    .extend(view_wants(layer, Role::Pinned, Urgency::PINNED, 0.01));
            } else if !layer.cover.is_complete && scene.failures.len() > 0 {
                self.candidates.extend(stand_ins_for_failures(layer, scene));
            }
        }
        let in_view: u64 = scene
            .layers
            .iter()
            .map(|layer| layer.choice.tiles.len())
            .sum();
        for (zone, index) in self.zones.iter().zip(&self.zone_layers) {
            let layer = &scene.layers[*index];
            let affordable = (room / layer.tile_bytes).min(MOST_CELLS as u64) + in_view;
            let cells = zone
                .tiles
                .clone()
                .limited_to((2 * affordable as usize).max(WHOLE_ZONE))
                .cells();
            let unseen = cells.filter(|cell| !layer.choice.tiles.contains(cell.tile));
            self.candidates.extend(unseen.map(|cell| Want {
                key: layer.key(cell.tile),
                urgency: zone.urgency_of(layer.pyramid.cell_bounds(cell)),
                role: Role::Predicted,
            }));
        }
    }

    /// Pins first, and then what will be needed soonest.
    fn add_what_fits(&mut self, scene: &Scene<'_>, room: u64, plan: &mut Plan) {
        plan.is_tight = true;
        self.prices.start_over();
        self.caps.clear();
        for feed in scene.feeds.iter() {
            self.caps
                .extend(feed.room().map(|room| (feed.id, (room, Prices::default()))));
        }
        let mut left = room;
        for want in plan.wants() {
            self.buy(want, scene, &mut left);
        }
        let mut candidates = std::mem::take(&mut self.candidates);
        candidates.sort_unstable_by(|a, b| a.role.cmp(&b.role).then(a.urgency.compare(b.urgency)));
        for want in candidates.drain(..) {
            if plan.contains(want.key) {
                plan.add(want);
            } else if self.can_afford(want, scene, left) {
                self.buy(want, scene, &mut left);
                plan.add(want);
            } else {
                plan.is_limited = true;
            }
        }
        self.candidates = candidates;
    }

    fn can_afford(&self, want: Want, scene: &Scene<'_>, left: u64) -> bool {
        let cost = |prices: &Prices| {
            prices
                .ask(want.key, scene.tiles)
                .at_most(tile_bytes(scene, &want))
        };
        let cap = self.caps.get(&want.key.feed);
        cost(&self.prices) <= left && cap.is_none_or(|(left, prices)| cost(prices) <= *left)
    }

    fn buy(&mut self, want: Want, scene: &Scene<'_>, left: &mut u64) {
        let cap = self
            .caps
            .get_mut(&want.key.feed)
            .map(|(left, prices)| (left, prices));
        for (left, prices) in [(left, &mut self.prices)].into_iter().chain(cap) {
            let price = prices.buy(want.key, scene.tiles);
            *left = left.saturating_sub(price.at_most(tile_bytes(scene, &want)));
        }
    }
}

/// Adds the tops, the tiles in view and the fallbacks, room or not. Returns the most that they can take.
fn require(scene: &Scene<'_>, plan: &mut Plan) -> u64 {
    let tops = scene
        .feeds
        .iter()
        .filter_map(|feed| feed.top())
        .map(|key| Want {
            key,
            urgency: Urgency::TOP,
            role: Role::Required,
        });
    let shown = scene.layers.iter().filter(|layer| !layer.is_hidden);
    let in_view = shown
        .clone()
        .flat_map(|layer| view_wants(layer, Role::Required, Urgency::VISIBLE, 0.5));
    let fallbacks = shown
        .filter(|layer| layer.has_fallbacks())
        .flat_map(fallback_wants);
    let demanded = scene
        .layers
        .iter()
        .flat_map(|layer| demands(layer, Role::Required));
    let mut bytes = 0;
    for want in tops.chain(in_view).chain(demanded).chain(fallbacks) {
        if plan.add(want) {
            bytes += tile_bytes(scene, &want);
        }
    }
    bytes
}

/// A layer's tiles, from `first` to `spread` seconds later.
fn view_wants(
    layer: &Layer,
    role: Role,
    first: Urgency,
    spread: f32,
) -> impl Iterator<Item = Want> {
    let tiles = &layer.choice.tiles;
    let count = tiles.len() as f32;
    let span = layer.pyramid.span(layer.choice.level);
    let farthest = count.sqrt();
    let shift = layer
        .motion
        .heading()
        .map(|speed| ((speed * LEAD / span) as f32).clamp(-farthest, farthest));
    tiles
        .with_distances(shift)
        .map(move |(tile, distance)| Want {
            key: layer.key(tile),
            urgency: Urgency(first.0 + spread * distance / (distance + count)),
            role,
        })
}

/// Those that are required, or else the others.
fn demands(layer: &Layer, role: Role) -> impl Iterator<Item = Want> {
    let chosen = layer
        .demands
        .iter()
        .filter(move |demand| demand.is_required == (role == Role::Required));
    chosen.map(move |demand| Want {
        key: layer.key(demand.tile),
        urgency: demand.urgency,
        role,
    })
}

fn fallback_wants(layer: &Layer) -> impl Iterator<Item = Want> {
    layer.cover.pieces.iter().map(|piece| Want {
        key: layer.key(piece.tile),
        urgency: Urgency::UNWANTED,
        role: Role::Fallback,
    })
}

/// The nearest sound ancestor of each tile in view that has failed.
fn stand_ins_for_failures(layer: &Layer, scene: &Scene<'_>) -> impl Iterator<Item = Want> {
    let failed = layer
        .keys()
        .filter(|key| scene.failures.error(*key).is_some());
    failed.filter_map(|key| {
        let generations = 1..=layer.last_level() - key.tile.level;
        let mut ancestors = generations.map(|up| layer.key(key.tile.ancestor(up)));
        Some(Want {
            key: ancestors.find(|ancestor| scene.failures.error(*ancestor).is_none())?,
            urgency: Urgency::STAND_IN,
            role: Role::Predicted,
        })
    })
}

fn tile_bytes(scene: &Scene<'_>, want: &Want) -> u64 {
    scene.feeds[want.key.feed].tile_bytes()
}
