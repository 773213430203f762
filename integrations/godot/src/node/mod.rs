//! The node's properties and its life. `frame` has what it does by itself, and `methods` what scripts call.

mod frame;

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use godot::classes::notify::CanvasItemNotification;
use godot::classes::{INode2D, RenderingServer};
use godot::prelude::*;
use vastmap::{Error, Map};

use crate::painting::{CanvasMode, Painting};
use crate::sampling::Sampling;
use crate::source::Opener;
use crate::stream::Stream;
use crate::viewports::Viewports;

/// The nodes that have opened a map, and so may have threads.
static OPEN_NODES: Mutex<Vec<InstanceId>> = Mutex::new(Vec::new());

/// A huge picture, streamed in tiles.
///
/// Its top left corner is the node's origin, and a map pixel is one local unit. Slice the picture first, with
/// `vastmap slice world.png -o world.pmtiles`. It is drawn in every viewport that shares its world, and follows
/// `modulate`, `self_modulate`, `material` and `texture_filter`. A hidden one goes on streaming.
#[derive(GodotClass)]
#[class(tool, init, base = Node2D)]
pub(crate) struct VastMap2D {
    /// A `.pmtiles` file, or a map's folder or its `map.json`. It is opened in the background.
    #[export(file = "*.pmtiles,*.json,*.dzi")]
    path: GString,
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
    /// The most memory that its tiles take, for all viewports together.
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

    /// The most memory that the tiles for `sample` and `cast` take.
    #[export_group(name = "Sampler", prefix = "sampler_")]
    #[export(range = (1.0, 64.0, or_greater, suffix = "MiB"))]
    #[init(val = 4)]
    sampler_budget_mib: u32,

    state: State,
    preloads: HashMap<String, Vector2>,
    viewports: Viewports,
    /// Whether Godot has drawn since the last process frame.
    has_drawn: bool,
    base: Base<Node2D>,
}

// After the class, whose derive defines a macro that the methods need.
mod methods;

/// All that belongs to one path.
#[derive(Default)]
struct State {
    path: GString,
    opener: Option<Opener>,
    map: Option<Map>,
    painting: Painting,
    stream: Option<Stream>,
    sampling: Option<Sampling>,
    /// Why the map is not shown as it should be.
    error: Option<Error>,
    sampler_error: Option<String>,
    told_progress: f64,
    has_told_loaded: bool,
    has_told_replaced: bool,
}

#[godot_api]
impl INode2D for VastMap2D {
    // A script's `_process` or `_enter_tree` would take the place of ours, so these are notifications and signals.
    fn on_notification(&mut self, what: CanvasItemNotification) {
        match what {
            CanvasItemNotification::ENTER_TREE => {
                self.viewports.forget();
                for (mut emitter, signal, method) in self.connections() {
                    emitter.connect(signal, &method);
                }
            }
            CanvasItemNotification::EXIT_TREE => {
                for (mut emitter, signal, method) in self.connections() {
                    emitter.disconnect(signal, &method);
                }
            }
            _ => {}
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        let error = self.state.error.as_ref().map(Error::to_string);
        let hint = self
            .path
            .is_empty()
            .then(|| "Set Path to a map that `vastmap slice` made.".to_owned());
        error.or(hint).iter().map(GString::from).collect()
    }
}

impl VastMap2D {
    /// By the methods' names, so that they outlive a reload of the library.
    fn connections(&self) -> [(Gd<Object>, &'static str, Callable); 3] {
        let node = self.base();
        let tree: Gd<Object> = node.get_tree().upcast();
        let server = RenderingServer::singleton().upcast();
        [
            (tree.clone(), "node_added", node.callable("_on_node_added")),
            (tree, "process_frame", node.callable("_on_process_frame")),
            (server, "frame_pre_draw", node.callable("_on_pre_draw")),
        ]
    }

    /// Begins anew if the path has changed.
    fn follow_path(&mut self) {
        if self.state.path == self.path {
            return;
        }
        let old = std::mem::take(&mut self.state);
        // What was ordered before there was a path is meant for the first.
        if old.path.is_empty() {
            self.state.painting = old.painting;
        }
        self.state.path = self.path.clone();
        self.state.opener = (!self.path.is_empty()).then(|| Opener::new(&self.path));
        let own = self.base().instance_id();
        let mut nodes = open_nodes();
        nodes.retain(|node| *node != own && node.lookup_validity());
        nodes.push(own);
    }
}

/// Makes every node let go of its map and its threads.
pub(crate) fn close_all() {
    for id in std::mem::take(&mut *open_nodes()) {
        if let Ok(mut node) = Gd::<VastMap2D>::try_from_instance_id(id) {
            node.bind_mut().state = State::default();
        }
    }
}

fn open_nodes() -> MutexGuard<'static, Vec<InstanceId>> {
    OPEN_NODES.lock().unwrap_or_else(PoisonError::into_inner)
}

fn mebibytes(count: u32) -> u64 {
    u64::from(count) << 20
}
