//! Tiled's maps and worlds, drawn as its `tmxrasterizer` draws them without smoothing.

mod cells;
mod collision;
mod geometry;
mod library;
mod map;
mod model;
mod object;
mod project;
mod properties;
mod tile_layer;
mod tileset;
mod world;
mod xml;

use std::path::Path;

use self::library::{Library, parse};
use self::model::Document;
use self::project::Classes;
use super::level::Reading;
use super::level::figure::Drawing;
use vastmap_core::base::error::{Error, Result};

/// `text` is that of `file`.
pub(super) fn read(text: String, file: &Path, reading: &mut Reading<'_>) -> Result<Drawing> {
    let (document, _) = parse(text, &reading.files)?;
    let mut library = Library::default();
    library.plays = reading.props.plays;
    if reading.lifts {
        library.classes = Classes::around(file, &mut reading.files)?;
    }
    let kind = match document {
        Document::Map(map) => return map::read(*map, file, None, &mut library, reading),
        Document::World(world) => return world::read(&world, file, &mut library, reading),
        Document::Tileset(_) => "tileset",
        Document::Template(_) => "template",
    };
    Err(Error::unsupported(format!(
        "this is a Tiled {kind}, not a map; name a map that uses it"
    )))
}

fn not_a(kind: &str) -> Error {
    Error::unsupported(format!(
        "this is not a Tiled {kind}; name one that Tiled saved"
    ))
}
