//! The whole job in one page: slice a picture, stream it, draw it.
//!
//! `cargo run --release --example minimal [MAP]` scrolls for a second without a window, and saves the last frame.

use std::path::PathBuf;
use std::time::Duration;

use vastmap::{Compositor, Image, Map, Result, Slicer, Streamer, Texture, View};

fn main() -> Result<()> {
    let path = std::env::args_os()
        .nth(1)
        .map_or_else(slice_a_picture, |path| Ok(path.into()))?;
    let map = Map::open(path)?;
    let mut streamer = Streamer::builder().budget(16 << 20).build();
    let world = streamer.add(&map)?;

    let mut frame = Image::new(960, 640);
    for step in 0..60 {
        let center = [
            480.0 + f64::from(step) * 16.0,
            320.0 + f64::from(step) * 8.0,
        ];
        streamer.set_view(world, View::new(center, 1.0, frame.size()));
        // An engine makes its own textures here, and draws `streamer.quads(world)`.
        streamer.update(Texture::new);
        frame.pixels_mut().fill(0);
        Compositor::new().draw(streamer.patches(world), frame.pixels_mut())?;
        std::thread::sleep(Duration::from_millis(16));
    }

    frame.save_png("vastmap-minimal.png")?;
    let stats = streamer.stats();
    println!(
        "{} tiles loaded in at most {} bytes; the last frame is vastmap-minimal.png",
        stats.tiles_loaded, stats.peak_bytes
    );
    Ok(())
}

/// A game does this once, at build time: `vastmap slice world.png -o world`.
fn slice_a_picture() -> Result<PathBuf> {
    const SIDE: u32 = 4096;
    let path = std::env::temp_dir().join("vastmap-minimal");
    let paint = |first_row: u32, rows: &mut [u8]| {
        for (index, pixel) in (first_row * SIDE..).zip(rows.as_chunks_mut().0) {
            let x = index % SIDE;
            let y = index / SIDE;
            *pixel = [(x / 16) as u8, (y / 16) as u8, (x ^ y) as u8, 255];
        }
        Ok(())
    };
    Slicer::new().slice_rows([SIDE, SIDE], paint, &path)?;
    Ok(path)
}
