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
pub mod islands;
mod kind;
mod krita;
mod ldtk;
mod level;
pub mod lifted;
mod mix;
mod open_raster;
mod painting;
mod psd;
mod request;
pub mod sweep;
mod tiled;
mod uvtt;
mod xml;
mod zipped;

use std::path::Path;

use self::choice::Choice;
pub use self::contents::{LayerKind, WorkingFile, WorkingLayer};
use self::kind::Kind;
pub use self::request::{Request, Scene, Selection};
use vastmap_core::base::error::{At, Result};

/// `None` if the file, which begins with `start`, is not a working file.
pub fn open(path: &Path, start: &[u8], request: &Request<'_>) -> Result<Option<Scene>> {
    let Some(mut kind) = Kind::of(path, start).at(path.display())? else {
        return Ok(None);
    };
    let picture = match &mut kind {
        Kind::Level => return level::open(path, request).map(Some),
        Kind::Photoshop => psd::open(path, request)?,
        Kind::Aseprite => aseprite::open(path, request)?,
        Kind::Krita(file) => krita::open(file, request)?,
        Kind::OpenRaster(file) => open_raster::open(file, request)?,
    };
    let painting = match &mut kind {
        Kind::Photoshop if request.selection.lifts() => Some(psd::painting(path)),
        Kind::Aseprite if request.selection.lifts() => Some(aseprite::painting(path, request)),
        Kind::Krita(file) if request.selection.lifts() => Some(krita::painting(file, request)),
        Kind::OpenRaster(file) if request.selection.lifts() => {
            Some(open_raster::painting(file, request))
        }
        _ => None,
    };
    let lifted = painting.map(|painting| painting?.lift(picture.name.clone(), request));
    Ok(Some(Scene {
        lifted: lifted.transpose().at(path.display())?,
        picture,
        origin: [0, 0],
        objects_left_out: 0,
        has_shapes: false,
    }))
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
    }))
}
