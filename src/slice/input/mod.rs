//! Every kind of input, as upright sRGB rows.

mod color;
mod jpeg;
mod mosaic;
mod picture;
mod png;
mod reader;
mod tiff;
mod whole;

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;

use crate::base::error::{At, Error, ErrorKind, Result};
use crate::base::image::Region;
use crate::base::location::{url_of, without_password};
use crate::base::text;
use crate::map::Map;

const MOSAIC_HINT: &str =
    "name a picture, or a mosaic's files with a pattern like 'parts/map_{x}_{y}.png'";

/// Fills a whole number of rows, going on from where the last call ended.
type Rows<'a> = Box<dyn FnMut(&mut [u8]) -> Result<()> + 'a>;

pub(super) struct Input<'a> {
    pub(super) name: String,
    pub(super) size: [u32; 2],
    /// 3 for RGB, 4 for RGBA.
    pub(super) channels: usize,
    pub(super) warnings: Rc<RefCell<Vec<String>>>,
    held: Held,
    rows: Rows<'a>,
}

/// What an input keeps in memory while it is read. Nothing of it is allocated before the first row is asked for.
#[derive(Clone, Copy, Default)]
struct Held {
    bytes: u64,
    /// Why it cannot be streamed, and what can.
    reason: Option<&'static str>,
}

impl Held {
    fn whole([width, height]: [u32; 2], bytes_per_pixel: usize, reason: &'static str) -> Self {
        Self {
            bytes: (u64::from(width) * u64::from(height)).saturating_mul(bytes_per_pixel as u64),
            reason: Some(reason),
        }
    }

    fn and(self, other: Self) -> Self {
        Self {
            bytes: self.bytes.saturating_add(other.bytes),
            reason: self.reason.or(other.reason),
        }
    }
}

impl<'a> Input<'a> {
    pub(super) fn open(path: &Path, max_memory: u64) -> Result<Self> {
        if mosaic::is_pattern(path) && !path.exists() {
            return mosaic::open(path, max_memory);
        }
        if path.to_string_lossy().contains(['*', '{']) && url_of(path).is_none() && !path.exists() {
            return Err(Error::new(
                ErrorKind::NotFound,
                format!("there is no such file; {MOSAIC_HINT}"),
            ))
            .at(path.display());
        }
        let picture = if url_of(path).is_some() || path.is_dir() {
            None
        } else {
            picture::open(path)?
        };
        if let Some(picture) = picture {
            return Ok(picture);
        }
        match Map::open(path) {
            Err(error) if error.kind() == ErrorKind::NotFound && path.is_dir() => Err(Error::new(
                ErrorKind::NotFound,
                format!("this folder is not a map; {MOSAIC_HINT}"),
            ))
            .at(path.display()),
            map => Ok(Self::of_map(
                &map?,
                without_password(&path.to_string_lossy()).into_owned(),
            )),
        }
    }

    pub(super) fn of_map(map: &Map, name: String) -> Self {
        let size = map.pyramid().size();
        let mut bands = map.bands(0, Region::new(0, 0, size[0], size[1]));
        let rows =
            from_bands(move || Ok(bands.next().transpose()?.unwrap_or_default().into_pixels()));
        let held = Held {
            bytes: u64::from(size[0]) * u64::from(map.pyramid().step()) * 4,
            reason: None,
        };
        Self {
            name,
            size,
            channels: 4,
            warnings: Rc::default(),
            held,
            rows,
        }
    }

    pub(super) fn of_rows(
        size: [u32; 2],
        mut fill: impl FnMut(u32, &mut [u8]) -> Result<()> + 'a,
    ) -> Self {
        let mut next_row = 0;
        let rows = Box::new(move |pixels: &mut [u8]| {
            let first_row = next_row;
            next_row += (pixels.len() / 4 / size[0] as usize) as u32;
            fill(first_row, pixels)
        });
        Self {
            name: "the rows".into(),
            size,
            channels: 4,
            warnings: Rc::default(),
            held: Held::default(),
            rows,
        }
    }

    pub(super) fn read(&mut self, rows: &mut [u8]) -> Result<()> {
        (self.rows)(rows)
    }

    /// Refuses an input that, with `besides` more bytes, does not fit.
    pub(super) fn check_memory(&self, besides: u64, limit: u64) -> Result<()> {
        let needed = self.held.bytes.saturating_add(besides);
        if needed <= limit {
            return Ok(());
        }
        let ([width, height], needed, limit) = (self.size, text::bytes(needed), text::bytes(limit));
        let advice = self.held.reason.filter(|_| self.held.bytes > besides);
        let advice =
            advice.unwrap_or("a few rows of tiles are held at once: use a smaller --tile-size");
        Err(Error::limit(format!(
            "slicing {width}×{height} px needs {needed}, over the limit of {limit}; {advice}, or raise --max-memory"
        )))
        .at(&self.name)
    }
}

/// Serves rows out of larger pieces, each of which is made when the last is used up.
fn from_bands<'a>(mut next: impl FnMut() -> Result<Vec<u8>> + 'a) -> Rows<'a> {
    let (mut band, mut used) = (Vec::new(), 0);
    Box::new(move |mut rows| {
        while !rows.is_empty() {
            if used == band.len() {
                band = Vec::new();
                (band, used) = (next()?, 0);
            }
            let length = rows.len().min(band.len() - used);
            let Some(part) = rows.split_off_mut(..length).filter(|_| length > 0) else {
                return Err(Error::damaged("picture", "it has too few rows"));
            };
            part.copy_from_slice(&band[used..][..length]);
            used += length;
        }
        Ok(())
    })
}
