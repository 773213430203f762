use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use vastmap::{Blend, Canvas, Cast, Error, ErrorKind, Image, Pyramid, Region, Sampler, TileId};

use crate::support::{LONG, map_of, marked, marked_map, noise};

/// The bytes of a 16 px tile.
const TILE: u64 = 1024;

fn sampler_of(picture: &Image) -> (Canvas, Sampler) {
    let mut canvas = Canvas::blank(Pyramid::new(picture.width(), picture.height(), 16).unwrap());
    canvas.draw(picture, [0, 0], Blend::Replace);
    let mut sampler = Sampler::new(&canvas.map(), 1 << 20);
    sampler.wait(Region::new(0, 0, 99, 99), LONG).unwrap();
    (canvas, sampler)
}

#[test]
#[cfg(feature = "slice")]
fn every_layout_gives_the_pixels_of_the_source() {
    use vastmap::{Layout, Slicer};

    let folder = tempfile::tempdir().unwrap();
    let mut picture = noise(75, 53, true, 3);
    // A mask may keep its values under no alpha at all.
    for pixel in &mut picture.pixels_mut().as_chunks_mut::<4>().0[..75 * 20] {
        pixel[3] = 0;
    }
    let slicer = Slicer::new().tile_size(16).data(true);
    for (name, slicer) in [
        ("grid", slicer.clone().gutter(2)),
        ("cocos", slicer.clone().layout(Layout::Cocos)),
        ("deep.dzi", slicer.clone()),
        ("one.pmtiles", slicer.clone()),
    ] {
        let map = crate::support::slice(&slicer, &picture, &folder.path().join(name)).unwrap();
        let mut sampler = Sampler::new(&map, 1 << 20);
        assert_eq!(sampler.get(0, 0), None);
        sampler.wait(Region::new(0, 0, 75, 53), LONG).unwrap();
        assert!(
            Image::from_fn(75, 53, |x, y| sampler.get(x, y).unwrap()) == picture,
            "{name}"
        );
        assert_eq!([sampler.get(75, 0), sampler.get(0, u32::MAX)], [None; 2]);
    }
}

#[test]
fn the_regions_that_were_kept_longest_ago_make_room() {
    let mut sampler = Sampler::new(&marked_map(256, 256, 16), 4 * TILE);
    for column in [0, 1, 2, 0, 3] {
        sampler
            .wait(Region::new(16 * column, 0, 16, 16), LONG)
            .unwrap();
    }
    let reds = [0, 1, 2, 3].map(|column| sampler.get(16 * column, 0).map(|pixel| pixel[0]));
    assert_eq!(reds, [Some(0), None, Some(2), Some(3)]);

    let all = Region::new(0, 0, 256, 256);
    assert!(!sampler.keep(all));
    assert_eq!(
        sampler.wait(all, LONG).unwrap_err().kind(),
        ErrorKind::Limit
    );
}

#[test]
fn a_change_is_followed_and_the_old_value_stands_meanwhile() {
    let (mut canvas, mut sampler) = sampler_of(&Image::from_fn(40, 40, |_, _| [1, 2, 3, 4]));
    canvas.draw(
        &Image::from_fn(2, 2, |_, _| [9; 4]),
        [15, 15],
        Blend::Replace,
    );
    let region = Region::new(10, 10, 10, 10);
    assert!(!sampler.keep(region));
    assert_eq!(sampler.get(16, 16), Some([1, 2, 3, 4]));
    sampler.wait(region, LONG).unwrap();
    assert_eq!(
        [sampler.get(15, 15), sampler.get(16, 16)],
        [Some([9; 4]); 2]
    );
}

