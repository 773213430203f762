//! Maps on disk: what they were sliced as, and what happens when they are sliced again.

use std::time::Instant;

use vastmap::{
    Alpha, Blend, CanvasSettings, ErrorKind, Filter, Image, MapSettings, Rect, Slicer, Stage,
    TextureFormat,
};

use super::{Game, MAIN, SIDE, camera, picture, square};
use crate::support::{FRAME, LONG, slice};

fn version(seed: u8) -> Image {
    Image::from_fn(1500, 200, |x, y| picture(seed, x, y))
}

fn slicer() -> Slicer {
    Slicer::new().tile_size(SIDE)
}

#[test]
fn a_replaced_map_is_opened_again_with_what_was_drawn_on_it() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("world");
    slice(&slicer(), &version(1), &path).unwrap();
    let mut game = Game::new();
    game.stage.set_camera(MAIN, camera([100.0; 2]));
    let ground = game
        .stage
        .add(MapSettings::new(&path).with_canvas(CanvasSettings::over()));
    let twin = game.stage.add(MapSettings::new(&path));
    game.stage
        .draw(ground, &square(4, [9; 4]), [1400.0, 100.0], Blend::Replace);
    game.keep(ground, Rect::square([100.0; 2], 9.0));
    game.frames(30);

    slice(&slicer(), &version(2), &path).unwrap();
    game.stage.set_camera(MAIN, camera([1400.0, 100.0]));
    game.until(|stage| stage.is_loaded(ground) && stage.is_loaded(twin));
    for map in [ground, twin] {
        assert_eq!(
            game.shown(map, MAIN, [1420.0, 100.0]),
            Some(picture(2, 1420, 100))
        );
    }
    assert_eq!(game.shown(ground, MAIN, [1400.0, 100.0]), Some([9; 4]));
    game.keep(ground, Rect::square([100.0; 2], 9.0));
    assert_eq!(
        game.stage.sample(ground, [100.0; 2]),
        Some(picture(2, 100, 100))
    );
    assert!(game.failures().is_empty(), "{:?}", game.failures());
}

#[test]
fn a_map_that_the_game_opened_cannot_be_reopened_and_says_so_once() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("world");
    let mut game = Game::new();
    let map = game.stage.add(MapSettings::new(
        slice(&slicer(), &version(1), &path).unwrap(),
    ));
    slice(&slicer(), &version(2), &path).unwrap();
    game.stage.set_camera(MAIN, camera([100.0; 2]));
    game.frames(100);
    assert!(matches!(game.failures()[..], [error] if error.kind() == ErrorKind::Replaced));
    assert!(game.stage.is_loaded(map));
}

#[test]
fn hot_reloading_shows_a_new_slice_that_nothing_reads() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("world.pmtiles");
    let mut game = Game {
        stage: Stage::new(),
        events: Vec::new(),
    };
    let mut settings = MapSettings::new(&path);
    settings.hot_reload = true;
    let map = game.stage.add(settings);
    game.stage.set_camera(MAIN, camera([100.0; 2]));
    game.frame();
    for seed in [1, 2] {
        slice(&slicer(), &version(seed), &path).unwrap();
        let began = Instant::now();
        while game.shown(map, MAIN, [100.0; 2]) != Some(picture(seed, 100, 100)) {
            assert!(began.elapsed() < LONG);
            std::thread::sleep(FRAME);
            game.frame();
        }
    }
}

#[test]
fn data_reaches_the_texture_as_it_is_and_pixel_art_is_nearest() {
    let folder = tempfile::tempdir().unwrap();
    let values = Image::from_fn(150, 110, |x, y| match x {
        0..70 => [0; 4],
        70..135 => [x as u8, y as u8, 200, 0],
        _ => [x as u8, y as u8, 200, 77],
    });
    let data = slice(&slicer().data(true), &values, &folder.path().join("data")).unwrap();
    let art = slice(
        &slicer().filter(Filter::Nearest),
        &values,
        &folder.path().join("art"),
    )
    .unwrap();
    for alpha in [Alpha::Premultiplied, Alpha::Spread] {
        let mut game = Game::with(Stage::builder().alpha(alpha));
        let mut settings = MapSettings::new(data.clone());
        settings.format = TextureFormat::Bc7;
        let maps =
            [settings, MapSettings::new(art.clone())].map(|settings| game.stage.add(settings));
        game.stage.set_camera(MAIN, camera([75.0, 55.0]));
        game.until(|stage| maps.iter().all(|map| stage.is_sharp(*map)));
        assert!(
            Image::from_fn(150, 110, |x, y| game
                .shown(maps[0], MAIN, [x.into(), y.into()])
                .unwrap())
                == values
        );
        assert!(
            game.stage
                .quads(maps[0], MAIN)
                .all(|quad| quad.texture.is_data)
        );
        let mut art_quads = game.stage.quads(maps[1], MAIN).peekable();
        assert!(
            art_quads.peek().is_some()
                && art_quads
                    .all(|quad| quad.texture.filter == Filter::Nearest && !quad.texture.is_data)
        );
    }
}
