//! Finds the project's maps, and its other files.

use godot::classes::{DirAccess, FileAccess};
use godot::prelude::*;

use crate::recipe::on_disk;

/// Godot's copy of a project for Android's build, with the maps of the last export in it.
const ANDROID_BUILD: &str = "res://android/build";

#[derive(Default)]
pub(super) struct Project {
    pub(super) maps: Vec<ProjectMap>,
    /// Those that belong to no map, and that Godot does not ignore.
    pub(super) other_files: Vec<GString>,
}

pub(super) struct ProjectMap {
    /// What a node is given: an archive, a descriptor or a folder.
    pub(super) path: GString,
    pub(super) files: Vec<GString>,
    /// Whether a folder above it has a `.gdignore`.
    pub(super) is_ignored: bool,
}

impl Project {
    pub(super) fn survey() -> Self {
        let mut project = Self::default();
        project.add_folder(&"res://".into(), false);
        project
    }

    fn add_folder(&mut self, folder: &GString, is_ignored: bool) {
        if is_map(folder) {
            return self.maps.push(ProjectMap {
                path: folder.clone(),
                files: files_under(folder),
                is_ignored,
            });
        }
        let is_ignored = is_ignored || FileAccess::file_exists(&folder.path_join(".gdignore"));
        let mut folders = folders_in(folder);
        for path in files_in(folder) {
            let mut files = vec![path.clone()];
            if path.ends_with(".dzi") {
                let tiles = GString::from(&format!("{}_files", path.get_basename()));
                files.extend(
                    folders
                        .extract_if(.., |folder| *folder == tiles)
                        .flat_map(|tiles| files_under(&tiles)),
                );
            } else if !path.ends_with(".pmtiles") {
                self.other_files.extend((!is_ignored).then_some(path));
                continue;
            }
            self.maps.push(ProjectMap {
                path,
                files,
                is_ignored,
            });
        }
        for folder in folders.iter().filter(|folder| **folder != ANDROID_BUILD) {
            self.add_folder(folder, is_ignored);
        }
    }
}

/// A game may have a `map.json` of its own.
fn is_map(folder: &GString) -> bool {
    FileAccess::file_exists(&folder.path_join("map.json"))
        && vastmap::Map::open(on_disk(&folder.to_string())).is_ok()
}

fn files_under(folder: &GString) -> Vec<GString> {
    let mut files = files_in(folder);
    files.extend(folders_in(folder).iter().flat_map(files_under));
    files
}

fn files_in(folder: &GString) -> Vec<GString> {
    let names = DirAccess::get_files_at(folder);
    let own = names
        .as_slice()
        .iter()
        .filter(|name| !name.ends_with(".import"));
    own.map(|name| folder.path_join(name)).collect()
}

fn folders_in(folder: &GString) -> Vec<GString> {
    let names = DirAccess::get_directories_at(folder);
    let shown = names
        .as_slice()
        .iter()
        .filter(|name| !name.begins_with("."));
    shown.map(|name| folder.path_join(name)).collect()
}
