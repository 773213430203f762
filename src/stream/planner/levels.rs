//! Chooses each layer's level so that what is in view fits the budget.

use super::MAX_CELLS;
use crate::stream::layer::Layer;

/// Sets every layer's level and visible range. `room` is what the tops leave.
pub(super) fn choose(layers: &mut [Layer], room: u64) {
    // While a layer moves, a level finer than it was forced to must fit wherever the view stands on the grid.
    // Otherwise it would come and go as the view straddles one column more or less.
    let cautious = |layer: &Layer| {
        layer.coarsened && !layer.motion.is_at_rest() && layer.visible.level() < layer.level
    };
    for layer in layers.iter_mut() {
        layer.visible = layer.needed(layer.asked_level());
        while layer.visible.len() > MAX_CELLS as u64 && can_coarsen(layer) {
            layer.visible = layer.needed(layer.visible.level() + 1);
        }
        layer.visible = layer.visible.clone().limited_to(MAX_CELLS);
    }
    loop {
        let cost = |index: usize| {
            if cautious(&layers[index]) {
                worst_bytes(&layers[index])
            } else {
                bytes(&layers[index])
            }
        };
        let unshared = |index: usize| cost(index) - shared_bytes(&layers[index], &layers[..index]);
        let all = 0..layers.len();
        if all.clone().map(cost).sum::<u64>() <= room
            || all.clone().map(unshared).sum::<u64>() <= room
        {
            break;
        }
        let Some(index) = all
            .filter(|&index| can_coarsen(&layers[index]) && cost(index) > 0)
            .max_by_key(|&index| cost(index))
        else {
            share_out(layers, room);
            break;
        };
        layers[index].visible = layers[index].needed(layers[index].visible.level() + 1);
    }
    for layer in layers {
        layer.level = if layer.visible.is_empty() {
            layer.asked_level()
        } else {
            layer.visible.level()
        };
        layer.coarsened = layer.level > layer.asked_level();
    }
}

fn can_coarsen(layer: &Layer) -> bool {
    layer.visible.level() + 1 < layer.pyramid.levels()
}

fn is_free(layer: &Layer) -> bool {
    layer.hidden
        || layer.visible.is_empty()
        || layer
            .pyramid
            .top()
            .is_some_and(|top| top.level == layer.visible.level())
}

fn bytes(layer: &Layer) -> u64 {
    if is_free(layer) {
        0
    } else {
        layer.visible.len() * layer.tile_bytes()
    }
}

fn worst_bytes(layer: &Layer) -> u64 {
    let (level, bounds) = (layer.visible.level(), layer.view.bounds());
    let (span, grid) = (layer.pyramid.span(level), layer.pyramid.grid_size(level));
    let bounds = bounds.grown(f64::from(1u32 << level));
    let count = |axis: usize, extent: f64| {
        // The cut tile at a wrapped edge can add one more.
        let cut = layer.wrap[axis] && f64::from(layer.pyramid.size()[axis]) % span != 0.0;
        ((extent / span).ceil() + 1.0 + f64::from(cut)).min(grid[axis].into())
    };
    let worst = (count(0, bounds.width()) * count(1, bounds.height())).min(MAX_CELLS as f64) as u64;
    if is_free(layer) {
        0
    } else {
        bytes(layer).max(worst * layer.tile_bytes())
    }
}

/// The bytes of the tiles that an earlier camera on the same map has too.
fn shared_bytes(layer: &Layer, earlier: &[Layer]) -> u64 {
    let others = earlier
        .iter()
        .filter(|other| other.feed == layer.feed && !other.hidden);
    if is_free(layer) || others.clone().next().is_none() {
        return 0;
    }
    let shared = layer
        .visible
        .iter()
        .filter(|&tile| others.clone().any(|other| other.visible.contains(tile)));
    shared.count() as u64 * layer.tile_bytes()
}

/// Maps without a coarser level keep the middle of their views.
fn share_out(layers: &mut [Layer], room: u64) {
    let (mut total, mut room) = (layers.iter().map(bytes).sum::<u64>(), room);
    for layer in layers.iter_mut().filter(|layer| !is_free(layer)) {
        let share = (u128::from(room) * u128::from(bytes(layer)) / u128::from(total)) as u64;
        total -= bytes(layer);
        layer.visible = layer
            .visible
            .clone()
            .limited_to((share / layer.tile_bytes()) as usize);
        room -= bytes(layer);
    }
}
