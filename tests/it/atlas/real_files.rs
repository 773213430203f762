//! Atlases and sprite folders as they are found in real projects.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::tempdir;
use vastmap::atlas::{Atlas, Format, Packer};
use vastmap::{ErrorKind, Image};

use crate::support::{difference, files, noise};

fn starling(folder: &Path, page: &str) -> std::path::PathBuf {
    let frame = r#"<SubTexture name="a" x="0" y="0" width="8" height="8"/>"#;
    fs::write(
        folder.join("ui.xml"),
        format!(r#"<TextureAtlas imagePath="{page}">{frame}</TextureAtlas>"#),
    )
    .unwrap();
    folder.join("ui.xml")
}

fn first_sprite(atlas: &Atlas) -> Image {
    atlas.sprite(&atlas.frames()[0]).unwrap()
}

fn warns(atlas: &Atlas, words: &str) -> bool {
    atlas
        .warnings()
        .iter()
        .any(|warning| warning.contains(words))
}

fn aseprite(names: &[&str], tags: &[(&str, u32, u32)]) -> Vec<u8> {
    let frames: Vec<Value> = (names.iter().zip(0..))
        .map(|(name, x)| json!({"filename": name, "frame": {"x": x, "y": 0, "w": 1, "h": 1}}))
        .collect();
    let tags: Vec<Value> = tags
        .iter()
        .map(|(name, from, to)| json!({"name": name, "from": from, "to": to}))
        .collect();
    json!({"frames": frames, "meta": {"image": "hero.png", "frameTags": tags}})
        .to_string()
        .into_bytes()
}

#[test]
fn the_picture_with_the_atlass_own_name_stands_in_for_a_page_that_cannot_be_had() {
    let folder = tempdir().unwrap();
    let own = noise(8, 8, false, 1);
    own.save_png(folder.path().join("ui.png")).unwrap();
    fs::write(folder.path().join("packed.pvr.ccz"), "CCZ!").unwrap();
    for page in ["sheet.png", "packed.pvr.ccz"] {
        let atlas = Atlas::open(starling(folder.path(), page)).unwrap();
        assert!(first_sprite(&atlas) == own && warns(&atlas, "so ui.png is used"));
        assert_eq!(atlas.pages()[0].file(), "ui.png");
    }
}

#[test]
fn where_both_pictures_exist_the_named_one_is_used_with_a_warning_unless_one_is_given() {
    let folder = tempdir().unwrap();
    let [own, named] = [1, 2].map(|seed| noise(8, 8, false, seed));
    let path = starling(folder.path(), "sheet.png");
    named.save_png(folder.path().join("sheet.png")).unwrap();
    named.save_png(folder.path().join("ui.png")).unwrap();
    assert!(Atlas::open(&path).unwrap().warnings().is_empty());

    own.save_png(folder.path().join("ui.png")).unwrap();
    let atlas = Atlas::open(&path).unwrap();
    assert!(first_sprite(&atlas) == named && warns(&atlas, "ui.png beside it"));
    let atlas = Atlas::open_with_pages(&path, &[folder.path().join("ui.png")]).unwrap();
    assert!(first_sprite(&atlas) == own && atlas.warnings().is_empty());
    assert_eq!(
        Atlas::open_with_pages(&path, &["a.png", "b.png"])
            .unwrap_err()
            .kind(),
        ErrorKind::Usage
    );
}

#[test]
fn a_premultiplied_page_is_flagged_and_undone() {
    let folder = tempdir().unwrap();
    let stored = Image::from_fn(2, 2, |_, _| [120, 100, 40, 128]);
    let straight = Image::from_fn(2, 2, |_, _| [240, 200, 80, 128]);
    let plist = "<plist><dict><key>frames</key><dict><key>a</key><dict><key>frame</key><string>{{0,0},{2,2}}</string>\
                 </dict></dict><key>metadata</key><dict><key>format</key><integer>2</integer>\
                 <key>premultiplyAlpha</key><true/></dict></dict></plist>";
    for text in ["p.png\npma: true\na\nbounds: 0,0,2,2\n", plist] {
        let atlas = Atlas::from_bytes(text.as_bytes())
            .unwrap()
            .with_images(|_| Ok(stored.clone()))
            .unwrap();
        assert!(atlas.pages()[0].is_premultiplied() && atlas.pages()[0].image() == Some(&stored));
        atlas
            .save(folder.path().join("again.json"), Format::JsonHash)
            .unwrap();
        for atlas in [
            atlas,
            Atlas::open(folder.path().join("again.json")).unwrap(),
        ] {
            assert!(difference(&first_sprite(&atlas), &straight) <= 1);
        }
    }
}

#[test]
fn repeated_names_are_kept_or_counted() {
    let entry = |x: u32| format!(r#""walk": {{"frame": {{"x": {x}, "y": 0, "w": 1, "h": 1}}}}"#);
    let text = format!(
        r#"{{"frames": {{{}, {}, {}}}}}"#,
        entry(0),
        entry(1),
        entry(2)
    );
    let atlas = Atlas::from_bytes(text.as_bytes()).unwrap();
    let places: Vec<u32> = atlas
        .frames()
        .iter()
        .map(|frame| frame.region().x)
        .collect();
    assert!(places == [0, 1, 2] && warns(&atlas, "\"walk\""));

    let entry = "<key>a</key><dict><key>x</key><real>0</real><key>y</key><real>0</real>\
                 <key>width</key><real>1</real><key>height</key><real>1</real></dict>";
    let text = format!("<plist><dict><key>frames</key><dict>{entry}{entry}</dict></dict></plist>");
    assert!(warns(
        &Atlas::from_bytes(text.as_bytes()).unwrap(),
        "1 of its frames"
    ));
}

#[test]
fn aseprite_tags_follow_the_frames_numbers_where_frames_were_left_out() {
    let tags = [("idle", 0, 1), ("run", 2, 3)];
    for (names, idle, run, is_warned_of) in [
        (&["h 0.ase", "h 2.ase", "h 3.ase"][..], 1, 2, false),
        (&["h 0", "h 1", "h 3"], 2, 1, false),
        (&["h 1", "h 2", "h 3", "h 4"], 2, 2, false),
        (&["h 1", "h 3", "h 4"], 1, 2, true),
        (&["h 2.ase", "h 3.ase"], 0, 2, true),
        (&["a", "b", "c"], 2, 1, true),
    ] {
        let atlas = Atlas::from_bytes(&aseprite(names, &tags)).unwrap();
        assert_eq!(
            ["idle", "run"].map(|tag| atlas.animation(tag).len()),
            [idle, run],
            "{names:?}"
        );
        assert_eq!(!atlas.warnings().is_empty(), is_warned_of, "{names:?}");
    }
}

#[test]
fn a_page_that_was_scaled_is_warned_of_and_one_that_is_just_declared_wrongly_is_not() {
    let text = br#"{"frames": {"a": {"frame": {"x": 0, "y": 0, "w": 4, "h": 4}}}, "meta": {"size": {"w": 16, "h": 8}}}"#;
    for ([width, height], is_warned_of) in [
        ([16, 8], false),
        ([32, 16], true),
        ([8, 4], true),
        ([16, 16], false),
    ] {
        let atlas = Atlas::from_bytes(text)
            .unwrap()
            .with_images(|_| Ok(Image::new(width, height)));
        assert_eq!(warns(&atlas.unwrap(), "as declared"), is_warned_of);
    }
}

#[test]
fn an_atlas_without_frames_is_an_error() {
    let plist = "<plist><dict><key>frames</key><dict/></dict></plist>";
    for text in [
        r#"{"frames": {}}"#,
        r#"{"frames": []}"#,
        "<TextureAtlas/>",
        plist,
    ] {
        assert!(
            Atlas::from_bytes(text.as_bytes())
                .unwrap_err()
                .to_string()
                .contains("no frames")
        );
    }
}

#[cfg(feature = "slice")]
#[test]
fn sprites_and_pages_are_read_as_the_slicer_reads_pictures() {
    let folder = tempdir().unwrap();
    let (ramp, expected) = crate::support::linear_ramp();
    fs::write(folder.path().join("ramp.png"), ramp).unwrap();
    let tga = [0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 8, 0, 8, 0, 24, 0];
    fs::write(
        folder.path().join("red.TGA"),
        [&tga[..], &[0, 0, 255].repeat(64)].concat(),
    )
    .unwrap();
    let red = Image::from_fn(8, 8, |_, _| [255, 0, 0, 255]);
    let mut packer = Packer::new();
    packer.add_folder(&folder).unwrap();
    let atlas = packer.pack().unwrap();
    assert!(difference(&first_sprite(&atlas), &expected) <= 1);
    assert!(atlas.sprite(&atlas.frames()[1]).unwrap() == red);
    assert!(first_sprite(&Atlas::open(starling(folder.path(), "red.tga")).unwrap()) == red);
}

#[test]
fn a_picture_that_is_passed_over_is_named_unless_it_was_exported() {
    let folder = tempdir().unwrap();
    for name in ["hero.png", "unnamed"] {
        noise(4, 4, false, 1)
            .save_png(folder.path().join(name))
            .unwrap();
    }
    for name in ["hero.psd", "slime.kra", "notes.txt", ".hidden.psd"] {
        fs::write(folder.path().join(name), "").unwrap();
    }
    let mut packer = Packer::new();
    packer.add_folder(&folder).unwrap();
    let atlas = packer.pack().unwrap();
    assert!(atlas.warnings().len() == 2 && warns(&atlas, "slime.kra") && warns(&atlas, "unnamed"));
}

#[test]
fn an_earlier_page_among_the_sprites_is_skipped_if_it_is_the_outputs_and_else_named() {
    let folder = tempdir().unwrap();
    noise(4, 4, false, 1)
        .save_png(folder.path().join("a.png"))
        .unwrap();
    let pack = |output: &str| {
        let mut packer = Packer::new().skip_atlas(folder.path().join(output));
        for name in files(folder.path())
            .keys()
            .filter(|name| name.ends_with(".png"))
        {
            packer.add_file(folder.path().join(name)).unwrap();
        }
        let atlas = packer.pack().unwrap();
        atlas
            .save(folder.path().join(output), Format::JsonHash)
            .unwrap();
        atlas
    };
    for _ in 0..2 {
        let atlas = pack("sheet.json");
        assert!(atlas.frames().len() == 1 && atlas.warnings().is_empty());
    }
    assert!(warns(&pack("other.json"), "a page of the atlas"));
}

#[test]
fn an_atlas_in_a_format_that_is_only_read_is_not_replaced() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("hero.json"), aseprite(&["a"], &[])).unwrap();
    noise(1, 1, false, 1)
        .save_png(folder.path().join("hero.png"))
        .unwrap();
    let before = files(folder.path());
    let mut packer = Packer::new();
    packer.add("x", noise(4, 4, false, 2)).unwrap();
    let error = packer
        .pack()
        .unwrap()
        .save(folder.path().join("hero.json"), Format::JsonHash)
        .unwrap_err();
    assert!(error.kind() == ErrorKind::Refused && files(folder.path()) == before);
}
