use std::io::Write;
use std::time::Duration;

use vastmap::atlas::Packer;
use vastmap::{Image, Slicer};

use super::{BLUE, GREEN, Project, RED, assert_says, drawing, picture_at, png};

fn words(numbers: &[i32]) -> Vec<u8> {
    numbers
        .iter()
        .flat_map(|number| (*number as u16).to_le_bytes())
        .collect()
}

fn longs(numbers: &[u32]) -> Vec<u8> {
    numbers
        .iter()
        .flat_map(|number| number.to_le_bytes())
        .collect()
}

fn text(text: &str) -> Vec<u8> {
    [words(&[text.len() as i32]), text.into()].concat()
}

fn packed(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn block(kind: i32, parts: &[Vec<u8>]) -> Vec<u8> {
    let body = parts.concat();
    [longs(&[body.len() as u32 + 6]), words(&[kind]), body].concat()
}

fn layer(name: &str, flags: i32, kind: i32, depth: i32) -> Vec<u8> {
    block(
        0x2004,
        &[
            words(&[flags, kind, depth, 0, 0, 0, 255, 0]),
            text(name),
            longs(&[0]),
        ],
    )
}

fn cel_of(layer: i32, z_index: i32, kind: i32, body: Vec<u8>) -> Vec<u8> {
    block(
        0x2005,
        &[
            words(&[layer, 0, 0]),
            vec![255],
            words(&[kind, z_index]),
            vec![0; 5],
            body,
        ],
    )
}

fn cel(layer: i32, z_index: i32, row: &str) -> Vec<u8> {
    cel_of(
        layer,
        z_index,
        2,
        [
            words(&[row.len() as i32, 1]),
            packed(drawing(&[row]).pixels()),
        ]
        .concat(),
    )
}

/// Frame n lasts 100 + n ms.
fn file([width, height]: [i32; 2], bits: i32, frames: &[Vec<Vec<u8>>]) -> Vec<u8> {
    let mut file = words(&[0, 0, 0xA5E0, frames.len() as i32, width, height, bits, 1]);
    file.resize(128, 0);
    for (chunks, duration) in frames.iter().zip(100..) {
        file.extend(block(
            0xF1FA,
            &[
                words(&[chunks.len() as i32, duration, 0, 0, 0]),
                chunks.concat(),
            ],
        ));
    }
    file
}

fn layered() -> Vec<u8> {
    let layers = [
        layer("group", 1, 1, 0),
        layer("low", 1, 0, 1),
        layer("high", 1, 0, 0),
        layer("walls", 0, 0, 0),
        layer("traced", 65, 0, 0),
    ];
    let cels = [
        cel(1, 1, "r."),
        cel(2, 0, "gg"),
        cel(3, 0, ".b"),
        cel(4, 0, "ww"),
    ];
    file([2, 1], 32, &[layers.into_iter().chain(cels).collect()])
}

#[test]
fn a_file_is_a_map_with_layers_and_a_tileset() {
    let project = Project::new();
    project.write("a.aseprite", layered());
    assert_eq!(project.picture("a.aseprite", &[]), drawing(&["rg"]));
    assert_eq!(
        project.picture("a.aseprite", &["group", "walls"]),
        drawing(&["rb"])
    );
    project.write(
        "a.tmx",
        r#"<map orientation="orthogonal" width="3" height="1" tilewidth="1" tileheight="1">
           <tileset firstgid="1" tilewidth="1" tileheight="1"><image source="a.aseprite"/></tileset>
           <layer width="3" height="1"><data encoding="csv">2,1,2</data></layer></map>"#,
    );
    assert_eq!(project.picture("a.tmx", &[]), drawing(&["grg"]));
}

#[test]
fn a_file_that_is_cut_anywhere_is_refused() {
    let project = Project::new();
    let whole = layered();
    for length in 0..whole.len() {
        project.write("a.ase", &whole[..length]);
        assert_says(&project.refusal("a.ase", &[]), &["a.ase"]);
    }
}

#[test]
fn indexed_tiles_are_flipped_and_give_their_indices() {
    let project = Project::new();
    let entries = [[0; 4], RED, GREEN, BLUE]
        .map(|color| [&[0, 0], &color[..]].concat())
        .concat();
    let pixels = packed(&[0, 0, 0, 0, 1, 2, 3, 0]);
    let cells = packed(&longs(&[1, 1 | 1 << 31, 1 | 1 << 30, 1 | 1 << 29]));
    let chunks = vec![
        block(0x2019, &[longs(&[4, 0, 3, 0, 0]), entries]),
        block(
            0x2023,
            &[
                longs(&[0, 2, 2]),
                words(&[2, 2, 1]),
                vec![0; 14],
                text(""),
                longs(&[pixels.len() as u32]),
                pixels,
            ],
        ),
        layer("tiles", 1, 2, 0),
        cel_of(0, 0, 3, [words(&[4, 1, 32]), vec![0; 26], cells].concat()),
    ];
    project.write("a.ase", file([8, 2], 8, &[chunks]));
    assert_eq!(
        project.picture("a.ase", &[]),
        drawing(&["rggrb.rb", "b..brgg."])
    );
    let indices = picture_at(
        &Slicer::new()
            .indices()
            .slice(project.path("a.ase"), project.path("ids"))
            .unwrap()
            .path,
    );
    assert_eq!(
        [[0, 0], [1, 0], [0, 1]].map(|[x, y]| indices.pixel(x, y)[0]),
        [1, 2, 3]
    );
}

#[test]
fn a_sprite_has_its_frames_tags_durations_slices_and_pivots() {
    let project = Project::new();
    let tag = block(
        0x2018,
        &[
            words(&[1, 0, 0, 0, 0, 0, 2]),
            vec![2],
            vec![0; 12],
            text("swing"),
        ],
    );
    let slice = block(
        0x2022,
        &[
            longs(&[1, 2, 0]),
            text("hand"),
            longs(&[0, 1, 0, 2, 1, 2, 1]),
        ],
    );
    let frames = [
        vec![layer("a", 1, 0, 0), tag, slice, cel(0, 0, "rgb.")],
        vec![cel(0, 0, "..gg")],
        vec![cel_of(0, 0, 1, words(&[0]))],
    ];
    project.write("art/hero.aseprite", file([4, 1], 32, &frames));
    project.write("art/tree.aseprite", layered());
    project.write("art/tree.png", png(&Image::from_fn(1, 1, |_, _| RED)));
    let mut packer = Packer::new();
    packer.add_folder(project.path("art")).unwrap();
    let atlas = packer.pack().unwrap();

    let swing = atlas.animation("hero/swing");
    let shown: Vec<_> = swing
        .iter()
        .map(|frame| (atlas.sprite(frame).unwrap(), frame.duration().unwrap()))
        .collect();
    let expected = [("rgb.", 100), ("..gg", 101), ("rgb.", 102), ("..gg", 101)];
    assert_eq!(
        shown,
        expected.map(|(row, time)| (drawing(&[row]), Duration::from_millis(time)))
    );
    assert!(swing.iter().all(|frame| frame.pivot() == Some([0.75, 1.0])));
    assert_eq!(
        atlas
            .sprite(atlas.frame("hero/hand.aseprite").unwrap())
            .unwrap(),
        drawing(&["gb"])
    );
    assert!(atlas.frame("tree.png").is_some() && atlas.frames().len() == 5);
}
