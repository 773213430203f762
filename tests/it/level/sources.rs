//! What each kind of layer gives.

use vastmap::{Image, Map, MapSettings, Region, Shape, Slicer, Value};
use zip::CompressionMethod;

use super::{Game, MAIN};
use crate::scenes::zipped::archive;
use crate::scenes::{Project, drawing, png};
use crate::support::level;

fn sliced(slicer: Slicer, project: &Project, name: &str) -> Map {
    Map::open(
        slicer
            .slice(project.path(name), project.path("m"))
            .unwrap()
            .path,
    )
    .unwrap()
}

fn feet(map: &Map) -> Vec<(Region, f64)> {
    map.props(None)
        .unwrap()
        .iter()
        .map(|prop| (prop.bounds, prop.foot))
        .collect()
}

fn painting() -> Project {
    let project = Project::new();
    let stack = r#"<image w="8" h="5"><stack><layer name="notes" src="hero.png" x="7"/>
        <stack name="spawn"><layer name="hero" src="hero.png" x="3" y="4"/></stack>
        <layer name="trees" src="trees.png"/><layer name="ground" src="ground.png"/></stack></image>"#;
    let trees = png(&drawing(&[
        "gg......", "g....gg.", ".g...g..", ".....g..", "........",
    ]));
    project.write("trees.png", &trees);
    let ground = png(&drawing(&["wwwwwwww"; 5]));
    project.write("ground.png", &ground);
    let entries = [
        ("stack.xml", stack.into()),
        ("hero.png", png(&drawing(&["r"]))),
        ("trees.png", trees),
        ("ground.png", ground),
    ];
    project.write("a.ora", archive(&entries, CompressionMethod::STORE));
    project
}

#[test]
fn a_painting_gives_islands_as_props_and_layers_as_objects() {
    let project = painting();
    let map = sliced(
        Slicer::new()
            .props("trees")
            .objects("spawn")
            .without("notes"),
        &project,
        "a.ora",
    );
    let islands = [
        (Region::new(0, 0, 2, 3), 3.0),
        (Region::new(5, 1, 2, 3), 4.0),
    ];
    let whole = drawing(&["ggwwwwww", "gwwwwggw", "wgwwwgww", "wwwwwgww", "wwwwwwww"]);
    assert_eq!(feet(&map), islands);
    assert_eq!(level(&map, 0), drawing(&["wwwwwwww"; 5]));
    assert_eq!(level(&map.with_props(), 0), whole);
    let [hero] = &map.objects(None).unwrap()[..] else {
        panic!()
    };
    assert_eq!(
        (&*hero.name, &*hero.class, hero.points[0]),
        ("hero", "spawn", [3.0, 4.0])
    );
    assert_eq!(*hero.tile.as_ref().unwrap().image, drawing(&["r"]));

    let of_files = sliced(
        Slicer::new().props(project.path("trees.png").to_string_lossy()),
        &project,
        "ground.png",
    );
    assert_eq!(feet(&of_files), islands);
    assert_eq!(level(&of_files.with_props(), 0), whole);
}

