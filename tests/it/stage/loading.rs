use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use vastmap::{
    Camera, CameraId, Error, ErrorKind, MapSettings, MapSource, Opener, Opening, Pyramid, Result,
    Stage, StageEvent, View,
};

use super::{Game, MAIN, SIDE, TILE, camera, picture, world};
use crate::support::{Pak, map_of, marked};

fn slow_world() -> MapSettings {
    MapSettings::new(world(0).delayed(|_| Duration::from_millis(50)))
}

#[test]
fn loaded_comes_after_every_teleport_and_not_while_walking() {
    let mut game = Game::new();
    game.stage.set_camera(MAIN, camera([500.0; 2]));
    let map = game.stage.add(slow_world());
    game.load(map);
    assert_eq!(game.take_loaded(), 1);
    // The last place is still cached.
    for place in [3000.0, 1500.0, 3000.0] {
        game.stage.set_camera(MAIN, camera([place; 2]));
        assert!(!game.stage.is_loaded(map));
        game.load(map);
        assert_eq!(
            game.shown(map, MAIN, [place; 2]),
            Some(picture(0, place as u32, place as u32))
        );
        game.frames(30);
        assert_eq!(game.take_loaded(), 1);
    }
    for step in 0..100 {
        game.stage
            .set_camera(MAIN, camera([3000.0 + f64::from(step), 3000.0]));
        game.frame();
    }
    assert_eq!(game.take_loaded(), 0);
    game.stage.expect_loaded(map);
    game.frame();
    assert_eq!(game.take_loaded(), 1);
}

#[test]
fn progress_reaches_1_on_a_short_budget_for_a_view_and_for_preloads() {
    let flat = map_of(
        Pyramid::new(4096, 4096, SIDE).unwrap().with_levels(1),
        |tile, _| Ok(marked(tile, SIDE)),
    );
    for source in [world(0), flat] {
        let mut game = Game::with(Stage::builder().budget(12 * TILE));
        let map = game.stage.add(MapSettings::new(source));
        let preloads = [Some(map), None].map(|map| game.stage.preload(map, [3000.0; 2]));
        game.stage.set_camera(MAIN, camera([500.0; 2]));
        game.load(map);
        assert!(!game.stage.is_sharp(map));
        // A game goes on moving while it waits.
        let mut x = 500.0;
        game.until(|stage| {
            x += 5.0;
            stage.set_camera(MAIN, camera([x, 500.0]));
            preloads
                .iter()
                .all(|preload| stage.preload_progress(*preload) == 1.0)
        });
        assert!(x < 800.0);
    }
}

#[test]
fn a_map_off_the_stage_loads_its_preload_and_is_sharp_when_it_comes_on() {
    let mut game = Game::new();
    game.stage.set_camera(MAIN, camera([0.0; 2]));
    let map = game.stage.add(slow_world());
    game.stage.set_cameras_of(map, []);
    let preload = game.stage.preload(Some(map), [2000.0; 2]);
    game.load(map);
    assert!(game.stage.preload_progress(preload) < 1.0);
    game.until(|stage| stage.preload_progress(preload) == 1.0);
    game.stage
        .set_cameras_of(map, [(MAIN, camera([2000.0; 2]))]);
    game.frame();
    assert!(game.stage.is_sharp(map));

    game.stage.move_preload(preload, [300.0; 2]);
    assert_eq!(game.stage.preload_progress(preload), 0.0);
    game.stage.remove_preload(preload);
    assert_eq!(game.stage.preload_progress(preload), 1.0);
}

#[test]
fn a_program_that_draws_on_demand_is_woken_until_all_is_sharp_and_then_sleeps() {
    let mut game = Game::new();
    game.stage.set_camera(MAIN, camera([500.0; 2]));
    let map = game.stage.add(slow_world());
    game.until(|stage| stage.next_update() != Some(Duration::ZERO));
    assert!(game.stage.is_sharp(map));
    game.until(|stage| stage.next_update().is_none());
    game.stage.set_camera(MAIN, camera([500.0; 2]));
    assert_eq!(game.stage.next_update(), None);
    game.stage.set_camera(MAIN, camera([501.0; 2]));
    assert_eq!(game.stage.next_update(), Some(Duration::ZERO));
}

#[test]
fn a_wrong_path_fails_once_by_name_and_ends_the_loading() {
    let mut game = Game::new();
    game.stage.set_camera(MAIN, camera([0.0; 2]));
    let map = game.stage.add(MapSettings::new("no/such.pmtiles"));
    let preload = game.stage.preload(None, [0.0; 2]);
    assert_eq!(
        [
            game.stage.progress(map),
            game.stage.preload_progress(preload)
        ],
        [0.0; 2]
    );
    game.frames(100);
    assert_eq!(
        [
            game.stage.progress(map),
            game.stage.preload_progress(preload)
        ],
        [1.0; 2]
    );
    assert!(matches!(game.failures()[..], [error] if error.to_string().contains("such.pmtiles")));
    assert_eq!(game.take_loaded(), 1);
}

/// Is busy for its first five attempts.
struct Busy(Arc<AtomicU32>);

