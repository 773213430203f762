use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use vastmap::{
    Blend, Canvas, Cast, Error, ErrorKind, Image, Map, Pyramid, Region, Sampler, TileData, TileId,
};

use crate::support::{FRAME, LONG, map_of, marked, marked_map, noise};

/// The bytes of a 16 px tile.
const TILE: u64 = 1024;

fn sampler_of(picture: &Image) -> Sampler {
    let mut canvas = Canvas::blank(Pyramid::new(picture.width(), picture.height(), 16).unwrap());
    canvas.draw(picture, [0, 0], Blend::Replace);
    let mut sampler = Sampler::new(&canvas.map(), 1 << 20);
    sampler.wait(Region::new(0, 0, 99, 99), LONG).unwrap();
    sampler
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

/// No tile of it can be packed. Also gives the number of its reads.
fn noisy_map() -> (Map, Arc<AtomicU32>) {
    let reads = Arc::<AtomicU32>::default();
    let count = reads.clone();
    let map = map_of(Pyramid::new(2048, 64, 16).unwrap(), move |_, _| {
        let seed = count.fetch_add(1, Relaxed);
        Ok(TileData::Pixels(noise(16, 16, true, seed.into())))
    });
    (map, reads)
}

#[test]
fn the_regions_that_were_waited_for_longest_ago_make_room() {
    let mut sampler = Sampler::new(&noisy_map().0, 3 * TILE);
    for column in [0, 1, 2, 0, 3] {
        sampler
            .wait(Region::new(16 * column, 0, 16, 16), LONG)
            .unwrap();
    }
    let are_loaded = [0, 1, 2, 3].map(|column| sampler.get(16 * column, 0).is_some());
    assert_eq!(are_loaded, [true, false, true, true]);

    let all = Region::new(0, 0, 256, 256);
    assert!(!sampler.keep(all));
    assert_eq!(
        sampler.wait(all, LONG).unwrap_err().kind(),
        ErrorKind::Limit
    );
}

#[test]
fn of_too_many_regions_the_first_are_answered_and_loading_stops_with_a_failure() {
    let (map, reads) = noisy_map();
    let mut sampler = Sampler::new(&map, 20 * TILE);
    let frame = |sampler: &mut Sampler| {
        std::thread::sleep(FRAME / 4);
        [0, 1, 2, 3].map(|actor| sampler.keep(Region::new(100 * actor / 16 * 16, 0, 48, 48)))
    };
    assert!(
        (0..10_000).any(|_| frame(&mut sampler)[..2] == [true; 2] && sampler.failure().is_some())
    );
    let before = reads.load(Relaxed);
    assert!((0..100).all(|_| frame(&mut sampler) == [true, true, false, false]));
    assert_eq!(reads.load(Relaxed), before);
    assert!(
        sampler
            .failure()
            .unwrap()
            .to_string()
            .contains("budget of 20")
    );
}

#[test]
fn an_invalidated_region_has_its_old_value_until_the_new_one_is_there() {
    let (map, _) = noisy_map();
    let mut sampler = Sampler::new(&map, 4 * TILE);
    let region = Region::new(10, 10, 10, 10);
    sampler.wait(region, LONG).unwrap();
    let old = sampler.region(region).unwrap();
    map.invalidate(region);
    assert!(!sampler.keep(region) && sampler.region(region).unwrap() == old);
    sampler.wait(region, LONG).unwrap();
    assert!(sampler.region(region).unwrap() != old);
}

#[test]
fn a_canvas_is_felt_at_once_and_as_its_tiles_show_it() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut lower = Canvas::over(&marked_map(1500, 1500, 64));
    lower.draw(&noise(1500, 1500, true, 1), [0, 0], Blend::Over);
    let mut canvas = Canvas::over(&lower.map());
    let mut sampler = Sampler::new(&canvas.map(), 16 << 20);
    let all = Region::new(0, 0, 1500, 1500);
    sampler.wait(all, LONG).unwrap();
    // So many blocks that the first ones are packed again.
    for seed in 0..200 {
        let corner = [random.i64(-50..1500), random.i64(-50..1500)];
        let blend = [Blend::Over, Blend::Erase, Blend::Replace][seed % 3];
        canvas.draw(&noise(90, 90, true, seed as u64), corner, blend);
    }
    let tiles = canvas.map().read_region(0, all).unwrap();
    assert!(sampler.region(all).unwrap() == tiles);
    for _ in 0..2000 {
        let (x, y) = (random.u32(..1500), random.u32(..1500));
        assert_eq!(sampler.get(x, y), Some(tiles.pixel(x, y)));
    }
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
    let sampler = sampler_of(&picture);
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
    let sampler = sampler_of(&Image::from_fn(40, 40, |x, y| [u8::from(x + y == 19); 4]));
    let is_wall = |pixel: [u8; 4]| pixel[0] == 1;
    assert!(matches!(
        sampler.cast([0.0; 2], [30.0; 2], is_wall),
        Cast::Hit { .. }
    ));
    for odd in [f64::NAN, f64::INFINITY] {
        assert_eq!(sampler.cast([1.0; 2], [odd, 30.0], is_wall), Cast::Clear);
    }
    let mut partial = Sampler::new(&marked_map(40, 40, 16), 1 << 20);
    partial.wait(Region::new(0, 0, 16, 16), LONG).unwrap();
    assert_eq!(
        partial.cast([0.5; 2], [39.0, 0.5], |_| false),
        Cast::Unloaded([16, 0])
    );
}
