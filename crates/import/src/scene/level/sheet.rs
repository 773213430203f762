//! The pictures that tiles are cut from. One is decoded when its first tile is drawn, and freed with its last figure.

use std::cell::{OnceCell, RefCell};
use std::io::Cursor;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;

use super::paint::{Pixel, Solidity};
use crate::picture::{Opening, Picture, Reader, Treatment};
use crate::scene::area::hull;
use vastmap_core::base::error::{At, Error, ErrorKind, Result};
use vastmap_core::base::image::widen_to_rgba;

/// The level editors apply neither a picture's profile nor its orientation.
const OPENING: Opening = Opening {
    threads: 1,
    treatment: Treatment::Unchanged,
};
/// A file of up to this size is read at once. A row of a thousand rooms would otherwise run out of open files.
const SMALL_FILE: u64 = 512 << 10;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Source {
    pub(crate) place: Place,
    /// The colour that stands for transparency.
    pub(crate) transparent: Option<Pixel>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Place {
    File(PathBuf),
    Embedded(Arc<[u8]>),
}

pub(crate) struct Sheet {
    pub(crate) size: [u32; 2],
    pub(super) decoder_bytes: u64,
    source: Source,
    /// Those of the canvas for which it is held.
    rows: RefCell<Range<i64>>,
    pixels: OnceCell<Vec<Pixel>>,
}

/// A rectangle of a sheet.
#[derive(Clone)]
pub(crate) struct Piece {
    pub(crate) sheet: Rc<Sheet>,
    corner: [usize; 2],
    pub(crate) size: [usize; 2],
    solidity: OnceCell<Solidity>,
}

/// A piece's pixels.
pub(super) struct Pixels<'a> {
    /// From its first pixel on.
    pixels: &'a [Pixel],
    stride: usize,
    size: [usize; 2],
    pub(super) solidity: Solidity,
}

pub(crate) fn from_base64(text: &str) -> Result<Vec<u8>> {
    let letters: String = text.split_ascii_whitespace().collect();
    STANDARD_PAD_INDIFFERENT
        .decode(letters)
        .map_err(|cause| Error::damaged_by("Base64 data", cause))
}

impl Source {
    pub(crate) fn plain(place: Place) -> Self {
        Self {
            place,
            transparent: None,
        }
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
                let file = Reader::new(Cursor::new(bytes.clone()), bytes.len() as u64);
                Picture::from_file(file, "an embedded picture".into(), OPENING)
            }
        }
    }

    /// For its pixels, once its header has given this size.
    pub(super) fn reopen(&self, size: [u32; 2]) -> Result<Picture<'static>> {
        let is_small = |path: &&Path| {
            path.metadata()
                .is_ok_and(|facts| facts.is_file() && facts.len() <= SMALL_FILE)
        };
        let picture = match self.path().filter(is_small) {
            Some(path) => Picture::in_memory(
                std::fs::read(path).at(path.display())?,
                path.display().to_string(),
                OPENING,
            )?,
            None => self.open()?,
        };
        if picture.size != size {
            let message = "it was saved while it was being read; slice again";
            return Err(Error::new(ErrorKind::Unavailable, message).at(&picture.name));
        }
        Ok(picture)
    }

    /// Reads its picture's next row.
    pub(super) fn read_row(&self, picture: &mut Picture<'_>, row: &mut [Pixel]) -> Result<()> {
        let width = row.len();
        let bytes = row.as_flattened_mut();
        picture.read(&mut bytes[..width * picture.channels])?;
        widen_to_rgba(bytes, width, picture.channels);
        if let Some(transparent) = self.transparent {
            for pixel in row.iter_mut().filter(|pixel| **pixel == transparent) {
                *pixel = [0; 4];
            }
        }
        Ok(())
    }
}

impl Sheet {
    pub(super) fn bytes([width, height]: [u32; 2]) -> u64 {
        (u64::from(width) * u64::from(height)).saturating_mul(4)
    }

    pub(super) fn new(source: Source, header: &Picture<'_>) -> Self {
        Self {
            size: header.size,
            decoder_bytes: header.held.bytes,
            source,
            rows: RefCell::default(),
            pixels: OnceCell::new(),
        }
    }

    /// Notes that something holds it until these rows of the canvas are drawn.
    pub(crate) fn use_in(&self, rows: &Range<i64>) {
        self.rows.replace_with(|known| {
            if known.is_empty() {
                rows.clone()
            } else {
                hull(known, rows)
            }
        });
    }

    pub(super) fn rows(&self) -> Range<i64> {
        self.rows.borrow().clone()
    }

    #[inline]
    pub(super) fn pixels(&self) -> Result<&[Pixel]> {
        if let Some(pixels) = self.pixels.get() {
            return Ok(pixels);
        }
        let pixels = self.decode()?;
        Ok(self.pixels.get_or_init(|| pixels))
    }

    #[cold]
    fn decode(&self) -> Result<Vec<Pixel>> {
        let mut picture = self.source.reopen(self.size)?;
        let [width, height] = self.size.map(|side| side as usize);
        let mut pixels = vec![[0; 4]; width * height];
        for row in pixels.chunks_mut(width.max(1)) {
            self.source.read_row(&mut picture, row)?;
        }
        Ok(pixels)
    }
}

impl Piece {
    /// What lies outside the sheet is left out.
    pub(crate) fn cut(sheet: Rc<Sheet>, corner: [u32; 2], size: [u32; 2]) -> Self {
        let size = [0, 1]
            .map(|axis| size[axis].min(sheet.size[axis].saturating_sub(corner[axis])) as usize);
        let corner = if size.contains(&0) {
            [0; 2]
        } else {
            corner.map(|place| place as usize)
        };
        Self {
            sheet,
            corner,
            size,
            solidity: OnceCell::new(),
        }
    }

    /// The same for pieces of the same pixels, while they are held.
    pub(super) fn identity(&self) -> (usize, [usize; 2], [usize; 2]) {
        (Rc::as_ptr(&self.sheet).addr(), self.corner, self.size)
    }

    #[inline(always)]
    pub(super) fn pixels(&self) -> Result<Pixels<'_>> {
        let stride = self.sheet.size[0] as usize;
        let pixels = &self.sheet.pixels()?[self.corner[1] * stride + self.corner[0]..];
        let solidity = *self.solidity.get_or_init(|| {
            let rows =
                (0..self.size[1]).map(|y| Solidity::of(&pixels[y * stride..][..self.size[0]]));
            rows.max().unwrap_or(Solidity::Soft)
        });
        Ok(Pixels {
            pixels,
            stride,
            size: self.size,
            solidity,
        })
    }
}

impl Pixels<'_> {
    #[inline]
    pub(super) fn row(&self, y: usize, columns: Range<usize>) -> &[Pixel] {
        &self.pixels[y * self.stride..][columns]
    }

    /// Transparent outside the piece.
    #[inline]
    pub(super) fn nearest(&self, [x, y]: [f64; 2]) -> Pixel {
        let [width, height] = self.size.map(|side| side as f64);
        if !((0.0..width).contains(&x) && (0.0..height).contains(&y)) {
            return [0; 4];
        }
        self.pixels[y as u32 as usize * self.stride + x as u32 as usize]
    }
}
