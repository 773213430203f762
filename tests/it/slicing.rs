use std::sync::{Arc, Mutex};

use tempfile::tempdir;
use vastmap::{
    Cancel, Effort, ErrorKind, Filter, Image, Layout, Map, Region, Slicer, TileFormat, TileId,
};

use crate::support::{corpus, difference, files, gradient, level, noise, slice};

/// Halves in floating point, straight from the definition.
fn halved(picture: &Image) -> Image {
    let to_linear = |v: f64| {
        if v <= 0.04045 {
            v / 12.92
        } else {
            ((v + 0.055) / 1.055).powf(2.4)
        }
    };
    let to_srgb = |v: f64| {
        if v <= 0.0031308 {
            v * 12.92
        } else {
            1.055 * v.powf(1.0 / 2.4) - 0.055
        }
    };
    Image::from_fn(
        picture.width().div_ceil(2),
        picture.height().div_ceil(2),
        |x, y| {
            let block = [0, 1, 2, 3].map(|i| {
                picture.pixel(
                    (2 * x + i % 2).min(picture.width() - 1),
                    (2 * y + i / 2).min(picture.height() - 1),
                )
            });
            let alpha: f64 = block.iter().map(|pixel| f64::from(pixel[3])).sum();
            let weight = |pixel: &[u8; 4]| {
                if alpha == 0.0 {
                    0.25
                } else {
                    f64::from(pixel[3]) / alpha
                }
            };
            let channel = |i: usize| {
                to_srgb(
                    block
                        .iter()
                        .map(|pixel| to_linear(f64::from(pixel[i]) / 255.0) * weight(pixel))
                        .sum(),
                ) * 255.0
            };
            [channel(0), channel(1), channel(2), alpha / 4.0].map(|value| value.round() as u8)
        },
    )
}

#[test]
fn joining_gives_the_source_back_and_each_level_halves_the_last() {
    let mut random = fastrand::Rng::with_seed(2);
    let sizes = [[1, 1], [1, 700], [700, 1], [257, 255], [64, 64]];
    for case in 0..120 {
        let [width, height] = sizes
            .get(case)
            .copied()
            .unwrap_or_else(|| [random.u32(1..200), random.u32(1..300)]);
        let mut picture = noise(width, height, random.bool(), case as u64);
        if random.bool() {
            // Few colours, so that tiles take a palette and repeat.
            picture
                .pixels_mut()
                .iter_mut()
                .for_each(|value| *value = *value / 128 * 255);
        }
        let layout = [
            Layout::Grid,
            Layout::Cocos,
            Layout::Xyz,
            Layout::DeepZoom,
            Layout::PmTiles,
        ][case % 5];
        let formats = if matches!(layout, Layout::Grid | Layout::PmTiles) {
            3
        } else {
            2
        };
        let (format, tile_size) = (
            [TileFormat::Png, TileFormat::Webp, TileFormat::Qoi][random.usize(..formats)],
            16 << random.u32(..5),
        );
        let gutter = if matches!(layout, Layout::Grid | Layout::DeepZoom) {
            random.u32(..=4)
        } else {
            0
        };
        let effort = [Effort::Fast, Effort::Normal, Effort::Best][random.usize(..3)];
        let slicer = Slicer::new()
            .layout(layout)
            .format(format)
            .tile_size(tile_size)
            .gutter(gutter)
            .effort(effort);
        let folder = tempdir().unwrap();
        let map = slice(
            &slicer,
            &picture,
            &folder.path().join(if layout == Layout::DeepZoom {
                "m.dzi"
            } else {
                "m"
            }),
        )
        .unwrap();

        assert_eq!((map.layout(), map.format()), (Some(layout), Some(format)));
        map.save_png(
            0,
            Region::new(0, 0, width, height),
            folder.path().join("joined.png"),
        )
        .unwrap();
        assert!(
            Image::open(folder.path().join("joined.png")).unwrap() == picture,
            "{slicer:?} {picture:?}"
        );
        for above in 1..map.pyramid().levels() {
            assert!(
                difference(&level(&map, above), &halved(&level(&map, above - 1))) <= 1,
                "{slicer:?} {picture:?}"
            );
        }
        assert!(map.verify().unwrap().faults.is_empty());
    }
}

#[test]
fn halving_weights_by_alpha_in_linear_light_and_nearest_copies_a_pixel() {
    let halve = |filter, block: [[u8; 4]; 4]| {
        let (folder, picture) = (
            tempdir().unwrap(),
            Image::from_fn(32, 32, |x, y| block[(x % 2 + y % 2 * 2) as usize]),
        );
        level(
            &slice(
                &Slicer::new().tile_size(16).filter(filter),
                &picture,
                &folder.path().join("m"),
            )
            .unwrap(),
            1,
        )
        .pixel(3, 3)
    };
    let (red, clear, black, white) = ([255, 0, 0, 255], [0, 255, 0, 0], [0, 0, 0, 255], [255; 4]);
    assert_eq!(
        halve(Filter::Linear, [red, clear, clear, clear]),
        [255, 0, 0, 64]
    );
    assert_eq!(
        halve(Filter::Linear, [black, white, white, black]),
        [188, 188, 188, 255]
    );
    assert!([red, clear].contains(&halve(Filter::Nearest, [red, clear, clear, clear])));
}

