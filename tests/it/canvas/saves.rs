use tempfile::tempdir;
use vastmap::{Blend, Canvas, ErrorKind, Pyramid};

use super::{BLACK, RED, pixel, square};
use crate::support::{files, level, noise};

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
fn of_two_saves_to_one_path_the_later_snapshot_stays() {
    let folder = tempdir().unwrap();
    let mut canvas = painted(fog(100, 32));
    let earlier = canvas.snapshot();
    canvas.clear();
    let later = canvas.snapshot();
    let path = folder.path().join("fog");
    later.save(&path).unwrap();
    earlier.save(folder.path().join("slot/../fog")).unwrap();
    assert!(std::fs::read(&path).unwrap() == later.to_bytes());

    std::fs::remove_file(&path).unwrap();
    earlier.save(&path).unwrap();
    assert!(std::fs::read(&path).unwrap() == earlier.to_bytes());
}

#[test]
fn only_a_named_canvas_refuses_a_save_with_another_name() {
    let canvas = |name: Option<&str>| name.into_iter().fold(fog(100, 32), Canvas::named);
    let expected = level(&painted(canvas(None)).map(), 0);
    for saved in [None, Some("cave")] {
        let save = painted(canvas(saved)).snapshot().to_bytes();
        for own in [None, Some("cave"), Some("town")] {
            let mut restored = canvas(own);
            let outcome = restored.restore_bytes(&save).map_err(|error| error.kind());
            let is_other = (saved, own) == (Some("cave"), Some("town"));
            assert_eq!(
                outcome,
                if is_other {
                    Err(ErrorKind::Refused)
                } else {
                    Ok(())
                }
            );
            assert_eq!(restored.restored().is_none(), is_other);
            assert_eq!(level(&restored.map(), 0) == expected, !is_other);
        }
    }
}

#[test]
fn an_oversized_save_is_refused_from_its_length() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("fog");
    std::fs::File::create(&path)
        .unwrap()
        .set_len((1 << 30) + 1)
        .unwrap();
    let error = fog(100, 32).restore(&path).unwrap_err();
    assert!(
        error.kind() == ErrorKind::Limit && error.to_string().contains("over 1"),
        "{error}"
    );
}

#[test]
fn what_is_erased_is_freed() {
    for color in [[0; 4], [255, 255, 255, 0]] {
        let mut decals = Canvas::filled(Pyramid::new(1000, 1000, 32).unwrap(), color);
        let empty = decals.snapshot().to_bytes();
        for corner in (0..20).map(|index| [index * 51, index * 37]) {
            decals.draw(&noise(40, 40, true, 1), corner, Blend::Over);
            decals.draw(&square(40, BLACK), corner, Blend::Erase);
        }
        assert!(decals.bytes() == 0 && decals.snapshot().to_bytes() == empty);
    }
}

#[test]
fn faint_strokes_add_up_to_their_end() {
    for alpha in [1, 4, 8, 32] {
        let stamp = square(1, [250, 100, 3, alpha]);
        let ground = Canvas::filled(Pyramid::new(1, 1, 32).unwrap(), [0, 200, 90, 255]).map();
        for (blend, end) in [(Blend::Erase, 0), (Blend::Over, 255)] {
            for mut canvas in [
                fog(1, 32),
                Canvas::blank(ground.pyramid()),
                Canvas::over(&ground),
            ] {
                (0..255).for_each(|_| canvas.draw(&stamp, [0, 0], blend));
                let [red, green, blue, left] = pixel(&canvas, 0, 0);
                assert!(
                    left == end && (end == 0 || [red, green, blue] == [250, 100, 3]),
                    "{blend:?} {alpha}"
                );
            }
        }
    }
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
    let newer = [&save[..8], &[99], &save[9..]].concat();
    assert_eq!(
        canvas.restore(&path).unwrap_err().kind(),
        ErrorKind::NotFound
    );
    for (bytes, cause) in [
        (&save[..99], "cut short"),
        (b"{}", "not a canvas's save"),
        (&newer, "version 99"),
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
    new.copy_changes(&old);
    let expected = painted(Canvas::over(&ground(RED)));
    assert!((0..3).all(|at| level(&new.map(), at) == level(&expected.map(), at)));
}
