//! Makes maps resources, which is what the file dock and the export dialog list.

use std::sync::{Mutex, PoisonError};

use godot::classes::{Engine, IResourceFormatLoader, ResourceLoader};
use godot::prelude::*;

const EXTENSIONS: [&str; 2] = ["pmtiles", "dzi"];
const KIND: &str = "VastMapFile";

/// Godot holds the loader itself.
static LOADER: Mutex<Option<InstanceId>> = Mutex::new(None);

/// A sliced map, as the editor lists it. Drag it onto a VastMap2D's `path`.
#[derive(GodotClass)]
#[class(tool, init, base = Resource)]
struct VastMapFile;

#[derive(GodotClass)]
#[class(tool, init, internal, base = ResourceFormatLoader)]
struct VastMapLoader;

#[godot_api]
impl IResourceFormatLoader for VastMapLoader {
    fn get_recognized_extensions(&self) -> PackedStringArray {
        EXTENSIONS.into_iter().map(GString::from).collect()
    }

    fn handles_type(&self, kind: StringName) -> bool {
        kind == KIND
    }

    fn get_resource_type(&self, path: GString) -> GString {
        let is_map = EXTENSIONS.contains(&path.get_extension().to_string().as_str());
        if is_map { KIND.into() } else { GString::new() }
    }

    // Without an id, the inspector gives a node the plain path, which is what a game opens.
    fn get_resource_uid(&self, _: GString) -> i64 {
        -1
    }

    fn load(&self, _: GString, _: GString, _: bool, _: i32) -> Variant {
        VastMapFile::new_gd().to_variant()
    }
}

pub(crate) fn register() {
    if Engine::singleton().is_editor_hint() {
        let loader = VastMapLoader::new_gd();
        ResourceLoader::singleton().add_resource_format_loader(&loader);
        *LOADER.lock().unwrap_or_else(PoisonError::into_inner) = Some(loader.instance_id());
    }
}

pub(crate) fn unregister() {
    let id = LOADER.lock().unwrap_or_else(PoisonError::into_inner).take();
    if let Some(loader) = id.and_then(|id| Gd::<VastMapLoader>::try_from_instance_id(id).ok()) {
        ResourceLoader::singleton().remove_resource_format_loader(&loader);
    }
}
