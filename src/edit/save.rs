//! A canvas's changes as bytes. docs/formats.md specifies them.

use std::fmt;
use std::io::Write;
use std::path::Path;

use xxhash_rust::xxh3::xxh3_64;

use super::block::{Block, SIDE, is_plain};
use super::plane::Plane;
use super::tree::{Node, Place};
use crate::base::error::{Error, Result};
use crate::base::image::Region;
use crate::io::Draft;

pub(super) const LARGEST: u64 = 1 << 30;
const SIGNATURE: &[u8; 8] = b"vastedit";
const VERSION: u32 = 1;

const PLAIN: u8 = 0;
const LEAF: u8 = 1;
const BRANCH: u8 = 2;

/// What was on a [`Canvas`](crate::Canvas) at one moment. It is made at once, and can be saved on another thread while the
/// game draws on.
#[derive(Clone)]
pub struct Snapshot {
    pub(super) base: Base,
    pub(super) root: Node,
}

/// What a canvas's changes are changes of.
#[derive(Clone, Copy)]
pub(super) struct Base {
    pub(super) size: [u32; 2],
    pub(super) digest: u128,
}

/// What is left to read.
struct Reader<'a>(&'a [u8]);

impl Snapshot {
    /// The changes, for [`Canvas::restore_bytes`](crate::Canvas::restore_bytes).
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = SIGNATURE.to_vec();
        let [width, height] = self.base.size;
        bytes.extend(
            [VERSION, width, height]
                .map(u32::to_le_bytes)
                .as_flattened(),
        );
        bytes.extend(self.base.digest.to_le_bytes());
        write(&self.root, &mut bytes);
        bytes.extend(xxh3_64(&bytes).to_le_bytes());
        bytes
    }

    /// Writes the changes to one file, making its folder if need be. A crash or a power cut leaves the old file or the new.
    ///
    /// # Errors
    /// When the file cannot be written, or would be over 1 GiB.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let bytes = self.to_bytes();
        let draft = Draft::write(path.as_ref(), |file| {
            if bytes.len() as u64 > LARGEST {
                return Err(Error::limit(
                    "the changes take over 1 GiB; slice the canvas's map instead",
                ));
            }
            file.write_all(&bytes)?;
            file.flush()?;
            Ok(file.get_ref().sync_all()?)
        });
        draft?.publish()
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot")
            .field("size", &self.base.size)
            .finish_non_exhaustive()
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

/// Fails unless the bytes are a whole save of changes to `base`.
pub(super) fn read(bytes: &[u8], base: Base) -> Result<Node> {
    let Some(rest) = bytes.strip_prefix(SIGNATURE) else {
        return Err(Error::unsupported(
            "this is not a canvas's save; restore what a canvas has saved",
        ));
    };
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
    let size = [reader.array()?, reader.array()?].map(u32::from_le_bytes);
    check_base(size, u128::from_le_bytes(reader.array()?), base)?;
    let root = reader.node(Place::root(size), Region::new(0, 0, size[0], size[1]))?;
    if reader.0.is_empty() {
        Ok(root)
    } else {
        Err(damaged())
    }
}

fn check_base([width, height]: [u32; 2], digest: u128, base: Base) -> Result<()> {
    let [own_width, own_height] = base.size;
    if [width, height] != base.size {
        return Err(Error::refused(format!(
            "the save was made for a canvas of {width}×{height} px, not {own_width}×{own_height}; \
             restore it on the canvas that it was made for"
        )));
    }
    if digest != base.digest {
        return Err(Error::refused(
            "the save was made for another base map or fill, or the map has been sliced again since; \
             restore it on the canvas that it was made for, and give a canvas a name if its saves must outlive a new slice",
        ));
    }
    Ok(())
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

    /// Nothing but a plain node lies off the map.
    fn node(&mut self, place: Place, map: Region) -> Result<Node> {
        let is_on_map = place.part_of(map, 0).is_some();
        match self.array()? {
            [PLAIN] => Some(self.array()?)
                .filter(is_plain)
                .map(Node::Plain)
                .ok_or_else(damaged),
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
