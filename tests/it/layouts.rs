use std::fs;

use pmtiles::{AsyncPmTilesReader, Compression, PmTilesWriter, TileCoord, TileType};
use tempfile::tempdir;
use vastmap::{ErrorKind, Image, Layout, Map, Region, Result, Slicer, TileId};

use crate::support::{Pak, corpus, files, gradient, level, noise, slice};

fn open_one(name: &str, text: &str) -> Result<Map> {
    Map::from_transport(Pak([(name.to_owned(), text.into())].into()), name)
}

#[test]
fn every_layout_opens_through_a_transport_and_some_without_a_manifest() {
    let (folder, picture) = (tempdir().unwrap(), noise(80, 48, true, 1));
    let names = [
        (Layout::Grid, "a/grid"),
        (Layout::Cocos, "cocos"),
        (Layout::Xyz, "xyz"),
        (Layout::DeepZoom, "a/d.dzi"),
        (Layout::PmTiles, "archive.bin"),
    ];
    for (layout, name) in names {
        slice(
            &Slicer::new().tile_size(16).layout(layout),
            &picture,
            &folder.path().join(name),
        )
        .unwrap();
        assert!(
            level(
                &Map::from_transport(Pak(files(folder.path())), name).unwrap(),
                0
            ) == picture
        );
    }
    for (layout, name, levels) in [(Layout::Cocos, "cocos", 1), (Layout::Xyz, "xyz", 4)] {
        fs::remove_file(folder.path().join(name).join("map.json")).unwrap();
        for map in [
            Map::open(folder.path().join(name)).unwrap(),
            Map::from_transport(Pak(files(folder.path())), name).unwrap(),
        ] {
            assert_eq!(
                (map.layout(), map.pyramid().levels()),
                (Some(layout), levels)
            );
            assert!(level(&map, 0) == picture);
        }
    }
}

#[test]
fn cocos_is_anchored_at_the_bottom_left_and_padded_with_transparency() {
    let (folder, picture) = (tempdir().unwrap(), noise(20, 20, false, 2));
    let map = slice(
        &Slicer::new().tile_size(16).layout(Layout::Cocos),
        &picture,
        folder.path().join("m").as_path(),
    )
    .unwrap();
    assert!(
        Image::open(folder.path().join("m/map0_0.png")).unwrap()
            == picture.crop(Region::new(0, 4, 16, 16))
    );
    let corner = Image::open(folder.path().join("m/map1_1.png")).unwrap();
    assert!(
        corner
            == Image::from_fn(16, 16, |x, y| if x < 4 && y >= 12 {
                picture.pixel(16 + x, y - 12)
            } else {
                [0; 4]
            })
    );
    assert_eq!(
        map.read_tile(TileId::new(0, 1, 0)).unwrap().pixel(15, 0),
        picture.pixel(19, 0)
    );
}

#[test]
fn deep_zoom_keeps_an_edge_tile_that_the_overlap_already_covers() {
    let folder = tempdir().unwrap();
    slice(
        &Slicer::new().gutter(1),
        &gradient(10, 255),
        &folder.path().join("m.dzi"),
    )
    .unwrap();
    let size = |name: &str| {
        Image::open(folder.path().join("m_files").join(name))
            .unwrap()
            .size()
    };
    assert_eq!(
        [size("8/0_0.png"), size("8/0_1.png"), size("0/0_0.png")],
        [[10, 255], [10, 2], [1, 1]]
    );
}

#[test]
fn verify_names_each_missing_undecodable_and_wrong_sized_tile() {
    let folder = tempdir().unwrap();
    let output = folder.path().join("m");
    slice(
        &Slicer::new().tile_size(16).gutter(0),
        &gradient(64, 64),
        &output,
    )
    .unwrap();
    // Without hashes, it is the decoder that finds the faults.
    let manifest = fs::read_to_string(output.join("map.json")).unwrap();
    fs::write(
        output.join("map.json"),
        manifest.replace("hashes", "unknown"),
    )
    .unwrap();
    fs::remove_file(output.join("0/1_2.png")).unwrap();
    Image::new(8, 16)
        .save_png(output.join("1/0_1.png"))
        .unwrap();
    fs::write(output.join("2/0_0.png"), "junk").unwrap();
    let found = Map::open(&output).unwrap().verify().unwrap();
    assert_eq!((found.tiles, found.faults.len()), (21, 3));
    for (fault, words) in found.faults.iter().zip([
        ["1_2.png", "is missing"],
        ["0_1.png", "8×16"],
        ["0_0.png", "not a PNG"],
    ]) {
        assert!(
            words
                .iter()
                .all(|word| fault.error.to_string().contains(word)),
            "{}",
            fault.error
        );
    }
}

