//! Which of a level's tiles make one prop, and which of the ground's are lifted to play.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::coverage::Coverage;
use super::figure::{Drawing, Figure};
use super::files::Files;
use super::look::{self, Laid, Look};
use super::object::ObjectTile;
use crate::picture::{Held, Picture};
use crate::scene::area::Area;
use crate::scene::blend::Blend;
use crate::scene::choice::Place;
use crate::scene::islands;
use crate::scene::lifted::{Cutout, Sink, prop_id, visible_part};
use vastmap_core::base::error::{At, Error, Result};
use vastmap_core::base::image::{Image, Region};

/// An upright run of cells is cut when it is this many pixels tall.
const TALLEST_RUN: i64 = 4096;
/// What a prop takes until it is stored, and each further tile of it.
const PROP_BYTES: u64 = 320;
const TILE_BYTES: u64 = 128;

#[derive(Default)]
pub(crate) struct Props {
    /// Whether the ground's animated tiles are lifted.
    pub(crate) plays: bool,
    /// In the editor's order.
    items: Vec<Item>,
    /// The run that each cell of the layers so far belongs to, by the cell's corner.
    runs: FxHashMap<[i64; 2], usize>,
    flat: Coverage,
    layer: Arc<str>,
    /// Objects' pictures, by their looks.
    pictures: FxHashMap<u64, Arc<Image>>,
}

enum Item {
    Tiles(Group),
    /// A picture that is cut into its islands.
    Painted(Arc<str>, Area, Figure),
}

struct Group {
    layer: Arc<str>,
    object: Option<String>,
    tiles: Vec<Laid>,
    is_flat: bool,
    clip: Area,
}

/// A tile of a layer, with the cell that it lies in if the layer has upright columns.
pub(crate) struct Cell {
    pub(crate) tile: Laid,
    pub(crate) cell: Option<Area>,
}

impl Props {
    pub(super) fn new(plays: bool) -> Self {
        Self {
            plays,
            ..Self::default()
        }
    }

    pub(crate) fn add_object(
        &mut self,
        place: &Place,
        id: String,
        tile: Laid,
        files: &mut Files<'_>,
    ) -> Result<()> {
        self.add(place, Some(id), vec![tile], false, &Area::ALL, files)
    }

    pub(crate) fn add_picture(&mut self, place: &Place, area: Area, figure: Figure) {
        self.items
            .push(Item::Painted(place.path.as_str().into(), area, figure));
    }

    /// Takes a layer's tiles, in the order that they are drawn.
    pub(crate) fn add_cells(
        &mut self,
        place: &Place,
        cells: Vec<Cell>,
        clip: &Area,
        files: &mut Files<'_>,
    ) -> Result<()> {
        let first_of_layer = self.items.len();
        for run in upright_runs(&cells) {
            let corners = || {
                run.iter()
                    .filter_map(|index| Some(slot_of(&cells[*index])?.corner()))
            };
            let tiles: Vec<Laid> = run.iter().map(|index| cells[*index].tile.clone()).collect();
            let under = corners()
                .next()
                .and_then(|corner| self.runs.get(&corner))
                .copied();
            let under = under.filter(|under| {
                *under < first_of_layer
                    && corners().all(|corner| self.runs.get(&corner) == Some(under))
            });
            // A window that is laid on a wall would vanish behind it, if it stood on a foot of its own.
            if let Some(Item::Tiles(wall)) = under.map(|under| &mut self.items[under]) {
                files.hold(TILE_BYTES * tiles.len() as u64, "its props")?;
                wall.tiles.extend(tiles);
            } else if run.iter().all(|index| lies_flat(&cells[*index])) {
                tiles
                    .into_iter()
                    .try_for_each(|tile| self.add_flat(place, tile, clip, files))?;
            } else {
                self.runs
                    .extend(corners().map(|corner| (corner, self.items.len())));
                self.add(place, None, tiles, false, clip, files)?;
            }
        }
        Ok(())
    }

    /// Whether a tile of the ground may be lifted, before the cost of asking [`lifts`](Self::lifts).
    pub(crate) fn may_lift(&self, is_animated: bool) -> bool {
        self.plays && (is_animated || !self.flat.is_empty())
    }

