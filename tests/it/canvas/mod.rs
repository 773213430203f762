mod model;
mod patches;
mod saves;

use std::sync::Mutex;
use std::sync::mpsc::channel;

use vastmap::{Blend, Canvas, Image, Pyramid, Region, Streamer, TileId, View};

use crate::support::{FRAME, LONG, level, map_of, marked, marked_map, noise};

const BLACK: [u8; 4] = [0, 0, 0, 255];
const RED: [u8; 4] = [255, 0, 0, 255];

fn square(side: u32, color: [u8; 4]) -> Image {
    Image::from_fn(side, side, |_, _| color)
}

fn pixel(canvas: &Canvas, x: u32, y: u32) -> [u8; 4] {
    let region = Region::new(x, y, 1, 1);
    canvas.map().read_region(0, region).unwrap().pixel(0, 0)
}

#[test]
fn drawing_does_not_wait_for_the_ground() {
    let (release, held) = channel::<()>();
    let held = Mutex::new(held);
    let ground = map_of(Pyramid::new(64, 64, 16).unwrap(), move |tile, _| {
        if tile.level == 0 {
            let _ = held.lock().unwrap().recv();
        }
        Ok(vastmap::TileData::Pixels(square(16, [0, 0, 200, 255])))
    });
    let mut canvas = Canvas::over(&ground);
    let mut streamer = Streamer::new();
    let layer = streamer.add(&canvas.map()).unwrap();
    streamer.set_view(layer, View::fit([64; 2], [64; 2]));
    streamer.update(|_| ());
    canvas.draw(&square(8, [200, 0, 0, 51]), [12, 12], Blend::Over);
    assert!(canvas.bytes() > 0 && !canvas.snapshot().to_bytes().is_empty());
    drop(release);
    assert_eq!(pixel(&canvas, 17, 17), [40, 0, 160, 255]);
}

#[test]
fn a_decal_replaces_only_the_tiles_under_it() {
    let mut canvas = Canvas::over(&marked_map(512, 512, 64));
    let mut streamer = Streamer::builder().deterministic(true).build();
    let layer = streamer.add(&canvas.map()).unwrap();
    streamer.set_view(layer, View::fit([512; 2], [512; 2]));
    let mut uploads_of = |frames: u32| {
        let mut uploads = Vec::new();
        for _ in 0..frames {
            streamer.advance(FRAME);
            streamer.update(|tile| uploads.push(tile.id()));
        }
        uploads
    };
    uploads_of(60);
    canvas.draw(&square(28, RED), [114, 70], Blend::Over);
    let uploads = uploads_of(60);
    let mut finest: Vec<_> = uploads.iter().filter(|tile| tile.level == 0).collect();
    finest.sort();
    assert_eq!(finest, [&TileId::new(0, 1, 1), &TileId::new(0, 2, 1)]);
    for tile in uploads {
        let bounds = canvas.map().pyramid().bounds(tile);
        assert!(
            bounds.left < 142.0
                && bounds.right > 114.0
                && bounds.top < 98.0
                && bounds.bottom > 70.0
        );
    }

    canvas.draw(&square(28, RED), [114, 70], Blend::Over);
    canvas.draw(&square(28, [9, 9, 9, 0]), [300, 300], Blend::Erase);
    assert_eq!(uploads_of(60), []);
}

#[test]
fn a_canvas_that_changes_on_every_frame_finishes_loading() {
    let mut canvas = Canvas::over(&marked_map(512, 512, 64));
    let mut streamer = Streamer::builder().deterministic(true).build();
    let slow = canvas.map().delayed(|_| 2 * FRAME);
    let layer = streamer.add(&slow).unwrap();
    streamer.set_view(layer, View::new([100.0; 2], 1.0, [200; 2]));
    let preload = streamer.preload(layer, View::new([200.0; 2], 1.0, [200; 2]));
    for frame in 0..60 {
        canvas.draw(&square(90, RED), [90 + frame, 120], Blend::Over);
        streamer.advance(FRAME);
        streamer.update(|_| ());
        let progress = [layer, preload].map(|layer| streamer.status(layer).progress);
        assert!(frame > 0 || progress[0] < 1.0);
        assert!(frame < 40 || progress == [1.0; 2], "{frame}: {progress:?}");
    }
}

#[test]
fn memory_follows_what_was_drawn() {
    let side = 1 << 31;
    let mut fog = Canvas::filled(Pyramid::new(side, side, 256).unwrap(), BLACK);
    assert_eq!(fog.bytes(), 0);
    let far = i64::from(side) - 50;
    fog.draw(&square(100, BLACK), [far, far], Blend::Erase);
    assert_eq!(
        (
            pixel(&fog, side - 1, side - 1)[3],
            pixel(&fog, side - 51, side - 1)
        ),
        (0, BLACK)
    );
    assert!(fog.bytes() < 20_000 && fog.snapshot().to_bytes().len() < 1000);
    fog.draw(&square(100, BLACK), [far, far], Blend::Replace);
    fog.draw(&square(9, RED), [i64::MAX, i64::MIN], Blend::Over);
    fog.draw(&Image::new(0, 0), [5, 5], Blend::Replace);
    assert_eq!(fog.bytes(), 0);
}

#[test]
fn blocks_that_have_gone_cold_read_back_the_same() {
    let picture = noise(1500, 1500, true, 1);
    let mut canvas = Canvas::blank(Pyramid::new(1500, 1500, 256).unwrap());
    for top in (0..1500).step_by(10) {
        canvas.draw(
            &picture.crop(Region::new(0, top, 1500, 10)),
            [0, top.into()],
            Blend::Replace,
        );
    }
    assert!(level(&canvas.map(), 0) == picture);
    canvas.clear();
    assert!(level(&canvas.map(), 0) == Image::new(1500, 1500));
}

#[test]
fn a_lost_tile_of_the_ground_does_not_take_the_coarser_levels_along() {
    let ground = map_of(Pyramid::new(256, 256, 64).unwrap(), |tile, _| {
        if tile == TileId::new(0, 0, 0) {
            return Err(vastmap::Error::new(
                vastmap::ErrorKind::NotFound,
                "it is gone",
            ));
        }
        Ok(marked(tile, 64))
    });
    let mut canvas = Canvas::over(&ground);
    canvas.draw(&square(100, RED), [0, 0], Blend::Over);
    assert_eq!(level(&canvas.map(), 2).pixel(20, 20), RED);
    let error = canvas.map().read_tile(TileId::new(0, 0, 0)).unwrap_err();
    assert!(error.to_string().contains("it is gone"));
}

#[test]
fn a_streamer_on_threads_follows_a_canvas_that_another_thread_draws_on() {
    let mut canvas = Canvas::filled(Pyramid::new(300, 300, 64).unwrap(), BLACK);
    let mut streamer = Streamer::new();
    let layer = streamer.add(&canvas.map()).unwrap();
    streamer.set_view(layer, View::fit([300; 2], [300; 2]));
    let painter = std::thread::spawn(move || {
        for index in 0..900 {
            canvas.draw(
                &square(10, RED),
                [index % 30 * 10, index / 30 * 10],
                Blend::Over,
            );
        }
    });
    while !painter.is_finished() {
        streamer.update(|tile| tile.to_image());
    }
    streamer.wait(layer, LONG, |tile| tile.to_image()).unwrap();
    assert_eq!(streamer.quads(layer).count(), 25);
    assert!(
        streamer
            .quads(layer)
            .all(|quad| *quad.texture == square(64, RED))
    );
}
