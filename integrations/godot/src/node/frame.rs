//! What the node does on each frame: it tells the stage how it stands, draws what it is given, and passes on the news.

use godot::classes::canvas_item::ClipChildrenMode;
use godot::classes::{Engine, Os, RenderingServer};
use godot::prelude::*;
use vastmap::{
    CanvasSettings, Error, Filter, MapId, MapSettings, MapSource, StageEvent, TextureFormat,
};

use super::{CanvasMode, State, VastMap2D};
use crate::images::image_of;
use crate::items::{Grain, Items, Pieces, Placing};
use crate::look::Look;
use crate::source::source_of;
use crate::stage::{Stage, StagedMap, with_stage};
use crate::textures;
use crate::values::{area, matrix, mebibytes, point, transform};
use crate::viewports::{Survey, Watcher};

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

    pub(crate) fn draw_tiles(&mut self, survey: &Survey) {
        let map = self.join_stage();
        let node = self.base().clone();
        let clips = node.get_clip_children_mode() != ClipChildrenMode::DISABLED;
        let offset = self.offset;
        let State {
            items,
            watchers,
            own_drawing,
            ..
        } = &mut self.state;
        let is_pixel_art = with_stage(|stage| stage.filter(map) == Filter::Nearest);
        let look = Look::of(&node, is_pixel_art);
        let grain = if clips || !survey.has_many_lights() {
            Grain::Whole
        } else if look.has_uniforms() {
            // Each item with instance uniforms takes a share of a small buffer.
            Grain::Tile
        } else {
            Grain::Fine
        };
        let mut drawings = watchers.iter().filter_map(|watcher| {
            let (pieces, transform) = with_stage(|stage| drawing(stage, map, watcher, grain))?;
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
            own_items.place(Placing {
                parent: node.get_canvas_item(),
                sorts_by_y: node.is_y_sort_enabled(),
                layers: watcher.layers,
                tint: node.get_self_modulate(),
                transform,
            });
            own_items.draw(pieces, &look);
            items.insert(watcher.viewport, own_items);
        }
    }

    pub(crate) fn announce(&mut self, event: StageEvent) {
        match event {
            StageEvent::Opened(_) => {
                self.base_mut().update_configuration_warnings();
                self.emit_later("opened", &[]);
            }
            StageEvent::Progress(_, progress) => {
                self.emit_later("progress_changed", vslice![progress])
            }
            StageEvent::Loaded(_) => self.emit_later("loaded", &[]),
            StageEvent::Failed(_, error) => self.tell_of(&error),
            StageEvent::Warning(_, text) => godot_warn!("{}: {text}", self.base().get_name()),
            StageEvent::Region(_, read, answer) => {
                let image = answer
                    .inspect_err(|error| self.tell_of(error))
                    .ok()
                    .as_ref()
                    .and_then(image_of);
                if let Some(mut request) = self.state.requests.remove(&read) {
                    let arguments = [image.to_variant(), request.to_variant()];
                    request.call_deferred("_finish", &arguments);
                }
            }
            _ => {}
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
        let color = self.canvas_color;
        let canvas = match self.canvas_mode {
            CanvasMode::None => return None,
            CanvasMode::Over => CanvasSettings::over(),
            CanvasMode::Filled => {
                CanvasSettings::filled([color.r8(), color.g8(), color.b8(), color.a8()])
            }
        };
        Some(if self.canvas_name.is_empty() {
            canvas
        } else {
            canvas.named(self.canvas_name.to_string())
        })
    }
}

/// What a viewport draws of a map, and the transform from its pixels to the node.
fn drawing(
    stage: &Stage,
    map: MapId,
    watcher: &Watcher,
    grain: Grain,
) -> Option<(Pieces, Transform2D)> {
    let placement = stage.local_transform(map, watcher.cameras.first()?.0)?;
    let mut pieces = Pieces::default();
    for (id, camera) in &watcher.cameras {
        for quad in stage.quads(map, *id) {
            pieces.add(&quad, camera.viewport(), grain);
        }
    }
    Some((pieces, transform(placement)))
}
