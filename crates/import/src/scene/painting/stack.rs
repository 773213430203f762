//! Composes layers, one row at a time.

use std::ops::Range;

use super::plane::Plane;
use super::row::{Row, Spares};
use super::stroke::Outliner;
use super::style::Style;
use crate::picture::{Depth, Held, Model, Stored};
use crate::scene::area::{Area, indices, overlap};
use crate::scene::blend::{self, Color};
use crate::scene::sweep::{Sweep, peak_bytes};
use vastmap_core::base::error::Result;

const REASON: &str = "each layer holds a few rows: choose fewer with --layer, or merge some";
/// The rows of the canvas's width that drawing one stack takes.
const WORKING_ROWS: u64 = 4;

/// Layers from the bottom up. Each is dropped, with its decoder, after its last row.
pub(crate) struct Stack {
    layers: Sweep<Drawn>,
    pub(super) area: Area,
    /// The most that its layers' decoders take at once.
    decoder_bytes: u64,
    /// How many stacks lie within one another in it, itself included. 0 if it is empty.
    depth: u64,
    needs_shape_below: bool,
}

/// A layer that is drawn.
pub(super) struct Drawn {
    pub(super) area: Area,
    pub(super) shape: Shape,
    pub(super) style: Style,
    pub(super) outliner: Option<Outliner>,
    /// Whether it only lends its alpha to the layers that inherit it.
    pub(super) is_lent: bool,
}

/// A layer's own pixels, with the layers that are clipped to it and its masks.
pub(super) struct Shape {
    pub(super) body: Body,
    pub(super) masks: Vec<OpenMask>,
    pub(super) clipped: Stack,
    /// False for a layer that is only there for those that are clipped to it.
    pub(super) shows_itself: bool,
}

pub(super) enum Body {
    Pixels(Plane),
    Group { layers: Stack, passes_through: bool },
}

pub(super) struct OpenMask {
    pub(super) plane: Plane,
    pub(super) outside: f32,
}

/// The canvas with alpha, in grey or RGB.
pub(crate) fn compose(stack: Stack, size: [u32; 2], model: Model, depth: Depth) -> Stored {
    compose_area(stack, Area::new([0, 0], size.map(i64::from)), model, depth)
}