    /// Takes a tile of the ground that is animated, or lies over one. Returns whether it did.
    pub(crate) fn lifts(
        &mut self,
        place: &Place,
        tile: Laid,
        files: &mut Files<'_>,
    ) -> Result<bool> {
        check_size(&tile.area(), 1, files.room())?;
        if !tile.look.is_animated() && !self.flat.meets(&tile)? {
            return Ok(false);
        }
        if tile.paint.blend != Blend::Normal {
            let layer = place.describe();
            files.warnings.insert(format!("{layer} has a blend mode, so it does not play, and lies under the animated tiles that do"));
            return Ok(false);
        }
        self.add_flat(place, tile, &Area::ALL, files).map(|()| true)
    }

    /// Says so if a picture of the ground may be hidden by animated tiles that the editor draws under it.
    pub(crate) fn note_picture(&self, place: &Place, area: &Area, files: &mut Files<'_>) {
        if self.flat.is_near(area) {
            let layer = place.describe();
            files.warnings.insert(format!("animated tiles are drawn over {layer}, which the editor has above them; name it with --props"));
        }
    }

    /// The picture of an object, unless that is too large.
    pub(crate) fn picture_of(
        &mut self,
        look: &Look,
        files: &mut Files<'_>,
    ) -> Result<Option<Arc<Image>>> {
        if look.area.is_empty()
            || look
                .area
                .size()
                .iter()
                .any(|side| *side > ObjectTile::MAX_SIDE.into())
        {
            return Ok(None);
        }
        Ok(Some(match self.pictures.entry(look.key()) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(new) => {
                files.hold(4 * look.area.pixels(), "its objects' pictures")?;
                new.insert(look.image()?.into()).clone()
            }
        }))
    }

    fn add_flat(
        &mut self,
        place: &Place,
        tile: Laid,
        clip: &Area,
        files: &mut Files<'_>,
    ) -> Result<()> {
        check_size(&tile.area(), 1, files.room())?;
        files.hold(self.flat.add(&tile)?, "its animated tiles")?;
        self.add(place, None, vec![tile], true, clip, files)
    }

    fn add(
        &mut self,
        place: &Place,
        object: Option<String>,
        tiles: Vec<Laid>,
        is_flat: bool,
        clip: &Area,
        files: &mut Files<'_>,
    ) -> Result<()> {
        files.hold(PROP_BYTES + TILE_BYTES * tiles.len() as u64, "its props")?;
        if *self.layer != place.path {
            self.layer = place.path.as_str().into();
        }
        self.items.push(Item::Tiles(Group {
            layer: self.layer.clone(),
            object,
            tiles,
            is_flat,
            clip: clip.clone(),
        }));
        Ok(())
    }

    /// Draws them, cut to the canvas. `name` is what messages call the file.
    pub(super) fn hand_over(
        self,
        canvas: &Area,
        name: &str,
        room: u64,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        let mut drawn = FxHashMap::default();
        for item in self.items {
            match item {
                Item::Tiles(group) => group.hand_over(canvas, &mut drawn, room, sink).at(name)?,
                Item::Painted(path, area, figure) => {
                    let area = area.within(canvas);
                    if area.is_empty() {
                        continue;
                    }
                    let corner =
                        [0, 1].map(|axis| (area.corner()[axis] - canvas.corner()[axis]) as u32);
                    let (size, held) = (
                        area.size().map(|side| side as u32),
                        Held {
                            bytes: figure.bytes,
                            reason: None,
                        },
                    );
                    let rows = Drawing {
                        area,
                        origin: [0, 0],
                        figures: vec![figure],
                    }
                    .into_rows();
                    let picture = Picture {
                        name: name.to_owned(),
                        size,
                        channels: 4,
                        warnings: Vec::new(),
                        held,
                        rows,
                    };
                    islands::cut(
                        islands::Layer {
                            picture,
                            path,
                            corner,
                            origin: canvas.corner().map(|edge| -edge),
                        },
                        room,
                        sink,
                    )?;
                }
            }
        }
        Ok(())
    }
}

/// Its cell, if it may be part of a run.
fn slot_of(Cell { tile, cell }: &Cell) -> Option<&Area> {
    cell.as_ref()
        .filter(|cell| tile.look.foot.is_none() && is_within(tile, cell))
}

