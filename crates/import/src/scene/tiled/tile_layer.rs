//! A tile layer as one figure for each line of cells, or as props.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::cells::Block;
use super::collision;
use super::geometry::Geometry;
use super::library::Library;
use super::object::{class_of, foot_of};
use super::tileset::{Tile, Tilesets};
use crate::scene::area::{Area, hull};
use crate::scene::choice::Place;
use crate::scene::level::Reading;
use crate::scene::level::figure::{Band, Figure};
use crate::scene::level::files::Files;
use crate::scene::level::look::{Laid, Look};
use crate::scene::level::paint::Paint;
use crate::scene::level::props::Cell;
use crate::scene::level::silhouette::Silhouette;
use crate::scene::level::stamp::Stamp;
use crate::scene::xml::ELEMENT_BYTES;
use vastmap_core::base::error::{Error, Result};
use vastmap_core::base::simd::vectorized;

/// A longer gap ends a run. It takes the memory that a new run does.
const LONGEST_GAP: i64 = 16;
const EMPTY: u32 = u32::MAX;

/// What a layer's lines share.
pub(super) struct TileLayer {
    geometry: Geometry,
    offset: [f64; 2],
    paint: Paint,
    /// One for each different cell.
    stamps: Vec<Stamp>,
    /// The same, where there may be props.
    looks: Vec<Rc<Look>>,
    /// The same, for solid ground.
    silhouettes: Vec<Silhouette>,
}

/// Cells at places that follow one another, each as the index of its stamp.
struct Run {
    first: i64,
    cells: Vec<u32>,
    /// The block of its last cell. A gap between two blocks may be a third one's.
    block: usize,
}

impl TileLayer {
    pub(super) fn new(geometry: Geometry, offset: [f64; 2], paint: Paint) -> Self {
        Self {
            geometry,
            offset,
            paint,
            stamps: Vec::new(),
            looks: Vec::new(),
            silhouettes: Vec::new(),
        }
    }

