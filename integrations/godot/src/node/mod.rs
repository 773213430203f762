//! The node's properties and its life. `frame` has what it does by itself, `drawing` how it draws, and `methods`, `level` and `solid` what scripts call.

mod drawing;
mod frame;

use std::collections::HashMap;

use godot::classes::INode2D;
use godot::classes::notify::CanvasItemNotification;
use godot::prelude::*;
use vastmap::{MapSource, PreloadId, ReadId};

use crate::colliders::Colliders;
use crate::items::Items;
use crate::materials::Materials;
use crate::path::Paths;
use crate::pieces::Pieces;
use crate::recipe::VastMapSlice;
use crate::request::VastMapRequest;
use crate::stage::{StagedMap, with_stage};
use crate::viewports::{MOST_REPEATS, Watcher, repeater_of};

#[derive(GodotConvert, Var, Export, Clone, Copy, Default, PartialEq)]
#[godot(via = i64)]
pub(crate) enum CanvasMode {
    #[default]
    None,
    Over,
    Filled,
}

/// A huge picture, streamed in tiles.
///
/// Its top left corner is the node's origin, and a map pixel is one local unit. Give it a `slice`, or the `path` of a
/// map that `vastmap slice` has made. It is drawn, lit and clipped as a Sprite2D is, in every viewport that shares its
/// world. A hidden one goes on streaming.
#[derive(GodotClass)]
#[class(tool, init, base = Node2D)]
pub(crate) struct VastMap2D {
    /// A `.pmtiles` file, or a map's folder or its `map.json`. It is opened in the background.
    #[export(file = "*.pmtiles,*.json,*.dzi")]
    // Its getter must not be called `get_path`, which every node has.
    #[var(get = get_map_path, set = set_path)]
    path: GString,
    /// Has the editor make the map from a picture or a working file, again on every save of that, and set `path`.
    #[export]
    slice: Option<Gd<VastMapSlice>>,
    /// How fast it scrolls as a camera moves: 1 with the world, 0.5 half as fast, 0 not at all.
    #[export]
    #[init(val = Vector2::ONE)]
    parallax: Vector2,
    /// Whether it repeats without end in x.
    #[export]
    wrap_x: bool,
    /// Whether it repeats without end in y.
    #[export]
    wrap_y: bool,
    /// The most memory that its tiles take, for all viewports together. All maps share the project setting `vastmap/budget_mib`.
    #[export(range = (1.0, 1024.0, or_greater, suffix = "MiB"))]
    #[init(val = 128)]
    budget_mib: u32,
    /// Whether its textures are BC7 or ASTC, where the device has one of those: a quarter of the memory, at a small loss.
    #[export]
    compressed: bool,
    /// Whether a new slice on disk is shown at once, in the editor and in debug builds.
    #[export]
    #[init(val = true)]
    hot_reload: bool,
    /// An object enters within so many map pixels of a viewport's view, and leaves beyond twice that.
    #[export(range = (0.0, 8192.0, suffix = "px"))]
    #[init(val = 256.0)]
    object_margin: f64,

    /// Whether its middle is at the node's origin, and not its top left corner.
    #[export_group(name = "Offset")]
    #[export]
    centered: bool,
    /// How far it is drawn from the node's origin.
    #[export]
    offset: Vector2,
    /// Whether it is mirrored in x.
    #[export]
    flip_h: bool,
    /// Whether it is mirrored in y.
    #[export]
    flip_v: bool,
    /// Whether only `region_rect` is shown.
    #[export_group(name = "Region", prefix = "region_")]
    #[export]
    region_enabled: bool,
    /// The part of the map that is shown, in its pixels.
    #[export]
    region_rect: Rect2,
    /// Whether it can be drawn on, and what it begins as: Over shows the map, and Filled has the map's size and one colour.
    #[export_group(name = "Canvas", prefix = "canvas_")]
    #[export]
    canvas_mode: CanvasMode,
    /// The colour of a filled canvas.
    #[export]
    #[init(val = Color::BLACK)]
    canvas_color: Color,
    /// Its saves carry this name, and it refuses a save that carries another.
    #[export]
    canvas_name: GString,

