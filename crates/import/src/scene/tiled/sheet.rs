//! The pictures that tiles are cut from.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::cells::from_base64;
use super::document::beside;
use super::paint::{Pixel, Solidity};
use crate::picture::{Opening, Picture, Treatment};
use crate::scene::xml::Node;
use vastmap_core::base::error::Result;
use vastmap_core::base::image::widen_to_rgba;

/// Tiled applies neither a picture's profile nor its orientation.
const OPENING: Opening = Opening {
    threads: 1,
    treatment: Treatment::Unchanged,
};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Source {
    place: Place,
    /// The colour that stands for transparency.
    pub(super) transparent: Option<Pixel>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Place {
    File(PathBuf),
    Embedded(Rc<[u8]>),
}

pub(super) struct Sheet {
    pub(super) size: [u32; 2],
    pixels: Vec<Pixel>,
}

/// A rectangle of a sheet.
#[derive(Clone)]
pub(super) struct Piece {
    sheet: Rc<Sheet>,
    corner: [usize; 2],
    pub(super) size: [usize; 2],
    pub(super) solidity: Solidity,
}

impl Source {
    /// The picture of a tileset, a tile or an image layer in `file`, if it has one.
    pub(super) fn of(owner: &Node, file: &Path) -> Result<Option<Self>> {
        let Some(image) = owner.child("image") else {
            return Ok(None);
        };
        let place = match (image.word("source"), image.child("data")) {
            ("", None) => return Ok(None),
            ("", Some(data)) => Place::Embedded(from_base64(&data.text)?.into()),
            (name, _) => Place::File(beside(file, name)),
        };
        let transparent = image.color("trans")?;
        Ok(Some(Self { place, transparent }))
    }

    pub(super) fn path(&self) -> Option<&Path> {
        match &self.place {
            Place::File(path) => Some(path),
            Place::Embedded(_) => None,
        }
    }

    pub(super) fn open(&self) -> Result<Picture<'static>> {
        match &self.place {
            Place::File(path) => Picture::open_with(path, OPENING),
            Place::Embedded(bytes) => {
                Picture::in_memory(bytes.to_vec(), "an embedded picture".into(), OPENING)
            }
        }
    }
}

/// Reads a picture's next row.
pub(super) fn read_row(
    picture: &mut Picture<'_>,
    transparent: Option<Pixel>,
    row: &mut [Pixel],
) -> Result<()> {
    let width = row.len();
    let bytes = row.as_flattened_mut();
    picture.read(&mut bytes[..width * picture.channels])?;
    widen_to_rgba(bytes, width, picture.channels);
    if let Some(transparent) = transparent {
        for pixel in row.iter_mut().filter(|pixel| **pixel == transparent) {
            *pixel = [0; 4];
        }
    }
    Ok(())
}

impl Sheet {
    pub(super) fn bytes([width, height]: [u32; 2]) -> u64 {
        (u64::from(width) * u64::from(height)).saturating_mul(4)
    }

    pub(super) fn read(mut picture: Picture<'_>, transparent: Option<Pixel>) -> Result<Self> {
        let size = picture.size;
        let mut pixels = vec![[0; 4]; size[0] as usize * size[1] as usize];
        for row in pixels.chunks_mut((size[0] as usize).max(1)) {
            read_row(&mut picture, transparent, row)?;
        }
        Ok(Self { size, pixels })
    }

    #[inline]
    pub(super) fn row(&self, y: usize) -> &[Pixel] {
        let width = self.size[0] as usize;
        &self.pixels[y * width..][..width]
    }
}

impl Piece {
    /// What lies outside the sheet is left out.
    pub(super) fn cut(sheet: Rc<Sheet>, corner: [u32; 2], size: [u32; 2]) -> Self {
        let corner = [0, 1].map(|axis| corner[axis].min(sheet.size[axis]));
        let mut piece = Self {
            corner: corner.map(|place| place as usize),
            size: [0, 1].map(|axis| size[axis].min(sheet.size[axis] - corner[axis]) as usize),
            solidity: Solidity::Soft,
            sheet,
        };
        let rows = (0..piece.size[1]).map(|y| Solidity::of(piece.row(y, 0..piece.size[0])));
        piece.solidity = rows.max().unwrap_or(Solidity::Soft);
        piece
    }

    #[inline]
    pub(super) fn row(&self, y: usize, columns: Range<usize>) -> &[Pixel] {
        let [left, top] = self.corner;
        &self.sheet.row(top + y)[left + columns.start..left + columns.end]
    }

    /// Transparent outside the piece.
    #[inline]
    pub(super) fn nearest(&self, [x, y]: [f64; 2]) -> Pixel {
        let [width, height] = self.size.map(|side| side as f64);
        if !((0.0..width).contains(&x) && (0.0..height).contains(&y)) {
            return [0; 4];
        }
        let [left, top] = self.corner;
        self.sheet.row(top + y as u32 as usize)[left + x as u32 as usize]
    }
}
