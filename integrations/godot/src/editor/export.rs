//! Puts the maps that a game needs into its export, sliced afresh, and stored so that a range of them is cheap to read.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::PathBuf;

use godot::classes::editor_export_platform::ExportMessageType;
use godot::classes::{EditorExportPlugin, FileAccess, IEditorExportPlugin};
use godot::prelude::*;

use super::command::{News, Watch};
use super::exported::{EXTENSION_FILE, Exported};
use super::maps::Project;
use super::slices::clash_at;
use super::zip::store_archives;
use crate::files::UNCOMPRESSED_SUFFIX;
use crate::recipe::{VastMapSlice, on_disk};

#[derive(GodotClass)]
#[class(tool, init, internal, base = EditorExportPlugin)]
pub(super) struct VastMapExporter {
    /// The files of all maps, whether they have gone in or not.
    settled: HashSet<GString>,
    /// Where the export goes, if that is a zip.
    zip: Option<PathBuf>,
    /// Whether the last export has a map that is old, wrong or missing.
    pub(super) has_failed: bool,
    base: Base<EditorExportPlugin>,
}

#[godot_api]
impl IEditorExportPlugin for VastMapExporter {
    fn get_name(&self) -> GString {
        "vastmap".into()
    }

    fn export_begin(&mut self, features: PackedStringArray, _: bool, path: GString, _: u32) {
        let Some(exported) = self.base().get_export_preset().map(Exported::by) else {
            return;
        };
        self.zip = path
            .to_lower()
            .ends_with(".zip")
            .then(|| on_disk("res://").join(on_disk(&path.to_string())));
        if !exported.has_addon() {
            let remedy = "if the game needs it, tick it among the preset's resources";
            self.report(
                ExportMessageType::WARNING,
                &format!("{EXTENSION_FILE} is not selected, so no VastMap2D will load; {remedy}"),
            );
        }
        self.has_failed = false;
        self.slice_all(&exported.slices);

        // A pack or a zip that is made for Android is one file there, and compressed or not as a whole.
        let is_android_app = features.contains("android")
            && self.zip.is_none()
            && !path.to_lower().ends_with(".pck");
        self.settled.clear();
        for map in Project::survey().maps {
            let is_needed = exported.needs(&map);
            for file in map
                .files
                .iter()
                .filter(|file| is_needed && !exported.leaves_out(file))
            {
                let suffix = if is_android_app && file.ends_with(".pmtiles") {
                    UNCOMPRESSED_SUFFIX
                } else {
                    ""
                };
                self.base_mut().add_file(
                    &format!("{file}{suffix}"),
                    &FileAccess::get_file_as_bytes(file),
                    false,
                );
            }
            if map.is_ignored && !is_needed {
                let remedy = "if the game needs it, add it to the preset's include filter";
                self.report(
                    ExportMessageType::INFO,
                    &format!(
                        "{} is under a .gdignore, and is left out; {remedy}",
                        map.path
                    ),
                );
            }
            self.settled.extend(map.files);
        }
    }

    // Godot takes a folder's tiles for textures, and would add them again.
    fn export_file(&mut self, path: GString, _: GString, _: PackedStringArray) {
        if self.settled.contains(&path) {
            self.base_mut().skip();
        }
    }

    fn export_end(&mut self) {
        if let Some(zip) = self.zip.take().filter(|zip| zip.is_file())
            && let Err(cause) = store_archives(&zip, &on_disk("res://"))
        {
            godot_error!(
                "{}: its maps stay compressed, and will load slowly ({cause}); export a .pck",
                zip.display()
            );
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

impl VastMapExporter {
    /// A source may have been saved while its scene was closed.
    fn slice_all(&mut self, slices: &[Gd<VastMapSlice>]) {
        let mut by_map = BTreeMap::<_, BTreeSet<_>>::new();
        for slice in slices.iter().map(Gd::bind) {
            by_map
                .entry(slice.map.to_string())
                .or_default()
                .extend(slice.arguments());
        }
        for (map, recipes) in by_map {
            if recipes.len() > 1 {
                self.report(ExportMessageType::ERROR, &clash_at(&map));
            } else if let Some(arguments) = recipes.first() {
                self.slice(arguments);
            }
        }
    }

    fn slice(&mut self, arguments: &[String]) {
        for news in &Watch::start(arguments).news {
            match news {
                News::Percent(_) => {}
                News::Warning(text) => self.report(ExportMessageType::WARNING, &text),
                News::Failed(text) => return self.report(ExportMessageType::ERROR, &text),
                News::Sliced => return,
            }
        }
        self.report(
            ExportMessageType::ERROR,
            "the vastmap command has ended without slicing; run it in a terminal to see why",
        );
    }

    fn report(&mut self, kind: ExportMessageType, text: &str) {
        self.has_failed |= kind == ExportMessageType::ERROR;
        if let Some(mut platform) = self.base().get_export_platform() {
            platform.add_message(kind, "vastmap", text);
        }
    }
}
