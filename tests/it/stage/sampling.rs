use std::sync::atomic::Ordering::Relaxed;

use vastmap::{ErrorKind, Image, MapId, MapSettings, Rect, Result, Stage, StageEvent, WorldCast};

use super::{Game, MAIN, TILE, camera, counted, picture, world};

/// Each stands in the middle of a tile, and keeps the eight around that too.
fn actor(index: u32) -> [f64; 2] {
    [
        48.0 + 128.0 * f64::from(index % 30),
        48.0 + 128.0 * f64::from(index / 30),
    ]
}

/// Runs a frame, and returns how many actors had all their ground.
fn play(game: &mut Game, map: MapId, actors: impl Iterator<Item = u32>) -> usize {
    let answered = actors
        .filter(|index| game.stage.keep(map, Rect::square(actor(*index), 40.0)))
        .count();
    game.frame();
    answered
}

#[test]
fn what_fits_is_answered_loading_stops_and_one_failure_names_the_budget() {
    for own_budget in [None, Some(40 * TILE)] {
        let (ground, reads) = counted([4096; 2], |x, y| picture(0, x, y));
        let mut game =
            Game::with(Stage::builder().budget(if own_budget.is_some() { 999 } else { 80 } * TILE));
        let mut settings = MapSettings::new(ground);
        settings.sampler_budget = own_budget;
        let map = game.stage.add(settings);
        for _ in 0..60 {
            play(&mut game, map, 0..10);
        }
        let before = reads.load(Relaxed);
        assert!((0..200).all(|_| play(&mut game, map, 0..10) == 4));
        assert_eq!(reads.load(Relaxed), before);
        let named = if own_budget.is_some() { "160" } else { "320" };
        assert!(
            matches!(game.failures()[..], [error] if error.kind() == ErrorKind::Limit && error.to_string().contains(named))
        );
        assert!(game.stage.sampler_failure(map).is_some());

        // Those that went without get their turn once the others have left.
        assert!((0..60).any(|_| play(&mut game, map, 6..10) == 4));
        (0..30).for_each(|_| _ = play(&mut game, map, 6..10));
        assert!(game.stage.sampler_failure(map).is_none());
    }
}

#[test]
fn plain_tiles_cost_nothing_and_a_mask_of_few_values_little() {
    for (values, most_bytes) in [
        (1, 0),
        (2, TILE / 28),
        (4, TILE / 14),
        (16, TILE / 7),
        (100, TILE / 2),
    ] {
        let value = move |x: u32, y: u32| [((x * 7 + y * 13) % values) as u8, 0, 9, 0];
        let mut game = Game::new();
        let map = game
            .stage
            .add(MapSettings::new(counted([4096; 2], value).0));
        assert!((0..100).any(|_| play(&mut game, map, 0..50) == 50));
        assert!(
            game.stage.stats_of(map).bytes <= 450 * most_bytes,
            "{values} values"
        );
        let area = Rect::square(actor(0), 40.0);
        assert!(
            game.stage.region(map, area)
                == Some(Image::from_fn(80, 80, |x, y| value(x + 8, y + 8)))
        );
    }
}

#[test]
fn physics_at_a_tenth_of_the_frame_rate_keeps_its_ground_beside_a_hungry_camera() {
    let mut game = Game::with(Stage::builder().budget(80 * TILE));
    let map = game.stage.add(MapSettings::new(world(0)));
    for frame in 0..600 {
        game.stage
            .set_camera(MAIN, camera([500.0 + 5.0 * f64::from(frame), 900.0]));
        if frame % 10 == 0 {
            assert!(
                play(&mut game, map, 0..4) == 4 || frame < 100,
                "frame {frame}"
            );
        } else {
            game.frame();
        }
    }
    assert!(game.failures().is_empty());
}

#[test]
fn keeping_sampling_casting_and_reading_follow_wrap() {
    let mut game = Game::new();
    let mut settings = MapSettings::new(counted([100, 70], |x, y| picture(0, x, y)).0);
    settings.wrap = [true, false];
    let map = game.stage.add(settings);
    let area = Rect {
        left: -330.0,
        top: -5.0,
        right: -280.0,
        bottom: 20.0,
    };
    game.keep(map, area);
    assert_eq!(
        game.stage.sample(map, [-300.5, 7.5]),
        Some(picture(0, 99, 7))
    );
    assert_eq!(game.stage.sample(map, [-300.5, -0.5]), None);
    let cast = game
        .stage
        .cast(map, [-320.0, 7.5], [-281.0, 7.5], |pixel| pixel[0] == 5);
    assert!(
        matches!(
            cast,
            WorldCast::Hit {
                pixel: [5, 7],
                point: [-295.0, 7.5],
                ..
            }
        ),
        "{cast:?}"
    );
    let expected = Image::from_fn(50, 25, |x, y| {
        if y < 5 {
            [0; 4]
        } else {
            picture(0, (70 + x) % 100, y - 5)
        }
    });
    assert!(game.stage.region(map, area) == Some(expected));

    game.keep(map, Rect::square([0.0; 2], 200.0));
    assert!(matches!(
        game.stage.cast(map, [0.0, 7.5], [1e14, 7.5], |_| false),
        WorldCast::Unloaded { .. }
    ));
}

fn request(game: &mut Game, map: MapId, area: Rect) -> Result<Image> {
    let read = game.stage.request_region(map, area);
    game.frames(100);
    let mut answers = game.events.iter().filter_map(|event| match event {
        StageEvent::Region(_, answered, answer) if *answered == read => Some(answer.clone()),
        _ => None,
    });
    let answer = answers.next().unwrap();
    assert!(answers.next().is_none());
    answer
}

#[test]
fn a_requested_region_always_gets_its_answer() {
    let mut game = Game::with(Stage::builder().budget(80 * TILE));
    let map = game.stage.add(MapSettings::new(world(0)));
    let image = request(&mut game, map, Rect::square([1000.0; 2], 50.0)).unwrap();
    assert!(image == Image::from_fn(100, 100, |x, y| picture(0, 950 + x, 950 + y)));
    for radius in [400.0, 1e9, f64::NAN] {
        assert_eq!(
            request(&mut game, map, Rect::square([1000.0; 2], radius))
                .unwrap_err()
                .kind(),
            ErrorKind::Limit
        );
    }
    let lost = game.stage.add(MapSettings::new("no/such.pmtiles"));
    assert_eq!(
        request(&mut game, lost, Rect::square([0.0; 2], 5.0))
            .unwrap_err()
            .kind(),
        ErrorKind::NotFound
    );
}
