//! Tiled's shapes and properties, and the files that a map can do without.

use vastmap::{Image, Shape, Slicer, Value};

use super::{Project, WHITE, drawing, picture_at, png};

fn map(orientation: &str, body: &str) -> String {
    format!(
        r#"<map orientation="{orientation}" width="4" height="4" tilewidth="16" tileheight="8">{body}</map>"#
    )
}

#[test]
fn a_shape_covers_the_pixels_whose_middles_it_holds() {
    type Holds = fn(f64, f64) -> bool;
    let shapes: [(&str, Holds); 6] = [
        (r#"x="3.2" y="4.7" width="20" height="9">"#, |x, y| {
            (3.2..23.2).contains(&x) && (4.7..13.7).contains(&y)
        }),
        (
            r#"x="30" y="2" width="20" height="9" rotation="90">"#,
            |x, y| (21.0..30.0).contains(&x) && (2.0..22.0).contains(&y),
        ),
        (
            r#"x="-6" y="4" width="52" height="24"><ellipse/>"#,
            |x, y| ((x - 20.0) / 26.0).hypot((y - 16.0) / 12.0) < 1.0,
        ),
        (
            r#"x="4" y="4" width="40" height="16"><capsule/>"#,
            |x, y| (x - x.clamp(12.0, 36.0)).hypot(y - 12.0) < 8.0,
        ),
        (
            r#"x="2" y="1"><polygon points="0,0 60,0 0,20"/>"#,
            |x, y| x > 2.0 && y > 1.0 && (x - 2.0) / 60.0 + (y - 1.0) / 20.0 < 1.0,
        ),
        (
            r#"x="3" y="4" width="20" height="9" visible="0">"#,
            |_, _| false,
        ),
    ];
    let project = Project::new();
    for (shape, holds) in shapes {
        project.write("a.tmx", map("orthogonal", &format!(r#"<objectgroup name="walls" visible="0"><object {shape}</object></objectgroup>"#)));
        let mask = project.data("a.tmx", &["walls"]).unwrap();
        for (x, y) in (0..64).flat_map(|x| (0..32).map(move |y| (x, y))) {
            // A curve is a fine polygon, so a middle that lies all but on it may fall either way.
            let mut near = [[0.45, 0.45], [0.55, 0.45], [0.45, 0.55], [0.55, 0.55]].into_iter();
            assert!(
                near.any(|[dx, dy]| holds(f64::from(x) + dx, f64::from(y) + dy)
                    == (mask.pixel(x, y) == WHITE)),
                "{shape}: {x},{y}"
            );
        }
        assert!(
            project
                .warnings("a.tmx", &["walls"])
                .contains("wholly empty")
        );
    }
}

#[test]
fn a_rectangle_lies_flat_on_an_isometric_map() {
    let project = Project::new();
    project.write(
        "a.tmx",
        map(
            "isometric",
            r#"<objectgroup name="a"><object x="8" y="0" width="8" height="8"/></objectgroup>"#,
        ),
    );
    assert_eq!(
        project.objects("a.tmx")[0].points,
        [[40.0, 4.0], [48.0, 8.0], [40.0, 12.0], [32.0, 8.0]]
    );
}

#[test]
fn xml_and_json_give_the_same_objects_with_what_their_templates_and_tiles_have() {
    let project = Project::new();
    project.write("t.png", png(&Image::new(4, 6)));
    project.write(
        "t.tsx",
        r#"<tileset tilewidth="4" tileheight="6"><image source="t.png"/><tile id="0" type="Chest"><properties>
           <property name="gold" type="int" value="1"/><property name="locked" type="bool" value="true"/></properties></tile></tileset>"#,
    );
    project.write(
        "c.tx",
        r#"<template><tileset firstgid="1" source="t.tsx"/><object name="box" gid="1"><properties>
           <property name="gold" type="int" value="5"/></properties></object></template>"#,
    );
    let xml = r##"<objectgroup name="things"><object id="3" template="c.tx" x="10" y="20"><properties>
        <property name="key" type="object" value="9"/><property name="note">a &amp; b</property>
        <property name="tint" type="color" value="#80ff0000"/></properties></object></objectgroup>"##;
    project.write("a.tmx", map("orthogonal", xml));
    project.write(
        "a.tmj",
        r##"{"orientation": "orthogonal", "width": 4, "height": 4, "tilewidth": 16, "tileheight": 8, "layers": [{"type": "objectgroup",
        "name": "things", "objects": [{"id": 3, "template": "c.tx", "x": 10, "y": 20, "properties": [{"name": "key", "type": "object",
        "value": 9}, {"name": "note", "value": "a & b"}, {"name": "tint", "type": "color", "value": "#80ff0000"}]}]}]}"##,
    );
    assert_eq!(project.objects("a.tmx"), project.objects("a.tmj"));

    project.write(
        "all.world",
        r#"{"maps": [{"fileName": "a.tmj", "x": -64}, {"fileName": "a.tmx"}]}"#,
    );
    let chest = project.objects("all.world").pop().unwrap();
    assert_eq!(
        [&chest.id, &chest.name, &chest.class, &chest.layer],
        ["a.tmx#3", "box", "Chest", "things"]
    );
    assert_eq!(
        (chest.shape, chest.points[0], chest.points[2]),
        (Shape::Tile, [74.0, 14.0], [78.0, 20.0])
    );
    let values: Vec<Value> = chest
        .properties
        .into_iter()
        .map(|(_, value)| value)
        .collect();
    let own = [
        Value::Object("a.tmx#9".into()),
        Value::String("a & b".into()),
        Value::Color([255, 0, 0, 128]),
    ];
    assert_eq!(
        values,
        [&[Value::Int(5), Value::Bool(true)], &own[..]].concat()
    );
}

