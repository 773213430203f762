//! A layer's objects, with what their templates and tiles give them: tiles to draw, shapes to fill, and objects to keep.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::geometry::Geometry;
use super::library::{Library, Template};
use super::map::Context;
use super::model::{self, DrawOrder, Layer};
use super::tileset::{Tile, Tilesets};
use crate::scene::level::Reading;
use crate::scene::level::affine::Affine;
use crate::scene::level::figure::Figure;
use crate::scene::level::files::{Files, beside};
use crate::scene::level::json::{Number, Point};
use crate::scene::level::object::{self, Object, Shape, Value};
use crate::scene::level::paint::Paint;
use crate::scene::level::stamp::Stamp;
use crate::scene::xml::ELEMENT_BYTES;
use vastmap_core::base::error::{At, Result};

/// What reading one map's objects needs.
pub(super) struct Objects<'a> {
    file: &'a Path,
    geometry: Geometry,
    /// What makes its ids differ from those of a world's other maps.
    id_prefix: String,
    /// `None` for one that is missing.
    templates: FxHashMap<PathBuf, Option<OpenTemplate>>,
}

struct OpenTemplate {
    name: String,
    template: Rc<Template>,
    tilesets: Tilesets,
}

/// An object, with its template's and its tile.
struct Resolved<'a> {
    own: &'a model::Object,
    template: Option<Rc<Template>>,
    tile: Option<Tile>,
    geometry: Geometry,
    offset: [f64; 2],
}

impl<'a> Objects<'a> {
    pub(super) fn new(file: &'a Path, geometry: Geometry, id_prefix: String) -> Self {
        Self {
            file,
            geometry,
            id_prefix,
            templates: FxHashMap::default(),
        }
    }

    /// Returns what is drawn, in its order.
    pub(super) fn read(
        &mut self,
        layer: &Layer,
        context: &Context,
        tilesets: &mut Tilesets,
        library: &mut Library,
        reading: &mut Reading<'_>,
    ) -> Result<Vec<Figure>> {
        let wants_objects = reading.wants_objects(&context.place);
        let mut figures = Vec::new();
        for own in layer
            .objects
            .iter()
            .filter(|_| wants_objects || context.place.is_drawn)
        {
            let Some(resolved) =
                self.resolve(own, context, tilesets, library, &mut reading.files)?
            else {
                continue;
            };
            if let Some(tile) = resolved
                .tile
                .as_ref()
                .filter(|_| context.place.is_drawn && resolved.is_visible())
            {
                reading.files.hold(ELEMENT_BYTES, "its objects")?;
                let opacity = resolved
                    .number(|object| object.opacity)
                    .filter(|_| !reading.is_data);
                figures.push((
                    own.y.0,
                    figure(
                        resolved.stamp(tile),
                        context.paint.faded(opacity.unwrap_or(1.0)),
                    ),
                ));
            } else if wants_objects {
                let object = resolved.object(&context.place.path, &self.id_prefix);
                figures.extend(reading.take_object(object)?.map(|figure| (own.y.0, figure)));
            }
        }
        if layer.draworder == DrawOrder::TopDown {
            figures.sort_by(|(a, _), (b, _)| (a + 0.0).total_cmp(&(b + 0.0)));
        }
        Ok(figures.into_iter().map(|(_, figure)| figure).collect())
    }

    /// `None` if its template is missing.
    fn resolve<'o>(
        &mut self,
        own: &'o model::Object,
        context: &Context,
        tilesets: &mut Tilesets,
        library: &mut Library,
        files: &mut Files<'_>,
    ) -> Result<Option<Resolved<'o>>> {
        let mut resolved = Resolved {
            own,
            template: None,
            tile: None,
            geometry: self.geometry,
            offset: context.offset,
        };
        let mut open = None;
        if let Some(source) = own.template.as_deref().filter(|source| !source.is_empty()) {
            let Some(template) = self.template(source, library, files)? else {
                return Ok(None);
            };
            resolved.template = Some(template.template.clone());
            open = Some(template).filter(|_| own.gid.is_none());
        }
        let cell = resolved.cell();
        let tile = match open {
            _ if cell == 0 => Ok(None),
            Some(open) => open.tilesets.tile(cell, library, files).at(&open.name),
            None => tilesets.tile(cell, library, files),
        };
        resolved.tile = match tile {
            Err(error)
                if !(context.place.is_drawn && resolved.is_visible()) && !error.is_passing() =>
            {
                files.warnings.insert(format!(
                    "some objects that are not drawn lack their tiles: {error}"
                ));
                None
            }
            tile => tile?,
        };
        Ok(Some(resolved))
    }

    fn template(
        &mut self,
        source: &str,
        library: &mut Library,
        files: &mut Files<'_>,
    ) -> Result<Option<&mut OpenTemplate>> {
        let path = beside(self.file, source);
        if !self.templates.contains_key(&path) {
            let name = format!("template {}", path.display());
            let read = library.template(&path, files).at(&name);
            let open = match files.unless_missing(read, "some objects are left out")? {
                Some(template) => {
                    let tilesets = Tilesets::new(template.tileset.clone(), &path).at(&name)?;
                    Some(OpenTemplate {
                        name,
                        template,
                        tilesets,
                    })
                }
                None => None,
            };
            self.templates.insert(path.clone(), open);
        }
        Ok(self.templates.get_mut(&path).and_then(Option::as_mut))
    }
}

