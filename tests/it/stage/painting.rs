use std::time::Duration;

use vastmap::{Blend, CanvasSettings, ErrorKind, MapSettings, MapSource, Rect, Stage, WorldCast};

use super::{Game, MAIN, camera, picture, square, world};
use crate::support::FRAME;

const RED: [u8; 4] = [255, 0, 0, 255];

fn ground(seed: u8) -> MapSettings {
    MapSettings::new(world(seed)).with_canvas(CanvasSettings::over())
}

#[test]
fn a_crater_is_felt_in_the_frame_that_made_it() {
    let mut game = Game::new();
    let map = game.stage.add(ground(0));
    let area = Rect::square([512.0; 2], 100.0);
    game.keep(map, area);
    game.stage
        .draw(map, &square(80, RED), [512.0; 2], Blend::Erase);
    assert_eq!(game.stage.sample(map, [512.0; 2]).unwrap()[3], 0);
    let cast = game
        .stage
        .cast(map, [480.5, 500.5], [600.0, 500.5], |pixel| pixel[3] >= 128);
    assert!(
        matches!(
            cast,
            WorldCast::Hit {
                pixel: [552, 500],
                ..
            }
        ),
        "{cast:?}"
    );
    assert!(game.stage.keep(map, area));
}

#[test]
fn a_stamp_appears_whole_also_when_one_comes_on_every_frame() {
    let mut game = Game::with(Stage::builder().upload_allowance(FRAME, 1));
    let uneven = world(0)
        .delayed(|tile| Duration::from_millis(u64::from(tile.column * 37 + tile.row * 11) % 70));
    let map = game
        .stage
        .add(MapSettings::new(uneven).with_canvas(CanvasSettings::over()));
    game.stage.set_camera(MAIN, camera([512.0; 2]));
    game.frames(400);
    let mut states = Vec::new();
    for frame in 0..100 {
        game.stage.draw(
            map,
            &square(100, [frame, 1, 2, 255]),
            [512.0; 2],
            Blend::Replace,
        );
        game.frame();
        let points = (0..16).map(|index| {
            [
                464.0 + 32.0 * f64::from(index % 4),
                464.0 + 32.0 * f64::from(index / 4),
            ]
        });
        let mut stamps: Vec<_> = points
            .map(|point| {
                game.shown(map, MAIN, point)
                    .filter(|seen| seen[1..] == [1, 2, 255])
            })
            .collect();
        stamps.dedup();
        assert_eq!(stamps.len(), 1, "frame {frame}: {stamps:?}");
        states.push(stamps[0]);
        assert!(game.stage.is_loaded(map));
    }
    states.dedup();
    assert!(states.len() > 60, "only {} states were shown", states.len());
    game.until(|stage| stage.is_sharp(map));
    assert_eq!(game.shown(map, MAIN, [512.0; 2]), Some([99, 1, 2, 255]));
}

#[test]
fn a_canvas_with_a_size_of_its_own_takes_a_stamp_across_its_wrap_line() {
    let mut game = Game::new();
    let mut settings = MapSettings::new(MapSource::blank([300, 200]))
        .with_canvas(CanvasSettings::filled([0, 0, 0, 255]));
    settings.wrap = [true; 2];
    let fog = game.stage.add(settings);
    game.stage
        .draw(fog, &square(20, RED), [600.0, -200.0], Blend::Over);
    assert!(game.stage.keep(fog, Rect::square([0.0; 2], 400.0)));
    let whole = game
        .stage
        .region(
            fog,
            Rect {
                left: 0.0,
                top: 0.0,
                right: 300.0,
                bottom: 200.0,
            },
        )
        .unwrap();
    assert_eq!(
        whole
            .pixels()
            .as_chunks()
            .0
            .iter()
            .filter(|pixel| **pixel == RED)
            .count(),
        400
    );
    game.stage.set_camera(MAIN, camera([0.0; 2]));
    game.until(|stage| stage.is_sharp(fog));
    for corner in Rect::square([0.0; 2], 9.5).corners() {
        assert_eq!(
            [
                game.shown(fog, MAIN, corner),
                game.stage.sample(fog, corner)
            ],
            [Some(RED); 2]
        );
    }
}

#[test]
fn after_a_new_source_is_set_a_restore_goes_to_the_new_map_and_the_sampler_forgets_the_old() {
    let mut game = Game::new();
    let map = game.stage.add(ground(0));
    let area = Rect::square([12.0, 10.0], 8.0);
    game.stage
        .draw(map, &square(2, RED), [6.0, 6.0], Blend::Over);
    let save = game.stage.save(map).unwrap();
    game.stage
        .draw(map, &square(2, RED), [10.0, 6.0], Blend::Over);
    game.keep(map, area);

    let stored =
        MapSettings::new("tests/fixtures/v1/one.pmtiles").with_canvas(CanvasSettings::over());
    game.stage.set(map, stored);
    assert!(game.stage.sample(map, [14.0, 14.0]).is_none() && !game.stage.keep(map, area));
    game.stage.restore(map, &save);
    game.stage
        .draw(map, &square(2, RED), [14.0, 6.0], Blend::Over);
    assert_eq!(game.stage.save(map).unwrap(), save);
    game.keep(map, area);
    assert_eq!(
        [6.0, 10.0, 14.0].map(|x| game.stage.sample(map, [x, 6.0]) == Some(RED)),
        [true, false, true]
    );
    assert_ne!(
        game.stage.sample(map, [14.0, 14.0]),
        Some(picture(0, 14, 14))
    );
    assert!(game.failures().is_empty());
}

#[test]
fn what_is_drawn_before_there_is_a_source_lands_around_the_anchor() {
    let mut game = Game::new();
    let mut settings = MapSettings::new(MapSource::default()).with_canvas(CanvasSettings::over());
    settings.framing.anchor = [0.5; 2];
    let map = game.stage.add(settings.clone());
    game.stage
        .draw(map, &square(2, RED), [10.0, 0.0], Blend::Over);
    game.frames(3);
    settings.source = world(0).into();
    game.stage.set(map, settings);
    game.keep(map, Rect::square([0.0; 2], 20.0));
    assert_eq!(game.stage.sample(map, [9.5, -0.5]), Some(RED));
    assert_eq!(
        game.stage.sample(map, [8.5, -0.5]),
        Some(picture(0, 2056, 2047))
    );
}

#[test]
fn a_damaged_save_and_a_map_without_a_canvas_fail_and_change_nothing() {
    let mut game = Game::new();
    let maps = [ground(0), MapSettings::new(world(0))].map(|settings| game.stage.add(settings));
    for map in maps {
        game.stage.draw(map, &square(2, RED), [6.0; 2], Blend::Over);
    }
    let save = game.stage.save(maps[0]).unwrap();
    game.stage.restore(maps[0], &save[..save.len() - 1]);
    game.frame();
    assert_eq!(
        game.failures()
            .iter()
            .map(|error| error.kind())
            .collect::<Vec<_>>(),
        [ErrorKind::Usage, ErrorKind::Corrupt]
    );
    assert!(game.stage.save(maps[0]).unwrap() == save && game.stage.save(maps[1]).is_err());
}
