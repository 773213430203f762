//! What was stored by a release opens in every later one. The files under `tests/fixtures` never change.

use std::path::{Path, PathBuf};

use vastmap::{Image, Layout, Map, TileFormat};

use crate::support::{difference, level};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/fixtures/v1")
        .join(name)
}

#[test]
fn version_1_maps_open() {
    let source = Image::from_fn(24, 20, |x, y| [x as u8 * 4, y as u8 * 4, 128, 255]);
    for (name, layout, tolerance) in [
        ("grid-png", Layout::Grid, 0),
        ("grid-jpeg", Layout::Grid, 6),
        ("grid-webp", Layout::Grid, 0),
        ("grid-qoi-gutter", Layout::Grid, 0),
        ("cocos", Layout::Cocos, 0),
        ("xyz", Layout::Xyz, 0),
        ("deep.dzi", Layout::DeepZoom, 0),
        ("one.pmtiles", Layout::PmTiles, 0),
    ] {
        let map = Map::open(fixture(name)).unwrap();
        assert!(
            map.layout() == Some(layout) && map.verify().unwrap().faults.is_empty(),
            "{name}"
        );
        assert!(difference(&level(&map, 0), &source) <= tolerance, "{name}");
    }
    assert!(
        level(
            &Map::from_bytes(include_bytes!("../fixtures/v1/one.pmtiles")).unwrap(),
            0
        ) == source
    );
}

#[test]
fn a_version_2_archive_opens_with_its_gutter() {
    let source = Image::from_fn(24, 20, |x, y| [x as u8 * 4, y as u8 * 4, 128, 255]);
    let map = Map::from_bytes(include_bytes!("../fixtures/v2/gutter.pmtiles")).unwrap();
    assert!(map.pyramid().gutter() == 1 && level(&map, 0) == source);
    assert!(map.verify().unwrap().faults.is_empty());
}

#[test]
fn lossy_and_mixed_tiles_open() {
    for (name, format, is_grainy) in [
        ("grid-webp-lossy", TileFormat::Webp, false),
        ("../v3/mixed", TileFormat::Auto, true),
    ] {
        let source = Image::from_fn(24, 20, |x, y| {
            let grain = u32::from(is_grainy && x >= 16) * ((7 * x * x + 13 * y * y + x * y) % 11);
            [4 * x + grain, 4 * y + grain, 128 + grain, 255].map(|value| value as u8)
        });
        let map = Map::open(fixture(name)).unwrap();
        assert!(map.format() == Some(format) && map.quality() == Some(90));
        assert!(difference(&level(&map, 0), &source) <= 10, "{name}");
        assert!(map.verify().unwrap().faults.is_empty(), "{name}");
    }
}

#[test]
fn a_map_keeps_its_origin_filter_and_mark_of_data() {
    for name in ["origin", "origin.dzi"] {
        let map = Map::open(fixture(name)).unwrap();
        assert_eq!(map.origin(), [16, -32], "{name}");
        assert!(
            map.is_data() && map.filter() == Some(vastmap::Filter::Nearest),
            "{name}"
        );
        assert!(map.verify().unwrap().faults.is_empty(), "{name}");
    }
}

#[cfg(feature = "atlas")]
#[test]
fn version_1_atlases_open() {
    let tall = Image::from_fn(6, 12, |x, y| {
        if x < 3 && y > 1 {
            [x as u8, y as u8, 1, 255]
        } else {
            [0; 4]
        }
    });
    let wide = Image::from_fn(10, 4, |x, y| [x as u8, y as u8, 2, 255]);
    for name in [
        "plist2.plist",
        "plist3.plist",
        "json-hash.json",
        "json-array.json",
        "gdx.atlas",
    ] {
        let atlas = vastmap::atlas::Atlas::open(fixture("atlas").join(name)).unwrap();
        let sprite = |name| atlas.sprite(atlas.frame(name).unwrap()).unwrap();
        assert!(
            atlas.pages().len() == 2 && sprite("tall_1") == tall && sprite("wide") == wide,
            "{name}"
        );
    }
}

#[test]
fn a_version_1_save_restores() {
    let pyramid = vastmap::Pyramid::new(200, 150, 64).unwrap();
    let mut fog = vastmap::Canvas::filled(pyramid, [10, 20, 30, 255]);
    fog.restore(fixture("fog.save")).unwrap();
    let expected = Image::from_fn(200, 150, |x, y| match (x, y) {
        (60..140, 0..70) => [x as u8, y as u8, 7, 255 - y as u8],
        _ => [10, 20, 30, 255],
    });
    assert!(level(&fog.map(), 0) == expected);

    let mut ground = vastmap::Canvas::over(&Map::open(fixture("grid-png")).unwrap());
    ground.restore(fixture("ground.save")).unwrap();
    let expected = Image::from_fn(24, 20, |x, y| {
        let alpha = if x < 10 && y < 10 { 55 } else { 255 };
        [x as u8 * 4, y as u8 * 4, 128, alpha]
    });
    assert!(level(&ground.map(), 0) == expected);
}

