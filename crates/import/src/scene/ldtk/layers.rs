//! A level's layer of tiles or of values, as one figure.

use std::collections::hash_map::Entry;
use std::path::Path;

use rustc_hash::FxHashMap;

use super::model::{Layer, LayerDefinition, Tile, Tileset};
use crate::scene::area::{Area, overlap};
use crate::scene::level::affine::Affine;
use crate::scene::level::figure::Figure;
use crate::scene::level::files::{Files, beside};
use crate::scene::level::fill::{self, WHITE};
use crate::scene::level::look::{Laid, Look};
use crate::scene::level::paint::{Paint, Pixel, Solidity};
use crate::scene::level::props::Cell;
use crate::scene::level::sheet::{Piece, Place, Source};
use crate::scene::level::stamp::Stamp;
use crate::scene::sweep::Sweep;
use crate::scene::xml::ELEMENT_BYTES;
use vastmap_core::base::error::{At, Error, Result};

/// What a tile takes while it waits for its rows.
const TILE_BYTES: u64 = 64;

/// The number of a stamp, where it is laid, and its alpha.
type Placed = (usize, [i64; 2], f64);

pub(super) struct Drawing<'a> {
    /// Where the layer's (0, 0) lies.
    pub(super) corner: [i64; 2],
    /// Its level.
    pub(super) clip: Area,
    /// `None` for data.
    pub(super) opacity: Option<f64>,
    pub(super) definition: &'a LayerDefinition,
}

