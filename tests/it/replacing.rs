//! Nothing is lost when a map is written over something.

use std::fs;
use std::sync::Once;
use std::time::SystemTime;

use tempfile::tempdir;
use vastmap::{Error, ErrorKind, Filter, Layout, Map, Region, Slicer, TileFormat};

use crate::support::{files, gradient, level, noise, slice};

#[test]
fn a_new_slice_leaves_no_stale_tile_and_keeps_what_is_not_ours() {
    for (layout, name, tiles) in [
        (Layout::Grid, "m", "m"),
        (Layout::Cocos, "m", "m"),
        (Layout::Xyz, "m", "m"),
        (Layout::DeepZoom, "m.dzi", "m_files"),
    ] {
        let (used, fresh, slicer) = (
            tempdir().unwrap(),
            tempdir().unwrap(),
            Slicer::new().layout(layout),
        );
        slice(&slicer, &gradient(600, 600), &used.path().join(name)).unwrap();
        slice(&slicer, &gradient(200, 200), &fresh.path().join(name)).unwrap();
        for folder in [&used, &fresh] {
            for foreign in [
                "note.txt",
                "0/0_0.png.meta",
                "2/99_99.png",
                "art/source.png",
            ] {
                let path = folder.path().join(tiles).join(foreign);
                fs::create_dir_all(path.parent().unwrap()).unwrap();
                fs::write(path, foreign).unwrap();
            }
        }
        fs::create_dir(used.path().join(tiles).join("empty")).unwrap();
        slice(&slicer, &gradient(200, 200), &used.path().join(name)).unwrap();
        assert!(files(used.path()) == files(fresh.path()), "{layout}");
        assert!(used.path().join(tiles).join("empty").is_dir());
    }
}

#[test]
fn an_edit_touches_only_its_own_tiles() {
    let (folder, mut picture) = (tempdir().unwrap(), noise(128, 128, false, 1));
    let (output, slicer) = (folder.path().join("m"), Slicer::new().tile_size(32));
    let before = slice(&slicer, &picture, &output).unwrap();
    for name in files(&output).keys() {
        fs::File::options()
            .write(true)
            .open(output.join(name))
            .unwrap()
            .set_modified(SystemTime::UNIX_EPOCH)
            .unwrap();
    }
    picture.set_pixel(40, 70, [0, 0, 0, 0]);
    assert_ne!(
        slice(&slicer, &picture, &output).unwrap().content_id(),
        before.content_id()
    );
    let is_new = |name: &String| {
        fs::metadata(output.join(name)).unwrap().modified().unwrap() != SystemTime::UNIX_EPOCH
    };
    assert_eq!(
        files(&output)
            .into_keys()
            .filter(is_new)
            .collect::<Vec<_>>(),
        [
            "0/1_2.png",
            "1/0_1.png",
            "2/0_0.png",
            "3/0_0.png",
            "map.json"
        ]
    );
}

