//! From a tree of layers to the part of it that is drawn.

use super::layers::{Content, Effects, Layer};
use super::stack::{Body, Drawn, OpenMask, Shape, Stack};
use super::stroke::Outliner;
use super::style::Style;
use crate::scene::area::Area;
use crate::scene::blend::Blend;
use crate::scene::choice::{Choice, Place};
use crate::scene::contents::LayerKind;
use crate::scene::request::Selection;
use vastmap_core::base::error::Result;

struct Chooser<'a> {
    choice: Choice<'a>,
    remedy: &'a str,
    is_data: bool,
}

/// The layers that are `wanted`, or else the visible ones. `remedy` is for a layer that cannot be drawn.
pub(crate) fn choose(
    layers: &[Layer],
    wanted: Selection<'_>,
    is_data: bool,
    remedy: &str,
) -> Result<Stack> {
    let choice = Choice::new(wanted, LayerKind::Pixels);
    let root = choice.root();
    let mut chooser = Chooser {
        choice,
        remedy,
        is_data,
    };
    let drawn = chooser.among(layers, &root)?;
    chooser.choice.check()?;
    Ok(Stack::new(drawn))
}

/// Shows every layer to `choice`.
pub(crate) fn list(layers: &[Layer], group: &Place, choice: &mut Choice<'_>) {
    for layer in layers {
        let place = choice.visit(group, &layer.name, kind_of(layer), layer.is_visible);
        if let Content::Group { layers, .. } = &layer.content {
            list(layers, &place, choice);
        }
    }
}

pub(super) fn kind_of(layer: &Layer) -> LayerKind {
    match layer.content {
        Content::Pixels(_) => LayerKind::Pixels,
        Content::Group { .. } => LayerKind::Group,
    }
}

impl Chooser<'_> {
    fn among(&mut self, layers: &[Layer], group: &Place) -> Result<Vec<Drawn>> {
        let mut drawn = Vec::new();
        // The layers whose shape a later one may need, though they are not drawn themselves.
        let mut lenders: Vec<&[Layer]> = Vec::new();
        for clipping_group in layers.chunk_by(|_, above| above.is_clipped) {
            if let Some(layer) = self.with_clipped(clipping_group, group)? {
                if layer.needs_shape_below() {
                    for lender in lenders.drain(..) {
                        drawn.extend(self.lender(lender, group)?);
                    }
                }
                drawn.push(layer);
            }
            if !group.is_drawn && !clipping_group[0].inherits_alpha {
                lenders.push(&clipping_group[..1]);
            }
        }
        Ok(drawn)
    }

    /// A layer as its editor shows it, for its shape alone.
    fn lender(&self, layers: &[Layer], group: &Place) -> Result<Option<Drawn>> {
        let mut as_shown = Chooser {
            choice: Choice::new(Selection::default(), LayerKind::Pixels),
            remedy: self.remedy,
            is_data: self.is_data,
        };
        let drawn = as_shown.with_clipped(
            layers,
            &Place {
                path: group.path.clone(),
                ..as_shown.choice.root()
            },
        )?;
        Ok(drawn.map(|drawn| Drawn {
            is_lent: true,
            ..drawn
        }))
    }

    /// The first of `layers`, with the others clipped to it.
    fn with_clipped(&mut self, layers: &[Layer], group: &Place) -> Result<Option<Drawn>> {
        let base = &layers[0];
        let mut place = self
            .choice
            .visit(group, &base.name, kind_of(base), base.is_visible);
        let mut clipped = Vec::new();
        for layer in &layers[1..] {
            // Hiding a layer, or taking it off the ground, does the same to those that are clipped to it.
            let is_visible =
                layer.is_visible && (base.is_visible || place.is_drawn) && !place.is_taken();
            let place = self
                .choice
                .visit(group, &layer.name, kind_of(layer), is_visible);
            clipped.extend(self.take(layer, &place, Vec::new(), true)?);
        }
        let shows_itself = place.is_drawn || clipped.is_empty();
        place.is_drawn |= !clipped.is_empty();
        self.take(base, &place, clipped, shows_itself)
    }

    fn take(
        &mut self,
        layer: &Layer,
        place: &Place,
        clipped: Vec<Drawn>,
        shows_itself: bool,
    ) -> Result<Option<Drawn>> {
        let Some(mut body) = self.body(layer, place)? else {
            return Ok(None);
        };
        let refusal = |obstacle: &String| place.refusal(obstacle, self.remedy);
        if let Some(obstacle) = &layer.obstacle {
            return Err(refusal(obstacle));
        }
        let mut style = Style {
            opacity: layer.opacity,
            fill: layer.fill,
            blend: layer.mode.clone().unwrap_or_default(),
            refusal: layer.mode.as_ref().err().map(refusal),
            weighting: layer.weighting,
            inherits_alpha: layer.inherits_alpha,
            effects: Effects::default(),
        };
        if self.is_data {
            let blend = Some(style.blend)
                .filter(|blend| blend.is_shaping())
                .unwrap_or(Blend::Normal);
            style = Style {
                opacity: 1.0,
                fill: 1.0,
                blend,
                refusal: None,
                ..style
            };
        } else if shows_itself {
            style.effects = layer.effects.as_ref().map_err(refusal)?.clone();
        }
        if let Body::Group { passes_through, .. } = &mut body {
            *passes_through &=
                clipped.is_empty() && style.effects.is_empty() && !style.inherits_alpha;
        }
        let masks = layer.masks.iter().map(|mask| {
            Ok(OpenMask {
                plane: mask.plane.open()?,
                outside: mask.outside,
            })
        });
        let shape = Shape {
            body,
            masks: masks.collect::<Result<_>>()?,
            clipped: Stack::new(clipped),
            shows_itself,
        };
        let outliner = Outliner::new(&style.effects.strokes);
        let area = match &outliner {
            _ if style.blend.clears_outside() => Area::ALL,
            Some(outliner) => shape.area().grown(outliner.reach()),
            None => shape.area(),
        };
        Ok(Some(Drawn {
            area,
            shape,
            style,
            outliner,
            is_lent: false,
        }))
    }

    fn body(&mut self, layer: &Layer, place: &Place) -> Result<Option<Body>> {
        Ok(match &layer.content {
            Content::Pixels(_) if !place.is_drawn => None,
            Content::Pixels(source) => Some(Body::Pixels(source.open()?)),
            Content::Group {
                layers,
                is_isolated,
            } => {
                let inner = self.among(layers, place)?;
                (!inner.is_empty()).then(|| Body::Group {
                    layers: Stack::new(inner),
                    passes_through: !is_isolated,
                })
            }
        })
    }
}
