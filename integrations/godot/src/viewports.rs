//! Finds the viewports that see a node, and where in each of them Godot is going to draw it.

use godot::classes::sub_viewport::UpdateMode;
use godot::classes::{
    CanvasItem, CanvasLayer, Engine, ParallaxLayer, RenderingServer, SubViewport, Viewport, Window,
};
use godot::prelude::*;
use vastmap::{Camera, CameraId};

use crate::values::{matrix, point};

/// Viewports that share a world differ in level and parallax, so each draws tiles of its own. The visibility layers that the
/// inspector does not show keep those apart.
const FIRST_PRIVATE_LAYER: usize = 20;
const PRIVATE_LAYERS: usize = 32 - FIRST_PRIVATE_LAYER;
/// Godot lights one canvas item with no more than this many.
const MOST_LIGHTS: usize = 15;
/// Screen pixels around the view: always, for snapping, and at most, for physics interpolation.
const LEAST_MARGIN: f32 = 4.0;
const MOST_MARGIN: f32 = 1024.0;
/// How many times a parallax node's repeats are followed along each axis.
pub(crate) const MOST_REPEATS: i32 = 16;

/// What the tree has that matters to a map. Some of it may have left since.
#[derive(Clone, Default)]
pub(crate) struct Survey {
    viewports: Vec<InstanceId>,
    lights: Vec<InstanceId>,
}

/// A viewport that sees a node.
pub(crate) struct Watcher {
    pub(crate) viewport: InstanceId,
    /// One for each time that a parallax node above draws it.
    pub(crate) cameras: Vec<(CameraId, Camera)>,
    /// The visibility layers of its tiles.
    pub(crate) layers: u32,
    pub(crate) has_hdr: bool,
}

impl Survey {
    pub(crate) fn take() -> Self {
        let Some(root) = root() else {
            return Self::default();
        };
        let find = |class: &str| -> Vec<InstanceId> {
            let found = root.find_children_ex("*").type_(class).owned(false).done();
            found.iter_shared().map(|node| node.instance_id()).collect()
        };
        Self {
            viewports: [vec![root.instance_id()], find("Viewport")].concat(),
            lights: find("Light2D"),
        }
    }

    pub(crate) fn note_light(&mut self, light: InstanceId) {
        self.lights
            .retain(|known| known.lookup_validity() && *known != light);
        self.lights.push(light);
    }

    /// Whether one canvas item could have more lights than Godot gives it.
    pub(crate) fn has_many_lights(&self) -> bool {
        self.lights
            .iter()
            .filter(|light| light.lookup_validity())
            .nth(MOST_LIGHTS)
            .is_some()
    }

    /// `earlier` is the node's global transform before the last physics tick, if it is drawn somewhere between that and its own.
    pub(crate) fn watchers_of(
        &self,
        node: &Gd<Node2D>,
        earlier: Option<Transform2D>,
    ) -> Vec<Watcher> {
        if !node.is_inside_tree() {
            return Vec::new();
        }
        let sharing = self.sharing_canvas_of(node);
        let repeats = repeats_of(node);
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
            let lens = Lens::new(viewport, node.get_canvas_layer_node().as_ref());
            let margin = earlier.map_or(0.0, |earlier| {
                lens.travel(earlier, node.get_global_transform())
            });
            let first_id = viewport
                .instance_id()
                .to_i64()
                .cast_unsigned()
                .wrapping_mul(1 << 9);
            let cameras = repeats
                .iter()
                .map(|shift| lens.camera(*shift, LEAST_MARGIN + margin.min(MOST_MARGIN)));
            watchers.push(Watcher {
                viewport: viewport.instance_id(),
                cameras: (first_id..).map(CameraId).zip(cameras).collect(),
                layers,
                has_hdr: viewport.is_using_hdr_2d(),
            });
        }
        watchers
    }

    fn sharing_canvas_of(&self, node: &Gd<Node2D>) -> Vec<Gd<Viewport>> {
        let layer = node.get_canvas_layer_node();
        if Engine::singleton().is_editor_hint() || layer.is_some() {
            let custom = layer.and_then(|layer| layer.get_custom_viewport()?.try_cast().ok());
            return custom.or_else(|| node.get_viewport()).into_iter().collect();
        }
        let world = node.get_world_2d();
        let alive = self
            .viewports
            .iter()
            .filter_map(|id| Gd::<Viewport>::try_from_instance_id(*id).ok());
        alive
            .filter(|viewport| viewport.is_inside_tree() && viewport.find_world_2d() == world)
            .collect()
    }
}

