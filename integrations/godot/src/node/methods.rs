//! What scripts call and listen to.

use godot::classes::Image;
use godot::prelude::*;
use vastmap::{Blend, Error, ErrorKind, Map, Result, WorldCast};

// The derive generates types for the methods and signals.
use super::*;
use crate::download::VastMapDownload;
use crate::images::{image_of, stamp_of};
use crate::stage;
use crate::values::{area, color, point, rectangle, rgba, vector};

/// The least alpha at which `cast` stops, and at which a Sprite2D's pixel counts as opaque.
const SOLID: u8 = 128;
const OPAQUE: u8 = 11;

#[godot_api]
impl VastMap2D {
    /// Lays the stamp on the canvas.
    #[constant]
    const BLEND_OVER: i32 = 0;
    /// Takes as much of the canvas's alpha away as the stamp has.
    #[constant]
    const BLEND_ERASE: i32 = 1;
    /// Puts the stamp's pixels in place of the canvas's, the transparent ones too.
    #[constant]
    const BLEND_REPLACE: i32 = 2;

    /// For `canvas_mode`: it cannot be drawn on.
    #[constant]
    const CANVAS_NONE: i32 = CanvasMode::None as i32;
    /// For `canvas_mode`: it shows the map until it is drawn on.
    #[constant]
    const CANVAS_OVER: i32 = CanvasMode::Over as i32;
    /// For `canvas_mode`: it has the map's size, and `canvas_color` all over.
    #[constant]
    const CANVAS_FILLED: i32 = CanvasMode::Filled as i32;

    /// The map is open, so its size is known. It comes again for each new slice and each patch.
    #[signal]
    fn opened();

    /// `get_progress` has changed, on the way to `loaded`.
    #[signal]
    fn progress_changed(progress: f64);

    /// Nothing is left to wait for. It comes for each path and each new version, after each teleport, and whenever
    /// `is_loaded` has become true again, whether or not something has failed.
    #[signal]
    fn loaded();

    /// The map did not open, a tile did not load, a canvas refused something, or what is kept does not fit.
    /// A passing failure is tried again.
    #[signal]
    fn failed(message: GString, is_passing: bool);

    /// An object has come within `object_margin` of a viewport's view: spawn it. It has `id`, `name`, `class`, `layer`, `shape`,
    /// `bounds`, `points`, `visible`, `image` and `properties`, and its places are the map's pixels.
    #[signal]
    fn object_entered(object: VarDictionary);

    /// An object that had entered is far from every viewport now, or a patch has changed or removed it.
    #[signal]
    fn object_left(object: VarDictionary);

    #[func]
    pub(super) fn get_map_path(&self) -> GString {
        self.path.clone()
    }

    #[func]
    pub(super) fn set_path(&mut self, path: GString) {
        self.path = path;
        // So that it loads outside the tree too. Deferred, since a scene may be made on another thread.
        self.base_mut().call_deferred("_join_stage", &[]);
    }

    #[func(rename = _join_stage)]
    fn join_stage_later(&mut self) {
        self.join_stage();
    }

    /// Opens the map again, to look for a patch. What was drawn on its canvas stays.
    #[func]
    fn reload(&mut self) {
        self.on_stage(|stage, map| stage.reload(map));
    }

    /// The map's size in pixels, or zero until it is open.
    #[func]
    fn get_map_size(&mut self) -> Vector2 {
        self.map().map_or(Vector2::ZERO, |map| {
            vector(map.pyramid().size().map(f64::from))
        })
    }

    /// The map pixel at which Tiled's (0, 0) lies, for a map that was sliced from Tiled.
    #[func]
    fn get_map_origin(&mut self) -> Vector2 {
        self.map().map_or(Vector2::ZERO, |map| {
            vector(map.origin().map(|at| at as f64))
        })
    }

    /// The place that it takes, in local coordinates, once it is open.
    #[func]
    fn get_rect(&mut self) -> Rect2 {
        let bounds = self.on_stage(|stage, map| {
            Some(
                stage
                    .settings(map)?
                    .framing
                    .bounds(stage.map(map)?.pyramid().size()),
            )
        });
        let bounds = bounds.map(rectangle).unwrap_or_default();
        Rect2::new(bounds.position + self.offset, bounds.size)
    }

