//! A map's canvas, in world space. It takes orders before the map is open.

use std::borrow::Cow;
use std::sync::Arc;

use super::events::StageEvent;
use super::node::main_camera;
use super::settings::{CanvasSettings, MapSettings};
use super::stamp::{Stamp, Stroke};
use super::{MapId, Stage};
use crate::edit::{Blend, Canvas};
use vastmap_core::base::error::{Error, Result};
use vastmap_core::base::image::Image;
use vastmap_map::Map;

/// A map that never opens must not fill the memory with a stamp for each frame.
const MOST_WAITING_BYTES: usize = 256 << 20;

#[derive(Default)]
pub(super) struct Painting {
    open: Option<OpenCanvas>,
    /// What was ordered before there was a canvas: a save to begin with, and the stamps since.
    save: Option<Vec<u8>>,
    stamps: Vec<(Arc<Stamp<'static>>, Stroke)>,
    waiting_bytes: usize,
}

struct OpenCanvas {
    canvas: Canvas,
    /// What it was made from.
    base: Map,
    settings: CanvasSettings,
}

impl Painting {
    pub(super) fn canvas(&self) -> Option<&Canvas> {
        Some(&self.open.as_ref()?.canvas)
    }

    fn canvas_mut(&mut self) -> Option<&mut Canvas> {
        Some(&mut self.open.as_mut()?.canvas)
    }

    /// Makes the canvas, or makes it anew with what was drawn on the old one. Returns why an order that waited was refused.
    pub(super) fn follow(&mut self, base: &Map, settings: &MapSettings) -> Option<Error> {
        let Some(wanted) = &settings.canvas else {
            *self = Self::default();
            return None;
        };
        if !self
            .open
            .as_ref()
            .is_some_and(|open| open.base == *base && open.settings == *wanted)
        {
            let mut canvas = make_canvas(base, wanted);
            if let Some(old) = self.canvas() {
                canvas.copy_changes(old);
            }
            self.open = Some(OpenCanvas {
                canvas,
                base: base.clone(),
                settings: wanted.clone(),
            });
        }
        let canvas = &mut self.open.as_mut()?.canvas;
        canvas.set_wrap(settings.wrap);
        let mut refusal = self
            .save
            .take()
            .and_then(|save| canvas.restore_bytes(&save).err());
        for (stamp, stroke) in std::mem::take(&mut self.stamps) {
            refusal = refusal.or(stroke.draw(&stamp, canvas).err());
        }
        self.waiting_bytes = 0;
        refusal
    }

    fn draw(&mut self, stamp: Stamp<'_>, stroke: Stroke) -> Result<()> {
        if let Some(canvas) = self.canvas_mut() {
            return stroke.draw(&stamp, canvas);
        }
        if self.waiting_bytes > MOST_WAITING_BYTES {
            return Ok(());
        }
        let last = self
            .stamps
            .last()
            .map(|(last, _)| last)
            .filter(|last| ***last == stamp);
        let shared = last.cloned().unwrap_or_else(|| {
            self.waiting_bytes += stamp.bytes();
            Arc::new(stamp.into_owned())
        });
        self.stamps.push((shared, stroke));
        self.waiting_bytes += size_of::<(Arc<Stamp<'_>>, Stroke)>();
        if self.waiting_bytes > MOST_WAITING_BYTES {
            return Err(Error::limit(
                "over 256 MiB of stamps wait for a map that is not open, so further ones are dropped; draw once it has opened",
            ));
        }
        Ok(())
    }

    /// Begins again from a save, or from nothing.
    fn reset(&mut self, save: Option<&[u8]>) -> Result<()> {
        match (self.canvas_mut(), save) {
            (Some(canvas), Some(save)) => canvas.restore_bytes(save)?,
            (Some(canvas), None) => canvas.clear(),
            (None, _) => {
                *self = Self {
                    save: save.map(<[u8]>::to_vec),
                    ..Self::default()
                }
            }
        }
        Ok(())
    }
}

fn make_canvas(base: &Map, settings: &CanvasSettings) -> Canvas {
    let canvas = match settings.fill {
        Some(color) => Canvas::filled(base.pyramid(), color),
        None => Canvas::over(base),
    };
    match &settings.name {
        Some(name) => canvas.named(name),
        None => canvas,
    }
}

fn no_canvas() -> Error {
    Error::usage("this map has no canvas; give it one, over the map or filled")
}

/// These need [a canvas](MapSettings::canvas), and fail with an [event](StageEvent::Failed) otherwise. They go to the source that
/// is set now, and wait until that is open.
impl<T> Stage<T> {
    /// Draws a stamp with straight alpha around a point of the world. The stamp is in the map's pixels, and lies along its axes.
    /// Sampling sees it at once. Erasing also opens the solid ground, wherever the stamp's alpha is at least 128.
    pub fn draw(&mut self, id: MapId, stamp: &Image, center: [f64; 2], blend: Blend) {
        self.stamp(id, Stamp::Picture(Cow::Borrowed(stamp)), center, blend);
    }

    /// The same for a polygon of the world, in one colour with straight alpha. It may span 16,384 of the map's pixels.
    pub fn draw_polygon(&mut self, id: MapId, points: &[[f64; 2]], color: [u8; 4], blend: Blend) {
        self.stamp(id, Stamp::Polygon(points.to_vec(), color), [0.0; 2], blend);
    }

    /// Puts a [save's](Self::save) changes in place of the canvas's own. One that is refused changes nothing.
    pub fn restore(&mut self, id: MapId, save: &[u8]) {
        self.paint(id, |painting| painting.reset(Some(save)));
    }

    /// Takes back all that was drawn.
    pub fn clear_canvas(&mut self, id: MapId) {
        self.paint(id, |painting| painting.reset(None));
    }

    /// What was drawn, as bytes. Until the map is open, that is the save that waits to be restored.
    ///
    /// # Errors
    /// When there is neither.
    pub fn save(&self, id: MapId) -> Result<Vec<u8>> {
        let node = self
            .nodes
            .get(&id)
            .filter(|node| node.settings.canvas.is_some());
        let painting = &node.ok_or_else(no_canvas)?.painting;
        let bytes = painting.canvas().map(|canvas| canvas.snapshot().to_bytes());
        bytes.or_else(|| painting.save.clone()).ok_or_else(|| {
            Error::usage("there is no canvas to save yet; wait until the map has opened")
        })
    }

    /// A map's canvas, once the map is open: for a [snapshot](Canvas::snapshot), or to ask what was [restored](Canvas::restored).
    pub fn canvas(&self, id: MapId) -> Option<&Canvas> {
        self.nodes.get(&id)?.painting.canvas()
    }

    pub(super) fn stamp(&mut self, id: MapId, stamp: Stamp<'_>, center: [f64; 2], blend: Blend) {
        let Some(node) = self.nodes.get(&id) else {
            return;
        };
        let camera = main_camera(node.cameras(&self.cameras));
        let stroke = Stroke {
            center,
            from_world: node.settings.to_world(camera).inverse(),
            framing: node.settings.framing,
            blend,
        };
        self.paint(id, |painting| painting.draw(stamp, stroke));
    }

    fn paint(&mut self, id: MapId, order: impl FnOnce(&mut Painting) -> Result<()>) {
        let Some(node) = self.nodes.get_mut(&id) else {
            return;
        };
        let outcome = match node.settings.canvas {
            Some(_) => order(&mut node.painting),
            None => Err(no_canvas()),
        };
        self.pending
            .extend(outcome.err().map(|error| StageEvent::Failed(id, error)));
        self.follow_solid(id);
    }
}
