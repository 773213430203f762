//! Any picture file, as upright sRGB rows: for the slicer, for sprites and for atlas pages alike.

pub mod ahead;
pub mod animation;
mod code_points;
mod color;
mod indices;
mod jpeg;
mod opening;
mod png;
mod reader;
mod recognise;
mod rows;
mod section;
mod stored;
mod tiff;
mod upright;
mod whole;

use std::path::Path;

use image::metadata::Orientation;

pub use self::recognise::{FORMATS, may_be_picture};
pub use self::rows::from_bands;
pub use self::rows::{Held, Rows};

pub(crate) use self::color::is_srgb_profile;
pub use self::opening::Opening;
pub use self::reader::Reader;
pub(crate) use self::stored::Stored;
pub use self::tiff::Lzw;
pub use self::{opening::Treatment, section::Section, stored::Depth, stored::Model};

use vastmap_core::base::error::{At, Error, Result, contain};

/// A picture whose header has been read. Its pixels come row by row, from the top.
pub struct Picture<'a> {
    /// What messages call it.
    pub name: String,
    pub size: [u32; 2],
    /// 3 for RGB, 4 for RGBA.
    pub channels: usize,
    pub warnings: Vec<String>,
    pub held: Held,
    pub rows: Rows<'a>,
}

impl Picture<'static> {
    pub fn open(path: &Path) -> Result<Self> {
        Self::open_with(path, Opening::PLAIN)
    }

    pub fn open_with(path: &Path, opening: Opening) -> Result<Self> {
        let name = path.display().to_string();
        // Opening a pipe could wait for ever.
        if !std::fs::metadata(path).at(&name)?.is_file() {
            let message = "this is not a regular file; save the picture to one";
            return Err(Error::unsupported(message)).at(name);
        }
        Self::from_file(Reader::open(path).at(&name)?, name, opening)
    }

    pub fn in_memory(bytes: Vec<u8>, name: String, opening: Opening) -> Result<Self> {
        Self::from_file(Reader::in_memory(bytes), name, opening)
    }

    pub(crate) fn from_file(file: Reader, name: String, opening: Opening) -> Result<Self> {
        let stored = contain("the decoder", || recognise::open(file, &name, opening));
        Self::from_stored(stored.at(&name)?, name, opening)
    }

    pub(crate) fn from_stored(mut stored: Stored, name: String, opening: Opening) -> Result<Self> {
        opening.treatment.apply(&mut stored).at(&name)?;
        let transform = color::transform_for(&mut stored);
        let channels = stored.model.channels();
        let mut rows = color::to_srgb(stored.model, stored.depth, transform, stored.rows);
        let mut size = stored.size;
        let mut held = stored.held;
        if let Some(orientation) = stored.orientation
            && orientation != Orientation::NoTransforms
        {
            let reason = "a picture that is not stored upright is decoded whole: save it upright";
            held = held.and(Held::whole(size, channels, reason));
            (size, rows) = upright::turn(size, channels, orientation, rows);
        }
        let warnings = stored.warnings.iter().map(|text| format!("{name}: {text}"));
        let place = name.clone();
        Ok(Self {
            warnings: warnings.collect(),
            name,
            size,
            channels,
            held,
            rows: Box::new(move |pixels| contain("the decoder", || rows(pixels)).at(&place)),
        })
    }
}

impl Picture<'_> {
    /// Fills a whole number of rows, going on from where the last call ended.
    pub fn read(&mut self, rows: &mut [u8]) -> Result<()> {
        (self.rows)(rows)
    }

    /// Reads all of a picture that is small enough for one texture, and adds its warnings to `warnings`.
    pub fn into_image(mut self, warnings: &mut Vec<String>) -> Result<vastmap_core::Image> {
        use vastmap_core::base::image::{Image, widen_to_rgba};
        use vastmap_core::codec::Expect;
        const ROWS_AT_ONCE: usize = 16;
        const MOST_HELD: u64 = 4 << 30;

        Expect::AtMost(Image::MAX_SIDE)
            .check(self.size)
            .at(&self.name)?;
        if self.held.bytes > MOST_HELD {
            let message = "decoding it takes over 4 GiB; save it as an 8-bit PNG";
            return Err(Error::limit(message)).at(&self.name);
        }
        let [width, height] = self.size;
        let mut image = Image::new(width, height);
        let channels = self.channels;
        for band in image
            .pixels_mut()
            .chunks_mut(ROWS_AT_ONCE * width as usize * 4)
        {
            let count = band.len() / 4;
            self.read(&mut band[..count * channels])?;
            widen_to_rgba(band, count, channels);
        }
        warnings.append(&mut self.warnings);
        Ok(image)
    }
}
