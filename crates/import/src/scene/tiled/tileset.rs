//! From a cell's number to a tile's picture, and how that is fitted into its box.
//!
//! A tileset is read only once a tile of it is drawn, as maps often keep references that they no longer use.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::library::Library;
use super::model::{self, Alignment, source_of, tile_size};
use crate::scene::level::affine::Affine;
use crate::scene::level::files::{Files, beside};
use crate::scene::level::look::Look;
use crate::scene::level::sheet::{Piece, Source};
use crate::scene::level::stamp::Stamp;
use crate::scene::xml::ELEMENT_BYTES;
use vastmap_core::base::error::{At, Error, Result};

const MIRRORED: u32 = 1 << 31;
const UPSIDE_DOWN: u32 = 1 << 30;
/// On a hexagonal map it turns by 60 degrees, and the next by 120.
const TRANSPOSED: u32 = 1 << 29;
const TURNED: u32 = 1 << 28;

/// Those of one map or template.
pub(super) struct Tilesets {
    file: PathBuf,
    /// By their first numbers.
    references: Vec<Reference>,
    pieces: FxHashMap<u32, Option<Tile>>,
}

struct Reference {
    first: u32,
    model: Rc<model::Tileset>,
    opened: Option<Tileset>,
}

struct Tileset {
    file: PathBuf,
    name: String,
    model: Rc<model::Tileset>,
    sheet: Option<Source>,
}

#[derive(Clone)]
pub(super) struct Tile {
    pub(super) piece: Piece,
    /// The piece may have another, if it is the first frame of an animation.
    pub(super) size: [f64; 2],
    pub(super) fills_cell: bool,
    /// For objects: the share of its box that lies left of and above its position.
    pub(super) alignment: Option<[f64; 2]>,
    /// Each with its milliseconds, if it is animated and that is asked for.
    frames: Rc<[(Piece, u32)]>,
    tileset: Rc<model::Tileset>,
    pub(super) id: u32,
}

impl Tilesets {
    pub(super) fn new(
        models: impl IntoIterator<Item = Rc<model::Tileset>>,
        file: &Path,
    ) -> Result<Self> {
        let mut references = Vec::new();
        for model in models {
            let first = model
                .firstgid
                .ok_or_else(|| Error::damaged("map", "a tileset lacks its firstgid"))?;
            references.push(Reference {
                first: first.0,
                model,
                opened: None,
            });
        }
        references.sort_by_key(|reference| reference.first);
        Ok(Self {
            file: file.to_owned(),
            references,
            pieces: FxHashMap::default(),
        })
    }

    /// `None` for a tile that does not exist, which is warned of.
    pub(super) fn tile(
        &mut self,
        cell: u32,
        library: &mut Library,
        files: &mut Files<'_>,
    ) -> Result<Option<Tile>> {
        let number = cell & (TURNED - 1);
        if let Some(tile) = self.pieces.get(&number) {
            return Ok(tile.clone());
        }
        files.hold(ELEMENT_BYTES, "its tiles")?;
        let after = self
            .references
            .partition_point(|reference| reference.first <= number);
        let mut tile = None;
        let mut owner = "its tilesets".to_owned();
        if let Some(reference) = self.references[..after].last_mut() {
            let tileset = match reference.opened.take() {
                Some(tileset) => tileset,
                None => Tileset::open(&reference.model, &self.file, library, files)?,
            };
            let tileset = reference.opened.insert(tileset);
            tile = tileset
                .tile(number - reference.first, library.plays, files)
                .at(&tileset.name)?;
            owner.clone_from(&tileset.name);
        }
        if tile.is_none() && number > 0 {
            let file = self.file.display();
            files.warnings.insert(format!(
                "{file}: some tiles are left out, since they are not in {owner}"
            ));
        }
        self.pieces.insert(number, tile.clone());
        Ok(tile)
    }
}

impl Tileset {
    fn open(
        reference: &Rc<model::Tileset>,
        owner: &Path,
        library: &mut Library,
        files: &mut Files<'_>,
    ) -> Result<Self> {
        let (name, model, file) = match reference
            .source
            .as_deref()
            .filter(|source| !source.is_empty())
        {
            None => (
                format!("tileset '{}'", reference.name.escape_debug()),
                reference.clone(),
                owner.to_owned(),
            ),
            Some(source) => {
                let file = beside(owner, source);
                let name = format!("tileset {}", file.display());
                let model = library.tileset(&file, files).at(&name)?;
                (name, model, file)
            }
        };
        Ok(Self {
            sheet: source_of(model.image.as_ref(), model.transparentcolor, &file),
            name,
            file,
            model,
        })
    }

    fn tile(&self, id: u32, plays: bool, files: &mut Files<'_>) -> Result<Option<Tile>> {
        let Some(mut piece) = self.piece(id, files)? else {
            return Ok(None);
        };
        let size = piece.size.map(|side| side as f64);
        let animation = self
            .model
            .tiles
            .0
            .get(&id)
            .map_or(&[][..], |tile| &tile.animation);
        let mut frames = Vec::new();
        for frame in animation.iter().take(if plays { usize::MAX } else { 1 }) {
            files.hold(ELEMENT_BYTES, "its tiles")?;
            frames.push((
                self.piece(frame.tileid.0, files)?
                    .unwrap_or_else(|| piece.clone()),
                frame.duration.0,
            ));
        }
        if let Some((first, _)) = frames.first() {
            piece = first.clone();
        }
        Ok(Some(Tile {
            piece,
            frames: frames.into(),
            size,
            fills_cell: self.model.tilerendersize == "grid",
            alignment: shares_of(self.model.objectalignment),
            tileset: self.model.clone(),
            id,
        }))
    }

