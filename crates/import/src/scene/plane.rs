//! One layer's or mask's pixels, decoded as the rows reach them.

use super::area::Area;
use super::blend::Color;
use vastmap_core::base::error::Result;

/// Fills the next row.
pub(super) type NextRow = Box<dyn FnMut(&mut [Color]) -> Result<()>>;
type Open = Box<dyn Fn() -> Result<NextRow>>;

pub(super) struct Plane {
    pub(super) area: Area,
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

impl Plane {
    pub(super) fn new(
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

    pub(super) fn none() -> Self {
        Self::new(Area::default(), 0, || Ok(Box::new(|_| Ok(()))))
    }

    pub(super) fn bytes(&self) -> u64 {
        let row_bytes = self.area.size()[0] as u64 * size_of::<Color>() as u64;
        self.decoder_bytes.saturating_add(row_bytes)
    }

    /// The pixels of its columns, or none outside its rows. `y` must not go back.
    pub(super) fn row(&mut self, y: i64) -> Result<&[Color]> {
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
