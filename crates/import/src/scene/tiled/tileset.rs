//! From a cell's number to a tile's picture, and how that is fitted into its box.
//!
//! A tileset is read only once a tile of it is drawn, as maps often keep references that they no longer use.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::affine::Affine;
use super::document::beside;
use super::files::Files;
use super::sheet::{Piece, Source};
use crate::scene::xml::{ELEMENT_BYTES, Node};
use vastmap_core::base::error::{At, Result};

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
    node: Rc<Node>,
    opened: Option<Tileset>,
}

struct Tileset {
    file: PathBuf,
    name: String,
    root: Rc<Node>,
    /// Which of the root's children describes each tile.
    described: FxHashMap<u32, usize>,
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
    offset: [f64; 2],
    keeps_shape: bool,
}

impl Tilesets {
    pub(super) fn new(nodes: impl IntoIterator<Item = Node>, file: &Path) -> Result<Self> {
        let mut references = Vec::new();
        for node in nodes {
            references.push(Reference {
                first: node.element.required("firstgid")?,
                node: Rc::new(node),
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
    pub(super) fn tile(&mut self, cell: u32, files: &mut Files<'_>) -> Result<Option<Tile>> {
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
                None => Tileset::open(&reference.node, &self.file, files)?,
            };
            let tileset = reference.opened.insert(tileset);
            tile = tileset
                .tile(number - reference.first, files)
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
    fn open(reference: &Rc<Node>, owner: &Path, files: &mut Files<'_>) -> Result<Self> {
        let source = reference.word("source");
        if source.is_empty() {
            let name = format!("tileset '{}'", reference.word("name").escape_debug());
            return Self::new(reference.clone(), owner.to_owned(), &name).at(&name);
        }
        let file = beside(owner, source);
        let name = format!("tileset {}", file.display());
        let root = files.shared(&file, "tileset").at(&name)?;
        Self::new(root, file, &name).at(&name)
    }

    fn new(root: Rc<Node>, file: PathBuf, name: &str) -> Result<Self> {
        let mut described = FxHashMap::default();
        for (index, child) in root.children.iter().enumerate() {
            if child.name() == "tile" {
                described.insert(child.element.required("id")?, index);
            }
        }
        Ok(Self {
            sheet: Source::of(&root, &file)?,
            name: name.to_owned(),
            file,
            root,
            described,
        })
    }

    fn description(&self, id: u32) -> Option<&Node> {
        self.described
            .get(&id)
            .map(|index| &self.root.children[*index])
    }

    fn tile(&self, id: u32, files: &mut Files<'_>) -> Result<Option<Tile>> {
        let Some(mut piece) = self.piece(id, files)? else {
            return Ok(None);
        };
        let size = piece.size.map(|side| side as f64);
        let animation = self
            .description(id)
            .and_then(|tile| tile.child("animation"));
        if let Some(frame) = animation.and_then(|animation| animation.child("frame")) {
            piece = self
                .piece(frame.element.required("tileid")?, files)?
                .unwrap_or(piece);
        }
        let offset = self
            .root
            .child("tileoffset")
            .map(|offset| offset.pair(["x", "y"]));
        Ok(Some(Tile {
            piece,
            size,
            fills_cell: self.root.word("tilerendersize") == "grid",
            alignment: self.alignment()?,
            offset: offset.transpose()?.unwrap_or_default(),
            keeps_shape: self.root.word("fillmode") == "preserve-aspect-fit",
        }))
    }

    fn piece(&self, id: u32, files: &mut Files<'_>) -> Result<Option<Piece>> {
        let Some(tile) = self.description(id) else {
            return self.piece_of_sheet(id, files);
        };
        let Some(source) = Source::of(tile, &self.file)? else {
            return self.piece_of_sheet(id, files);
        };
        let corner = [tile.count("x")?, tile.count("y")?];
        let size = [tile.count("width")?, tile.count("height")?];
        let size = if size.contains(&0) {
            [u32::MAX; 2]
        } else {
            size
        };
        Ok(Some(Piece::cut(files.sheet(&source)?, corner, size)))
    }

    fn piece_of_sheet(&self, id: u32, files: &mut Files<'_>) -> Result<Option<Piece>> {
        let Some(source) = &self.sheet else {
            return Ok(None);
        };
        let sheet = files.sheet(source)?;
        let size = self.root.tile_size()?;
        let margin = u64::from(self.root.count("margin")?);
        let spacing = u64::from(self.root.count("spacing")?);
        let steps = size.map(|side| u64::from(side) + spacing);
        let [columns, rows] = [0, 1].map(|axis| {
            (u64::from(sheet.size[axis]) + spacing).saturating_sub(margin) / steps[axis]
        });
        let saved = self.root.count("columns")?;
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

    fn alignment(&self) -> Result<Option<[f64; 2]>> {
        Ok(Some(match self.root.word("objectalignment") {
            "" | "unspecified" => return Ok(None),
            "topleft" => [0.0, 0.0],
            "top" => [0.5, 0.0],
            "topright" => [1.0, 0.0],
            "left" => [0.0, 0.5],
            "center" => [0.5, 0.5],
            "right" => [1.0, 0.5],
            "bottomleft" => [0.0, 1.0],
            "bottom" => [0.5, 1.0],
            "bottomright" => [1.0, 1.0],
            _ => return Err(self.root.unusable("objectalignment")),
        }))
    }
}

impl Tile {
    /// From the piece to a box of `size` whose top left corner is (0, 0), flipped as `cell` says.
    pub(super) fn fitted(&self, size: [f64; 2], cell: u32, is_hexagonal: bool) -> Affine {
        let own = self.piece.size.map(|side| side as f64);
        let mut scale = [size[0] / own[0], size[1] / own[1]];
        if self.keeps_shape {
            scale = [scale[0].min(scale[1]); 2];
        }
        let has = |flag: u32| cell & flag != 0;
        let mut middle = [0, 1].map(|axis| size[axis] / 2.0 + self.offset[axis] * scale[axis]);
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
