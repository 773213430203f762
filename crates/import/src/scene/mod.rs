//! Editors' working files as rows: Tiled's maps and worlds, Photoshop, Krita and OpenRaster.

mod area;
mod blend;
mod choice;
mod krita;
mod layers;
mod open_raster;
mod plane;
mod psd;
mod request;
mod stack;
mod tiled;
mod xml;
mod zipped;

use std::path::Path;

pub use self::request::{Request, Scene};
use self::zipped::Zipped;
use vastmap_core::base::error::{At, Error, Result};

/// `None` if the file, which begins with `start`, is not a working file.
pub fn open(path: &Path, start: &[u8], request: &Request<'_>) -> Result<Option<Scene>> {
    let picture = if start.starts_with(b"8BPS") {
        psd::open(path, request)?
    } else if start.starts_with(b"PK\x03\x04") {
        let mut file = Zipped::open(path).at(path.display())?;
        if file.has(open_raster::STACK) {
            open_raster::open(&mut file, request)?
        } else if file.has(krita::DOCUMENT) {
            krita::open(&mut file, request)?
        } else {
            let message = "this is a ZIP archive, but not a Krita or OpenRaster file; unpack it and name a picture";
            return Err(Error::unsupported(message)).at(path.display());
        }
    } else if path.is_file() && tiled::recognises(path, start) {
        return tiled::open(path, request).map(Some);
    } else {
        return Ok(None);
    };
    Ok(Some(Scene::from(picture)))
}
