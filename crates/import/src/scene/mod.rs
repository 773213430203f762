//! Editors' working files as rows.
//!
//! A *painting* (Photoshop, Krita, OpenRaster, Aseprite) is a tree of layers that is composed a row at a time. A *level* (Tiled,
//! LDtk, Universal VTT) is read into a typed model, and becomes figures that are drawn a band at a time. Either holds only the
//! pictures that the current rows touch.

mod area;
pub(crate) mod aseprite;
mod blend;
mod choice;
mod contents;
mod kind;
mod krita;
mod ldtk;
pub mod level;
mod mix;
mod open_raster;
mod painting;
mod psd;
mod request;
mod sweep;
mod tiled;
mod uvtt;
mod xml;
mod zipped;

use std::path::Path;

use self::choice::Choice;
pub use self::contents::{LayerKind, WorkingFile, WorkingLayer};
use self::kind::Kind;
pub use self::request::{Request, Scene};
use vastmap_core::base::error::{At, Result};

/// `None` if the file, which begins with `start`, is not a working file.
pub fn open(path: &Path, start: &[u8], request: &Request<'_>) -> Result<Option<Scene>> {
    let picture = match Kind::of(path, start).at(path.display())? {
        None => return Ok(None),
        Some(Kind::Level) => return level::open(path, request).map(Some),
        Some(Kind::Photoshop) => psd::open(path, request)?,
        Some(Kind::Aseprite) => aseprite::open(path, request)?,
        Some(Kind::Krita(mut file)) => krita::open(&mut file, request)?,
        Some(Kind::OpenRaster(mut file)) => open_raster::open(&mut file, request)?,
    };
    Ok(Some(Scene::from(picture)))
}

/// Lists what a working file holds, also where some of it cannot be drawn. `None` if it is none.
pub fn survey(path: &Path, start: &[u8], request: &Request<'_>) -> Result<Option<WorkingFile>> {
    let (format, tree) = match Kind::of(path, start).at(path.display())? {
        None => return Ok(None),
        Some(Kind::Level) => return level::survey(path, request).map(Some),
        Some(Kind::Photoshop) => ("Photoshop", psd::tree(path)),
        Some(Kind::Aseprite) => ("Aseprite", aseprite::tree(path, request)),
        Some(Kind::Krita(mut file)) => ("Krita", krita::tree(&mut file, request)),
        Some(Kind::OpenRaster(mut file)) => ("OpenRaster", open_raster::tree(&mut file, request)),
    };
    let (size, layers) = tree.at(path.display())?;
    let mut choice = Choice::survey();
    let root = choice.root();
    painting::list(&layers, &root, &mut choice);
    Ok(Some(WorkingFile {
        format,
        size,
        layers: choice.into_layers(),
        warnings: Vec::new(),
        objects: Vec::new(),
    }))
}
