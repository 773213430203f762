//! The tilesets and templates that maps refer to. Each file is read once.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::model::{Document, Object, Tileset};
use super::project::Classes;
use super::{not_a, xml};
use crate::scene::level::files::Files;
use crate::scene::level::json::{self, Subject};
use crate::scene::xml::Node;
use vastmap_core::base::error::Result;

#[derive(Default)]
pub(super) struct Library {
    tilesets: FxHashMap<PathBuf, Rc<Tileset>>,
    templates: FxHashMap<PathBuf, Rc<Template>>,
    pub(super) classes: Classes,
    /// Whether a tile needs all its frames.
    pub(super) plays: bool,
}

pub(super) struct Template {
    pub(super) tileset: Option<Rc<Tileset>>,
    pub(super) object: Object,
}

/// XML or JSON. It returns what the model takes, too.
pub(super) fn parse(text: String, files: &Files<'_>) -> Result<(Document, u64)> {
    let room = files.room();
    if text.trim_start().starts_with('<') {
        let root = Node::parse(&text, room)?;
        drop(text);
        let bytes = root.bytes();
        return Ok((xml::document(root)?, bytes));
    }
    let document = match Subject::of(&text)? {
        Subject::TiledMap => Document::Map(json::parse(&text, room)?),
        Subject::TiledWorld => Document::World(json::parse(&text, room)?),
        Subject::TiledTileset => Document::Tileset(json::parse(&text, room)?),
        Subject::TiledTemplate => Document::Template(json::parse(&text, room)?),
        _ => return Err(not_a("file")),
    };
    Ok((document, json::model_bytes(&text) + text.len() as u64))
}

fn read_to_hold(path: &Path, files: &mut Files<'_>) -> Result<Document> {
    let (document, bytes) = parse(files.text(path)?, files)?;
    files.hold(bytes, "this file")?;
    Ok(document)
}

impl Library {
    pub(super) fn tileset(&mut self, path: &Path, files: &mut Files<'_>) -> Result<Rc<Tileset>> {
        if let Some(known) = self.tilesets.get(path) {
            return Ok(known.clone());
        }
        let Document::Tileset(tileset) = read_to_hold(path, files)? else {
            return Err(not_a("tileset"));
        };
        Ok(self
            .tilesets
            .entry(path.to_owned())
            .or_insert(tileset.into())
            .clone())
    }

    pub(super) fn template(&mut self, path: &Path, files: &mut Files<'_>) -> Result<Rc<Template>> {
        if let Some(known) = self.templates.get(path) {
            return Ok(known.clone());
        }
        let Document::Template(template) = read_to_hold(path, files)? else {
            return Err(not_a("template"));
        };
        let template = Template {
            tileset: template.tileset.map(Rc::new),
            object: template.object,
        };
        Ok(self
            .templates
            .entry(path.to_owned())
            .or_insert(Rc::new(template))
            .clone())
    }
}
