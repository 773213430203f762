//! An image layer. It may be a painting of the whole map, so a large one is streamed.

use std::path::Path;
use std::rc::Rc;

use super::affine::Affine;
use super::figure::{Band, Figure};
use super::files::Files;
use super::paint::{Paint, Pixel, Solidity};
use super::sheet::{Sheet, Source, read_row};
use super::stamp::first_pixel;
use crate::picture::Picture;
use crate::scene::area::{Area, overlap};
use crate::scene::xml::Node;
use vastmap_core::base::error::{Error, ErrorKind, Result};

const LARGEST_HELD: u64 = 4 << 20;
/// A decoder's buffers, besides what it says that it holds.
const DECODER_BYTES: u64 = 1 << 20;
const EVERYWHERE: std::ops::Range<i64> = -(1 << 60)..1 << 60;

pub(super) struct Backdrop {
    source: Source,
    size: [u32; 2],
    offset: [f64; 2],
    pub(super) repeats: [bool; 2],
    decoder_bytes: u64,
}

enum Pixels {
    Held(Rc<Sheet>),
    Streamed(Stream),
}

struct Stream {
    source: Source,
    /// With the number of rows that have been read.
    reading: Option<(Picture<'static>, usize)>,
    row: Vec<Pixel>,
}

impl Backdrop {
    /// `None` if the layer has no picture.
    pub(super) fn read(
        layer: &Node,
        file: &Path,
        offset: [f64; 2],
        files: &mut Files<'_>,
    ) -> Result<Option<Self>> {
        let Some(source) = Source::of(layer, file)? else {
            return Ok(None);
        };
        let picture = files.picture(&source)?;
        // Old maps give a position in place of an offset.
        let [x, y] = layer.pair(["x", "y"])?;
        let repeats = [layer.flag("repeatx")?, layer.flag("repeaty")?];
        Ok(Some(Self {
            source,
            size: picture.size,
            offset: [offset[0] + x, offset[1] + y],
            repeats: repeats.map(|repeats| repeats == Some(true)),
            decoder_bytes: picture.held.bytes.saturating_add(DECODER_BYTES),
        }))
    }

    /// The pixels around one copy of the picture.
    pub(super) fn bounds(&self) -> Area {
        Affine::NONE
            .moved(self.offset)
            .bounds(self.size.map(f64::from))
    }

    pub(super) fn figure(self, paint: Paint, files: &mut Files<'_>) -> Result<Figure> {
        let mut pixels = if Sheet::bytes(self.size) <= LARGEST_HELD {
            Pixels::Held(files.sheet(&self.source)?)
        } else {
            files.hold(
                self.decoder_bytes
                    .saturating_add(Sheet::bytes([self.size[0], 1])),
                "this layer",
            )?;
            Pixels::Streamed(Stream {
                source: self.source,
                reading: None,
                row: Vec::new(),
            })
        };
        let first = Area::new(self.offset.map(first_pixel), self.size.map(i64::from));
        let covered = Area {
            columns: if self.repeats[0] {
                EVERYWHERE
            } else {
                first.columns.clone()
            },
            rows: if self.repeats[1] {
                EVERYWHERE
            } else {
                first.rows.clone()
            },
        };
        Ok(Figure {
            rows: covered.rows.clone(),
            pictures: 1,
            pixels: covered.pixels(),
            draw: Box::new(move |band| pixels.draw(&first, &covered, &paint, band)),
        })
    }
}

impl Pixels {
    /// Fills `covered` with copies of the picture, one of which is at `first`.
    fn draw(&mut self, first: &Area, covered: &Area, paint: &Paint, band: &mut Band) -> Result<()> {
        let [left, top] = first.corner();
        let [width, height] = first.size();
        let columns = overlap(&covered.columns, &band.area.columns);
        for y in overlap(&covered.rows, &band.area.rows) {
            let row = self.row((y - top).rem_euclid(height) as usize, width as usize)?;
            let solidity = Solidity::of(row);
            let mut ground = band.row(y, &columns);
            let mut source = &row[(columns.start - left).rem_euclid(width) as usize..];
            while !ground.is_empty() {
                let (part, rest) = ground.split_at_mut(source.len().min(ground.len()));
                paint.lay(&source[..part.len()], solidity, part);
                ground = rest;
                source = row;
            }
        }
        Ok(())
    }

    fn row(&mut self, y: usize, width: usize) -> Result<&[Pixel]> {
        match self {
            Self::Held(sheet) => Ok(sheet.row(y)),
            Self::Streamed(stream) => stream.row(y, width),
        }
    }
}

impl Stream {
    fn row(&mut self, y: usize, width: usize) -> Result<&[Pixel]> {
        let reading = match self.reading.take().filter(|(_, rows_read)| *rows_read <= y) {
            Some(reading) => reading,
            None => (self.source.open()?, 0),
        };
        let (picture, rows_read) = self.reading.insert(reading);
        if picture.size[0] as usize != width || picture.size[1] as usize <= y {
            let message = "it was saved while it was being read; slice again";
            return Err(Error::new(ErrorKind::Unavailable, message).at(&picture.name));
        }
        self.row.resize(width, [0; 4]);
        while *rows_read <= y {
            read_row(picture, self.source.transparent, &mut self.row)?;
            *rows_read += 1;
        }
        Ok(&self.row)
    }
}
