//! Composes layers, one row at a time.

use std::ops::Range;

use super::area::{indices, overlap};
use super::blend::{self, Color};
use super::layers::{Body, Drawn, Mask};
use crate::picture::{Depth, Held, Model, Stored};
use vastmap_core::base::error::Result;

const REASON: &str = "each layer holds a few rows: choose fewer with --layer, or merge some";

/// Part of one row of the canvas.
struct Row {
    y: i64,
    columns: Range<i64>,
    pixels: Vec<Color>,
}

/// Rows that are done with. Allocating one for each layer and row would take longer than drawing it.
#[derive(Default)]
struct Spares(Vec<Vec<Color>>);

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
    let mut spares = Spares::default();
    let rows = Box::new(move |pixels: &mut [u8]| {
        for target in pixels.chunks_mut(width * model.samples() * depth.bytes()) {
            let mut row = spares.empty_row(y, 0..width as i64);
            row.draw_all(&mut layers, &mut spares)?;
            store(&row.pixels, model, depth, target);
            spares.0.push(row.pixels);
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

impl Spares {
    fn empty_row(&mut self, y: i64, columns: Range<i64>) -> Row {
        let mut pixels = self.0.pop().unwrap_or_default();
        pixels.clear();
        pixels.resize((columns.end - columns.start) as usize, [0.0; 4]);
        Row { y, columns, pixels }
    }
}

impl Row {
    fn part(&mut self, columns: &Range<i64>) -> &mut [Color] {
        &mut self.pixels[indices(columns, self.columns.start)]
    }

    fn draw_all(&mut self, layers: &mut [Drawn], spares: &mut Spares) -> Result<()> {
        layers
            .iter_mut()
            .try_for_each(|layer| self.draw(layer, spares))
    }

    fn draw(&mut self, layer: &mut Drawn, spares: &mut Spares) -> Result<()> {
        let columns = overlap(&self.columns, &layer.area.columns);
        if columns.is_empty() || !layer.area.rows.contains(&self.y) {
            return Ok(());
        }
        let mut own = spares.empty_row(self.y, columns.clone());
        let ground = self.part(&columns);
        let passes_through = matches!(layer.body, Body::PassThrough(_)) && layer.clipped.is_empty();
        if passes_through {
            own.pixels.copy_from_slice(ground);
        }
        match &mut layer.body {
            Body::Isolated(inner) | Body::PassThrough(inner) => own.draw_all(inner, spares)?,
            Body::Pixels(plane) => {
                let part = indices(&columns, plane.area.columns.start);
                own.pixels.copy_from_slice(&plane.row(own.y)?[part]);
            }
        }
        if !layer.clipped.is_empty() {
            own.draw_clipped(&mut layer.clipped, layer.shows_itself, spares)?;
        }
        let masks = layer
            .masks
            .iter_mut()
            .map(|mask| MaskRow::read(mask, own.y));
        let masks = masks.collect::<Result<Vec<_>>>()?;
        for ((x, ground), mut color) in columns.zip(ground).zip(own.pixels.iter().copied()) {
            let share = masks
                .iter()
                .fold(layer.opacity, |share, mask| share * mask.at(x));
            if passes_through {
                blend::fade(ground, color, share);
            } else {
                color[3] *= share;
                layer.blend.apply(color, ground);
            }
        }
        spares.0.push(own.pixels);
        Ok(())
    }

    /// Draws layers within the shape that the row has.
    fn draw_clipped(
        &mut self,
        layers: &mut [Drawn],
        keeps_color: bool,
        spares: &mut Spares,
    ) -> Result<()> {
        let mut shape = spares.empty_row(self.y, self.columns.clone());
        shape.pixels.copy_from_slice(&self.pixels);
        for color in &mut self.pixels {
            color[3] = f32::from(keeps_color);
        }
        self.draw_all(layers, spares)?;
        for (color, base) in self.pixels.iter_mut().zip(&shape.pixels) {
            color[3] *= base[3];
        }
        spares.0.push(shape.pixels);
        Ok(())
    }
}

struct MaskRow<'a> {
    left: i64,
    values: &'a [Color],
    outside: f32,
}

impl<'a> MaskRow<'a> {
    fn read(mask: &'a mut Mask, y: i64) -> Result<Self> {
        Ok(Self {
            left: mask.plane.area.columns.start,
            outside: mask.outside,
            values: mask.plane.row(y)?,
        })
    }

    /// How much it lets through.
    fn at(&self, x: i64) -> f32 {
        let inside = usize::try_from(x - self.left)
            .ok()
            .and_then(|x| self.values.get(x));
        inside.map_or(self.outside, |value| value[3])
    }
}
