//! What scripts call and listen to.

use godot::classes::{Image, Viewport};
use godot::prelude::*;
use vastmap::{Blend, Error, ErrorKind, Result};

// The derive generates types for the methods and signals.
use super::*;
use crate::painting::{CanvasMode, Order, stamp_of};
use crate::sampling::{Sampling, unloaded};
use crate::stream::Stream;

/// The least alpha at which `cast` stops.
const SOLID: f32 = 0.5;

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

    /// The map is open, so its size is known. It comes again for each new slice.
    #[signal]
    fn opened();

    /// `get_progress` has changed, on the way to `loaded`.
    #[signal]
    fn progress_changed(progress: f64);

    /// Nothing is left to wait for. It comes once for each path and each new slice, whether or not something has failed.
    #[signal]
    fn loaded();

    /// The map did not open, a tile did not load, or a canvas refused something. A passing failure is tried again.
    #[signal]
    fn failed(message: GString, is_passing: bool);

    /// A read has found that the map was patched since it was opened, so the tiles that changed may not load. Call `reload`
    /// when the game is ready. If nothing is connected to it, `failed` comes too.
    #[signal]
    fn replaced();

    /// Opens the map again, to take up a patch. What was drawn on its canvas stays.
    #[func]
    fn reload(&mut self) {
        if let Some(opener) = &mut self.state.opener {
            opener.again();
        }
    }

    /// The map's size in pixels, or zero until it is open.
    #[func]
    fn get_map_size(&self) -> Vector2 {
        let size = self.state.map.as_ref().map(|map| map.pyramid().size());
        let [width, height] = size.unwrap_or_default();
        Vector2::new(width as f32, height as f32)
    }

    /// The map pixel at which Tiled's (0, 0) lies, for a map that was sliced from Tiled.
    #[func]
    fn get_map_origin(&self) -> Vector2 {
        let [x, y] = self.state.map.as_ref().map_or([0; 2], |map| map.origin());
        Vector2::new(x as f32, y as f32)
    }

    /// From 0 to 1: the share of the tiles in view that are loaded or have failed for good. It is 1 if the map cannot be shown.
    #[func]
    fn get_progress(&self) -> f64 {
        self.progress()
    }

    /// Whether nothing is left to wait for, as a loading screen asks.
    #[func]
    fn is_loaded(&self) -> bool {
        self.progress() == 1.0
    }

    /// Whether the map is open and every viewport that sees it had all its tiles at the last frame.
    #[func]
    fn is_sharp(&self) -> bool {
        !self.is_opening() && self.state.stream.as_ref().is_some_and(Stream::is_sharp)
    }

    /// Why the map could not be opened or shown, or an empty string.
    #[func]
    fn get_error(&self) -> GString {
        let message = self.state.error.as_ref().map(Error::to_string);
        GString::from(&message.unwrap_or_default())
    }

    /// Memory and counts: `budget`, `bytes`, `texture_bytes`, `textures`, `loading`, `failed` and the total `uploads`.
    #[func]
    fn get_stats(&self) -> VarDictionary {
        let stats = self
            .state
            .stream
            .as_ref()
            .map(Stream::stats)
            .unwrap_or_default();
        vdict! {
            "budget" => stats.budget as i64,
            "bytes" => stats.bytes as i64,
            "texture_bytes" => stats.texture_bytes as i64,
            "textures" => stats.textures as i64,
            "loading" => stats.loading as i64,
            "failed" => stats.failed as i64,
            "uploads" => stats.uploads as i64,
        }
    }

    /// The map pixel at a global point. With parallax, it is as the largest viewport sees it.
    #[func]
    fn to_map(&self, point: Vector2) -> Vector2 {
        self.place().affine_inverse() * point
    }

    /// The reverse of `to_map`.
    #[func]
    fn to_world(&self, pixel: Vector2) -> Vector2 {
        self.place() * pixel
    }

    /// Keeps loaded what the largest viewport would see around a global point, for a teleport or a cut scene. The same name
    /// moves it.
    #[func]
    fn set_preload(&mut self, name: GString, point: Vector2) {
        self.preloads.insert(name.to_string(), point);
    }

    /// From 0 to 1: the share of the tiles there that are loaded or have failed for good. An unknown name is an error, and gives 1.
    #[func]
    fn get_preload_progress(&self, name: GString) -> f64 {
        let name = name.to_string();
        match (self.preloads.get(&name), &self.state.stream) {
            (None, _) => {
                godot_error!("there is no preload \"{name}\"; name one that set_preload has made");
                1.0
            }
            (Some(point), Some(stream)) if !self.is_opening() => {
                stream.preload_progress(&name, *point)
            }
            (Some(_), _) => self.progress(),
        }
    }

    /// Lets a preloaded place go.
    #[func]
    fn remove_preload(&mut self, name: GString) {
        self.preloads.remove(&name.to_string());
    }

    /// Draws a stamp on the canvas, around a global point. The stamp is in the map's pixels, and lies along its axes. The map
    /// need not be open yet.
    #[func]
    fn draw_stamp(&mut self, stamp: Gd<Image>, center: Vector2, #[opt(default = 0)] blend: i32) {
        let corner = (self.to_map(center) - stamp.get_size().to_vector2() / 2.0).round();
        if corner.is_finite() {
            let corner = [corner.x as i64, corner.y as i64];
            let order =
                blend_of(blend).and_then(|blend| Ok(Order::Draw(stamp_of(&stamp)?, corner, blend)));
            self.order(order);
        }
    }

    /// Takes back all that was drawn.
    #[func]
    fn clear_canvas(&mut self) {
        self.order(Ok(Order::Clear));
    }

    /// What was drawn, for `restore_canvas`. Before the map is open it is the save that waits to be restored; without one it
    /// is empty, and `failed` is emitted.
    #[func]
    fn save_canvas(&mut self) -> PackedByteArray {
        self.follow_path();
        if let Some(canvas) = self.state.painting.canvas() {
            return canvas.snapshot().to_bytes().into();
        }
        if let Some(save) = self.state.painting.waiting_save() {
            return save.into();
        }
        self.tell_of(&usage(
            "there is no canvas to save; set canvas_mode, and wait for `opened`",
        ));
        PackedByteArray::new()
    }

    /// Puts a save's changes in place of the canvas's own, once the map is open. A save that is refused emits `failed`.
    #[func]
    fn restore_canvas(&mut self, save: PackedByteArray) {
        self.order(Ok(Order::Restore(save.to_vec())));
    }

    /// How the canvas differs from the one that its last restored save was made on: `saved_size`, `shift`, `has_other_base`
    /// and `has_overhang`. It is empty until a save is restored, and after one is refused.
    #[func]
    fn get_restored(&self) -> VarDictionary {
        let Some(restored) = self
            .state
            .painting
            .canvas()
            .and_then(vastmap::Canvas::restored)
        else {
            return VarDictionary::new();
        };
        let [width, height] = restored.saved_size;
        let [x, y] = restored.shift;
        vdict! {
            "saved_size" => Vector2::new(width as f32, height as f32),
            "shift" => Vector2::new(x as f32, y as f32),
            "has_other_base" => restored.has_other_base,
            "has_overhang" => restored.has_overhang,
        }
    }

    /// Asks for the exact pixels of a global rectangle, on each frame. Returns whether all of it is loaded and up to date.
    #[func]
    fn keep(&mut self, area: Rect2) -> bool {
        self.follow_path();
        let Some(picture) = self.picture() else {
            return false;
        };
        let place = self.place();
        let budget = mebibytes(self.sampler_budget_mib);
        let sampling = &mut self.state.sampling;
        sampling.take_if(|sampling| !sampling.is_for(&picture, budget));
        sampling
            .get_or_insert_with(|| Sampling::new(&picture, budget))
            .keep(place, area)
    }

    /// The Color at a global point that is kept, or null if that is off the map or not loaded.
    #[func]
    fn sample(&self, point: Vector2) -> Variant {
        let color = self
            .state
            .sampling
            .as_ref()
            .and_then(|sampling| sampling.get(self.place(), point));
        color.map_or_else(Variant::nil, |color| color.to_variant())
    }

    /// Finds the first pixel from one global point to another that is at least half opaque. The answer is empty if the way is
    /// clear. Otherwise it has `position`, `is_loaded` and, if the pixel is loaded, its `color`.
    #[func]
    fn cast(&self, from: Vector2, to: Vector2) -> VarDictionary {
        self.first_pixel([from, to], |color| color.a >= SOLID)
    }

    /// Like `cast`, for the first pixel whose Color makes `test` return true.
    #[func]
    fn cast_with(&self, from: Vector2, to: Vector2, test: Callable) -> VarDictionary {
        self.first_pixel([from, to], |color| test.call(vslice![color]).booleanize())
    }

    #[func(rename = _on_node_added)]
    fn on_node_added(&mut self, node: Gd<Node>) {
        if node.try_cast::<Viewport>().is_ok() {
            self.viewports.forget();
        }
    }

    // Godot draws nothing when it is headless, minimised or idle in the editor, and loading goes on.
    #[func(rename = _on_process_frame)]
    fn on_process_frame(&mut self) {
        if !std::mem::take(&mut self.has_drawn) {
            self.run_frame();
        }
    }

    // The cameras are final by now, so the map never lags them.
    #[func(rename = _on_pre_draw)]
    fn on_pre_draw(&mut self) {
        self.has_drawn = true;
        self.run_frame();
    }
}

impl VastMap2D {
    fn order(&mut self, order: Result<Order>) {
        self.follow_path();
        let outcome = match self.canvas_mode {
            CanvasMode::None => Err(usage(
                "this map has no canvas; set canvas_mode to Over or Filled",
            )),
            _ => order.and_then(|order| self.state.painting.order(order)),
        };
        if let Err(error) = outcome {
            self.tell_of(&error);
        }
    }

    fn first_pixel(&self, ends: [Vector2; 2], test: impl FnMut(Color) -> bool) -> VarDictionary {
        match &self.state.sampling {
            Some(sampling) => sampling.cast(self.place(), ends, test),
            None => unloaded(ends[0]),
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