impl Resolved<'_> {
    /// Its own value, and else its template's.
    fn value<'a, T>(&'a self, get: impl Fn(&'a model::Object) -> Option<T>) -> Option<T> {
        get(self.own).or_else(|| get(&self.template.as_ref()?.object))
    }

    fn number(&self, get: impl Fn(&model::Object) -> Option<Number>) -> Option<f64> {
        self.value(get).map(|number| number.0)
    }

    fn cell(&self) -> u32 {
        self.value(|object| object.gid).map_or(0, |gid| gid.0)
    }

    fn is_visible(&self) -> bool {
        self.value(|object| object.visible)
            .is_none_or(|flag| flag.0)
    }

    /// A tile's own where it gives none.
    fn size(&self) -> [f64; 2] {
        let given = [
            self.number(|object| object.width),
            self.number(|object| object.height),
        ];
        let natural = self.tile.as_ref().map_or([0.0; 2], |tile| tile.size);
        [0, 1].map(|axis| {
            given[axis]
                .filter(|side| *side != 0.0)
                .unwrap_or(natural[axis])
        })
    }

    /// Turns what is laid out around (0, 0), and moves it to the object's place.
    fn placed(&self, around: Affine) -> Affine {
        let turned = around.turned(self.number(|object| object.rotation).unwrap_or(0.0));
        turned
            .moved(self.geometry.project([self.own.x.0, self.own.y.0]))
            .moved(self.offset)
    }

    /// Where a tile's box begins, from the object's place.
    fn tile_corner(&self) -> [f64; 2] {
        let usual = if self.geometry.is_isometric() {
            [0.5, 1.0]
        } else {
            [0.0, 1.0]
        };
        let alignment = self
            .tile
            .as_ref()
            .and_then(|tile| tile.alignment)
            .unwrap_or(usual);
        let size = self.size();
        [0, 1].map(|axis| -size[axis] * alignment[axis])
    }

    fn stamp(&self, tile: &Tile) -> Stamp {
        let fitted = tile.fitted(self.size(), self.cell(), self.geometry.is_hexagonal);
        Stamp::new(
            tile.piece.clone(),
            self.placed(fitted.moved(self.tile_corner())),
        )
    }

    /// With its points around its place, before it is turned. Tiles and texts stand upright on an isometric map, and the rest lie flat.
    fn shape(&self) -> (Shape, Vec<[f64; 2]>) {
        let size = self.size();
        if self.cell() != 0 {
            return (Shape::Tile, object::corners(self.tile_corner(), size));
        }
        let frame = object::corners([0.0; 2], size);
        let pairs = |points: &Vec<Point>| points.iter().map(|point| point.pair()).collect();
        let declared = self.value(|object| match object {
            model::Object {
                polygon: Some(points),
                ..
            } => Some((Shape::Polygon, pairs(points))),
            model::Object {
                polyline: Some(points),
                ..
            } => Some((Shape::Polyline, pairs(points))),
            _ if object.text.is_some() => Some((Shape::Text, frame.clone())),
            _ if object.point.0 => Some((Shape::Point, vec![[0.0; 2]])),
            _ if object.ellipse.0 => Some((Shape::Ellipse, frame.clone())),
            _ if object.capsule.0 => Some((Shape::Capsule, frame.clone())),
            _ => None,
        });
        // Before Tiled had points, a rectangle without a size stood for one.
        let plain = if size == [0.0; 2] {
            (Shape::Point, vec![[0.0; 2]])
        } else {
            (Shape::Rectangle, frame.clone())
        };
        let (shape, mut points) = declared.unwrap_or(plain);
        if shape != Shape::Text {
            let [x, y] = self.geometry.project([0.0; 2]);
            for point in &mut points {
                let projected = self.geometry.project(*point);
                *point = [projected[0] - x, projected[1] - y];
            }
        }
        (shape, points)
    }

    fn object(&self, layer: &str, id_prefix: &str) -> Object {
        let described = self.tile.as_ref().and_then(Tile::description);
        let mut properties = described
            .map(|tile| tile.properties.0.clone())
            .unwrap_or_default();
        if let Some(text) = self.value(|object| object.text.as_ref()) {
            properties.push(("text".into(), Value::String(text.text.clone())));
        }
        for layer in self
            .template
            .iter()
            .map(|template| &template.object)
            .chain([self.own])
        {
            object::merge(&mut properties, &layer.properties.0);
        }
        let class_of = |old: &Option<String>, new: &Option<String>| {
            [old, new]
                .into_iter()
                .flatten()
                .find(|class| !class.is_empty())
                .cloned()
        };
        let class = self.value(|object| class_of(&object.r#type, &object.class));
        let (shape, points) = self.shape();
        let placed = self.placed(Affine::NONE);
        let mut object = Object {
            id: format!("{id_prefix}{}", self.own.id.0),
            name: self.value(|object| object.name.clone()).unwrap_or_default(),
            class: class
                .or_else(|| described.and_then(|tile| class_of(&tile.r#type, &tile.class)))
                .unwrap_or_default(),
            layer: layer.to_owned(),
            shape,
            points: points
                .into_iter()
                .map(|point| placed.apply(point))
                .collect(),
            is_visible: self.is_visible(),
            properties,
        };
        object.for_each_value(&mut |value| {
            if let Value::Object(id) = value {
                id.insert_str(0, id_prefix);
            }
        });
        object
    }
}

fn figure(stamp: Stamp, paint: Paint) -> Figure {
    stamp.piece.sheet.use_in(&stamp.area.rows);
    Figure::new(&stamp.area.clone(), move |band| {
        stamp.lay([0, 0], &paint, &band.area.clone(), band)
    })
}