    pub(super) fn figures(
        mut self,
        blocks: &[Block<'_>],
        place: &Place,
        tilesets: &mut Tilesets,
        library: &mut Library,
        reading: &mut Reading<'_>,
    ) -> Result<Vec<Figure>> {
        let (files, is_solid) = (&mut reading.files, reading.is_solid);
        let mut indices = FxHashMap::default();
        let mut lines: FxHashMap<i64, Vec<Run>> = FxHashMap::default();
        for (number, block) in blocks.iter().enumerate() {
            block.for_each(|position, cell| {
                let index = match indices.get(&cell) {
                    Some(index) => *index,
                    None => *indices
                        .entry(cell)
                        .or_insert(self.add_stamp(cell, is_solid, tilesets, library, files)?),
                };
                let [line, place] = self.geometry.locate(position);
                let runs = lines.entry(line).or_default();
                if runs.is_empty() {
                    files.hold(ELEMENT_BYTES, "its cells")?;
                }
                append(runs, place, index, number);
                Ok(())
            })?;
        }
        let mut lines: Vec<_> = lines.into_iter().collect();
        lines.sort_unstable_by_key(|(line, _)| {
            if self.geometry.reverses_lines {
                -line
            } else {
                *line
            }
        });
        for (_, runs) in &mut lines {
            runs.sort_unstable_by_key(|run| run.first);
            if runs.windows(2).any(|pair| pair[1].first < pair[0].end()) {
                return Err(Error::damaged("layer", "its chunks overlap"));
            }
        }
        self.lift(&mut lines, place, reading)?;
        if place.gives_props {
            return Ok(Vec::new());
        }
        let layer = Rc::new(self);
        let figures = lines
            .into_iter()
            .map(|(line, runs)| layer.clone().figure(line, runs));
        let figures = figures.collect::<Vec<_>>();
        let rows = figures
            .iter()
            .map(|figure| figure.rows.clone())
            .filter(|rows| !rows.is_empty());
        if let Some(rows) = rows.reduce(|a, b| hull(&a, &b)) {
            layer
                .stamps
                .iter()
                .for_each(|stamp| stamp.piece.sheet.use_in(&rows));
        }
        Ok(figures)
    }

    fn add_stamp(
        &mut self,
        cell: u32,
        is_solid: bool,
        tilesets: &mut Tilesets,
        library: &mut Library,
        files: &mut Files<'_>,
    ) -> Result<u32> {
        files.hold(ELEMENT_BYTES, "its tiles")?;
        let Some(tile) = tilesets.tile(cell, library, files)? else {
            return Ok(EMPTY);
        };
        let grid = self.geometry.tile.map(|side| side as f64);
        let size = if tile.fills_cell { grid } else { tile.size };
        let placement = |tile: &Tile| {
            tile.fitted(size, cell, self.geometry.is_hexagonal)
                .moved([0.0, -size[1]])
                .moved(self.offset)
        };
        let stamp = |tile: &Tile| Stamp::new(tile.piece.clone(), placement(tile));
        if library.plays {
            let described = tile.description().map(|tile| {
                library.classes.resolve(
                    class_of(&tile.r#type, &tile.class),
                    [&tile.properties].into_iter(),
                )
            });
            self.looks
                .push(tile.look(described.transpose()?.as_deref().and_then(foot_of), stamp));
        }
        let mut stamp = stamp(&tile);
        if is_solid {
            let shapes = collision::shapes(&tile, placement(&tile))
                .unwrap_or_else(|| collision::cell(self.geometry, self.offset));
            stamp.area = self
                .silhouettes
                .push_mut(Silhouette::of(shapes, files)?)
                .area
                .clone();
        }
        self.stamps.push(stamp);
        Ok(self.stamps.len() as u32 - 1)
    }

    /// Makes props of all its cells if that is asked for, and else of those that play or lie over one that does.
    fn lift(
        &self,
        lines: &mut [(i64, Vec<Run>)],
        place: &Place,
        reading: &mut Reading<'_>,
    ) -> Result<()> {
        if !place.gives_props
            && !reading
                .props
                .may_lift(self.looks.iter().any(|look| look.is_animated()))
        {
            return Ok(());
        }
        let [width, height] = self.geometry.tile;
        let mut cells = Vec::new();
        for (line, runs) in lines {
            let mut places: Vec<_> = runs
                .iter_mut()
                .flat_map(|run| (run.first..).zip(&mut run.cells))
                .collect();
            if self.geometry.reverses_places {
                places.reverse();
            }
            for (position, index) in places {
                let Some(look) = self.looks.get(*index as usize) else {
                    continue;
                };
                let at = self.geometry.anchor(*line, position);
                let tile = Laid {
                    look: look.clone(),
                    at,
                    paint: self.paint,
                };
                if place.gives_props {
                    reading.files.hold(size_of::<Cell>() as u64, "its props")?;
                    let corner = [
                        at[0] + self.offset[0] as i64,
                        at[1] - height + self.offset[1] as i64,
                    ];
                    cells.push(Cell {
                        tile,
                        cell: self
                            .geometry
                            .is_orthogonal()
                            .then(|| Area::new(corner, [width, height])),
                    });
                } else if reading.props.may_lift(look.is_animated())
                    && reading.props.lifts(place, tile, &mut reading.files)?
                {
                    *index = EMPTY;
                }
            }
        }
        reading
            .props
            .add_cells(place, cells, &Area::ALL, &mut reading.files)
    }

    fn figure(self: Rc<Self>, line: i64, mut runs: Vec<Run>) -> Figure {
        let mut reach = Area::default();
        let mut pictures = 0;
        let mut pixels = 0u64;
        for run in &mut runs {
            run.cells.shrink_to_fit();
            for stamp in run
                .cells
                .iter()
                .filter_map(|index| self.stamps.get(*index as usize))
            {
                reach = reach.joined(stamp.area.clone());
                pictures += 1;
                pixels = pixels.saturating_add(stamp.area.pixels());
            }
        }
        Figure {
            rows: reach.moved(self.geometry.anchor(line, 0)).rows,
            columns: Area::ALL.columns,
            pictures,
            pixels,
            bytes: 0,
            draw: Box::new(move |band| self.draw(line, &runs, band)),
        }
    }

    fn draw(&self, line: i64, runs: &[Run], band: &mut Band) -> Result<()> {
        let clip = band.area.clone();
        let mut cells = runs.iter().flat_map(Run::cells);
        let is_reversed = self.geometry.reverses_places;
        vectorized(
            #[inline(always)]
            || {
                while let Some((place, index)) = if is_reversed {
                    cells.next_back()
                } else {
                    cells.next()
                } {
                    if let Some(silhouette) = self.silhouettes.get(index as usize) {
                        silhouette.lay(self.geometry.anchor(line, place), band);
                    } else if let Some(stamp) = self.stamps.get(index as usize) {
                        stamp.lay(self.geometry.anchor(line, place), &self.paint, &clip, band)?;
                    }
                }
                Ok(())
            },
        )
    }
}

fn append(runs: &mut Vec<Run>, place: i64, index: u32, block: usize) {
    match runs.last_mut() {
        Some(run)
            if place == run.end() || (block == run.block && place - run.end() <= LONGEST_GAP) =>
        {
            run.cells.resize((place - run.first) as usize, EMPTY);
            run.cells.push(index);
            run.block = block;
        }
        _ => runs.push(Run {
            first: place,
            cells: vec![index],
            block,
        }),
    }
}

impl Run {
    fn end(&self) -> i64 {
        self.first + self.cells.len() as i64
    }

    fn cells(&self) -> impl DoubleEndedIterator<Item = (i64, u32)> {
        let cells = self.cells.iter().enumerate();
        cells.map(|(step, index)| (self.first + step as i64, *index))
    }
}
