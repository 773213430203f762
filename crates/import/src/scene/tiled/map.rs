//! One map's tree of layers, as figures on a canvas.

use std::path::Path;

use super::backdrop::Backdrop;
use super::cells::{self, Block};
use super::figure::{Drawing, Figure};
use super::files::Files;
use super::geometry::Geometry;
use super::object::Objects;
use super::paint::Paint;
use super::tile_layer::TileLayer;
use super::tileset::Tilesets;
use crate::scene::area::{Area, hull};
use crate::scene::blend::Blend;
use crate::scene::choice::{Choice, DEEPEST_GROUP, Place, too_deep};
use crate::scene::xml::Node;
use vastmap_core::base::error::{At, Error, Result};

const LAYERS: [&str; 4] = ["layer", "objectgroup", "imagelayer", "group"];
/// An infinite map is as large as its chunks that have a tile.
const CHUNK: i64 = 16;

/// What the maps of a world share.
pub(super) struct Reading<'a> {
    pub(super) files: Files<'a>,
    pub(super) choice: Choice<'a>,
    pub(super) is_data: bool,
}

/// What a layer has from its groups, and then from itself.
struct Context {
    place: Place,
    offset: [f64; 2],
    paint: Paint,
    /// What it has that is not drawn.
    obstacle: Option<String>,
    depth: usize,
}

struct Walk<'a, 'b> {
    reading: &'a mut Reading<'b>,
    file: &'a Path,
    geometry: Geometry,
    is_infinite: bool,
    tilesets: Tilesets,
    objects: Objects<'a>,
    figures: Vec<Figure>,
    /// What sets the canvas, whichever layers are drawn.
    chunks: Area,
    backdrops: Vec<(Area, [bool; 2])>,
    tile_offsets: Vec<[f64; 2]>,
}

impl Reading<'_> {
    /// In a world, a map has a `position`, and its canvas does not grow to fit its layers.
    pub(super) fn map(
        &mut self,
        mut root: Node,
        file: &Path,
        position: Option<[i64; 2]>,
    ) -> Result<Drawing> {
        if root.name() != "map" {
            return Err(Error::unsupported(
                "this is not a Tiled map; name a .tmx or .tmj file that Tiled saved",
            ));
        }
        let geometry = Geometry::read(&root)?;
        let context = Context {
            place: self.choice.root(),
            offset: position.unwrap_or_default().map(|place| place as f64),
            paint: Paint::PLAIN,
            obstacle: None,
            depth: 0,
        };
        let objects = Objects::new(file, geometry, self.is_data);
        let mut walk = Walk {
            reading: self,
            file,
            geometry,
            is_infinite: root.flag("infinite")? == Some(true),
            tilesets: Tilesets::new(root.take("tileset"), file)?,
            objects,
            figures: Vec::new(),
            chunks: Area::default(),
            backdrops: Vec::new(),
            tile_offsets: Vec::new(),
        };
        let size = [root.whole("width")?, root.whole("height")?];
        walk.layers(root, &context)?;
        let grid = geometry.bounds(&walk.cells(size));
        Ok(Drawing {
            area: position
                .map_or_else(|| walk.grown(grid.clone()), |position| grid.moved(position)),
            origin: geometry.project([0.0; 2]).map(|place| place as i64),
            figures: walk.figures,
        })
    }
}

impl Walk<'_, '_> {
    fn layers(&mut self, group: Node, outer: &Context) -> Result<()> {
        if outer.depth > DEEPEST_GROUP {
            return Err(too_deep());
        }
        for layer in group
            .children
            .into_iter()
            .filter(|child| LAYERS.contains(&child.name()))
        {
            let is_visible = layer.flag("visible")? != Some(false);
            let place = self
                .reading
                .choice
                .visit(&outer.place, layer.word("name"), is_visible);
            let name = place.describe();
            let mut context = outer.within(&layer, place).at(&name)?;
            if self.reading.is_data {
                context.paint = Paint::PLAIN;
                context.obstacle = None;
            }
            if layer.name() == "group" {
                self.layers(layer, &context)?;
                continue;
            }
            if let (true, Some(obstacle)) = (context.place.is_drawn, &context.obstacle) {
                return Err(context
                    .place
                    .refusal(obstacle, "set its mode to normal, or choose other layers"));
            }
            match layer.name() {
                "layer" => self.tiles(&layer, &context),
                "imagelayer" => self.backdrop(&layer, &context),
                _ => self.objects(&layer, &context),
            }
            .at(&name)?;
        }
        Ok(())
    }

