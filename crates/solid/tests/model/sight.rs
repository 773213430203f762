use fastrand::Rng;
use vastmap_solid::sight::{sees, view};

use crate::{Ground, contains, distance};

#[test]
fn sight_and_its_polygon_agree_with_brute_force() {
    let mut seen = 0;
    for seed in 0..30 {
        let mut random = Rng::with_seed(seed);
        let ground = Ground::random([400, 300], &mut random);
        let (pixels, range) = (ground.pixels(), 20.0 + random.f64() * 100.0);
        let eye = ground
            .point(&mut random)
            .map(|at| if seed % 3 == 0 { at.floor() + 0.5 } else { at });
        let polygon = ground.with_mask(|mask| view(mask, eye, range));
        let center = eye.map(f64::round);
        for _ in 0..150 {
            let texel = [random.u32(..242), random.u32(..242)];
            let point = [0, 1].map(|axis| center[axis] - 120.5 + f64::from(texel[axis]));
            let room = pixels.clearance_between(eye, point, 0.04, 0.1);
            if (-1e-9..0.03).contains(&room) || (distance(eye, point) - range).abs() < 1.5 {
                continue;
            }
            assert_eq!(
                ground.with_mask(|mask| sees(mask, eye, point)),
                room > 0.0,
                "{seed}: {point:?}"
            );
            let is_seen = room > 0.0 && distance(eye, point) < range;
            assert_eq!(
                contains(&polygon, point),
                is_seen,
                "{seed}: {eye:?} to {point:?}"
            );
            seen += u32::from(is_seen);
        }
    }
    assert!(seen > 100, "{seen}");
}

#[test]
fn no_sight_passes_between_two_pixels_that_meet_at_a_corner() {
    let ground = Ground::from_fn([100, 100], |x, y| x.abs_diff(50) + y.abs_diff(50) == 21);
    ground.with_mask(|mask| {
        for corner in [[10.5, 10.5], [90.5, 10.5], [10.5, 90.5], [90.5, 90.5]] {
            assert!(!sees(mask, [50.5; 2], corner) && !sees(mask, corner, [50.5; 2]));
        }
        assert!(
            view(mask, [50.5; 2], 40.0)
                .iter()
                .all(|point| distance(*point, [50.5; 2]) < 23.0)
        );
    });
}