#[test]
fn a_missing_file_that_is_not_drawn_and_a_missing_map_are_only_warned_of() {
    let project = Project::new();
    project.write("t.png", png(&drawing(&["rg"])));
    project.write(
        "a.tmx",
        r#"<map orientation="orthogonal" width="2" height="1" tilewidth="1" tileheight="1">
           <imagelayer><image source="t.png"/></imagelayer><imagelayer visible="0"><image source="sketch.png"/></imagelayer>
           <objectgroup><object template="spawn.tx"/></objectgroup></map>"#,
    );
    project.write(
        "all.world",
        r#"{"maps": [{"fileName": "a.tmx"}, {"fileName": "old.tmx", "x": 9}]}"#,
    );
    assert_eq!(project.picture("all.world", &[]), drawing(&["rg"]));
    let warnings = project.warnings("all.world", &[]);
    assert!(
        ["sketch.png", "spawn.tx", "old.tmx"]
            .iter()
            .all(|name| warnings.contains(name)),
        "{warnings}"
    );
}

#[test]
fn a_world_holds_the_pictures_of_one_row_of_rooms() {
    const ROOMS: u32 = 40;
    let project = Project::new();
    let picture = png(&Image::from_fn(320, 320, |_, _| WHITE));
    let mut members = Vec::new();
    for room in 0..ROOMS {
        let layer = match room % 2 {
            0 => format!(r#"<imagelayer><image source="{room}.png"/></imagelayer>"#),
            _ => format!(
                r#"<tileset firstgid="1"><tile id="0"><image source="{room}.png"/></tile></tileset>
                   <objectgroup><object gid="1" y="320"/></objectgroup>"#
            ),
        };
        project.write(&format!("{room}.png"), &picture);
        project.write(&format!("{room}.tmx"), format!(r#"<map orientation="orthogonal" width="1" height="1" tilewidth="320" tileheight="320">{layer}</map>"#));
        members.push(format!(
            r#"{{"fileName": "{room}.tmx", "y": {}}}"#,
            320 * room
        ));
    }
    project.write(
        "all.world",
        format!(r#"{{"maps": [{}]}}"#, members.join(",")),
    );
    let sliced = Slicer::new()
        .threads(1)
        .max_memory(6 << 20)
        .slice(project.path("all.world"), project.path("out"))
        .unwrap();
    assert!(picture_at(&sliced.path) == Image::from_fn(320, 320 * ROOMS, |_, _| WHITE));
}