#[test]
fn a_gutter_holds_the_real_neighbours_inside_the_tile() {
    let (folder, picture) = (tempdir().unwrap(), noise(70, 50, true, 1));
    let map = slice(
        &Slicer::new().tile_size(32).gutter(2),
        &picture,
        &folder.path().join("m"),
    )
    .unwrap();
    assert_eq!(map.pyramid().grid_size(0), [3, 2]);
    for TileId { column, row, .. } in map.pyramid().tiles(0).iter() {
        let stored = Image::open(folder.path().join(format!("m/0/{column}_{row}.png"))).unwrap();
        let source =
            |index: u32, at: u32, side: u32| (index * 28 + at).saturating_sub(2).min(side - 1);
        assert!(
            stored
                == Image::from_fn(32, 32, |x, y| picture
                    .pixel(source(column, x, 70), source(row, y, 50)))
        );
    }
}

#[test]
fn the_bytes_are_the_same_at_any_thread_count() {
    let picture = Image::from_fn(500, 400, |x, y| {
        [(x / 100) as u8, (y % 32) as u8, (x * y / 9000) as u8, 255]
    });
    let written = [1, 2, 7].map(|threads| {
        let folder = tempdir().unwrap();
        for name in ["grid", "one.pmtiles", "deep.dzi"] {
            slice(
                &Slicer::new().tile_size(32).threads(threads),
                &picture,
                &folder.path().join(name),
            )
            .unwrap();
        }
        files(folder.path())
    });
    assert!(written[0] == written[1] && written[0] == written[2]);
}

#[test]
fn a_white_map_has_every_tile() {
    let folder = tempdir().unwrap();
    slice(
        &Slicer::new().tile_size(16),
        &Image::from_fn(64, 64, |_, _| [255; 4]),
        &folder.path().join("m"),
    )
    .unwrap();
    assert_eq!(files(folder.path()).len(), 25 + 9 + 4 + 1 + 1);
}

#[test]
fn transparency_into_jpeg_needs_a_background() {
    let (folder, picture) = (
        tempdir().unwrap(),
        Image::from_fn(40, 40, |_, _| [255, 0, 0, 128]),
    );
    let (jpeg, output) = (
        Slicer::new().format(TileFormat::Jpeg),
        folder.path().join("m"),
    );
    assert!(
        slice(&jpeg, &picture, &output)
            .unwrap_err()
            .to_string()
            .contains("--background")
    );
    assert!(files(folder.path()).is_empty());
    let map = slice(&jpeg.background([0, 0, 255]), &picture, &output).unwrap();
    assert!(
        map.is_opaque()
            && difference(
                &level(&map, 0),
                &Image::from_fn(40, 40, |_, _| [128, 0, 127, 255])
            ) <= 2
    );
}

#[test]
fn jpeg_tiles_are_close_to_the_source_at_every_effort() {
    let picture = gradient(300, 200);
    let joined = [Effort::Normal, Effort::Best].map(|effort| {
        let folder = tempdir().unwrap();
        level(
            &slice(
                &Slicer::new().format(TileFormat::Jpeg).effort(effort),
                &picture,
                &folder.path().join("m"),
            )
            .unwrap(),
            0,
        )
    });
    assert!(difference(&joined[0], &picture) <= 5 && joined[0] == joined[1]);
}

#[test]
fn a_map_is_sliced_again_even_onto_itself() {
    let (folder, picture) = (tempdir().unwrap(), noise(150, 90, true, 3));
    let (cocos, grid) = (folder.path().join("cocos"), folder.path().join("grid"));
    slice(
        &Slicer::new().tile_size(64).layout(Layout::Cocos),
        &picture,
        &cocos,
    )
    .unwrap();
    Slicer::new().tile_size(32).slice(&cocos, &grid).unwrap();
    Slicer::new()
        .tile_size(16)
        .format(TileFormat::Qoi)
        .slice(&grid, &grid)
        .unwrap();
    assert!(level(&Map::open(&grid).unwrap(), 0) == picture);
    assert!(
        files(&grid)
            .keys()
            .all(|name| name.ends_with(".qoi") || name == "map.json")
    );
}

