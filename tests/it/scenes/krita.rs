use vastmap::Image;
use zip::CompressionMethod;

use super::zipped::archive;
use super::{Project, assert_says, drawing};
use crate::support::noise;

/// A layer's file, with its tiles from the last to the first, and compressed where that makes them smaller.
fn tiles(picture: &Image, channels: &[usize]) -> Vec<u8> {
    let [columns, rows] = picture.size().map(|side| side.div_ceil(64));
    let header = format!(
        "VERSION 2\nTILEWIDTH 64\nTILEHEIGHT 64\nPIXELSIZE {}\nDATA {}\n",
        channels.len(),
        columns * rows
    );
    let mut file = header.into_bytes();
    for number in (0..columns * rows).rev() {
        let [left, top] = [number % columns * 64, number / columns * 64];
        let places = (0..64 * 64).map(|index| [left + index % 64, top + index / 64]);
        let pixels = places.map(|[x, y]| {
            if x < picture.width() && y < picture.height() {
                picture.pixel(x, y)
            } else {
                [0; 4]
            }
        });
        let planes: Vec<u8> = channels
            .iter()
            .flat_map(|channel| pixels.clone().map(|pixel| pixel[*channel]))
            .collect();
        let plain = || {
            pixels
                .clone()
                .flat_map(|pixel| channels.iter().map(move |channel| pixel[*channel]))
        };
        let tile: Vec<u8> = match lzf::compress(&planes) {
            Ok(packed) => [1].into_iter().chain(packed).collect(),
            Err(_) => [0].into_iter().chain(plain()).collect(),
        };
        file.extend(
            format!("{left},{top},LZF,{}\n", tile.len())
                .bytes()
                .chain(tile),
        );
    }
    file
}

fn paint(picture: &Image) -> Vec<u8> {
    tiles(picture, &[2, 1, 0, 3])
}

fn layer(name: &str, attributes: &str) -> String {
    format!(
        r#"<layer name="{name}" filename="{name}" nodetype="paintlayer" colorspacename="RGBA" {attributes}/>"#
    )
}

/// Without a flattened picture, as a `.krz` is.
fn kra(
    [width, height]: [u32; 2],
    layers: &str,
    files: &[(&str, Vec<u8>)],
    method: CompressionMethod,
) -> Vec<u8> {
    let document = format!(
        r#"<DOC><IMAGE width="{width}" height="{height}" colorspacename="RGBA"><layers>{layers}</layers></IMAGE></DOC>"#
    );
    let names: Vec<String> = files
        .iter()
        .map(|(name, _)| format!("My map/layers/{name}"))
        .collect();
    let files = names
        .iter()
        .zip(files)
        .map(|(name, (_, bytes))| (name.as_str(), bytes.clone()));
    archive(
        &[("maindoc.xml", document.into())]
            .into_iter()
            .chain(files)
            .collect::<Vec<_>>(),
        method,
    )
}

#[test]
fn a_layer_of_many_tiles_lies_at_its_offset() {
    let project = Project::new();
    let picture = noise(150, 140, false, 1);
    for method in [CompressionMethod::STORE, CompressionMethod::DEFLATE] {
        project.write(
            "a.kra",
            kra(
                [100, 120],
                &layer("a", r#"x="-20" y="-7""#),
                &[("a", paint(&picture))],
                method,
            ),
        );
        assert!(
            project.picture("a.kra", &["a"])
                == Image::from_fn(100, 120, |x, y| picture.pixel(x + 20, y + 7))
        );
    }
}

#[test]
fn a_layer_that_inherits_alpha_keeps_to_what_is_below_even_if_that_is_not_drawn() {
    let project = Project::new();
    let inner = [
        layer("moss", r#"channelflags="1110""#),
        layer("left", ""),
        layer("right", r#"x="2""#),
    ]
    .concat();
    let layers = format!(
        r#"<layer name="rock" nodetype="grouplayer"><layers>{inner}</layers></layer>{}"#,
        layer("sky", "")
    );
    let files = [
        ("moss", "ggg."),
        ("left", "r"),
        ("right", "rr"),
        ("sky", "bbbb"),
    ]
    .map(|(name, row)| (name, paint(&drawing(&[row]))));
    project.write(
        "a.krz",
        kra([4, 1], &layers, &files, CompressionMethod::STORE),
    );
    assert_eq!(project.picture("a.krz", &[]), drawing(&["gbgr"]));
    assert_eq!(project.picture("a.krz", &["rock"]), drawing(&["g.gr"]));
    assert_eq!(project.picture("a.krz", &["moss"]), drawing(&["g.g."]));
    assert_eq!(
        project.picture("a.krz", &["sky", "left", "moss"]),
        drawing(&["gbgb"])
    );
}

#[test]
fn a_default_pixel_fills_the_canvas_and_a_mask_cuts_it() {
    let project = Project::new();
    let layers = r#"<layer name="words" nodetype="shapelayer"/>
        <layer name="a" filename="a" nodetype="paintlayer"><masks><mask nodetype="transparencymask" filename="m"/></masks></layer>"#;
    let files = [
        (
            "a",
            b"VERSION 2\nTILEWIDTH 64\nTILEHEIGHT 64\nPIXELSIZE 4\nDATA 0\n".to_vec(),
        ),
        ("a.defaultpixel", vec![0, 0, 255, 255]),
        ("m.pixelselection", tiles(&drawing(&["w.w"]), &[3])),
    ];
    project.write(
        "a.kra",
        kra([3, 1], layers, &files, CompressionMethod::STORE),
    );
    assert_eq!(project.picture("a.kra", &["a"]), drawing(&["r.r"]));
    assert_says(
        &project.refusal("a.kra", &["words"]),
        &["a.kra", "'words'", "vector shapes"],
    );
    assert_eq!(project.layer_paths("a.kra"), ["a", "words"]);
}