    /// Whether a local point is on a part of the map that is not transparent. It keeps the pixel there, and is false until that
    /// is loaded, unless the whole map is opaque.
    #[func]
    fn is_pixel_opaque(&mut self, local: Vector2) -> bool {
        let global = self.global_transform() * local;
        self.on_stage(|stage, map| stage.hits(map, point(global), OPAQUE))
    }

    /// From 0 to 1: the share of the tiles in view that are loaded or have failed for good. It is 1 if the map cannot be shown.
    #[func]
    fn get_progress(&mut self) -> f64 {
        // A camera that a script has just moved tells its viewport only later in the frame.
        if let Some(mut camera) = self
            .base()
            .get_viewport()
            .and_then(|viewport| viewport.get_camera_2d())
        {
            camera.force_update_transform();
        }
        self.aim(&stage::survey());
        self.on_stage(|stage, map| stage.progress(map))
    }

    /// Whether nothing is left to wait for, as a loading screen asks. If not, `loaded` is to come.
    #[func]
    fn is_loaded(&mut self) -> bool {
        let is_loaded = self.get_progress() == 1.0;
        if !is_loaded {
            self.on_stage(|stage, map| stage.expect_loaded(map));
        }
        is_loaded
    }

    /// For `await`: it ends once nothing is left to wait for, also if that is so already.
    #[func]
    fn until_loaded(&mut self) -> Signal {
        self.get_progress();
        self.on_stage(|stage, map| stage.expect_loaded(map));
        Signal::from_object_signal(&self.to_gd(), "loaded")
    }

    /// Whether the map is open and every viewport that sees it had all its tiles at the last frame.
    #[func]
    fn is_sharp(&mut self) -> bool {
        self.on_stage(|stage, map| stage.is_sharp(map))
    }

    /// Why the map could not be opened or shown, or an empty string.
    #[func]
    fn get_error(&self) -> GString {
        GString::from(&self.error().unwrap_or_default())
    }

    /// Its `budget`, `bytes`, `texture_bytes`, `textures`, `loading` and `failed`, and the `total_bytes` and `uploads` of all maps.
    #[func]
    fn get_stats(&mut self) -> VarDictionary {
        let (stats, all) = self.on_stage(|stage, map| (stage.stats_of(map), stage.stats()));
        vdict! {
            "budget" => stats.budget as i64,
            "bytes" => stats.bytes as i64,
            "texture_bytes" => stats.texture_bytes as i64,
            "textures" => stats.textures as i64,
            "loading" => stats.loading as i64,
            "failed" => stats.failed as i64,
            "total_bytes" => all.bytes as i64,
            "uploads" => all.uploads as i64,
        }
    }

    /// The map pixel at a global point. With parallax, it is as the largest viewport sees it. If it is centred or mirrored, that
    /// is known only once it is open.
    #[func(rename = to_map)]
    fn pixel_at(&mut self, global: Vector2) -> Vector2 {
        self.on_stage(|stage, map| stage.to_map(map, point(global)))
            .map_or(Vector2::INF, vector)
    }

    /// The reverse of `to_map`.
    #[func(rename = to_world)]
    fn point_of(&mut self, pixel: Vector2) -> Vector2 {
        self.on_stage(|stage, map| stage.to_world(map, point(pixel)))
            .map_or(Vector2::INF, vector)
    }

    /// Keeps loaded what the largest viewport would see around a global point, for a teleport or a cut scene. The same name
    /// moves it. The node need not be in the tree.
    #[func]
    fn set_preload(&mut self, name: GString, global: Vector2) {
        let known = self.state.preloads.get(&name.to_string()).copied();
        let preload = self.on_stage(|stage, map| {
            let preload = known.unwrap_or_else(|| stage.preload(Some(map), point(global)));
            stage.move_preload(preload, point(global));
            preload
        });
        self.state.preloads.insert(name.to_string(), preload);
    }

