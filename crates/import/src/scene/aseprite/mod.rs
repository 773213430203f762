//! Aseprite's files: one frame as a picture, or all of them as a sprite.
//!
//! The file is held whole, and its cels are inflated a row at a time.

mod cels;
mod document;
mod sprite;
mod tree;

use std::io::Read;
use std::path::Path;

use self::document::Document;
pub(crate) use self::sprite::animation;
use super::painting::{self, Painting, Tree};
use super::request::{Request, Selection};
use crate::picture::{Depth, Held, Model, Opening, Picture, Reader, Stored, Treatment};
use vastmap_core::base::error::{At, Error, Result};

const LARGEST_FILE: u64 = 1 << 30;
const REMEDY: &str = "flatten that layer in Aseprite, or choose other layers";

/// Whether a file that begins with `start` is one.
pub(crate) fn recognises(start: &[u8]) -> bool {
    matches!(
        start,
        [_, _, _, _, 0xE0, 0xA5, _, _, _, _, _, _, 8 | 16 | 32, 0, ..]
    )
}

/// Its first frame, with the layers that are asked for.
pub(super) fn open(path: &Path, request: &Request<'_>) -> Result<Picture<'static>> {
    let document = read_file(path, request).at(path.display())?;
    let stored = frame(&document, 0, request.selection, request.opening).at(path.display())?;
    Picture::from_stored(stored, path.display().to_string(), request.opening)
}

/// Its first frame, wherever a picture is expected.
pub(crate) fn first_frame(file: Reader, opening: Opening) -> Result<Stored> {
    frame(&read(file, LARGEST_FILE)?, 0, Selection::default(), opening)
}

pub(super) fn tree(path: &Path, request: &Request<'_>) -> Result<Tree> {
    let document = read_file(path, request)?;
    Ok((document.size, tree::of_frame(&document, 0, false)))
}

pub(super) fn painting(path: &Path, request: &Request<'_>) -> Result<Painting> {
    let document = read_file(path, request)?;
    let layers = tree::of_frame(&document, 0, false);
    Ok(Painting {
        size: document.size,
        layers,
        model: Model::Rgba,
        depth: Depth::Eight,
        profile: document.profile,
        remedy: REMEDY,
    })
}

fn read_file(path: &Path, request: &Request<'_>) -> Result<Document> {
    // Its cels are copied out of it.
    read(
        Reader::open(path)?,
        LARGEST_FILE.min(request.max_memory / 2),
    )
}

fn read(mut file: Reader, most: u64) -> Result<Document> {
    if file.length > most {
        return Err(Error::limit(
            "an Aseprite file is held whole, and this one is over 1 GiB or half of --max-memory; export it as a PNG",
        ));
    }
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Document::parse(&bytes)
}

fn frame(
    document: &Document,
    number: usize,
    wanted: Selection<'_>,
    opening: Opening,
) -> Result<Stored> {
    let is_indices = opening.treatment == Treatment::Indices && document.is_indexed();
    let is_data = matches!(
        opening.treatment,
        Treatment::Data | Treatment::Indices | Treatment::Solid
    );
    let stack = painting::choose(
        &tree::of_frame(document, number, is_indices),
        wanted,
        is_data,
        REMEDY,
    )?;
    let stored = painting::compose(stack, document.size, Model::Rgba, Depth::Eight);
    Ok(Stored {
        profile: document.profile.clone(),
        held: stored.held.and(Held {
            bytes: document.bytes,
            reason: None,
        }),
        is_indices,
        ..stored
    })
}
