//! What the node does on each frame.

use godot::classes::{Engine, Os};
use godot::prelude::*;
use vastmap::{Canvas, Error, ErrorKind, Filter, Map, Result, TextureFormat};

use super::{VastMap2D, mebibytes};
use crate::painting::{CanvasMode, Ground, Painting};
use crate::source::Opener;
use crate::stream::Stream;
use crate::textures;

impl VastMap2D {
    pub(super) fn run_frame(&mut self) {
        self.follow_path();
        self.open();
        self.follow_canvas();
        if let Err(error) = self.aim() {
            self.report(error);
        }
        let failures = self.state.stream.as_mut().map(Stream::update);
        for error in failures.unwrap_or_default() {
            self.tell_of(&error);
        }
        self.tell_of_sampler();
        self.tell_of_patch();
        self.tell_of_progress();
    }

    /// The map, or its canvas.
    pub(super) fn picture(&self) -> Option<Map> {
        let canvas = self.state.painting.canvas().map(Canvas::map);
        canvas.or_else(|| self.state.map.clone())
    }

    /// Whether the path that is set now has yet to open or fail.
    pub(super) fn is_opening(&self) -> bool {
        self.state.path != self.path || self.state.opener.as_ref().is_some_and(Opener::is_busy)
    }

    pub(super) fn progress(&self) -> f64 {
        match &self.state.stream {
            _ if self.is_opening() => 0.0,
            Some(stream) => stream.progress(),
            None => 1.0,
        }
    }

    /// From map pixels to the world, as the largest viewport sees it.
    pub(super) fn place(&self) -> Transform2D {
        let lens = self.state.stream.as_ref().and_then(Stream::main_lens);
        let shift = lens.map_or(Vector2::ZERO, |lens| lens.shift());
        self.base().get_global_transform().translated(shift)
    }

    pub(super) fn tell_of(&mut self, error: &Error) {
        // That has a signal of its own.
        if error.kind() == ErrorKind::Replaced {
            return;
        }
        godot_error!("{error}");
        self.emit_later("failed", vslice![error.to_string(), error.is_passing()]);
    }

    fn open(&mut self) {
        let Some(opener) = &mut self.state.opener else {
            return;
        };
        opener.watch(self.hot_reload && Os::singleton().is_debug_build());
        match opener.poll() {
            Some(Ok(map)) => {
                self.warn_about(&map);
                self.state.map = Some(map);
                self.state.error = None;
                self.state.has_told_loaded = false;
                self.state.has_told_replaced = false;
                self.base_mut().update_configuration_warnings();
                self.emit_later("opened", &[]);
            }
            Some(Err(error)) => self.report(error),
            None => {}
        }
    }

    fn warn_about(&self, map: &Map) {
        for warning in map.warnings() {
            godot_warn!("{warning}");
        }
        if map.pyramid().gutter() == 0 && map.filter() == Some(Filter::Linear) {
            let path = &self.path;
            godot_warn!(
                "{path} has no gutter, so it shows seams when it is zoomed; slice it again, which adds one"
            );
        }
    }

    fn follow_canvas(&mut self) {
        let Some(base) = self.state.map.clone() else {
            return;
        };
        let color = self.canvas_color;
        let fill = match self.canvas_mode {
            CanvasMode::None => return self.state.painting = Painting::default(),
            CanvasMode::Over => None,
            CanvasMode::Filled => Some([color.r8(), color.g8(), color.b8(), color.a8()]),
        };
        let name = self.canvas_name.to_string();
        for error in self.state.painting.follow(Ground { base, fill, name }) {
            self.tell_of(&error);
        }
    }

    fn aim(&mut self) -> Result<()> {
        let Some(picture) = self.picture() else {
            return Ok(());
        };
        let format = if self.compressed {
            textures::best_format()
        } else {
            TextureFormat::Rgba
        };
        // The editor shows a map where it is placed.
        let parallax = if Engine::singleton().is_editor_hint() {
            Vector2::ONE
        } else {
            self.parallax
        };
        let node = self.base().clone();
        let watchers = self.viewports.watching(&node, parallax);
        let wrap = [self.wrap_x, self.wrap_y];

        let stream = match &mut self.state.stream {
            Some(stream) => stream,
            none => none.insert(Stream::new(&picture, format)?),
        };
        stream.show(&picture, format)?;
        stream.aim(&node, &watchers, wrap)?;
        stream.preload(&self.preloads, wrap);
        stream.set_budget(mebibytes(self.budget_mib))
    }

    /// Keeps an error, and tells of it unless it is the last one again.
    fn report(&mut self, error: Error) {
        let last = self.state.error.replace(error.clone());
        if last.is_none_or(|last| last.to_string() != error.to_string()) {
            self.tell_of(&error);
            self.base_mut().update_configuration_warnings();
        }
    }

    fn tell_of_sampler(&mut self) {
        let sampling = self.state.sampling.as_ref();
        let Some(error) = sampling.and_then(|sampling| sampling.failure().cloned()) else {
            return;
        };
        let message = error.to_string();
        if self.state.sampler_error.replace(message.clone()) != Some(message) {
            self.tell_of(&error);
        }
    }

    fn tell_of_patch(&mut self) {
        let is_replaced = self.state.map.as_ref().is_some_and(Map::is_replaced);
        // Hot reloading is about to take it up.
        let is_watched = self.state.opener.as_ref().is_some_and(Opener::is_watching);
        if !is_replaced || is_watched || std::mem::replace(&mut self.state.has_told_replaced, true)
        {
            return;
        }
        if !self.base().has_connections("replaced") {
            let message = format!(
                "{}: the map was replaced while it was open; call reload() on the signal `replaced`",
                self.path
            );
            godot_error!("{message}");
            self.emit_later("failed", vslice![message, false]);
        }
        self.emit_later("replaced", &[]);
    }

    fn tell_of_progress(&mut self) {
        if self.state.has_told_loaded || self.path.is_empty() {
            return;
        }
        let progress = self.progress();
        if std::mem::replace(&mut self.state.told_progress, progress) != progress {
            self.emit_later("progress_changed", vslice![progress]);
        }
        if progress == 1.0 {
            self.state.has_told_loaded = true;
            self.emit_later("loaded", &[]);
        }
    }

    /// A listener may change or free the node, which it cannot do in the middle of a frame's work.
    fn emit_later(&mut self, signal: &str, arguments: &[Variant]) {
        let arguments = [vslice![signal], arguments].concat();
        self.base_mut().call_deferred("emit_signal", &arguments);
    }
}
