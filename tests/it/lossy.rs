//! Lossy WebP, and the format that picks for each tile.

use std::collections::BTreeSet;

use tempfile::tempdir;
use vastmap::{ErrorKind, Image, Layout, Map, Slicer, TileFormat};

use crate::scenes::{Project, png};
use crate::support::{files, gradient, level, noise, slice};

/// Soft shapes with some grain.
fn painting(width: u32, height: u32) -> Image {
    let mut random = fastrand::Rng::with_seed(1);
    Image::from_fn(width, height, |x, y| {
        let wave =
            |across: f32, down: f32| 50.0 * (x as f32 / across + (y as f32 / down).sin()).sin();
        let grain = 12.0 * random.f32();
        let [r, g, b] = [
            80.0 + wave(23.0, 17.0),
            150.0 + wave(31.0, 11.0),
            70.0 + wave(47.0, 29.0),
        ]
        .map(|value| (value + grain) as u8);
        [r, g, b, 255]
    })
}

fn lossy() -> Slicer {
    Slicer::new().format(TileFormat::Webp).quality(85)
}

fn color_error(a: [u8; 4], b: [u8; 4]) -> u8 {
    (0..3)
        .map(|channel| a[channel].abs_diff(b[channel]))
        .max()
        .unwrap()
}

#[test]
fn a_cut_out_keeps_its_alpha_and_shows_nothing_of_the_colours_under_it() {
    let folder = tempdir().unwrap();
    let paint = painting(400, 300);
    // Edges that are hard and soft, on the blocks' borders and across them.
    let alpha = |x: u32, y: u32| match (x, y) {
        (15..79, 15..95) => 255,
        _ => (20.0 * (90.0 - (x as f32 - 250.0).hypot(y as f32 - 170.0))).clamp(0.0, 255.0) as u8,
    };
    let picture = Image::from_fn(400, 300, |x, y| match (paint.pixel(x, y), alpha(x, y)) {
        (_, 0) => [255, 0, 255, 0],
        ([r, g, b, _], alpha) => [r, g, b, alpha],
    });
    let exact = slice(
        &Slicer::new().format(TileFormat::Webp),
        &picture,
        &folder.path().join("exact"),
    )
    .unwrap();
    let map = slice(&lossy(), &picture, &folder.path().join("lossy")).unwrap();
    assert!(level(&exact, 0) == picture && exact.quality().is_none() && map.quality() == Some(85));
    for number in 0..map.pyramid().levels() {
        let alphas = |map: &Map| {
            level(map, number)
                .pixels()
                .iter()
                .skip(3)
                .step_by(4)
                .copied()
                .collect::<Vec<_>>()
        };
        assert!(alphas(&map) == alphas(&exact));
    }
    let shown = level(&map, 0);
    for (x, y) in (0..399).flat_map(|x| (0..299).map(move |y| (x, y))) {
        // What a bilinear filter of straight alpha draws between four pixels.
        let four = [(x, y), (x + 1, y), (x, y + 1), (x + 1, y + 1)];
        let mixed = |image: &Image| {
            std::array::from_fn(|channel| {
                let values = four.map(|(x, y)| u32::from(image.pixel(x, y)[channel]));
                (values.iter().sum::<u32>() / 4) as u8
            })
        };
        if mixed(&shown)[3] > 0 {
            assert!(color_error(mixed(&shown), mixed(&paint)) < 24, "{x}, {y}");
        }
    }
    let bytes = |name: &str| {
        files(&folder.path().join(name))
            .values()
            .map(Vec::len)
            .sum::<usize>()
    };
    assert!(3 * bytes("lossy") < bytes("exact"));
}

#[test]
fn a_border_between_lossy_tiles_steps_little_more_than_the_blocks_within_them() {
    let folder = tempdir().unwrap();
    for (picture, format) in [
        (painting(600, 400), TileFormat::Webp),
        (painting(600, 400), TileFormat::Auto),
        (gradient(600, 400), TileFormat::Webp),
    ] {
        let shown = level(
            &slice(&lossy().format(format), &picture, &folder.path().join("m")).unwrap(),
            0,
        );
        let error =
            |x: u32, y: u32| f64::from(shown.pixel(x, y)[1]) - f64::from(picture.pixel(x, y)[1]);
        let step_before = |x: u32| {
            (0..400)
                .map(|y| (error(x, y) - error(x - 1, y)).abs())
                .sum::<f64>()
                / 400.0
        };
        let within = (1..16)
            .map(|block| step_before(16 * block - 1))
            .sum::<f64>()
            / 15.0;
        assert!(
            step_before(254).max(step_before(508)) < within + 1.0,
            "{format}"
        );
    }
}

