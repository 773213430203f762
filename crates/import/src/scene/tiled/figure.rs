//! Draws a list of figures, one band of rows at a time.

use std::collections::BTreeMap;
use std::ops::Range;

use super::paint::Pixel;
use crate::picture::Rows;
use crate::scene::area::{Area, indices, overlap};
use vastmap_core::base::error::{Error, Result};

const BAND_ROWS: i64 = 16;
/// Drawing may touch each pixel this often, and take a few seconds in any case.
const MOST_OVERDRAW: u128 = 1000;
const FREE_PIXELS: u128 = 1 << 32;

/// A line of tiles, an object or an image layer.
pub(super) struct Figure {
    pub(super) rows: Range<i64>,
    /// How many pictures it lays, and the pixels of them all.
    pub(super) pictures: u64,
    pub(super) pixels: u64,
    pub(super) draw: Draw,
}

pub(super) type Draw = Box<dyn FnMut(&mut Band) -> Result<()>>;

/// Some whole rows of the canvas.
pub(super) struct Band {
    pub(super) area: Area,
    pixels: Vec<Pixel>,
    stride: usize,
    /// For a figure's own use.
    pub(super) scratch: Vec<Pixel>,
}

#[derive(Default)]
pub(super) struct Drawing {
    pub(super) area: Area,
    /// Where Tiled's (0, 0) lies.
    pub(super) origin: [i64; 2],
    /// From the bottom up.
    pub(super) figures: Vec<Figure>,
}

struct Sweep {
    area: Area,
    band: Band,
    /// With their places in the order of drawing. The last of those that wait is the first to begin.
    waiting: Vec<(usize, Figure)>,
    begun: BTreeMap<usize, Figure>,
}

impl Band {
    #[inline(always)]
    pub(super) fn row(&mut self, y: i64, columns: &Range<i64>) -> &mut [Pixel] {
        let start = (y - self.area.rows.start) as usize * self.stride;
        &mut self.pixels[start..][indices(columns, self.area.columns.start)]
    }
}

impl Drawing {
    pub(super) fn band_bytes(&self) -> u64 {
        (self.area.size()[0] * (BAND_ROWS + 1)) as u64 * 4
    }

    pub(super) fn check_overdraw(&self) -> Result<()> {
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

    pub(super) fn into_rows(self) -> Rows<'static> {
        let mut waiting: Vec<_> = self.figures.into_iter().enumerate().collect();
        waiting.sort_unstable_by_key(|(_, figure)| -figure.rows.start);
        let [width, _] = self.area.size();
        let mut y = self.area.rows.start;
        let mut sweep = Sweep {
            band: Band {
                area: Area::new(self.area.corner(), [width, 0]),
                pixels: Vec::new(),
                // A power of two would put all of a tile's rows in one set of the processor's cache.
                stride: width as usize + 16,
                scratch: Vec::new(),
            },
            area: self.area,
            waiting,
            begun: BTreeMap::new(),
        };
        Box::new(move |bytes| {
            for row in bytes.as_chunks_mut().0.chunks_mut(width as usize) {
                if y == sweep.band.area.rows.end {
                    sweep.draw_from(y)?;
                }
                row.copy_from_slice(sweep.band.row(y, &sweep.area.columns));
                y += 1;
            }
            Ok(())
        })
    }
}

impl Sweep {
    fn draw_from(&mut self, top: i64) -> Result<()> {
        let bottom = top + BAND_ROWS;
        self.band.area.rows = overlap(&self.area.rows, &(top..bottom));
        self.band.pixels.clear();
        self.band
            .pixels
            .resize(self.band.stride * BAND_ROWS as usize, [0; 4]);
        while let Some((place, figure)) = self
            .waiting
            .pop_if(|(_, figure)| figure.rows.start < bottom)
        {
            self.begun.insert(place, figure);
        }
        self.begun.retain(|_, figure| figure.rows.end > top);
        self.begun
            .values_mut()
            .try_for_each(|figure| (figure.draw)(&mut self.band))
    }
}
