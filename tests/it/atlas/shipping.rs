//! What a game takes from an atlas besides its pixels.

use std::fs;
use std::path::Path;

use tempfile::tempdir;
use vastmap::atlas::{Atlas, Borders, Format, Frame, Packer, RectPacker, Rotation};
use vastmap::{Effort, ErrorKind, Image, Region};

use super::visible;
use crate::support::{difference, noise};

const BORDERS: Borders = Borders {
    left: 2,
    top: 3,
    right: 6,
    bottom: 1,
};
const PADDING: Borders = Borders {
    left: 1,
    top: 3,
    right: 2,
    bottom: 1,
};

fn quick() -> RectPacker {
    RectPacker::new().effort(Effort::Fast)
}

fn packer_of(names: &[&str]) -> Packer {
    let mut packer = Packer::new().rects(quick());
    for (seed, name) in (0..).zip(names) {
        packer.add(*name, noise(9, 5, false, seed)).unwrap();
    }
    packer
}

/// It has a transparent column, which trimming would take.
fn button() -> Image {
    let art = noise(10, 40, false, 5);
    Image::from_fn(10, 40, |x, y| if x < 9 { art.pixel(x, y) } else { [0; 4] })
}

fn guided_button() -> Image {
    let art = button();
    Image::from_fn(12, 42, |x, y| match (x, y) {
        (3..5, 0) | (0, 4..=39) | (2..9, 41) => [0, 0, 0, 255],
        (0 | 11, _) | (_, 0 | 41) => [0; 4],
        _ => art.pixel(x - 1, y - 1),
    })
}

fn reopened(atlas: &Atlas, path: &Path, format: Format) -> Atlas {
    atlas.save(path, format).unwrap();
    Atlas::open(path).unwrap()
}

fn names<'a>(atlas: &'a Atlas, animation: &str) -> Vec<&'a str> {
    atlas
        .animation(animation)
        .into_iter()
        .map(Frame::name)
        .collect()
}

#[test]
fn a_page_is_near_square_unless_a_sprite_is_too_long_for_that() {
    let mut random = fastrand::Rng::with_seed(3);
    for count in [3, 5, 7, 13, 53, 101] {
        let size = [random.u32(20..40), random.u32(20..40)];
        let [width, height] = quick().pack(&vec![size; count]).unwrap().pages[0];
        assert!(
            width <= 2 * height && height <= 2 * width,
            "{count}: {width}×{height}"
        );
    }
    let [width, height] = quick()
        .pack(&[vec![[1000, 10]], vec![[10, 10]; 200]].concat())
        .unwrap()
        .pages[0];
    assert!(width * height < 60_000, "{width}×{height}");
}

#[test]
fn a_nine_patch_loses_its_guides_and_is_neither_trimmed_nor_turned() {
    let folder = tempdir().unwrap();
    let mut packer = packer_of(&[]).rects(quick().width(64));
    packer.add("ui/button.9.png", guided_button()).unwrap();
    let packed = packer.pack().unwrap();
    for (name, format, padding) in [
        ("a.atlas", Format::Gdx, Some(PADDING)),
        ("b@2x.json", Format::JsonHash, None),
        ("c.json", Format::Phaser, None),
    ] {
        let atlas = reopened(&packed, &folder.path().join(name), format);
        let frame = atlas.frame("ui/button").unwrap();
        assert_eq!((frame.borders(), frame.padding()), (Some(BORDERS), padding));
        assert_eq!((frame.rotation(), frame.size()), (Rotation::None, [10, 40]));
        assert!(visible(&atlas.sprite(frame).unwrap()) == button());
        assert_eq!(atlas.frame("ui/button.9.png"), Some(frame));
        assert_eq!(
            packed.save_warnings(name, format).is_empty(),
            padding.is_some()
        );
    }
    let text = fs::read_to_string(folder.path().join("a.atlas")).unwrap();
    assert!(text.contains("size: 10, 40\n  split: 2, 6, 3, 1\n  pad: 1, 2, 3, 1\n  orig: 10, 40"));

    let cocos = reopened(
        &packer.for_format(Format::Plist3).pack().unwrap(),
        &folder.path().join("d.plist"),
        Format::Plist3,
    );
    assert!(
        visible(
            &cocos
                .sprite(cocos.frame("ui/button.9.png").unwrap())
                .unwrap()
        ) == guided_button()
    );
    let mut again = Packer::new();
    again.add_atlas(&cocos).unwrap();
    assert_eq!(
        again.pack().unwrap().frame("ui/button").unwrap().padding(),
        Some(PADDING)
    );
}