#[test]
fn data_and_channels_stay_exact_in_a_lossy_format() {
    let project = Project::new();
    let picture = noise(100, 70, true, 1);
    project.write("a.png", png(&picture));
    for format in [TileFormat::Webp, TileFormat::Auto] {
        let slicer = lossy().format(format).tile_size(64);
        let same = project.path("a.png").to_string_lossy().into_owned();
        let sliced = slicer
            .clone()
            .channel("same", same)
            .slice(project.path("a.png"), project.path("m"))
            .unwrap();
        let map = Map::open(sliced.path).unwrap();
        assert!(level(&map, 0) != picture && level(&map.channel("same").unwrap(), 0) == picture);

        let sliced = slicer
            .clone()
            .data(true)
            .slice(project.path("a.png"), project.path("data"))
            .unwrap();
        assert!(
            sliced.quality.is_none() && sliced.warnings[0].contains("data is always kept lossless")
        );
        let again = slicer
            .slice(project.path("data"), project.path("again"))
            .unwrap();
        assert!(level(&Map::open(again.path).unwrap(), 0) == picture);
    }
}

#[test]
fn auto_takes_the_smallest_file_for_each_tile() {
    let folder = tempdir().unwrap();
    let (paint, grain) = (painting(192, 64), noise(192, 64, false, 2));
    let picture = Image::from_fn(192, 64, |x, y| match x / 64 {
        0 => paint.pixel(x, y),
        1 => grain.pixel(x % 4, y % 4),
        _ => grain.pixel(x, y),
    });
    let tiles = |format: TileFormat, quality: Option<u8>| {
        let slicer = quality.into_iter().fold(
            Slicer::new().tile_size(64).gutter(0).format(format),
            Slicer::quality,
        );
        let path = folder.path().join(format!("{format}{quality:?}"));
        let map = slice(&slicer, &picture, &path).unwrap();
        assert!(
            map.verify().unwrap().faults.is_empty()
                && (quality.is_some() || level(&map, 0) == picture)
        );
        files(&path.join("0")).into_values().collect::<Vec<_>>()
    };
    let lossless =
        [TileFormat::Png, TileFormat::Qoi, TileFormat::Webp].map(|format| tiles(format, None));
    let lossy = [TileFormat::Jpeg, TileFormat::Webp].map(|format| tiles(format, Some(80)));
    for (quality, rivals) in [
        (None, lossless.to_vec()),
        (Some(80), [&lossless[..], &lossy].concat()),
    ] {
        let chosen = tiles(TileFormat::Auto, quality);
        for (index, tile) in chosen.iter().enumerate() {
            assert!(rivals.iter().all(|rival| tile.len() <= rival[index].len()));
        }
        let kinds: BTreeSet<_> = chosen.iter().map(|tile| (tile[0], tile[15])).collect();
        assert!(quality.is_none() || kinds.len() > 1);
    }
    let refusal = slice(
        &Slicer::new().format(TileFormat::Auto).layout(Layout::Xyz),
        &picture,
        &folder.path().join("xyz"),
    )
    .unwrap_err();
    assert!(refusal.kind() == ErrorKind::Usage && refusal.to_string().contains("grid and pmtiles"));
}

#[test]
fn a_forgotten_quality_and_a_second_loss_are_warned_of() {
    let project = Project::new();
    project.write("a.png", png(&painting(40, 40)));
    let warnings = |slicer: Slicer, input: &str, output: &str| {
        slicer
            .slice(project.path(input), project.path(output))
            .unwrap()
            .warnings
    };
    for name in ["m.pmtiles", "m.dzi"] {
        assert!(warnings(lossy(), "a.png", name).is_empty());
        assert!(
            warnings(lossy(), name, name)
                .concat()
                .contains("lossy already")
        );
        let forgetful = warnings(Slicer::new().format(TileFormat::Webp), "a.png", name);
        assert!(forgetful.concat().ends_with("quality 85 (now none)"));
    }
}
