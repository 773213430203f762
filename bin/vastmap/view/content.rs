//! Tells what the viewer is given.

use std::path::Path;

use vastmap::{ErrorKind, Map};
use walkdir::WalkDir;

use crate::atlas::files::{PICTURES, has_extension, is_atlas};

#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    /// Or something that is nothing else either, for which opening a map has the best message.
    Map,
    /// A picture or a working file.
    Picture,
    Atlas,
    Sprites,
}

impl Content {
    pub fn of(path: &Path) -> Self {
        if !path.exists() || has_extension(path, &["dzi", "pmtiles"]) {
            return Self::Map;
        }
        match Map::open(path).map_err(|error| error.kind()) {
            Err(ErrorKind::NotFound) if path.is_dir() && has_picture(path) => Self::Sprites,
            Err(_) if has_extension(path, &["plist", "atlas"]) || is_atlas(path) => Self::Atlas,
            Err(_) if path.is_file() => Self::Picture,
            _ => Self::Map,
        }
    }
}

fn has_picture(folder: &Path) -> bool {
    let mut entries = WalkDir::new(folder)
        .follow_links(true)
        .into_iter()
        .flatten();
    entries.any(|entry| has_extension(entry.path(), &PICTURES))
}