#[test]
fn a_turned_frame_is_not_written_for_phaser() {
    let folder = tempdir().unwrap();
    let atlas = packer_of(&["wide"]).rects(quick().width(5)).pack().unwrap();
    let error = atlas
        .save(folder.path().join("a.json"), Format::Phaser)
        .unwrap_err();
    assert!(error.to_string().contains("\"wide\" is turned"));
}

#[test]
fn a_ninth_frame_is_not_taken_for_a_nine_patch() {
    let atlas = packer_of(&["walk.8.png", "walk.9.png", "walk.10.png"])
        .pack()
        .unwrap();
    assert_eq!(
        names(&atlas, "walk"),
        ["walk.8.png", "walk.9.png", "walk.10.png"]
    );
    assert!(atlas.warnings().is_empty());
    assert!(packer_of(&["button.9.png"]).pack().unwrap().warnings()[0].contains("plain sprite"));
}

#[test]
fn numbered_names_make_animations_in_every_format() {
    let folder = tempdir().unwrap();
    let sprites = [
        "run_10.png",
        "run_02.png",
        "run_01.png",
        "run_fast.png",
        "jump/2.png",
        "jump/1.png",
        "lone_1.png",
    ];
    let packed = packer_of(&sprites)
        .for_format(Format::Phaser)
        .pack()
        .unwrap();
    for format in [
        Format::JsonHash,
        Format::JsonArray,
        Format::Phaser,
        Format::Plist2,
        Format::Plist3,
    ] {
        let atlas = reopened(
            &packed,
            &folder.path().join(format!("{format}.meta")),
            format,
        );
        assert!(atlas.tags().eq(["jump", "run"]), "{format}");
        assert_eq!(
            names(&atlas, "run"),
            ["run_01.png", "run_02.png", "run_10.png"]
        );
    }
    let gdx = reopened(&packed, &folder.path().join("a.atlas"), Format::Gdx);
    let text = fs::read_to_string(folder.path().join("a.atlas")).unwrap();
    assert_eq!(text.lines().filter(|line| *line == "run").count(), 3);
    assert_eq!(gdx.frame("run_02.png").unwrap().name(), "run_2");
    let warnings = packed.save_warnings("a.atlas", Format::Gdx);
    assert!(
        warnings.len() == 1 && warnings[0].contains("\"jump\"") && !warnings[0].contains("\"run\"")
    );
}

#[test]
fn an_animation_stays_on_one_page_unless_it_is_larger() {
    let folder = tempdir().unwrap();
    let mut packer = Packer::new().rects(quick().max_size(64));
    for (animation, count) in [("a", 5), ("b", 6), ("c", 7), ("d", 3), ("long", 12)] {
        for number in 0..count {
            let seed = u64::from(animation.as_bytes()[0]) * 100 + number;
            packer
                .add(
                    format!("{animation}_{number}"),
                    noise(20 - number as u32 % 3, 20, false, seed),
                )
                .unwrap();
        }
    }
    let packed = packer.pack().unwrap();
    let atlas = reopened(&packed, &folder.path().join("a.json"), Format::JsonHash);
    for animation in ["a", "b", "c", "d"] {
        assert!(
            atlas
                .animation(animation)
                .windows(2)
                .all(|pair| pair[0].page() == pair[1].page())
        );
    }
    assert_eq!(
        (atlas.pages().len(), atlas.animation("long").len()),
        (4, 12)
    );
    assert!(
        packed.save_warnings("a.json", Format::JsonHash)[0]
            .contains("\"long\" lie on several pages")
    );
}

