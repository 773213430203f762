//! A tile layer as one figure for each line of cells.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::cells::Block;
use super::geometry::Geometry;
use super::library::Library;
use super::tileset::Tilesets;
use crate::scene::area::{Area, hull};
use crate::scene::level::figure::{Band, Figure};
use crate::scene::level::files::Files;
use crate::scene::level::paint::Paint;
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
        }
    }

    pub(super) fn figures(
        mut self,
        blocks: &[Block<'_>],
        tilesets: &mut Tilesets,
        library: &mut Library,
        files: &mut Files<'_>,
    ) -> Result<Vec<Figure>> {
        let mut indices = FxHashMap::default();
        let mut lines: FxHashMap<i64, Vec<Run>> = FxHashMap::default();
        for (number, block) in blocks.iter().enumerate() {
            block.for_each(|position, cell| {
                let index = match indices.get(&cell) {
                    Some(index) => *index,
                    None => *indices
                        .entry(cell)
                        .or_insert(self.add_stamp(cell, tilesets, library, files)?),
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
        let layer = Rc::new(self);
        let figures = lines
            .into_iter()
            .map(|(line, runs)| layer.clone().figure(line, runs));
        let figures = figures.collect::<Result<Vec<_>>>()?;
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
        let fitted = tile.fitted(size, cell, self.geometry.is_hexagonal);
        let placed = fitted.moved([0.0, -size[1]]).moved(self.offset);
        self.stamps.push(Stamp::new(tile.piece, placed));
        Ok(self.stamps.len() as u32 - 1)
    }

    fn figure(self: Rc<Self>, line: i64, mut runs: Vec<Run>) -> Result<Figure> {
        runs.sort_unstable_by_key(|run| run.first);
        if runs.windows(2).any(|pair| pair[1].first < pair[0].end()) {
            return Err(Error::damaged("layer", "its chunks overlap"));
        }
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
        Ok(Figure {
            rows: reach.moved(self.geometry.anchor(line, 0)).rows,
            pictures,
            pixels,
            bytes: 0,
            draw: Box::new(move |band| self.draw(line, &runs, band)),
        })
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
                    if let Some(stamp) = self.stamps.get(index as usize) {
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
