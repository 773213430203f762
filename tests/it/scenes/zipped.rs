use std::io::{Cursor, Write};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::{Project, assert_says, drawing, png};
use crate::support::noise;

const STACK: &str = r#"<image w="3" h="2"><stack>
    <layer name="walls" src="data/walls.png" x="2" y="1" visibility="hidden"/>
    <stack name="upper" opacity="0.5"><layer name="moss" src="data/moss.png"/></stack>
    <layer name="glow" src="data/moss.png" composite-op="svg:hue" visibility="hidden"/>
    <layer name="ground" src="data/ground.png" x="-1"/>
</stack></image>"#;

fn archive(entries: &[(&str, Vec<u8>)], method: CompressionMethod) -> Vec<u8> {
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
    assert_says(&project.refusal("a.kra", &["ground"]), &["a.kra", ".ora"]);
    assert_says(
        &project.data("a.kra", &[]).unwrap_err(),
        &["a.kra", "walls", "opacity"],
    );
    project.write("a.krz", archive(&entries[..1], CompressionMethod::STORE));
    assert_says(
        &project.refusal("a.krz", &[]),
        &["a.krz", "no flattened picture"],
    );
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
    assert_says(
        &project.refusal("a.ora", &["glow"]),
        &["a.ora", "'glow'", "hue"],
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
}