#[test]
fn transparent_texels_beside_a_sprite_have_its_colour() {
    let folder = tempdir().unwrap();
    let mut packer = Packer::new().rects(quick());
    for index in 0..12 {
        let height = 5 + 3 * index;
        let triangle = |x, y| {
            if x * height <= y * 9 {
                [200, index as u8, 50, 255]
            } else {
                [0; 4]
            }
        };
        packer
            .add(index.to_string(), Image::from_fn(9, height, triangle))
            .unwrap();
    }
    for (name, format) in [("a.json", Format::JsonHash), ("b.atlas", Format::Gdx)] {
        let atlas = reopened(&packer.pack().unwrap(), &folder.path().join(name), format);
        let page = atlas.pages()[0].image().unwrap();
        for (x, y) in (1..page.height()).flat_map(|y| (1..page.width()).map(move |x| (x, y))) {
            let block =
                [(x - 1, y - 1), (x, y - 1), (x - 1, y), (x, y)].map(|(x, y)| page.pixel(x, y));
            if let Some(seen) = block.iter().find(|pixel| pixel[3] > 0) {
                assert!(
                    block.iter().all(|pixel| pixel[..3] == seen[..3]),
                    "{format} at {x},{y}"
                );
            }
        }
    }
    let plain = packer.bleed(false).pack().unwrap();
    let page = plain.pages()[0].image().unwrap();
    assert!(visible(page) == *page);
}

#[test]
fn a_scaled_sprite_is_the_mean_of_the_light_on_its_whole_canvas() {
    let body = noise(13, 9, true, 8);
    let source = Image::from_fn(24, 18, |x, y| {
        if (5..18).contains(&x) && (3..12).contains(&y) {
            body.pixel(x - 5, y - 3)
        } else {
            [0; 4]
        }
    });
    let to_light = |value: u8| match f64::from(value) / 255.0 {
        share if share <= 0.04045 => share / 12.92,
        share => ((share + 0.055) / 1.055).powf(2.4),
    };
    let to_byte = |light: f64| {
        (0..=255)
            .min_by(|a, b| {
                (to_light(*a) - light)
                    .abs()
                    .total_cmp(&(to_light(*b) - light).abs())
            })
            .unwrap()
    };
    for (up, down) in [(1, 2), (2, 3), (2, 1)] {
        let expected = Image::from_fn(24 * up / down, 18 * up / down, |x, y| {
            let under = (0..down * down).map(|part| {
                source.pixel((x * down + part % down) / up, (y * down + part / down) / up)
            });
            let alpha: f64 = under.clone().map(|pixel| f64::from(pixel[3])).sum();
            let [r, g, b] = [0, 1, 2].map(|channel| {
                to_byte(
                    under
                        .clone()
                        .map(|pixel| to_light(pixel[channel]) * f64::from(pixel[3]))
                        .sum::<f64>()
                        / alpha,
                )
            });
            [r, g, b, (alpha / f64::from(down * down)).round() as u8]
        });
        let factor = f64::from(up) / f64::from(down);
        let mut packer = Packer::new().scale(factor);
        packer.add("a@2x.png", source.clone()).unwrap();
        let atlas = packer.pack().unwrap();
        assert!(
            difference(
                &visible(&atlas.sprite(&atlas.frames()[0]).unwrap()),
                &visible(&expected)
            ) <= 1
        );
        assert_eq!(atlas.scale(), 2.0 * factor);
    }
}

#[test]
fn a_scaled_nine_patch_keeps_something_to_stretch() {
    let mut packer = Packer::new().scale(0.25);
    packer.add("button.9.png", guided_button()).unwrap();
    let atlas = packer.pack().unwrap();
    let frame = &atlas.frames()[0];
    assert_eq!(frame.size(), [3, 10]);
    assert_eq!(
        frame.borders(),
        Some(Borders {
            left: 1,
            top: 1,
            right: 1,
            bottom: 0
        })
    );
}

