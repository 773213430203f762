//! Paths on a stage.

use fastrand::Rng;
use vastmap::{Blend, Map, Stage, StageEvent};

use super::{Game, Walls, disc, slab};
use crate::scenes::Project;
use crate::support::corpus;

#[test]
fn after_any_stamps_a_path_is_found_if_there_is_one_and_just_the_cut_ones_are_told() {
    let mut counts = [0; 3];
    for seed in 0..4 {
        let (project, mut random) = (Project::new(), Rng::with_seed(seed));
        let mut walls = Walls::random(&mut random);
        let mut game = Game::new(&walls.slice(&project));
        let mut given = Vec::new();
        for _ in 0..14 {
            let [from, to, center] = [(); 3].map(|()| walls.point(&mut random));
            let (id, path) = game.path(from, to, 0.0);
            if !walls.is_solid(from) {
                assert_eq!(
                    path.arrives,
                    walls.connects(from, to),
                    "{seed}: {from:?} to {to:?}"
                );
                assert!(!walls.blocks(&path.points) && path.points[0] == from);
                counts[usize::from(path.arrives)] += 1;
                given.push((id, path.points));
            }
            let (stamp, blend) = if random.bool() {
                (slab(random.u32(1..9), 500), Blend::Over)
            } else {
                (disc(150), Blend::Erase)
            };
            game.stage.draw_solid(game.map, &stamp, center, blend);
            walls.draw(&stamp, center, blend);
            game.frame();
            given.retain(|(id, points)| {
                assert_eq!(
                    game.cuts_of(*id),
                    usize::from(walls.blocks(points)),
                    "{seed}: {points:?}"
                );
                counts[2] += game.cuts_of(*id);
                game.cuts_of(*id) == 0
            });
        }
    }
    assert!(counts.iter().all(|count| *count > 2), "{counts:?}");
}

#[test]
fn a_door_that_closes_during_a_search_is_not_walked_through() {
    let project = Project::new();
    let map = Walls::rooms().slice(&project);
    for frames in 0..8 {
        let mut game = Game::new(&map);
        game.frame();
        let id = game
            .stage
            .find_path(game.map, [100.0, 100.0], [900.0, 100.0], 8.0);
        (0..frames).for_each(|_| game.frame());
        game.stage
            .draw_solid(game.map, &slab(10, 60), [510.0, 300.0], Blend::Over);
        let arrives = game.answer(id).unwrap().arrives;
        game.frame();
        assert_eq!(game.cuts_of(id), usize::from(arrives), "{frames}");
    }
}

#[test]
fn threads_give_many_actors_the_answers_that_a_tool_gets_and_a_dropped_path_none() {
    let (project, mut random) = (Project::new(), Rng::with_seed(7));
    let walls = Walls::random(&mut random);
    let map = walls.slice(&project);
    let (mut game, solid) = (
        Game::with(Stage::builder(), &map, |_| {}),
        Map::open(&map).unwrap().solid().unwrap(),
    );
    let queries: Vec<_> = (0..100)
        .map(|_| {
            (
                walls.point(&mut random),
                walls.point(&mut random),
                f64::from(random.u8(..4)) * 2.5,
            )
        })
        .collect();
    let ids: Vec<_> = queries
        .iter()
        .map(|(from, to, radius)| game.stage.find_path(game.map, *from, *to, *radius))
        .collect();
    game.stage.drop_path(ids[0]);
    for (id, (from, to, radius)) in ids.iter().zip(queries).skip(1) {
        assert_eq!(
            game.answer(*id).unwrap(),
            solid.path(from, to, radius).unwrap()
        );
    }
    assert!(
        !game
            .events
            .iter()
            .any(|event| matches!(event, StageEvent::Path(_, id, _) if *id == ids[0]))
    );
    let off = game.stage.find_path(game.map, [-5.0, 0.0], [1.0; 2], 0.0);
    assert!(
        game.answer(off)
            .unwrap_err()
            .to_string()
            .contains("off the map")
    );
}

#[test]
fn damaged_ground_fails_a_path_and_holds_a_body_and_loading_ends() {
    let project = Project::new();
    let folder = vastmap::Slicer::new()
        .slice(Walls::rooms().slice(&project), project.path("folder"))
        .unwrap()
        .path;
    let mut game = Game::new(&folder);
    game.until(|game| game.stage.map(game.map).map(drop));
    for name in crate::support::files(&folder)
        .keys()
        .filter(|name| name.starts_with("parts"))
    {
        std::fs::write(folder.join(name), "damaged").unwrap();
    }
    game.look([500.0, 300.0], [200, 200]);
    let path = game.stage.find_path(game.map, [1.0; 2], [900.0, 1.0], 0.0);
    assert!(game.answer(path).is_err() && !game.failures().is_empty());
    assert!(
        game.is_outlined([400.5, 300.5]) && game.stage.is_solid(game.map, [400.0, 300.0]).is_none()
    );
    assert!(
        !Map::open(&folder)
            .unwrap()
            .verify()
            .unwrap()
            .faults
            .is_empty()
    );
}

#[test]
#[ignore = "needs the corpus"]
fn on_the_benchmark_maps_paths_are_no_longer_than_the_grids_optimum() {
    for name in [
        "AcrosstheCape",
        "maze512-8-0",
        "16room_000",
        "random512-10-0",
    ] {
        let [map, queries] = ["map", "map.scen"]
            .map(|end| std::fs::read_to_string(corpus(&format!("paths/{name}.{end}"))).unwrap());
        let rows: Vec<&[u8]> = map.lines().skip(4).map(str::as_bytes).collect();
        let walls = Walls::from_fn([rows[0].len() as u32, rows.len() as u32], |x, y| {
            !b".GS".contains(&rows[y as usize][x as usize])
        });
        let project = Project::new();
        let solid = Map::open(walls.slice(&project)).unwrap().solid().unwrap();
        let mut excess = 0.0;
        for (index, line) in queries.lines().skip(1).enumerate() {
            let numbers: Vec<f64> = line
                .split('\t')
                .skip(4)
                .map(|word| word.parse().unwrap())
                .collect();
            let [from, to] = [0, 2].map(|first| [numbers[first] + 0.5, numbers[first + 1] + 0.5]);
            let path = solid.path(from, to, 0.0).unwrap();
            assert!(
                path.arrives && path.length() <= 1.05 * numbers[4] + 2.0,
                "{name}: {line}: {}",
                path.length()
            );
            assert!(
                index % 10 > 0 || !walls.blocks(&path.points),
                "{name}: {line}"
            );
            excess += path.length() - numbers[4];
        }
        assert!(excess < 0.0, "{name}: {excess}");
    }
}
