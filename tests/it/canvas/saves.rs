use tempfile::tempdir;
use vastmap::{Blend, Canvas, ErrorKind, Map, Pyramid, Slicer};

use super::{BLACK, RED, pixel, square};
use crate::support::{files, level, noise, slice};

fn fog(side: u32, tile_size: u32) -> Canvas {
    Canvas::filled(Pyramid::new(side, side, tile_size).unwrap(), BLACK)
}

fn painted(mut canvas: Canvas) -> Canvas {
    canvas.draw(&noise(70, 40, true, 5), [20, 30], Blend::Over);
    canvas
}

#[test]
fn a_snapshot_saves_its_own_moment_on_another_thread() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("slot1/fog");
    let mut canvas = painted(fog(100, 32));
    let expected = level(&canvas.map(), 0);
    let snapshot = canvas.snapshot();
    canvas.draw(&square(100, RED), [0, 0], Blend::Over);
    canvas.save(&path).unwrap();
    std::thread::scope(|scope| scope.spawn(|| snapshot.save(&path)).join())
        .unwrap()
        .unwrap();

    // The size of a tile is no part of a save.
    let mut restarted = fog(100, 64);
    restarted.restore(&path).unwrap();
    assert!(level(&restarted.map(), 0) == expected);
    assert_eq!(
        files(folder.path()).into_keys().collect::<Vec<_>>(),
        ["slot1/fog"]
    );
}

#[test]
fn a_save_refuses_a_base_that_it_was_not_made_for() {
    let folder = tempdir().unwrap();
    let map = |seed: u64| -> Map {
        let path = folder.path().join(format!("{seed}.pmtiles"));
        slice(
            &Slicer::new().tile_size(32),
            &noise(100, 100, false, seed),
            &path,
        )
        .unwrap()
    };
    let save = painted(Canvas::over(&map(1))).snapshot().to_bytes();
    Canvas::over(&map(1)).restore_bytes(&save).unwrap();
    for (mut other, cause) in [
        (Canvas::over(&map(2)), "another base map"),
        (fog(100, 32), "another base map or fill"),
        (fog(101, 32), "100×100 px, not 101×101"),
    ] {
        let before = level(&other.map(), 0);
        let error = other.restore_bytes(&save).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Refused && error.to_string().contains(cause),
            "{error}"
        );
        assert!(level(&other.map(), 0) == before);
    }

    let named = painted(Canvas::over(&map(1)).named("cave"))
        .snapshot()
        .to_bytes();
    Canvas::over(&map(2))
        .named("cave")
        .restore_bytes(&named)
        .unwrap();
    assert!(
        Canvas::over(&map(1))
            .named("town")
            .restore_bytes(&named)
            .is_err()
    );
}

#[test]
fn a_damaged_save_is_named_and_changes_nothing() {
    let save = painted(fog(100, 32)).snapshot().to_bytes();
    let mut canvas = fog(100, 32);
    canvas.draw(&square(1, RED), [0, 0], Blend::Over);
    for at in (0..save.len()).step_by(7) {
        let mut flipped = save.clone();
        flipped[at] ^= 4;
        assert!(
            canvas.restore_bytes(&flipped).is_err() && canvas.restore_bytes(&save[..at]).is_err()
        );
    }

    let folder = tempdir().unwrap();
    let path = folder.path().join("fog");
    let newer = [&save[..8], &[2], &save[9..]].concat();
    assert_eq!(
        canvas.restore(&path).unwrap_err().kind(),
        ErrorKind::NotFound
    );
    for (bytes, cause) in [
        (&save[..99], "cut short"),
        (b"{}", "not a canvas's save"),
        (&newer, "version 2"),
    ] {
        std::fs::write(&path, bytes).unwrap();
        let message = canvas.restore(&path).unwrap_err().to_string();
        assert!(
            message.contains(cause) && message.contains(path.to_str().unwrap()),
            "{message}"
        );
    }
    assert_eq!(pixel(&canvas, 0, 0), RED);
}

#[test]
fn changes_are_copied_onto_another_ground() {
    let ground = |color| Canvas::filled(Pyramid::new(100, 100, 32).unwrap(), color).map();
    let old = painted(Canvas::over(&ground(BLACK)));
    level(&old.map(), 2);
    let mut new = Canvas::over(&ground(RED));
    new.copy_changes(&old).unwrap();
    let expected = painted(Canvas::over(&ground(RED)));
    assert!((0..3).all(|at| level(&new.map(), at) == level(&expected.map(), at)));
    assert!(fog(99, 32).copy_changes(&old).is_err());
}
