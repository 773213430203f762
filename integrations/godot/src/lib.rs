//! A GDExtension with one node, `VastMap2D`. The manual's page on Godot says how to use it.

mod colliders;
mod download;
mod editor;
mod files;
mod images;
mod items;
mod look;
mod materials;
mod node;
mod objects;
mod path;
mod pieces;
mod recipe;
mod request;
mod seams;
mod source;
mod stage;
mod textures;
mod values;
mod viewports;

/// How long unloading waits for a read that is under way.
const PATIENCE: std::time::Duration = std::time::Duration::from_secs(30);

// Godot's entry point is unsafe to declare: Rust cannot check what the engine and its scripts do.
#[allow(unsafe_code)]
mod entry {
    use godot::prelude::*;

    struct Extension;

    #[gdextension(entry_symbol = vastmap_init)]
    unsafe impl ExtensionLibrary for Extension {
        fn on_stage_init(stage: InitStage) {
            if stage == InitStage::Editor {
                crate::editor::dock::register();
            }
        }

        // No thread may be left in the library's code once Godot unloads that.
        fn on_stage_deinit(stage: InitStage) {
            if stage == InitStage::Editor {
                crate::editor::dock::unregister();
            }
            if stage != InitStage::Scene {
                return;
            }
            crate::stage::close();
            vastmap::set_download_cache(None);
            if let Err(error) = vastmap::join_threads(crate::PATIENCE) {
                godot_error!("{error}");
            }
        }
    }
}
