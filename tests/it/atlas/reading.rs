use std::f32::consts::FRAC_PI_2;

use serde_json::json;
use tempfile::tempdir;
use vastmap::atlas::{Atlas, Format, Frame, Origin};
use vastmap::{ErrorKind, Image};

use crate::support::{files, noise};

/// One sprite in every format: 3×2 at (1, 3) in a 7×6 canvas, lying at (4, 1) of an 8×8 page. Each comes with the
/// clockwise quarter turns that it is stored with.
fn samples() -> Vec<(Format, u32, String)> {
    let plist = |format: u8, fields: &[(&str, &str)]| {
        let value = |text: &str| {
            if text == "true" {
                "<true/>".to_owned()
            } else {
                format!("<string>{text}</string>")
            }
        };
        let fields: String = fields
            .iter()
            .map(|(key, text)| format!("<key>{key}</key>{}\n", value(text)))
            .collect();
        format!(
            "<?xml version=\"1.0\"?>\n<plist version=\"1.0\"><dict><key>frames</key><dict><key>英雄</key><dict>\n{fields}</dict></dict>\n\
             <key>metadata</key><dict><key>format</key><integer>{format}</integer></dict></dict></plist>\n"
        )
    };
    let fields = r#""frame": {"x":4,"y":1,"w":3,"h":2}, "rotated": true, "spriteSourceSize": {"x":1,"y":3,"w":3,"h":2}, "sourceSize": {"w":7,"h":6}"#;
    let zero = [
        ("x", "4"),
        ("y", "1"),
        ("width", "3"),
        ("height", "2"),
        ("offsetX", "-1"),
        ("offsetY", "-1"),
        ("originalWidth", "-7"),
        ("originalHeight", "6"),
    ];
    let one = [
        ("frame", "{{4,1},{3,2}}"),
        ("offset", "{-1,-1}"),
        ("sourceSize", "{ 7, 6 }"),
        ("rotated", "true"),
    ];
    let three = [
        ("textureRect", "{{4,1},{3,2}}"),
        ("spriteOffset", "{-1,-1}"),
        ("spriteSourceSize", "{7,6}"),
        ("textureRotated", "true"),
    ];
    let starling = r#"<SubTexture name="英雄" x="4" y="1" width="2" height="3" rotated="true" frameX="-1" frameY="-3" frameWidth="7" frameHeight="6"/>"#;
    let gdx = |degrees| {
        format!("p.png\nsize:99,99\n英雄\nbounds:4,1,3,2\noffsets:1,1,7,6\nrotate:{degrees}\n")
    };
    vec![
        (Format::Plist0, 0, plist(0, &zero)),
        (Format::Plist1, 0, plist(1, &one[..3])),
        (Format::Plist2, 1, plist(2, &one)),
        (Format::Plist3, 1, plist(3, &three)),
        (Format::JsonHash, 1, format!("{{\"frames\": {{\n\"英雄\": {{{fields}}}\n}}}}\n")),
        (Format::JsonArray, 1, format!("{{\"frames\": [\n{{\"filename\": \"英雄\", {fields}}}\n]}}\n")),
        (Format::Aseprite, 1, format!("{{\"frames\": {{\"英雄\": {{{fields}}}}},\n\"meta\": {{\"frameTags\": []}}}}")),
        (Format::Gdx, 3, "\np.png\nsize: 8, 8\n英雄\n  rotate: true\n  xy: 4, 1\n  size: 3, 2\n  orig: 7, 6\n  offset: 1, 1\n  index: -1\n".into()),
        (Format::Gdx, 2, gdx(180)),
        (Format::Gdx, 1, gdx(270)),
        (Format::Starling, 1, format!("<TextureAtlas imagePath=\"p.png\">\n{starling}\n</TextureAtlas>\n")),
    ]
}

fn original() -> Image {
    Image::from_fn(7, 6, |x, y| {
        if (1..4).contains(&x) && (3..5).contains(&y) {
            [x as u8, y as u8, 9, 255]
        } else {
            [0; 4]
        }
    })
}

fn page(turns: u32) -> Image {
    let turn = |picture: Image, _| {
        Image::from_fn(picture.height(), picture.width(), |x, y| {
            picture.pixel(y, picture.height() - 1 - x)
        })
    };
    let (stored, mut page) = (
        (0..turns).fold(original().crop(vastmap::Region::new(1, 3, 3, 2)), turn),
        noise(8, 8, false, 1),
    );
    (0..6).for_each(|i| {
        page.set_pixel(
            4 + i % stored.width(),
            1 + i / stored.width(),
            stored.pixel(i % stored.width(), i / stored.width()),
        )
    });
    page
}

