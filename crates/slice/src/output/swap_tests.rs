use std::fs::{self, File};
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::Path;

use vastmap_core::io::{Staging, UNSWEPT, work_folder};
use vastmap_map::Map;

use super::rescue;
use crate::Slicer;

/// Each output, its folder of tiles, and a tile in that.
const OUTPUTS: [(&str, &str, &str); 2] = [
    ("world", "world", "0/0_0.png"),
    ("world.dzi", "world_files", "8/0_0.png"),
];

fn slice(side: u32, path: &Path) {
    Slicer::new()
        .slice_rows([side; 2], |_, _| Ok(()), path)
        .unwrap();
}

/// A map of 600 px, with one of 200 px ready to replace it.
fn staged(target: &Path) -> Staging {
    slice(600, target);
    let staging = Staging::begin(target, rescue).unwrap();
    slice(200, &staging.fresh().join(target.file_name().unwrap()));
    File::create(staging.work.join(UNSWEPT)).unwrap();
    staging
}

fn assert_is_whole(target: &Path, side: u32) {
    let map = Map::open(target).unwrap();
    assert_eq!(map.pyramid().size(), [side; 2]);
    assert!(map.verify().unwrap().faults.is_empty());
    assert!(!work_folder(target).exists());
}

/// A rename as Microsoft documents it, while a game reads `open`.
fn on_windows(open: &Path, from: &Path, to: &Path) -> io::Result<()> {
    if from.is_dir() && open.starts_with(from) {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    fs::rename(from, to)
}

#[test]
fn a_folder_is_replaced_while_a_file_in_it_is_open() {
    for (name, tiles, tile) in OUTPUTS {
        let folder = tempfile::tempdir().unwrap();
        let [target, tiles] = [name, tiles].map(|name| folder.path().join(name));
        let staging = staged(&target);
        fs::write(tiles.join("note.txt"), "late").unwrap();
        staging
            .swap_in_steps(&mut |from, to| on_windows(&tiles.join(tile), from, to))
            .unwrap();
        staging.sweep().unwrap();
        drop(staging);
        assert_is_whole(&target, 200);
        assert_eq!(fs::read(tiles.join("note.txt")).unwrap(), b"late");
        assert!(!tiles.join("0/2_2.png").exists() && !tiles.join("10").exists());
    }
}

#[test]
fn a_swap_is_taken_back_when_an_old_or_a_new_file_will_not_move() {
    for (name, tiles, tile) in OUTPUTS {
        for is_old in [true, false] {
            let folder = tempfile::tempdir().unwrap();
            let target = folder.path().join(name);
            let staging = staged(&target);
            let note = folder.path().join(tiles).join("note.txt");
            fs::write(&note, "late").unwrap();
            let home = if is_old {
                folder.path().to_owned()
            } else {
                staging.fresh()
            };
            let stuck = home.join(tiles).join(tile);
            let outcome = staging.swap_in_steps(&mut |from, to| {
                if stuck.starts_with(from) {
                    return Err(io::ErrorKind::PermissionDenied.into());
                }
                fs::rename(from, to)
            });
            staging.sweep().unwrap();
            drop(staging);
            assert!(outcome.unwrap_err().to_string().contains("as it was"));
            assert_is_whole(&target, 600);
            assert_eq!(fs::read(note).unwrap(), b"late");
        }
    }
}

#[test]
fn a_swap_that_is_cut_off_is_named_and_then_finished_with_the_files_put_there_since() {
    for ((name, tiles, tile), is_open) in OUTPUTS
        .into_iter()
        .flat_map(|output| [(output, false), (output, true)])
    {
        for last in 0.. {
            let folder = tempfile::tempdir().unwrap();
            let [target, tiles] = [name, tiles].map(|name| folder.path().join(name));
            let staging = staged(&target);
            let mut calls = 0..;
            let mut dying = |from: &Path, to: &Path| match calls.next() {
                Some(call) if call == last => resume_unwind(Box::new(())),
                _ if is_open => on_windows(&tiles.join(tile), from, to),
                _ => fs::rename(from, to),
            };
            if catch_unwind(AssertUnwindSafe(|| staging.swap_in_steps(&mut dying))).is_ok() {
                assert!(last >= 2);
                break;
            }
            drop(staging);
            assert!(
                Map::open(&target)
                    .unwrap_err()
                    .to_string()
                    .contains("interrupted")
            );

            let art = tiles.join("art");
            fs::create_dir_all(&art).unwrap();
            fs::write(art.join("note.txt"), "since").unwrap();
            drop(Staging::begin(&target, rescue).unwrap());
            assert_is_whole(&target, 200);
            assert_eq!(fs::read(art.join("note.txt")).unwrap(), b"since");
            assert!(!tiles.join("0/2_2.png").exists());
        }
    }
}