#[test]
fn maps_with_hashes_open_and_are_checked_by_them() {
    for (name, [width, height]) in [
        ("grid", [230, 8]),
        ("one.pmtiles", [230, 8]),
        ("deep.dzi", [24, 20]),
    ] {
        let map = Map::open(fixture("../hashes").join(name)).unwrap();
        assert!(
            level(&map, 0)
                == Image::from_fn(width, height, |x, y| [x as u8, y as u8 * 4, 128, 255]),
            "{name}"
        );
        assert!(map.verify().unwrap().faults.is_empty(), "{name}");
    }
    let mut archive = include_bytes!("../fixtures/hashes/one.pmtiles").to_vec();
    *archive.last_mut().unwrap() ^= 1;
    let faults = Map::from_bytes(archive).unwrap().verify().unwrap().faults;
    assert!(faults.len() == 4 && faults[0].error.to_string().contains("hashes/0_1_0.bin"));
}

#[test]
fn a_version_1_save_restores_over_a_later_map() {
    let mut ground =
        vastmap::Canvas::over(&Map::open(fixture("../hashes/grid")).unwrap()).named("added since");
    ground.restore(fixture("ground.save")).unwrap();
    let expected = Image::from_fn(230, 8, |x, y| {
        [x as u8, y as u8 * 4, 128, if x < 10 { 55 } else { 255 }]
    });
    assert!(level(&ground.map(), 0) == expected);
    let restored = ground.restored().unwrap();
    assert!(restored.saved_size == [24, 20] && restored.has_other_base && restored.has_overhang);
}

#[test]
fn a_version_1_save_of_a_named_fill_keeps_its_name() {
    use xxhash_rust::xxh3::{xxh3_64, xxh3_128};
    let unnamed = std::fs::read(fixture("fog.save")).unwrap();
    let mut named = unnamed[..unnamed.len() - 8].to_vec();
    named[20..36].copy_from_slice(&xxh3_128(b"name cave").to_le_bytes());
    named.extend(xxh3_64(&named).to_le_bytes());
    let fog =
        |name| vastmap::Canvas::blank(vastmap::Pyramid::new(300, 300, 64).unwrap()).named(name);
    assert!(
        fog("cave").restore_bytes(&named).is_ok() && fog("town").restore_bytes(&named).is_err()
    );
    assert!(fog("town").restore_bytes(&unnamed).is_ok());
}

#[test]
fn a_version_2_save_restores_with_its_name_its_origin_and_what_lay_off_its_map() {
    let fog = |name| {
        vastmap::Canvas::filled(
            vastmap::Pyramid::new(200, 150, 64).unwrap(),
            [10, 20, 30, 255],
        )
        .named(name)
    };
    assert!(fog("town").restore(fixture("../v2/fog.save")).is_err());
    let mut cave = fog("cave");
    cave.restore(fixture("../v2/fog.save")).unwrap();
    let expected = Image::from_fn(200, 150, |x, y| match (x, y) {
        (60..140, 0..70) => [x as u8, y as u8, 7, 255 - y as u8],
        (0..8, 34..42) => [x as u8, y as u8 - 34, 9, 255],
        _ => [10, 20, 30, 255],
    });
    assert!(level(&cave.map(), 0) == expected && cave.restored().unwrap().shift == [-16, 32]);
}

#[test]
fn a_version_3_level_opens_with_its_objects_props_and_channel() {
    use vastmap::{Query, Value};
    let ground = |x: u32, y: u32| [x as u8 * 4, y as u8 * 4, 128, 255];
    let whole = Image::from_fn(60, 12, |x, y| match (x, y) {
        (10..16 | 40..46, 2..10) => [0, 200, 0, 255],
        _ => ground(x, y),
    });
    for name in ["../v3/level", "../v3/level.pmtiles"] {
        let map = Map::open(fixture(name)).unwrap();
        assert!(map.verify().unwrap().faults.is_empty(), "{name}");
        assert!(
            level(&map, 0) == Image::from_fn(60, 12, ground)
                && level(&map.with_props(), 0) == whole
        );
        assert!(level(&map.with_props(), 2) != level(&map, 2), "{name}");
        assert!(
            level(&map.channel("normal").unwrap(), 0)
                == Image::from_fn(60, 12, |x, _| [100 + x as u8, 128, 250, 255])
        );
        let [start] = &map.find(&Query::Name("start".into())).unwrap()[..] else {
            panic!("{name} has no start");
        };
        assert!(start.points[0] == [25.0, 3.0] && start.property("lives") == Some(&Value::Int(3)));
        assert_eq!(
            start.tile.as_ref().unwrap().image.pixel(5, 7),
            [0, 200, 0, 255]
        );
    }
}

#[test]
fn a_version_1_save_of_props_restores() {
    use vastmap::{CameraId, MapSettings, Stage, View};
    let mut stage = Stage::builder().deterministic(true).build();
    let map = stage.add(MapSettings::new(Map::open(fixture("../v3/level")).unwrap()));
    stage.restore_props(map, include_bytes!("../fixtures/v3/props.save"));
    stage.set_camera(CameraId::MAIN, View::new([30.0, 6.0], 1.0, [60, 12]).into());
    for _ in 0..30 {
        stage.advance(crate::support::FRAME);
        stage.update(|_| ());
    }
    let left: Vec<f64> = stage
        .props(map, CameraId::MAIN)
        .map(|prop| prop.quad.world.left)
        .collect();
    assert_eq!(left, [40.0]);
}