#[test]
fn numbers_and_flags_count_however_they_are_spelled() {
    let folder = tempdir().unwrap();
    let page = noise(4, 4, false, 9);
    page.save_png(folder.path().join("hero.png")).unwrap();
    let path = folder.path().join("hero.json");
    let sprites = [("80", "true"), ("80.0", "1"), ("\"80\"", "\"true\"")].map(|(duration, rotated)| {
        let frame = format!(r#"{{"frame": {{"x": 0, "y": 0, "w": 4, "h": 4}}, "duration": {duration}, "rotated": {rotated}}}"#);
        fs::write(&path, format!(r#"{{"frames": {{"hero": {frame}}}}}"#)).unwrap();
        let atlas = Atlas::open(&path).unwrap();
        let frame = atlas.frame("hero").unwrap();
        assert_eq!(frame.duration().unwrap().as_millis(), 80);
        atlas.sprite(frame).unwrap()
    });
    assert!(
        sprites
            .iter()
            .all(|sprite| *sprite == sprites[0] && *sprite != page)
    );
}

#[test]
fn an_atlas_is_packed_again_with_what_it_has_and_each_loss_is_named() {
    let folder = tempdir().unwrap();
    let page = noise(12, 4, false, 9);
    page.save_png(folder.path().join("hero.png")).unwrap();
    let frames = [(0, 80), (4, 250), (8, 40)].map(|(x, duration)| {
        format!(r#"{{"filename": "hero", "frame": {{"x": {x}, "y": 0, "w": 4, "h": 4}}, "duration": {duration}, "pivot": {{"x": 0.3, "y": 1}}}}"#)
    });
    let meta = r#"{"scale": "2", "slices": [{}], "frameTags": [{"name": "swing", "from": 0, "to": 2, "direction": "pingpong"}]}"#;
    fs::write(
        folder.path().join("hero.json"),
        format!(r#"{{"frames": [{}], "meta": {meta}}}"#, frames.join(",")),
    )
    .unwrap();
    let mut packer = Packer::new().pivot([0.5, 0.5]);
    packer
        .add_atlas(&Atlas::open(folder.path().join("hero.json")).unwrap())
        .unwrap();
    let packed = packer.pack().unwrap();
    assert!(
        packed
            .warnings()
            .iter()
            .any(|warning| warning.contains("slices"))
    );

    for (name, format) in [
        ("a.json", Format::JsonHash),
        ("b.json", Format::Phaser),
        ("c@2x.plist", Format::Plist3),
    ] {
        let atlas = reopened(&packed, &folder.path().join(name), format);
        assert_eq!(
            names(&atlas, "swing"),
            ["hero", "hero-2", "hero-3", "hero-2"]
        );
        for (frame, (x, duration)) in
            atlas
                .animation("swing")
                .into_iter()
                .zip([(0, 80), (4, 250), (8, 40)])
        {
            assert_eq!(
                (frame.pivot(), frame.duration().unwrap().as_millis()),
                (Some([0.3, 1.0]), duration)
            );
            assert!(atlas.sprite(frame).unwrap() == page.crop(Region::new(x, 0, 4, 4)));
        }
        assert!(atlas.scale() == 2.0 && packed.save_warnings(name, format).is_empty());
    }
    let losses = packed.save_warnings("d.atlas", Format::Gdx).join("\n");
    for loss in ["pivots", "durations", "\"swing\"", "scale"] {
        assert!(losses.contains(loss), "{loss}: {losses}");
    }
    assert!(packed.save_warnings("e@1x.json", Format::JsonHash)[0].contains("put @2x in it"));
}

#[test]
fn new_frames_join_an_input_atlass_numbered_animation() {
    let earlier = packer_of(&["run_1.png", "run_3.png", "coin_0.gif", "coin_1.gif"]);
    let mut packer = packer_of(&["run_2.png", "run_10.png", "coin_2.png"]);
    packer.add_atlas(&earlier.pack().unwrap()).unwrap();
    let atlas = packer.pack().unwrap();
    assert_eq!(
        names(&atlas, "run"),
        ["run_1.png", "run_2.png", "run_3.png", "run_10.png"]
    );
    assert_eq!(names(&atlas, "coin"), ["coin_0.gif", "coin_1.gif"]);
    assert!(atlas.warnings().is_empty());
}

#[test]
fn a_canvas_larger_than_a_page_is_trimmed_as_it_is_read_or_refused_by_its_file() {
    let folder = tempdir().unwrap();
    let figure = noise(30, 20, false, 2);
    let mut canvas = Image::new(2100, 2100);
    for (x, y) in (0..20).flat_map(|y| (0..30).map(move |x| (x, y))) {
        canvas.set_pixel(2000 + x, 70 + y, figure.pixel(x, y));
    }
    canvas.save_png(folder.path().join("a.png")).unwrap();
    let mut packer = Packer::new().rects(quick().max_size(16));
    packer.add_folder(folder.path()).unwrap();
    let error = packer.pack().unwrap_err();
    assert!(
        error.kind() == ErrorKind::Limit
            && error.to_string().contains("a.png: the sprite is 2100×2100")
    );

    let atlas = packer.rects(quick().max_size(32)).pack().unwrap();
    assert!(atlas.sprite(&atlas.frames()[0]).unwrap() == canvas);
}