#[test]
fn a_manifest_from_a_stranger_is_checked() {
    let good = r#"{"vastmap":1,"layout":"grid","width":600,"height":9,"tile_size":256,"levels":3,"format":"png","later":[1]}"#;
    assert_eq!(
        open_one("map.json", good).unwrap().pyramid().tile_count(),
        6
    );
    let newer = open_one("map.json", r#"{"vastmap": 99, "size": "other"}"#).unwrap_err();
    assert!(newer.kind() == ErrorKind::Unsupported && newer.to_string().contains("version 99"));
    for (from, to) in [
        ("600", "0"),
        ("600", "-1"),
        ("600", "4294967295"),
        ("256", "255"),
        (":3", ":9"),
        ("png", "../x"),
        ("grid", "dzi"),
        ("[1]", &"[".repeat(9999)),
    ] {
        let error = open_one("map.json", &good.replace(from, to)).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Corrupt && error.to_string().starts_with("map.json: "),
            "{error}"
        );
    }
}

#[test]
fn a_descriptor_from_a_stranger_is_checked() {
    let good =
        r#"<Image Format="png" Overlap="1" TileSize="254"><Size Width="600" Height="9"/></Image>"#;
    assert_eq!(open_one("m.dzi", good).unwrap().pyramid().tile_size(), 256);
    for (from, to) in [
        ("png", "png/../../secret"),
        ("254", "0"),
        ("254", "99999"),
        ("\"1\"", "\"300\""),
        ("600", "1e99"),
        ("</Image>", ""),
    ] {
        assert!(
            open_one("m.dzi", &good.replace(from, to))
                .unwrap_err()
                .to_string()
                .starts_with("m.dzi: ")
        );
    }
}

#[test]
fn the_pmtiles_crate_reads_our_archive_tile_for_tile() {
    // More than 65,535 tiles, so that there are leaf directories; a third of them are the same.
    let folder = tempdir().unwrap();
    let color = |column: u32, row: u32| {
        if row.is_multiple_of(3) {
            [9, 9, 9, 255]
        } else {
            [column as u8, row as u8, 0, 255]
        }
    };
    let (path, picture) = (
        folder.path().join("m.pmtiles"),
        Image::from_fn(4096, 4096, |x, y| color(x / 16, y / 16)),
    );
    let map = slice(&Slicer::new().tile_size(16).gutter(0), &picture, &path).unwrap();
    let header = fs::read(&path).unwrap();
    let number = |at: usize| u64::from_le_bytes(header[at..at + 8].try_into().unwrap());
    let (leaf_bytes, addressed, contents) = (number(48), number(72), number(88));
    assert!(leaf_bytes > 0 && addressed == 87_381 && contents < addressed - 21_000);

    tokio::runtime::Builder::new_current_thread()
        .build()
        .unwrap()
        .block_on(async {
            let backend = pmtiles::MmapBackend::try_from(&path).await.unwrap();
            let reader = AsyncPmTilesReader::try_from_cached_source(
                backend,
                pmtiles::HashMapCache::default(),
            )
            .await
            .unwrap();
            assert!(
                reader
                    .get_metadata()
                    .await
                    .unwrap()
                    .contains("\"vastmap\": 1")
            );
            for tile in (0..9).flat_map(|level| map.pyramid().tiles(level).iter()) {
                let bytes = reader
                    .get_tile(TileCoord::new(8 - tile.level, tile.column, tile.row).unwrap())
                    .await
                    .unwrap()
                    .unwrap();
                let theirs = Image::decode(&bytes).unwrap();
                assert!(
                    theirs == map.read_tile(tile).unwrap()
                        && (tile.level > 0 || theirs.pixel(5, 5) == color(tile.column, tile.row))
                );
            }
        });
}

