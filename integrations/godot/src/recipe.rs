//! How the editor is to make a map.

use std::path::PathBuf;

use godot::classes::ProjectSettings;
use godot::prelude::*;

#[derive(GodotConvert, Var, Export, Clone, Copy, Default, PartialEq)]
#[godot(via = i64)]
pub(crate) enum Format {
    #[default]
    Png,
    Webp,
    Jpeg,
    Auto,
}

/// A picture or a working file, and the options that the editor slices it with. A game reads only the map that comes of it.
///
/// The manual's page on the command explains each option. Where a layer is asked for, a picture of the same size will do too: give its
/// path from the project's folder.
#[derive(GodotClass)]
#[class(tool, init, base = Resource)]
pub(crate) struct VastMapSlice {
    /// A picture; a Tiled, LDtk or Universal VTT level; or a Photoshop, Krita, OpenRaster or Aseprite file. Keep it outside the project,
    /// or in a folder with a `.gdignore`, so that Godot does not import it.
    #[export(global_file)]
    #[var(set = set_source)]
    source: GString,
    /// The archive that is written. If it is empty, the editor names one after the source.
    #[export(file = "*.pmtiles")]
    pub(crate) map: GString,
    /// How tiles are encoded. Auto takes the smallest for each, and is slow.
    #[export]
    format: Format,
    /// From 1 to 100 it makes Webp and Auto lossy, and 0 keeps them exact.
    #[export(range = (0.0, 100.0))]
    quality: u32,
    /// Whether the zoomed-out levels keep hard edges.
    #[export]
    pixel_art: bool,
    /// Whether it holds values and not colours, as a mask does.
    #[export]
    data: bool,

    /// The layers to take. Without any, all the visible ones are.
    #[export_group(name = "Layers")]
    #[export]
    layers: PackedStringArray,
    /// The layers to leave out.
    #[export]
    without: PackedStringArray,
    /// The layers that an actor walks behind and before.
    #[export]
    props: PackedStringArray,
    /// The layers whose objects the game spawns.
    #[export]
    objects: PackedStringArray,
    /// The layers that are solid ground.
    #[export]
    solid: PackedStringArray,
    /// The layers outside which all is solid.
    #[export]
    walkable: PackedStringArray,
    /// Further textures of each tile, each as `NAME=LAYER`. The one named `normal` is a normal map.
    #[export]
    channels: PackedStringArray,
    /// Any further options of `vastmap slice`, such as `--tile-size=512`.
    #[export_group(name = "Advanced")]
    #[export]
    more_options: PackedStringArray,

    /// Why its last slice failed.
    pub(crate) error: Option<String>,
    pub(crate) is_named_by_editor: bool,
    base: Base<Resource>,
}

#[godot_api]
impl VastMapSlice {
    /// The editor has written the map.
    #[signal]
    fn sliced();

    /// The editor could not slice the source. The map is as it was.
    #[signal]
    fn failed(message: GString);

    /// An absolute path is kept as one from the project's folder, so that it holds in every checkout.
    #[func]
    fn set_source(&mut self, source: GString) {
        // A name that came from a wrong source is not kept.
        if self.error.is_some()
            && self.is_named_by_editor
            && !on_disk(&self.map.to_string()).exists()
        {
            self.map = GString::new();
        }
        let path = PathBuf::from(source.to_string());
        let relative = pathdiff::diff_paths(&path, on_disk("res://"))
            .filter(|relative| path.is_absolute() && relative.is_relative());
        self.source = relative.map_or(source, |relative| {
            let steps: Vec<_> = relative.iter().map(|step| step.to_string_lossy()).collect();
            GString::from(&format!("res://{}", steps.join("/")))
        });
    }
}

impl VastMapSlice {
    /// A name for its map that no file and no other slice has. It gives `None` if it has a map already, or no source.
    pub(crate) fn fresh_map(&self, is_taken: impl Fn(&str) -> bool) -> Option<GString> {
        if self.source.is_empty() || !self.map.is_empty() {
            return None;
        }
        let stem = self.source.get_file().get_basename();
        let numbered = (2..).map(|number| format!("res://{stem}_{number}.pmtiles"));
        let mut names = std::iter::once(format!("res://{stem}.pmtiles")).chain(numbered);
        names
            .find(|name| !on_disk(name).exists() && !is_taken(name))
            .map(|name| GString::from(&name))
    }

    /// What follows `vastmap slice`, once it has a source and a map.
    pub(crate) fn arguments(&self) -> Option<Vec<String>> {
        if self.source.is_empty() || self.map.is_empty() {
            return None;
        }
        let format = match self.format {
            Format::Png => "png",
            Format::Webp => "webp",
            Format::Jpeg => "jpeg",
            Format::Auto => "auto",
        };
        let mut words = vec![
            format!("--output={}", on_disk(&self.map.to_string()).display()),
            format!("--format={format}"),
        ];
        words.extend((self.quality > 0).then(|| format!("--quality={}", self.quality)));
        words.extend(self.pixel_art.then(|| "--filter=nearest".into()));
        words.extend(self.data.then(|| "--data".into()));
        for (option, names) in [
            ("--layer=", &self.layers),
            ("--without=", &self.without),
            ("--props=", &self.props),
            ("--objects=", &self.objects),
            ("--solid=", &self.solid),
            ("--walkable=", &self.walkable),
            ("--channel=", &self.channels),
            ("", &self.more_options),
        ] {
            // The inspector adds an empty row before the user types.
            let given = names.as_slice().iter().filter(|name| !name.is_empty());
            words.extend(given.map(|name| format!("{option}{name}")));
        }
        words.extend([
            "--".into(),
            on_disk(&self.source.to_string()).display().to_string(),
        ]);
        Some(words)
    }
}

/// Where a path of the project is, in the editor.
pub(crate) fn on_disk(path: &str) -> PathBuf {
    ProjectSettings::singleton()
        .globalize_path(path)
        .to_string()
        .into()
}