#[test]
fn a_passing_failure_is_retried_and_a_lasting_one_is_told() {
    let tries = Arc::new(AtomicU32::new(0));
    let map = map_of(
        Pyramid::new(64, 16, 16).unwrap(),
        move |tile, _| match tile {
            _ if tile == TileId::new(0, 0, 0) && tries.fetch_add(1, Relaxed) == 0 => {
                Err(Error::new(ErrorKind::Unavailable, "busy"))
            }
            _ if tile == TileId::new(0, 1, 0) => Err(Error::new(ErrorKind::NotFound, "gone")),
            _ => Ok(marked(tile, 16)),
        },
    );
    let mut sampler = Sampler::new(&map, 1 << 20);
    sampler.wait(Region::new(0, 0, 1, 1), LONG).unwrap();
    assert!(sampler.failure().is_none());
    let error = sampler.wait(Region::new(16, 0, 1, 1), LONG).unwrap_err();
    assert!(error.to_string().contains("gone") && sampler.failure().is_some());
    assert_eq!(sampler.get(16, 0), None);

    let mut slow = Sampler::new(&map.delayed(|_| LONG), 1 << 20);
    let error = slow
        .wait(Region::new(0, 0, 1, 1), Duration::from_millis(5))
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unavailable);
}

/// How far along a line it enters a pixel's square.
fn entry(from: [f64; 2], to: [f64; 2], pixel: [u32; 2]) -> Option<f64> {
    let mut enters = 0.0f64;
    let mut leaves = 1.0f64;
    for axis in 0..2 {
        let share = |edge: u32| (f64::from(edge) - from[axis]) / (to[axis] - from[axis]);
        enters = enters.max(share(pixel[axis]).min(share(pixel[axis] + 1)));
        leaves = leaves.min(share(pixel[axis]).max(share(pixel[axis] + 1)));
    }
    (enters < leaves).then_some(enters)
}

#[test]
fn a_ray_hits_the_nearest_of_all_the_walls_on_its_line() {
    let mut random = fastrand::Rng::with_seed(7);
    let walls: Vec<[u32; 2]> = (0..90)
        .map(|_| [random.u32(..50), random.u32(..40)])
        .collect();
    let picture = Image::from_fn(50, 40, |x, y| [u8::from(walls.contains(&[x, y])); 4]);
    let (_, sampler) = sampler_of(&picture);
    for _ in 0..3000 {
        let [from, to] = [(); 2].map(|()| [(); 2].map(|()| random.f64() * 90.0 - 20.0));
        let entries = walls
            .iter()
            .filter_map(|wall| Some((entry(from, to, *wall)?, *wall)));
        let nearest = entries.min_by(|a, b| a.0.total_cmp(&b.0));
        match (sampler.cast(from, to, |pixel| pixel[0] == 1), nearest) {
            (Cast::Hit { pixel, point, .. }, Some((share, wall))) => {
                assert_eq!(pixel, wall);
                assert!((point[0] - from[0] - share * (to[0] - from[0])).abs() < 1e-9);
            }
            (Cast::Clear, None) => {}
            unequal => panic!("{from:?} to {to:?}: {unequal:?}"),
        }
    }
}

#[test]
fn a_ray_stops_at_a_diagonal_wall_and_at_what_is_not_loaded() {
    let (canvas, sampler) = sampler_of(&Image::from_fn(40, 40, |x, y| [u8::from(x + y == 19); 4]));
    let is_wall = |pixel: [u8; 4]| pixel[0] == 1;
    assert!(matches!(
        sampler.cast([0.0; 2], [30.0; 2], is_wall),
        Cast::Hit { .. }
    ));
    for odd in [f64::NAN, f64::INFINITY] {
        assert_eq!(sampler.cast([1.0; 2], [odd, 30.0], is_wall), Cast::Clear);
    }
    let mut partial = Sampler::new(&canvas.map(), 1 << 20);
    partial.wait(Region::new(0, 0, 16, 16), LONG).unwrap();
    assert_eq!(
        partial.cast([0.5; 2], [39.0, 0.5], is_wall),
        Cast::Unloaded([16, 0])
    );
}
