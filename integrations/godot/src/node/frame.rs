//! What the node does on each frame: it tells the stage how it stands, and passes on the news.

use godot::classes::{Engine, Os};
use godot::prelude::*;
use vastmap::{
    CanvasSettings, Error, MapId, MapSettings, MapSource, ReadId, StageEvent, TextureFormat,
};

use super::{CanvasMode, State, VastMap2D};
use crate::images::image_of;
use crate::objects::dictionary_of;
use crate::request::VastMapRequest;
use crate::source::source_of;
use crate::stage::{Stage, StagedMap, with_stage};
use crate::textures;
use crate::values::{area, matrix, mebibytes, point, rgba};
use crate::viewports::Survey;

impl VastMap2D {
    pub(super) fn join_stage(&mut self) -> MapId {
        let own = self.base().instance_id();
        self.state
            .staged
            .get_or_insert_with(|| StagedMap::new(own))
            .0
    }

    pub(crate) fn leave_stage(&mut self) {
        self.state = State::default();
    }

    /// Runs `work` on the stage, which has its properties as they are now.
    pub(super) fn on_stage<R>(&mut self, work: impl FnOnce(&mut Stage, MapId) -> R) -> R {
        let map = self.join_stage();
        let mut settings = self.settings();
        let has_hdr = self.state.watchers.iter().any(|watcher| watcher.has_hdr);
        with_stage(|stage| {
            if has_hdr && stage.map(map).is_some_and(vastmap::Map::is_data) {
                settings.device = textures::AS_FLOATS;
            }
            stage.set(map, settings);
            work(stage, map)
        })
    }

    pub(crate) fn note_tick(&mut self) {
        let is_interpolated = self.base().is_inside_tree()
            && self.base().get_tree().is_physics_interpolation_enabled();
        self.state.before_tick = is_interpolated.then(|| self.base().get_global_transform());
    }

    pub(crate) fn aim(&mut self, survey: &Survey) {
        self.state.watchers = survey.watchers_of(&self.base(), self.state.before_tick);
        let cameras: Vec<_> = self
            .state
            .watchers
            .iter()
            .flat_map(|watcher| watcher.cameras.clone())
            .collect();
        self.on_stage(|stage, map| stage.set_cameras_of(map, cameras));
        if !self.state.has_warned_of_repeats
            && let Some(warning) = self.repeat_warning()
        {
            self.state.has_warned_of_repeats = true;
            godot_warn!("{warning}");
        }
    }

    pub(crate) fn announce(&mut self, event: StageEvent) {
        match event {
            StageEvent::Opened(_) => {
                self.base_mut().update_configuration_warnings();
                if let Some(warning) = self.solid_warning() {
                    godot_warn!("{}: {warning}", self.base().get_name());
                }
                self.emit_later("opened", &[]);
            }
            StageEvent::Progress(_, progress) => {
                self.emit_later("progress_changed", vslice![progress])
            }
            StageEvent::Loaded(_) => {
                // The bodies come first.
                self.follow_outlines();
                self.emit_later("loaded", &[]);
            }
            StageEvent::Failed(_, error) => self.tell_of(&error),
            StageEvent::Warning(_, text) => godot_warn!("{}: {text}", self.base().get_name()),
            StageEvent::Region(_, read, answer) => {
                let image = answer
                    .inspect_err(|error| self.tell_of(error))
                    .ok()
                    .as_ref()
                    .and_then(image_of);
                self.answer(read, image.to_variant());
            }
            StageEvent::Entered(_, object) => {
                self.emit_later("object_entered", vslice![dictionary_of(&object)])
            }
            StageEvent::Left(_, object) => {
                self.emit_later("object_left", vslice![dictionary_of(&object)])
            }
            StageEvent::Found(_, search, answer) => {
                let found = answer
                    .inspect_err(|error| self.tell_of(error))
                    .unwrap_or_default();
                let objects: Array<VarDictionary> =
                    found.iter().map(|object| dictionary_of(object)).collect();
                self.answer(search, objects.to_variant());
            }
            StageEvent::OutlineAdded(_, outline) => self.state.colliders.add(outline),
            StageEvent::OutlineRemoved(_, outline) => self.state.colliders.remove(&outline),
            StageEvent::Path(_, id, answer) => {
                let path = answer.inspect_err(|error| self.tell_of(error)).ok();
                self.state.paths.answer(id, path.as_ref());
            }
            StageEvent::PathCut(_, id) => self.state.paths.cut(id),
            _ => {}
        }
    }

