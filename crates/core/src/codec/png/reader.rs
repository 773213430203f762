//! Reads the pixels of the PNGs that maps are: 8-bit RGB or RGBA, not interlaced. The png crate reads the others, and
//! every header.
//!
//! Its two halves can run on different threads.

use std::io::{self, Read};

use fearless_simd::Level;

use super::band::{Band, ROWS, RowFilter};
use super::image_data::ImageData;
use super::unfilter::unfilter;
use crate::base::error::{Error, Result};
use crate::codec::deflate::Inflater;

/// A band has 16 rows however few the picture has, so a wider one could take far more memory than its pixels.
const WIDEST: u32 = 1 << 20;

/// The shape of a PNG that this module reads.
#[derive(Clone, Copy)]
pub struct Plain {
    size: [u32; 2],
    channels: usize,
}

impl Plain {
    pub fn of(info: &png::Info<'_>) -> Option<Self> {
        let channels = match info.color_type {
            png::ColorType::Rgb if info.trns.is_none() => 3,
            png::ColorType::Rgba => 4,
            _ => return None,
        };
        let is_plain = info.bit_depth == png::BitDepth::Eight && !info.interlaced;
        (is_plain && info.width <= WIDEST).then_some(Self {
            size: info.size().into(),
            channels,
        })
    }

    pub fn row_bytes(self) -> usize {
        self.size[0] as usize * self.channels
    }
}

/// The first half: from the file to bands of filtered rows.
pub struct Bands<R> {
    inflater: Inflater<ImageData<R>>,
    row_bytes: usize,
    rows_left: usize,
}

impl<R: Read> Bands<R> {
    /// `file` must be at its start.
    pub fn open(file: R, shape: Plain) -> Result<Self> {
        let row_bytes = shape.row_bytes();
        let length = (row_bytes as u64 + 1) * u64::from(shape.size[1]);
        let data = ImageData::find(file).map_err(failed)?;
        Ok(Self {
            inflater: Inflater::new(Level::new(), data, length),
            row_bytes,
            rows_left: shape.size[1] as usize,
        })
    }

    /// Replaces the band's rows with the next ones. After the last there are none.
    pub fn fill(&mut self, band: &mut Band) -> Result<()> {
        if band.row_bytes != self.row_bytes {
            *band = Band::new(self.row_bytes);
        }
        band.rows = self.rows_left.min(ROWS);
        for index in 0..band.rows {
            let mut filter = [0];
            self.inflater.fill(&mut filter).map_err(failed)?;
            band.filters[index] = RowFilter::from_byte(filter[0])
                .ok_or_else(|| Error::damaged("PNG", "a row has an unknown filter"))?;
            self.inflater.fill(band.row_mut(index)).map_err(failed)?;
        }
        self.rows_left -= band.rows;
        if self.rows_left == 0 {
            self.inflater.source().finish().map_err(failed)?;
        }
        Ok(())
    }
}

/// The second half: from bands to rows of pixels.
pub struct Rows {
    channels: usize,
    band: Band,
    rows_served: usize,
    above: Vec<u8>,
}

impl Rows {
    pub fn new(shape: Plain) -> Self {
        Self {
            channels: shape.channels,
            band: Band::default(),
            rows_served: 0,
            above: vec![0; shape.row_bytes()],
        }
    }

    /// Fills a whole number of rows. `refill` does what [`Bands::fill`] does.
    pub fn read(
        &mut self,
        pixels: &mut [u8],
        mut refill: impl FnMut(&mut Band) -> Result<()>,
    ) -> Result<()> {
        for row in pixels.chunks_exact_mut(self.above.len()) {
            row.copy_from_slice(self.next(&mut refill)?);
        }
        Ok(())
    }

    fn next(&mut self, refill: impl FnOnce(&mut Band) -> Result<()>) -> Result<&[u8]> {
        if self.rows_served == self.band.rows {
            self.rows_served = 0;
            refill(&mut self.band)?;
            let last = self.band.rows.checked_sub(1);
            let last = last.ok_or_else(|| Error::damaged("PNG", "it has too few rows"))?;
            self.band.set_above(&self.above);
            unfilter(Level::new(), &mut self.band, self.channels);
            self.above.copy_from_slice(self.band.row(last));
        }
        self.rows_served += 1;
        Ok(self.band.row(self.rows_served - 1))
    }
}

fn failed(cause: io::Error) -> Error {
    match cause.kind() {
        io::ErrorKind::UnexpectedEof => Error::damaged("PNG", "its data ends early"),
        io::ErrorKind::InvalidData => Error::damaged_by("PNG", cause),
        _ => cause.into(),
    }
}
