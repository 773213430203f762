//! What a preset exports, and which maps and slices that refers to.

use std::collections::BTreeSet;

use godot::classes::editor_export_preset::{ExportFilter, FileExportMode};
use godot::classes::{EditorExportPreset, FileAccess, ProjectSettings, ResourceLoader};
use godot::prelude::*;

use super::maps::{Project, ProjectMap};
use crate::recipe::VastMapSlice;

const TEXTS: [&str; 6] = ["tscn", "tres", "gd", "cs", "json", "cfg"];
pub(super) const EXTENSION_FILE: &str = "res://addons/vastmap/vastmap.gdextension";
const SLICE: &str = "VastMapSlice";

pub(super) struct Exported {
    preset: Gd<EditorExportPreset>,
    /// Of the scenes, resources and scripts that go in.
    texts: Vec<String>,
    pub(super) slices: Vec<Gd<VastMapSlice>>,
}

impl Exported {
    pub(super) fn by(preset: Gd<EditorExportPreset>) -> Self {
        let mut exported = Self {
            preset,
            texts: Vec::new(),
            slices: Vec::new(),
        };
        let files = if exported.is_by_selection() {
            exported.selection()
        } else {
            Project::survey().other_files
        };
        for file in files {
            if !exported.leaves_out(&file) {
                exported.read(&file);
            }
        }
        exported
    }

    /// A preset for all resources takes every map, as a script may make up a map's path. Any other map has to be named.
    pub(super) fn needs(&self, map: &ProjectMap) -> bool {
        let is_by_default = !self.is_by_selection() && !map.is_ignored;
        let is_selected = self.is_by_selection() && self.preset.has_export_file(&map.path);
        let is_included = map
            .files
            .iter()
            .any(|file| matches(file, &self.preset.get_include_filter()));
        let relative = map.path.trim_prefix("res://").to_string();
        is_by_default
            || is_selected
            || is_included
            || self.texts.iter().any(|text| quotes(text, &relative))
    }

    /// Godot leaves an extension out of a selection unless the preset names it, whatever the scenes use.
    pub(super) fn has_addon(&self) -> bool {
        let file = GString::from(EXTENSION_FILE);
        !self.is_by_selection()
            || self.preset.has_export_file(&file)
            || matches(&file, &self.preset.get_include_filter())
    }

    pub(super) fn leaves_out(&self, file: &GString) -> bool {
        let is_deselected = match self.preset.get_export_filter() {
            ExportFilter::EXCLUDE_SELECTED_RESOURCES => self.preset.has_export_file(file),
            ExportFilter::EXPORT_CUSTOMIZED => self.mode_of(file) == FileExportMode::REMOVE,
            _ => false,
        };
        is_deselected || matches(file, &self.preset.get_exclude_filter())
    }

    /// A file has the mode of the nearest folder that has one.
    fn mode_of(&self, file: &GString) -> FileExportMode {
        let mut path = file.clone();
        let mut mode = self.preset.get_file_export_mode(&path);
        while mode == FileExportMode::NOT_CUSTOMIZED && path != "res://" {
            path = path.get_base_dir();
            mode = self.preset.get_file_export_mode(&path.path_join(""));
        }
        mode
    }

    fn is_by_selection(&self) -> bool {
        matches!(
            self.preset.get_export_filter(),
            ExportFilter::EXPORT_SELECTED_SCENES | ExportFilter::EXPORT_SELECTED_RESOURCES
        )
    }

    /// The selected files and the autoloads, with all that they depend on.
    fn selection(&self) -> Vec<GString> {
        let settings = ProjectSettings::singleton();
        let mut waiting = self.preset.get_files_to_export().to_vec();
        for property in settings.get_property_list().iter_shared() {
            let name = property.at("name").to_string();
            if name.starts_with("autoload/") {
                waiting.push(settings.get_setting(&name).stringify().trim_prefix("*"));
            }
        }
        let mut found = BTreeSet::new();
        while let Some(file) = waiting.pop() {
            let file = path_of(&file);
            if found.insert(file.to_string()) {
                waiting.extend(ResourceLoader::singleton().get_dependencies(&file).to_vec());
            }
        }
        found.iter().map(GString::from).collect()
    }

    fn read(&mut self, file: &GString) {
        let extension = file.get_extension().to_string();
        let text = TEXTS
            .contains(&extension.as_str())
            .then(|| FileAccess::get_file_as_string(file).to_string());
        // Loading a scene loads its textures too, so a text is asked first.
        let is_worth_loading = match (extension.as_str(), &text) {
            ("tscn" | "tres", Some(text)) => text.contains(SLICE),
            (other, _) => other == "scn",
        };
        self.texts.extend(text);
        let Some(resource) = is_worth_loading
            .then(|| ResourceLoader::singleton().load(file))
            .flatten()
        else {
            return;
        };
        let scene = resource.get("_bundled").try_to::<VarDictionary>();
        let values = scene
            .ok()
            .and_then(|scene| scene.get("variants")?.try_to::<VarArray>().ok());
        for value in values
            .unwrap_or_default()
            .iter_shared()
            .chain([resource.to_variant()])
        {
            self.slices.extend(value.try_to::<Gd<VastMapSlice>>());
            self.texts
                .extend(value.try_to::<GString>().map(|text| format!("\"{text}\"")));
        }
    }
}

/// A dependency is a path, or an id with a path after `::`. An autoload may be an id alone.
fn path_of(reference: &GString) -> GString {
    let text = reference.to_string();
    let first = text.split("::").next().unwrap_or_default();
    let ids = godot::classes::ResourceUid::singleton();
    match ids.text_to_id(first) {
        id if id >= 0 && ids.has_id(id) => ids.get_id_path(id),
        _ => text.rsplit("::").next().unwrap_or_default().into(),
    }
}

/// Whether a text has the path as a string, with or without `res://`.
fn quotes(text: &str, path: &str) -> bool {
    text.match_indices(path).any(|(start, _)| {
        let before = text[..start].trim_end_matches("res://");
        before.ends_with(['"', '\''])
            && text[start + path.len()..].starts_with(['"', '\'', '/', '\\'])
    })
}

/// `filters` is a preset's list of patterns.
fn matches(file: &GString, filters: &GString) -> bool {
    let relative = file.trim_prefix("res://");
    let filters = filters.to_string();
    filters
        .split(',')
        .map(str::trim)
        .any(|pattern| file.matchn_glob(pattern) || relative.matchn_glob(pattern))
}
