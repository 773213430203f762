//! Which atlas the files around an output belong to, so that saving one never harms another.

use std::fs;
use std::path::{Path, PathBuf};

use super::formats::{self, Format, Sheet};
use super::open::MAX_METADATA;
use vastmap_core::base::error::{At, Error, ErrorKind, Result};
use vastmap_core::base::task::finish;
use vastmap_core::io::Store;

/// The metadata files and pages of the atlas at `path`; none if it is not a readable atlas.
pub(super) fn files_of(path: &Path) -> Vec<PathBuf> {
    let Some((_, first)) = read(path) else {
        return Vec::new();
    };
    let mut files = Vec::new();
    let mut add = |metadata: PathBuf, sheet: &Sheet| {
        files.extend(
            sheet
                .pages
                .iter()
                .map(|page| path.with_file_name(&page.file))
                .chain([metadata]),
        );
    };
    for metadata in first.related.iter().map(|name| path.with_file_name(name)) {
        if let Some((_, sheet)) = read(&metadata) {
            add(metadata, &sheet);
        }
    }
    add(path.to_owned(), &first);
    files
}

/// Refuses to let the atlas at `path` write `files` where one is not among its `earlier` ones, or is another atlas's too.
pub(super) fn check_replaceable(path: &Path, files: &[PathBuf], earlier: &[PathBuf]) -> Result<()> {
    let refuse = |file: &Path, cause: String| {
        Err(Error::new(
            ErrorKind::Refused,
            format!("{cause}, or choose another output name"),
        ))
        .at(file.display())
    };
    if let Some((format, _)) = read(path).filter(|(format, _)| !format.is_written()) {
        return refuse(
            path,
            format!(
                "this atlas is in the {format} format, so another tool made it; delete it and its pages"
            ),
        );
    }
    for other in namesakes(path) {
        let theirs = files_of(&other);
        if let Some(file) = files.iter().find(|file| theirs.contains(file)) {
            return refuse(
                file,
                format!(
                    "this file is part of the atlas {}; delete that atlas",
                    other.display()
                ),
            );
        }
    }
    let is_taken = |file: &&PathBuf| {
        fs::metadata(file).is_ok_and(|facts| facts.len() > 0) && !earlier.contains(file)
    };
    match files.iter().rfind(is_taken) {
        Some(file) if file == path => refuse(
            file,
            "this file is damaged or is not an atlas; delete it and its pages".into(),
        ),
        Some(file) => refuse(
            file,
            format!(
                "this file is in the way, and {} does not list it; move it",
                path.display()
            ),
        ),
        None => Ok(()),
    }
}

/// The metadata file of the atlas that has this picture as a page, if it goes by the same name.
pub(super) fn atlas_with_page(picture: &Path) -> Option<PathBuf> {
    let is_metadata = |other: &PathBuf| other.extension() != picture.extension() && other.is_file();
    let mut others = namesakes(picture).into_iter().filter(is_metadata);
    others.find(|other| files_of(other).iter().any(|file| file == picture))
}

/// The other paths whose atlas could have this one's file names: the same name in another format and, for `name-1`,
/// the atlas whose further page that would be.
fn namesakes(path: &Path) -> Vec<PathBuf> {
    let [stem, own] =
        [path.file_stem(), path.extension()].map(|part| part.unwrap_or_default().to_string_lossy());
    let first = stem
        .rsplit_once('-')
        .filter(|(_, page)| page.parse::<u32>().is_ok())
        .map(|(first, _)| first);
    let in_any_format = |stem| {
        ["json", "plist", "atlas", "xml", &own]
            .map(|end| path.with_file_name(format!("{stem}.{end}")))
    };
    [Some(&*stem), first]
        .into_iter()
        .flatten()
        .flat_map(in_any_format)
        .filter(|other| other != path)
        .collect()
}

fn read(path: &Path) -> Option<(Format, Sheet)> {
    let (store, name) = Store::around(path).ok()?;
    let bytes = finish(store.file(&name, MAX_METADATA)).ok()?;
    formats::read(&bytes).ok()
}
