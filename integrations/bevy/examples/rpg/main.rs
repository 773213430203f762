//! A small RPG: `cargo run --release -p bevy_vastmap --example rpg [FOLDER]`. The arrows walk, Space blasts the rock ahead, and
//! the portal leads to another shore. Its art is written to the folder first. Slice another picture to `world.pmtiles` there
//! while it runs, to see that at once.

#[path = "../../../../examples/common/art.rs"]
mod art;
mod hero;
mod land;
mod loading;
#[path = "../../../../examples/common/rpg.rs"]
mod rpg;
#[path = "../../../../examples/common/terrain.rs"]
mod terrain;

use std::path::PathBuf;

use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy_vastmap::VastMapPlugin;

fn main() -> Result {
    let named = std::env::args_os().nth(1).map(PathBuf::from);
    let folder =
        std::path::absolute(named.unwrap_or_else(|| std::env::temp_dir().join("vastmap-rpg")))?;
    rpg::write(&folder)?;
    let assets = AssetPlugin {
        file_path: folder.display().to_string(),
        ..default()
    };
    let window = Window {
        title: "rpg".into(),
        resolution: (960, 640).into(),
        ..default()
    };
    let window = WindowPlugin {
        primary_window: Some(window),
        ..default()
    };
    // Otherwise the world can be drawn before the fog's shader is ready.
    let render = RenderPlugin {
        synchronous_pipeline_compilation: true,
        ..default()
    };
    App::new()
        .add_plugins(
            DefaultPlugins
                .set(assets)
                .set(window)
                .set(render)
                .set(ImagePlugin::default_nearest()),
        )
        .add_plugins((
            VastMapPlugin::default(),
            land::plugin,
            loading::plugin,
            hero::plugin,
        ))
        .run();
    Ok(())
}
