//! Tells an atlas's files from others.

use std::fs;
use std::path::Path;

use vastmap::Result;
use vastmap::atlas::Atlas;
use vastmap_core::base::sources::Sources;

/// A file with one of these that is damaged is a failure. Any other may be anything.
pub const METADATA: [&str; 6] = ["plist", "json", "atlas", "xml", "txt", "pack"];
pub const PICTURES: [&str; 15] = [
    "png", "apng", "jpg", "jpeg", "webp", "qoi", "bmp", "gif", "tga", "tif", "tiff", "ase",
    "aseprite", "pvr", "ccz",
];
const LARGEST_METADATA: u64 = 32 << 20;

pub fn has_extension(file: &Path, extensions: &[&str]) -> bool {
    let own = file.extension().unwrap_or_default();
    extensions
        .iter()
        .any(|known| own.eq_ignore_ascii_case(known))
}

/// By its content.
pub fn is_atlas(path: &Path) -> bool {
    let is_small =
        fs::metadata(path).is_ok_and(|facts| facts.is_file() && facts.len() <= LARGEST_METADATA);
    is_small
        && !has_extension(path, &PICTURES)
        && fs::read(path).is_ok_and(|bytes| Atlas::from_bytes(&bytes).is_ok())
}

/// Of a file that is either a sprite or an atlas, and may be damaged.
pub fn is_metadata(path: &Path) -> bool {
    has_extension(path, &METADATA) || is_atlas(path)
}

/// Adds the files that it is read from to `saves`, or all that might mend it.
pub fn open_noting(path: &Path, saves: &Sources) -> Result<Atlas> {
    let atlas = Atlas::open(path).inspect_err(|_| saves.add_tree(&path.with_file_name("."), 1))?;
    let pages = atlas.pages().iter().map(|page| page.file());
    for name in pages.chain(atlas.files().iter().map(String::as_str)) {
        let base = name.rsplit(['/', '\\']).next().unwrap_or(name);
        let found = [name, base]
            .map(|name| path.with_file_name(name))
            .into_iter()
            .find(|file| file.is_file());
        match found {
            Some(file) => saves.add(&file),
            None => saves.add_tree(&path.with_file_name("."), 1),
        }
    }
    Ok(atlas)
}
