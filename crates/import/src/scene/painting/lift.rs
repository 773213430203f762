//! A painting's layers as props and objects. Each is composed by itself, over no more than its own area.

use std::sync::Arc;

use super::chooser::{choose, kind_of};
use super::layers::{Content, Layer};
use super::stack::compose_area;
use crate::picture::{Depth, Model, Opening, Picture, Stored};
use crate::scene::area::Area;
use crate::scene::blend::Blend;
use crate::scene::choice::{Choice, Place};
use crate::scene::contents::LayerKind;
use crate::scene::islands;
use crate::scene::level::object::{Object, ObjectTile, Shape, corners};
use crate::scene::lifted::{Lifted, Sink, visible_in_row};
use crate::scene::request::{Request, Selection};
use vastmap_core::base::error::{At, Result};
use vastmap_core::base::image::{Image, Region};

/// What composing any of a file's layers needs.
pub(crate) struct Painting {
    pub(crate) size: [u32; 2],
    pub(crate) layers: Vec<Layer>,
    pub(crate) model: Model,
    pub(crate) depth: Depth,
    pub(crate) profile: Option<Vec<u8>>,
    /// For a layer that cannot be drawn.
    pub(crate) remedy: &'static str,
}

/// One layer of paint, within what its groups do to it.
struct Unit {
    place: Place,
    name: String,
    group: String,
    tree: Vec<Layer>,
    /// Its path if it is clipped to a layer of the tree, which is then there for its shape alone.
    alone: Vec<String>,
    is_blended: bool,
}

struct Composer {
    painting: Painting,
    name: String,
    opening: Opening,
    is_data: bool,
}

impl Painting {
    /// `name` is what messages call its file.
    pub(crate) fn lift(mut self, name: String, request: &Request<'_>) -> Result<Lifted> {
        let mut choice = Choice::new(request.selection, LayerKind::Pixels);
        let root = choice.root();
        let units = units_among(&std::mem::take(&mut self.layers), &root, "", &mut choice);
        if let Some(unit) = units
            .iter()
            .find(|unit| unit.is_blended && unit.place.gives_props)
        {
            return Err(unit.place.refusal_to_blend());
        }
        let composer = Composer {
            painting: self,
            name,
            opening: request.opening,
            is_data: request.is_data(),
        };
        let max_memory = request.max_memory;
        Ok(Box::new(move |sink| {
            for unit in &units {
                if unit.place.gives_objects {
                    composer.object(unit, sink)?;
                }
                if unit.place.gives_props
                    && let Some((picture, corner)) = composer.picture(unit, &Area::ALL)?
                {
                    islands::cut(
                        islands::Layer {
                            picture,
                            path: unit.place.path.as_str().into(),
                            corner,
                            origin: [0, 0],
                        },
                        max_memory,
                        sink,
                    )?;
                }
            }
            Ok(())
        }))
    }
}

/// Their trees hold only what lies within `layers`.
fn units_among(
    layers: &[Layer],
    group: &Place,
    group_name: &str,
    choice: &mut Choice<'_>,
) -> Vec<Unit> {
    let mut all: Vec<Unit> = Vec::new();
    for clipping_group in layers.chunk_by(|_, above| above.is_clipped) {
        let base = &clipping_group[0];
        let place = choice.visit(group, &base.name, kind_of(base), base.is_visible);
        let mut riders = Vec::new();
        let mut clipped_units = Vec::new();
        for layer in &clipping_group[1..] {
            let own = choice.visit(
                group,
                &layer.name,
                kind_of(layer),
                layer.is_visible && base.is_visible && !place.is_taken(),
            );
            if own.gives_props || own.gives_objects {
                let tree = vec![base.clone(), layer.clone()];
                clipped_units.push(Unit {
                    alone: vec![own.path.clone()],
                    ..Unit::new(layer, own, group_name, tree)
                });
            } else if layer.is_visible && !own.is_left_out {
                riders.push(layer.clone());
            }
        }
        let is_shading = base.inherits_alpha && base.is_visible && !place.is_left_out;
        if is_shading {
            // It shades whatever is below it in its group, wherever that goes.
            all.iter_mut()
                .filter(|unit| unit.alone.is_empty())
                .for_each(|unit| unit.tree.extend_from_slice(clipping_group));
            continue;
        }
        let mut units = match &base.content {
            Content::Group {
                layers,
                is_isolated,
            } => {
                let mut units = units_among(layers, &place, &base.name, choice);
                for unit in &mut units {
                    let layers = std::mem::take(&mut unit.tree);
                    unit.tree.push(base.shown_with(Content::Group {
                        layers,
                        is_isolated: *is_isolated,
                    }));
                    unit.is_blended |= is_blended(base);
                }
                units
            }
            pixels if place.gives_props || place.gives_objects => vec![Unit::new(
                base,
                place,
                group_name,
                vec![base.shown_with(pixels.clone())],
            )],
            Content::Pixels(_) => Vec::new(),
        };
        units
            .iter_mut()
            .for_each(|unit| unit.tree.extend_from_slice(&riders));
        all.append(&mut units);
        all.append(&mut clipped_units);
    }
    all
}

