//! One map's tree of layers, as figures on a canvas.

use std::path::Path;
use std::rc::Rc;

use super::cells::{self, Block};
use super::geometry::Geometry;
use super::library::Library;
use super::model::{Layer, LayerType, Map, source_of};
use super::object::Objects;
use super::tile_layer::TileLayer;
use super::tileset::Tilesets;
use crate::scene::area::{Area, EVERYWHERE, hull};
use crate::scene::blend::{Blend, unknown_mode};
use crate::scene::choice::{DEEPEST_GROUP, Place, too_deep};
use crate::scene::contents::LayerKind;
use crate::scene::level::Reading;
use crate::scene::level::affine::Affine;
use crate::scene::level::backdrop::Backdrop;
use crate::scene::level::figure::{Drawing, Figure};
use crate::scene::level::paint::Paint;
use vastmap_core::base::error::{At, Result};

/// An infinite map is as large as its chunks that have a tile.
const CHUNK: i64 = 16;

/// Where a map lies in a world, and what that calls it.
pub(super) struct Membership {
    pub(super) position: [i64; 2],
    pub(super) name: String,
}

/// What a layer has from its groups, and then from itself.
pub(super) struct Context {
    pub(super) place: Place,
    pub(super) offset: [f64; 2],
    pub(super) paint: Paint,
    /// What it has that is not drawn.
    obstacle: Option<String>,
    depth: usize,
}

struct Walk<'a, 'b> {
    reading: &'a mut Reading<'b>,
    library: &'a mut Library,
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

/// In a world, a map's canvas does not grow to fit its layers.
pub(super) fn read(
    map: Map,
    file: &Path,
    membership: Option<Membership>,
    library: &mut Library,
    reading: &mut Reading<'_>,
) -> Result<Drawing> {
    let geometry = Geometry::read(&map)?;
    let position = membership.as_ref().map(|member| member.position);
    let context = Context {
        place: reading.choice.root(),
        offset: position.unwrap_or_default().map(|place| place as f64),
        paint: Paint::PLAIN,
        obstacle: None,
        depth: 0,
    };
    let id_prefix = membership
        .map(|member| member.name + "#")
        .unwrap_or_default();
    let mut walk = Walk {
        reading,
        library,
        file,
        geometry,
        is_infinite: map.infinite.0,
        tilesets: Tilesets::new(map.tilesets.into_iter().map(Rc::new), file)?,
        objects: Objects::new(file, geometry, id_prefix),
        figures: Vec::new(),
        chunks: Area::default(),
        backdrops: Vec::new(),
        tile_offsets: Vec::new(),
    };
    walk.layers(map.layers, &context)?;
    let grid = geometry.bounds(&walk.cells([map.width.0, map.height.0]));
    Ok(Drawing {
        area: position.map_or_else(|| walk.grown(grid.clone()), |position| grid.moved(position)),
        origin: geometry.project([0.0; 2]).map(|place| place as i64),
        figures: walk.figures,
    })
}

impl Walk<'_, '_> {
    fn layers(&mut self, layers: Vec<Layer>, outer: &Context) -> Result<()> {
        if outer.depth > DEEPEST_GROUP {
            return Err(too_deep());
        }
        for layer in layers {
            let kind = match layer.r#type {
                LayerType::TileLayer => LayerKind::Tiles,
                LayerType::ObjectGroup => LayerKind::Objects,
                LayerType::ImageLayer => LayerKind::Pixels,
                LayerType::Group => LayerKind::Group,
            };
            let is_visible = layer.visible.is_none_or(|flag| flag.0);
            let place = self
                .reading
                .choice
                .visit(&outer.place, &layer.name, kind, is_visible);
            let name = place.describe();
            let mut context = outer.within(&layer, place);
            if self.reading.is_data {
                context.paint = Paint::PLAIN;
                context.obstacle = None;
            }
            match (layer.r#type, &context.obstacle) {
                (LayerType::Group, _) => self.layers(layer.layers, &context)?,
                (_, Some(obstacle)) if context.place.needs_pixels() => {
                    return Err(context
                        .place
                        .refusal(obstacle, "set its mode to normal, or choose other layers"));
                }
                _ if context.place.gives_props && context.paint.blend != Blend::Normal => {
                    return Err(context.place.refusal_to_blend());
                }
                (LayerType::TileLayer, _) => self.tiles(&layer, &context).at(&name)?,
                (LayerType::ImageLayer, _) => self.backdrop(&layer, &context).at(&name)?,
                (LayerType::ObjectGroup, _) => {
                    let figures = self.objects.read(
                        &layer,
                        &context,
                        &mut self.tilesets,
                        self.library,
                        self.reading,
                    );
                    self.figures.append(&mut figures.at(&name)?);
                }
            }
        }
        Ok(())
    }

