//! Which tiles a moving camera will need, and when.

use super::urgency;
use crate::grid::{Rect, TileId};
use crate::stream::layer::Layer;

/// Screen pixels kept loaded around a camera at rest, which may set off at any moment.
const REST_MARGIN: f64 = 128.0;
/// The most that is kept for a turn, as a share of the viewport's shorter side: more is mostly never drawn.
const MAX_MARGIN: f64 = 0.33;
/// A new level is a screenful of tiles at once, so it is asked for this many seconds sooner.
const LEVEL_LEAD: f64 = 0.3;
/// How many levels up the safety net lies.
const NETS: [u8; 2] = [2, 4];

/// Offers tiles with their urgency, at most `most` for each area.
pub(super) fn predict(
    layer: &Layer,
    latency: f64,
    most: usize,
    offer: &mut impl FnMut(TileId, f32),
) {
    let Layer {
        view,
        motion,
        pyramid,
        ..
    } = layer;
    // Besides the latency, frames pass while a tile is noticed, queued, received and uploaded.
    // At rest the plan must not follow the estimates, or each load would change which tiles a full budget keeps.
    let resting = motion.is_at_rest() && motion.reach == 0.0;
    let horizon = if resting {
        0.1
    } else {
        (1.25 * latency + 4.0 * motion.frame_time).min(2.0)
    };
    let shorter_side = f64::from(view.viewport()[0].min(view.viewport()[1]));
    let margin = (motion.reach * view.zoom() * horizon)
        .min(MAX_MARGIN * shorter_side)
        .max(REST_MARGIN)
        / view.zoom();
    let farthest = 4.0 * view.bounds().width().max(view.bounds().height());
    let ahead = motion
        .velocity
        .map(|speed| (speed * 1.5 * horizon).clamp(-farthest, farthest));
    let turn_speed = (0.5 * motion.reach).max(margin / horizon / 2.0);

    let mut area = |seen: Rect, wanted: Rect, level: u8, after: f64| {
        for cell in pyramid
            .under(wanted, level, layer.wrap)
            .limited_to(most)
            .cells()
        {
            let bounds = pyramid.cell_bounds(cell);
            if level == layer.level && bounds.overlaps(&seen) {
                continue;
            }
            let time = |axis: usize| {
                let ((low, high), (start, end), speed) =
                    (seen.span(axis), bounds.span(axis), motion.velocity[axis]);
                ((start - high) / speed.max(turn_speed))
                    .max((low - end) / (-speed).max(turn_speed))
                    .max(0.0)
            };
            let time = time(0).max(time(1));
            offer(
                cell.tile,
                if time == 0.0 && after < 0.0 {
                    urgency::STAND_IN
                } else {
                    (after.abs() + time) as f32
                },
            );
        }
    };
    let path = |seen: Rect, margin: f64| seen.grown(margin).joined(seen.swept(ahead));

    let (seen, level) = (view.bounds(), layer.level);
    let zoom_after =
        |seconds: f64| view.zoom() * (motion.zoom_rate * seconds).clamp(-1.0, 1.0).exp2();
    let widest = view
        .zoomed(zoom_after(1.5 * horizon).min(view.zoom()))
        .bounds();
    area(seen, path(widest, margin), level, 0.0);

    let last_zoom = zoom_after(horizon + LEVEL_LEAD);
    let next = layer.level_at(last_zoom);
    if next != level && !layer.coarsened {
        let crossing = (layer.bias - f64::from(level.max(next))).exp2();
        let after = ((crossing / view.zoom()).log2() / motion.zoom_rate).max(0.0);
        let then = view.zoomed(crossing.min(last_zoom)).bounds();
        area(
            then,
            then.swept(ahead).grown(f64::from(1u32 << next)),
            next,
            after / 2.0,
        );
    }

    for coarser in NETS
        .map(|up| level + up)
        .into_iter()
        .filter(|&coarser| coarser < pyramid.levels())
    {
        // Negative marks a net that is needed now, because the view is not sharp.
        let after = if layer.sharp || layer.coarsened {
            horizon / 2.0
        } else {
            -horizon / 2.0
        };
        area(seen, path(widest, 2.0 * margin), coarser, after);
    }
}
