use vastmap::{Image, Map, MapSettings, Rect, Slicer, Stage};

use super::{Game, MAIN, Village, crop, flattened, ground, mean_difference};
use crate::scenes::Project;
use crate::support::{files, level};

const SIZE: [u32; 2] = [2200, 1300];

fn one_tree() -> Village {
    Village {
        size: [1200, 900],
        trees: vec![(1, 0, [600, 400]), (2, 1, [700, 400])],
        markers: Vec::new(),
    }
}

#[test]
fn ground_and_props_make_the_editors_picture_in_a_folder_and_an_archive() {
    let (project, village) = (Project::new(), Village::new(SIZE, 1500, 1));
    let picture = village.picture();
    for name in ["m", "m.pmtiles"] {
        let path = village.slice(&project, name);
        let map = Map::open(&path).unwrap();
        assert!(map.prop_count() == 1500 && map.verify().unwrap().faults.is_empty());
        assert!(level(&map, 0) == Image::from_fn(SIZE[0], SIZE[1], ground));
        assert!(level(&map.with_props(), 0) == picture);

        let mut game = Game::new(MapSettings::new(&path));
        for center in [
            [160.0, 120.0],
            [1024.0, 1024.0],
            [2040.0, 1180.0],
            [160.0, 120.0],
        ] {
            game.visit(center, 1.0);
            assert!(game.screen() == crop(&picture, center), "{name} {center:?}");
            let depths: Vec<f64> = game
                .stage
                .props(game.map, MAIN)
                .map(|prop| prop.depth)
                .collect();
            assert!(depths.len() > 10 && depths.is_sorted());
        }
        assert_eq!(game.failures(), [""; 0]);
    }
}

#[test]
fn every_zoom_looks_like_the_flat_picture_also_where_far_levels_take_over() {
    let (project, village) = (Project::new(), Village::new(SIZE, 1500, 2));
    let mut game = Game::new(MapSettings::new(village.slice(&project, "m")));
    let mut flat = Game::new(MapSettings::new(flattened(&village.picture(), &project)));
    let bare = Image::from_fn(SIZE[0], SIZE[1], ground);
    let mut bare = Game::new(MapSettings::new(
        crate::support::slice(&Slicer::new(), &bare, &project.path("bare")).unwrap(),
    ));
    for zoom in [2.0, 0.7, 0.5, 0.26, 0.25, 0.2, 0.1, 0.26] {
        game.visit([1100.0, 650.0], zoom);
        flat.visit([1100.0, 650.0], zoom);
        bare.visit([1100.0, 650.0], zoom);
        // A prop at an odd place is halved on a grid of its own, which moves its edges by half a texel. Far out, a thin prop
        // is blended as bytes, where the flat picture was halved in linear light.
        let [ours, without] =
            [&game, &bare].map(|game| mean_difference(&game.screen(), &flat.screen()));
        assert!(ours < without / 8.0, "{ours} and {without} at zoom {zoom}");
    }
}

#[test]
fn no_frame_of_a_zoom_or_a_pan_is_without_its_props() {
    let (project, village) = (Project::new(), Village::new(SIZE, 1500, 3));
    let mut game = Game::new(MapSettings::new(village.slice(&project, "m")));
    let mut flat = Game::new(MapSettings::new(flattened(&village.picture(), &project)));
    game.visit([500.0, 650.0], 1.0);
    for step in 0..150 {
        let zoom = 0.97f64.powi(step.min(150 - step));
        let center = [500.0 + 8.0 * f64::from(step), 650.0];
        game.view = vastmap::View::new(center, zoom, super::VIEWPORT);
        game.frame();
        flat.visit(center, zoom);
        // The bare ground differs by more than 20.
        let difference = mean_difference(&game.screen(), &flat.screen());
        assert!(difference < 4.0, "{difference} in step {step}");
    }
}

#[test]
fn equal_props_are_stored_once() {
    let project = Project::new();
    let path = Village::new([400, 400], 2000, 4).slice(&project, "m");
    let map = Map::open(path).unwrap();
    let mut game = Game::new(MapSettings::new(map));
    game.visit([200.0; 2], 1.0);
    let mut sources: Vec<String> = game
        .stage
        .props(game.map, MAIN)
        .map(|prop| format!("{} {:?}", prop.quad.tile, prop.quad.source))
        .collect();
    assert!(sources.len() > 1000);
    sources.sort();
    sources.dedup();
    assert_eq!(sources.len(), 3);
}

#[test]
fn only_a_prop_that_hides_an_actor_fades_and_it_comes_back() {
    let project = Project::new();
    let mut game = Game::new(MapSettings::new(one_tree().slice(&project, "m")));
    game.visit([650.0, 420.0], 1.0);
    let mut alphas_with = |actor: Option<[f64; 4]>| {
        for _ in 0..40 {
            if let Some([left, top, right, bottom]) = actor {
                game.stage.fade_props(
                    game.map,
                    Rect {
                        left,
                        top,
                        right,
                        bottom,
                    },
                    0.25,
                );
            }
            game.frame();
        }
        game.stage
            .props(game.map, MAIN)
            .map(|prop| (prop.quad.world.left, prop.alpha))
            .filter(|(_, alpha)| *alpha < 1.0)
            .collect::<Vec<_>>()
    };
    assert_eq!(
        alphas_with(Some([605.0, 400.0, 615.0, 420.0])),
        [(600.0, 0.25)]
    );
    assert_eq!(
        alphas_with(Some([605.0, 420.0, 615.0, 445.0])),
        [],
        "it stands before the tree"
    );
    assert_eq!(
        alphas_with(Some([601.0, 431.0, 605.0, 438.0])),
        [],
        "it stands beside the trunk"
    );
    assert_eq!(
        alphas_with(Some([705.0, 400.0, 715.0, 420.0])),
        [(700.0, 0.25)]
    );
    assert_eq!(alphas_with(None), []);
}

