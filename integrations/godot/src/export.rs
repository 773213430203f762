//! Puts the project's maps into an exported game. Godot would leave them out, since they are no resources.

use godot::classes::{
    DirAccess, EditorExportPlugin, EditorPlugin, FileAccess, IEditorExportPlugin, IEditorPlugin,
};
use godot::prelude::*;

const MANIFEST: &str = "map.json";

#[derive(GodotClass)]
#[class(tool, init, internal, base = EditorPlugin)]
struct VastMapEditorPlugin {
    exporter: Option<Gd<VastMapExporter>>,
    base: Base<EditorPlugin>,
}

#[godot_api]
impl IEditorPlugin for VastMapEditorPlugin {
    fn enter_tree(&mut self) {
        let exporter = VastMapExporter::new_gd();
        self.base_mut().add_export_plugin(&exporter);
        self.exporter = Some(exporter);
    }

    fn exit_tree(&mut self) {
        if let Some(exporter) = self.exporter.take() {
            self.base_mut().remove_export_plugin(&exporter);
        }
    }
}

#[derive(GodotClass)]
#[class(tool, init, internal, base = EditorExportPlugin)]
struct VastMapExporter {
    added: std::collections::HashSet<String>,
    base: Base<EditorExportPlugin>,
}

#[godot_api]
impl IEditorExportPlugin for VastMapExporter {
    fn get_name(&self) -> GString {
        "vastmap".into()
    }

    fn export_begin(&mut self, _: PackedStringArray, _: bool, _: GString, _: u32) {
        let preset = self.base().get_export_preset();
        let filters = preset.map(|preset| preset.get_exclude_filter().to_string());
        let mut files = Vec::new();
        gather(&"res://".into(), Wanted::Archives, &mut files);
        files.retain(|file| !is_excluded(file, filters.as_deref().unwrap_or_default()));
        for file in &files {
            let bytes = FileAccess::get_file_as_bytes(file);
            self.base_mut().add_file(file, &bytes, false);
        }
        self.added = files.iter().map(GString::to_string).collect();
    }

    // Godot takes a folder's tiles for textures, and would add them again.
    fn export_file(&mut self, path: GString, _: GString, _: PackedStringArray) {
        if self.added.contains(&path.to_string()) {
            self.base_mut().skip();
        }
    }

    fn customize_resource(&mut self, _: Gd<Resource>, _: GString) -> Option<Gd<Resource>> {
        None
    }

    fn customize_scene(&mut self, _: Gd<Node>, _: GString) -> Option<Gd<Node>> {
        None
    }

    fn get_customization_configuration_hash(&self) -> u64 {
        0
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Wanted {
    Archives,
    /// Within a map's folder.
    Everything,
}

fn gather(folder: &GString, wanted: Wanted, files: &mut Vec<GString>) {
    let wanted = if is_map(folder) {
        Wanted::Everything
    } else {
        wanted
    };
    for name in DirAccess::get_files_at(folder).as_slice() {
        let is_wanted = wanted == Wanted::Everything || name.ends_with(".pmtiles");
        if is_wanted && !name.ends_with(".import") {
            files.push(folder.path_join(name));
        }
    }
    for name in DirAccess::get_directories_at(folder).as_slice() {
        if !name.begins_with(".") {
            gather(&folder.path_join(name), wanted, files);
        }
    }
}

/// A game may have a `map.json` of its own.
fn is_map(folder: &GString) -> bool {
    let path = godot::classes::ProjectSettings::singleton().globalize_path(folder);
    FileAccess::file_exists(&folder.path_join(MANIFEST))
        && vastmap::Map::open(path.to_string()).is_ok()
}

/// `filters` is the preset's list of patterns.
fn is_excluded(file: &GString, filters: &str) -> bool {
    let relative = file.trim_prefix("res://");
    let mut patterns = filters.split(',').map(str::trim);
    patterns.any(|pattern| file.matchn_glob(pattern) || relative.matchn_glob(pattern))
}
