use std::fs;

use tempfile::tempdir;
use vastmap::atlas::{Algorithm, Atlas, Format, Packer, Packing, RectPacker};
use vastmap::{Effort, ErrorKind, Image, Region};

use super::{apart, visible};
use crate::support::{files, noise};

const WRITTEN: [Format; 6] = [
    Format::Plist2,
    Format::Plist3,
    Format::JsonHash,
    Format::JsonArray,
    Format::Gdx,
    Format::Phaser,
];

fn quick() -> RectPacker {
    RectPacker::new().effort(Effort::Fast)
}

/// Opaque noise somewhere on a transparent canvas.
fn sprite(random: &mut fastrand::Rng) -> Image {
    let [width, height, left, top, right, bottom] =
        [24, 24, 6, 6, 6, 6].map(|most| random.u32(..most));
    let body = noise(width + 1, height + 1, false, random.u64(..));
    Image::from_fn(
        left + width + right + 1,
        top + height + bottom + 1,
        |x, y| {
            if (left..=left + width).contains(&x) && (top..=top + height).contains(&y) {
                body.pixel(x - left, y - top)
            } else {
                [9, 9, 9, 0]
            }
        },
    )
}

#[test]
fn random_sprites_come_back_through_every_format_with_padding_and_extrusion_kept() {
    let mut random = fastrand::Rng::with_seed(1);
    for case in 0..60 {
        let (padding, extrude, format) = (random.u32(..4), random.u32(..3), WRITTEN[case % 6]);
        let algorithm = [Algorithm::Search, Algorithm::Llabf, Algorithm::MaxRects][case / 6 % 3];
        let rects = quick()
            .algorithm(algorithm)
            .padding(padding)
            .max_size([64, 4096][random.usize(..2)])
            .power_of_two(random.u8(..4) == 0);
        let mut packer = Packer::new()
            .rects(rects)
            .for_format(format)
            .extrude(extrude)
            .trim(random.u8(..4) > 0);
        let mut sprites: Vec<_> = (0..random.usize(1..14))
            .map(|_| sprite(&mut random))
            .collect();
        sprites.extend([sprites[0].clone(), Image::new(5, 7)]);
        let name = |index: usize| {
            format!(
                "{}_{index}.png",
                ["a & <b>", "英雄/\"跑\" it's", "plain"][index % 3]
            )
        };
        sprites
            .iter()
            .enumerate()
            .for_each(|(index, sprite)| packer.add(name(index), sprite.clone()).unwrap());

        let folder = tempdir().unwrap();
        packer
            .pack()
            .unwrap()
            .save(folder.path().join("sheet.meta"), format)
            .unwrap();
        let atlas = Atlas::open(folder.path().join("sheet.meta")).unwrap();
        assert_eq!(
            (
                atlas.format(),
                atlas.unpack(folder.path().join("out")).unwrap().len()
            ),
            (Some(format), sprites.len())
        );
        for (index, sprite) in sprites.iter().enumerate().filter(|_| cfg!(not(windows))) {
            assert!(
                visible(&Image::open(folder.path().join("out").join(name(index))).unwrap())
                    == visible(sprite),
                "{case}"
            );
        }
        for frame in atlas.frames() {
            let (region, page) = (frame.region(), atlas.pages()[frame.page()].image().unwrap());
            let mut others = atlas
                .frames()
                .iter()
                .filter(|other| other.page() == frame.page() && other.region() != region);
            assert!(others.all(|other| apart(region, other.region(), padding + 2 * extrude)));
            let outer = page.crop(Region::new(
                region.x - extrude,
                region.y - extrude,
                region.width + 2 * extrude,
                region.height + 2 * extrude,
            ));
            let nearest = |at: u32, length: u32| at.clamp(extrude, extrude + length - 1);
            assert!(
                outer
                    == Image::from_fn(outer.width(), outer.height(), |x, y| outer
                        .pixel(nearest(x, region.width), nearest(y, region.height)))
            );
        }
    }
}

