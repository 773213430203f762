//! A source that is slow and cannot be cancelled, under a camera that keeps leaving its loads behind.

use std::thread::sleep;
use std::time::Duration;

use vastmap::{Cancel, Image, Map, Pyramid, Result, Streamer, TileData, TileId, TileSource, View};

/// The frames for which the camera stays, which fills the budget. It jumps every ten of the rest.
const STILL_FRAMES: u32 = 480;
const FRAMES: u32 = 720;

struct Slow {
    pyramid: Pyramid,
    load_time: Duration,
}

impl TileSource for Slow {
    fn load(&self, tile: TileId, _: &Cancel) -> Result<TileData> {
        let side = self.pyramid.tile_size();
        let texel = [tile.column as u8, tile.row as u8, tile.level, 255];
        let image = Image::from_pixels(side, side, texel.repeat((side * side) as usize))?;
        if Some(tile) != self.pyramid.top() {
            sleep(self.load_time);
        }
        Ok(TileData::Pixels(image))
    }
}

/// A map that holds each tile's pixels for `load_time` before it returns them.
pub fn map(tile_size: u32, load_time: Duration) -> Result<Map> {
    let pyramid = Pyramid::new(1 << 17, 1 << 17, tile_size)?;
    Ok(Map::from_source(pyramid, Slow { pyramid, load_time }))
}

/// Flies over the maps with textures on the heap. `end_frame` lets a frame's time pass.
pub fn fly(
    maps: &[Map],
    budget: u64,
    viewport: [u32; 2],
    mut end_frame: impl FnMut(),
) -> Result<()> {
    let mut streamer = Streamer::builder().budget(budget).build();
    let layers: Result<Vec<_>> = maps.iter().map(|map| streamer.add(map)).collect();
    let layers = layers?;
    for frame in 0..FRAMES {
        let jumps = frame.saturating_sub(STILL_FRAMES) / 10;
        let center = [9000.0 + 2500.0 * f64::from(jumps), 9000.0];
        for layer in &layers {
            streamer.set_view(*layer, View::new(center, 1.0, viewport));
        }
        streamer.update(|tile| tile.pixels().to_vec());
        end_frame();
    }
    streamer.shutdown(Duration::from_secs(60))
}