    fn tiles(&mut self, layer: &Layer, context: &Context) -> Result<()> {
        self.tile_offsets.push(context.offset);
        if !self.is_infinite && !context.place.needs_pixels() {
            return Ok(());
        }
        let blocks = cells::blocks(layer);
        let files = &mut self.reading.files;
        for block in &blocks {
            files.hold(block.area.pixels().saturating_mul(4), "its cells")?;
        }
        if context.place.needs_pixels() {
            let tiles = TileLayer::new(self.geometry, context.offset, context.paint);
            self.figures.append(&mut tiles.figures(
                &blocks,
                &context.place,
                &mut self.tilesets,
                self.library,
                self.reading,
            )?);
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

    fn backdrop(&mut self, layer: &Layer, context: &Context) -> Result<()> {
        let files = &mut self.reading.files;
        let Some(source) = source_of(layer.image.as_ref(), layer.transparentcolor, self.file)
        else {
            return Ok(());
        };
        let backdrop = match Backdrop::open(source, files) {
            Err(error) if !context.place.needs_pixels() && !error.is_passing() => {
                let layer = context.place.describe();
                files.warnings.insert(format!(
                    "the canvas does not grow to hold {layer}, which is not drawn: {error}"
                ));
                return Ok(());
            }
            backdrop => backdrop?,
        };
        // Old maps give a position in place of an offset.
        let corner = [context.offset[0] + layer.x.0, context.offset[1] + layer.y.0];
        let repeats = [layer.repeatx.0, layer.repeaty.0];
        self.backdrops.push((
            Affine::NONE
                .moved(corner)
                .bounds(backdrop.size.map(f64::from)),
            repeats,
        ));
        if context.place.needs_pixels() {
            let mut placing = backdrop.at(corner);
            for (span, repeats) in [&mut placing.covered.columns, &mut placing.covered.rows]
                .into_iter()
                .zip(repeats)
            {
                if repeats {
                    *span = EVERYWHERE;
                }
            }
            let area = placing.covered.clone();
            let figure = backdrop.figure(placing, context.paint, files)?;
            if context.place.gives_props {
                self.reading.props.add_picture(&context.place, area, figure);
            } else {
                self.reading
                    .props
                    .note_picture(&context.place, &area, files);
                self.figures.push(figure);
            }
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
    fn within(&self, layer: &Layer, place: Place) -> Self {
        let mode = layer.mode.as_deref().unwrap_or("normal");
        let blend = match Blend::named(mode).filter(|blend| !blend.is_shaping()) {
            Some(blend) if blend != Blend::Normal && layer.r#type == LayerType::Group => {
                Err("a group with a blend mode".into())
            }
            blend => blend.ok_or_else(|| unknown_mode(mode)),
        };
        let faded = self
            .paint
            .faded(layer.opacity.map_or(1.0, |opacity| opacity.0));
        Self {
            place,
            offset: [
                self.offset[0] + layer.offsetx.0,
                self.offset[1] + layer.offsety.0,
            ],
            obstacle: blend.clone().err().or(self.obstacle.clone()),
            paint: Paint {
                blend: blend.unwrap_or_default(),
                ..faded.tinted(layer.tintcolor.0.unwrap_or([255; 4]))
            },
            depth: self.depth + 1,
        }
    }
}