#[test]
fn a_removed_prop_stays_away_from_afar_after_a_patch_and_in_a_save() {
    let (project, mut village) = (Project::new(), one_tree());
    let path = village.slice(&project, "m");
    let mut game = Game::new(MapSettings::new(&path));
    let center = [650.0, 420.0];
    game.visit(center, 0.2);
    game.visit(center, 1.0);
    let felled = game
        .stage
        .props_in(game.map, Rect::square([612.0, 410.0], 1.0));
    assert_eq!(
        felled
            .iter()
            .map(|prop| prop.object.as_deref())
            .collect::<Vec<_>>(),
        [Some("1")]
    );
    game.stage.remove_prop(game.map, felled[0].id);
    let save = game.stage.save_props(game.map);

    let looks_like = |game: &mut Game, village: &Village| {
        let mut without = village.clone();
        without.trees.retain(|(id, ..)| *id != 1);
        let mut twin = Game::new(MapSettings::new(without.slice(&project, "twin")));
        for zoom in [1.0, 0.2, 0.05] {
            game.visit(center, zoom);
            (0..30).for_each(|_| game.frame());
            twin.visit(center, zoom);
            assert!(
                crate::support::difference(&game.screen(), &twin.screen()) <= 2,
                "at zoom {zoom}"
            );
        }
    };
    looks_like(&mut game, &village);

    village.trees.insert(0, (3, 2, [560, 380]));
    village.slice(&project, "m");
    game.stage.reload(game.map);
    looks_like(&mut game, &village);

    let mut returning = Game::new(MapSettings::new(&path));
    returning.stage.restore_props(returning.map, &save);
    looks_like(&mut returning, &village);
    returning.stage.restore_props(returning.map, &[]);
    returning.visit(center, 1.0);
    assert!(returning.screen() == crop(&village.picture(), center));
}

#[test]
fn a_damaged_save_of_props_changes_nothing() {
    let project = Project::new();
    let mut game = Game::new(MapSettings::new(one_tree().slice(&project, "m")));
    game.visit([650.0, 420.0], 1.0);
    let prop = game
        .stage
        .props(game.map, MAIN)
        .next()
        .unwrap()
        .prop
        .unwrap();
    game.stage.remove_prop(game.map, prop);
    let save = game.stage.save_props(game.map);
    for length in 1..save.len() {
        game.stage.restore_props(game.map, &save[..length]);
    }
    game.frame();
    assert_eq!(game.failures().len(), save.len() - 1);
    assert_eq!(game.stage.save_props(game.map), save);
}

#[test]
fn a_map_that_wraps_repeats_its_props() {
    let (project, village) = (Project::new(), Village::new([700, 500], 200, 5));
    let mut settings = MapSettings::new(village.slice(&project, "m"));
    settings.wrap = [true; 2];
    let mut game = Game::new(settings);
    game.visit([-1400.0, 500.0], 1.0);
    let picture = village.picture();
    assert!(
        game.screen()
            == Image::from_fn(320, 240, |x, y| picture
                .pixel((540 + x) % 700, (380 + y) % 500))
    );
}

#[test]
fn a_small_budget_is_kept_and_loading_still_ends() {
    let (project, village) = (Project::new(), Village::new(SIZE, 1500, 6));
    let path = village.slice(&project, "m");
    for budget in [3 << 19, 3 << 20] {
        let mut game = Game::with(Stage::builder().budget(budget), MapSettings::new(&path));
        for step in 0..12 {
            game.visit(
                [200.0 + 150.0 * f64::from(step), 600.0],
                [1.0, 0.4, 0.2][step as usize % 3],
            );
            assert!(game.stage.stats().bytes <= budget);
            assert!(
                game.stage.props(game.map, MAIN).next().is_some(),
                "{budget} {step}"
            );
        }
    }
}

#[test]
fn moving_one_tree_changes_few_files_and_no_other_id() {
    let (project, mut village) = (Project::new(), Village::new(SIZE, 1500, 7));
    let path = village.slice(&project, "m");
    let ids = || {
        let props = Map::open(&path).unwrap().props(None).unwrap();
        props
            .into_iter()
            .map(|prop| (prop.object, prop.id))
            .collect::<std::collections::BTreeMap<_, _>>()
    };
    let (old_files, old_ids) = (files(&path), ids());
    village.trees[0].2 = [300, 300];
    village.slice(&project, "m");
    let changed = files(&path)
        .into_iter()
        .filter(|(name, bytes)| old_files.get(name) != Some(bytes))
        .count();
    assert!(
        changed <= 10 && old_files.len() > 80,
        "{changed} of {}",
        old_files.len()
    );
    assert_eq!(ids(), old_ids);
}

#[test]
fn slicing_a_level_again_keeps_its_parts() {
    let (project, village) = (Project::new(), Village::new([700, 500], 200, 8));
    let first = Map::open(village.slice(&project, "m")).unwrap();
    let again = Slicer::new()
        .tile_size(64)
        .slice(project.path("m"), project.path("n.pmtiles"));
    let again = Map::open(again.unwrap().path).unwrap();
    assert!(level(&again.with_props(), 0) == village.picture());
    assert_eq!(again.objects(None).unwrap(), first.objects(None).unwrap());
    let ids = |map: &Map| {
        map.props(None)
            .unwrap()
            .iter()
            .map(|prop| prop.id)
            .collect::<Vec<_>>()
    };
    assert_eq!(ids(&again), ids(&first));
}
