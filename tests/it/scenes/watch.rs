use std::thread;
use std::time::{Duration, Instant};

use vastmap::{Cancel, ErrorKind, Image, MapWatcher, Slicer, Watch};

use super::{BLUE, GREEN, Project, RED, assert_says, drawing, picture_at, png};
use crate::support::{LONG, files, level};

/// Four of the slicer's tiles, of which only the last has the tileset's second tile.
const MAP: &str = r#"<map orientation="orthogonal" width="2" height="2" tilewidth="16" tileheight="16">
    <tileset firstgid="1" source="t.tsx"/>
    <layer width="2" height="2"><data encoding="csv">1,1,1,2</data></layer></map>"#;
const TILESET: &str =
    r#"<tileset tilewidth="16" tileheight="16"><image source="t.png"/></tileset>"#;

fn sheet(second: [u8; 4]) -> Vec<u8> {
    png(&Image::from_fn(
        32,
        16,
        |x, _| if x < 16 { RED } else { second },
    ))
}

/// It ends by itself if a save is missed, so that the test fails and does not hang.
fn watch(project: &Project, input: &str) -> (Watch, Cancel) {
    let cancel = Cancel::new();
    let late = cancel.clone();
    thread::spawn(move || {
        thread::sleep(LONG);
        late.cancel();
    });
    let slicer = Slicer::new().tile_size(16).gutter(0).cancel(cancel.clone());
    (
        slicer
            .watch(project.path(input), project.path("out"))
            .unwrap(),
        cancel,
    )
}

fn project() -> Project {
    let project = Project::new();
    project.write("a.tmx", MAP);
    project.write("t.tsx", TILESET);
    project.write("t.png", sheet(GREEN));
    project
}

#[test]
fn an_edit_of_a_tileset_changes_just_the_tiles_that_show_it() {
    let project = project();
    let (mut watch, cancel) = watch(&project, "a.tmx");
    let first = watch.next().unwrap().unwrap();
    assert_eq!(
        first.sources,
        ["a.tmx", "t.png", "t.tsx"].map(|name| project.path(name))
    );
    let before = files(&first.path);

    project.write("t.png", sheet(BLUE));
    let second = watch.next().unwrap().unwrap();
    let after = files(&second.path);
    let changed: Vec<_> = after
        .keys()
        .filter(|name| after[*name] != before[*name])
        .collect();
    assert_eq!(changed, ["0/1_1.png", "1/0_0.png", "map.json"]);
    assert_eq!(second.unchanged, 3);
    assert_eq!(picture_at(&second.path).pixel(20, 20), BLUE);

    cancel.cancel();
    assert!(watch.next().is_none());
}

#[test]
fn a_watch_outlives_broken_saves_and_missing_files() {
    let project = project();
    let (mut watch, _) = watch(&project, "a.tmx");
    watch.next().unwrap().unwrap();

    project.write("t.png", &sheet(BLUE)[..70]);
    assert_says(&watch.next().unwrap().unwrap_err(), &["t.png"]);
    project.write("a.tmx", &MAP[..90]);
    assert_says(&watch.next().unwrap().unwrap_err(), &["a.tmx"]);
    project.write("a.tmx", MAP.replace("t.tsx", "new/t.tsx"));
    assert_says(&watch.next().unwrap().unwrap_err(), &["new/t.tsx"]);
    assert_eq!(picture_at(&project.path("out")).pixel(20, 20), GREEN);

    project.write("new/t.png", sheet(BLUE));
    project.write("new/t.tsx", TILESET);
    assert_eq!(
        picture_at(&watch.next().unwrap().unwrap().path).pixel(20, 20),
        BLUE
    );
}

#[test]
fn a_new_part_joins_a_watched_mosaic_or_world() {
    let project = project();
    project.write("parts/0.png", png(&drawing(&["r"])));
    let (mut mosaic, _) = watch(&project, "parts/{x}.png");
    mosaic.next().unwrap().unwrap();
    project.write("parts/1.png", png(&drawing(&["g"])));
    assert_eq!(
        picture_at(&mosaic.next().unwrap().unwrap().path),
        drawing(&["rg"])
    );

    project.write(
        "a.world",
        r#"{"patterns": [{"regexp": "(\\d)_(\\d).tmx", "multiplierX": 32, "multiplierY": 32}]}"#,
    );
    project.write("0_0.tmx", MAP);
    let (mut world, _) = watch(&project, "a.world");
    world.next().unwrap().unwrap();
    project.write("2_0.tmx", MAP);
    assert_eq!(world.next().unwrap().unwrap().pyramid.size(), [96, 32]);
}

#[test]
fn what_cannot_be_watched_is_refused_at_once() {
    let project = project();
    let map = project.slice("a.tmx", &[]).unwrap().path;
    for refused in [
        Slicer::new().watch(&map, &map),
        Slicer::new().tile_size(3).watch("a.tmx", &map),
    ] {
        assert_eq!(refused.unwrap_err().kind(), ErrorKind::Usage);
    }
}

#[test]
fn a_game_gets_each_new_slice() {
    for output in ["out", "out.pmtiles", "out.dzi"] {
        let project = project();
        let watcher = MapWatcher::new(project.path(output)).unwrap();
        for color in [GREEN, BLUE] {
            project.write("t.png", sheet(color));
            Slicer::new()
                .slice(project.path("a.tmx"), project.path(output))
                .unwrap();
            let began = Instant::now();
            while !watcher
                .poll()
                .is_some_and(|map| map.is_ok_and(|map| level(&map, 0).pixel(20, 20) == color))
            {
                assert!(began.elapsed() < LONG, "{output}");
                thread::sleep(Duration::from_millis(10));
            }
        }
    }
}