fn tile_map(project: &Project, tiles: &str, layers: &str) {
    project.write("t.png", png(&drawing(&["rrggbbww"; 2])));
    let tileset = format!(
        r#"<tileset firstgid="1" name="set" tilewidth="2" tileheight="2"><image source="t.png"/>{tiles}</tileset>"#
    );
    project.write("a.tmx", format!(r#"<map orientation="orthogonal" width="3" height="3" tilewidth="2" tileheight="2">{tileset}{layers}</map>"#));
}

fn layer(name: &str, cells: &str) -> String {
    format!(
        r#"<layer name="{name}" width="3" height="3"><data encoding="csv">{cells}</data></layer>"#
    )
}

#[test]
fn an_upright_run_of_cells_is_one_prop() {
    let project = Project::new();
    tile_map(&project, "", &layer("walls", "1,0,2,2,0,0,0,0,3"));
    let map = sliced(Slicer::new().props("walls"), &project, "a.tmx");
    assert_eq!(
        feet(&map),
        [
            (Region::new(4, 0, 2, 2), 2.0),
            (Region::new(0, 0, 2, 4), 4.0),
            (Region::new(4, 4, 2, 2), 6.0)
        ]
    );
}

#[test]
fn an_animated_tile_plays_under_every_actor() {
    let project = Project::new();
    let animation = r#"<tile id="0"><animation><frame tileid="0" duration="100"/><frame tileid="2" duration="300"/></animation></tile>"#;
    tile_map(
        &project,
        animation,
        &(layer("ground", "1,4,4,4,4,4,4,4,4") + &layer("walls", "0,0,0,0,0,0,0,0,2")),
    );
    let mut game = Game::new(MapSettings::new(sliced(
        Slicer::new().props("walls"),
        &project,
        "a.tmx",
    )));
    game.visit([160.0, 120.0], 1.0);
    assert_eq!(
        game.stage
            .props(game.map, MAIN)
            .map(|prop| prop.is_flat)
            .collect::<Vec<_>>(),
        [true, false]
    );
    let frames = 2 * 400_000 / crate::support::FRAME.as_micros() as usize;
    let shown: Vec<[u8; 4]> = (0..frames)
        .map(|_| {
            game.frame();
            game.screen().pixel(0, 0)
        })
        .collect();
    let count = |color: [u8; 4]| shown.iter().filter(|pixel| **pixel == color).count();
    assert!(
        count([255, 0, 0, 255]).abs_diff(frames / 4) <= 2
            && count([255, 0, 0, 255]) + count([0, 0, 255, 255]) == frames
    );
    assert!(game.stage.next_update().is_some());
}

#[test]
fn an_object_has_its_picture_and_its_class_defaults_and_leaves_the_ground() {
    let project = Project::new();
    project.write(
        "game.tiled-project",
        r#"{"propertyTypes": [{"type": "class", "name": "Chest", "members": [
            {"name": "gold", "type": "int", "value": 5}, {"name": "locked", "type": "bool", "value": true}]}]}"#,
    );
    let things = r#"<objectgroup name="things"><object id="4" type="Chest" gid="2" x="1" y="3" width="2" height="2">
        <properties><property name="gold" type="int" value="9"/></properties></object></objectgroup>"#;
    tile_map(
        &project,
        "",
        &(layer("ground", "4,4,4,4,4,4,4,4,4") + things),
    );
    let map = sliced(Slicer::new().objects("things"), &project, "a.tmx");
    assert_eq!(level(&map, 0), Image::from_fn(6, 6, |_, _| [255; 4]));
    let [chest] = &map.objects(None).unwrap()[..] else {
        panic!()
    };
    assert_eq!(
        (
            chest.shape,
            chest.property("gold"),
            chest.property("locked")
        ),
        (Shape::Tile, Some(&Value::Int(9)), Some(&Value::Bool(true)))
    );
    let tile = chest.tile.as_ref().unwrap();
    assert_eq!(
        (&*tile.tileset, tile.id, &*tile.image),
        ("set", 1, &drawing(&["gg"; 2]))
    );
}

#[test]
fn a_layer_is_a_channel_as_it_is_painted() {
    let project = painting();
    let map = sliced(
        Slicer::new().channel("mask", "trees").without("trees"),
        &project,
        "a.ora",
    );
    assert_eq!(
        level(&map.channel("mask").unwrap(), 0).pixel(5, 1),
        [0, 255, 0, 255]
    );
    assert_eq!(level(&map, 0).pixel(5, 1), [255; 4]);
}

#[test]
fn watching_follows_a_picture_that_is_only_a_source() {
    let project = painting();
    let slicer = Slicer::new().props(project.path("trees.png").to_string_lossy());
    let mut watch = slicer
        .watch(project.path("ground.png"), project.path("m"))
        .unwrap();
    assert_eq!(watch.next().unwrap().unwrap().props, 2);
    project.write("trees.png", png(&drawing(&["g.g.g.g."; 5])));
    assert_eq!(watch.next().unwrap().unwrap().props, 4);
}
