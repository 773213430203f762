//! Tile sets as other tools lay them out.

use std::fs;
use std::io::Cursor;
use std::path::Path;

use pmtiles::{Compression, PmTilesWriter, TileCoord, TileType};
use tempfile::tempdir;
use vastmap::{ErrorKind, Image, Layout, Map, Region, Slicer, TileFormat};

use crate::support::{Pak, difference, files, gradient, level, noise, slice};

const SIDE: u32 = 16;

/// A tile's name from its column, its row, and its level's number of rows.
type Naming = fn(u32, u32, u32) -> String;

const XYZ: Naming = |x, y, _| format!("{x}/{y}");
const TMS: Naming = |x, y, rows| format!("{x}/{}", rows - 1 - y);
const ZYX: Naming = |x, y, _| format!("{y}/{x}");

/// Blotches of 4 px, so that each quarter of a tile is unlike the others at every level.
fn blotches(width: u32, height: u32) -> Image {
    let colors = noise(width, height, false, 3);
    Image::from_fn(width, height, |x, y| colors.pixel(x / 4, y / 4))
}

/// Writes so many zooms, down to zoom 2, with the edge tiles cropped.
fn write_set(folder: &Path, picture: &Image, zooms: u32, naming: Naming) {
    for level in 0..zooms {
        let [width, height] = picture.size().map(|side| side >> level);
        let halved = Image::from_fn(width, height, |x, y| picture.pixel(x << level, y << level));
        let rows = height.div_ceil(SIDE);
        for x in 0..width.div_ceil(SIDE) {
            for y in 0..rows {
                let region = Region::new(
                    x * SIDE,
                    y * SIDE,
                    SIDE.min(width - x * SIDE),
                    SIDE.min(height - y * SIDE),
                );
                let name = format!("{}/{}.png", 2 - level, naming(x, y, rows));
                halved.crop(region).save_png(folder.join(name)).unwrap();
            }
        }
    }
}

fn warns(map: &Map, words: &str) -> bool {
    map.warnings().iter().any(|warning| warning.contains(words))
}

#[test]
fn the_order_is_told_from_the_parents_with_a_listing_and_without() {
    for (naming, order) in [(XYZ, None), (TMS, Some("{x}/{-y}")), (ZYX, Some("{y}/{x}"))] {
        let folder = tempdir().unwrap();
        let picture = blotches(64, 64);
        write_set(folder.path(), &picture, 3, naming);
        // A marker that is wrong counts for less than the pixels.
        fs::write(folder.path().join("tilemapresource.xml"), "").unwrap();
        let listed = Map::open(&folder).unwrap();
        assert!(order.map_or(listed.warnings().is_empty(), |order| warns(&listed, order)));
        for map in [
            listed,
            Map::from_transport(Pak(files(folder.path())), "").unwrap(),
        ] {
            assert!(level(&map, 0) == picture && map.pyramid().levels() == 3);
            assert_eq!(level(&map, 1).pixel(30, 2), picture.pixel(60, 4));
        }
    }
}

#[test]
fn a_set_of_one_level_goes_by_its_marker_or_says_what_it_assumed() {
    let picture = blotches(64, 48);
    for (naming, marker, words) in [
        (TMS, "tilemapresource.xml", "tilemapresource.xml"),
        (ZYX, "blank.png", "blank.png"),
        (XYZ, "notes.txt", "is assumed"),
    ] {
        let folder = tempdir().unwrap();
        write_set(folder.path(), &picture, 1, naming);
        fs::write(folder.path().join(marker), "").unwrap();
        let map = Map::open(&folder).unwrap();
        assert!(level(&map, 0) == picture && warns(&map, words), "{marker}");
    }
}

#[test]
fn tiles_in_another_order_are_not_sliced_over() {
    let folder = tempdir().unwrap();
    let tiles = folder.path().join("tiles");
    write_set(&tiles, &blotches(64, 64), 3, TMS);
    let error = Slicer::new()
        .layout(Layout::Xyz)
        .slice(&tiles, &tiles)
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Refused);
}