    /// From 0 to 1: the share of the tiles there that are loaded or have failed for good. An unknown name is an error, and gives 1.
    #[func]
    fn get_preload_progress(&mut self, name: GString) -> f64 {
        let Some(&preload) = self.state.preloads.get(&name.to_string()) else {
            godot_error!("there is no preload \"{name}\"; name one that set_preload has made");
            return 1.0;
        };
        self.on_stage(|stage, _| stage.preload_progress(preload))
    }

    /// Lets a preloaded place go.
    #[func]
    fn remove_preload(&mut self, name: GString) {
        if let Some(preload) = self.state.preloads.remove(&name.to_string()) {
            with_stage(|stage| stage.remove_preload(preload));
        }
    }

    /// For a map on a server: fetches all that lies in a rectangle of its pixels into the cache of downloads, to be played offline.
    /// The map must be open.
    #[func]
    fn download(&mut self, pixels: Rect2) -> Gd<VastMapDownload> {
        let map = self
            .map()
            .ok_or_else(|| usage("the map is not open; await `opened` first"));
        VastMapDownload::of(map.map(|map| map.download(area(pixels))))
    }

    /// Draws a stamp on the canvas, around a global point. The stamp is in the map's pixels, and lies along its axes. The map
    /// need not be open yet. BLEND_ERASE also opens its solid ground.
    #[func]
    fn draw_stamp(&mut self, stamp: Gd<Image>, center: Vector2, #[opt(default = 0)] blend: i32) {
        if let Some((stamp, blend)) = self.stroke_of(&stamp, blend) {
            self.on_stage(|stage, map| stage.draw(map, &stamp, point(center), blend));
        }
    }

    /// The same for a global polygon of one colour, such as a level's `get_sight`, with BLEND_OVER or BLEND_ERASE.
    #[func]
    fn draw_polygon_stamp(
        &mut self,
        points: PackedVector2Array,
        color: Color,
        #[opt(default = 0)] blend: i32,
    ) {
        let points: Vec<_> = points.as_slice().iter().copied().map(point).collect();
        match self.check_canvas().and_then(|()| blend_of(blend)) {
            Ok(blend) => {
                self.on_stage(|stage, map| stage.draw_polygon(map, &points, rgba(color), blend))
            }
            Err(error) => self.tell_of(&error),
        }
    }

    /// Takes back all that was drawn.
    #[func]
    fn clear_canvas(&mut self) {
        self.on_stage(|stage, map| stage.clear_canvas(map));
    }

    /// What was drawn, for `restore_canvas`. Before the map is open it is the save that waits to be restored; without one it
    /// is empty, and `failed` is emitted.
    #[func]
    fn save_canvas(&mut self) -> PackedByteArray {
        let save = self
            .check_canvas()
            .and_then(|()| self.on_stage(|stage, map| stage.save(map)));
        save.inspect_err(|error| self.tell_of(error))
            .unwrap_or_default()
            .into()
    }

    /// Puts a save's changes in place of the canvas's own, once the map is open. A save that is refused emits `failed`.
    #[func]
    fn restore_canvas(&mut self, save: PackedByteArray) {
        match self.check_canvas() {
            Ok(()) => self.on_stage(|stage, map| stage.restore(map, save.as_slice())),
            Err(error) => self.tell_of(&error),
        }
    }

    /// How the canvas differs from the one that its last restored save was made on: `saved_size`, `shift`, `has_other_base`
    /// and `has_overhang`. It is empty until a save is restored, and after one is refused.
    #[func]
    fn get_restored(&mut self) -> VarDictionary {
        let Some(restored) = self.on_stage(|stage, map| stage.canvas(map)?.restored()) else {
            return VarDictionary::new();
        };
        vdict! {
            "saved_size" => vector(restored.saved_size.map(f64::from)),
            "shift" => vector(restored.shift.map(|pixels| pixels as f64)),
            "has_other_base" => restored.has_other_base,
            "has_overhang" => restored.has_overhang,
        }
    }

    /// Asks for the exact pixels of a global rectangle, on each frame. Returns whether all of it is loaded and up to date. When
    /// the rectangles do not fit the budget, the first ones are answered and `failed` says so.
    #[func]
    fn keep(&mut self, rect: Rect2) -> bool {
        self.on_stage(|stage, map| stage.keep(map, area(rect)))
    }

