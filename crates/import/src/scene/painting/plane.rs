//! One layer's or mask's pixels, decoded as the rows reach them.

use std::rc::Rc;

use crate::picture::Picture;
use crate::scene::area::Area;
use crate::scene::blend::{self, Color};
use vastmap_core::base::error::Result;
use vastmap_core::base::image::widen_to_rgba;

/// Fills the next row.
pub(crate) type NextRow = Box<dyn FnMut(&mut [Color]) -> Result<()>>;
type Open = Box<dyn Fn() -> Result<NextRow>>;

/// Makes a plane once its layer is known to be drawn, so that a fault in any other stops nothing.
#[derive(Clone)]
pub(crate) struct PlaneSource(Rc<dyn Fn() -> Result<Plane>>);

pub(crate) struct Plane {
    pub(crate) area: Area,
    /// What its decoder takes while it is open.
    decoder_bytes: u64,
    open: Open,
    reading: Option<Reading>,
}

struct Reading {
    next_row: NextRow,
    y: i64,
    pixels: Vec<Color>,
}

impl PlaneSource {
    pub(crate) fn new(open: impl Fn() -> Result<Plane> + 'static) -> Self {
        Self(Rc::new(open))
    }

    pub(crate) fn none() -> Self {
        Self::new(|| Ok(Plane::none()))
    }

    pub(super) fn open(&self) -> Result<Plane> {
        (self.0)()
    }
}

impl Plane {
    pub(crate) fn new(
        area: Area,
        decoder_bytes: u64,
        open: impl Fn() -> Result<NextRow> + 'static,
    ) -> Self {
        Self {
            area,
            decoder_bytes,
            open: Box::new(open),
            reading: None,
        }
    }

    pub(crate) fn none() -> Self {
        Self::new(Area::default(), 0, || Ok(Box::new(|_| Ok(()))))
    }

    /// The rows of a picture, which must be as wide as its plane.
    pub(crate) fn rows_of(mut picture: Picture<'static>) -> NextRow {
        let width = picture.size[0] as usize;
        let mut bytes = vec![0; width * 4];
        Box::new(move |colors| {
            picture.read(&mut bytes[..width * picture.channels])?;
            widen_to_rgba(&mut bytes, width, picture.channels);
            for (color, pixel) in colors.iter_mut().zip(bytes.as_chunks().0) {
                *color = blend::from_bytes(*pixel);
            }
            Ok(())
        })
    }

    pub(crate) fn bytes(&self) -> u64 {
        let row_bytes = self.area.size()[0] as u64 * size_of::<Color>() as u64;
        self.decoder_bytes.saturating_add(row_bytes)
    }

    /// The pixels of its columns, or none outside its rows. `y` must not go back.
    pub(crate) fn row(&mut self, y: i64) -> Result<&[Color]> {
        if self.area.is_empty() || !self.area.rows.contains(&y) {
            self.reading = None;
            return Ok(&[]);
        }
        let reading = match self.reading.take() {
            Some(reading) => reading,
            None => Reading {
                next_row: (self.open)()?,
                y: self.area.rows.start - 1,
                pixels: vec![[0.0; 4]; self.area.size()[0] as usize],
            },
        };
        let reading = self.reading.insert(reading);
        while reading.y < y {
            (reading.next_row)(&mut reading.pixels)?;
            reading.y += 1;
        }
        Ok(&reading.pixels)
    }
}
