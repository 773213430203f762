//! What the addon does in the editor: it slices, lists maps in the file dock, and exports them.
//!
//! The slicer is the `vastmap` command, which comes with the addon. The library, which a game ships, so has no importer or encoder.

mod command;
pub(crate) mod dock;
mod export;
mod exported;
mod maps;
mod slices;
mod zip;

use godot::classes::editor_plugin::CustomControlContainer;
use godot::classes::{DisplayServer, EditorInterface, EditorPlugin, IEditorPlugin, ProgressBar};
use godot::prelude::*;

use self::export::VastMapExporter;
use self::slices::Slices;

/// How often the slices are looked at. It also spares a slice for each letter that is typed.
const PERIOD_SECONDS: f64 = 0.25;
const TOOLBAR: CustomControlContainer = CustomControlContainer::CANVAS_EDITOR_MENU;

#[derive(GodotClass)]
#[class(tool, init, internal, base = EditorPlugin)]
struct VastMapEditorPlugin {
    exporter: Option<Gd<VastMapExporter>>,
    bar: Option<Gd<ProgressBar>>,
    slices: Slices,
    waited: f64,
    has_had_frame: bool,
    base: Base<EditorPlugin>,
}

#[godot_api]
impl IEditorPlugin for VastMapEditorPlugin {
    fn enter_tree(&mut self) {
        let exporter = VastMapExporter::new_gd();
        self.base_mut().add_export_plugin(&exporter);
        self.exporter = Some(exporter);

        let mut bar = ProgressBar::new_alloc();
        bar.set_name("VastMapProgress");
        bar.set_tooltip_text("vastmap is slicing");
        bar.set_custom_minimum_size(Vector2::new(160.0, 0.0));
        bar.hide();
        self.base_mut().add_control_to_container(TOOLBAR, &bar);
        self.bar = Some(bar);
    }

    fn exit_tree(&mut self) {
        self.slices = Slices::default();
        if let Some(exporter) = self.exporter.take() {
            // A plug-in cannot stop an export, but a script that has run one is to see that it failed.
            if exporter.bind().has_failed {
                self.base().get_tree().quit_ex().exit_code(1).done();
            }
            self.base_mut().remove_export_plugin(&exporter);
        }
        if let Some(bar) = self.bar.take() {
            self.base_mut().remove_control_from_container(TOOLBAR, &bar);
            bar.free();
        }
    }

    fn process(&mut self, delta: f64) {
        if !std::mem::replace(&mut self.has_had_frame, true)
            && DisplayServer::singleton().get_name() == "headless"
        {
            // The inspector would ask this plug-in whether it handles the object, while it is still borrowed.
            Callable::from_fn("wait_for_help", |_| wait_for_help()).call_deferred(&[]);
        }
        self.waited += delta;
        if self.waited < PERIOD_SECONDS {
            return;
        }
        self.waited = 0.0;
        self.slices.update();
        if let Some(bar) = &mut self.bar {
            let percent = self.slices.percent();
            bar.set_visible(percent.is_some());
            bar.set_value(percent.unwrap_or_default());
        }
    }
}

/// Godot rebuilds its help on a thread when it first finds an extension, and crashes if it quits before that has ended, as a first headless
/// import or export does. The inspector waits for the thread, since it shows the help.
fn wait_for_help() {
    let mut editor = EditorInterface::singleton();
    editor.inspect_object(&Resource::new_gd());
    editor.inspect_object(Gd::<Object>::null_arg());
}
