use std::io::{Cursor, Write};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::{Project, assert_says, drawing, png};
use crate::support::noise;

const STACK: &str = r#"<image w="3" h="2"><stack>
    <layer name="walls" src="data/walls.png" x="2" y="1" visibility="hidden"/>
    <stack name="upper" opacity="0.5"><layer name="moss" src="data/moss.png"/></stack>
    <layer name="glow" src="data/moss.png" composite-op="mypaint:spectral-wgm" visibility="hidden"/>
    <layer name="ground" src="data/ground.png" x="-1"/>
</stack></image>"#;

pub fn archive(entries: &[(&str, Vec<u8>)], method: CompressionMethod) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        writer
            .start_file(
                *name,
                SimpleFileOptions::default().compression_method(method),
            )
            .unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

#[test]
fn a_krita_file_gives_its_flattened_picture() {
    let project = Project::new();
    let picture = noise(300, 200, true, 4);
    let entries = [
        (
            "maindoc.xml",
            br#"<!DOCTYPE DOC><DOC><IMAGE width="300" height="200"><layers><layer name="walls" opacity="102"/></layers></IMAGE></DOC>"#.to_vec(),
        ),
        ("mergedimage.png", png(&picture)),
    ];
    for method in [CompressionMethod::STORE, CompressionMethod::DEFLATE] {
        project.write("a.kra", archive(&entries, method));
        assert!(project.picture("a.kra", &[]) == picture);
    }
    project.write("a.zip", archive(&entries[1..], CompressionMethod::STORE));
    assert_says(&project.refusal("a.zip", &[]), &["a.zip", "unpack"]);
}

#[test]
fn an_open_raster_file_is_flattened_composed_or_taken_by_layer() {
    let project = Project::new();
    let flattened = drawing(&["bgb", "gbg"]);
    let entries = [
        ("stack.xml", STACK.into()),
        ("data/walls.png", png(&drawing(&["bb"]))),
        ("data/moss.png", png(&drawing(&["g"]))),
        ("data/ground.png", png(&drawing(&["rrr", "r.r"]))),
        ("mergedimage.png", png(&flattened)),
    ];
    project.write("a.ora", archive(&entries, CompressionMethod::DEFLATE));
    assert_eq!(project.picture("a.ora", &[]), flattened);
    assert_eq!(
        project.picture("a.ora", &["ground", "walls"]),
        drawing(&["rr.", ".rb"])
    );
    assert_eq!(
        project.picture("a.ora", &["moss"]).pixel(0, 0),
        [0, 255, 0, 128]
    );
    assert_eq!(
        project.data("a.ora", &[]).unwrap(),
        drawing(&["gr.", ".r."])
    );
    assert_eq!(
        project.data("a.ora", &["glow"]).unwrap(),
        drawing(&["g..", "..."])
    );
    assert_eq!(
        project.picture("a.ora", &["glow", "walls"]),
        drawing(&["g..", "..b"])
    );
    assert_says(
        &project.refusal("a.ora", &["glow", "ground"]),
        &["a.ora", "'glow'", "spectral-wgm"],
    );
    assert_eq!(
        project.layer_paths("a.ora"),
        ["ground", "glow", "upper", "upper/moss", "walls"]
    );

    project.write("a.ora", archive(&entries[..4], CompressionMethod::STORE));
    let composed = project.picture("a.ora", &[]);
    assert_eq!(
        [0, 1, 2].map(|x| composed.pixel(x, 0)),
        [[128, 128, 0, 255], super::RED, super::CLEAR]
    );
    project.write("a.ora", archive(&entries[..3], CompressionMethod::STORE));
    assert_says(
        &project.refusal("a.ora", &[]),
        &["a.ora", "data/ground.png"],
    );
    assert_eq!(
        project.picture("a.ora", &["walls"]),
        drawing(&["...", "..b"])
    );
}

#[test]
fn the_operators_that_change_the_shape_keep_what_they_should() {
    let project = Project::new();
    let operators = [
        ("src-atop", "rg.."),
        ("dst-in", ".r.."),
        ("dst-out", "r..."),
        ("dst-atop", ".rg."),
        ("dst-over", "rrg."),
    ];
    for (operator, expected) in operators {
        let stack = format!(
            r#"<image w="4" h="1"><stack><layer src="g.png" x="1" composite-op="svg:{operator}"/><layer src="r.png"/></stack></image>"#
        );
        let entries = [
            ("stack.xml", stack.into()),
            ("g.png", png(&drawing(&["gg"]))),
            ("r.png", png(&drawing(&["rr"]))),
        ];
        project.write("a.ora", archive(&entries, CompressionMethod::STORE));
        assert_eq!(
            project.picture("a.ora", &[]),
            drawing(&[expected]),
            "{operator}"
        );
    }
}

#[test]
fn layers_that_share_no_row_share_their_memory() {
    let project = Project::new();
    let layers: String = (0..500)
        .map(|y| format!(r#"<layer src="r.png" y="{y}"/>"#))
        .collect();
    let stack = format!(r#"<image w="1" h="500"><stack>{layers}</stack></image>"#);
    project.write(
        "a.ora",
        archive(
            &[
                ("stack.xml", stack.into()),
                ("r.png", png(&drawing(&["r"]))),
            ],
            CompressionMethod::STORE,
        ),
    );
    let slicer = vastmap::Slicer::new().threads(1).max_memory(8 << 20);
    let map = slicer
        .slice(project.path("a.ora"), project.path("out"))
        .unwrap()
        .path;
    assert_eq!(super::picture_at(&map), drawing(&["r"; 500]));
}
