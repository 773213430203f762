//! Tells which editor's file it is.

use std::path::Path;

use super::zipped::Zipped;
use super::{aseprite, krita, level, open_raster};
use vastmap_core::base::error::{Error, Result};

pub(super) enum Kind {
    Photoshop,
    Aseprite,
    Krita(Zipped),
    OpenRaster(Zipped),
    /// A text, which says whose it is once it is parsed.
    Level,
}

impl Kind {
    /// `None` if the file, which begins with `start`, is not a working file.
    pub(super) fn of(path: &Path, start: &[u8]) -> Result<Option<Self>> {
        Ok(Some(if start.starts_with(b"8BPS") {
            Self::Photoshop
        } else if aseprite::recognises(start) {
            Self::Aseprite
        } else if start.starts_with(b"PK\x03\x04") {
            Self::of_archive(Zipped::open(path)?)?
        } else if path.is_file() && level::recognises(path, start) {
            Self::Level
        } else {
            return Ok(None);
        }))
    }

    fn of_archive(file: Zipped) -> Result<Self> {
        if file.has(open_raster::STACK) {
            Ok(Self::OpenRaster(file))
        } else if file.has(krita::DOCUMENT) {
            Ok(Self::Krita(file))
        } else {
            Err(Error::unsupported(
                "this is a ZIP archive, but not a Krita or OpenRaster file; unpack it and name a picture",
            ))
        }
    }
}
