use std::sync::atomic::Ordering::Relaxed;

use vastmap::{CameraId, ErrorKind, Filter, MapSettings, Rect, Stage};

use super::{Game, MAIN, TILE, camera, counted, picture, world};

#[test]
fn maps_cameras_and_samplers_stay_within_one_budget() {
    let mut game = Game::with(Stage::builder().budget(200 * TILE));
    let maps = [0, 1, 2, 3, 4].map(|seed| game.stage.add(MapSettings::new(world(seed))));
    for frame in 0..300 {
        let x = 500.0 + 3.0 * f64::from(frame);
        game.stage.set_camera(MAIN, camera([x, 500.0]));
        game.stage.set_camera(CameraId(1), camera([2000.0, x]));
        for actor in 0..20 {
            game.stage
                .keep(maps[0], Rect::square([x, 100.0 * f64::from(actor)], 8.0));
        }
        game.frame();
        assert!(game.stage.stats().bytes <= 200 * TILE, "frame {frame}");
    }
    assert!(game.stage.stats().coarsened && game.failures().is_empty());
    assert!(
        maps.iter()
            .all(|map| !game.stage.status(*map, MAIN).unwrap().blank)
    );
}

#[test]
fn two_maps_of_one_source_share_their_loads_and_textures() {
    let (map, reads) = counted([4096; 2], |x, y| picture(0, x, y));
    let mut game = Game::new();
    game.stage.set_camera(MAIN, camera([500.0; 2]));
    let first = game.stage.add(MapSettings::new(map.clone()));
    game.frames(30);
    let before = (reads.load(Relaxed), game.stage.stats().uploads);
    let second = game.stage.add(MapSettings::new(map));
    game.frame();
    assert!(game.stage.is_sharp(second));
    game.stage.remove(first);
    game.frames(30);
    assert!(game.stage.is_sharp(second));
    assert_eq!((reads.load(Relaxed), game.stage.stats().uploads), before);
    game.stage.remove(second);
    game.frame();
    assert_eq!(game.stage.stats().texture_bytes, 0);
}

#[test]
fn a_change_to_one_of_two_twins_leaves_the_other_alone() {
    let mut game = Game::new();
    game.stage.set_camera(MAIN, camera([500.0; 2]));
    let mut settings = MapSettings::new(world(0));
    let twins = [(); 2].map(|()| game.stage.add(settings.clone()));
    game.frames(30);
    settings.filter = Some(Filter::Nearest);
    game.stage.set(twins[0], settings);
    game.frames(30);
    for (map, filter) in twins.into_iter().zip([Filter::Nearest, Filter::Linear]) {
        assert!(game.stage.is_sharp(map));
        assert!(
            game.stage
                .quads(map, MAIN)
                .all(|quad| quad.texture.filter == filter)
        );
    }
}

#[test]
fn a_map_stays_under_its_cap_and_leaves_the_others_sharp() {
    let mut game = Game::new();
    let mut settings = MapSettings::new(world(0));
    let free = game.stage.add(MapSettings::new(world(1)));
    let capped = game.stage.add(settings.clone());
    for (cap, is_sharp) in [(60, true), (16, false), (2, false), (60, true)] {
        settings.budget = Some(cap * TILE);
        game.stage.set(capped, settings.clone());
        for frame in 0..200 {
            game.stage.set_camera(
                MAIN,
                camera([500.0 + 4.0 * f64::from(frame.min(100)), 500.0]),
            );
            game.frame();
            assert!(
                game.stage.stats_of(capped).bytes <= cap * TILE,
                "cap {cap}, frame {frame}"
            );
        }
        assert!(game.stage.is_sharp(free) && game.stage.is_loaded(capped));
        assert_eq!(game.stage.is_sharp(capped), is_sharp, "cap {cap}");
    }
}

#[test]
fn a_cap_too_small_for_a_map_fails_once_and_ends_its_loading() {
    let mut game = Game::new();
    game.stage.set_camera(MAIN, camera([500.0; 2]));
    let mut settings = MapSettings::new(world(0));
    settings.budget = Some(TILE);
    let map = game.stage.add(settings.clone());
    game.frames(10);
    assert!(game.stage.is_loaded(map) && game.failures().len() == 1);
    assert_eq!(game.stage.error(map).unwrap().kind(), ErrorKind::Limit);
    settings.budget = None;
    game.stage.set(map, settings);
    game.until(|stage| stage.is_sharp(map));
    assert!(game.stage.error(map).is_none());
}

#[test]
fn the_default_budget_grows_to_hold_a_larger_cap_and_a_set_one_does_not() {
    let mut game = Game::new();
    let mut settings = MapSettings::new(world(0));
    settings.budget = Some(300 << 20);
    game.stage.add(settings);
    game.frame();
    assert_eq!(game.stage.stats().budget, 300 << 20);
    game.stage.set_budget(Some(10 << 20));
    game.frame();
    assert_eq!(game.stage.stats().budget, 10 << 20);
}
