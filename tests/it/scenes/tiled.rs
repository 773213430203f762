use std::io::Write;

use base64::Engine;
use vastmap::{ErrorKind, Image, Map, Slicer};

use super::{Project, assert_says, drawing, png};
use crate::support::noise;

const TILESET: &str = r#"<tileset name="t" tilewidth="1" tileheight="1" columns="3"><image source="../art/t.png"/></tileset>"#;

/// With tiles of one pixel: red, green and blue.
fn project() -> Project {
    let project = Project::new();
    project.write("art/t.png", png(&drawing(&["rgb"])));
    project.write("sets/t.tsx", TILESET);
    project
}

fn map(attributes: &str, layers: &str) -> String {
    format!(
        r#"<map orientation="orthogonal" width="3" height="2" tilewidth="1" tileheight="1" {attributes}>
             <tileset firstgid="1" source="sets/t.tsx"/>{layers}</map>"#
    )
}

fn layer(attributes: &str, cells: &str) -> String {
    format!(
        r#"<layer {attributes} width="3" height="2"><data encoding="csv">{cells}</data></layer>"#
    )
}

fn zlib_layer(side: u32, bytes: &[u8]) -> String {
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    let text = base64::engine::general_purpose::STANDARD.encode(encoder.finish().unwrap());
    format!(
        r#"<layer width="{side}" height="{side}"><data encoding="base64" compression="zlib">{text}</data></layer>"#
    )
}

