//! Lays one row of a layer on the ground, with its opacity, its blend mode and its effects.

use std::ops::Range;

use super::layers::{Effects, Overlay};
use super::row::Row;
use super::stroke::Edge;
use crate::scene::blend::{self, Blend, Color, Weighting};
use vastmap_core::base::error::{Error, Result};

pub(super) struct Style {
    pub(super) opacity: f32,
    pub(super) fill: f32,
    pub(super) blend: Blend,
    /// For a mode that is not drawn. It is raised only at a pixel where the mode would matter.
    pub(super) refusal: Option<Error>,
    pub(super) weighting: Weighting,
    pub(super) inherits_alpha: bool,
    pub(super) effects: Effects,
}

impl Style {
    /// `edges` is empty unless it has strokes.
    pub(super) fn lay(
        &self,
        own: &Row,
        edges: &[Edge],
        columns: &Range<i64>,
        ground: &mut Row,
        lent: Option<&Row>,
    ) -> Result<()> {
        let y = ground.y;
        let (sources, grounds) = (own.part(columns), ground.part_mut(columns));
        if let Some(refusal) = &self.refusal
            && sources
                .iter()
                .zip(&*grounds)
                .any(|(source, ground)| source[3] * self.opacity > 0.0 && ground[3] > 0.0)
        {
            return Err(refusal.clone());
        }
        let lent = lent.map(|lent| lent.part(columns));
        for (index, (&source, ground)) in sources.iter().zip(grounds).enumerate() {
            let place = [columns.start + index as i64, y];
            if self.inherits_alpha || self.blend == Blend::SourceAtop {
                self.lay_within(
                    source,
                    lent.map_or(0.0, |lent| lent[index][3]),
                    place,
                    ground,
                );
            } else if self.effects.is_empty() {
                self.lay_plain(source, self.opacity, place, ground);
            } else {
                self.lay_with_effects(source, edges.get(index), place, ground);
            }
        }
        Ok(())
    }

    #[inline]
    fn lay_plain(&self, mut source: Color, opacity: f32, place: [i64; 2], ground: &mut Color) {
        source[3] *= opacity;
        if self.blend == Blend::Dissolve {
            source[3] = f32::from(source[3] * self.fill > noise(place));
            return Blend::Normal.apply(source, ground);
        }
        self.blend
            .apply_with(source, self.fill, self.weighting, ground);
    }

    /// Keeps to the shape of what is below, which the ground has only part of if some of that is not drawn.
    fn lay_within(&self, mut source: Color, lent_alpha: f32, place: [i64; 2], ground: &mut Color) {
        let shape = ground[3].max(lent_alpha);
        if shape == 0.0 {
            return;
        }
        ground[3] /= shape;
        if self.blend == Blend::SourceAtop {
            source[3] *= self.opacity;
            Blend::Normal.apply(source, ground);
        } else {
            self.lay_plain(source, self.opacity, place, ground);
        }
        ground[3] *= shape;
    }

    /// As Photoshop does: each effect blends with the ground by its own mode, and the layer's opacity fades the whole.
    fn lay_with_effects(
        &self,
        [red, green, blue, coverage]: Color,
        edge: Option<&Edge>,
        place: [i64; 2],
        ground: &mut Color,
    ) {
        let mut own = [red, green, blue, 1.0];
        let mut inside = *ground;
        if self.effects.are_grouped {
            self.effects
                .overlays
                .iter()
                .for_each(|overlay| overlay.lay(&mut own));
            self.lay_plain(own, 1.0, place, &mut inside);
        } else {
            self.lay_plain(own, 1.0, place, &mut inside);
            self.effects
                .overlays
                .iter()
                .for_each(|overlay| overlay.lay(&mut inside));
        }
        let mut outside = *ground;
        for (stroke, edge) in self
            .effects
            .strokes
            .iter()
            .flat_map(|stroke| edge.map(|edge| (stroke, edge)))
        {
            // A stroke takes the place of the layer's own pixels, so a faint one shows the ground.
            let mut stroked = *ground;
            stroke.paint.lay(&mut stroked);
            let [outer, inner] = edge.coverage(stroke);
            blend::fade(&mut outside, stroked, outer);
            blend::fade(&mut inside, stroked, inner);
        }
        blend::fade(&mut outside, inside, coverage);
        blend::fade(ground, outside, self.opacity);
    }
}

impl Overlay {
    fn lay(&self, ground: &mut Color) {
        self.blend.apply(self.color, ground);
    }
}

/// From 0 to below 1, and the same at a pixel on every run.
fn noise([x, y]: [i64; 2]) -> f32 {
    let hash = xxhash_rust::xxh3::xxh3_64(&(x << 32 ^ y).to_le_bytes());
    (hash >> 40) as f32 / (1 << 24) as f32
}
