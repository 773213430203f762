use base64::Engine;
use serde_json::json;
use vastmap::Value;

use super::{Project, assert_says, drawing, png};

#[test]
fn a_tabletop_map_gives_its_picture_and_its_walls_where_they_are_on_it() {
    let project = Project::new();
    let picture = drawing(&["rgbr", "gbrg", "brgb", "rgbr"]);
    let point = |x: f64, y: f64| json!({"x": x, "y": y});
    let mut map = json!({
        "resolution": {"map_origin": point(10.0, 20.0), "map_size": point(2.0, 2.0), "pixels_per_grid": 2},
        "line_of_sight": [[point(10.0, 20.5), point(11.0, 20.5), point(11.0, 25.0)]],
        "portals": [{"bounds": [point(11.5, 20.0), point(11.5, 20.25)], "closed": true}],
        "lights": [{"position": point(10.5, 21.5), "range": 3, "color": "ffeccd8b"}],
        "image": base64::engine::general_purpose::STANDARD.encode(png(&picture)),
    });
    for name in ["a.dd2vtt", "a.uvtt", "a.df2vtt"] {
        project.write(name, map.to_string().replace('/', "\\/"));
        assert_eq!(project.picture(name, &[]), picture);
    }
    assert_eq!(
        project.data("a.uvtt", &["walls", "portals"]).unwrap(),
        drawing(&["...w", "www.", "..w.", "..w."])
    );
    let light = project
        .objects("a.uvtt")
        .into_iter()
        .find(|object| object.layer == "lights")
        .unwrap();
    assert_eq!(light.points, [[1.0, 3.0]]);
    assert_eq!(
        [&light.properties[0].1, &light.properties[2].1],
        [&Value::Float(6.0), &Value::Color([0xec, 0xcd, 0x8b, 255])]
    );

    map["image"] = json!("");
    project.write("a.uvtt", map.to_string());
    assert_says(&project.refusal("a.uvtt", &[]), &["a.uvtt", "no picture"]);
}
