//! The files in a map's folder that are not the map's, which outlive every new slice.

use std::cell::LazyCell;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::target::tiles_of_descriptor;
use vastmap_core::base::error::{At, Error, Result};
use vastmap_core::io::keep;
use vastmap_map::{Container, MANIFEST, Map};

/// Gives the new folder a second name for each of them, so that they are there throughout the swap. `old_map` is `None`
/// if it is too damaged to open, and then owns what the new one replaces.
pub(super) fn carry_over(old: &Path, new: &Path, old_map: Option<&Map>) -> Result<()> {
    let mut folders = Vec::new();
    for found in walk(old) {
        let (entry, name) = found?;
        let from = entry.path();
        let to = new.join(&name);
        if entry.file_type().is_dir() {
            if is_empty(from) {
                fs::create_dir_all(&to).at(from.display())?;
            }
            folders.push((entry, to));
        } else if old_map.map_or_else(|| to.exists(), |map| owns(map, &name)) {
            continue;
        } else if to.exists() {
            let message = "this file is not part of the old map, and the new one needs its name; move it away";
            return Err(Error::refused(message)).at(from.display());
        } else {
            make_room(&to)
                .and_then(|()| link(&entry, &to))
                .at(from.display())?;
        }
    }
    for (entry, to) in folders.iter().rev() {
        // A folder that the new map has no use for is not there to be changed.
        let _ = fs::metadata(entry.path())
            .and_then(|facts| fs::set_permissions(to, facts.permissions()));
    }
    Ok(())
}

/// Moves those that have come or changed since out of a folder that is about to be deleted.
pub(crate) fn rescue(doomed: &Path, kept: &Path) -> Result<()> {
    let doomed_map = map_of(doomed);
    let kept_map = LazyCell::new(|| map_of(kept));
    for found in walk(doomed) {
        let (entry, name) = found?;
        if entry.file_type().is_dir() || doomed_map.as_ref().is_some_and(|map| owns(map, &name)) {
            continue;
        }
        let mut to = kept.join(&name);
        if let Ok(rival) = to.symlink_metadata() {
            let own = entry.path().symlink_metadata().at(entry.path().display())?;
            let is_newer = own.modified().ok() > rival.modified().ok();
            if kept_map.as_ref().is_some_and(|map| owns(map, &name)) {
                if doomed_map.is_none() {
                    continue;
                }
                to.add_extension("kept");
            } else if !is_newer {
                continue;
            }
        }
        make_room(&to)
            .and_then(|()| fs::rename(entry.path(), &to))
            .at(entry.path().display())?;
    }
    Ok(())
}

fn owns(map: &Map, name: &Path) -> bool {
    let container = map.layout().map(|layout| layout.traits().container);
    map.has_file(name) || (name == Path::new(MANIFEST) && container != Some(Container::Descriptor))
}

/// The map whose tiles are in a folder.
fn map_of(tiles: &Path) -> Option<Map> {
    let descriptors = fs::read_dir(tiles.parent()?.join("."))
        .ok()?
        .flatten()
        .map(|entry| entry.path());
    let mut descriptors = descriptors.filter(|path| {
        path.is_file() && tiles_of_descriptor(path).file_name() == tiles.file_name()
    });
    descriptors
        .find_map(|path| Map::open(path).ok())
        .or_else(|| Map::open(tiles).ok())
}

/// Everything under a folder, and its path from there.
fn walk(root: &Path) -> impl Iterator<Item = Result<(DirEntry, PathBuf)>> {
    WalkDir::new(root).into_iter().map(move |entry| {
        let entry = entry.map_err(io::Error::from).at(root.display())?;
        let name = entry
            .path()
            .strip_prefix(root)
            .unwrap_or(entry.path())
            .to_owned();
        Ok((entry, name))
    })
}

fn is_empty(folder: &Path) -> bool {
    fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_none())
}

fn make_room(file: &Path) -> io::Result<()> {
    file.parent().map_or(Ok(()), fs::create_dir_all)
}

fn link(from: &DirEntry, to: &Path) -> io::Result<()> {
    #[cfg(unix)]
    if from.file_type().is_symlink() {
        return std::os::unix::fs::symlink(fs::read_link(from.path())?, to);
    }
    if from.file_type().is_file() {
        keep(from.path(), to)
    } else {
        fs::hard_link(from.path(), to)
    }
}