#[test]
fn named_layers_are_taken_even_if_hidden_and_keep_the_canvas() {
    let project = project();
    let upper = layer(r#"name="trees""#, "2,0,0,0,0,0")
        + &layer(r#"name="walls" visible="0" offsetx="-1""#, "3,0,0,0,0,3");
    let layers = layer(r#"name="trees""#, "1,1,1,1,0,0")
        + &format!(r#"<group name="upper">{upper}</group>"#);
    project.write("a.tmx", map("", &layers));
    assert_eq!(project.picture("a.tmx", &[]), drawing(&[".grr", ".r.."]));
    assert_eq!(
        project.picture("a.tmx", &["walls"]),
        drawing(&["b...", "..b."])
    );
    assert_eq!(
        project.picture("a.tmx", &["upper"]),
        drawing(&[".g..", "...."])
    );
    assert_eq!(
        project.picture("a.tmx", &["upper/trees", "walls"]),
        drawing(&["bg..", "..b."])
    );
    assert_says(
        &project.refusal("a.tmx", &["wall"]),
        &["a.tmx", "no layer 'wall'", "'upper/walls'"],
    );
    assert_eq!(
        project.refusal("art/t.png", &["walls"]).kind(),
        ErrorKind::Usage
    );
}

#[test]
fn the_origin_is_kept_in_every_layout_and_through_a_new_slice() {
    let project = project();
    let chunk = r#"<layer><data encoding="csv"><chunk x="-20" y="35" width="1" height="1">2</chunk></data></layer>"#;
    project.write("a.tmx", map(r#"infinite="1""#, chunk));
    let mut input = project.path("a.tmx");
    for output in ["grid", "one.pmtiles", "deep.dzi", "again"] {
        input = Slicer::new()
            .slice(input, project.path(output))
            .unwrap()
            .path;
        let map = Map::open(&input).unwrap();
        assert_eq!(map.origin(), [32, -32]);
        assert_eq!(
            super::picture_at(&input).pixel(32 - 20, 35 - 32),
            super::GREEN
        );
    }
}

#[test]
fn text_as_people_save_it_gives_the_same_picture() {
    let project = project();
    let xml = map("", &layer("", "\n1,2,3,\n0,0,1\n"));
    let json = r#"{"tilewidth": 1, "tileheight": 1, "width": 3, "height": 2, "orientation": "orthogonal",
        "layers": [{"data": [1, 2, 3, 0, 0, 1], "type": "tilelayer", "width": 3, "height": 2, "properties": [{"a": []}]}],
        "tilesets": [{"firstgid": 1, "tiles": {"0": {"image": "art/t.png", "width": 1, "height": 1}}},
                     {"firstgid": 2, "tilewidth": 1, "tileheight": 1, "image": "gb.png"}]}"#;
    project.write("gb.png", png(&drawing(&["gb"])));
    for (name, text) in [("a.tmx", xml.as_str()), ("map.json", json), ("a.tmj", json)] {
        let wide = text.encode_utf16().flat_map(u16::to_le_bytes);
        let forms = [
            text.into(),
            format!("\u{FEFF}{}\r\n", text.replace('\n', "\r\n")).into_bytes(),
            [0xFF, 0xFE].into_iter().chain(wide).collect(),
        ];
        for bytes in forms {
            project.write(name, bytes);
            assert_eq!(
                project.picture(name, &[]),
                drawing(&["rgb", "..r"]),
                "{name}"
            );
        }
    }
}

#[test]
fn a_missing_file_is_named_with_the_one_that_wants_it() {
    let project = project();
    project.write("a.tmx", map("", &layer("", "1,0,0,0,0,0")));
    project.write(
        "all.world",
        r#"{"maps": [{"fileName": "a.tmx", "x": 0, "y": 0}]}"#,
    );
    for (missing, wanted_by) in [
        ("art/t.png", "t.tsx"),
        ("sets/t.tsx", "a.tmx"),
        ("a.tmx", "all.world"),
    ] {
        std::fs::remove_file(project.path(missing)).unwrap();
        let error = project.refusal("all.world", &[]);
        assert_eq!(error.kind(), ErrorKind::NotFound);
        assert_says(&error, &[missing, wanted_by, "no such file"]);
    }
}

#[test]
fn a_tileset_that_no_tile_uses_may_be_missing() {
    let project = project();
    let stale = r#"<tileset firstgid="9" source=":/automap-tiles.tsx"/>"#;
    project.write("a.tmx", map("", &(layer("", "1,0,0,0,0,0") + stale)));
    assert_eq!(project.picture("a.tmx", &[]), drawing(&["r..", "..."]));
}

#[test]
fn a_picture_that_no_longer_fits_its_tileset_is_warned_of() {
    let project = project();
    project.write("art/t.png", png(&drawing(&["rg"])));
    project.write("a.tmx", map("", &layer("", "1,2,3,0,0,0")));
    let warnings = project.slice("a.tmx", &[]).unwrap().warnings.join("\n");
    assert!(
        warnings.contains("3 columns") && warnings.contains("left out"),
        "{warnings}"
    );
}

#[test]
fn what_is_not_drawn_or_is_damaged_is_refused_by_name() {
    let project = project();
    let nested = "<group>".repeat(10_000) + &"</group>".repeat(10_000);
    let twice = r#"<chunk x="0" y="0" width="1" height="1">1</chunk>"#.repeat(2);
    let cases = [
        (
            map(
                "",
                &layer(r#"name="glow" mode="grain-merge""#, "1,0,0,0,0,0"),
            ),
            "'glow' has the blend mode grain-merge",
        ),
        (map("", "").replace("orthogonal", "oblique"), "oblique"),
        (map("", &layer("", "1,2,3")), "too few cells"),
        (map("", &layer("", "1,2,3,1,2,3,1")), "too many cells"),
        (map("", &layer("", "1,2,x,1,2,3")), "not a tile's number"),
        (map("", &layer(r#"offsetx="1,5""#, "")), "offsetx=\"1,5\""),
        (map("", &layer(r#"opacity="NaN""#, "")), "opacity"),
        (map("", &zlib_layer(2, &[0; 1 << 20])), "too many cells"),
        (map("", &nested), "nested"),
        (map(r#"width="4""#, ""), "width is repeated"),
        (
            map(
                r#"infinite="1""#,
                &format!(r#"<layer><data encoding="csv">{twice}</data></layer>"#),
            ),
            "chunks overlap",
        ),
        (
            map("", r#"<imagelayer><image source="a.tmx"/></imagelayer>"#),
            "a map as a picture",
        ),
        (
            map("", &layer("", "1,0,0,0,0,0")).replace("sets/t.tsx", "a.tmx"),
            "not a Tiled tileset",
        ),
        (
            map(
                "",
                r#"<objectgroup><object template="a.tmx"/></objectgroup>"#,
            ),
            "not a Tiled template",
        ),
        (
            r#"{"maps": [{"fileName": "a.tmx"}]}"#.into(),
            "not a Tiled map",
        ),
        (r#"{"frames": {}}"#.into(), "not a Tiled map"),
        (TILESET.into(), "a Tiled tileset, not a map"),
        (map("", "")[..60].into(), "cut short"),
    ];
    for (text, cause) in cases {
        project.write("a.tmx", text);
        assert_says(&project.refusal("a.tmx", &[]), &["a.tmx", cause]);
    }
    assert!(!project.path("out").exists());
}

#[test]
fn sizes_past_the_limits_are_refused() {
    let project = project();
    project.write("big.png", png(&Image::new(1024, 1024)));
    let big_tile =
        r#"<tileset firstgid="9"><tile id="0"><image source="big.png"/></tile></tileset>"#;
    let sized = |side: u32, layers: &str| {
        map("", layers).replacen(
            r#"width="3" height="2""#,
            &format!(r#"width="{side}" height="{side}""#),
            1,
        )
    };
    let cases = [
        (sized(1 << 20, ""), "spans"),
        (map("", &zlib_layer(100_000, &[])), "--max-memory"),
        (map("", &layer(r#"offsetx="2e9""#, "")), "spans"),
        (
            sized(
                300,
                &(zlib_layer(300, &[9, 0, 0, 0].repeat(90_000)) + big_tile),
            ),
            "deep",
        ),
    ];
    for (text, cause) in cases {
        project.write("a.tmx", text);
        let error = project.refusal("a.tmx", &[]);
        assert_says(&error, &["a.tmx", cause]);
        assert_eq!(error.kind(), ErrorKind::Limit);
    }
}

#[test]
fn an_image_layer_repeats_whether_it_is_held_or_streamed() {
    let project = project();
    for side in [7, 1030] {
        let painting = noise(side, side, false, 1);
        project.write("p.png", png(&painting));
        let layer = r#"<imagelayer offsetx="3" offsety="5" repeatx="1" repeaty="1"><image source="p.png"/></imagelayer>"#;
        project.write(
            "a.tmx",
            map("", layer).replace(
                r#"tilewidth="1" tileheight="1""#,
                r#"tilewidth="10" tileheight="600""#,
            ),
        );
        let expected = Image::from_fn(30, 1200, |x, y| {
            painting.pixel((x + side - 3) % side, (y + side - 5) % side)
        });
        assert!(project.picture("a.tmx", &[]) == expected, "{side}");
    }
}

#[test]
fn a_tile_may_be_part_of_a_picture_and_fill_its_cell() {
    let project = project();
    for (fill, expected) in [
        ("stretch", ["ggbb"; 4]),
        ("preserve-aspect-fit", ["....", "ggbb", "ggbb", "...."]),
    ] {
        let text = format!(
            r#"<map orientation="orthogonal" width="1" height="1" tilewidth="4" tileheight="4">
               <tileset firstgid="1" tilerendersize="grid" fillmode="{fill}">
               <tile id="0" x="1" y="0" width="2" height="1"><image source="art/t.png"/></tile></tileset>
               <layer width="1" height="1"><data><tile gid="1"/></data></layer></map>"#
        );
        project.write("a.tmx", text);
        assert_eq!(project.picture("a.tmx", &[]), drawing(&expected));
    }
}

#[test]
fn data_takes_no_opacity_tint_or_blend_mode() {
    let project = project();
    let looks = r##"opacity="0.4" tintcolor="#80ff4000" mode="hue""##;
    let layers = format!(
        r#"{}<group name="all" {looks}>{}<objectgroup {looks}><object gid="3" x="2" y="2" width="1" height="1" opacity="0.5"/></objectgroup></group>"#,
        layer(r#"name="ground""#, "1,1,0,0,0,0"),
        layer(&format!(r#"name="walls" {looks}"#), "0,2,2,0,0,0")
    );
    project.write("a.tmx", map("", &layers));
    assert_eq!(
        project.data("a.tmx", &[]).unwrap(),
        drawing(&["rgg", "..b"])
    );
    assert_eq!(
        project.data("a.tmx", &["walls"]).unwrap(),
        drawing(&[".gg", "..."])
    );
}
