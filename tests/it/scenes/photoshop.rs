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
    block: Option<(&'static [u8; 4], Vec<u8>)>,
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
    if let Some((key, data)) = &layer.block {
        extra.extend([&b"8BIM"[..], *key, &with_length(data)].concat());
    }
    [record, with_length(&extra)].concat()
}

/// Uncompressed RGB, with the layers from the bottom up.
fn psd(flattened: &Image, layers: &[Layer]) -> Vec<u8> {
    written(flattened, 3, layers.len() as i16, &[], layers)
}

fn written(
    flattened: &Image,
    channels: u8,
    count: i16,
    resources: &[u8],
    layers: &[Layer],
) -> Vec<u8> {
    let mut list = count.to_be_bytes().to_vec();
    list.extend(layers.iter().flat_map(record));
    for layer in layers {
        list.extend(
            (0..4).flat_map(|channel| [vec![0, 0], plane(&layer.picture, channel)].concat()),
        );
    }
    let mut file = b"8BPS\0\x01\0\0\0\0\0\0\0".to_vec();
    file.push(channels);
    file.extend(
        [flattened.height(), flattened.width()]
            .map(u32::to_be_bytes)
            .concat(),
    );
    file.extend([0, 8, 0, 3, 0, 0, 0, 0]);
    file.extend(with_length(resources));
    file.extend(with_length(&[with_length(&list), vec![0; 4]].concat()));
    file.extend([0, 0]);
    file.extend((0..channels.into()).flat_map(|channel| plane(flattened, channel)));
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

    let obstacles = [
        (b"what", None, "blend mode what"),
        (b"norm", Some(effect(b"DrSh", &[])), "drop shadow"),
        (b"norm", Some((b"curv", vec![0; 4])), "curves"),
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
        assert_says(&project.refusal("a.psd", &["ground", "odd"]), &[name]);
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
        block: Some((b"iOpa", vec![100, 0, 0, 0])),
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

fn resource(id: u16, data: &[u8]) -> Vec<u8> {
    [&b"8BIM"[..], &id.to_be_bytes(), &[0, 0], &with_length(data)].concat()
}

/// Its keys have four letters.
fn descriptor(class: &[u8], items: &[Vec<u8>]) -> Vec<u8> {
    let keyed = items.iter().flat_map(|item| [&[0; 4], &item[..]].concat());
    [
        &[0; 8],
        class,
        &(items.len() as u32).to_be_bytes(),
        &keyed.collect::<Vec<_>>(),
    ]
    .concat()
}

fn number(key: &[u8], value: f64) -> Vec<u8> {
    [key, b"doub", &value.to_be_bytes()].concat()
}

/// A block with one blue effect that is switched on, after a glow that is not.
fn effect(class: &[u8; 4], more: &[Vec<u8>]) -> (&'static [u8; 4], Vec<u8>) {
    let blue = descriptor(
        b"RGBC",
        &[
            number(b"Rd  ", 0.0),
            number(b"Grn ", 0.0),
            number(b"Bl  ", 255.0),
        ],
    );
    let items = [
        &[b"enabbool\x01".to_vec(), [b"Clr Objc", &blue[..]].concat()],
        more,
    ]
    .concat();
    let glow = [
        b"OrGlObjc",
        &descriptor(b"OrGl", &[b"enabbool\0".to_vec()])[..],
    ]
    .concat();
    let own = [&class[..], b"Objc", &descriptor(class, &items)].concat();
    (
        b"lfx2",
        [vec![0; 8], descriptor(b"null", &[glow, own])].concat(),
    )
}

#[test]
fn each_editors_flattened_alpha_gives_the_painted_colours() {
    let project = Project::new();
    let version = resource(1057, &[0, 0, 0, 1, 1, 0]);
    // The second is so light that it could have been laid on white.
    for color in [[200, 120, 60], [240, 210, 225]] {
        let painted = Image::from_fn(3, 1, |x, _| {
            [color[0], color[1], color[2], [255, 170, 85][x as usize]]
        });
        let on_white = Image::from_fn(3, 1, |x, _| {
            let [r, g, b, alpha] = painted.pixel(x, 0);
            let [r, g, b] = [r, g, b]
                .map(|value| (255.5 - f64::from(255 - value) * f64::from(alpha) / 255.0) as u8);
            [r, g, b, alpha]
        });
        let layers = [Layer {
            picture: painted.clone(),
            ..layer("mist", [0, 0], &["r"])
        }];
        let editors = [
            ("Photoshop", &on_white, -1, &version[..]),
            ("GIMP", &on_white, -1, &[]),
            ("Krita", &painted, -1, &[]),
            ("MediBang", &painted, 1, &[]),
        ];
        for (editor, flattened, count, resources) in editors {
            project.write("a.psd", written(flattened, 4, count, resources, &layers));
            let picture = project.picture("a.psd", &[]);
            assert!(
                picture
                    .pixels()
                    .iter()
                    .zip(painted.pixels())
                    .all(|(a, b)| a.abs_diff(*b) <= 1),
                "{editor}: {:?}",
                picture.pixels()
            );
        }
    }
}

#[test]
fn a_saved_selection_is_not_taken_for_transparency() {
    let project = Project::new();
    let flattened = Image::from_fn(2, 1, |x, _| [255, 0, 0, 90 * x as u8]);
    for resources in [resource(1006, b"\x01a"), Vec::new()] {
        project.write(
            "a.psd",
            written(
                &flattened,
                4,
                1,
                &resources,
                &[layer("ground", [0, 0], &["rr"])],
            ),
        );
        assert_eq!(project.picture("a.psd", &[]), drawing(&["rr"]));
    }
}

#[test]
fn a_flattened_picture_of_one_colour_is_a_picture() {
    let project = Project::new();
    let adjusted = [Layer {
        block: Some((b"curv", vec![0; 4])),
        ..layer("odd", [0, 0], &["b"])
    }];
    for (rows, resources) in [
        (["gg"], Vec::new()),
        (["ww"], resource(1057, &[0, 0, 0, 1, 1, 0])),
    ] {
        project.write(
            "a.psd",
            written(&drawing(&rows), 3, 1, &resources, &adjusted),
        );
        assert_eq!(project.picture("a.psd", &[]), drawing(&rows));
    }
}

#[test]
fn a_colour_overlay_recolours_its_layer_and_is_no_part_of_data() {
    let project = Project::new();
    let trees = Layer {
        block: Some(effect(b"SoFi", &[])),
        ..layer("trees", [0, 0], &["r.g"])
    };
    project.write("a.psd", psd(&drawing(&["bgb"]), &[trees]));
    assert_eq!(project.picture("a.psd", &["trees"]), drawing(&["b.b"]));
    assert_eq!(project.data("a.psd", &[]).unwrap(), drawing(&["r.g"]));
}

#[test]
fn a_stroke_covers_what_is_within_its_width_of_the_edge() {
    let project = Project::new();
    let is_inside = |x: i32, y: i32| (x - 14).pow(2) + (y - 3).pow(2) < 100;
    for (position, [outer, inner]) in [
        (b"OutF", [4.0, 0.0]),
        (b"InsF", [0.0, 4.0]),
        (b"CtrF", [2.0, 2.0]),
    ] {
        let style = [&b"Stylenum\0\0\0\0FStl\0\0\0\0"[..], position].concat();
        let disc = Layer {
            picture: Image::from_fn(30, 30, |x, y| {
                if is_inside(x as i32, y as i32 - 10) {
                    super::RED
                } else {
                    super::CLEAR
                }
            }),
            block: Some(effect(b"FrFX", &[style, number(b"Sz  ", 4.0)])),
            ..layer("disc", [0, -10], &["r"])
        };
        project.write("a.psd", psd(&Image::new(32, 24), &[disc]));
        let picture = project.picture("a.psd", &["disc"]);
        for (x, y) in (0..32).flat_map(|x| (0..24).map(move |y| (x, y))) {
            let around = (-9..=9).flat_map(|dx| (-9..=9).map(move |dy| (dx, dy)));
            let across = around.filter(|(dx, dy)| is_inside(x + dx, y + dy) != is_inside(x, y));
            let distance = across
                .map(|(dx, dy)| f64::from(dx).hypot(dy.into()))
                .fold(99.0, f64::min);
            let (width, plain) = if is_inside(x, y) {
                (inner, super::RED)
            } else {
                (outer, super::CLEAR)
            };
            let pixel = picture.pixel(x as u32, y as u32);
            assert!(
                distance > width || pixel == super::BLUE,
                "{x},{y}: {pixel:?}"
            );
            assert!(
                distance < width + 1.0 || pixel == plain,
                "{x},{y}: {pixel:?}"
            );
        }
    }
}