#[test]
fn levels_that_count_the_other_way_are_refused_with_a_pattern_that_works() {
    let folder = tempdir().unwrap();
    let tiles = folder.path().join("tiles");
    let picture = blotches(64, 64);
    write_set(&tiles, &picture, 3, XYZ);
    for (from, to) in [("0", "top"), ("2", "0"), ("top", "2")] {
        fs::rename(tiles.join(from), tiles.join(to)).unwrap();
    }
    let message = Map::open(&tiles).unwrap_err().to_string();
    let sliced = Slicer::new().slice(message.split('\'').nth(1).unwrap(), folder.path().join("m"));
    assert!(level(&Map::open(sliced.unwrap().path).unwrap(), 0) == picture);
}

#[test]
fn cropped_edges_give_the_true_size() {
    for naming in [XYZ, ZYX] {
        let folder = tempdir().unwrap();
        let picture = blotches(51, 37);
        write_set(folder.path(), &picture, 3, naming);
        let map = Map::open(&folder).unwrap();
        assert!(level(&map, 0) == picture && map.verify().unwrap().faults.is_empty());
    }
}

#[test]
fn formats_may_be_mixed_and_a_file_that_fits_nowhere_is_named() {
    let folder = tempdir().unwrap();
    let picture = gradient(64, 64);
    for (layout, tile) in [(Layout::Xyz, "2/1/1"), (Layout::Cocos, "map1_1")] {
        let [png, jpeg] = [TileFormat::Png, TileFormat::Jpeg].map(|format| {
            let path = folder.path().join(format!("{layout}-{format}"));
            let slicer = Slicer::new()
                .tile_size(SIDE)
                .layout(layout)
                .format(format)
                .quality(100);
            slice(&slicer, &picture, &path).unwrap();
            fs::remove_file(path.join("map.json")).unwrap();
            path
        });
        fs::remove_file(jpeg.join(format!("{tile}.jpg"))).unwrap();
        fs::copy(
            png.join(format!("{tile}.png")),
            jpeg.join(format!("{tile}.png")),
        )
        .unwrap();
        for stray in ["@2x.png", ".png.meta"] {
            fs::write(jpeg.join(format!("{tile}{stray}")), "").unwrap();
        }
        let listed = Map::open(&jpeg).unwrap();
        assert!(
            warns(&listed, "@2x.png is left out"),
            "{:?}",
            listed.warnings()
        );
        for map in [listed, Map::from_transport(Pak(files(&jpeg)), "").unwrap()] {
            assert!(difference(&level(&map, 0), &picture) <= 4);
        }
    }
}

#[test]
fn a_small_region_of_a_huge_grid_is_found_verified_and_sliced_by_its_tiles() {
    let folder = tempdir().unwrap();
    let picture = noise(3 * SIDE, 2 * SIDE, false, 1);
    let [left, top] = [700_001, 300_000];
    let mut archive = Cursor::new(Vec::new());
    let options = PmTilesWriter::new(TileType::Png).tile_compression(Compression::None);
    let mut writer = options
        .min_zoom(20)
        .max_zoom(20)
        .create(&mut archive)
        .unwrap();
    for [x, y] in [[0, 0], [1, 0], [2, 0], [0, 1], [1, 1], [2, 1]] {
        let path = folder
            .path()
            .join(format!("tiles/20/{}/{}.png", left + x, top + y));
        picture
            .crop(Region::new(x * SIDE, y * SIDE, SIDE, SIDE))
            .save_png(&path)
            .unwrap();
        writer
            .add_tile(
                TileCoord::new(20, left + x, top + y).unwrap(),
                &fs::read(path).unwrap(),
            )
            .unwrap();
    }
    writer.finalize().unwrap();
    for map in [
        Map::open(folder.path().join("tiles")),
        Map::from_bytes(archive.into_inner()),
    ] {
        let map = map.unwrap();
        let coverage = map.coverage().unwrap();
        assert_eq!(
            (coverage.tiles, coverage.region),
            (6, Region::new(left * SIDE, top * SIDE, 48, 32))
        );
        assert_eq!(map.verify().unwrap().tiles, 6);
        let sliced = Slicer::new()
            .slice_map(&map, folder.path().join("m"))
            .unwrap();
        assert!(
            sliced
                .warnings
                .iter()
                .any(|warning| warning.contains("11200016,4800000,48,32"))
        );
        assert!(level(&Map::open(sliced.path).unwrap(), 0) == picture);
    }
}