fn is_blended(layer: &Layer) -> bool {
    !layer
        .mode
        .as_ref()
        .is_ok_and(|blend| *blend == Blend::Normal)
}

impl Unit {
    fn new(layer: &Layer, place: Place, group: &str, tree: Vec<Layer>) -> Self {
        Self {
            place,
            name: layer.name.clone(),
            group: group.to_owned(),
            tree,
            alone: Vec::new(),
            is_blended: is_blended(layer),
        }
    }
}

impl Composer {
    /// What a unit has within an area, with its corner on the canvas.
    fn picture(&self, unit: &Unit, within: &Area) -> Result<Option<(Picture<'static>, [u32; 2])>> {
        let Painting {
            size,
            model,
            depth,
            remedy,
            ..
        } = self.painting;
        let selection = Selection {
            layers: &unit.alone,
            ..Selection::default()
        };
        let stack = choose(&unit.tree, selection, self.is_data, remedy).at(&self.name)?;
        let area = stack
            .area
            .within(&Area::new([0, 0], size.map(i64::from)))
            .within(within);
        if area.is_empty() {
            return Ok(None);
        }
        let corner = area.corner().map(|edge| edge as u32);
        let stored = Stored {
            profile: self.painting.profile.clone(),
            ..compose_area(stack, area, model, depth)
        };
        Ok(Some((
            Picture::from_stored(stored, self.name.clone(), self.opening)?,
            corner,
        )))
    }

    fn object(&self, unit: &Unit, sink: &mut dyn Sink) -> Result<()> {
        let Some(bounds) = self.visible_part(unit)? else {
            return Ok(());
        };
        let (corner, size) = ([bounds.x, bounds.y], [bounds.width, bounds.height]);
        let path = &unit.place.path;
        let mut object = Object::new(
            path.clone(),
            path.clone(),
            Shape::Rectangle,
            corners(corner.map(f64::from), size.map(f64::from)),
        );
        object.name.clone_from(&unit.name);
        object.class.clone_from(&unit.group);
        if size[0].max(size[1]) <= ObjectTile::MAX_SIDE
            && let Some((picture, _)) =
                self.picture(unit, &Area::new(corner.map(i64::from), size.map(i64::from)))?
        {
            let image: Image = picture.into_image(&mut Vec::new())?;
            object.tile = Some(ObjectTile::new(String::new(), 0, Arc::new(image)));
        }
        sink.object(object)
    }

    fn visible_part(&self, unit: &Unit) -> Result<Option<Region>> {
        let Some((mut picture, [left, top])) = self.picture(unit, &Area::ALL)? else {
            return Ok(None);
        };
        let mut row = vec![0; picture.size[0] as usize * 4];
        let mut bounds = None;
        for y in 0..picture.size[1] {
            picture.read(&mut row)?;
            let visible = visible_in_row(&row, top + y).map(|run| Region {
                x: left + run.x,
                ..run
            });
            bounds = [bounds, visible]
                .into_iter()
                .flatten()
                .reduce(Region::joined);
        }
        Ok(bounds)
    }
}
