//! Outlines, sliding and sight on a stage, with stamps, saves and patches.

use fastrand::Rng;
use vastmap::{Blend, Body, CanvasSettings, Map, MapSettings, MapSource, Rect, Slicer, Stage};

use super::{Game, Walls, disc, is_within, slab};
use crate::scenes::{Project, png};
use crate::support::level;

#[track_caller]
fn assert_same(game: &mut Game, walls: &Walls, random: &mut Rng) {
    for _ in 0..1500 {
        let point = walls.point(random);
        let expected = walls.is_solid(point);
        assert_eq!(
            game.stage.is_solid(game.map, point),
            Some(expected),
            "{point:?}"
        );
        let is_at_edge = || {
            [-1.0, 0.0, 1.0].iter().any(|x| {
                [-1.0, 0.0, 1.0]
                    .iter()
                    .any(|y| walls.is_solid([point[0] + x, point[1] + y]) != expected)
            })
        };
        assert!(
            game.is_outlined(point) == expected || is_at_edge(),
            "{point:?}"
        );
    }
}

#[test]
fn the_ground_and_its_outlines_follow_stamps_saves_and_clearing_within_a_frame() {
    for seed in 0..4 {
        let (project, mut random) = (Project::new(), Rng::with_seed(seed));
        let stored = Walls::random(&mut random);
        let (mut game, mut walls) = (Game::new(&stored.slice(&project)), stored.clone());
        game.look([350.0, 280.0], [700, 560]);
        assert_same(&mut game, &walls, &mut random);
        let mut saved = None;
        for step in 0..8 {
            let (stamp, center) = (disc(random.u32(1..300)), walls.point(&mut random));
            let blend = [Blend::Erase, Blend::Over, Blend::Replace][step % 3];
            if step == 0 {
                game.stage.draw(game.map, &stamp, center, blend);
            } else {
                game.stage.draw_solid(game.map, &stamp, center, blend);
            }
            // A decal is no wall.
            game.stage
                .draw(game.map, &stamp, walls.point(&mut random), Blend::Over);
            walls.draw(&stamp, center, blend);
            assert_eq!(
                game.stage.is_solid(game.map, center),
                Some(walls.is_solid(center))
            );
            game.frame();
            assert_same(&mut game, &walls, &mut random);
            if step == 4 {
                saved = Some((game.stage.save(game.map).unwrap(), walls.clone()));
            }
        }
        let (save, walls) = saved.unwrap();
        game.stage.restore(game.map, &save);
        game.frame();
        assert_same(&mut game, &walls, &mut random);
        game.stage.clear_canvas(game.map);
        game.frame();
        assert_same(&mut game, &stored, &mut random);

        let mut next_visit = Game::new(&project.path("level.pmtiles"));
        next_visit.stage.restore(next_visit.map, &save);
        next_visit.look([350.0, 280.0], [700, 560]);
        assert_same(&mut next_visit, &walls, &mut random);
        assert_eq!(game.failures(), [""; 0]);
    }
}

