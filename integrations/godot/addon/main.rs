//! Puts the addon into a Godot project: `cargo run --release -p godot_vastmap -- PROJECT`.

use std::env::consts::{ARCH, DLL_PREFIX, DLL_SUFFIX, OS};
use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

const DESCRIPTION: &str = include_str!("vastmap.gdextension");
const ADDRESS: &str = "res://addons/vastmap/vastmap.gdextension";
const LICENCES: [(&str, &str); 2] = [
    ("LICENSE-MIT", include_str!("../../../LICENSE-MIT")),
    ("LICENSE-APACHE", include_str!("../../../LICENSE-APACHE")),
];

fn main() -> ExitCode {
    match install() {
        Ok(addon) => {
            println!("wrote {}", addon.display());
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn install() -> Result<PathBuf, Box<dyn Error>> {
    let project = std::env::args_os().nth(1).map(PathBuf::from);
    let project = project.ok_or("name the folder of a Godot project")?;
    if !project.join("project.godot").is_file() {
        let folder = project.display();
        return Err(
            format!("{folder} has no project.godot; name the folder of a Godot project").into(),
        );
    }
    // Cargo has built the library for this program, but copies it out of `deps` only when that is asked for by itself.
    let name = format!("{DLL_PREFIX}godot_vastmap{DLL_SUFFIX}");
    let built = std::env::current_exe()?.with_file_name("deps").join(&name);
    let library = fs::read(&built).map_err(|cause| format!("{}: {cause}", built.display()))?;

    let addon = project.join("addons").join("vastmap");
    // An app for macOS has one library for both processors.
    let platform = if OS == "macos" {
        OS.into()
    } else {
        format!("{OS}-{ARCH}")
    };
    write(&addon.join(platform), &name, &library)?;
    for (name, text) in LICENCES {
        write(&addon, name, text.as_bytes())?;
    }
    write(&addon, "vastmap.gdextension", DESCRIPTION.as_bytes())?;
    register(&project)?;
    Ok(addon)
}

/// Godot would find the addon by itself, but only in the editor. This lets a project run at once.
fn register(project: &Path) -> Result<(), String> {
    const LIST: &str = "extension_list.cfg";
    let cache = project.join(".godot");
    let known = fs::read_to_string(cache.join(LIST)).unwrap_or_default();
    let others = known.lines().filter(|line| *line != ADDRESS);
    let lines: Vec<&str> = others.chain([ADDRESS, ""]).collect();
    write(&cache, LIST, lines.join("\n").as_bytes())
}

/// By renaming, since writing into a library would crash an editor that has it loaded.
fn write(folder: &Path, name: &str, bytes: &[u8]) -> Result<(), String> {
    let target = folder.join(name);
    let draft = folder.join(format!(".{name}.tmp"));
    fs::create_dir_all(folder)
        .and_then(|()| fs::write(&draft, bytes))
        .and_then(|()| fs::rename(&draft, &target))
        .map_err(|cause| format!("{}: {cause}", target.display()))
}
