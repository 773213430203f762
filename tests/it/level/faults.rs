use std::fs;

use vastmap::{Image, Map, MapSettings, Slicer};

use super::{Game, Village};
use crate::scenes::{Project, assert_says, png};
use crate::support::files;

#[test]
fn a_wrong_source_or_name_is_named_and_the_map_stays() {
    let (project, village) = (Project::new(), Village::new([300, 200], 20, 1));
    let path = village.slice(&project, "m");
    let before = files(&path);
    project.write("small.png", png(&Image::new(30, 20)));
    let small = project.path("small.png").to_string_lossy().into_owned();
    let cases: [(Slicer, &[&str]); 8] = [
        (Slicer::new().props("tres"), &["tres", "trees"]),
        (Slicer::new().objects("marks"), &["marks", "markers"]),
        (Slicer::new().without("sky"), &["sky", "ground"]),
        (Slicer::new().channel("normal", "bumps.png"), &["bumps.png"]),
        (
            Slicer::new().props(&small),
            &["small.png", "30×20", "300×200"],
        ),
        (
            Slicer::new().channel("normal", &small),
            &["small.png", "30×20", "300×200"],
        ),
        (Slicer::new().channel("a b", "ground"), &["a b"]),
        (Slicer::new().channel("ground", "trees"), &["ground"]),
    ];
    for (slicer, words) in cases {
        assert_says(
            &slicer
                .slice(project.path("village.tmx"), &path)
                .unwrap_err(),
            words,
        );
        assert!(files(&path) == before);
    }
    let error = Slicer::new()
        .props("trees")
        .slice(project.path("village.tmx"), project.path("m.dzi"))
        .unwrap_err();
    assert_says(&error, &["pmtiles"]);
    assert!(!project.path("m.dzi").exists());
}

#[test]
fn each_damaged_part_is_found_by_verify_and_never_hangs_a_game() {
    let (project, village) = (Project::new(), Village::new([1100, 300], 40, 2));
    let path = village.slice(&project, "m");
    let parts: Vec<_> = files(&path)
        .into_iter()
        .filter(|(name, _)| name.starts_with("parts"))
        .collect();
    assert!(parts.len() >= 6);
    let mut heard = 0;
    for (name, bytes) in &parts {
        fs::write(path.join(name), &bytes[..bytes.len() - 1]).unwrap();
        assert!(
            !Map::open(&path)
                .unwrap()
                .verify()
                .unwrap()
                .faults
                .is_empty(),
            "{name}"
        );
        let mut game = Game::new(MapSettings::new(&path));
        game.visit([1000.0, 150.0], 1.0);
        heard += usize::from(!game.failures().is_empty());
        fs::write(path.join(name), bytes).unwrap();
    }
    assert!(heard >= 4, "{heard}");
}
