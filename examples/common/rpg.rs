//! The files of the small RPG that the Bevy and Godot examples are.

use std::path::Path;

use vastmap::atlas::Format;
use vastmap::{Blend, Canvas, Image, Result, Slicer};

use crate::{art, terrain};

const SIDE: u32 = 6000;
/// Where the hero begins and where the portal leads, in map pixels.
pub const SHORES: [[f32; 2]; 2] = [[2400.0, 3000.0], [4700.0, 1300.0]];
/// How far right of each the portal stands.
pub const PORTAL: f32 = 230.0;

/// Writes them, unless they are there.
pub fn write(folder: &Path) -> Result<()> {
    let last = folder.join("world.pmtiles");
    if last.exists() {
        return Ok(());
    }
    let sprites = art::sprites()?;
    sprites.save(folder.join("sprites.json"), Format::JsonHash)?;
    for name in ["hero", "portal"] {
        let frames: Result<Vec<Image>> = sprites
            .animation(name)
            .into_iter()
            .map(|frame| sprites.sprite(frame))
            .collect();
        side_by_side(&frames?).save_png(folder.join(format!("{name}.png")))?;
    }
    let world = terrain::world(SIDE)?;
    let mut rocks = Canvas::over(&art::rocks(world.pyramid()));
    let hole = art::disc(90, 1.5, [255; 4]);
    for [x, y] in SHORES {
        for step in (0..=PORTAL as i64).step_by(10) {
            rocks.draw(&hole, [x as i64 + step - 45, y as i64 - 45], Blend::Erase);
        }
    }
    let slicer = Slicer::new();
    slicer.slice_map(&art::clouds()?, folder.join("clouds.pmtiles"))?;
    slicer.slice_map(&rocks.map(), folder.join("rocks.pmtiles"))?;
    slicer.slice_map(&world, last).map(drop)
}

fn side_by_side(frames: &[Image]) -> Image {
    let [width, height] = frames[0].size();
    Image::from_fn(width * frames.len() as u32, height, |x, y| {
        frames[(x / width) as usize].pixel(x % width, y)
    })
}
