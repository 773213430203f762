//! Photoshop's PSD and PSB.

mod alpha;
mod channel;
mod cursor;
mod descriptor;
mod document;
mod effects;
mod flattened;
mod names;
mod record;
mod tree;

use std::path::Path;

use self::document::{Document, Mode};
use super::painting::{self, Painting, Tree};
use super::request::{Request, Selection};
use crate::picture::{Model, Picture, Reader, Section, Stored, Treatment};
use vastmap_core::base::error::{At, Error, ErrorKind, Result};

const RASTERISE: &str = "merge it into a plain layer, or choose other layers";
const FLATTEN: &str = "name the data's layers with --layer, or flatten the picture";
const SAVE_FLATTENED: &str =
    "the file has no flattened picture, so save it with \"Maximize Compatibility\" on";

pub(super) fn open(path: &Path, request: &Request<'_>) -> Result<Picture<'static>> {
    let stored = read(path, request).at(path.display())?;
    Picture::from_stored(stored, path.display().to_string(), request.opening)
}

pub(super) fn tree(path: &Path) -> Result<Tree> {
    let document = Document::read(Section::whole(Reader::open(path)?))?;
    Ok((document.size, tree::read(&document)?))
}

pub(super) fn painting(path: &Path) -> Result<Painting> {
    let document = Document::read(Section::whole(Reader::open(path)?))?;
    Ok(Painting {
        size: document.size,
        model: layer_model(&document)?,
        layers: tree::read(&document)?,
        depth: document.depth,
        profile: document.resources.profile,
        remedy: RASTERISE,
    })
}

fn read(path: &Path, request: &Request<'_>) -> Result<Stored> {
    let document = Document::read(Section::whole(Reader::open(path)?))?;
    let compose = |remedy| composed(&document, request, remedy);
    let stored = if !request.selection.is_whole() {
        compose(RASTERISE)?
    } else if request.is_data() && painting::have_looks(&tree::read(&document)?) {
        compose(FLATTEN)?
    } else if document.layers.count > 0 && document.resources.lacks_flattened {
        compose(SAVE_FLATTENED)?
    } else if document.layers.count > 0 && flattened::is_blank(&document)? {
        // A tool that writes only the layers leaves such a picture, and may keep the version that says it is real.
        match compose(SAVE_FLATTENED) {
            Err(error)
                if error.kind() == ErrorKind::Unsupported && document.resources.has_version =>
            {
                flat(&document, request)?
            }
            composed => composed?,
        }
    } else {
        flat(&document, request)?
    };
    Ok(Stored {
        profile: document.resources.profile,
        ..stored
    })
}

fn flat(document: &Document, request: &Request<'_>) -> Result<Stored> {
    if document.mode == Mode::Indexed {
        return flattened::indexed(document, request.opening.treatment == Treatment::Indices);
    }
    let as_shown = || {
        let stack =
            painting::choose(&tree::read(document).ok()?, Selection::default(), false, "").ok()?;
        let model = layer_model(document).ok().filter(|_| !stack.is_empty())?;
        Some(painting::compose(
            stack,
            document.size,
            model,
            document.depth,
        ))
        .filter(|stored| stored.held.bytes <= request.max_memory)
    };
    flattened::open(document, alpha::reading(document, as_shown)?)
}

fn layer_model(document: &Document) -> Result<Model> {
    match document.mode {
        Mode::Grey => Ok(Model::GreyAlpha),
        Mode::Rgb => Ok(Model::Rgba),
        Mode::Cmyk | Mode::Indexed => Err(Error::unsupported(
            "the layers of a CMYK or indexed file are not read; name no layers, or under Image > Mode, choose RGB Color",
        )),
    }
}

fn composed(document: &Document, request: &Request<'_>, remedy: &str) -> Result<Stored> {
    let model = layer_model(document)?;
    let stack = painting::choose(
        &tree::read(document)?,
        request.selection,
        request.is_data(),
        remedy,
    )?;
    if stack.is_empty() && request.selection.is_whole() {
        return Err(Error::unsupported(
            "no layer is visible; show one, or name it with --layer",
        ));
    }
    Ok(painting::compose(
        stack,
        document.size,
        model,
        document.depth,
    ))
}
