//! A generated world of 2³⁰ px a side, streamed in 64 MiB through the `TileSource` in `common/terrain.rs`.
//!
//! `cargo run --release --example endless`

#[path = "common/terrain.rs"]
mod terrain;
#[path = "common/window.rs"]
mod window;

use vastmap::{Compositor, Streamer, Texture, View};
use winit::keyboard::KeyCode;

fn main() -> window::Outcome {
    let mut streamer = Streamer::builder().budget(64 << 20).build();
    let world = streamer.add(&terrain::world(terrain::SIDE)?)?;
    let mut center = terrain::shore([5e8, 5e8], terrain::SIDE);
    let mut zoom = 0.5f64;

    window::run(
        "endless: arrows or WASD to fly, Q and E to zoom",
        |input, frame| {
            let doublings =
                f64::from(input.is_down(KeyCode::KeyE)) - f64::from(input.is_down(KeyCode::KeyQ));
            zoom = (zoom * (2.0 * doublings * input.seconds).exp2()).clamp(5e-7, 4.0);
            center = [0, 1]
                .map(|axis| center[axis] + input.direction()[axis] * 700.0 * input.seconds / zoom);

            streamer.set_view(world, View::new(center, zoom, window::SIZE));
            streamer.update(Texture::new);
            frame.as_chunks_mut().0.fill([0, 0, 0, 255]);
            Compositor::new().draw(streamer.patches(world), frame)
        },
    )
}
