//! A canvas's changes as bytes. docs/formats.md specifies them.

use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use super::block::{Block, Paint, SIDE, UNTOUCHED, is_plain};
use super::plane::Plane;
use super::sheet::Sheet;
use super::solid::{self, SolidEdits};
use super::tree::{Node, Place};
use vastmap_core::base::error::{Error, Result};
use vastmap_core::base::image::Region;
use vastmap_core::grid::Pyramid;

pub(super) const LARGEST: u64 = 1 << 30;
const SIGNATURE: &[u8; 8] = b"vastedit";
const VERSION: u32 = 3;
/// The last that has no changes to the solid ground.
const VERSION_WITHOUT_SOLID: u32 = 2;
/// Each version of a map that cuts some paint off adds one.
const MOST_SHEETS: u32 = 1024;
const NO_NAME: u128 = 0;

const PLAIN: u8 = 0;
const LEAF: u8 = 1;
const BRANCH: u8 = 2;

/// All that a canvas saves.
#[derive(Clone)]
pub(super) struct Save {
    /// The hash of the canvas's name.
    pub(super) name: Option<u128>,
    /// The hash of its base map or fill.
    pub(super) base: u128,
    pub(super) sheet: Sheet,
    /// What was drawn on other versions of the map, and lies off this one.
    pub(super) overhang: Vec<Sheet>,
    pub(super) solid: SolidEdits,
}

/// What is left to read.
struct Reader<'a>(&'a [u8]);

pub(super) fn hash_of_name(name: &str) -> u128 {
    xxh3_128(format!("name {name}").as_bytes())
}

pub(super) fn hash_of_fill([red, green, blue, alpha, _]: Paint) -> u128 {
    xxh3_128(&[&b"fill "[..], &[red, green, blue, alpha]].concat())
}

pub(super) fn hash_of_content(content_id: &str) -> u128 {
    xxh3_128(format!("content {content_id}").as_bytes())
}

impl Save {
    pub(super) fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = SIGNATURE.to_vec();
        let has_solid = self.solid.blocks().next().is_some();
        bytes.extend(
            if has_solid {
                VERSION
            } else {
                VERSION_WITHOUT_SOLID
            }
            .to_le_bytes(),
        );
        bytes.extend(self.name.unwrap_or(NO_NAME).to_le_bytes());
        bytes.extend(self.base.to_le_bytes());
        bytes.extend((1 + self.overhang.len() as u32).to_le_bytes());
        for sheet in self.sheets() {
            bytes.extend(sheet.size.map(u32::to_le_bytes).as_flattened());
            bytes.extend(sheet.origin.map(i64::to_le_bytes).as_flattened());
            bytes.extend(sheet.blank);
            write(&sheet.root, &mut bytes);
        }
        for (key, block) in self.solid.blocks() {
            let stream = block.to_bytes();
            bytes.extend(key.map(i64::to_le_bytes).as_flattened());
            bytes.extend((stream.len() as u16).to_le_bytes());
            bytes.extend(stream);
        }
        bytes.extend(xxh3_64(&bytes).to_le_bytes());
        bytes
    }

    pub(super) fn sheets(&self) -> impl Iterator<Item = &Sheet> {
        std::iter::once(&self.sheet).chain(&self.overhang)
    }

    /// Fails unless the bytes are a whole save. Version 1 has no origin, and gets `usual_origin`.
    pub(super) fn from_bytes(bytes: &[u8], usual_origin: [i64; 2]) -> Result<Self> {
        let Some(rest) = bytes.strip_prefix(SIGNATURE) else {
            return Err(Error::unsupported(
                "this is not a canvas's save; restore what a canvas has saved",
            ));
        };
        if bytes.len() as u64 > LARGEST {
            return Err(Error::limit(
                "the save is over 1 GiB; restore an earlier one",
            ));
        }
        let version = u32::from_le_bytes(Reader(rest).array()?);
        if version > VERSION {
            return Err(Error::unsupported(format!(
                "the save has format version {version}, and this vastmap reads up to {VERSION}; update the game"
            )));
        }
        let (body, checksum) = bytes.split_last_chunk().ok_or_else(damaged)?;
        if xxh3_64(body) != u64::from_le_bytes(*checksum) {
            return Err(damaged());
        }
        let mut reader = Reader(body);
        reader.take(SIGNATURE.len() + size_of_val(&VERSION))?;
        let save = match version {
            VERSION => reader.version_3()?,
            VERSION_WITHOUT_SOLID => reader.version_2()?,
            _ => reader.version_1(usual_origin)?,
        };
        if reader.0.is_empty() {
            Ok(save)
        } else {
            Err(damaged())
        }
    }
}

fn write(node: &Node, bytes: &mut Vec<u8>) {
    match node {
        Node::Plain(paint) => {
            bytes.push(PLAIN);
            bytes.extend(paint);
        }
        Node::Leaf(leaf) => {
            bytes.push(LEAF);
            for plane in leaf.content.packed(SIDE).0 {
                match plane {
                    Plane::Flat(value) => bytes.extend([0, 0, value]),
                    Plane::Raw(stream) | Plane::Packed(stream) => {
                        bytes.extend((stream.len() as u16).to_le_bytes());
                        bytes.extend_from_slice(&stream);
                    }
                }
            }
        }
        Node::Branch(branch) => {
            bytes.push(BRANCH);
            branch
                .content
                .iter()
                .for_each(|quarter| write(quarter, bytes));
        }
    }
}

