//! Tiled's maps and worlds, drawn as its `tmxrasterizer` draws them without smoothing.

mod affine;
mod backdrop;
mod cells;
mod document;
mod figure;
mod files;
mod geometry;
mod json;
mod map;
mod object;
mod paint;
mod sheet;
mod stamp;
mod tile_layer;
mod tileset;
mod world;

use std::path::Path;

use self::figure::Drawing;
use self::files::Files;
use self::map::Reading;
use super::choice::Choice;
use super::request::{Request, Scene};
use crate::picture::{Held, Picture};
use vastmap_core::base::error::{At, Error, Result};

/// Tilesets and templates are among them, so that they are refused by name.
const EXTENSIONS: [&str; 8] = ["tmx", "tmj", "json", "world", "tsx", "tsj", "tx", "tj"];
/// That of a square of 524,288 px.
const LARGEST_AREA: i128 = 1 << 38;
const REASON: &str =
    "a Tiled map's cells and tilesets are held whole: choose fewer layers with --layer";

pub(super) fn recognises(path: &Path, start: &[u8]) -> bool {
    let extension = path.extension().unwrap_or_default();
    let is_named = |known: &&str| extension.eq_ignore_ascii_case(known);
    let is_xml_map = start.starts_with(b"<") && start.windows(5).any(|word| word == b"<map ");
    EXTENSIONS.iter().any(is_named) || is_xml_map
}

pub(super) fn open(path: &Path, request: &Request<'_>) -> Result<Scene> {
    let mut reading = Reading {
        files: Files::new(request),
        is_data: request.is_data(),
        choice: Choice::new(request.layers),
    };
    let drawing = read(path, &mut reading).at(path.display())?;
    let [left, top] = drawing.area.corner();
    let [x, y] = drawing.origin;
    let warnings = reading.files.warnings.iter();
    let picture = Picture {
        name: path.display().to_string(),
        size: drawing.area.size().map(|side| side as u32),
        channels: 4,
        warnings: warnings.cloned().collect(),
        held: Held {
            bytes: reading.files.bytes() + drawing.band_bytes(),
            reason: Some(REASON),
        },
        rows: drawing.into_rows(),
    };
    Ok(Scene {
        picture,
        origin: [x - left, y - top],
    })
}

fn read(path: &Path, reading: &mut Reading<'_>) -> Result<Drawing> {
    let root = reading.files.document(path)?;
    let drawing = match root.name() {
        "world" => world::read(&root, path, reading)?,
        "tileset" | "template" => {
            let message = format!(
                "this is a Tiled {}, not a map; name a map that uses it",
                root.name()
            );
            return Err(Error::unsupported(message));
        }
        _ => reading.map(root, path, None)?,
    };
    reading.choice.check()?;
    let [width, height] = drawing.area.size();
    if drawing.area.is_empty() {
        return Err(Error::corrupt("it has no area; resize it in Tiled"));
    }
    if i128::from(width) * i128::from(height) > LARGEST_AREA || width.max(height) > 1 << 30 {
        return Err(Error::limit(format!(
            "it spans {width}×{height} px, over the limit of 2³⁸ px in all and 2³⁰ a side; \
             look for a stray tile, offset or map far from the rest"
        )));
    }
    drawing.check_overdraw()?;
    Ok(drawing)
}
