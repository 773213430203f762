//! Which areas a moving camera will need, at which levels.

use super::zone::{Approach, Timing, Zone};
use crate::load::Urgency;
use crate::stream::feed::Feed;
use crate::stream::layer::Layer;
use crate::stream::pace::PROBE_SIDE;
use vastmap_core::grid::{Rect, TileRange, View, two_to_the};

/// Screen pixels kept loaded around a camera at rest, which may set off at any moment.
const REST_MARGIN: f64 = 128.0;
/// The most that is kept for a turn, as a share of the viewport's shorter side: more is mostly never drawn.
const MOST_MARGIN: f64 = 0.33;
/// In seconds. At rest the plan must not follow the estimates, or each load would change which tiles a full budget keeps.
const REST_HORIZON: f64 = 0.1;
const LONGEST_HORIZON: f64 = 2.0;
/// Besides the latency, this many frames pass while a tile is noticed, queued, received and uploaded.
const FRAMES_IN_TRANSIT: f64 = 4.0;
/// The path is loaded for this many horizons ahead, and for at most this many screens.
const LOOK_AHEAD: f64 = 1.5;
const MOST_SCREENS_AHEAD: f64 = 4.0;
/// A new level is a screenful of tiles at once, so it is asked for this many seconds sooner.
const LEVEL_LEAD: f64 = 0.3;
/// In horizons: how much later than the path ahead the room for a turn ranks, and the safety nets.
const TURN_DELAY: f64 = 0.7;
const NET_DELAY: f64 = 3.0;
/// How many levels up the safety nets lie.
const NETS: [u8; 2] = [2, 4];
/// Stand-ins hold up the tiles in view, so there is at most one for this many of those: the first number as a rule, and
/// the second where the view takes more than `LONG_WAIT` seconds.
const TILES_PER_STAND_IN: [u64; 2] = [16, 12];
const LONG_WAIT: f64 = 2.0;
/// A link's load counts up to this in the time that its queue takes to clear.
const MOST_LOAD: f64 = 0.7;

/// The same forecast, for what lies on a map besides its tiles.
#[derive(Clone, Copy)]
pub(crate) struct Outlook {
    pub(crate) view: View,
    /// What is worth loading now, and what is if that takes a few loads one after the other.
    pub(crate) near: Rect,
    pub(crate) wide: Rect,
    /// `None` for a preload.
    approach: Option<Approach>,
}

impl Outlook {
    pub(in crate::stream) fn new(layer: &Layer, feed: &Feed, prefetch: bool) -> Self {
        /// A page of the table, one of props, and then their sheets.
        const LOADS_IN_A_ROW: f64 = 3.0;
        let forecast = Forecast::new(layer, feed);
        let seen = forecast.seen;
        let (near, wide) = if prefetch && !layer.is_hidden {
            let near = forecast.path(forecast.widest_view(), forecast.margin);
            (
                near,
                near.grown(forecast.margin)
                    .joined(seen.swept(forecast.ahead.map(|way| LOADS_IN_A_ROW * way))),
            )
        } else {
            (seen, seen)
        };
        Self {
            view: layer.camera.view,
            near,
            wide,
            approach: (!layer.is_hidden).then(|| forecast.course(seen, 0.0)),
        }
    }

    /// How soon an area out of view is needed.
    pub(crate) fn urgency_of(&self, area: Rect) -> Urgency {
        self.approach
            .map_or(Urgency::PINNED, |approach| approach.urgency_of(area))
    }
}

/// One layer's forecast.
pub(super) struct Forecast<'a> {
    layer: &'a Layer,
    seen: Rect,
    /// The seconds that a tile takes to arrive.
    horizon: f64,
    capacity: Option<f64>,
    /// In map pixels: the room for a turn, and the way ahead.
    margin: f64,
    ahead: [f64; 2],
}

impl<'a> Forecast<'a> {
    pub(super) fn new(layer: &'a Layer, feed: &Feed) -> Self {
        let view = &layer.camera.view;
        let seen = view.bounds();
        let horizon = horizon(layer, feed);
        let shorter_side = f64::from(view.viewport()[0].min(view.viewport()[1]));
        let screen_margin =
            (layer.motion.reach * view.zoom() * horizon).min(MOST_MARGIN * shorter_side);
        let farthest = MOST_SCREENS_AHEAD * seen.width().max(seen.height());
        Self {
            layer,
            seen,
            horizon,
            capacity: feed.link.capacity(),
            margin: screen_margin.max(REST_MARGIN) / view.zoom(),
            ahead: layer
                .motion
                .velocity
                .map(|speed| (speed * LOOK_AHEAD * horizon).clamp(-farthest, farthest)),
        }
    }