    fn tiles(&mut self, layer: &Node, context: &Context) -> Result<()> {
        self.tile_offsets.push(context.offset);
        if !self.is_infinite && !context.place.is_drawn {
            return Ok(());
        }
        let blocks = cells::blocks(layer)?;
        let files = &mut self.reading.files;
        for block in &blocks {
            files.hold(block.area.pixels().saturating_mul(4), "its cells")?;
        }
        if context.place.is_drawn {
            let tiles = TileLayer::new(self.geometry, context.offset, context.paint);
            self.figures
                .append(&mut tiles.figures(&blocks, &mut self.tilesets, files)?);
        }
        if self.is_infinite {
            blocks
                .iter()
                .try_for_each(|block| self.note_chunks(block))?;
        }
        Ok(())
    }

    fn note_chunks(&mut self, block: &Block<'_>) -> Result<()> {
        block.for_each(|position, _| {
            let chunk = Area::new(position.map(|place| place & -CHUNK), [CHUNK; 2]);
            self.chunks = self.chunks.clone().joined(chunk);
            Ok(())
        })
    }

    fn backdrop(&mut self, layer: &Node, context: &Context) -> Result<()> {
        let files = &mut self.reading.files;
        if let Some(backdrop) = Backdrop::read(layer, self.file, context.offset, files)? {
            self.backdrops.push((backdrop.bounds(), backdrop.repeats));
            if context.place.is_drawn {
                self.figures.push(backdrop.figure(context.paint, files)?);
            }
        }
        Ok(())
    }

    fn objects(&mut self, layer: &Node, context: &Context) -> Result<()> {
        if context.place.is_drawn {
            let files = &mut self.reading.files;
            let figures = self.objects.figures(
                layer,
                context.offset,
                context.paint,
                &mut self.tilesets,
                files,
            );
            self.figures.append(&mut figures?);
        }
        Ok(())
    }

    /// `size` is what the map says of itself.
    fn cells(&self, size: [i64; 2]) -> Area {
        if !self.is_infinite {
            Area::new([0, 0], size)
        } else if self.chunks.is_empty() {
            Area::new([0, 0], [1, 1])
        } else {
            self.chunks.clone()
        }
    }

    /// Takes in the image layers, and then the tile layers' offsets.
    fn grown(&self, grid: Area) -> Area {
        let mut spans = [grid.columns, grid.rows];
        for (axis, span) in spans.iter_mut().enumerate() {
            for (area, _) in self.backdrops.iter().filter(|(_, repeats)| !repeats[axis]) {
                *span = hull(span, [&area.columns, &area.rows][axis]);
            }
            let offsets = self.tile_offsets.iter().map(|offset| offset[axis]);
            span.start += offsets.clone().fold(0.0, f64::min).floor() as i64;
            span.end += offsets.fold(0.0, f64::max).ceil() as i64;
        }
        let [columns, rows] = spans;
        Area { columns, rows }
    }
}

impl Context {
    fn within(&self, layer: &Node, place: Place) -> Result<Self> {
        let [x, y] = layer.pair(["offsetx", "offsety"])?;
        let blend = match Blend::named(layer.element.text("mode").unwrap_or("normal")) {
            Ok(blend) if blend != Blend::Normal && layer.name() == "group" => {
                Err("a group with a blend mode".into())
            }
            blend => blend,
        };
        let faded = self.paint.faded(layer.number("opacity")?.unwrap_or(1.0));
        Ok(Self {
            place,
            offset: [self.offset[0] + x, self.offset[1] + y],
            obstacle: blend.clone().err().or(self.obstacle.clone()),
            paint: Paint {
                blend: blend.unwrap_or_default(),
                ..faded.tinted(layer.color("tintcolor")?.unwrap_or([255; 4]))
            },
            depth: self.depth + 1,
        })
    }
}
