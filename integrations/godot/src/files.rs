//! Reads a map through Godot's file system, which reaches into packs and APKs.

use std::ops::Range;

use godot::classes::file_access::ModeFlags;
use godot::classes::{DirAccess, FileAccess};
use godot::prelude::*;
use vastmap::{Error, ErrorKind, Result, Transport};

/// The files under a root such as `res://`.
pub(crate) struct Files {
    pub(crate) root: String,
}

impl Transport for Files {
    fn read(&self, name: &str, range: Range<u64>) -> Result<Vec<u8>> {
        let path = format!("{}{name}", self.root);
        if !FileAccess::file_exists(&path) {
            return Err(no_such(&path));
        }
        let Some(mut file) = FileAccess::open(&path, ModeFlags::READ) else {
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

pub(crate) fn exists(path: &str) -> bool {
    FileAccess::file_exists(path) || DirAccess::dir_exists_absolute(path)
}

pub(crate) fn no_such(path: &str) -> Error {
    let message = format!("there is no {path}; check the path");
    Error::new(ErrorKind::NotFound, message)
}
