//! How the node draws what the stage gives it.

use std::collections::HashSet;

use godot::classes::RenderingServer;
use godot::classes::canvas_item::ClipChildrenMode;
use godot::prelude::*;
use vastmap::{Filter, Map, MapId};

use super::{State, VastMap2D};
use crate::items::{Items, Placing};
use crate::look::{Look, material_of};
use crate::materials::Materials;
use crate::pieces::{Grain, Piece, Pieces};
use crate::stage::{Stage, with_stage};
use crate::values::transform;
use crate::viewports::{Survey, Watcher};

/// A level's ground is sorted at least this far above what is seen, so that no actor is under it. It moves in steps of this.
const GROUND_STEP: f32 = 4096.0;

impl VastMap2D {
    pub(crate) fn draw_tiles(&mut self, survey: &Survey) {
        let id = self.join_stage();
        let node = self.base().clone();
        let clips = node.get_clip_children_mode() != ClipChildrenMode::DISABLED;
        let offset = self.offset;
        let State {
            items,
            watchers,
            own_drawing,
            materials,
            ..
        } = &mut self.state;
        let (map, filter) = with_stage(|stage| (stage.map(id).cloned(), stage.filter(id)));
        let has_props = map.as_ref().is_some_and(|map| map.prop_count() > 0);
        let look = Look::of(&node, filter == Filter::Nearest);
        materials.begin_frame(material_of(&node), map.as_ref().map_or(&[], Map::channels));
        let grain = match () {
            () if clips => Grain::Whole,
            () if survey.has_many_lights() && !look.has_uniforms() => Grain::Fine,
            // Each item with instance uniforms takes a share of a small buffer.
            () if survey.has_many_lights() || materials.are_needed() => Grain::Tile,
            () => Grain::Whole,
        };
        let mut drawings = watchers.iter().filter_map(|watcher| {
            let (pieces, transform) =
                with_stage(|stage| drawing(stage, id, watcher, grain, materials))?;
            Some((watcher, (pieces, transform.translated(offset))))
        });

        let own = if clips {
            drawings.next().map(|(_, drawing)| drawing)
        } else {
            None
        };
        if *own_drawing != own {
            match &own {
                Some((pieces, transform)) => {
                    pieces.draw_on_node(node.get_canvas_item(), *transform)
                }
                None => RenderingServer::singleton().canvas_item_clear(node.get_canvas_item()),
            }
            *own_drawing = own;
        }
        let mut unused = std::mem::take(items);
        for (watcher, (pieces, transform)) in drawings.filter(|_| !clips) {
            let mut own_items = unused.remove(&watcher.viewport).unwrap_or_else(Items::new);
            let placing = Placing {
                parent: node.get_canvas_item(),
                sorts_by_y: node.is_y_sort_enabled(),
                layers: watcher.layers,
                tint: node.get_self_modulate(),
                transform,
                ground_y: if has_props {
                    ((pieces.top(transform) / GROUND_STEP).floor() - 1.0) * GROUND_STEP
                } else {
                    0.0
                },
            };
            own_items.draw(pieces, placing, &look);
            items.insert(watcher.viewport, own_items);
        }
        materials.end_frame();
    }
}

/// What a viewport draws of a map, and the transform from its pixels to the node.
fn drawing(
    stage: &Stage,
    map: MapId,
    watcher: &Watcher,
    grain: Grain,
    materials: &mut Materials,
) -> Option<(Pieces, Transform2D)> {
    let placement = stage.local_transform(map, watcher.cameras.first()?.0)?;
    let normal = stage
        .map(map)?
        .channels()
        .iter()
        .position(|name| name == "normal");
    let mut pieces = Pieces::default();
    // Two repeats of a parallax node may both see a prop.
    let mut seen = HashSet::new();
    for (id, camera) in &watcher.cameras {
        for quad in stage.quads(map, *id) {
            pieces.add_ground(
                &quad,
                Piece::new(&quad, normal, materials.copy_for(&quad)),
                camera.viewport(),
                grain,
            );
        }
        for prop in stage.props(map, *id) {
            let corner = [prop.quad.world.left, prop.quad.world.top].map(f64::to_bits);
            if watcher.cameras.len() == 1 || seen.insert((prop.prop, corner)) {
                pieces.add_prop(
                    &prop,
                    Piece::new(&prop.quad, normal, materials.copy_for(&prop.quad)),
                    grain,
                );
            }
        }
    }
    Some((pieces, transform(placement)))
}