    fn piece(&self, id: u32, files: &mut Files<'_>) -> Result<Option<Piece>> {
        let own = self.model.tiles.0.get(&id);
        let Some((tile, source)) = own.and_then(|tile| {
            Some((
                tile,
                source_of(tile.image.as_ref(), tile.transparentcolor, &self.file)?,
            ))
        }) else {
            return self.piece_of_sheet(id, files);
        };
        let size = [tile.width.0, tile.height.0];
        let size = if size.contains(&0) {
            [u32::MAX; 2]
        } else {
            size
        };
        Ok(Some(Piece::cut(
            files.sheet(&source)?,
            [tile.x.0, tile.y.0],
            size,
        )))
    }

    fn piece_of_sheet(&self, id: u32, files: &mut Files<'_>) -> Result<Option<Piece>> {
        let Some(source) = &self.sheet else {
            return Ok(None);
        };
        let sheet = files.sheet(source)?;
        let size = tile_size(self.model.tilewidth, self.model.tileheight)?;
        let margin = u64::from(self.model.margin.0);
        let spacing = u64::from(self.model.spacing.0);
        let steps = size.map(|side| u64::from(side) + spacing);
        let [columns, rows] = [0, 1].map(|axis| {
            (u64::from(sheet.size[axis]) + spacing).saturating_sub(margin) / steps[axis]
        });
        let saved = self.model.columns.0;
        if saved > 0 && u64::from(saved) != columns {
            files.warnings.insert(format!(
                "{} was saved with {saved} columns, and its picture now has {columns}; \
                 open the map in Tiled, which offers to adjust the tiles",
                self.name
            ));
        }
        let id = u64::from(id);
        if id >= columns * rows {
            return Ok(None);
        }
        let corner =
            [id % columns * steps[0], id / columns * steps[1]].map(|place| (margin + place) as u32);
        Ok(Some(Piece::cut(sheet, corner, size)))
    }
}

fn shares_of(alignment: Alignment) -> Option<[f64; 2]> {
    Some(match alignment {
        Alignment::Unspecified => return None,
        Alignment::TopLeft => [0.0, 0.0],
        Alignment::Top => [0.5, 0.0],
        Alignment::TopRight => [1.0, 0.0],
        Alignment::Left => [0.0, 0.5],
        Alignment::Center => [0.5, 0.5],
        Alignment::Right => [1.0, 0.5],
        Alignment::BottomLeft => [0.0, 1.0],
        Alignment::Bottom => [0.5, 1.0],
        Alignment::BottomRight => [1.0, 1.0],
    })
}

impl Tile {
    /// What its tileset says of it.
    pub(super) fn description(&self) -> Option<&model::Tile> {
        self.tileset.tiles.0.get(&self.id)
    }

    pub(super) fn grid(&self) -> &model::Grid {
        &self.tileset.grid
    }

    pub(super) fn tileset_name(&self) -> &str {
        &self.tileset.name
    }

    pub(super) fn is_animated(&self) -> bool {
        self.frames.len() > 1
    }

    /// `stamp` places one frame.
    pub(super) fn look(&self, foot: Option<f64>, stamp: impl Fn(&Self) -> Stamp) -> Rc<Look> {
        let frames = self.frames.iter().map(|(piece, milliseconds)| {
            (
                stamp(&Self {
                    piece: piece.clone(),
                    ..self.clone()
                }),
                *milliseconds,
            )
        });
        Look::new(
            if self.is_animated() {
                frames.collect()
            } else {
                vec![(stamp(self), 0)]
            },
            foot,
        )
    }

    /// From the piece to a box of `size` whose top left corner is (0, 0), flipped as `cell` says.
    pub(super) fn fitted(&self, size: [f64; 2], cell: u32, is_hexagonal: bool) -> Affine {
        let own = self.piece.size.map(|side| side as f64);
        let mut scale = [size[0] / own[0], size[1] / own[1]];
        if self.tileset.fillmode == "preserve-aspect-fit" {
            scale = [scale[0].min(scale[1]); 2];
        }
        let has = |flag: u32| cell & flag != 0;
        let offset = [self.tileset.tileoffset.x.0, self.tileset.tileoffset.y.0];
        let mut middle = [0, 1].map(|axis| size[axis] / 2.0 + offset[axis] * scale[axis]);
        let mut flips = [has(MIRRORED), has(UPSIDE_DOWN)];
        let mut degrees = 0.0;
        if is_hexagonal {
            degrees = 60.0 * f64::from(has(TRANSPOSED)) + 120.0 * f64::from(has(TURNED));
        } else if has(TRANSPOSED) {
            degrees = 90.0;
            flips = [flips[1], !flips[0]];
            // Its bottom left corner stays where it was.
            middle = middle.map(|place| place + (size[1] - size[0]) / 2.0);
        }
        let centred = Affine::NONE.moved(own.map(|side| -side / 2.0));
        let flipped = centred
            .scaled(scale)
            .scaled(flips.map(|flip| if flip { -1.0 } else { 1.0 }));
        flipped.turned(degrees).moved(middle)
    }
}
