//! Opens a path of Godot's.

use std::path::PathBuf;

use godot::classes::ProjectSettings;
use godot::prelude::*;
use vastmap::{Error, ErrorKind, MapSource, Opener, Opening, Result};

use crate::files::{self, Files};

/// With its scheme, unless it is absolute.
struct ProjectPath(String);

pub(crate) fn source_of(path: &GString) -> MapSource {
    crate::download::open_cache();
    let root = if path.is_relative_path() {
        "res://"
    } else {
        ""
    };
    let path = format!("{root}{path}");
    MapSource::custom(&path, ProjectPath(path.clone()))
}

impl Opener for ProjectPath {
    /// A file on disk is held open, and so stays whole when it is sliced again.
    fn open(&self) -> Result<Opening> {
        if let Some(path) = self.on_disk().filter(|path| path.exists()) {
            return Ok(Opening::new(path));
        }
        Ok(match self.0.split_once("://") {
            Some((scheme @ ("res" | "user"), name)) => {
                let root = format!("{scheme}://");
                Opening::from_transport(Files { root }, name)
            }
            _ => Opening::new(&self.0),
        })
    }

    /// An exported game's `res://` is nowhere on disk.
    fn on_disk(&self) -> Option<PathBuf> {
        let path = ProjectSettings::singleton().globalize_path(&self.0);
        Some(PathBuf::from(path.to_string())).filter(|path| path.is_absolute())
    }

    fn explain(&self, error: Error) -> Error {
        let is_url = self.0.starts_with("http");
        if error.kind() == ErrorKind::NotFound && !is_url && !files::exists(&self.0) {
            return files::no_such(&self.0);
        }
        error
    }
}
