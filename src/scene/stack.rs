//! Composes layers, one row at a time.

use std::ops::Range;

use super::area::{indices, overlap};
use super::blend::{self, Color};
use super::layers::{Body, Drawn, Mask};
use crate::base::error::Result;
use crate::picture::{Depth, Held, Model, Stored};

const REASON: &str = "each layer holds a few rows: choose fewer with --layer, or merge some";

/// Part of one row of the canvas.
#[derive(Clone)]
struct Row {
    y: i64,
    columns: Range<i64>,
    pixels: Vec<Color>,
}

/// The canvas with alpha, in grey or RGB.
pub(super) fn compose(
    mut layers: Vec<Drawn>,
    size: [u32; 2],
    model: Model,
    depth: Depth,
) -> Stored {
    let width = size[0] as usize;
    let row_bytes = (width * size_of::<Color>()) as u64;
    let held = Held {
        bytes: bytes_of(&layers, row_bytes).saturating_add(row_bytes),
        reason: Some(REASON),
    };
    let mut y = 0;
    let rows = Box::new(move |pixels: &mut [u8]| {
        for target in pixels.chunks_mut(width * model.samples() * depth.bytes()) {
            let mut row = Row::empty(y, 0..width as i64);
            row.draw_all(&mut layers)?;
            store(&row.pixels, model, depth, target);
            y += 1;
        }
        Ok(())
    });
    Stored {
        depth,
        held,
        ..Stored::plain(size, model, rows)
    }
}

/// The decoders of all layers, and the working rows of the one that takes most.
fn bytes_of(layers: &[Drawn], row_bytes: u64) -> u64 {
    let each = layers.iter().map(|layer| {
        let own = match &layer.body {
            Body::Pixels(plane) => plane.bytes(),
            Body::Isolated(inner) | Body::PassThrough(inner) => bytes_of(inner, row_bytes),
        };
        let masks = layer.masks.iter().map(|mask| mask.plane.bytes());
        masks
            .fold(own, u64::saturating_add)
            .saturating_add(bytes_of(&layer.clipped, 0))
    });
    each.fold(2 * row_bytes, u64::saturating_add)
}

fn store(colors: &[Color], model: Model, depth: Depth, target: &mut [u8]) {
    if (model, depth) == (Model::Rgba, Depth::Eight) {
        for (pixel, color) in target.as_chunks_mut().0.iter_mut().zip(colors) {
            *pixel = blend::to_bytes(*color);
        }
        return;
    }
    let values = colors
        .iter()
        .flat_map(|color| &color[4 - model.samples()..]);
    for (sample, value) in target.chunks_mut(depth.bytes()).zip(values) {
        match sample {
            [byte] => *byte = (value * 255.0 + 0.5) as u8,
            _ => sample.copy_from_slice(&((value * 65535.0 + 0.5) as u16).to_be_bytes()),
        }
    }
}

impl Row {
    fn empty(y: i64, columns: Range<i64>) -> Self {
        Self {
            y,
            pixels: vec![[0.0; 4]; (columns.end - columns.start) as usize],
            columns,
        }
    }

    fn part(&mut self, columns: &Range<i64>) -> &mut [Color] {
        &mut self.pixels[indices(columns, self.columns.start)]
    }

    fn draw_all(&mut self, layers: &mut [Drawn]) -> Result<()> {
        layers.iter_mut().try_for_each(|layer| self.draw(layer))
    }

    fn draw(&mut self, layer: &mut Drawn) -> Result<()> {
        let columns = overlap(&self.columns, &layer.area.columns);
        if columns.is_empty() || !layer.area.rows.contains(&self.y) {
            return Ok(());
        }
        let mut own = Self::empty(self.y, columns.clone());
        let cover = own.cover(layer.opacity, &mut layer.masks)?;
        match &mut layer.body {
            Body::PassThrough(inner) if layer.clipped.is_empty() => {
                own.pixels.copy_from_slice(self.part(&columns));
                own.draw_all(inner)?;
                let changes = own.pixels.into_iter().zip(cover);
                for (ground, (color, share)) in self.part(&columns).iter_mut().zip(changes) {
                    blend::fade(ground, color, share);
                }
                return Ok(());
            }
            Body::Isolated(inner) | Body::PassThrough(inner) => own.draw_all(inner)?,
            Body::Pixels(plane) => {
                let part = indices(&columns, plane.area.columns.start);
                own.pixels.copy_from_slice(&plane.row(self.y)?[part]);
            }
        }
        if !layer.clipped.is_empty() {
            own.draw_clipped(&mut layer.clipped, layer.shows_itself)?;
        }
        let sources = own.pixels.into_iter().zip(cover);
        for (ground, ([r, g, b, alpha], share)) in self.part(&columns).iter_mut().zip(sources) {
            layer.blend.apply([r, g, b, alpha * share], ground);
        }
        Ok(())
    }

    /// How much of each pixel its layer's opacity and masks let through.
    fn cover(&self, opacity: f32, masks: &mut [Mask]) -> Result<Vec<f32>> {
        let mut cover = vec![opacity; self.pixels.len()];
        for mask in masks {
            let left = mask.plane.area.columns.start;
            let values = mask.plane.row(self.y)?;
            for (x, share) in self.columns.clone().zip(&mut cover) {
                let inside = usize::try_from(x - left).ok().and_then(|x| values.get(x));
                *share *= inside.map_or(mask.outside, |value| value[3]);
            }
        }
        Ok(cover)
    }

    /// Draws layers within the shape that the row has.
    fn draw_clipped(&mut self, layers: &mut [Drawn], keeps_color: bool) -> Result<()> {
        let shape: Vec<f32> = self.pixels.iter().map(|color| color[3]).collect();
        for color in &mut self.pixels {
            color[3] = f32::from(keeps_color);
        }
        self.draw_all(layers)?;
        for (color, alpha) in self.pixels.iter_mut().zip(shape) {
            color[3] *= alpha;
        }
        Ok(())
    }
}