#[test]
fn a_mosaic_joins_its_parts_counting_down_or_up() {
    for (columns, pattern) in [
        (3, "part {x}_{y}.png"),
        (3, "{-y}/地图{x}.png"),
        (20, "part {x}_{y}.png"),
    ] {
        let (folder, picture) = (tempdir().unwrap(), noise(columns * 10 - 3, 65, true, 4));
        for (x, y) in (0..columns).flat_map(|x| (0..2).map(move |y| (x, y))) {
            let name = pattern
                .replace("{x}", &format!("{:02}", x + 1))
                .replace("{y}", &y.to_string())
                .replace("{-y}", &(1 - y).to_string());
            let part = Region::new(
                x * 10,
                y * 40,
                (picture.width() - x * 10).min(10),
                [40, 25][y as usize],
            );
            picture
                .crop(part)
                .save_png(folder.path().join(name))
                .unwrap();
        }
        let run = || {
            Slicer::new()
                .tile_size(16)
                .threads(if pattern.contains("-y") { 1 } else { 3 })
                .slice(folder.path().join(pattern), folder.path().join("m"))
        };
        run().unwrap();
        assert!(level(&Map::open(folder.path().join("m")).unwrap(), 0) == picture);

        let part = folder.path().join(
            pattern
                .replace("{x}", "02")
                .replace("{y}", "1")
                .replace("{-y}", "0"),
        );
        Image::new(3, 3).save_png(&part).unwrap();
        assert!(
            run()
                .unwrap_err()
                .to_string()
                .contains("is 3×3, but its column and row are 10×25")
        );
        std::fs::remove_file(part).unwrap();
        assert!(run().unwrap_err().to_string().contains("is missing"));
    }
}

#[test]
fn progress_rises_to_one_and_cancelling_leaves_nothing() {
    let (folder, picture, seen) = (
        tempdir().unwrap(),
        gradient(300, 900),
        Arc::new(Mutex::new(Vec::new())),
    );
    let (cancel, log) = (Cancel::new(), seen.clone());
    let stopping = Slicer::new()
        .cancel(cancel.clone())
        .on_progress(move |share| {
            if share > 0.5 {
                cancel.cancel()
            }
        });
    assert_eq!(
        slice(&stopping, &picture, &folder.path().join("m"))
            .unwrap_err()
            .kind(),
        ErrorKind::Cancelled
    );
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);

    slice(
        &Slicer::new().on_progress(move |share| log.lock().unwrap().push(share)),
        &picture,
        &folder.path().join("m"),
    )
    .unwrap();
    let seen = seen.lock().unwrap();
    assert!(seen.len() > 5 && seen.is_sorted() && seen.last() == Some(&1.0));
}

#[test]
fn options_that_do_not_go_together_are_wrong_usage() {
    let (folder, new) = (tempdir().unwrap(), Slicer::new);
    for (slicer, name) in [
        (new().tile_size(100), "m"),
        (new().tile_size(4096), "m"),
        (new().gutter(65), "m"),
        (new().quality(0), "m"),
        (new().levels(0), "m"),
        (new().gutter(1).layout(Layout::Xyz), "m"),
        (new().levels(2), "m.dzi"),
        (new().layout(Layout::Xyz), "m.dzi"),
        (new().layout(Layout::Cocos).format(TileFormat::Qoi), "m"),
    ] {
        assert_eq!(
            slice(&slicer, &gradient(8, 8), &folder.path().join(name))
                .unwrap_err()
                .kind(),
            ErrorKind::Usage
        );
    }
}

#[test]
#[ignore = "needs the corpus"]
fn every_corpus_image_cut_short_is_an_error_or_the_whole_picture() {
    let (folder, images) = (tempdir().unwrap(), corpus("images"));
    let pictures = [
        "png", "jpg", "tif", "tiff", "webp", "bmp", "tga", "gif", "qoi",
    ];
    let (mut wrong, mut count) = (Vec::new(), 0);
    for (name, bytes) in files(&images) {
        let Some(extension) = name
            .rsplit('.')
            .next()
            .filter(|end| pictures.contains(end) && !name.starts_with("dzi/"))
        else {
            continue;
        };
        let read = |length: usize| {
            let (input, output) = (
                folder.path().join(format!("input.{extension}")),
                folder.path().join("m.pmtiles"),
            );
            std::fs::write(&input, &bytes[..length]).unwrap();
            Slicer::new()
                .format(TileFormat::Qoi)
                .slice(&input, &output)
                .map(|_| level(&Map::open(&output).unwrap(), 0))
        };
        let Ok(whole) = read(bytes.len()) else {
            continue;
        };
        count += 1;
        let near_the_end =
            [1, 2, 3, 4, 6, 9, 14, 30, 70].map(|lost| bytes.len().saturating_sub(lost));
        for length in (0..16)
            .map(|part| bytes.len() * part / 16)
            .chain(near_the_end)
        {
            match read(length) {
                Ok(picture) if picture == whole => {}
                Err(error)
                    if error.to_string().contains("input.")
                        && !error.to_string().contains("panicked") => {}
                other => wrong.push(format!(
                    "{name}, {length} of {} bytes: {other:?}",
                    bytes.len()
                )),
            }
        }
    }
    assert!(
        count > 200 && wrong.is_empty(),
        "{count} images: {wrong:#?}"
    );
}
