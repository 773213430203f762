//! One frame of an Aseprite file as a tree of layers.

use std::rc::Rc;

use aseprite_loader::binary::blend_mode::BlendMode;

use super::cels::{self, Colors};
use super::document::{Document, Frame, LayerRecord};
use crate::scene::area::Area;
use crate::scene::blend::{Blend, Weighting, unknown_mode};
use crate::scene::painting::{Content, Layer, Mode, PlaneSource};

const IS_VISIBLE: u16 = 1;
const IS_BACKGROUND: u16 = 8;
/// A picture to trace, which no export has.
const IS_REFERENCE: u16 = 64;

const HAS_LAYER_OPACITY: u32 = 1;
const COMPOSES_GROUPS: u32 = 2;

struct Builder<'a> {
    document: &'a Document,
    frame: &'a Frame,
    colors: Colors,
}

/// From the bottom up. With `keeps_indices`, each index is a grey of that value.
pub(super) fn of_frame(document: &Document, number: usize, keeps_indices: bool) -> Vec<Layer> {
    let frame = &document.frames[number];
    let ramp = || {
        Rc::new(std::array::from_fn(|index| {
            [index as u8, index as u8, index as u8, 255]
        }))
    };
    let colors = Colors {
        pixel_bytes: document.pixel_bytes,
        palette: if keeps_indices {
            ramp()
        } else {
            frame.palette.clone()
        },
        transparent_index: Some(document.transparent_index),
    };
    let mut leaves: Vec<usize> = (0..document.layers.len())
        .filter(|index| !document.layers[*index].is_group)
        .collect();
    leaves.sort_by_key(|index| {
        let z_index = i64::from(frame.cels.get(index).map_or(0, |cel| cel.z_index));
        (*index as i64 + z_index, z_index)
    });
    Builder {
        document,
        frame,
        colors,
    }
    .nest(&leaves, 0)
}

impl Builder<'_> {
    /// A cel's z-index may take it out from among its group's others, and the group is then there twice.
    fn nest(&self, leaves: &[usize], depth: usize) -> Vec<Layer> {
        let group_of = |index: &usize| self.document.layers[*index].groups.get(depth);
        let runs = leaves.chunk_by(|a, b| group_of(a).is_some() && group_of(a) == group_of(b));
        runs.map(|run| match group_of(&run[0]) {
            Some(group) => self.group(&self.document.layers[*group], self.nest(run, depth + 1)),
            None => self.leaf(run[0]),
        })
        .collect()
    }

    fn group(&self, record: &LayerRecord, layers: Vec<Layer>) -> Layer {
        let is_isolated = self.document.flags & COMPOSES_GROUPS != 0;
        let layer = self.layer(
            record,
            Content::Group {
                layers,
                is_isolated,
            },
        );
        if is_isolated {
            layer
        } else {
            Layer {
                opacity: 1.0,
                mode: Ok(Blend::Normal),
                ..layer
            }
        }
    }

    fn leaf(&self, index: usize) -> Layer {
        let record = &self.document.layers[index];
        let Some(cel) = self.frame.cels.get(&index).cloned() else {
            return self.layer(record, Content::Pixels(PlaneSource::none()));
        };
        let cel_opacity = f32::from(cel.opacity) / 255.0;
        let mut colors = self.colors.clone();
        if record.flags & IS_BACKGROUND != 0 {
            colors.transparent_index = None;
        }
        let canvas = Area::new([0, 0], self.document.size.map(i64::from));
        let mut obstacle = None;
        let plane = match record
            .tileset
            .map(|id| self.document.tilesets.get(&id).cloned())
        {
            None => PlaneSource::new(move || cels::pixels(cel.clone(), colors.clone())),
            Some(Some(tileset)) => PlaneSource::new(move || {
                cels::tiles(cel.clone(), tileset.clone(), colors.clone(), &canvas)
            }),
            Some(None) => {
                obstacle = Some("a tileset that is in another file".into());
                PlaneSource::none()
            }
        };
        let layer = self.layer(record, Content::Pixels(plane));
        Layer {
            opacity: layer.opacity * cel_opacity,
            obstacle,
            ..layer
        }
    }

    fn layer(&self, record: &LayerRecord, content: Content) -> Layer {
        let has_opacity =
            self.document.flags & HAS_LAYER_OPACITY != 0 && record.flags & IS_BACKGROUND == 0;
        Layer {
            is_visible: record.flags & (IS_VISIBLE | IS_REFERENCE) == IS_VISIBLE,
            opacity: if has_opacity {
                f32::from(record.opacity) / 255.0
            } else {
                1.0
            },
            mode: mode(record.blend),
            weighting: Weighting::Aseprite,
            ..Layer::plain(&record.name, content)
        }
    }
}

fn mode(mode: BlendMode) -> Mode {
    Ok(match mode {
        BlendMode::Normal => Blend::Normal,
        BlendMode::Multiply => Blend::Multiply,
        BlendMode::Screen => Blend::Screen,
        BlendMode::Overlay => Blend::Overlay,
        BlendMode::Darken => Blend::Darken,
        BlendMode::Lighten => Blend::Lighten,
        BlendMode::ColorDodge => Blend::ColorDodge,
        BlendMode::ColorBurn => Blend::ColorBurn,
        BlendMode::HardLight => Blend::HardLight,
        BlendMode::SoftLight => Blend::SoftLight,
        BlendMode::Difference => Blend::Difference,
        BlendMode::Exclusion => Blend::Exclusion,
        BlendMode::Hue => Blend::Hue,
        BlendMode::Saturation => Blend::Saturation,
        BlendMode::Color => Blend::Color,
        BlendMode::Luminosity => Blend::Luminosity,
        BlendMode::Addition => Blend::LinearDodge,
        BlendMode::Subtract => Blend::Subtract,
        BlendMode::Divide => Blend::Divide,
        BlendMode::Unknown(number) => return Err(unknown_mode(&number.to_string())),
    })
}
