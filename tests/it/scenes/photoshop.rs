use vastmap::Image;

use super::{Project, assert_says, drawing, picture_at};

struct Layer {
    name: &'static str,
    corner: [i32; 2],
    picture: Image,
    blend: &'static [u8; 4],
    is_hidden: bool,
    is_clipped: bool,
    /// A tagged block.
    block: Option<(&'static [u8; 4], &'static [u8])>,
}

fn layer(name: &'static str, corner: [i32; 2], rows: &[&str]) -> Layer {
    Layer {
        name,
        corner,
        picture: drawing(rows),
        blend: b"norm",
        is_hidden: false,
        is_clipped: false,
        block: None,
    }
}

fn with_length(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u32).to_be_bytes(), bytes].concat()
}

fn plane(picture: &Image, channel: usize) -> Vec<u8> {
    picture
        .pixels()
        .iter()
        .copied()
        .skip(channel)
        .step_by(4)
        .collect()
}

fn record(layer: &Layer) -> Vec<u8> {
    let [left, top] = layer.corner;
    let [width, height] = layer.picture.size().map(|side| side as i32);
    let mut record = [top, left, top + height, left + width]
        .map(i32::to_be_bytes)
        .concat();
    record.extend([0, 4]);
    for id in [0i16, 1, 2, -1] {
        record.extend(id.to_be_bytes());
        record.extend((2 + width * height).to_be_bytes());
    }
    record.extend([b"8BIM", layer.blend].into_iter().flatten());
    record.extend([
        255,
        layer.is_clipped.into(),
        u8::from(layer.is_hidden) * 2,
        0,
    ]);
    let mut extra = [
        &[0; 8][..],
        &[layer.name.len() as u8],
        layer.name.as_bytes(),
    ]
    .concat();
    extra.resize(extra.len().next_multiple_of(4), 0);
    if let Some((key, data)) = layer.block {
        extra.extend([&b"8BIM"[..], key, &with_length(data)].concat());
    }
    [record, with_length(&extra)].concat()
}

/// Uncompressed RGB, with the layers from the bottom up.
fn psd(flattened: &Image, layers: &[Layer]) -> Vec<u8> {
    let mut list = (layers.len() as u16).to_be_bytes().to_vec();
    list.extend(layers.iter().flat_map(record));
    for layer in layers {
        list.extend(
            (0..4).flat_map(|channel| [vec![0, 0], plane(&layer.picture, channel)].concat()),
        );
    }
    let mut file = b"8BPS\0\x01\0\0\0\0\0\0\0\x03".to_vec();
    file.extend(
        [flattened.height(), flattened.width()]
            .map(u32::to_be_bytes)
            .concat(),
    );
    file.extend([0, 8, 0, 3, 0, 0, 0, 0, 0, 0, 0, 0]);
    file.extend(with_length(&[with_length(&list), vec![0; 4]].concat()));
    file.extend([0, 0]);
    file.extend((0..3).flat_map(|channel| plane(flattened, channel)));
    file
}

fn layers() -> Vec<Layer> {
    vec![
        layer("ground", [-1, 0], &["rrr", "r.r"]),
        Layer {
            is_clipped: true,
            ..layer("moss", [0, 1], &["ggg"])
        },
        Layer {
            is_hidden: true,
            ..layer("walls", [2, 1], &["bb"])
        },
    ]
}

#[test]
fn the_flattened_picture_is_sliced_unless_layers_are_named() {
    let project = Project::new();
    let flattened = drawing(&["bgb", "gbg"]);
    project.write("a.psd", psd(&flattened, &layers()));
    assert_eq!(project.picture("a.psd", &[]), flattened);
    assert_eq!(
        project.picture("a.psd", &["walls"]),
        drawing(&["...", "..b"])
    );
    assert_eq!(
        project.picture("a.psd", &["ground"]),
        drawing(&["rr.", ".r."])
    );
    assert_eq!(
        project.picture("a.psd", &["moss"]),
        drawing(&["...", ".g."])
    );
    assert_says(
        &project.refusal("a.psd", &["sky"]),
        &["a.psd", "'ground'", "'walls'"],
    );
}

#[test]
fn a_file_without_a_flattened_picture_is_composed_or_refused() {
    let project = Project::new();
    let white = Image::from_fn(3, 2, |_, _| [255; 4]);
    project.write("a.psd", psd(&white, &layers()));
    assert_eq!(project.picture("a.psd", &[]), drawing(&["rr.", ".g."]));

    let shadow: &[u8] = b"DrSh\0\0\0\x0c\0\0\0\0enabbool\x01";
    let obstacles = [
        (b"sLit", None, "soft light"),
        (b"norm", Some((b"lfx2", shadow)), "drop shadow"),
        (b"norm", Some((b"curv", &[0; 4])), "curves"),
    ];
    for (blend, block, name) in obstacles {
        let mut layers = layers();
        layers.push(Layer {
            blend,
            block,
            ..layer("odd", [0, 0], &["b"])
        });
        project.write("a.psd", psd(&white, &layers));
        assert_says(
            &project.refusal("a.psd", &[]),
            &["a.psd", "'odd'", name, "Maximize Compatibility"],
        );
        assert_says(&project.refusal("a.psd", &["odd"]), &[name]);
        assert_eq!(
            project.picture("a.psd", &["walls"]),
            drawing(&["...", "..b"])
        );
    }
}

#[test]
fn a_file_that_is_cut_anywhere_is_refused_and_leaves_the_map() {
    let project = Project::new();
    let flattened = drawing(&["bgb", "gbg"]);
    let whole = psd(&flattened, &layers());
    project.write("a.psd", &whole);
    project.slice("a.psd", &[]).unwrap();
    for length in 0..whole.len() {
        project.write("a.psd", &whole[..length]);
        assert_says(&project.refusal("a.psd", &[]), &["a.psd"]);
    }
    assert_eq!(picture_at(&project.path("out")), flattened);
}

#[test]
fn data_takes_no_fill_or_blend_mode_even_from_the_flattened_picture() {
    let project = Project::new();
    let walls = Layer {
        blend: b"hue ",
        block: Some((b"iOpa", &[100, 0, 0, 0])),
        ..layer("walls", [1, 0], &["gg"])
    };
    project.write(
        "a.psd",
        psd(
            &drawing(&["bbb"]),
            &[layer("ground", [0, 0], &["rr"]), walls],
        ),
    );
    assert_eq!(project.data("a.psd", &[]).unwrap(), drawing(&["rgg"]));
    assert_eq!(
        project.data("a.psd", &["walls"]).unwrap(),
        drawing(&[".gg"])
    );
}