#[test]
fn a_name_survives_or_is_refused_by_name() {
    for (name, refusing) in [
        ("ns:hero", &[Format::Gdx][..]),
        (" edge ", &[Format::Gdx]),
        ("two\nlines", &[Format::Plist2, Format::Plist3, Format::Gdx]),
        ("run_+7", &[]),
    ] {
        for format in WRITTEN {
            let (folder, mut packer) = (tempdir().unwrap(), Packer::new());
            packer.add(name, noise(3, 3, false, 1)).unwrap();
            match packer
                .pack()
                .unwrap()
                .save(folder.path().join("a.meta"), format)
            {
                Ok(_) => assert!(
                    !refusing.contains(&format)
                        && Atlas::open(folder.path().join("a.meta")).unwrap().frames()[0].name()
                            == name
                ),
                Err(error) => assert!(
                    refusing.contains(&format)
                        && error.to_string().contains(&format!("{name:?}"))
                        && files(folder.path()).is_empty()
                ),
            }
        }
    }
}

/// What the manual says that the packer goes for.
fn price([width, height]: [u32; 2], is_width_given: bool) -> u32 {
    let long = width.max(height);
    let short = width.min(height);
    let for_shape = 3 * long * (long - short) + u32::from(long > 2 * short) * 50 * long * short;
    100 * long * short + if is_width_given { 0 } else { for_shape }
}

#[test]
fn rectangles_keep_apart_and_the_search_is_never_worse() {
    let mut random = fastrand::Rng::with_seed(2);
    for case in 0..40 {
        let sizes: Vec<_> = (0..random.usize(1..50))
            .map(|_| [random.u32(1..=64), random.u32(1..=64)])
            .collect();
        let (padding, rotate, pot) = (random.u32(..3), random.bool(), random.u8(..3) == 0);
        let base = quick().padding(padding).rotate(rotate).power_of_two(pot);
        let (packer, most) = [
            (base, 4096),
            (base.width(128), u32::MAX),
            (base.max_size(100), 100),
            (base.width(64).max_size(128), 128),
        ][case % 4];
        let totals = [Algorithm::Search, Algorithm::Llabf, Algorithm::MaxRects].map(|algorithm| {
            let Packing {
                pages, placements, ..
            } = packer.algorithm(algorithm).pack(&sizes).unwrap();
            assert!(
                pages
                    .as_flattened()
                    .iter()
                    .all(|side| *side <= most && (!pot || side.is_power_of_two()))
            );
            for (index, (place, &[width, height])) in placements.iter().zip(&sizes).enumerate() {
                let (region, page) = (place.region, pages[place.page]);
                assert_eq!(
                    [region.width, region.height],
                    if place.rotated && rotate {
                        [height, width]
                    } else {
                        [width, height]
                    }
                );
                assert!(region.x + region.width <= page[0] && region.y + region.height <= page[1]);
                assert!(
                    placements[..index]
                        .iter()
                        .all(|other| other.page != place.page
                            || apart(region, other.region, padding))
                );
            }
            (
                pages.len(),
                pages
                    .iter()
                    .map(|size| price(*size, case % 2 == 1))
                    .sum::<u32>(),
            )
        });
        assert!(totals[0] <= totals[1].min(totals[2]));
    }
}

#[test]
fn the_search_gives_the_same_result_on_any_number_of_threads() {
    let sizes: Vec<_> = (1..40)
        .map(|index| [index * 7 % 31 + 1, index * 13 % 47 + 1])
        .collect();
    let on = |threads| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
            .install(|| quick().pack(&sizes).unwrap())
    };
    assert!(on(1) == on(2) && on(1) == on(7));
}

#[test]
fn llabf_follows_its_rules() {
    // The width fit goes first though it is the smallest; then a joint width fit; then its partner, as a full fit.
    let packing = RectPacker::new()
        .algorithm(Algorithm::Llabf)
        .width(10)
        .padding(0)
        .rotate(false)
        .pack(&[[4, 5], [6, 5], [10, 1]])
        .unwrap();
    let places: Vec<_> = packing
        .placements
        .iter()
        .map(|place| (place.region.x, place.region.y))
        .collect();
    assert_eq!(places, [(6, 1), (0, 1), (0, 0)]);
}