#[test]
fn a_run_of_one_tile_in_an_archive_covers_all_its_places() {
    let folder = tempdir().unwrap();
    gradient(SIDE, SIDE)
        .save_png(folder.path().join("t.png"))
        .unwrap();
    let tile = fs::read(folder.path().join("t.png")).unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..40 {
        // Zoom 5 has the ids from 341 to 1364.
        let first = random.u64(300..1300);
        let ids = first..(first + random.u64(60..400)).min(1365);
        let places: Vec<TileCoord> = ids
            .map(|id| pmtiles::TileId::new(id).unwrap().into())
            .collect();
        let mut archive = Cursor::new(Vec::new());
        let mut writer = PmTilesWriter::new(TileType::Png)
            .max_zoom(5)
            .create(&mut archive)
            .unwrap();
        places
            .iter()
            .for_each(|place| writer.add_tile(*place, &tile).unwrap());
        writer.finalize().unwrap();

        let coverage = Map::from_bytes(archive.into_inner())
            .unwrap()
            .coverage()
            .unwrap();
        let finest = places.iter().filter(|place| place.z() == 5);
        let [columns, rows] = [TileCoord::x, TileCoord::y].map(|axis| {
            let numbers = finest.clone().map(axis);
            numbers.clone().min().unwrap() * SIDE..(numbers.max().unwrap() + 1) * SIDE
        });
        let region = Region::new(
            columns.start,
            rows.start,
            columns.len() as u32,
            rows.len() as u32,
        );
        assert_eq!(
            (coverage.tiles, coverage.region),
            (places.len() as u64, region)
        );
    }
}

/// Another tool's Deep Zoom of the picture, as `m.dzi`.
fn deep_zoom(folder: &Path, picture: &Image) {
    slice(
        &Slicer::new().tile_size(SIDE).gutter(1),
        picture,
        &folder.join("m.dzi"),
    )
    .unwrap();
    let ours = fs::read_to_string(folder.join("m.dzi")).unwrap();
    fs::write(folder.join("m.dzi"), ours.split("<!--").next().unwrap()).unwrap();
}

#[test]
fn a_deep_zoom_without_its_blank_tiles_opens_but_one_without_any_is_lost() {
    let folder = tempdir().unwrap();
    let colors = noise(100, 100, false, 1);
    let picture = Image::from_fn(100, 100, |x, y| {
        if x.min(y) > 70 {
            colors.pixel(x, y)
        } else {
            [0; 4]
        }
    });
    deep_zoom(folder.path(), &picture);
    let tiles = folder.path().join("m_files");
    for (name, bytes) in files(&tiles) {
        if Image::decode(&bytes)
            .unwrap()
            .pixels()
            .chunks(4)
            .all(|pixel| pixel[3] == 0)
        {
            fs::remove_file(tiles.join(name)).unwrap();
        }
    }
    let unlisted = Map::from_transport(Pak(files(folder.path())), "m.dzi");
    for map in [
        Map::open(folder.path().join("m.dzi")).unwrap(),
        unlisted.unwrap(),
    ] {
        assert!(level(&map, 0) == picture && map.verify().unwrap().faults.is_empty());
    }
    fs::remove_dir_all(tiles).unwrap();
    let lost = Map::open(folder.path().join("m.dzi"))
        .unwrap()
        .verify()
        .unwrap();
    assert_eq!(lost.faults.len() as u64, lost.tiles);
}

