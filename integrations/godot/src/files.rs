//! Reads a map through Godot's file system, which reaches into packs and APKs.

use std::ops::Range;

use godot::classes::file_access::ModeFlags;
use godot::classes::{DirAccess, FileAccess};
use godot::prelude::*;
use vastmap::{Error, ErrorKind, Result, Transport};

/// An archive has this after its name in an Android app, whose files are compressed unless their extension is one of a few.
pub(crate) const UNCOMPRESSED_SUFFIX: &str = ".png";

/// The files under a root such as `res://`.
pub(crate) struct Files {
    pub(crate) root: String,
}

impl Transport for Files {
    fn read(&self, name: &str, range: Range<u64>) -> Result<Vec<u8>> {
        let path = format!("{}{name}", self.root);
        let stored = stored_name(&path).ok_or_else(|| no_such(&path))?;
        let Some(mut file) = FileAccess::open(&stored, ModeFlags::READ) else {
            let message = format!("Godot cannot open {path} just now");
            return Err(Error::new(ErrorKind::Unavailable, message));
        };
        let end = range.end.min(file.get_length());
        if range.start >= end {
            return Ok(Vec::new());
        }
        file.seek(range.start);
        Ok(file.get_buffer((end - range.start) as i64).to_vec())
    }

    fn list(&self, folder: &str) -> Option<Vec<String>> {
        let Some(folder) = DirAccess::open(&format!("{}{folder}", self.root)) else {
            return Some(Vec::new());
        };
        let mut names = folder.get_files().to_vec();
        names.extend(folder.get_directories().to_vec());
        Some(names.iter().map(GString::to_string).collect())
    }
}

fn stored_name(path: &str) -> Option<String> {
    let in_app = path
        .ends_with(".pmtiles")
        .then(|| format!("{path}{UNCOMPRESSED_SUFFIX}"));
    std::iter::once(path.to_owned())
        .chain(in_app)
        .find(|name| FileAccess::file_exists(name))
}

pub(crate) fn exists(path: &str) -> bool {
    stored_name(path).is_some() || DirAccess::dir_exists_absolute(path)
}

pub(crate) fn no_such(path: &str) -> Error {
    let message = format!("there is no {path}; check the path");
    Error::new(ErrorKind::NotFound, message)
}
