//! A picture that lies on the canvas. It may be a painting of the whole map, so it is streamed unless it is small.

use std::rc::Rc;

use super::figure::{Band, Figure};
use super::files::Files;
use super::paint::{Paint, Pixel, Solidity};
use super::sheet::{Sheet, Source};
use super::stamp::{MIDDLE, first_pixel};
use crate::picture::Picture;
use crate::scene::area::Area;
use vastmap_core::base::error::Result;

/// A picture of up to this size takes less than its decoder does.
const LARGEST_HELD: u64 = 256 << 10;
/// One that repeats downwards would be decoded again each time.
const LARGEST_REPEATED: u64 = 4 << 20;
/// A decoder's buffers, besides what it says that it holds.
const DECODER_BYTES: u64 = 1 << 20;

pub(crate) struct Backdrop {
    source: Source,
    pub(crate) size: [u32; 2],
    decoder_bytes: u64,
}

/// Copies of the picture fill `covered`. One of them has its top left at `corner`.
pub(crate) struct Placing {
    pub(crate) corner: [f64; 2],
    pub(crate) scale: [f64; 2],
    pub(crate) covered: Area,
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
    pub(crate) fn open(source: Source, files: &mut Files<'_>) -> Result<Self> {
        let picture = files.picture(&source)?;
        Ok(Self {
            source,
            size: picture.size,
            decoder_bytes: picture.held.bytes.saturating_add(DECODER_BYTES),
        })
    }

    /// One copy, at its own size.
    pub(crate) fn at(&self, corner: [f64; 2]) -> Placing {
        Placing {
            corner,
            scale: [1.0; 2],
            covered: Area::new(corner.map(first_pixel), self.size.map(i64::from)),
        }
    }

    pub(crate) fn figure(
        self,
        placing: Placing,
        paint: Paint,
        files: &mut Files<'_>,
    ) -> Result<Figure> {
        let size = self.size;
        let repeats =
            placing.covered.size()[1] as f64 > f64::from(size[1]) * placing.scale[1] + 1.0;
        let mut bytes = 0;
        let mut pixels = if Sheet::bytes(size)
            <= if repeats {
                LARGEST_REPEATED
            } else {
                LARGEST_HELD
            } {
            let sheet = files.sheet(&self.source)?;
            sheet.use_in(&placing.covered.rows);
            Pixels::Held(sheet)
        } else {
            bytes = self
                .decoder_bytes
                .saturating_add(Sheet::bytes([size[0], 1]));
            Pixels::Streamed(Stream {
                source: self.source,
                reading: None,
                row: Vec::new(),
            })
        };
        let figure = Figure::new(&placing.covered.clone(), move |band| {
            pixels.draw(size, &placing, &paint, band)
        });
        Ok(Figure { bytes, ..figure })
    }
}

impl Placing {
    /// The picture's column or row at one of the canvas.
    fn source_of(&self, axis: usize, place: i64, size: [u32; 2]) -> usize {
        let own = ((place as f64 + MIDDLE - self.corner[axis]) / self.scale[axis]).floor();
        (own as i64).rem_euclid(size[axis].into()) as usize
    }
}

impl Pixels {
    fn draw(
        &mut self,
        size: [u32; 2],
        placing: &Placing,
        paint: &Paint,
        band: &mut Band,
    ) -> Result<()> {
        let Area { columns, rows } = placing.covered.within(&band.area);
        if columns.is_empty() || size.contains(&0) {
            return Ok(());
        }
        let mut scaled = std::mem::take(&mut band.scratch);
        for y in rows {
            let row = self.row(placing.source_of(1, y, size), size)?;
            let solidity = Solidity::of(row);
            let mut ground = band.row(y, &columns);
            if placing.scale[0] != 1.0 {
                scaled.clear();
                scaled.extend(columns.clone().map(|x| row[placing.source_of(0, x, size)]));
                paint.lay(&scaled, solidity, ground);
                continue;
            }
            let mut source = &row[placing.source_of(0, columns.start, size)..];
            while !ground.is_empty() {
                let (part, rest) = ground.split_at_mut(source.len().min(ground.len()));
                paint.lay(&source[..part.len()], solidity, part);
                ground = rest;
                source = row;
            }
        }
        band.scratch = scaled;
        Ok(())
    }

    fn row(&mut self, y: usize, size: [u32; 2]) -> Result<&[Pixel]> {
        match self {
            Self::Held(sheet) => Ok(&sheet.pixels()?[y * size[0] as usize..][..size[0] as usize]),
            Self::Streamed(stream) => stream.row(y, size),
        }
    }
}

impl Stream {
    fn row(&mut self, y: usize, size: [u32; 2]) -> Result<&[Pixel]> {
        let reading = match self
            .reading
            .take()
            .filter(|(_, rows_read)| *rows_read <= y + 1)
        {
            Some(reading) => reading,
            None => (self.source.reopen(size)?, 0),
        };
        let (picture, rows_read) = self.reading.insert(reading);
        self.row.resize(size[0] as usize, [0; 4]);
        while *rows_read <= y {
            self.source.read_row(picture, &mut self.row)?;
            *rows_read += 1;
        }
        Ok(&self.row)
    }
}