    /// The Color at a global point that is kept, or null if that is off the map or not loaded.
    #[func]
    fn sample(&mut self, global: Vector2) -> Variant {
        let pixel = self.on_stage(|stage, map| stage.sample(map, point(global)));
        pixel.map_or_else(Variant::nil, |pixel| color(pixel).to_variant())
    }

    /// The pixels under a global rectangle that is kept, along the map's axes, or null if some are not loaded.
    #[func]
    fn get_region(&mut self, rect: Rect2) -> Option<Gd<Image>> {
        image_of(&self.on_stage(|stage, map| stage.region(map, area(rect)))?)
    }

    /// Loads a region that need not be kept: `var image: Image = await map.request_region(rect)`. That gives null, and `failed`
    /// says why, if it cannot be had.
    #[func]
    fn request_region(&mut self, rect: Rect2) -> Signal {
        let read = self.on_stage(|stage, map| stage.request_region(map, area(rect)));
        self.signal_for(read)
    }

    /// Finds the first pixel from one global point to another that is at least half opaque. The answer is empty if the way is
    /// clear. Otherwise it has `position`, `is_loaded` and, if the pixel is loaded, its `color`.
    #[func]
    fn cast(&mut self, from: Vector2, to: Vector2) -> VarDictionary {
        self.first_pixel(from, to, |pixel| pixel[3] >= SOLID)
    }

    /// Like `cast`, for the first pixel whose Color makes `test` return true.
    #[func(gd_self)]
    fn cast_with(mut own: Gd<Self>, from: Vector2, to: Vector2, test: Callable) -> VarDictionary {
        // The test may call any map, so it is asked between two casts and not during one.
        let mut pixels = Vec::new();
        own.bind_mut().first_pixel(from, to, |pixel| {
            pixels.push(pixel);
            false
        });
        let hit = pixels
            .iter()
            .position(|pixel| test.call(vslice![color(*pixel)]).booleanize());
        let mut steps = 0..;
        own.bind_mut()
            .first_pixel(from, to, |_| steps.next() == hit)
    }
}

impl VastMap2D {
    fn map(&mut self) -> Option<Map> {
        self.on_stage(|stage, map| stage.map(map).cloned())
    }

    /// It tells the script why, if they cannot be drawn.
    pub(super) fn stroke_of(
        &mut self,
        stamp: &Gd<Image>,
        blend: i32,
    ) -> Option<(vastmap::Image, Blend)> {
        let stroke = self
            .check_canvas()
            .and_then(|()| Ok((stamp_of(stamp)?, blend_of(blend)?)));
        stroke.inspect_err(|error| self.tell_of(error)).ok()
    }

    fn check_canvas(&self) -> Result<()> {
        match self.canvas_mode {
            CanvasMode::None => Err(usage(
                "this map has no canvas; set canvas_mode to Over or Filled",
            )),
            _ => Ok(()),
        }
    }

    fn first_pixel(
        &mut self,
        from: Vector2,
        to: Vector2,
        test: impl FnMut([u8; 4]) -> bool,
    ) -> VarDictionary {
        match self.on_stage(|stage, map| stage.cast(map, point(from), point(to), test)) {
            WorldCast::Hit {
                color: pixel,
                point,
                ..
            } => {
                vdict! { "is_loaded" => true, "position" => vector(point), "color" => color(pixel) }
            }
            WorldCast::Unloaded { point, .. } => {
                vdict! { "is_loaded" => false, "position" => vector(point) }
            }
            WorldCast::Clear => VarDictionary::new(),
        }
    }
}

fn blend_of(number: i32) -> Result<Blend> {
    match number {
        VastMap2D::BLEND_OVER => Ok(Blend::Over),
        VastMap2D::BLEND_ERASE => Ok(Blend::Erase),
        VastMap2D::BLEND_REPLACE => Ok(Blend::Replace),
        _ => Err(usage(
            "there is no such blend; use BLEND_OVER, BLEND_ERASE or BLEND_REPLACE",
        )),
    }
}

fn usage(message: &str) -> Error {
    Error::new(ErrorKind::Usage, message)
}