#[test]
fn a_crater_keeps_its_place_when_a_patch_moves_the_origin_and_the_colliders_never_lapse() {
    let project = Project::new();
    project.write("t.png", png(&slab(25, 25)));
    let slice = |first: i32| {
        let cells = vec!["1"; (16 - first) as usize * 16].join(",");
        project.write("a.tmx", format!(r#"<map orientation="orthogonal" infinite="1" width="4" height="3" tilewidth="25" tileheight="25">
            <tileset firstgid="1" name="t" tilewidth="25" tileheight="25"><image source="t.png"/></tileset>
            <layer name="rock"><data encoding="csv"><chunk x="{first}" y="0" width="{}" height="16">{cells}</chunk></data></layer></map>"#, 16 - first));
        Slicer::new()
            .solid("rock")
            .slice(project.path("a.tmx"), project.path("out"))
            .unwrap()
            .path
    };
    let mut game = Game::new(&slice(0));
    game.look([250.0, 150.0], [600, 400]);
    game.stage
        .draw(game.map, &disc(40), [250.0, 150.0], Blend::Erase);
    let (path, _) = game.path([245.0, 150.0], [255.0, 150.0], 2.0);
    slice(-16);
    game.stage.reload(game.map);
    let shift = game.until(|game| {
        assert!(game.is_outlined([50.5, 50.5]));
        let [shift, _] = game.stage.map(game.map)?.origin();
        (shift > 0 && game.stage.is_loaded(game.map)).then_some(shift as f64)
    });
    let crater = [250.5 + shift, 150.5];
    game.look(crater, [600, 400]);
    assert_eq!(
        [crater, [crater[0] - 30.0, 150.5]].map(|point| game.is_outlined(point)),
        [false, true]
    );
    assert_eq!(game.cuts_of(path), 1);
}

#[test]
fn outlines_come_and_go_with_the_camera_and_with_what_is_kept() {
    let project = Project::new();
    let mut game = Game::new(&Walls::from_fn([4000, 300], |_, y| y >= 200).slice(&project));
    game.look([100.0, 100.0], [200, 200]);
    let far = Rect::square([3000.0, 200.0], 20.0);
    assert!(game.is_outlined([100.5, 210.5]) && !game.is_outlined(far.center()));
    game.until(|game| game.stage.keep_solid(game.map, far).then_some(()));
    assert!(game.is_outlined([3000.5, 210.5]));
    // The floor is one line across the tiles, with no wall at their borders.
    let lines = game
        .outlines
        .values()
        .flat_map(|outline| &outline.chains)
        .flat_map(|chain| chain.array_windows());
    assert!(
        lines
            .filter(|[a, b]| a[0] == b[0])
            .all(|[a, _]| a[0] == 0.0)
    );
    game.look([1500.0, 100.0], [200, 200]);
    (0..90).for_each(|_| game.frame());
    assert_eq!(
        [100.5, 1500.5, 3000.5].map(|x| game.is_outlined([x, 210.5])),
        [false, true, false]
    );
    assert!(game.stage.next_update().is_none_or(|wait| !wait.is_zero()));
    game.stage
        .set(game.map, MapSettings::new(MapSource::blank([9, 9])));
    game.frame();
    assert!(game.outlines.is_empty());
}

#[test]
fn a_body_slides_in_the_worlds_units_and_waits_for_ground_that_is_not_loaded() {
    let project = Project::new();
    // Twice the size, mirrored and moved: the wall's faces are at x 60 and 100.
    let mut game = Game::with(
        Stage::builder().deterministic(true),
        &Walls::rooms().slice(&project),
        |settings| settings.transform = [-2.0, 0.0, 0.0, 2.0, 1100.0, 0.0],
    );
    let (from, motion) = ([900.0, 100.0], [-5000.0, 50.0]);
    for _ in 0..2 {
        assert_eq!(
            game.stage
                .slide(game.map, Body::Circle(10.0), from, motion)
                .point,
            from
        );
        game.frame();
    }
    game.until(|game| game.stage.sees(game.map, from, [0.0, 150.0]));
    for body in [Body::Circle(10.0), Body::Box([20.0, 60.0])] {
        let moved = game.stage.slide(game.map, body, from, motion);
        assert!(
            (moved.point[0] - 110.0).abs() < 0.1 && (moved.point[1] - 150.0).abs() < 0.1,
            "{moved:?}"
        );
        assert_eq!(moved.normal, Some([1.0, 0.0]));
    }
    assert_eq!(
        game.stage
            .slide(game.map, Body::Circle(10.0), from, [f64::NAN, 0.0])
            .point,
        from
    );
    game.frame();
    assert!(matches!(&game.failures()[..], [only] if only.contains("finite")));
}

#[test]
fn a_map_that_wraps_has_its_walls_and_outlines_in_every_repeat() {
    let project = Project::new();
    let mut game = Game::with(
        Stage::builder().deterministic(true),
        &Walls::rooms().slice(&project),
        |settings| settings.wrap = [true, false],
    );
    game.look([-1490.0, 100.0], [300, 200]);
    assert!(game.is_outlined([-1489.5, 100.5]) && !game.is_outlined([-1469.5, 100.5]));
    game.stage
        .draw(game.map, &disc(60), [3510.0, 100.0], Blend::Erase);
    game.frame();
    assert!(!game.is_outlined([-1489.5, 100.5]));
    assert_eq!(
        game.path([-1600.0, 100.0], [-1400.0, 100.0], 5.0)
            .1
            .length(),
        200.0
    );
}

#[test]
fn the_fog_lifts_where_the_hero_sees_and_nowhere_else() {
    let (project, walls) = (Project::new(), Walls::rooms());
    let mut game = Game::new(&walls.slice(&project));
    let mut coarse = MapSettings::new(MapSource::blank([500, 300]))
        .with_canvas(CanvasSettings::filled([0, 0, 0, 255]));
    coarse.transform = [2.0, 0.0, 0.0, 2.0, 0.0, 0.0];
    let (fog, eye) = (game.stage.add(coarse), [450.3, 300.7]);
    let seen = game.until(|game| game.stage.sight(game.map, eye, 250.0));
    game.stage.draw_polygon(fog, &seen, [255; 4], Blend::Erase);
    let lifted = level(&game.stage.canvas(fog).unwrap().map(), 0);
    let mut random = Rng::with_seed(1);
    for [x, y] in (0..3000).map(|_| [random.u32(..500), random.u32(..300)]) {
        let point = [x, y].map(|at| f64::from(2 * at + 1));
        let is_lifted = lifted.pixel(x, y)[3] == 0;
        assert_eq!(is_lifted, is_within(&seen, point));
        let range = (point[0] - eye[0]).hypot(point[1] - eye[1]);
        let is_clear = |shift: f64| {
            range + shift < 250.0
                && !walls.blocks(&[eye, [point[0] + shift, point[1] + shift / 3.0]])
        };
        assert!(
            is_lifted == is_clear(1.0) || is_lifted == is_clear(-1.0),
            "{point:?}"
        );
    }
}

#[test]
fn a_map_without_solid_ground_says_so_once_and_a_short_budget_is_named() {
    let project = Project::new();
    let solid = Walls::from_fn([8192, 6144], |x, y| x % 256 == 0 && y % 256 == 0).slice(&project);
    project.write("plain.png", png(&slab(8, 8)));
    let plain = Slicer::new()
        .slice(project.path("plain.png"), project.path("plain"))
        .unwrap()
        .path;
    assert!(
        Map::open(&plain)
            .unwrap()
            .solid()
            .unwrap_err()
            .to_string()
            .contains("--solid")
    );
    let mut game = Game::new(&plain);
    let path = game.stage.find_path(game.map, [1.0; 2], [2.0; 2], 0.0);
    assert!(
        game.answer(path)
            .unwrap_err()
            .to_string()
            .contains("--solid")
    );
    for _ in 0..3 {
        assert_eq!(game.stage.sees(game.map, [1.0; 2], [2.0; 2]), None);
        game.frame();
    }
    assert!(matches!(&game.failures()[..], [only] if only.contains("--solid")));

    let mut game = Game::with(
        Stage::builder().deterministic(true).budget(16 << 20),
        &solid,
        |_| {},
    );
    for _ in 0..120 {
        assert!(
            !game
                .stage
                .keep_solid(game.map, Rect::square([0.0; 2], 9000.0))
        );
        game.frame();
    }
    assert!(
        matches!(&game.failures()[..], [only] if only.contains("budget of 16")),
        "{:?}",
        game.failures()
    );
    assert!(
        game.stage.stats().bytes < 5 << 20 && game.stage.is_solid(game.map, [0.5; 2]) == Some(true)
    );
}

#[test]
fn the_first_stored_solid_ground_and_its_save_open() {
    let fixtures = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/v3");
    let walls = Walls::from_fn([300, 20], |x, y| {
        (250..262).contains(&x) || (x, y) == (3, 4)
    });
    assert!(
        level(
            &Map::open(fixtures.join("solid.pmtiles"))
                .unwrap()
                .solid()
                .unwrap()
                .to_map(),
            0
        ) == walls.picture()
    );
    let mut game = Game::new(&fixtures.join("solid.pmtiles"));
    assert!(!game.path([10.0, 10.0], [290.0, 10.0], 2.0).1.arrives);
    game.stage.restore(
        game.map,
        &std::fs::read(fixtures.join("solid.save")).unwrap(),
    );
    assert_eq!(
        game.path([10.0, 10.0], [290.0, 10.0], 2.0).1.length(),
        280.0
    );
    assert!(game.until(|game| game.stage.is_solid(game.map, [100.5, 1.5])));
}

#[test]
fn a_canvas_of_the_games_own_brings_its_levels_ground_along() {
    let project = Project::new();
    let path = Walls::rooms().slice(&project);
    let mut canvas = vastmap::Canvas::over(&Map::open(&path).unwrap());
    let mut game = Game::with(Stage::builder().deterministic(true), &path, |settings| {
        (settings.source, settings.canvas) = (canvas.map().into(), None)
    });
    game.look([500.0, 100.0], [200, 200]);
    assert_eq!(game.stage.is_solid(game.map, [510.5, 100.5]), Some(true));
    canvas.draw(&disc(40), [490, 80], Blend::Erase);
    assert_eq!(game.stage.is_solid(game.map, [510.5, 100.5]), Some(false));
    // Its transparent corners leave no invisible wall, and the rest makes none.
    canvas.draw(&disc(40), [470, 10], Blend::Replace);
    assert_eq!(
        [[509.5, 10.5], [505.5, 30.5], [490.5, 30.5]]
            .map(|point| game.stage.is_solid(game.map, point)),
        [false, true, false].map(Some)
    );
    game.frame();
    assert!(!game.is_outlined([510.5, 100.5]) && game.is_outlined([510.5, 140.5]));
}
