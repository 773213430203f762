//! Draws a list of figures, one band of rows at a time.

use std::ops::Range;

use super::paint::Pixel;
use crate::picture::Rows;
use crate::scene::area::{Area, indices, overlap};
use crate::scene::sweep::Sweep;
use vastmap_core::base::error::{Error, Result};
use vastmap_core::base::image::Image;

const BAND_ROWS: i64 = 16;
/// Drawing may touch each pixel this often, and take a few seconds in any case.
const MOST_OVERDRAW: u128 = 1000;
const FREE_PIXELS: u128 = 1 << 32;

/// A line of tiles, an object or an image layer.
pub(crate) struct Figure {
    pub(crate) rows: Range<i64>,
    /// It draws in no others.
    pub(crate) columns: Range<i64>,
    /// How many pictures it lays, and the pixels of them all.
    pub(crate) pictures: u64,
    pub(crate) pixels: u64,
    /// What it holds while it is drawn, besides any sheets.
    pub(crate) bytes: u64,
    pub(crate) draw: Draw,
}

pub(crate) type Draw = Box<dyn FnMut(&mut Band) -> Result<()>>;

/// Some whole rows of the canvas.
pub(crate) struct Band {
    pub(crate) area: Area,
    pixels: Vec<Pixel>,
    stride: usize,
    /// For a figure's own use.
    pub(crate) scratch: Vec<Pixel>,
}

#[derive(Default)]
pub(crate) struct Drawing {
    pub(crate) area: Area,
    /// Where the editor's (0, 0) lies.
    pub(crate) origin: [i64; 2],
    /// From the bottom up.
    pub(crate) figures: Vec<Figure>,
}

impl Figure {
    /// One picture over `area`.
    pub(crate) fn new(area: &Area, draw: impl FnMut(&mut Band) -> Result<()> + 'static) -> Self {
        Self {
            rows: area.rows.clone(),
            columns: area.columns.clone(),
            pictures: 1,
            pixels: area.pixels(),
            bytes: 0,
            draw: Box::new(draw),
        }
    }
}

impl Band {
    /// A transparent one of any area.
    pub(crate) fn over(area: Area) -> Self {
        Self {
            pixels: vec![[0; 4]; area.pixels() as usize],
            stride: area.size()[0] as usize,
            scratch: Vec::new(),
            area,
        }
    }

    /// For one that was made [over](Self::over) its area.
    pub(crate) fn into_image(self) -> Result<Image> {
        let [width, height] = self.area.size().map(|side| side as u32);
        Image::from_pixels(width, height, self.pixels.into_flattened())
    }

    #[inline(always)]
    pub(crate) fn row(&mut self, y: i64, columns: &Range<i64>) -> &mut [Pixel] {
        let start = (y - self.area.rows.start) as usize * self.stride;
        &mut self.pixels[start..][indices(columns, self.area.columns.start)]
    }
}

impl Drawing {
    pub(crate) fn band_bytes(&self) -> u64 {
        (self.area.size()[0] * (BAND_ROWS + 1)) as u64 * 4
    }

    /// The bands that some rows touch, by their numbers.
    pub(crate) fn bands_of(&self, rows: Range<i64>) -> Range<i64> {
        let rows = indices(&overlap(&rows, &self.area.rows), self.area.rows.start);
        rows.start as i64 / BAND_ROWS..(rows.end as i64 + BAND_ROWS - 1) / BAND_ROWS
    }

    pub(crate) fn check_overdraw(&self) -> Result<()> {
        let canvas = u128::from(self.area.pixels());
        let each = self
            .figures
            .iter()
            .map(|figure| (canvas * u128::from(figure.pictures)).min(figure.pixels.into()));
        if each.sum::<u128>() > (canvas * MOST_OVERDRAW).max(FREE_PIXELS) {
            let message = format!(
                "its tiles lie over {MOST_OVERDRAW} deep; check the tile sizes of the map and its tilesets"
            );
            return Err(Error::limit(message));
        }
        Ok(())
    }

    pub(crate) fn into_rows(self) -> Rows<'static> {
        let area = self.area;
        let mut figures = Sweep::new(
            self.figures
                .into_iter()
                .map(|figure| (figure.rows, figure.draw)),
        );
        let [width, _] = area.size();
        let mut y = area.rows.start;
        let mut band = Band {
            area: Area::new(area.corner(), [width, 0]),
            pixels: Vec::new(),
            // A power of two would put all of a tile's rows in one set of the processor's cache.
            stride: width as usize + 16,
            scratch: Vec::new(),
        };
        Box::new(move |bytes| {
            for row in bytes.as_chunks_mut().0.chunks_mut(width as usize) {
                if y == band.area.rows.end {
                    band.area.rows = overlap(&area.rows, &(y..y + BAND_ROWS));
                    band.pixels.clear();
                    band.pixels.resize(band.stride * BAND_ROWS as usize, [0; 4]);
                    for draw in figures.at(band.area.rows.clone()) {
                        draw(&mut band)?;
                    }
                }
                row.copy_from_slice(band.row(y, &area.columns));
                y += 1;
            }
            Ok(())
        })
    }
}