/// How a viewport sees a canvas.
struct Lens {
    /// From the canvas to physical pixels.
    to_screen: Transform2D,
    size: Vector2,
}

impl Lens {
    fn new(viewport: &Gd<Viewport>, layer: Option<&Gd<CanvasLayer>>) -> Self {
        let stretch = viewport.get_stretch_transform();
        let size = stretch.basis_xform(viewport.get_visible_rect().size);
        let global = stretch * viewport.get_global_canvas_transform();
        let to_screen = match layer {
            None => global * viewport.get_canvas_transform(),
            Some(layer) if !layer.is_following_viewport() => global * layer.get_transform(),
            Some(layer) => {
                // The renderer scales around the middle of the screen, which the layer's own final transform leaves out.
                let scale = if Engine::singleton().is_editor_hint() {
                    1.0
                } else {
                    layer.get_follow_viewport_scale()
                };
                let unscaled = global * viewport.get_canvas_transform() * layer.get_transform();
                unscaled
                    .translated(-size / 2.0)
                    .scaled(Vector2::splat(scale))
                    .translated(size / 2.0)
            }
        };
        Self { to_screen, size }
    }

    /// For a node that is drawn moved by `shift`.
    fn camera(&self, shift: Vector2, margin: f32) -> Camera {
        let margin = Vector2::splat(margin.ceil());
        let size = (self.size + 2.0 * margin).round();
        let to_screen = self.to_screen.translated_local(shift).translated(margin);
        let camera = Camera::new(matrix(to_screen), [size.x as u32, size.y as u32]);
        match self.to_screen.determinant().is_normal() {
            true => {
                camera.with_position(point(self.to_screen.affine_inverse() * (self.size / 2.0)))
            }
            false => camera,
        }
    }

    /// The farthest that anything on the screen has moved between two transforms of a node.
    fn travel(&self, from: Transform2D, to: Transform2D) -> f32 {
        let now = self.to_screen * to;
        if from == to || !now.determinant().is_normal() {
            return 0.0;
        }
        let back = self.to_screen * from * now.affine_inverse();
        let corners = [Vector2::ZERO, Vector2::RIGHT, Vector2::DOWN, Vector2::ONE]
            .map(|corner| corner * self.size);
        corners
            .into_iter()
            .map(|corner| (back * corner).distance_to(corner))
            .fold(0.0, f32::max)
    }
}

/// What the main window sees of its world.
pub(crate) fn screen_camera() -> Option<Camera> {
    Some(Lens::new(&root()?.upcast(), None).camera(Vector2::ZERO, LEAST_MARGIN))
}

fn root() -> Option<Gd<Window>> {
    Engine::singleton()
        .get_main_loop()?
        .try_cast::<SceneTree>()
        .ok()?
        .get_root()
}

/// The nearest node above that draws its children repeated, with its period and its number of repeats.
pub(crate) fn repeater_of(node: &Gd<Node2D>) -> Option<(Gd<CanvasItem>, Vector2, i32)> {
    let parent_of = |item: &Gd<CanvasItem>| item.get_parent()?.try_cast::<CanvasItem>().ok();
    std::iter::successors(parent_of(&node.clone().upcast()), parent_of).find_map(|item| {
        // The bindings leave Parallax2D out as experimental.
        let (period, times) = if item.is_class("Parallax2D") {
            (
                item.get("repeat_size").try_to().ok()?,
                item.get("repeat_times").try_to().ok()?,
            )
        } else {
            (
                item.clone()
                    .try_cast::<ParallaxLayer>()
                    .ok()?
                    .get_mirroring(),
                1,
            )
        };
        (period != Vector2::ZERO).then_some((item, period, times))
    })
}

/// How far each of a node's copies is moved on its canvas.
fn repeats_of(node: &Gd<Node2D>) -> Vec<Vector2> {
    let Some((repeater, period, times)) = repeater_of(node) else {
        return vec![Vector2::ZERO];
    };
    let times = times.min(MOST_REPEATS);
    let steps = |period: f32| {
        if period == 0.0 {
            0..=0
        } else {
            -(times / 2)..=times - times / 2
        }
    };
    let basis = repeater.get_global_transform();
    let mut shifts = Vec::new();
    for row in steps(period.y) {
        for column in steps(period.x) {
            shifts.push(basis.basis_xform(period * Vector2::new(column as f32, row as f32)));
        }
    }
    // The first is the one that sampling and preloads go by.
    shifts.sort_by_key(|shift| *shift != Vector2::ZERO);
    shifts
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