impl Opener for Busy {
    fn open(&self) -> Result<Opening> {
        if self.0.fetch_add(1, Relaxed) < 5 {
            return Err(Error::new(ErrorKind::Unavailable, "busy"));
        }
        let archive = include_bytes!("../../fixtures/v1/one.pmtiles").to_vec();
        Ok(Opening::from_transport(
            Pak([("one.pmtiles".into(), archive)].into()),
            "one.pmtiles",
        ))
    }
}

#[test]
fn a_passing_failure_is_told_once_and_retried_with_back_off_for_all_maps_together() {
    let attempts = Arc::<AtomicU32>::default();
    let mut game = Game::new();
    let maps = [(); 2].map(|()| {
        game.stage.add(MapSettings::new(MapSource::custom(
            "one",
            Busy(attempts.clone()),
        )))
    });
    game.frames(60);
    assert!(attempts.load(Relaxed) < 5 && !game.stage.is_loaded(maps[0]));
    game.load(maps[1]);
    assert_eq!((attempts.load(Relaxed), game.failures().len()), (6, 2));
    assert!(
        game.stage.map(maps[0]).is_some() && game.stage.map(maps[0]) == game.stage.map(maps[1])
    );
    assert_eq!(
        game.events
            .iter()
            .filter(|event| matches!(event, StageEvent::Opened(_)))
            .count(),
        2
    );
}

#[test]
fn quads_land_where_the_transform_the_anchor_and_the_parallax_put_them() {
    let mut game = Game::new();
    let mut settings = MapSettings::new(world(0));
    // Twice the size, with y up.
    settings.transform = [2.0, 0.0, 0.0, -2.0, 100.0, 50.0];
    settings.framing.anchor = [0.5; 2];
    settings.parallax = [0.5, 1.0];
    let map = game.stage.add(settings);
    let view = View::new([400.0, 250.0], 0.5, [160, 120]).with_rotation(0.3);
    game.stage.set_camera(MAIN, view.into());
    game.stage.set_camera(
        CameraId(1),
        Camera::from(View::new([0.0; 2], 0.01, [20, 20])),
    );
    game.load(map);

    let in_world = |[x, y]: [f64; 2]| {
        [
            2.0 * (x - 2048.0) + 100.0 + 200.0,
            50.0 - 2.0 * (y - 2048.0),
        ]
    };
    assert_eq!(
        game.stage.to_world(map, [2100.0, 1900.0]),
        Some(in_world([2100.0, 1900.0]))
    );
    assert_eq!(
        game.stage.to_map(map, [400.0, 250.0]),
        Some([2098.0, 1948.0])
    );
    assert_eq!(
        game.shown(map, MAIN, [2098.0, 1948.0]),
        Some(picture(0, 2098, 1948))
    );
    for quad in game.stage.quads(map, MAIN) {
        for (corner, drawn) in quad.world.corners().into_iter().zip(quad.screen) {
            let [x, y] = view.to_screen(in_world(corner));
            assert!((x - f64::from(drawn[0])).hypot(y - f64::from(drawn[1])) < 1e-3);
        }
    }
}

#[test]
fn catching_up_covers_a_camera_that_was_set_after_the_update() {
    let mut game = Game::new();
    let map = game.stage.add(slow_world());
    game.stage.set_camera(MAIN, camera([500.0; 2]));
    game.frames(200);
    for (center, is_sharp) in [(560.0, true), (3000.0, false)] {
        game.stage.set_camera(MAIN, camera([center, 500.0]));
        game.stage.catch_up(map);
        assert!(game.shown(map, MAIN, [center + 79.0, 500.0]).is_some());
        assert_eq!(game.stage.is_sharp(map), is_sharp);
    }
    game.until(|stage| stage.is_sharp(map));
}

#[test]
fn a_cropped_mirrored_and_stretched_map_shows_and_loads_only_its_part() {
    let mut game = Game::with(Stage::builder().prefetch(false));
    let mut settings = MapSettings::new(world(0));
    settings.framing.crop = Some(vastmap::Rect {
        left: 1000.0,
        top: 500.0,
        right: 1040.0,
        bottom: 520.0,
    });
    settings.framing.flip = [true, false];
    settings.framing.size = Some([80.0, 60.0]);
    settings.framing.anchor = [0.5; 2];
    let map = game.stage.add(settings);
    game.stage.set_camera(MAIN, camera([0.0; 2]));
    game.load(map);
    assert_eq!(
        game.stage.to_map(map, [-40.0, -30.0]),
        Some([1040.0, 500.0])
    );
    assert_eq!(
        game.shown(map, MAIN, [1039.5, 500.5]),
        Some(picture(0, 1039, 500))
    );
    let area = |[x, y, width, height]: [f32; 4]| {
        assert!((40.0..=120.0).contains(&x) && (30.0..=90.0).contains(&y));
        -width * height
    };
    assert_eq!(
        game.stage
            .quads(map, MAIN)
            .map(|quad| area(quad.screen_rect()))
            .sum::<f32>(),
        80.0 * 60.0
    );
    assert_eq!(game.stage.stats().textures, 4 + 1);
}
