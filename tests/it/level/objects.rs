use std::collections::BTreeSet;

use vastmap::{CameraId, CanvasSettings, Map, MapSettings, Query, Rect, Slicer, StageEvent, View};

use super::{Game, VIEWPORT, Village};
use crate::scenes::Project;

const SIZE: [u32; 2] = [3300, 2300];
const MARGIN: f64 = 256.0;

impl Game {
    /// The ids that have entered and left since the last call, in the order of the events.
    fn take_moves(&mut self) -> Vec<(bool, u32)> {
        let moves = self.events.drain(..).filter_map(|event| match event {
            StageEvent::Entered(_, object) => Some((true, object.id.parse().unwrap())),
            StageEvent::Left(_, object) => Some((false, object.id.parse().unwrap())),
            _ => None,
        });
        moves.collect()
    }

    fn find(&mut self, query: Query) -> Vec<u32> {
        let asked = self.stage.find(self.map, query);
        for _ in 0..1000 {
            self.frame();
            for event in self.events.drain(..) {
                if let StageEvent::Found(_, id, found) = event {
                    assert_eq!(id, asked);
                    return found
                        .unwrap()
                        .iter()
                        .map(|object| object.id.parse().unwrap())
                        .collect();
                }
            }
        }
        panic!("no answer");
    }
}

fn within(village: &Village, views: &[View], margin: f64) -> BTreeSet<u32> {
    let is_near = |place: [u32; 4], seen: Rect| {
        let [x, y, width, height] = place.map(f64::from);
        x <= seen.right + margin
            && x + width >= seen.left - margin
            && y <= seen.bottom + margin
            && y + height >= seen.top - margin
    };
    let near = village
        .markers
        .iter()
        .filter(|(_, place)| views.iter().any(|view| is_near(*place, view.bounds())));
    near.map(|(id, _)| *id).collect()
}

#[test]
fn objects_enter_and_leave_as_a_brute_force_model_says() {
    let (project, village) = (Project::new(), Village::new(SIZE, 900, 1));
    let path = village.slice(&project, "m.pmtiles");
    for seed in 0..6 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut game = Game::new(MapSettings::new(&path));
        let (mut model, mut heard) = (BTreeSet::new(), BTreeSet::new());
        let (mut center, mut zoom, mut second) = ([1000.0; 2], 1.0, None);
        for step in 0..150 {
            let anywhere = SIZE.map(|side| random.f64() * f64::from(side + 800) - 400.0);
            match random.u8(..20) {
                0 => center = anywhere,
                1 => zoom = 0.2 + 3.0 * random.f64(),
                2 => second = Some(View::new(anywhere, 1.0, VIEWPORT)),
                3 => second = None,
                _ => center = center.map(|at| at + 160.0 * random.f64() - 80.0),
            }
            match second {
                Some(view) => game.stage.set_camera(CameraId(9), view.into()),
                None => game.stage.remove_camera(CameraId(9)),
            }
            game.visit(center, zoom);
            for (has_entered, id) in game.take_moves() {
                assert!(
                    if has_entered {
                        heard.insert(id)
                    } else {
                        heard.remove(&id)
                    },
                    "{id} twice"
                );
            }
            let views: Vec<View> = second.into_iter().chain([game.view]).collect();
            model = &(&model & &within(&village, &views, 2.0 * MARGIN))
                | &within(&village, &views, MARGIN);
            assert_eq!(heard, model, "seed {seed}, step {step}");
            assert_eq!(game.stage.objects(game.map).count(), model.len());
        }
    }
}

#[test]
fn a_flying_camera_hears_of_each_object_before_it_is_in_view_and_a_wavering_one_hears_nothing() {
    let (project, village) = (Project::new(), Village::new(SIZE, 900, 2));
    let mut game = Game::new(MapSettings::new(village.slice(&project, "m")));
    game.visit([200.0; 2], 1.0);
    let mut heard = BTreeSet::new();
    for step in 1..90 {
        heard.extend(game.take_moves().into_iter().map(|(_, id)| id));
        game.view = View::new(
            [33.0, 20.0].map(|speed| 200.0 + speed * f64::from(step)),
            1.0,
            VIEWPORT,
        );
        assert!(
            within(&village, &[game.view], 0.0).is_subset(&heard),
            "step {step}"
        );
        game.frame();
    }
    for step in 0..20 {
        game.visit([1500.0 + f64::from(step % 2) * 200.0, 1000.0], 1.0);
        assert!(game.take_moves().is_empty() || step < 2);
    }
}

#[test]
fn objects_are_found_anywhere_before_the_map_is_open() {
    let (project, village) = (Project::new(), Village::new(SIZE, 900, 3));
    let path = village.slice(&project, "m");
    let mut game = Game::new(MapSettings::new(&path));
    let of_class: Vec<u32> = village
        .markers
        .iter()
        .map(|(id, _)| *id)
        .filter(|id| id % 7 == 3)
        .collect();
    assert_eq!(game.find(Query::Class("c3".into())), of_class);
    assert_eq!(game.find(Query::Name("m1234".into())), [1234]);
    assert_eq!(game.find(Query::Id("1800".into())), [1800]);
    assert!(game.find(Query::Name("c3".into())).is_empty());
    assert_eq!(
        Map::open(path)
            .unwrap()
            .find(&Query::Class("c3".into()))
            .unwrap()
            .len(),
        of_class.len()
    );
}

#[test]
fn a_patch_moves_only_the_objects_that_it_changed() {
    let project = Project::new();
    let markers = (1..=3).map(|id| (id, [100 * id, 100, 9, 9]));
    let mut village = Village {
        size: [600, 400],
        trees: vec![(9, 0, [5, 5])],
        markers: markers.collect(),
    };
    let mut game = Game::new(MapSettings::new(village.slice(&project, "m")));
    game.visit([200.0; 2], 1.0);
    assert_eq!(game.take_moves().len(), 3);

    village.markers[1].1[1] = 150;
    village.markers[2].0 = 4;
    village.slice(&project, "m");
    game.stage.reload(game.map);
    game.visit([200.0; 2], 1.0);
    let mut moves = game.take_moves();
    moves.sort_by_key(|(_, id)| *id);
    assert_eq!(moves, [(false, 2), (true, 2), (false, 3), (true, 4)]);

    game.stage
        .set(game.map, MapSettings::new(project.path("absent")));
    game.frame();
    assert_eq!(game.take_moves(), [(false, 1), (false, 2), (false, 4)]);
}

#[test]
fn objects_are_stored_only_when_asked_for_and_fog_has_none() {
    let (project, village) = (Project::new(), Village::new([300, 300], 20, 4));
    let sliced = Slicer::new()
        .props("trees")
        .slice(village.save(&project), project.path("m"))
        .unwrap();
    assert_eq!((sliced.objects, sliced.objects_left_out), (0, 20));
    assert!(
        Map::open(sliced.path)
            .unwrap()
            .objects(None)
            .unwrap()
            .is_empty()
    );

    let settings = MapSettings::new(village.slice(&project, "m"));
    let mut game = Game::new(settings.with_canvas(CanvasSettings::filled([0, 0, 0, 255])));
    game.visit([150.0; 2], 1.0);
    assert!(
        game.take_moves().is_empty() && game.stage.props(game.map, super::MAIN).next().is_none()
    );
}
