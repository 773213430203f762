//! Finds the viewports that see a node.

use godot::classes::sub_viewport::UpdateMode;
use godot::classes::{Engine, RenderingServer, SubViewport, Viewport};
use godot::prelude::*;

use crate::lens::Lens;

/// Viewports that share a world differ in level and parallax, so each draws tiles of its own. The visibility layers that the
/// inspector does not show keep those apart.
const FIRST_PRIVATE_LAYER: usize = 20;
const PRIVATE_LAYERS: usize = 32 - FIRST_PRIVATE_LAYER;

/// A viewport that sees the node.
pub(crate) struct Watcher {
    pub(crate) viewport: InstanceId,
    pub(crate) lens: Lens,
    /// The visibility layers of its tiles.
    pub(crate) layers: u32,
}

/// Every viewport in the tree.
#[derive(Default)]
pub(crate) struct Viewports {
    /// `None` when they have to be looked for.
    known: Option<Vec<Gd<Viewport>>>,
}

impl Viewports {
    pub(crate) fn forget(&mut self) {
        self.known = None;
    }

    pub(crate) fn watching(&mut self, node: &Gd<Node2D>, parallax: Vector2) -> Vec<Watcher> {
        let sharing = self.sharing_canvas_of(node);
        let mut watchers = Vec::new();
        for (place, viewport) in sharing.iter().enumerate() {
            let layers = if sharing.len() > 1 {
                give_private_layer(viewport, place)
            } else {
                u32::MAX
            };
            let is_culled = viewport.get_canvas_cull_mask() & node.get_visibility_layer() == 0;
            if is_culled || is_switched_off(viewport) || place >= PRIVATE_LAYERS {
                continue;
            }
            let canvas = match node.get_canvas_layer_node() {
                Some(_) => node.get_canvas_transform(),
                None => viewport.get_canvas_transform(),
            };
            let lens = Lens::new(viewport, canvas, node.get_global_transform(), parallax);
            watchers.extend(lens.map(|lens| Watcher {
                viewport: viewport.instance_id(),
                lens,
                layers,
            }));
        }
        watchers
    }

    fn sharing_canvas_of(&mut self, node: &Gd<Node2D>) -> Vec<Gd<Viewport>> {
        if Engine::singleton().is_editor_hint() || node.get_canvas_layer_node().is_some() {
            return node.get_viewport().into_iter().collect();
        }
        let known = self.known.get_or_insert_with(|| all_viewports(node));
        known.retain(|viewport| viewport.is_instance_valid() && viewport.is_inside_tree());
        let world = node.get_world_2d();
        let sharing = known.iter().filter(|it| it.find_world_2d() == world);
        sharing.cloned().collect()
    }
}

fn all_viewports(node: &Gd<Node2D>) -> Vec<Gd<Viewport>> {
    let Some(root) = node.get_tree().get_root() else {
        return Vec::new();
    };
    let search = root.find_children_ex("*").type_("Viewport").owned(false);
    let others = search.done();
    let mut all = vec![root.upcast()];
    all.extend(others.iter_shared().map(Gd::cast));
    all
}

fn give_private_layer(viewport: &Gd<Viewport>, place: usize) -> u32 {
    let layer = 1 << (FIRST_PRIVATE_LAYER + place % PRIVATE_LAYERS);
    let public = viewport.get_canvas_cull_mask() & ((1 << FIRST_PRIVATE_LAYER) - 1);
    RenderingServer::singleton()
        .viewport_set_canvas_cull_mask(viewport.get_viewport_rid(), public | layer);
    layer
}

/// The editor's viewport draws only when something changes, and never counts as off.
fn is_switched_off(viewport: &Gd<Viewport>) -> bool {
    let sub = viewport.clone().try_cast::<SubViewport>();
    sub.is_ok_and(|sub| sub.get_update_mode() == UpdateMode::DISABLED)
        && !Engine::singleton().is_editor_hint()
}