fn from_quad(frame: &Frame, page: &Image) -> Image {
    let (quad, inside) = (frame.quad(), |share: f32| (0.0..1.0).contains(&share));
    let ([left, top], [right, bottom], [a, b, _, d]) =
        (quad.positions[0], quad.positions[2], quad.uvs);
    Image::from_fn(7, 6, |x, y| {
        let (s, t) = (
            (x as f32 + 0.5 - left) / (right - left),
            (y as f32 + 0.5 - top) / (bottom - top),
        );
        let [u, v] = [0, 1].map(|axis| {
            (8.0 * (a[axis] + s * (b[axis] - a[axis]) + t * (d[axis] - a[axis]))) as u32
        });
        if inside(s) && inside(t) {
            page.pixel(u, v)
        } else {
            [0; 4]
        }
    })
}

/// As a y-up engine draws a sprite node that stands at the canvas's middle.
fn from_anchor(frame: &Frame, page: &Image) -> Image {
    let (anchoring, [u, v, width, height]) = (
        frame.anchoring(),
        frame.uv(Origin::BottomLeft).map(|share| share * 8.0),
    );
    let (sin, cos) = anchoring.rotation.sin_cos();
    Image::from_fn(7, 6, |x, y| {
        let (x, y) = (x as f32 + 0.5 - 3.5, 3.0 - (y as f32 + 0.5));
        let (s, t) = (
            x * cos + y * sin + anchoring.anchor[0] * width,
            y * cos - x * sin + anchoring.anchor[1] * height,
        );
        if (0.0..width).contains(&s) && (0.0..height).contains(&t) {
            page.pixel((u + s) as u32, (8.0 - v - t) as u32)
        } else {
            [0; 4]
        }
    })
}

#[test]
fn a_trimmed_rotated_frame_is_restored_unpacked_from_its_quad_and_from_its_anchor() {
    for (format, turns, text) in samples() {
        let atlas = Atlas::from_bytes(text.as_bytes())
            .unwrap()
            .with_images(|_| Ok(page(turns)))
            .unwrap();
        let frame = atlas.frame("英雄.png").unwrap();
        assert_eq!(atlas.format(), Some(format));
        for drawn in [
            atlas.sprite(frame).unwrap(),
            from_quad(frame, &page(turns)),
            from_anchor(frame, &page(turns)),
        ] {
            assert!(drawn == original(), "{text}");
        }
        assert_eq!(frame.anchoring().rotation == FRAC_PI_2, turns == 1);
    }
}

#[test]
fn every_format_reads_the_same_however_its_text_was_saved() {
    for (_, _, text) in samples() {
        let utf16 = |mark: &str, order: fn(u16) -> [u8; 2]| {
            format!("{mark}{text}")
                .encode_utf16()
                .flat_map(order)
                .collect::<Vec<_>>()
        };
        let respaced = [
            format!("\u{feff}{text}"),
            text.replace('\n', "\r\n"),
            text.replace('\n', "\r"),
            text.replace('\n', " \t\n\n  "),
            format!("\n {}", text.trim()),
        ];
        let expected = Atlas::from_bytes(text.as_bytes()).unwrap();
        for bytes in respaced.map(String::into_bytes).into_iter().chain([
            utf16("\u{feff}", u16::to_le_bytes),
            utf16("\u{feff}", u16::to_be_bytes),
        ]) {
            assert_eq!(
                Atlas::from_bytes(&bytes).unwrap().frames(),
                expected.frames(),
                "{text}"
            );
        }
        let unmarked = Atlas::from_bytes(&utf16("", u16::to_le_bytes)).unwrap_err();
        assert!(unmarked.to_string().contains("save it as UTF-8"));
        assert!(
            Atlas::from_bytes(&[b"\xE9", text.as_bytes()].concat())
                .unwrap_err()
                .to_string()
                .contains("save it as UTF-8")
        );
    }
}

#[test]
fn a_binary_plist_reads_like_its_xml_and_an_alias_finds_its_frame() {
    let text = samples()[3].2.replace(
        "<key>textureRect",
        "<key>aliases</key><array><string>twin</string></array><key>textureRect",
    );
    let mut binary = Vec::new();
    plist::Value::from_reader_xml(text.as_bytes())
        .unwrap()
        .to_writer_binary(&mut binary)
        .unwrap();
    assert_eq!(
        Atlas::from_bytes(&binary).unwrap().frame("twin").unwrap(),
        &Atlas::from_bytes(text.as_bytes()).unwrap().frames()[0]
    );
}

#[test]
fn a_binary_plist_that_unfolds_without_end_is_refused() {
    // Each of 60 arrays holds the next one twice.
    let objects: Vec<u8> = (1..=60)
        .flat_map(|next| [0xA2, next, next])
        .chain([0x08])
        .collect();
    let offsets: Vec<u8> = (0..=60).map(|index| 8 + 3 * index).collect();
    let trailer = [
        [0, 0, 0, 0, 0, 0, 1, 1],
        61u64.to_be_bytes(),
        [0; 8],
        (8 + objects.len() as u64).to_be_bytes(),
    ];
    let error =
        Atlas::from_bytes(&[b"bplist00", &objects[..], &offsets, trailer.as_flattened()].concat())
            .unwrap_err();
    assert!(error.to_string().contains("repeats its parts"), "{error}");
}