fn is_within(tile: &Laid, cell: &Area) -> bool {
    tile.area()
        .size()
        .iter()
        .zip(cell.size())
        .all(|(own, most)| *own <= most)
}

fn lies_flat(Cell { tile, cell }: &Cell) -> bool {
    let is_oversized = cell
        .as_ref()
        .map_or(tile.area().size()[1] > tile.area().size()[0], |cell| {
            !is_within(tile, cell)
        });
    tile.look.is_animated() && tile.look.foot.is_none() && !is_oversized
}

/// The cells of each prop by their indices, and the props in the order of their last cells.
fn upright_runs(cells: &[Cell]) -> Vec<Vec<usize>> {
    let (mut slotted, alone): (Vec<usize>, Vec<usize>) =
        (0..cells.len()).partition(|index| slot_of(&cells[*index]).is_some());
    slotted.sort_by_key(|index| slot_of(&cells[*index]).map(Area::corner));
    let mut runs: Vec<Vec<usize>> = Vec::new();
    let mut reach = Area::default();
    for index in slotted {
        let slot = slot_of(&cells[index]).cloned().unwrap_or_default();
        let goes_on = slot.columns == reach.columns
            && slot.rows.start <= reach.rows.end
            && slot.rows.end - reach.rows.start <= TALLEST_RUN;
        match runs.last_mut().filter(|_| goes_on) {
            Some(run) => {
                run.push(index);
                reach = reach.joined(slot);
            }
            None => {
                runs.push(vec![index]);
                reach = slot;
            }
        }
    }
    runs.extend(alone.into_iter().map(|index| vec![index]));
    runs.iter_mut().for_each(|run| run.sort_unstable());
    runs.sort_unstable_by_key(|run| run.last().copied());
    runs
}

fn check_size(area: &Area, frames: usize, room: u64) -> Result<()> {
    let [width, height] = area.size();
    if width.max(height) <= Image::MAX_SIDE.into() && area.pixels() * 8 * frames as u64 <= room {
        return Ok(());
    }
    Err(Error::limit(format!(
        "a prop of {width}×{height} px is over 16,384 px a side or --max-memory; make it smaller, or leave its layer on the ground"
    )))
}

impl Group {
    /// `drawn` has each recipe's picture and the part of its area that is, if anything is visible.
    fn hand_over(
        self,
        canvas: &Area,
        drawn: &mut FxHashMap<u128, Option<(usize, Region)>>,
        room: u64,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        let whole = self
            .tiles
            .iter()
            .map(Laid::area)
            .fold(Area::default(), Area::joined);
        let area = whole.within(&self.clip).within(canvas);
        if area.is_empty() {
            return Ok(());
        }
        let known = match drawn.entry(look::recipe(&self.tiles, &area)) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => *new.insert(self.draw(&area, room, sink)?),
        };
        let Some((picture, part)) = known else {
            return Ok(());
        };
        let [left, top] = [0, 1].map(|axis| (area.corner()[axis] - canvas.corner()[axis]) as u32);
        let bounds = Region {
            x: left + part.x,
            y: top + part.y,
            ..part
        };
        let given = self.tiles[0]
            .look
            .foot
            .map(|foot| (whole.rows.start - canvas.rows.start) as f64 + foot);
        sink.prop(Cutout {
            id: prop_id(
                &self.layer,
                self.object.as_deref(),
                [whole.columns.start, whole.rows.end],
            ),
            foot: (!self.is_flat).then(|| given.unwrap_or(bounds.bottom().into())),
            layer: self.layer,
            object: self.object,
            bounds,
            picture,
        })
    }

    fn draw(&self, area: &Area, room: u64, sink: &mut dyn Sink) -> Result<Option<(usize, Region)>> {
        let timeline = look::timeline(&self.tiles);
        check_size(area, timeline.len() - 1, room)?;
        let frames = look::draw(&self.tiles, area, &timeline)?;
        let Some(part) = frames
            .iter()
            .filter_map(|(image, _)| visible_part(image))
            .reduce(Region::joined)
        else {
            return Ok(None);
        };
        let trimmed = frames
            .into_iter()
            .map(|(image, milliseconds)| (image.crop(part), milliseconds));
        Ok(Some((sink.picture(trimmed.collect())?, part)))
    }
}
