//! A painting program's tree of layers, and the part of it that is drawn.

use super::area::Area;
use super::blend::Blend;
use super::choice::{Choice, Place};
use super::plane::Plane;
use super::request::Request;
use vastmap_core::base::error::Result;

pub(super) struct Layer {
    pub(super) name: String,
    pub(super) is_visible: bool,
    pub(super) opacity: f32,
    /// Or the name of a mode that is not drawn.
    pub(super) blend: Result<Blend, String>,
    /// Whether it shows only on the first layer below it that is not clipped.
    pub(super) is_clipped: bool,
    pub(super) masks: Vec<Mask>,
    /// What it has that is not drawn.
    pub(super) obstacle: Option<String>,
    pub(super) content: Content,
}

pub(super) enum Content {
    Pixels(Plane),
    /// From the bottom up. Unless it is isolated, its layers blend with what is under the group.
    Group {
        layers: Vec<Layer>,
        is_isolated: bool,
    },
}

/// Its alpha multiplies its layer's.
pub(super) struct Mask {
    pub(super) plane: Plane,
    pub(super) outside: f32,
}

/// A layer that is drawn, with those that are clipped to it.
pub(super) struct Drawn {
    pub(super) area: Area,
    pub(super) opacity: f32,
    pub(super) blend: Blend,
    pub(super) masks: Vec<Mask>,
    pub(super) body: Body,
    pub(super) clipped: Vec<Drawn>,
    /// False for a layer that only lends its shape.
    pub(super) shows_itself: bool,
}

pub(super) enum Body {
    Pixels(Plane),
    Isolated(Vec<Drawn>),
    PassThrough(Vec<Drawn>),
}

/// Whether a visible layer has an opacity or a blend mode, which the file's flattened picture then has in its values.
pub(super) fn have_looks(layers: &[Layer]) -> bool {
    layers.iter().filter(|layer| layer.is_visible).any(|layer| {
        let within = matches!(&layer.content, Content::Group { layers, .. } if have_looks(layers));
        within || layer.opacity < 1.0 || layer.blend != Ok(Blend::Normal)
    })
}

/// `remedy` is for a layer that cannot be drawn.
pub(super) fn choose(
    layers: Vec<Layer>,
    request: &Request<'_>,
    remedy: &str,
) -> Result<Vec<Drawn>> {
    let choice = Choice::new(request.layers);
    let root = choice.root();
    let mut chooser = Chooser {
        choice,
        remedy,
        is_data: request.is_data(),
    };
    let drawn = chooser.among(layers, &root)?;
    chooser.choice.check()?;
    Ok(drawn)
}

struct Chooser<'a> {
    choice: Choice<'a>,
    remedy: &'a str,
    is_data: bool,
}

impl Chooser<'_> {
    fn among(&mut self, layers: Vec<Layer>, group: &Place) -> Result<Vec<Drawn>> {
        let mut drawn = Vec::new();
        let mut layers = layers.into_iter().peekable();
        while let Some(base) = layers.next() {
            let mut place = self.choice.visit(group, &base.name, base.is_visible);
            let mut clipped = Vec::new();
            while let Some(mut layer) = layers.next_if(|layer| layer.is_clipped) {
                // Hiding a layer hides those that are clipped to it.
                layer.is_visible &= base.is_visible || place.is_drawn;
                let place = self.choice.visit(group, &layer.name, layer.is_visible);
                clipped.extend(self.take(layer, &place)?);
            }
            let shows_itself = place.is_drawn;
            place.is_drawn |= !clipped.is_empty();
            if let Some(base) = self.take(base, &place)? {
                drawn.push(Drawn {
                    shows_itself: shows_itself || clipped.is_empty(),
                    clipped,
                    ..base
                });
            }
        }
        Ok(drawn)
    }

    fn take(&mut self, layer: Layer, place: &Place) -> Result<Option<Drawn>> {
        let (area, body) = match layer.content {
            Content::Pixels(_) if !place.is_drawn => return Ok(None),
            Content::Pixels(plane) => (plane.area.clone(), Body::Pixels(plane)),
            Content::Group {
                layers,
                is_isolated,
            } => {
                let inner = self.among(layers, place)?;
                let areas = inner.iter().map(|layer| layer.area.clone());
                let Some(area) = areas.reduce(Area::joined) else {
                    return Ok(None);
                };
                if is_isolated {
                    (area, Body::Isolated(inner))
                } else {
                    (area, Body::PassThrough(inner))
                }
            }
        };
        if let Some(obstacle) = &layer.obstacle {
            return Err(place.refusal(obstacle, self.remedy));
        }
        let (opacity, blend) = match layer.blend {
            _ if self.is_data => (1.0, Blend::Normal),
            Ok(blend) => (layer.opacity, blend),
            Err(mode) => return Err(place.refusal(&mode, self.remedy)),
        };
        Ok(Some(Drawn {
            area,
            opacity,
            blend,
            masks: layer.masks,
            body,
            clipped: Vec::new(),
            shows_itself: true,
        }))
    }
}
