//! Saves across versions of their map, against a table of pixels in the editor's coordinates.

use std::collections::HashMap;
use std::path::Path;

use fastrand::Rng;
use tempfile::tempdir;
use vastmap::{Blend, Canvas, Image, Map, Pyramid, Slicer};

use super::{BLACK, RED, pixel, square};
use crate::support::{level, noise, slice};

fn version(path: &Path, picture: &Image, origin: [i64; 2]) -> Map {
    slice(&Slicer::new().tile_size(64).threads(1), picture, path).unwrap();
    let manifest = path.join("map.json");
    let mut json: serde_json::Value =
        serde_json::from_slice(&std::fs::read(&manifest).unwrap()).unwrap();
    json["origin"] = origin.into();
    std::fs::write(manifest, json.to_string()).unwrap();
    Map::open(path).unwrap()
}

fn play(seed: u64) {
    let mut random = Rng::with_seed(seed);
    let folder = tempdir().unwrap();
    let is_fog = seed.is_multiple_of(2);
    let mut drawn: HashMap<[i64; 2], [u8; 4]> = HashMap::new();
    let mut last: Option<(Vec<u8>, [u32; 2], [i64; 2])> = None;
    for patch in 0..6 {
        let size = [random.u32(1..400), random.u32(1..300)];
        let grain = [1, 64, 1000][random.usize(..3)];
        let origin = [0; 2].map(|_| random.i64(-130..130) / grain * grain);
        let picture = noise(size[0], size[1], false, patch);
        let map = version(&folder.path().join(patch.to_string()), &picture, origin);
        let mut canvas = if is_fog {
            Canvas::filled(map.pyramid(), BLACK)
        } else {
            Canvas::over(&map)
        };
        let is_on_map = |place: [i64; 2]| {
            (0..2).all(|axis| (0..i64::from(size[axis])).contains(&(place[axis] + origin[axis])))
        };

        if let Some((save, saved_size, saved_origin)) = &last {
            canvas.restore_bytes(save).unwrap();
            let restored = canvas.restored().unwrap();
            assert_eq!(restored.saved_size, *saved_size);
            assert_eq!(
                restored.shift,
                [0, 1].map(|axis| origin[axis] - saved_origin[axis])
            );
            assert_eq!(restored.has_other_base, !is_fog);
            assert_eq!(
                restored.has_overhang,
                !drawn.keys().copied().all(is_on_map),
                "seed {seed}"
            );
        }
        for _ in 0..random.u8(..4) {
            let side = random.u32(1..260);
            let stamp = if random.bool() {
                square(side, RED)
            } else {
                noise(side, side / 3 + 1, true, seed)
            };
            let corner = size.map(|side| random.i64(-100..i64::from(side)));
            canvas.draw(&stamp, corner, Blend::Replace);
            for (x, y) in (0..stamp.height()).flat_map(|y| (0..side).map(move |x| (x, y))) {
                let place = [
                    corner[0] + i64::from(x) - origin[0],
                    corner[1] + i64::from(y) - origin[1],
                ];
                if is_on_map(place) {
                    drawn.insert(place, stamp.pixel(x, y));
                }
            }
        }
        let expected = Image::from_fn(size[0], size[1], |x, y| {
            let paint = drawn.get(&[i64::from(x) - origin[0], i64::from(y) - origin[1]]);
            paint
                .copied()
                .unwrap_or(if is_fog { BLACK } else { picture.pixel(x, y) })
        });
        assert!(
            level(&canvas.map(), 0) == expected,
            "seed {seed}, patch {patch}"
        );
        last = Some((canvas.snapshot().to_bytes(), size, origin));
    }
}

#[test]
fn what_was_drawn_keeps_its_place_as_the_map_grows_shrinks_and_moves() {
    (0..16).for_each(play);
}

#[test]
fn fog_takes_a_patchs_new_colour_and_stays_lifted() {
    let pyramid = Pyramid::new(200, 200, 64).unwrap();
    let mut old = Canvas::filled(pyramid, BLACK);
    old.draw(&square(1, BLACK), [0, 0], Blend::Erase);
    old.draw(&square(1, [0, 0, 0, 204]), [1, 0], Blend::Erase);
    old.draw(&square(1, RED), [2, 0], Blend::Over);
    let mut new = Canvas::filled(pyramid, [10, 20, 60, 200]);
    new.restore_bytes(&old.snapshot().to_bytes()).unwrap();
    let row = [0, 1, 2, 3, 199].map(|x| pixel(&new, x, 0));
    assert_eq!(
        row,
        [
            [10, 20, 60, 0],
            [10, 20, 60, 40],
            RED,
            [10, 20, 60, 200],
            [10, 20, 60, 200]
        ]
    );
    assert!(new.restored().unwrap().has_other_base);
}

#[test]
fn clearing_takes_back_what_lies_off_the_map_too() {
    let fog = |side| Canvas::filled(Pyramid::new(side, side, 64).unwrap(), BLACK);
    let mut large = fog(300);
    large.draw(&square(9, RED), [280, 280], Blend::Over);
    let mut small = fog(100);
    small.copy_changes(&large);
    small.clear();
    assert!(small.snapshot().to_bytes() == fog(100).snapshot().to_bytes());
}