/// The same for a part of the canvas.
pub(super) fn compose_area(mut stack: Stack, area: Area, model: Model, depth: Depth) -> Stored {
    let size = area.size().map(|side| side as u32);
    let width = size[0] as usize;
    let working_bytes = (width * size_of::<Color>()) as u64 * (1 + WORKING_ROWS * stack.depth);
    let held = Held {
        bytes: stack.decoder_bytes.saturating_add(working_bytes),
        reason: Some(REASON),
    };
    let mut y = area.rows.start;
    let mut spares = Spares::default();
    let rows = Box::new(move |pixels: &mut [u8]| {
        for target in pixels.chunks_mut(width * model.samples() * depth.bytes()) {
            let mut row = spares.empty_row(y, area.columns.clone());
            stack.draw(&mut row, &mut None, &mut spares)?;
            store(&row.pixels, model, depth, target);
            spares.keep(row);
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

impl Stack {
    pub(super) fn new(layers: Vec<Drawn>) -> Self {
        Self {
            area: layers
                .iter()
                .map(|layer| layer.area.clone())
                .fold(Area::default(), Area::joined),
            decoder_bytes: peak_bytes(
                layers
                    .iter()
                    .map(|layer| (layer.area.rows.clone(), layer.bytes())),
            ),
            depth: layers
                .iter()
                .map(|layer| 1 + layer.shape.depth())
                .max()
                .unwrap_or(0),
            needs_shape_below: layers.iter().any(Drawn::needs_shape_below),
            layers: Sweep::new(
                layers
                    .into_iter()
                    .map(|layer| (layer.area.rows.clone(), layer)),
            ),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.depth == 0
    }

    /// `lent` has the columns of `ground`, and what the layers that only lend their alpha have drawn there.
    fn draw(
        &mut self,
        ground: &mut Row,
        lent: &mut Option<Row>,
        spares: &mut Spares,
    ) -> Result<()> {
        for layer in self.layers.at(ground.y..ground.y + 1) {
            if layer.is_lent {
                let lent =
                    lent.get_or_insert_with(|| spares.empty_row(ground.y, ground.columns.clone()));
                layer.draw(lent, None, spares)?;
            } else {
                layer.draw(ground, lent.as_ref(), spares)?;
            }
        }
        Ok(())
    }
}

impl Drawn {
    pub(super) fn needs_shape_below(&self) -> bool {
        let within = matches!(&self.shape.body, Body::Group { layers, passes_through: true } if layers.needs_shape_below);
        within || self.style.inherits_alpha || self.style.blend == blend::Blend::SourceAtop
    }

    fn bytes(&self) -> u64 {
        let own = match &self.shape.body {
            Body::Pixels(plane) => plane.bytes(),
            Body::Group { layers, .. } => layers.decoder_bytes,
        };
        let masks = self.shape.masks.iter().map(|mask| mask.plane.bytes());
        let outliner = self
            .outliner
            .iter()
            .map(|outliner| outliner.bytes(self.area.size()[0]));
        masks
            .chain(outliner)
            .chain([self.shape.clipped.decoder_bytes])
            .fold(own, u64::saturating_add)
    }

    fn draw(&mut self, ground: &mut Row, lent: Option<&Row>, spares: &mut Spares) -> Result<()> {
        let columns = overlap(&ground.columns, &self.area.columns);
        if columns.is_empty() {
            return Ok(());
        }
        if let Body::Group {
            layers,
            passes_through: true,
        } = &mut self.shape.body
        {
            let mut own = spares.copy(ground, &columns);
            let mut lent = lent.map(|lent| spares.copy(lent, &columns));
            layers.draw(&mut own, &mut lent, spares)?;
            let mut shares = spares.empty_row(own.y, columns.clone());
            shares.pixels.fill([self.style.opacity; 4]);
            apply_masks(&mut self.shape.masks, &mut shares)?;
            for ((ground, color), share) in ground
                .part_mut(&columns)
                .iter_mut()
                .zip(&own.pixels)
                .zip(&shares.pixels)
            {
                blend::fade(ground, *color, share[3]);
            }
            spares.keep(own);
            spares.keep(shares);
        } else if let Some(outliner) = &mut self.outliner {
            let shape = &mut self.shape;
            let (own, edges) = outliner.row(ground.y, &columns, |y, columns| {
                shape.row(y, columns, spares)
            })?;
            self.style.lay(own, &edges, &columns, ground, lent)?;
        } else {
            let own = self.shape.row(ground.y, columns.clone(), spares)?;
            self.style.lay(&own, &[], &columns, ground, lent)?;
            spares.keep(own);
        }
        Ok(())
    }
}

impl Shape {
    pub(super) fn area(&self) -> Area {
        match &self.body {
            Body::Pixels(plane) => plane.area.clone(),
            Body::Group { layers, .. } => layers.area.clone(),
        }
    }

    fn depth(&self) -> u64 {
        match &self.body {
            Body::Pixels(_) => self.clipped.depth,
            Body::Group { layers, .. } => layers.depth.max(self.clipped.depth),
        }
    }

    /// `y` must not go back.
    fn row(&mut self, y: i64, columns: Range<i64>, spares: &mut Spares) -> Result<Row> {
        let mut own = spares.empty_row(y, columns);
        match &mut self.body {
            Body::Group { layers, .. } => layers.draw(&mut own, &mut None, spares)?,
            Body::Pixels(plane) if plane.area.rows.contains(&y) => {
                let shared = overlap(&own.columns, &plane.area.columns);
                let part = indices(&shared, plane.area.columns.start);
                own.part_mut(&shared).copy_from_slice(&plane.row(y)?[part]);
            }
            Body::Pixels(_) => {}
        }
        if !self.clipped.is_empty() {
            let base = spares.copy(&own, &own.columns);
            for color in &mut own.pixels {
                color[3] = f32::from(self.shows_itself);
            }
            self.clipped.draw(&mut own, &mut None, spares)?;
            for (color, base) in own.pixels.iter_mut().zip(&base.pixels) {
                color[3] *= base[3];
            }
            spares.keep(base);
        }
        apply_masks(&mut self.masks, &mut own)?;
        Ok(own)
    }
}

fn apply_masks(masks: &mut [OpenMask], row: &mut Row) -> Result<()> {
    for mask in masks {
        let left = mask.plane.area.columns.start;
        let values = mask.plane.row(row.y)?;
        for (x, color) in row.columns.clone().zip(&mut row.pixels) {
            let inside = usize::try_from(x - left).ok().and_then(|x| values.get(x));
            color[3] *= inside.map_or(mask.outside, |value| value[3]);
        }
    }
    Ok(())
}