    /// What a script awaits for the answer to a request.
    pub(super) fn signal_for(&mut self, read: ReadId) -> Signal {
        let request = self
            .state
            .requests
            .entry(read)
            .or_insert_with(VastMapRequest::new_gd);
        Signal::from_object_signal(request, "finished")
    }

    fn answer(&mut self, read: ReadId, answer: Variant) {
        if let Some(mut request) = self.state.requests.remove(&read) {
            let arguments = [answer, request.to_variant()];
            request.call_deferred("_finish", &arguments);
        }
    }

    pub(super) fn tell_of(&mut self, error: &Error) {
        godot_error!("{error}");
        self.base_mut().update_configuration_warnings();
        self.emit_later("failed", vslice![error.to_string(), error.is_passing()]);
    }

    /// A listener may change or free the node, which it cannot do in the middle of a frame's work.
    fn emit_later(&mut self, signal: &str, arguments: &[Variant]) {
        let arguments = [vslice![signal], arguments].concat();
        self.base_mut().call_deferred("emit_signal", &arguments);
    }

    fn settings(&mut self) -> MapSettings {
        let mut settings = MapSettings::new(self.source());
        settings.transform = matrix(self.global_transform().translated_local(self.offset));
        settings.framing.anchor = [if self.centered { 0.5 } else { 0.0 }; 2];
        settings.framing.flip = [self.flip_h, self.flip_v];
        settings.framing.crop = self.region_enabled.then(|| area(self.region_rect));
        // The editor shows a map where it is placed.
        if !Engine::singleton().is_editor_hint() {
            settings.parallax = point(self.parallax);
            settings.outlines = self.solid_enabled;
        }
        settings.wrap = [self.wrap_x, self.wrap_y];
        settings.budget = Some(mebibytes(self.budget_mib));
        settings.sampler_budget =
            (self.sampler_budget_mib > 0).then(|| mebibytes(self.sampler_budget_mib));
        settings.format = if self.compressed {
            textures::best_format()
        } else {
            TextureFormat::Rgba
        };
        settings.canvas = self.canvas();
        settings.object_margin = self.object_margin;
        settings.hot_reload = self.hot_reload && Os::singleton().is_debug_build();
        settings
    }

    /// Godot gives none outside the tree.
    pub(super) fn global_transform(&self) -> Transform2D {
        if self.base().is_inside_tree() {
            return self.base().get_global_transform();
        }
        let parent_of = |node: &Gd<Node2D>| node.get_parent()?.try_cast().ok();
        let lineage = std::iter::successors(Some(self.base().clone()), parent_of);
        lineage.fold(Transform2D::IDENTITY, |below, node| {
            node.get_transform() * below
        })
    }

    fn source(&mut self) -> MapSource {
        if self.path.is_empty() {
            let size =
                [self.canvas_size.x, self.canvas_size.y].map(|side| side.max(0).cast_unsigned());
            return if size.contains(&0) {
                MapSource::default()
            } else {
                MapSource::blank(size)
            };
        }
        self.state.source.take_if(|(path, _)| *path != self.path);
        let (_, source) = self
            .state
            .source
            .get_or_insert_with(|| (self.path.clone(), source_of(&self.path)));
        source.clone()
    }

    fn canvas(&self) -> Option<CanvasSettings> {
        let canvas = match self.canvas_mode {
            CanvasMode::None => return None,
            CanvasMode::Over => CanvasSettings::over(),
            CanvasMode::Filled => CanvasSettings::filled(rgba(self.canvas_color)),
        };
        Some(if self.canvas_name.is_empty() {
            canvas
        } else {
            canvas.named(self.canvas_name.to_string())
        })
    }
}