/// The last pixel of the root, which is off the map and so still has the paint that the canvas began with.
fn far_corner(node: &Node) -> Paint {
    match node {
        Node::Plain(paint) => *paint,
        Node::Leaf(leaf) => leaf
            .content
            .0
            .each_ref()
            .map(|plane| plane.values(SIDE)[SIDE * SIDE - 1]),
        Node::Branch(branch) => far_corner(&branch.content[3]),
    }
}

fn damaged() -> Error {
    Error::corrupt("the save is damaged or cut short; restore an earlier one")
}

impl<'a> Reader<'a> {
    fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        self.0.split_off(..length).ok_or_else(damaged)
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        self.take(N)?.first_chunk().copied().ok_or_else(damaged)
    }

    fn version_3(&mut self) -> Result<Save> {
        let mut save = self.version_2()?;
        let mut bytes = 0;
        while !self.0.is_empty() {
            let key = [self.array()?, self.array()?].map(i64::from_le_bytes);
            let length = u16::from_le_bytes(self.array()?);
            let block = solid::Block::from_bytes(self.take(length.into())?);
            let is_possible = key.iter().all(|index| index.unsigned_abs() < 1 << 48);
            save.solid
                .insert(key, block.filter(|_| is_possible).ok_or_else(damaged)?);
            bytes += size_of::<solid::Block>() as u64;
            if bytes > LARGEST {
                return Err(Error::limit(
                    "the save's changes to the solid ground take over 1 GiB; restore an earlier one",
                ));
            }
        }
        Ok(save)
    }

    fn version_2(&mut self) -> Result<Save> {
        let name = Some(u128::from_le_bytes(self.array()?)).filter(|name| *name != NO_NAME);
        let base = u128::from_le_bytes(self.array()?);
        let count = u32::from_le_bytes(self.array()?);
        if !(1..=MOST_SHEETS).contains(&count) {
            return Err(damaged());
        }
        let sheet = self.sheet()?;
        let overhang = (1..count).map(|_| self.sheet()).collect::<Result<_>>()?;
        Ok(Save {
            name,
            base,
            sheet,
            overhang,
            solid: SolidEdits::default(),
        })
    }

    /// It has one hash, of a name or else of the base, and does not say which. A fill's can be worked out, so any other hash
    /// on a filled canvas is a name. Over a map it is taken for the base's, since a wrong refusal would lose the save.
    fn version_1(&mut self, origin: [i64; 2]) -> Result<Save> {
        let size = self.size()?;
        let hash = u128::from_le_bytes(self.array()?);
        let root = self.root(size)?;
        let blank = Some(far_corner(&root))
            .filter(is_plain)
            .ok_or_else(damaged)?;
        let base = if blank == UNTOUCHED {
            hash
        } else {
            hash_of_fill(blank)
        };
        Ok(Save {
            name: (hash != base).then_some(hash),
            base,
            sheet: Sheet {
                size,
                origin,
                blank,
                root,
            },
            overhang: Vec::new(),
            solid: SolidEdits::default(),
        })
    }

    fn sheet(&mut self) -> Result<Sheet> {
        let size = self.size()?;
        Ok(Sheet {
            size,
            origin: [self.array()?, self.array()?].map(i64::from_le_bytes),
            blank: self.plain_paint()?,
            root: self.root(size)?,
        })
    }

    fn size(&mut self) -> Result<[u32; 2]> {
        let size = [self.array()?, self.array()?].map(u32::from_le_bytes);
        let is_possible = size
            .iter()
            .all(|side| (1..=Pyramid::MAX_SIDE).contains(side));
        is_possible.then_some(size).ok_or_else(damaged)
    }

    fn plain_paint(&mut self) -> Result<Paint> {
        Some(self.array()?).filter(is_plain).ok_or_else(damaged)
    }

    fn root(&mut self, size: [u32; 2]) -> Result<Node> {
        self.node(Place::root(size), Region::new(0, 0, size[0], size[1]))
    }

    /// Nothing but a plain node lies off the map.
    fn node(&mut self, place: Place, map: Region) -> Result<Node> {
        let is_on_map = place.part_of(map, 0).is_some();
        match self.array()? {
            [PLAIN] => self.plain_paint().map(Node::Plain),
            [LEAF] if is_on_map && place.height == 0 => {
                let planes = [
                    self.plane()?,
                    self.plane()?,
                    self.plane()?,
                    self.plane()?,
                    self.plane()?,
                ];
                Ok(Node::leaf(Block(planes)))
            }
            [BRANCH] if is_on_map && place.height > 0 => {
                let [a, b, c, d] = place.quarters();
                Ok(Node::branch([
                    self.node(a, map)?,
                    self.node(b, map)?,
                    self.node(c, map)?,
                    self.node(d, map)?,
                ]))
            }
            _ => Err(damaged()),
        }
    }

    fn plane(&mut self) -> Result<Plane> {
        match u16::from_le_bytes(self.array()?) {
            0 => self.array().map(|[value]| Plane::Flat(value)),
            length => Plane::from_packed(self.take(length.into())?, SIDE).ok_or_else(damaged),
        }
    }
}
