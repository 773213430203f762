//! The objects that are tiles, with what their templates give them.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::document::beside;
use super::figure::Figure;
use super::files::Files;
use super::geometry::Geometry;
use super::paint::Paint;
use super::stamp::Stamp;
use super::tileset::{Tile, Tilesets};
use crate::scene::xml::{ELEMENT_BYTES, Node};
use vastmap_core::base::error::{At, Error, Result};

/// What reading one map's objects needs.
pub(super) struct Objects<'a> {
    file: &'a Path,
    geometry: Geometry,
    is_data: bool,
    templates: FxHashMap<PathBuf, Template>,
}

struct Template {
    name: String,
    root: Rc<Node>,
    tilesets: Tilesets,
}

/// An object's values, and else its template's.
struct Values<'a>(&'a Node, Option<&'a Node>);

impl<'a> Objects<'a> {
    pub(super) fn new(file: &'a Path, geometry: Geometry, is_data: bool) -> Self {
        Self {
            file,
            geometry,
            is_data,
            templates: FxHashMap::default(),
        }
    }

    pub(super) fn figures(
        &mut self,
        layer: &Node,
        offset: [f64; 2],
        paint: Paint,
        tilesets: &mut Tilesets,
        files: &mut Files<'_>,
    ) -> Result<Vec<Figure>> {
        let geometry = self.geometry;
        let mut figures = Vec::new();
        for object in layer.named("object") {
            let template = self.template(object, files)?;
            let root = template.as_ref().map(|template| template.root.clone());
            let values = Values(object, root.as_ref().and_then(|root| root.child("object")));
            let cell = values.of("gid").count("gid")?;
            if cell == 0 || values.of("visible").flag("visible")? == Some(false) {
                continue;
            }
            let tile = match template {
                Some(template) if object.element.text("gid").is_none() => {
                    template.tilesets.tile(cell, files).at(&template.name)?
                }
                _ => tilesets.tile(cell, files)?,
            };
            if let Some(tile) = tile {
                files.hold(ELEMENT_BYTES, "its objects")?;
                let stamp = values.stamp(tile, cell, &geometry, offset)?;
                let opacity = values
                    .number("opacity")?
                    .filter(|_| !self.is_data)
                    .unwrap_or(1.0);
                figures.push((
                    object.pair(["x", "y"])?[1],
                    figure(stamp, paint.faded(opacity)),
                ));
            }
        }
        match layer.word("draworder") {
            "" | "topdown" => figures.sort_by(|(a, _), (b, _)| (a + 0.0).total_cmp(&(b + 0.0))),
            "index" => {}
            _ => return Err(layer.unusable("draworder")),
        }
        Ok(figures.into_iter().map(|(_, figure)| figure).collect())
    }

    fn template(&mut self, object: &Node, files: &mut Files<'_>) -> Result<Option<&mut Template>> {
        let source = object.word("template");
        if source.is_empty() {
            return Ok(None);
        }
        let path = beside(self.file, source);
        if !self.templates.contains_key(&path) {
            let name = format!("template {}", path.display());
            let template = Template::read(&path, &name, files).at(&name)?;
            self.templates.insert(path.clone(), template);
        }
        Ok(self.templates.get_mut(&path))
    }
}

impl Template {
    fn read(path: &Path, name: &str, files: &mut Files<'_>) -> Result<Self> {
        let root = files.shared(path, "template")?;
        if root.child("object").is_none() {
            return Err(Error::damaged("template", "it has no object"));
        }
        Ok(Self {
            name: name.to_owned(),
            tilesets: Tilesets::new(root.named("tileset").cloned(), path)?,
            root,
        })
    }
}

impl Values<'_> {
    fn of(&self, key: &str) -> &Node {
        let lacks_it = self.0.element.text(key).is_none();
        self.1.filter(|_| lacks_it).unwrap_or(self.0)
    }

    fn number(&self, key: &str) -> Result<Option<f64>> {
        self.of(key).number(key)
    }

    fn stamp(&self, tile: Tile, cell: u32, geometry: &Geometry, offset: [f64; 2]) -> Result<Stamp> {
        let given = [self.number("width")?, self.number("height")?];
        let size = [0, 1].map(|axis| {
            given[axis]
                .filter(|side| *side != 0.0)
                .unwrap_or(tile.size[axis])
        });
        let usual = if geometry.is_isometric() {
            [0.5, 1.0]
        } else {
            [0.0, 1.0]
        };
        let alignment = tile.alignment.unwrap_or(usual);
        let fitted = tile.fitted(size, cell, geometry.is_hexagonal);
        let aligned = fitted.moved([0, 1].map(|axis| -size[axis] * alignment[axis]));
        let turned = aligned.turned(self.number("rotation")?.unwrap_or(0.0));
        let position = geometry.project(self.0.pair(["x", "y"])?);
        Ok(Stamp::new(tile.piece, turned.moved(position).moved(offset)))
    }
}

fn figure(stamp: Stamp, paint: Paint) -> Figure {
    Figure {
        rows: stamp.area.rows.clone(),
        pictures: 1,
        pixels: stamp.area.pixels(),
        draw: Box::new(move |band| {
            stamp.lay([0, 0], &paint, band);
            Ok(())
        }),
    }
}
