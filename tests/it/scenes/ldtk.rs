use serde_json::{Value, json};
use vastmap::Value as Property;
use vastmap::{LayerKind, Map};

use super::{Project, assert_says, drawing, png};

fn layer(name: &str, kind: &str, more: Value) -> Value {
    let mut layer = json!({
        "__identifier": name, "__type": kind, "__cWid": 2, "__cHei": 1, "__gridSize": 2, "__opacity": 1, "__pxTotalOffsetX": 0,
        "__pxTotalOffsetY": 0, "layerDefUid": 1, "intGridCsv": [], "autoLayerTiles": [], "gridTiles": [], "entityInstances": [],
    });
    layer
        .as_object_mut()
        .unwrap()
        .extend(more.as_object().unwrap().clone());
    layer
}

/// 4×2 px, with a tile and its mirror image, half of which hangs out.
fn level([x, y]: [i32; 2]) -> Value {
    let tiles =
        json!([{"px": [0, 0], "src": [0, 0], "f": 0}, {"px": [3, 0], "src": [0, 0], "f": 3}]);
    let fields = json!([
        {"__identifier": "path", "__type": "Array<Point>", "__value": [{"cx": 1, "cy": 0}]},
        {"__identifier": "speed", "__type": "Float", "__value": 2},
    ]);
    let door = json!({"__identifier": "Door", "iid": format!("door{x}"), "px": [2, 2], "__pivot": [0.5, 1], "width": 2, "height": 1, "fieldInstances": fields});
    json!({
        "identifier": "Room", "worldX": x, "worldY": y, "pxWid": 4, "pxHei": 2,
        "layerInstances": [
            layer("Things", "Entities", json!({"entityInstances": [door]})),
            layer("Walls", "IntGrid", json!({"intGridCsv": [0, 7]})),
            layer("Floor", "Tiles", json!({"__tilesetDefUid": 2, "gridTiles": tiles})),
        ],
    })
}

fn project_of(mut root: Value) -> Project {
    root["defs"] = json!({
        "layers": [{"uid": 1, "intGridValues": [{"value": 7, "color": "#0000FF"}]}],
        "tilesets": [{"uid": 2, "identifier": "Tiles", "relPath": "art/t.png", "tileGridSize": 2}],
    });
    let project = Project::new();
    project.write("art/t.png", png(&drawing(&["rg", "b."])));
    project.write("a.ldtk", root.to_string());
    project
}

#[test]
fn every_world_layout_places_its_levels() {
    let layouts: [(_, &[&str]); 4] = [
        ("Free", &["rg......", "b..g....", "....rg..", "....b..g"]),
        (
            "GridVania",
            &["rg......", "b..g....", "....rg..", "....b..g"],
        ),
        ("LinearHorizontal", &["rg..rg..", "b..gb..g"]),
        ("LinearVertical", &["rg..", "b..g", "rg..", "b..g"]),
    ];
    for (layout, rows) in layouts {
        let project =
            project_of(json!({"worldLayout": layout, "levels": [level([-4, 1]), level([0, 3])]}));
        assert_eq!(project.picture("a.ldtk", &[]), drawing(rows), "{layout}");
        let origin = Map::open(project.path("out")).unwrap().origin();
        assert_eq!(
            origin,
            if layout.starts_with("Linear") {
                [0, 0]
            } else {
                [4, -1]
            }
        );
    }
}

#[test]
fn an_int_grid_gives_its_colours_by_name_and_its_values_as_data() {
    let project = project_of(json!({"levels": [level([0, 0])]}));
    assert_eq!(
        project.picture("a.ldtk", &["Walls"]),
        drawing(&["..bb", "..bb"])
    );
    let values = project.data("a.ldtk", &["Walls"]).unwrap();
    assert_eq!(
        [values.pixel(1, 1), values.pixel(2, 1)],
        [[0; 4], [7, 7, 7, 255]]
    );
    assert_eq!(
        project.data("a.ldtk", &["Things"]).unwrap(),
        drawing(&["....", ".ww."])
    );
}

#[test]
fn a_background_is_scaled_and_cropped_as_the_project_says() {
    let mut room = level([0, 0]);
    room["__bgColor"] = json!("#FFFFFF");
    room["bgRelPath"] = json!("art/t.png");
    room["__bgPos"] = json!({"topLeftPx": [1, 0], "scale": [2, 2], "cropRect": [1, 0, 1, 1]});
    let project = project_of(json!({"levels": [room]}));
    assert_eq!(
        project.picture("a.ldtk", &["level background"]),
        drawing(&["wggw", "wggw"])
    );
    assert_eq!(project.picture("a.ldtk", &[]), drawing(&["rggw", "bggg"]));
}

#[test]
fn levels_in_files_of_their_own_are_read_watched_and_may_be_missing() {
    let outside = |name: &str, x| {
        let mut level = level([x, 0]);
        level["layerInstances"] = Value::Null;
        level["externalRelPath"] = json!(name);
        level
    };
    let project =
        project_of(json!({"levels": [outside("a/one.ldtkl", 0), outside("a/gone.ldtkl", 4)]}));
    project.write("a/one.ldtkl", level([0, 0]).to_string());
    assert_eq!(
        project.picture("a.ldtk", &[]),
        drawing(&["rg......", "b..g...."])
    );
    assert!(project.warnings("a.ldtk", &[]).contains("gone.ldtkl"));
    assert_eq!(project.slice("a.ldtk", &[]).unwrap().sources.len(), 3);
    assert_says(
        &project.refusal("a/one.ldtkl", &[]),
        &["one.ldtkl", ".ldtk file"],
    );
}

#[test]
fn worlds_lie_below_one_another_and_depths_are_groups() {
    let mut cellar = level([8, 8]);
    cellar["worldDepth"] = json!(-1);
    let worlds = json!([{"identifier": "A", "levels": [level([0, 0])]}, {"identifier": "B", "levels": [level([12, 8]), cellar]}]);
    let project = project_of(json!({"worlds": worlds}));
    assert_eq!(
        project.picture("a.ldtk", &["A", "depth -1"]),
        drawing(&["rg......", "b..g....", "rg......", "b..g...."])
    );
    assert!(project.warnings("a.ldtk", &[]).contains("several depths"));
}

#[test]
fn entities_keep_their_ids_places_and_typed_fields() {
    let project = project_of(json!({"levels": [level([-4, 1]), level([0, 3])]}));
    let file = project.survey("a.ldtk");
    let things = file.layers.last().unwrap();
    assert_eq!(
        (things.path.as_str(), things.kind, things.objects),
        ("Things", LayerKind::Objects, 2)
    );
    let door = project
        .objects("a.ldtk")
        .into_iter()
        .find(|object| object.id == "door0")
        .unwrap();
    assert_eq!(
        (
            door.id.as_str(),
            door.class.as_str(),
            door.points[0],
            door.points[2]
        ),
        ("door0", "Door", [5.0, 3.0], [7.0, 4.0])
    );
    let path = Property::List(vec![Property::Point([7.0, 3.0])]);
    assert_eq!(
        door.properties,
        [
            ("path".into(), path),
            ("speed".into(), Property::Float(2.0))
        ]
    );
}