#[test]
fn what_openseadragon_takes_in_a_descriptor_opens() {
    let folder = tempdir().unwrap();
    let picture = noise(40, 30, false, 1);
    deep_zoom(folder.path(), &picture);
    let json = |url: &str| {
        let fields = r#""Format": "png", "Overlap": "1", "TileSize": 14, "Size": {"Width": "40", "Height": 30.0}"#;
        format!(r#"{{"Image": {{"Url": "{url}", {fields}}}}}"#)
    };
    let xml = fs::read_to_string(folder.path().join("m.dzi")).unwrap();
    for (name, text) in [
        ("m.xml", xml.clone()),
        (
            "other.dzi",
            xml.replace("Format", "Url=\"./m_files/\" Format"),
        ),
        ("m.json", json("")),
        ("m.js", format!("m({});", json(""))),
        ("moved.dzi", json("//example.com/images/m_files/")),
    ] {
        let path = folder.path().join(name);
        fs::write(&path, text).unwrap();
        assert!(level(&Map::open(&path).unwrap(), 0) == picture, "{name}");
        Slicer::new()
            .slice(&path, folder.path().join("copy"))
            .unwrap();
    }
    fs::create_dir(folder.path().join("inner")).unwrap();
    fs::write(folder.path().join("inner/m.dzi"), json("../m_files/")).unwrap();
    let error = Map::open(folder.path().join("inner/m.dzi")).unwrap_err();
    assert!(error.to_string().contains("copy them to"), "{error}");
}

#[test]
fn a_mosaics_numbers_may_go_in_even_steps_and_a_doubtful_step_or_file_is_named() {
    let picture = noise(48, 32, false, 1);
    for (step, extra, warnings) in [(16, None, 0), (2, None, 2), (1, Some("p_103_100.jpg"), 1)] {
        let folder = tempdir().unwrap();
        for [x, y] in [[0, 0], [1, 0], [2, 0], [0, 1], [1, 1], [2, 1]] {
            let path = folder
                .path()
                .join(format!("p_{}_{}.png", 100 + x * step, 100 + y * step));
            picture
                .crop(Region::new(x * 16, y * 16, 16, 16))
                .save_png(path)
                .unwrap();
        }
        extra.inspect(|name| fs::write(folder.path().join(name), "").unwrap());
        let sliced = Slicer::new()
            .slice(folder.path().join("p_{x}_{y}.png"), folder.path().join("m"))
            .unwrap();
        assert_eq!(sliced.warnings.len(), warnings, "{:?}", sliced.warnings);
        assert!(level(&Map::open(sliced.path).unwrap(), 0) == picture);
    }
}

#[test]
fn negative_numbers_and_zooms_open_whole_around_their_origin() {
    let picture = blotches(64, 64);
    for is_flipped in [false, true] {
        let folder = tempdir().unwrap();
        for level in 0..2 {
            let halved = Image::from_fn(64 >> level, 64 >> level, |x, y| {
                picture.pixel(x << level, y << level)
            });
            let count = 4 >> level;
            for (x, y) in (0..count).flat_map(|x| (0..count).map(move |y| (x, y))) {
                let [a, b] = [x, if is_flipped { count - 1 - y } else { y }]
                    .map(|number| i64::from(number) - i64::from(count / 2));
                let tile = halved.crop(Region::new(x * SIDE, y * SIDE, SIDE, SIDE));
                tile.save_png(folder.path().join(format!("{}/{a}/{b}.png", -level)))
                    .unwrap();
                if level == 0 && is_flipped {
                    tile.save_png(folder.path().join(format!(".cocos/map{a}_{b}.png")))
                        .unwrap();
                }
            }
        }
        let cocos = is_flipped.then(|| folder.path().join(".cocos"));
        for path in cocos.into_iter().chain([folder.path().to_owned()]) {
            let map = Map::open(&path).unwrap();
            assert!(
                level(&map, 0) == picture && map.origin() == [32, 32] && !warns(&map, "left out"),
                "{path:?}"
            );
        }
        assert_eq!(Map::open(folder.path()).unwrap().pyramid().levels(), 2);
    }
}
