//! Finds the sprites under a folder, and says what else there may be a picture.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use vastmap_core::base::error::{At, Result};
use vastmap_core::base::location::{has_extension, is_picture_name};
use vastmap_import::picture::{FORMATS, may_be_picture};

pub(super) struct SpriteFile {
    /// Its path under the folder, with slashes.
    pub(super) name: String,
    pub(super) path: PathBuf,
}

/// The sprites in the order of their names. Links are followed, and hidden files are passed over.
pub(super) fn find(folder: &Path, warnings: &mut Vec<String>) -> Result<Vec<SpriteFile>> {
    let is_shown = |entry: &DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    std::fs::read_dir(folder).at(folder.display())?;
    let mut sprites = Vec::new();
    let mut others = Vec::new();
    for entry in WalkDir::new(folder)
        .follow_links(true)
        .into_iter()
        .filter_entry(is_shown)
    {
        let path = match entry {
            Ok(entry) if entry.file_type().is_dir() => continue,
            Ok(entry) => entry.into_path(),
            Err(error) if error.loop_ancestor().is_some() => continue,
            Err(error) => {
                let path = error.path().unwrap_or(folder).to_owned();
                // A link that leads nowhere is an error only if it is named as a sprite.
                if !path.is_symlink() || path.exists() {
                    return Err(io::Error::from(error)).at(path.display());
                }
                path
            }
        };
        let relative = path.strip_prefix(folder).unwrap_or(&path);
        let name = relative.to_string_lossy().replace(MAIN_SEPARATOR, "/");
        let files = if is_picture_name(&name) {
            &mut sprites
        } else {
            &mut others
        };
        files.push(SpriteFile { name, path });
    }
    drop_unwanted_sources(&mut sprites, warnings);
    for files in [&mut sprites, &mut others] {
        files.sort_by(|a, b| a.name.cmp(&b.name));
    }
    warnings.extend(passed_over(&others, &sprites));
    Ok(sprites)
}

/// An Aseprite file that lies beside its export would be packed twice. Adobe's swatches are named `.ase` too.
fn drop_unwanted_sources(sprites: &mut Vec<SpriteFile>, warnings: &mut Vec<String>) {
    let is_source = |file: &SpriteFile| has_extension(&file.name, &["ase", "aseprite"]);
    let exports = sprites.iter().filter(|file| !is_source(file));
    let exported: HashSet<PathBuf> = exports.map(|file| file.path.with_extension("")).collect();
    sprites.retain(|file| {
        if !is_source(file) {
            return true;
        }
        let start = start_of(&file.path);
        let is_swatches = start.starts_with(b"ASEF");
        let is_exported = exported.contains(&file.path.with_extension(""));
        let has_one_frame = start.get(6..8) == Some(&[1, 0]);
        if is_exported && !is_swatches && !has_one_frame {
            warnings.push(format!(
                "{}: passed over with its animations, since a picture of the same name lies beside it; move that away to pack its frames",
                file.path.display()
            ));
        }
        !(is_exported || is_swatches)
    });
}

/// A source file beside its exported sprite is as it should be.
fn passed_over(others: &[SpriteFile], sprites: &[SpriteFile]) -> Vec<String> {
    let exported: HashSet<PathBuf> = sprites
        .iter()
        .map(|sprite| sprite.path.with_extension(""))
        .collect();
    let lost = others.iter().filter(|file| {
        !exported.contains(&file.path.with_extension(""))
            && may_be_picture(&file.name, &start_of(&file.path))
    });
    let warnings = lost.map(|file| {
        let path = file.path.display();
        format!(
            "{path}: passed over, since it is not named as a {FORMATS} picture; export it as one"
        )
    });
    warnings.collect()
}

fn start_of(path: &Path) -> Vec<u8> {
    let mut start = Vec::new();
    if path.is_file() {
        // One that cannot be read is judged by its name.
        let _ = File::open(path).and_then(|file| file.take(64).read_to_end(&mut start));
    }
    start
}