#[test]
fn trimming_comes_before_the_size_check_and_padding_ends_at_the_page() {
    let mut packer = Packer::new().rects(quick().max_size(32));
    packer
        .add(
            "bar",
            Image::from_fn(500, 500, |x, y| {
                [1, 2, 3, u8::from((100..132).contains(&x) && y == 9)]
            }),
        )
        .unwrap();
    assert_eq!(
        packer.pack().unwrap().pages()[0]
            .size()
            .iter()
            .product::<u32>(),
        32
    );
    let error = packer.trim(false).pack().unwrap_err();
    assert!(error.kind() == ErrorKind::Limit && error.to_string().contains("\"bar\""));
}

#[test]
fn only_equal_pixels_are_aliased() {
    let (picture, mut packer) = (noise(6, 6, false, 1), Packer::new());
    let mirrored = Image::from_fn(6, 6, |x, y| picture.pixel(5 - x, y));
    [("a", picture.clone()), ("b", picture), ("c", mirrored)]
        .into_iter()
        .for_each(|(name, image)| packer.add(name, image).unwrap());
    for (alias, expected) in [(true, [true, false]), (false, [false, false])] {
        let atlas = packer.clone().alias(alias).pack().unwrap();
        assert_eq!(
            [1, 2].map(|index| atlas.frames()[index].region() == atlas.frames()[0].region()),
            expected
        );
    }
}

#[test]
fn packing_again_among_the_sprites_replaces_only_the_earlier_atlas() {
    let folder = tempdir().unwrap();
    (0..3).for_each(|index| {
        noise(20, 20, false, index)
            .save_png(folder.path().join(format!("s{index}.png")))
            .unwrap()
    });
    let pack = |max_size, name: &str| {
        let mut packer = Packer::new()
            .rects(quick().max_size(max_size))
            .skip_atlas(folder.path().join(name));
        packer.add_folder(folder.path()).unwrap();
        packer
            .pack()
            .unwrap()
            .save(folder.path().join(name), Format::JsonHash)
    };
    let sprite = fs::read(folder.path().join("s1.png")).unwrap();
    assert_eq!(pack(99, "s1.json").unwrap_err().kind(), ErrorKind::Refused);
    assert_eq!(
        (
            pack(30, "all.json").unwrap().len(),
            pack(99, "all.json").unwrap().len()
        ),
        (6, 2)
    );
    assert_eq!(
        files(folder.path()).into_keys().collect::<Vec<_>>(),
        ["all.json", "all.png", "s0.png", "s1.png", "s2.png"]
    );
    assert!(
        Atlas::open(folder.path().join("all.json"))
            .unwrap()
            .frames()
            .len()
            == 3
            && files(folder.path())["s1.png"] == sprite
    );
}

#[test]
fn no_atlas_loses_a_file_to_another_or_to_its_own_sprites() {
    let (folder, mut packer) = (
        tempdir().unwrap(),
        Packer::new().rects(quick().max_size(30)),
    );
    for (seed, name) in [(1, "ui"), (2, "ui-1"), (3, "other")] {
        packer
            .add(name, noise(20, 10 + seed as u32, false, seed))
            .unwrap();
    }
    let (atlas, path) = (packer.pack().unwrap(), |name: &str| {
        folder.path().join(name)
    });
    assert_eq!(
        atlas.save(path("ui.json"), Format::JsonHash).unwrap().len(),
        4
    );
    let before = files(folder.path());
    for (name, format) in [
        ("ui.atlas", Format::Gdx),
        ("ui-1.json", Format::JsonHash),
        ("ui-1.plist", Format::Plist3),
    ] {
        let error = atlas.save(path(name), format).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Refused && error.to_string().contains("part of the atlas"),
            "{error}"
        );
    }
    let error = Atlas::open(path("ui.json"))
        .unwrap()
        .unpack(folder.path())
        .unwrap_err();
    assert!(error.kind() == ErrorKind::Refused && files(folder.path()) == before);

    fs::write(path("ui.json"), "{").unwrap();
    fs::remove_file(path("ui-1.json")).unwrap();
    assert!(
        atlas
            .save(path("ui.json"), Format::JsonHash)
            .unwrap_err()
            .to_string()
            .contains("ui.json: this file is damaged")
    );
}