fn dots(names: &[&str], meta: serde_json::Value) -> Atlas {
    let frames: Vec<_> = (0..)
        .zip(names)
        .map(|(x, name)| json!({"filename": name, "frame": {"x": x, "y": 0, "w": 1, "h": 1}}))
        .collect();
    Atlas::from_bytes(
        json!({"frames": frames, "meta": meta})
            .to_string()
            .as_bytes(),
    )
    .unwrap()
}

#[test]
fn animations_come_by_prefix_in_natural_order_or_by_tag() {
    let atlas = dots(
        &["run10", "run2", "idle", "run01"],
        json!({"frameTags": [{"name": "sway", "from": 0, "to": 2, "direction": "pingpong"}]}),
    );
    let names = |animation| {
        atlas
            .animation(animation)
            .into_iter()
            .map(Frame::name)
            .collect::<Vec<_>>()
    };
    assert_eq!(
        (names("run"), names("sway")),
        (
            vec!["run01", "run2", "run10"],
            vec!["run10", "run2", "idle", "run2"]
        )
    );
}

#[test]
fn unpacked_names_stay_inside_the_folder_and_apart() {
    let names = [
        "../x.png",
        "/x.png",
        "x",
        "X.PNG",
        "x-2.png",
        "..\\..\\y",
        "d.png",
        "d.png/e",
        "",
        "nul\0l",
    ];
    let atlas = dots(&names, json!({}))
        .with_images(|_| Ok(Image::from_fn(10, 1, |x, _| [x as u8, 0, 0, 255])))
        .unwrap();
    let folder = tempdir().unwrap();
    atlas.unpack(folder.path().join("deep/out")).unwrap();
    let written = files(folder.path());
    let mut reds: Vec<_> = written
        .values()
        .map(|bytes| Image::decode(bytes).unwrap().pixel(0, 0)[0])
        .collect();
    reds.sort_unstable();
    assert!(
        reds == [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
            && written.keys().all(|name| name.starts_with("deep/out/")),
        "{:?}",
        written.keys()
    );
}

#[test]
fn a_polygon_frame_is_masked() {
    let text = r#"{"frames": {"a": {"frame": {"x":0,"y":0,"w":8,"h":8}, "vertices": [[0,0],[8,0],[0,8]], "triangles": [[0,1,2]]}}}"#;
    let atlas = Atlas::from_bytes(text.as_bytes())
        .unwrap()
        .with_images(|_| Ok(Image::from_fn(8, 8, |_, _| [255; 4])))
        .unwrap();
    assert!(
        atlas.sprite(&atlas.frames()[0]).unwrap()
            == Image::from_fn(8, 8, |x, y| [if x + y < 8 { 255 } else { 0 }; 4])
    );
}

#[test]
fn a_page_is_looked_for_beside_the_metadata_only() {
    let folder = tempdir().unwrap();
    page(0).save_png(folder.path().join("secret.png")).unwrap();
    page(0)
        .save_png(folder.path().join("art/Page.png"))
        .unwrap();
    page(0)
        .save_png(folder.path().join("art/Deep/Down.png"))
        .unwrap();
    let open = |image: &str| {
        std::fs::write(
            folder.path().join("art/a.json"),
            json!({"frames": {"a": {"frame": {"x": 0, "y": 0, "w": 1, "h": 1}}}, "meta": {"image": image}}).to_string(),
        )
        .unwrap();
        Atlas::open(folder.path().join("art/a.json"))
    };
    for named in ["C:\\Users\\me\\page.PNG", "deep\\down.PNG"] {
        let atlas = open(named).unwrap();
        assert!(atlas.pages()[0].size() == [8, 8] && atlas.warnings().is_empty());
    }
    assert!(open("../Page.png").unwrap().warnings()[0].contains("outside its folder"));
    let error = open("../secret.png").unwrap_err();
    assert!(error.kind() == ErrorKind::NotFound && error.to_string().contains("../secret.png"));
}

#[test]
fn wrong_numbers_name_their_frame() {
    for (_, turns, text) in samples() {
        for number in ["-4", "40", "4e30"] {
            let error = Atlas::from_bytes(text.replacen('4', number, 1).as_bytes())
                .and_then(|atlas| atlas.with_images(|_| Ok(page(turns))))
                .unwrap_err();
            assert!(
                error.kind() == ErrorKind::Corrupt && error.to_string().contains("英雄"),
                "{error}"
            );
        }
    }
}
