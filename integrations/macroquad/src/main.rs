//! A streamed map in macroquad: `cargo run --release -p vastmap-macroquad [MAP]`. The arrows scroll.

#[path = "../../../examples/common/terrain.rs"]
mod terrain;

use macroquad::prelude::*;
use vastmap::{Streamer, View};

#[macroquad::main("vastmap in macroquad")]
async fn main() -> vastmap::Result<()> {
    let map = terrain::from_arguments()?;
    let mut streamer = Streamer::new();
    let world = streamer.add(&map)?;
    let mut center = map.pyramid().size().map(|side| f64::from(side) / 2.0);
    loop {
        let step = |plus, minus| {
            (f64::from(is_key_down(plus)) - f64::from(is_key_down(minus)))
                * 900.0
                * f64::from(get_frame_time())
        };
        center = [
            center[0] + step(KeyCode::Right, KeyCode::Left),
            center[1] + step(KeyCode::Down, KeyCode::Up),
        ];

        streamer.set_view(
            world,
            View::new(center, 1.0, [screen_width() as u32, screen_height() as u32]),
        );
        streamer.update(|tile| {
            Texture2D::from_rgba8(tile.width() as u16, tile.height() as u16, tile.pixels())
        });
        for quad in streamer.quads(world) {
            let ([x, y, width, height], [u, v, w, h]) = (quad.screen_rect(), quad.source.to_f32());
            let (dest_size, source) = (Some(vec2(width, height)), Some(Rect::new(u, v, w, h)));
            draw_texture_ex(
                quad.texture,
                x,
                y,
                WHITE,
                DrawTextureParams {
                    dest_size,
                    source,
                    ..Default::default()
                },
            );
        }
        next_frame().await;
    }
}