    pub(super) fn add_zones(&self, zones: &mut Vec<Zone>) {
        let level = self.layer.choice.level;
        let widest = self.widest_view();
        zones.push(self.zone(
            self.path(widest, self.margin),
            level,
            self.approach(self.seen, 0.0),
        ));
        zones.extend(self.next_level());
        zones.extend(self.stand_ins());
        zones.extend(self.probe());

        if self.layer.pace.load > 1.0 && level < self.layer.last_level() {
            zones.push(self.zone(
                self.path(widest, 0.0),
                level + 1,
                self.approach(self.seen, 0.0),
            ));
        }
        for net in NETS.map(|up| level + up) {
            if net <= self.layer.last_level() {
                let timing = self.approach(self.seen, self.horizon * NET_DELAY);
                zones.push(self.zone(self.path(widest, 2.0 * self.margin), net, timing));
            }
        }
    }

    /// What the camera will see if it zooms out, and has seen if it shakes.
    fn widest_view(&self) -> Rect {
        let view = self.layer.camera.view;
        let zoom = self.zoom_after(LOOK_AHEAD * self.horizon).min(view.zoom());
        let bounds = view.zoomed(zoom).bounds();
        let roamed = self.layer.motion.roamed();
        bounds
            .swept([roamed.left, roamed.top])
            .swept([roamed.right, roamed.bottom])
    }

    fn zoom_after(&self, seconds: f64) -> f64 {
        let doublings = (self.layer.motion.zoom_rate() * seconds).clamp(-1.0, 1.0);
        self.layer.camera.view.zoom() * two_to_the(doublings)
    }

    fn path(&self, from: Rect, margin: f64) -> Rect {
        from.grown(margin).joined(from.swept(self.ahead))
    }

    /// The level that a zoom is heading for.
    fn next_level(&self) -> Option<Zone> {
        let layer = self.layer;
        let last_zoom = self.zoom_after(self.horizon + LEVEL_LEAD);
        let next = layer.level_at(last_zoom);
        if next == layer.choice.level || layer.choice.is_coarsened || layer.choice.is_link_limited {
            return None;
        }
        let view = layer.camera.view;
        let crossing = two_to_the(layer.camera.bias - f64::from(layer.choice.level.max(next)));
        let until_crossing = ((crossing / view.zoom()).log2() / layer.motion.zoom_rate()).max(0.0);
        let then = view.zoomed(crossing.min(last_zoom)).bounds();
        let area = then.swept(self.ahead).grown(f64::from(1u32 << next));
        Some(self.zone(area, next, self.approach(then, until_crossing / 2.0)))
    }

    /// A few coarse tiles, while most of the view is drawn from coarser ones still.
    fn stand_ins(&self) -> Option<Zone> {
        let layer = self.layer;
        if layer.cover.is_complete {
            return None;
        }
        let in_view = layer.cover.cells.len();
        let is_slow = self
            .capacity
            .is_some_and(|capacity| in_view as f64 / capacity > LONG_WAIT);
        let most = (in_view / TILES_PER_STAND_IN[usize::from(is_slow)]).max(1);
        let levels =
            layer.choice.level + NETS[0]..=layer.last_level().min(layer.choice.level + NETS[1]);
        let tiles: TileRange = levels
            .map(|level| layer.under(self.seen, level))
            .find(|tiles| tiles.len() <= most)?;
        let as_good = layer
            .cover
            .pieces
            .iter()
            .filter(|piece| piece.tile.level <= tiles.level());
        let is_needed = 2 * (as_good.count() as u64) < in_view;
        is_needed.then(|| Zone::new(layer, tiles, Timing::StandIn))
    }

    fn probe(&self) -> Option<Zone> {
        let center = self.layer.pace.probe?.center();
        let level = self.layer.choice.level.checked_sub(1)?;
        let half_side = (PROBE_SIDE - 1.0) / 2.0 * self.layer.pyramid.span(level);
        let area = Rect::around([center; 4]).grown(half_side);
        Some(self.zone(area, level, Timing::Idle))
    }

    fn approach(&self, seen: Rect, after: f64) -> Timing {
        Timing::Approach(self.course(seen, after))
    }

    fn course(&self, seen: Rect, after: f64) -> Approach {
        let motion = &self.layer.motion;
        Approach {
            seen,
            after,
            velocity: motion.velocity,
            turn_speed: motion.reach.max(self.margin / self.horizon) / 2.0,
            turn_delay: self.horizon * TURN_DELAY,
        }
    }

    fn zone(&self, area: Rect, level: u8, timing: Timing) -> Zone {
        Zone::new(self.layer, self.layer.under(area, level), timing)
    }
}

fn horizon(layer: &Layer, feed: &Feed) -> f64 {
    let motion = &layer.motion;
    if motion.reach == 0.0 && motion.zoom_rate() == 0.0 {
        return REST_HORIZON;
    }
    // Tiles come into view a row or column at a time, and the last of them waits for the others.
    let at_once = (layer.choice.tiles.len() as f64).sqrt();
    // The busier the link, the longer it takes to make up for a run of large tiles.
    let spare_share = 1.0 - layer.pace.load.min(MOST_LOAD);
    let capacity = feed.link.capacity();
    let queueing = capacity.map_or(0.0, |capacity| at_once / (capacity * spare_share));
    let transit = FRAMES_IN_TRANSIT * motion.frame_time + motion.step_wait();
    (1.25 * feed.latency() + queueing + transit).min(LONGEST_HORIZON)
}
