//! A 1920×1080 frame from the CPU compositor, beside a plain copy and beside tiny-skia drawing the same tiles.

#[path = "../examples/common/terrain.rs"]
mod terrain;

use std::hint::black_box;
use std::time::{Duration, Instant};

use tiny_skia::{BlendMode, FilterQuality, IntSize, Paint, Pattern, Pixmap, SpreadMode, Transform};
use vastmap::{Compositor, LayerId, Result, Streamer, Texture, Tile, View};

const SIZE: [u32; 2] = [1920, 1080];

/// The median, in milliseconds.
fn time(mut draw: impl FnMut()) -> f64 {
    let run = |_| {
        let start = Instant::now();
        draw();
        start.elapsed()
    };
    let mut times: Vec<_> = (0..101).map(run).collect();
    times.sort_unstable();
    times[50].as_secs_f64() * 1000.0
}

fn loaded<T>(zoom: f64, make: impl FnMut(Tile<'_>) -> T) -> Result<(Streamer<T>, LayerId)> {
    let mut streamer = Streamer::builder().prefetch(false).build();
    let layer = streamer.add(&terrain::world(1 << 16)?)?;
    streamer.set_view(layer, View::new([30_000.0; 2], zoom, SIZE));
    streamer.wait(layer, Duration::from_secs(60), make)?;
    Ok((streamer, layer))
}

fn with_tiny_skia(
    streamer: &Streamer<Option<Pixmap>>,
    layer: LayerId,
    zoom: f32,
    frame: &mut Pixmap,
) {
    for quad in streamer.quads(layer) {
        let ([x, y, width, height], [u, v, ..]) = (quad.screen_rect(), quad.source.to_f32());
        let (Some(tile), Some(rect)) = (
            quad.texture,
            tiny_skia::Rect::from_xywh(x, y, width, height),
        ) else {
            continue;
        };
        let place = Transform::from_row(zoom, 0.0, 0.0, zoom, x - u * zoom, y - v * zoom);
        let shader = Pattern::new(
            tile.as_ref(),
            SpreadMode::Pad,
            FilterQuality::Bilinear,
            1.0,
            place,
        );
        frame.fill_rect(
            rect,
            &Paint {
                shader,
                blend_mode: BlendMode::Source,
                anti_alias: false,
                ..Paint::default()
            },
            Transform::identity(),
            None,
        );
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut frame = Pixmap::new(SIZE[0], SIZE[1]).ok_or("no frame")?;
    let other = vec![1; frame.data().len()];
    let copy = time(|| black_box(frame.data_mut()).copy_from_slice(black_box(&other)));
    println!("| zoom | compared with | all cores (the default) | one thread |\n|---|---|---|---|");
    for zoom in [1.0, 0.75, 1.37] {
        let (streamer, layer) = loaded(zoom, Texture::new)?;
        let [many, one] = [true, false].map(|threaded| {
            time(|| {
                drop(
                    Compositor::new()
                        .threaded(threaded)
                        .draw(streamer.patches(layer), frame.data_mut()),
                )
            })
        });
        let (name, rival) = if zoom == 1.0 {
            ("a plain copy", copy)
        } else {
            let (streamer, layer) = loaded(zoom, |tile| {
                Pixmap::from_vec(
                    tile.pixels().to_vec(),
                    IntSize::from_wh(tile.width(), tile.height())?,
                )
            })?;
            (
                "tiny-skia",
                time(|| with_tiny_skia(&streamer, layer, zoom as f32, &mut frame)),
            )
        };
        let [many, one] =
            [many, one].map(|ours| format!("{ours:.2} ms, {:.2}× its time", ours / rival));
        println!("| {zoom} | {name}, {rival:.2} ms | {many} | {one} |");
    }
    Ok(())
}
