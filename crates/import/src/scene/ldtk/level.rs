//! One level: its background, and which of its layers are drawn as what.

use std::path::Path;

use rustc_hash::FxHashMap;

use super::layers;
use super::model::{self, Layer, LayerDefinition, LayerType, Level, Tileset};
use crate::scene::area::Area;
use crate::scene::choice::Place;
use crate::scene::contents::LayerKind;
use crate::scene::level::backdrop::{Backdrop, Placing};
use crate::scene::level::figure::Figure;
use crate::scene::level::files::beside;
use crate::scene::level::paint::Paint;
use crate::scene::level::sheet::{self, Source};
use crate::scene::level::stamp::first_pixel;
use crate::scene::level::{Reading, fill, json};
use vastmap_core::base::error::{At, Error, Result};

/// No layer of LDtk's can have this name, since those have no spaces.
const BACKGROUND: &str = "level background";

/// By their uids.
pub(super) struct Definitions {
    layers: FxHashMap<i64, LayerDefinition>,
    pub(super) tilesets: FxHashMap<i64, Tileset>,
    /// How each entity's tile is fitted, by its name.
    pub(super) render_modes: FxHashMap<String, String>,
}

/// What a project's levels share, and the figures that they have made.
pub(super) struct Levels<'a, 'b> {
    pub(super) file: &'a Path,
    pub(super) definitions: Definitions,
    pub(super) shows_background: bool,
    pub(super) reading: &'a mut Reading<'b>,
    pub(super) figures: Vec<Figure>,
}

impl Definitions {
    pub(super) fn new(model: model::Definitions) -> Self {
        Self {
            render_modes: model
                .entities
                .into_iter()
                .map(|entity| (entity.identifier, entity.tile_render_mode))
                .collect(),
            layers: model
                .layers
                .into_iter()
                .map(|layer| (layer.uid.0, layer))
                .collect(),
            tilesets: model
                .tilesets
                .into_iter()
                .map(|tileset| (tileset.uid.0, tileset))
                .collect(),
        }
    }
}

impl Levels<'_, '_> {
    pub(super) fn read(&mut self, mut level: Level, area: &Area, group: &Place) -> Result<()> {
        let place =
            self.reading
                .choice
                .visit(group, BACKGROUND, LayerKind::Pixels, self.shows_background);
        if place.is_named || (place.is_drawn && !self.reading.is_data) {
            self.background(&level, area)?;
        }
        let layers = match level.layer_instances.take() {
            Some(layers) => layers,
            None => self.external_layers(&level)?,
        };
        for layer in layers.into_iter().rev() {
            let kind = match layer.kind {
                LayerType::IntGrid => LayerKind::Values,
                LayerType::Entities => LayerKind::Objects,
                LayerType::Tiles | LayerType::AutoLayer => LayerKind::Tiles,
            };
            let place = self.reading.choice.visit(
                group,
                &layer.identifier,
                kind,
                layer.visible != Some(false),
            );
            self.layer(layer, &level, area, &place)
                .at(place.describe())?;
        }
        Ok(())
    }

    fn external_layers(&mut self, level: &Level) -> Result<Vec<Layer>> {
        let name = level
            .external_rel_path
            .as_deref()
            .ok_or_else(|| Error::damaged("project", "a level has no layers"))?;
        let path = beside(self.file, name);
        let files = &mut self.reading.files;
        let text = files.text(&path).at(path.display());
        let Some(text) = files.unless_missing(text, "a level's layers are left out")? else {
            return Ok(Vec::new());
        };
        let whole: Level = json::parse(&text, files.room()).at(path.display())?;
        whole
            .layer_instances
            .ok_or_else(|| Error::damaged("level", "it has no layers").at(path.display()))
    }

    fn background(&mut self, level: &Level, area: &Area) -> Result<()> {
        self.figures.extend(
            level
                .bg_color
                .0
                .map(|color| fill::block(area.clone(), color)),
        );
        let Some((name, given)) = level.bg_rel_path.as_ref().zip(level.bg_placing.as_ref()) else {
            return Ok(());
        };
        let files = &mut self.reading.files;
        let backdrop = Backdrop::open(
            Source::plain(sheet::Place::File(beside(self.file, name))),
            files,
        )?;
        let level_corner = area.corner().map(|place| place as f64);
        let placing = if level.bg_pos.as_deref() == Some("Repeat") {
            let pivot = [level.bg_pivot_x.0, level.bg_pivot_y.0];
            let slack =
                [0, 1].map(|axis| area.size()[axis] as f64 - f64::from(backdrop.size[axis]));
            let corner = [0, 1].map(|axis| level_corner[axis] + pivot[axis] * slack[axis]);
            Placing {
                corner,
                scale: [1.0; 2],
                covered: area.clone(),
            }
        } else {
            // As the editor shows it. Its PNG export leaves this scale out.
            let scale = given.scale.map(|factor| factor.0);
            let start = [0, 1].map(|axis| level_corner[axis] + given.top_left_px[axis].0);
            // LDtk cuts the crop's size down to whole pixels of the picture.
            let end =
                [0, 1].map(|axis| start[axis] + given.crop_rect[2 + axis].0.trunc() * scale[axis]);
            let [columns, rows] =
                [0, 1].map(|axis| first_pixel(start[axis])..first_pixel(end[axis]));
            let corner = [0, 1].map(|axis| start[axis] - given.crop_rect[axis].0 * scale[axis]);
            Placing {
                corner,
                scale,
                covered: Area { columns, rows }.within(area),
            }
        };
        self.figures
            .push(backdrop.figure(placing, Paint::PLAIN, files)?);
        Ok(())
    }

    fn layer(&mut self, layer: Layer, level: &Level, area: &Area, place: &Place) -> Result<()> {
        let corner = area.moved([layer.offset_x.0, layer.offset_y.0]).corner();
        if layer.kind == LayerType::Entities {
            return self.entities(layer, &level.identifier, corner, place);
        }
        if !place.needs_pixels() {
            return Ok(());
        }
        let definition = self.definitions.layers.get(&layer.layer_def_uid.0);
        let definition =
            definition.ok_or_else(|| Error::damaged("project", "the layer has no definition"))?;
        let Reading {
            is_data, is_solid, ..
        } = *self.reading;
        let drawing = layers::Drawing {
            corner,
            clip: area.clone(),
            opacity: (!is_data).then_some(layer.opacity.0),
            definition,
        };
        let files = &mut self.reading.files;
        let has_tiles = !(layer.auto_layer_tiles.is_empty() && layer.grid_tiles.is_empty());
        // An export leaves a plain IntGrid out, since its colours only mark its values.
        if layer.kind == LayerType::IntGrid
            && (is_data || (place.is_named && layer.tileset.is_none()))
        {
            self.figures.push(drawing.values(layer, is_solid, files)?);
        } else if is_solid {
            self.figures.extend(drawing.filled_cells(&layer, files)?);
        } else if has_tiles {
            let tileset = layer
                .tileset
                .and_then(|uid| self.definitions.tilesets.get(&uid.0));
            let tileset = tileset
                .ok_or_else(|| Error::damaged("project", "the layer has tiles and no tileset"))?;
            if place.gives_props {
                let cells = drawing.cells(&layer, tileset, self.file, files)?;
                return self.reading.props.add_cells(place, cells, area, files);
            }
            self.figures
                .push(drawing.tiles(&layer, tileset, self.file, files)?);
        }
        Ok(())
    }
}