#[test]
fn what_is_neither_empty_nor_a_map_is_refused_untouched() {
    for (existing, output) in [
        ("m/essay.txt", "m"),
        ("m/map.json", "m"),
        ("m", "m"),
        ("m.pmtiles", "m.pmtiles"),
        ("m.dzi", "m.dzi"),
        ("m_files/a", "m.dzi"),
    ] {
        let folder = tempdir().unwrap();
        fs::create_dir_all(folder.path().join(existing).parent().unwrap()).unwrap();
        fs::write(folder.path().join(existing), r#"{"layers": []}"#).unwrap();
        let before = files(folder.path());
        assert_eq!(
            slice(&Slicer::new(), &gradient(9, 9), &folder.path().join(output))
                .unwrap_err()
                .kind(),
            ErrorKind::Refused
        );
        assert_eq!(files(folder.path()), before);
    }
}

#[test]
fn a_failure_half_way_leaves_the_old_map() {
    for name in ["m", "m.dzi", "m.pmtiles"] {
        let (folder, slicer) = (tempdir().unwrap(), Slicer::new().tile_size(16));
        slice(&slicer, &gradient(90, 90), &folder.path().join(name)).unwrap();
        let before = files(folder.path());
        let fill = |row: u32, _: &mut [u8]| {
            if row < 200 {
                Ok(())
            } else {
                Err(Error::new(ErrorKind::Corrupt, "no more"))
            }
        };
        assert_eq!(
            slicer
                .slice_rows([100, 400], fill, folder.path().join(name))
                .unwrap_err()
                .to_string(),
            "no more"
        );
        assert!(files(folder.path()) == before);
    }
}

#[test]
fn a_map_that_a_program_has_open_is_replaced_or_left_whole() {
    let old = noise(300, 300, false, 1);
    let new = noise(300, 300, false, 2);
    for (name, held) in [
        ("m.pmtiles", "m.pmtiles"),
        ("m", "m/0/0_0.png"),
        ("m.dzi", "m.dzi"),
        ("m.dzi", "m_files/9/0_0.png"),
    ] {
        let folder = tempdir().unwrap();
        let output = folder.path().join(name);
        let open_map = slice(&Slicer::new(), &old, &output).unwrap();
        let open_file = open_as_c_does(&folder.path().join(held));
        let before = files(folder.path());
        match slice(&Slicer::new(), &new, &output) {
            Ok(map) => assert!(level(&map, 0) == new),
            Err(error) if cfg!(windows) => {
                assert!(
                    error.to_string().contains("close what has it open"),
                    "{error}"
                );
                assert!(files(folder.path()) == before && level(&open_map, 0) == old);
            }
            Err(error) => panic!("{error}"),
        }
        drop((open_map, open_file));
        assert!(level(&slice(&Slicer::new(), &new, &output).unwrap(), 0) == new);
    }
}

/// On Windows, `fopen` does not let the file be renamed or removed meanwhile.
fn open_as_c_does(path: &std::path::Path) -> fs::File {
    let mut options = fs::File::options();
    #[cfg(windows)]
    {
        const SHARE_READING_AND_WRITING: u32 = 3;
        std::os::windows::fs::OpenOptionsExt::share_mode(&mut options, SHARE_READING_AND_WRITING);
    }
    options.read(true).open(path).unwrap()
}

#[test]
fn a_second_run_on_the_same_output_is_turned_away() {
    let folder = tempdir().unwrap();
    let output = folder.path().join("m");
    let fill = |_: u32, _: &mut [u8]| {
        assert!(
            slice(&Slicer::new(), &gradient(9, 9), &output)
                .unwrap_err()
                .to_string()
                .contains("another run")
        );
        Ok(())
    };
    Slicer::new().slice_rows([300, 300], fill, &output).unwrap();
    assert_eq!(Map::open(&output).unwrap().verify().unwrap().tiles, 5);
}

#[test]
fn a_map_with_a_damaged_manifest_can_be_sliced_again() {
    let (folder, picture) = (tempdir().unwrap(), gradient(300, 40));
    let output = folder.path().join("m");
    slice(&Slicer::new(), &picture, &output).unwrap();
    fs::write(output.join("map.json"), r#"{"vastmap": 1, "wid"#).unwrap();
    assert!(level(&slice(&Slicer::new(), &picture, &output).unwrap(), 0) == picture);
}

#[cfg(unix)]
#[test]
fn a_link_to_a_map_stays_a_link() {
    let folder = tempdir().unwrap();
    let (real, link) = (folder.path().join("real"), folder.path().join("link"));
    slice(&Slicer::new(), &gradient(9, 9), &real).unwrap();
    std::os::unix::fs::symlink(&real, &link).unwrap();
    slice(&Slicer::new(), &gradient(20, 20), &link).unwrap();
    assert!(link.is_symlink() && Map::open(real).unwrap().pyramid().size() == [20, 20]);
}

#[test]
fn an_output_never_replaces_what_it_is_made_from_but_a_map_is_sliced_over_itself() {
    let folder = tempdir().unwrap();
    let parts = folder.path().join("parts");
    let picture = noise(16, 16, false, 1);
    for name in ["map0_0.png", "map1_0.png"] {
        picture.save_png(parts.join(name)).unwrap();
    }
    let before = files(&parts);
    let slicer = Slicer::new().layout(Layout::Cocos);
    for input in ["map{x}_{y}.png", "map1_0.png"] {
        assert_eq!(
            slicer.slice(parts.join(input), &parts).unwrap_err().kind(),
            ErrorKind::Refused
        );
    }
    let map = Map::open(&parts).unwrap();
    let joined = map.save_png(0, Region::new(0, 0, 32, 16), parts.join("map0_0.png"));
    assert_eq!(joined.unwrap_err().kind(), ErrorKind::Refused);
    assert!(files(&parts) == before);

    let whole = level(&map, 0);
    slicer.slice(&parts, &parts).unwrap();
    assert!(level(&Map::open(&parts).unwrap(), 0) == whole);
    picture.save_png(parts.join("source.png")).unwrap();
    slicer.slice(parts.join("source.png"), &parts).unwrap();
    assert!(parts.join("source.png").exists());
}

#[test]
fn a_map_without_hashes_that_is_replaced_while_it_is_read_is_an_error_even_if_it_is_put_back() {
    for name in ["m", "m.dzi"] {
        let folder = tempdir().unwrap();
        let input = folder.path().join(name);
        let slicer = Slicer::new().tile_size(16);
        slice(&slicer, &noise(40, 200, false, 1), &input).unwrap();
        let description = if input.is_dir() {
            input.join("map.json")
        } else {
            input.clone()
        };
        let text = fs::read_to_string(&description).unwrap();
        fs::write(description, text.replace("hashes", "unknown")).unwrap();
        let once = Once::new();
        let reader = slicer.clone().on_progress({
            let input = input.clone();
            move |_| {
                once.call_once(|| {
                    for seed in [2, 1] {
                        slice(&slicer, &noise(40, 200, false, seed), &input).unwrap();
                    }
                });
            }
        });
        let error = reader
            .slice(&input, folder.path().join("copy"))
            .unwrap_err();
        assert!(error.to_string().contains("replaced while"), "{error}");
        assert!(!folder.path().join("copy").exists());
    }
}

#[test]
fn a_join_during_replacements_gives_one_version_or_an_error() {
    let folder = tempdir().unwrap();
    let [path, output] = ["m", "joined.png"].map(|name| folder.path().join(name));
    let pictures = [1, 2].map(|seed| noise(64, 256, false, seed));
    let slicer = Slicer::new().tile_size(16);
    slice(&slicer, &pictures[0], &path).unwrap();
    std::thread::scope(|scope| {
        let writer = scope.spawn(|| {
            for picture in pictures.iter().cycle().take(30) {
                slice(&slicer, picture, &path).unwrap();
            }
        });
        while !writer.is_finished() {
            let joined = Map::open(&path)
                .and_then(|map| map.save_png(0, Region::new(0, 0, 64, 256), &output));
            assert!(joined.is_err() || pictures.contains(&vastmap::Image::open(&output).unwrap()));
        }
    });
}

#[test]
fn slicing_with_other_options_than_the_map_has_says_which() {
    let folder = tempdir().unwrap();
    let warnings = |slicer: Slicer| {
        let white = |_, rows: &mut [u8]| {
            rows.fill(255);
            Ok(())
        };
        let sliced = slicer.slice_rows([99, 99], white, folder.path().join("m"));
        sliced.unwrap().warnings
    };
    let first = Slicer::new()
        .gutter(2)
        .filter(Filter::Nearest)
        .format(TileFormat::Qoi);
    assert!(warnings(first.clone()).is_empty() && warnings(first).is_empty());
    let [warning] = warnings(Slicer::new().format(TileFormat::Qoi))
        .try_into()
        .unwrap();
    assert!(
        warning.ends_with("gutter 2 (now 1), filter nearest (now linear)"),
        "{warning}"
    );
}

#[test]
fn a_folder_without_hashes_gives_no_tile_of_the_slice_that_replaces_it() {
    let folder = tempdir().unwrap();
    let output = folder.path().join("m");
    let picture = noise(64, 64, false, 1);
    slice(&Slicer::new().tile_size(16).gutter(0), &picture, &output).unwrap();
    let manifest = fs::read_to_string(output.join("map.json")).unwrap();
    fs::write(
        output.join("map.json"),
        manifest.replace("hashes", "unknown"),
    )
    .unwrap();
    let [ground, fog] = [0; 2].map(|_| Map::open(&output).unwrap());
    let new = slice(&Slicer::new().tile_size(16), &picture, &output).unwrap();
    let error = ground.read_tile(vastmap::TileId::new(0, 1, 1)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Replaced);
    assert!(fog.is_replaced() && !new.is_replaced());
}

#[test]
fn an_archive_that_is_held_open_stays_whole_and_says_when_it_has_a_successor() {
    let folder = tempdir().unwrap();
    let output = folder.path().join("m.pmtiles");
    let slicer = Slicer::new().tile_size(16);
    let picture = noise(64, 64, false, 1);
    let map = slice(&slicer, &picture, &output).unwrap();
    for seed in [1, 2] {
        slice(&slicer, &noise(64, 64, false, seed), &output).unwrap();
        // Two slices may fall within one tick of the file system's clock.
        let time = SystemTime::UNIX_EPOCH + std::time::Duration::from_secs(86_400 * seed);
        fs::File::options()
            .write(true)
            .open(&output)
            .unwrap()
            .set_modified(time)
            .unwrap();
        assert!(level(&map, 0) == picture);
        assert_eq!(map.is_replaced(), seed == 2);
    }
}
