//! Krita's files: a flattened picture, and each layer's pixels in tiles.

mod modes;
mod space;
mod tiles;
mod tree;

pub(super) use self::modes::blend;
use self::tree::Document;
use super::painting::{self, Painting, Tree};
use super::request::Request;
use super::zipped::Zipped;
use crate::picture::{Picture, Stored};
use vastmap_core::base::error::{At, Error, Result};

pub(super) const DOCUMENT: &str = "maindoc.xml";
const REMEDY: &str = "flatten that layer in Krita, or choose other layers";

pub(super) fn open(file: &mut Zipped, request: &Request<'_>) -> Result<Picture<'static>> {
    let name = file.name.clone();
    let document = Document::read(file, request).at(&name)?;
    if request.selection.is_whole()
        && !(request.is_data() && painting::have_looks(&document.layers))
        && let Some(picture) = file.merged(document.size, request.opening)?
    {
        return Ok(picture);
    }
    Picture::from_stored(
        composed(document, request).at(&name)?,
        name,
        request.opening,
    )
}

pub(super) fn tree(file: &mut Zipped, request: &Request<'_>) -> Result<Tree> {
    Document::read(file, request).map(|document| (document.size, document.layers))
}

pub(super) fn painting(file: &mut Zipped, request: &Request<'_>) -> Result<Painting> {
    let Document {
        size,
        layers,
        space,
        profile,
        ..
    } = Document::read(file, request)?;
    let space = space?;
    Ok(Painting {
        size,
        layers,
        model: space.model,
        depth: space.depth,
        profile,
        remedy: REMEDY,
    })
}

fn composed(mut document: Document, request: &Request<'_>) -> Result<Stored> {
    let space = document.space?;
    if request.selection.layers.is_empty() && !request.is_data() {
        document.layers.splice(..0, document.background);
    }
    let stack = painting::choose(
        &document.layers,
        request.selection,
        request.is_data(),
        REMEDY,
    )?;
    if stack.is_empty() && request.selection.is_whole() {
        let message =
            "it has no flattened picture and no visible layer; show one, or name it with --layer";
        return Err(Error::unsupported(message));
    }
    Ok(Stored {
        profile: document.profile,
        ..painting::compose(stack, document.size, space.model, space.depth)
    })
}
