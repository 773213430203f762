//! Photoshop's PSD and PSB.

mod channel;
mod cursor;
mod document;
mod flattened;
mod obstacles;
mod record;
mod tree;

use std::path::Path;

use self::document::{Document, Mode};
use super::request::Request;
use super::{layers, stack};
use crate::picture::{Model, Picture, Reader, Section, Stored};
use vastmap_core::base::error::{At, Error, Result};

const RASTERISE: &str = "merge it into a plain layer, or choose other layers";
const FLATTEN: &str = "name the data's layers with --layer, or flatten the picture";
const SAVE_FLATTENED: &str =
    "the file has no flattened picture, so save it with \"Maximize Compatibility\" on";

pub(super) fn open(path: &Path, request: &Request<'_>) -> Result<Picture<'static>> {
    let stored = read(path, request).at(path.display())?;
    Picture::from_stored(stored, path.display().to_string(), request.opening)
}

fn read(path: &Path, request: &Request<'_>) -> Result<Stored> {
    let document = Document::read(Section::whole(Reader::open(path)?))?;
    let stored = if !request.layers.is_empty() {
        composed(&document, request, RASTERISE)?
    } else if request.is_data() && layers::have_looks(&tree::read(&document)?) {
        composed(&document, request, FLATTEN)?
    } else if document.layers.count > 0 && flattened::is_blank(&document)? {
        composed(&document, request, SAVE_FLATTENED)?
    } else {
        flattened::open(&document)?
    };
    Ok(Stored {
        profile: document.resources.profile,
        ..stored
    })
}

fn composed(document: &Document, request: &Request<'_>, remedy: &str) -> Result<Stored> {
    let model = match document.mode {
        Mode::Grey => Model::GreyAlpha,
        Mode::Rgb => Model::Rgba,
        Mode::Cmyk | Mode::Indexed => {
            let message = "the layers of a CMYK or indexed file are not read; under Image > Mode, choose RGB Color";
            return Err(Error::unsupported(message));
        }
    };
    let drawn = layers::choose(tree::read(document)?, request, remedy)?;
    if drawn.is_empty() && request.layers.is_empty() {
        let message = "no layer is visible; show one, or name it with --layer";
        return Err(Error::unsupported(message));
    }
    Ok(stack::compose(drawn, document.size, model, document.depth))
}