impl Drawing<'_> {
    fn paint(&self) -> Paint {
        Paint::PLAIN.faded(self.opacity.unwrap_or(1.0))
    }

    pub(super) fn tiles(
        self,
        layer: &Layer,
        tileset: &Tileset,
        project: &Path,
        files: &mut Files<'_>,
    ) -> Result<Figure> {
        let (stamps, placed) = self.stamps(layer, tileset, project, files)?;
        let areas = || {
            placed
                .iter()
                .map(|(number, at, _)| stamps[*number].area.moved(*at).within(&self.clip))
        };
        let pixels = areas().fold(0, |sum: u64, area| sum.saturating_add(area.pixels()));
        let pictures = placed.len() as u64;
        let mut placed = Sweep::new(areas().map(|area| area.rows).zip(placed.iter().copied()));
        let (paint, clip) = (self.paint(), self.clip);
        let figure = Figure::new(&clip.clone(), move |band| {
            let clip = clip.within(&band.area);
            for &mut (number, at, alpha) in placed.at(clip.rows.clone()) {
                stamps[number].lay(at, &paint.faded(alpha), &clip, band)?;
            }
            Ok(())
        });
        Ok(Figure {
            pictures,
            pixels,
            ..figure
        })
    }

    /// The cells of those tiles, for solid ground.
    pub(super) fn filled_cells(&self, layer: &Layer, files: &mut Files<'_>) -> Result<Vec<Figure>> {
        let tiles = layer.auto_layer_tiles.iter().chain(&layer.grid_tiles);
        files.hold(tiles.clone().count() as u64 * ELEMENT_BYTES, "its tiles")?;
        let cells = tiles.map(|tile| {
            Area::new(
                [0, 1].map(|axis| self.corner[axis] + tile.px[axis].0),
                [layer.grid_size.0; 2],
            )
        });
        Ok(cells
            .map(|cell| fill::block(cell.within(&self.clip), WHITE))
            .collect())
    }

    /// The same tiles, for props.
    pub(super) fn cells(
        &self,
        layer: &Layer,
        tileset: &Tileset,
        project: &Path,
        files: &mut Files<'_>,
    ) -> Result<Vec<Cell>> {
        let (stamps, placed) = self.stamps(layer, tileset, project, files)?;
        let looks: Vec<_> = stamps
            .into_iter()
            .map(|stamp| Look::new(vec![(stamp, 0)], None))
            .collect();
        let cells = placed.into_iter().map(|(number, at, alpha)| Cell {
            tile: Laid {
                look: looks[number].clone(),
                at,
                paint: self.paint().faded(alpha),
            },
            cell: Some(Area::new(at, [layer.grid_size.0; 2])),
        });
        Ok(cells.collect())
    }

    fn stamps(
        &self,
        layer: &Layer,
        tileset: &Tileset,
        project: &Path,
        files: &mut Files<'_>,
    ) -> Result<(Vec<Stamp>, Vec<Placed>)> {
        let name = format!("tileset '{}'", tileset.identifier.escape_debug());
        let Some(picture) = &tileset.rel_path else {
            let message = "it has no picture in the project, as LDtk's own icons have none; give it one, or choose other layers";
            return Err(Error::unsupported(message)).at(name);
        };
        let sheet = files
            .sheet(&Source::plain(Place::File(beside(project, picture))))
            .at(&name)?;
        sheet.use_in(&self.clip.rows);
        let saved = [tileset.px_wid.0, tileset.px_hei.0];
        if saved != [0, 0] && saved != sheet.size {
            files.warnings.insert(format!("{name} has changed its size since the project was saved; open and save the project in LDtk"));
        }
        files.hold(
            (layer.auto_layer_tiles.len() + layer.grid_tiles.len()) as u64 * TILE_BYTES,
            "its tiles",
        )?;

        let mut numbers = FxHashMap::default();
        let mut stamps = Vec::new();
        let mut placed = Vec::new();
        for tile in layer.auto_layer_tiles.iter().chain(&layer.grid_tiles) {
            let source = tile.src.map(|place| place.0);
            let number = match numbers.entry((source, tile.flips.0 & 3)) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(new) => {
                    files.hold(ELEMENT_BYTES, "its tiles")?;
                    let piece = Piece::cut(sheet.clone(), source, [tileset.tile_grid_size.0; 2]);
                    stamps.push(Stamp::new(
                        piece,
                        self.in_cell(tile, tileset, layer.grid_size.0),
                    ));
                    *new.insert(stamps.len() - 1)
                }
            };
            let at = [0, 1].map(|axis| self.corner[axis] + tile.px[axis].0);
            let alpha = tile
                .alpha
                .filter(|_| self.opacity.is_some())
                .map_or(1.0, |alpha| alpha.0);
            placed.push((number, at, alpha));
        }
        Ok((stamps, placed))
    }

    /// From a tile's picture to its cell, within which it is flipped.
    fn in_cell(&self, tile: &Tile, tileset: &Tileset, cell_side: i64) -> Affine {
        let cell_side = cell_side as f64;
        let slack = cell_side - f64::from(tileset.tile_grid_size.0);
        let pivot = [
            self.definition.tile_pivot_x.0,
            self.definition.tile_pivot_y.0,
        ];
        let signs = [1, 2].map(|bit| if tile.flips.0 & bit == 0 { 1.0 } else { -1.0 });
        let from_middle = Affine::NONE.moved(pivot.map(|share| share * slack - cell_side / 2.0));
        from_middle.scaled(signs).moved([cell_side / 2.0; 2])
    }

    /// Each cell in its value's colour or, as data, in a grey of that value. A cell of 0 stays empty.
    pub(super) fn values(
        self,
        layer: Layer,
        is_solid: bool,
        files: &mut Files<'_>,
    ) -> Result<Figure> {
        let (columns, side) = (i64::from(layer.columns.0), layer.grid_size.0);
        if layer.int_grid_csv.len() as u64 != u64::from(layer.columns.0) * u64::from(layer.rows.0)
            || side <= 0
        {
            return Err(Error::damaged(
                "project",
                "the layer's values do not fill its grid",
            ));
        }
        files.hold(4 * layer.int_grid_csv.len() as u64, "its cells")?;
        let colors: FxHashMap<u32, Pixel> = self
            .definition
            .int_grid_values
            .iter()
            .filter_map(|known| Some((known.value.0, known.color.0?)))
            .collect();
        let color_of = |value: &u32| match u8::try_from(*value) {
            Ok(0) => Ok([0; 4]),
            _ if is_solid => Ok(WHITE),
            _ if self.opacity.is_some() => Ok(colors.get(value).copied().unwrap_or_default()),
            Ok(grey) => Ok([grey, grey, grey, 255]),
            Err(_) => Err(Error::limit(format!(
                "it has the value {value}, and a map of data holds up to 255; renumber its values"
            ))),
        };
        let cells = layer
            .int_grid_csv
            .iter()
            .map(color_of)
            .collect::<Result<Vec<Pixel>>>()?;
        let area = Area::new(
            self.corner,
            [columns, layer.rows.0.into()].map(|count| count.saturating_mul(side).min(1 << 40)),
        )
        .within(&self.clip);
        let (paint, [left, top]) = (self.paint(), self.corner);
        Ok(Figure::new(&area.clone(), move |band| {
            let mut source = std::mem::take(&mut band.scratch);
            for y in overlap(&area.rows, &band.area.rows) {
                let row = &cells[((y - top) / side * columns) as usize..];
                source.clear();
                source.extend(
                    area.columns
                        .clone()
                        .map(|x| row[((x - left) / side) as usize]),
                );
                paint.lay(&source, Solidity::Soft, band.row(y, &area.columns));
            }
            band.scratch = source;
            Ok(())
        }))
    }
}