    /// Without a path, the canvas has this size, and no picture under it.
    #[export]
    canvas_size: Vector2i,
    /// Whether its solid ground becomes static bodies and light occluders, around each viewport and what `keep_solid` keeps.
    #[export_group(name = "Solid", prefix = "solid_")]
    #[export]
    solid_enabled: bool,
    /// The physics layers of those bodies.
    #[export(flags_2d_physics)]
    #[init(val = 1)]
    solid_collision_layer: u32,
    /// The light mask of those occluders. Without any layer there are none.
    #[export(flags_2d_render)]
    #[init(val = 1)]
    solid_light_mask: u32,
    /// The most memory that the tiles for `sample` and `cast` take. With 0, all maps share half of the budget for theirs.
    #[export_group(name = "Sampler", prefix = "sampler_")]
    #[export(range = (0.0, 64.0, or_greater, suffix = "MiB"))]
    sampler_budget_mib: u32,

    state: State,
    base: Base<Node2D>,
}

// After the class, whose derive defines a macro that the methods need.
mod level;
mod methods;
mod solid;

/// What it has on the stage and in the rendering server.
#[derive(Default)]
struct State {
    // Before the map, so that no item outlives its textures.
    items: HashMap<InstanceId, Items>,
    /// What it has drawn on its own canvas item, while it clips its children.
    own_drawing: Option<(Pieces, Transform2D)>,
    materials: Materials,
    staged: Option<StagedMap>,
    /// With the path that it was made from.
    source: Option<(GString, MapSource)>,
    watchers: Vec<Watcher>,
    /// Its global transform before the last physics tick.
    before_tick: Option<Transform2D>,
    preloads: HashMap<String, PreloadId>,
    requests: HashMap<ReadId, Gd<VastMapRequest>>,
    colliders: Colliders,
    paths: Paths,
    has_warned_of_repeats: bool,
}

impl Drop for State {
    fn drop(&mut self) {
        for preload in self.preloads.values() {
            with_stage(|stage| stage.remove_preload(*preload));
        }
    }
}

#[godot_api]
impl INode2D for VastMap2D {
    // A script's `_enter_tree` or `_draw` would take the place of ours, so these are notifications.
    fn on_notification(&mut self, what: CanvasItemNotification) {
        match what {
            CanvasItemNotification::ENTER_TREE | CanvasItemNotification::EXTENSION_RELOADED => {
                self.state.before_tick = None;
                self.join_stage();
            }
            CanvasItemNotification::PREDELETE => self.state.paths.abandon(),
            CanvasItemNotification::DRAW => {
                if let Some((pieces, transform)) = &self.state.own_drawing {
                    pieces.draw_on_node(self.base().get_canvas_item(), *transform);
                }
            }
            _ => {}
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        let hint = (self.path.is_empty() && self.canvas_size == Vector2i::ZERO)
            .then(|| "Make a new Slice and pick its Source, or set Path to a map.".to_owned());
        let of_slice = self
            .slice
            .as_ref()
            .and_then(|slice| slice.bind().error.clone());
        let warnings = [
            of_slice.or_else(|| self.error()).or(hint),
            self.repeat_warning(),
            self.sorting_warning(),
            self.solid_warning(),
        ];
        warnings.iter().flatten().map(GString::from).collect()
    }
}

impl VastMap2D {
    fn error(&self) -> Option<String> {
        let map = self.state.staged.as_ref()?.0;
        with_stage(|stage| stage.error(map).map(ToString::to_string))
    }

    fn sorting_warning(&self) -> Option<String> {
        let map = self.state.staged.as_ref()?.0;
        let has_props = with_stage(|stage| stage.map(map).is_some_and(|map| map.prop_count() > 0));
        let is_level = has_props && self.canvas_mode != CanvasMode::Filled;
        (is_level && !self.base().is_y_sort_enabled()).then(|| {
            "Turn on Y Sort Enabled, so that its children walk behind and before its props.".into()
        })
    }

    fn solid_warning(&self) -> Option<String> {
        let map = self.state.staged.as_ref().filter(|_| self.solid_enabled)?.0;
        let lacks_it = with_stage(|stage| stage.map(map).is_some_and(|map| !map.has_solid()));
        lacks_it.then(|| "This map has no solid ground; slice it with --solid.".into())
    }

    fn repeat_warning(&self) -> Option<String> {
        let (.., times) = repeater_of(&self.base())?;
        (times > MOST_REPEATS).then(|| format!("A map follows only {MOST_REPEATS} of its Parallax2D's repeats; use Wrap X or Wrap Y instead."))
    }
}
