use fastrand::Rng;
use vastmap_solid::sweep::{Body, is_clear, slide};

use crate::{Ground, distance};

fn body(random: &mut Rng) -> Body {
    match random.u8(..3) {
        0 => Body::circle(0.0),
        1 => Body::circle(random.f64() * 9.0),
        _ => Body {
            half_size: [random.f64() * 8.0, random.f64() * 8.0],
            radius: 0.0,
        },
    }
}

#[test]
fn a_body_never_ends_in_a_wall_and_is_stopped_by_nothing_else() {
    for seed in 0..12 {
        let mut random = Rng::with_seed(seed);
        let ground = Ground::random([400, 300], &mut random);
        let pixels = ground.pixels();
        for _ in 0..20 {
            let (body, mut point) = (body(&mut random), ground.point(&mut random));
            let room =
                |point| pixels.clearance(point, body.half_size, body.radius + 1.0) - body.radius;
            for _ in (0..30).take_while({
                let fits = room(point) > 0.02;
                move |_| fits
            }) {
                let speed = [3.0, 30.0, 900.0][random.usize(..3)];
                let way = [0, 1].map(|_| (random.f64() - 0.5) * speed);
                let slid = ground.with_mask(|mask| slide(mask, body, point, way));
                assert!(room(slid.point) > 0.0, "{seed}: {point:?} by {way:?}");
                assert!(distance(point, slid.point) <= distance(way, [0.0; 2]) + 1e-3);
                assert!(
                    slid.normal.is_some()
                        || distance(slid.point, [point[0] + way[0], point[1] + way[1]]) < 1e-9
                );
                point = slid.point;
            }
        }
    }
}

#[test]
fn nothing_leaves_a_thin_ring_at_any_speed() {
    // Its pixels meet only at their corners.
    let ground = Ground::from_fn([400, 400], |x, y| x.abs_diff(250) + y.abs_diff(250) == 80);
    let mut random = Rng::with_seed(3);
    for _ in 0..40 {
        let (body, mut point) = (body(&mut random), [250.0; 2]);
        for _ in 0..50 {
            let speed = 10f64.powi(random.i32(0..7));
            let way = [0, 1].map(|_| f64::from(random.i8(-2..=2)) * speed);
            point = ground.with_mask(|mask| slide(mask, body, point, way)).point;
            assert!(
                (point[0] - 250.5).abs() + (point[1] - 250.5).abs() < 80.0,
                "{point:?}"
            );
        }
    }
}

#[test]
fn a_body_slides_along_a_wall_and_a_circle_up_a_slope() {
    let wall = Ground::from_fn([600, 600], |x, _| x >= 300);
    for body in [
        Body::circle(0.0),
        Body::circle(6.0),
        Body {
            half_size: [6.0, 9.0],
            radius: 0.0,
        },
    ] {
        let slid = wall.with_mask(|mask| slide(mask, body, [280.0, 100.0], [300.0, 400.0]));
        let touching = [300.0 - body.radius - body.half_size[0], 500.0];
        assert!(
            distance(slid.point, touching) < 0.05 && slid.normal == Some([-1.0, 0.0]),
            "{:?}",
            slid.point
        );
    }
    let slope = Ground::from_fn([600, 600], |x, y| y + x / 2 > 500);
    let mut point = [100.0, 430.0];
    for _ in 0..100 {
        point = slope
            .with_mask(|mask| slide(mask, Body::circle(8.0), point, [3.0, 0.0]))
            .point;
    }
    assert!(point[0] > 300.0, "{point:?}");
}

#[test]
fn a_line_is_clear_as_brute_force_says() {
    let mut random = Rng::with_seed(4);
    let ground = Ground::random([300, 300], &mut random);
    let pixels = ground.pixels();
    for _ in 0..600 {
        let (from, radius) = (ground.point(&mut random), 0.2 + random.f64() * 4.0);
        let to = from.map(|at| at + (random.f64() - 0.5) * 90.0);
        let room = pixels.clearance_between(from, to, 0.1, radius + 1.0) - radius;
        assert!(
            room.abs() < 0.06
                || ground.with_mask(|mask| is_clear(mask, radius, from, to)) == (room > 0.0)
        );
    }
}
