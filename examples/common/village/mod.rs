//! Stands in for an artist: it paints a village on an island, saves that as a Tiled level, and slices it.
//!
//! A game finds these among the level's objects. Each but the lamps has its picture.
//!
//! | object | is |
//! |---|---|
//! | named `hero` | where the player begins |
//! | of the class `villager` | someone who walks from lamp to lamp |
//! | of the class `lamp` | a light; there are eight, and one is behind the rockfall |
//! | named `crater` | what a blast leaves of the rockfall |

mod ground;
mod paint;
mod plan;
mod sprites;
mod tiled;

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

use vastmap::Slicer;

/// Returns the map's path. The artist's files go into `art` beside it. A map that is there already is left alone.
pub fn write(folder: &Path) -> Result<PathBuf, Box<dyn Error>> {
    let map = folder.join("village.pmtiles");
    if map.exists() {
        return Ok(map);
    }
    let art = folder.join("art");
    fs::create_dir_all(&art)?;
    // Godot is to import none of them.
    fs::write(art.join(".gdignore"), "")?;

    let sprites = sprites::all();
    let props = plan::props();
    let mut ground = ground::paint();
    for prop in &props {
        ground.add_prop(&sprites[prop.sprite], prop.foot);
    }
    ground.colors.save_png(art.join("ground.png"))?;
    ground.normals.save_png(art.join("normals.png"))?;
    ground.walls.save_png(art.join("walls.png"))?;
    for (name, sprite) in &sprites {
        sprite.colors.save_png(art.join(format!("{name}.png")))?;
    }
    fs::write(art.join("village.tmx"), tiled::level(&sprites, &props))?;

    Slicer::new()
        .props("props")
        .objects("things")
        .channel("normal", "normals")
        .solid("walls")
        .solid("props")
        .slice(art.join("village.tmx"), &map)?;
    Ok(map)
}