#[test]
fn we_read_the_pmtiles_crates_archive_and_its_absent_tiles_are_empty() {
    let folder = tempdir().unwrap();
    let pictures = [0, 1, 2].map(|seed| noise(16, 16, false, seed));
    let encoded = pictures.each_ref().map(|picture| {
        picture.save_png(folder.path().join("t.png")).unwrap();
        fs::read(folder.path().join("t.png")).unwrap()
    });
    let which = |x: u32, y: u32| ((x * 7 + y * y) % 4) as usize;
    let mut bytes = std::io::Cursor::new(Vec::new());
    let mut writer = PmTilesWriter::new(TileType::Png)
        .tile_compression(Compression::Gzip)
        .min_zoom(8)
        .max_zoom(8)
        .create(&mut bytes)
        .unwrap();
    for (x, y) in (0..200)
        .flat_map(|x| (0..200).map(move |y| (x, y)))
        .filter(|&(x, y)| which(x, y) < 3)
    {
        writer
            .add_tile(TileCoord::new(8, x, y).unwrap(), &encoded[which(x, y)])
            .unwrap();
    }
    writer.finalize().unwrap();
    assert_ne!(
        bytes.get_ref()[48..56],
        [0; 8],
        "there should be leaf directories"
    );

    let map = Map::from_bytes(bytes.into_inner()).unwrap();
    assert_eq!(
        (map.pyramid().size(), map.pyramid().levels()),
        ([4096, 4096], 1)
    );
    for tile in map.pyramid().tiles(0).iter() {
        let stored = pictures
            .get(which(tile.column, tile.row))
            .filter(|_| tile.column < 200 && tile.row < 200);
        assert!(
            map.read_tile(tile).unwrap() == stored.cloned().unwrap_or_else(|| Image::new(16, 16))
        );
    }
    assert!(map.verify().unwrap().faults.is_empty());
}

#[test]
fn an_archive_cut_short_is_refused_by_name_and_a_damaged_one_does_no_harm() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("m.pmtiles");
    slice(
        &Slicer::new().tile_size(16),
        &noise(64, 64, false, 1),
        &path,
    )
    .unwrap();
    let whole = fs::read(&path).unwrap();
    for length in [3, 100, 200, 16_400, whole.len() - 1] {
        fs::write(&path, &whole[..length]).unwrap();
        let error = Map::open(&path).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Corrupt && error.to_string().contains("m.pmtiles"),
            "{error}"
        );
    }
    for at in 0..300 {
        let mut damaged = whole.clone();
        damaged[at] ^= 0xC1;
        let faults = Map::from_bytes(damaged)
            .and_then(|map| map.verify())
            .map(|found| found.faults)
            .unwrap_or_default();
        assert!(
            faults
                .iter()
                .all(|fault| !fault.error.to_string().contains("panicked"))
        );
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_corpus_deep_zoom_sets_open() {
    for name in ["testpattern", "wide"] {
        let map = Map::open(corpus(&format!("images/dzi/{name}.dzi"))).unwrap();
        let found = map.verify().unwrap();
        assert!(
            found.tiles > 5 && found.faults.is_empty() && map.pyramid().step() == 254,
            "{found:?}"
        );
    }
}

#[test]
fn an_archive_with_a_gutter_has_a_grids_tiles_and_the_lowest_version_that_describes_it() {
    let folder = tempdir().unwrap();
    let picture = noise(70, 45, true, 1);
    for (gutter, version) in [(0, 1), (2, 2)] {
        let slicer = Slicer::new().tile_size(16).gutter(gutter);
        let [grid, archive] = ["m", "m.pmtiles"]
            .map(|name| slice(&slicer, &picture, &folder.path().join(name)).unwrap());
        assert!(level(&archive, 0) == picture && archive.pyramid() == grid.pyramid());
        for tile in
            (0..grid.pyramid().levels()).flat_map(|level| grid.pyramid().tiles(level).iter())
        {
            assert!(archive.read_tile(tile).unwrap() == grid.read_tile(tile).unwrap());
        }
        let bytes = fs::read(folder.path().join("m.pmtiles")).unwrap();
        let number = |at: usize| u64::from_le_bytes(bytes[at..at + 8].try_into().unwrap()) as usize;
        let metadata = flate2::read::GzDecoder::new(&bytes[number(24)..][..number(32)]);
        let manifest: serde_json::Value = serde_json::from_reader(metadata).unwrap();
        assert_eq!(manifest["vastmap"], version);
        assert!(
            number(40) > 0 && number(48) == 0,
            "the offset and the length of the leaves"
        );
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_map_whose_name_is_not_utf_8_opens_and_is_replaced() {
    use std::os::unix::ffi::OsStrExt;
    let folder = tempdir().unwrap();
    for name in [
        &b"caf\xE9"[..],
        b"caf\xE9.dzi",
        b"caf\xE9.pmtiles",
        b"a.\xE9",
    ] {
        let path = folder.path().join(std::ffi::OsStr::from_bytes(name));
        for picture in [noise(40, 40, false, 1), noise(20, 20, false, 2)] {
            let map = slice(&Slicer::new().tile_size(16), &picture, &path).unwrap();
            assert!(level(&map, 0) == picture);
        }
    }
}
