//! A layer's objects, with what their templates and tiles give them: tiles to draw, shapes to fill, props and objects.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::collision;
use super::geometry::Geometry;
use super::library::{Library, Template};
use super::map::Context;
use super::model::{self, DrawOrder, Layer};
use super::project::Classes;
use super::tileset::{Tile, Tilesets};
use crate::scene::level::Reading;
use crate::scene::level::affine::Affine;
use crate::scene::level::figure::Figure;
use crate::scene::level::files::{Files, beside};
use crate::scene::level::json::{Number, Point};
use crate::scene::level::look::{Laid, Look};
use crate::scene::level::object::{self, Object, ObjectTile, Shape, Value};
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
        let place = &context.place;
        let wants_objects = reading.meet_objects(place, layer.objects.len());
        let mut in_order: Vec<_> = layer
            .objects
            .iter()
            .filter(|_| wants_objects || place.needs_pixels())
            .collect();
        if layer.draworder == DrawOrder::TopDown {
            in_order.sort_by(|a, b| (a.y.0 + 0.0).total_cmp(&(b.y.0 + 0.0)));
        }
        let mut figures = Vec::new();
        for own in in_order {
            let Some(resolved) =
                self.resolve(own, context, tilesets, library, &mut reading.files)?
            else {
                continue;
            };
            let describe = || resolved.object(&place.path, &self.id_prefix, &library.classes);
            if let Some(tile) = resolved
                .tile
                .as_ref()
                .filter(|_| place.needs_pixels() && resolved.is_visible())
            {
                let opacity = resolved
                    .number(|object| object.opacity)
                    .filter(|_| !reading.is_data);
                let paint = context.paint.faded(opacity.unwrap_or(1.0));
                let laid = |foot| Laid {
                    look: tile.look(foot, |frame| resolved.stamp(frame)),
                    at: [0, 0],
                    paint,
                };
                if reading.is_solid {
                    let shapes = resolved.collisions(tile);
                    reading.files.hold(
                        shapes
                            .iter()
                            .map(|shape| ELEMENT_BYTES + shape.pictures * object::EDGE_BYTES)
                            .sum(),
                        "its objects",
                    )?;
                    figures.extend(shapes);
                } else if place.gives_props {
                    let Object { id, properties, .. } = describe()?;
                    reading.props.add_object(
                        place,
                        id,
                        laid(foot_of(&properties)),
                        &mut reading.files,
                    )?;
                } else if !(reading.props.may_lift(tile.is_animated())
                    && reading.props.lifts(place, laid(None), &mut reading.files)?)
                {
                    reading.files.hold(ELEMENT_BYTES, "its objects")?;
                    figures.push(figure(resolved.stamp(tile), paint));
                }
                if !place.gives_objects {
                    continue;
                }
            }
            if wants_objects {
                let mut object = describe()?;
                if place.gives_objects {
                    object.tile = resolved.picture(reading)?;
                }
                figures.extend(reading.take_object(place, object)?);
            }
        }
        Ok(figures)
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
                if !(error.is_passing()
                    || context.place.needs_pixels() && resolved.is_visible()) =>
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

    /// From a tile's own pixels to the map.
    fn tile_placement(&self, tile: &Tile) -> Affine {
        let fitted = tile.fitted(self.size(), self.cell(), self.geometry.is_hexagonal);
        self.placed(fitted.moved(self.tile_corner()))
    }

    fn stamp(&self, tile: &Tile) -> Stamp {
        Stamp::new(tile.piece.clone(), self.tile_placement(tile))
    }

    /// Its tile's collision shapes, or else its box.
    fn collisions(&self, tile: &Tile) -> Vec<Figure> {
        let placement = self.tile_placement(tile);
        collision::shapes(tile, placement).unwrap_or_else(|| {
            let corners = object::corners([0.0; 2], tile.piece.size.map(|side| side as f64));
            collision::polygon(
                corners
                    .into_iter()
                    .map(|corner| placement.apply(corner))
                    .collect(),
            )
        })
    }

    /// With its points around its place, before it is turned. Tiles and texts stand upright on an isometric map, and the rest lie flat.
    fn shape(&self) -> (Shape, Vec<[f64; 2]>) {
        let size = self.size();
        if self.cell() != 0 {
            return (Shape::Tile, object::corners(self.tile_corner(), size));
        }
        let of_template = self.template.as_ref().map(|template| &template.object);
        let (shape, mut points) = shape_of([self.own].into_iter().chain(of_template), size);
        if shape != Shape::Text {
            let [x, y] = self.geometry.project([0.0; 2]);
            for point in &mut points {
                let projected = self.geometry.project(*point);
                *point = [projected[0] - x, projected[1] - y];
            }
        }
        (shape, points)
    }

    /// Its tile at its own size, flipped as it is.
    fn picture(&self, reading: &mut Reading<'_>) -> Result<Option<ObjectTile>> {
        let Some(tile) = &self.tile else {
            return Ok(None);
        };
        let upright = tile.fitted(
            tile.piece.size.map(|side| side as f64),
            self.cell(),
            self.geometry.is_hexagonal,
        );
        let look = Look::new(vec![(Stamp::new(tile.piece.clone(), upright), 0)], None);
        let image = reading.props.picture_of(&look, &mut reading.files)?;
        Ok(image.map(|image| ObjectTile::new(tile.tileset_name().to_owned(), tile.id, image)))
    }

    fn object(&self, layer: &str, id_prefix: &str, classes: &Classes) -> Result<Object> {
        let described = self.tile.as_ref().and_then(Tile::description);
        let class = self.value(|object| {
            Some(class_of(&object.r#type, &object.class)).filter(|class| !class.is_empty())
        });
        let class = class
            .or(described.map(|tile| class_of(&tile.r#type, &tile.class)))
            .unwrap_or_default();
        let (shape, points) = self.shape();
        let placed = self.placed(Affine::NONE);
        // Maps from before Tiled 0.11 have no ids.
        let id = match self.own.id.0 {
            0 => format!("{id_prefix}{layer}@{},{}", self.own.x.0, self.own.y.0),
            id => format!("{id_prefix}{id}"),
        };
        let mut object = Object::new(
            id,
            layer.to_owned(),
            shape,
            points
                .into_iter()
                .map(|point| placed.apply(point))
                .collect(),
        );
        object.name = self.value(|object| object.name.clone()).unwrap_or_default();
        object.class = class.to_owned();
        object.is_visible = self.is_visible();
        let of_template = self
            .template
            .as_ref()
            .map(|template| &template.object.properties);
        let lists = [
            described.map(|tile| &tile.properties),
            of_template,
            Some(&self.own.properties),
        ];
        object.properties = classes.resolve(class, lists.into_iter().flatten())?;
        if let Some(text) = self
            .value(|object| object.text.as_ref())
            .filter(|_| object.property("text").is_none())
        {
            object
                .properties
                .insert(0, ("text".into(), Value::String(text.text.clone())));
        }
        object::for_each_value(&mut object.properties, &mut |value| {
            if let Value::Object(id) = value {
                id.insert_str(0, id_prefix);
            }
        });
        Ok(object)
    }
}

/// That of the first of these objects that declares one.
pub(super) fn shape_of<'a>(
    mut objects: impl Iterator<Item = &'a model::Object>,
    size: [f64; 2],
) -> (Shape, Vec<[f64; 2]>) {
    let frame = object::corners([0.0; 2], size);
    let pairs = |points: &Vec<Point>| points.iter().map(|point| point.pair()).collect();
    let declared = objects.find_map(|object| match object {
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
    declared.unwrap_or(if size == [0.0; 2] {
        (Shape::Point, vec![[0.0; 2]])
    } else {
        (Shape::Rectangle, frame)
    })
}

/// Tiled 1.9 alone wrote it as `class`.
pub(super) fn class_of<'a>(old: &'a Option<String>, new: &'a Option<String>) -> &'a str {
    [old, new]
        .into_iter()
        .flatten()
        .find(|class| !class.is_empty())
        .map_or("", String::as_str)
}

/// How far below its tile's top a prop stands, if the editor says.
pub(super) fn foot_of(properties: &[(String, Value)]) -> Option<f64> {
    let (_, foot) = properties.iter().find(|(name, _)| name == "foot")?;
    // Tiled's new properties are texts, unless another type is chosen.
    foot.as_number()
        .or_else(|| foot.as_str()?.trim().parse().ok())
        .filter(|foot| foot.abs() < 1e9)
}

fn figure(stamp: Stamp, paint: Paint) -> Figure {
    stamp.piece.sheet.use_in(&stamp.area.rows);
    Figure::new(&stamp.area.clone(), move |band| {
        stamp.lay([0, 0], &paint, &band.area.clone(), band)
    })
}
