use fastrand::Rng;
use vastmap_core::base::image::Region;
use vastmap_solid::Point;
use vastmap_solid::outline::Trace;

use crate::{Ground, contains, distance, sides};

fn turn(a: Point, b: Point, c: Point) -> f64 {
    (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
}

fn touch((a, b): (Point, Point), (c, d): (Point, Point)) -> bool {
    let boxes_meet = (0..2).all(|axis| {
        a[axis].min(b[axis]) <= c[axis].max(d[axis]) && c[axis].min(d[axis]) <= a[axis].max(b[axis])
    });
    boxes_meet && turn(a, b, c) * turn(a, b, d) <= 0.0 && turn(c, d, a) * turn(c, d, b) <= 0.0
}

fn area(ring: &[Point]) -> f64 {
    sides(ring).map(|(a, b)| turn([0.0; 2], a, b) / 2.0).sum()
}

fn gap(point: Point, a: Point, b: Point) -> f64 {
    let share = ((point[0] - a[0]) * (b[0] - a[0]) + (point[1] - a[1]) * (b[1] - a[1]))
        / distance(a, b).powi(2);
    distance(
        point,
        [0, 1].map(|axis| a[axis] + (b[axis] - a[axis]) * share.clamp(0.0, 1.0)),
    )
}

fn grounds() -> impl Iterator<Item = Ground> {
    (0..24).map(|seed| {
        let mut random = Rng::with_seed(seed);
        match seed % 4 {
            0 => Ground::from_fn([300, 300], |_, _| random.u8(..10) < 2 + seed as u8 / 4),
            _ => Ground::random([300, 300], &mut random),
        }
    })
}

#[test]
fn polygons_are_valid_and_lie_within_a_pixel_of_the_mask() {
    for (seed, ground) in grounds().enumerate() {
        let region = if seed % 4 == 0 {
            Region::new(236, 240, 40, 36)
        } else {
            Region::new(190, 200, 110, 90)
        };
        let (pixels, polygons) = (
            ground.pixels(),
            ground.with_mask(|mask| Trace::new(mask, region).polygons()),
        );
        for (x, y) in (region.y..region.bottom())
            .flat_map(|y| (region.x..region.right()).map(move |x| (x, y)))
        {
            let center = [x, y].map(|at| f64::from(at) + 0.5);
            let holding = polygons.iter().filter(|one| {
                contains(&one.outer, center) && !one.holes.iter().any(|hole| contains(hole, center))
            });
            let (x, y) = (i64::from(x), i64::from(y));
            let (count, is_solid) = (holding.count(), pixels.is_solid(x, y));
            let is_at_edge = (-1..=1).any(|down| {
                (-1..=1).any(|across| pixels.is_solid(x + across, y + down) != is_solid)
            });
            assert!(
                count == usize::from(is_solid) || (count < 2 && is_at_edge),
                "{seed}: {x}, {y}"
            );
            // The middle of each upright edge of the mask has a side near it.
            if x > region.x.into() && pixels.is_solid(x - 1, y) != is_solid {
                let mut all = polygons
                    .iter()
                    .flat_map(|one| one.holes.iter().chain([&one.outer]))
                    .flat_map(|ring| sides(ring));
                assert!(
                    all.any(|(a, b)| gap([x as f64, center[1]], a, b) <= 1.0),
                    "{seed}: {x}, {y}"
                );
            }
        }
        assert!(
            polygons
                .iter()
                .all(|one| area(&one.outer) > 0.0 && one.holes.iter().all(|hole| area(hole) < 0.0))
        );
        let rings = polygons
            .iter()
            .flat_map(|one| one.holes.iter().chain([&one.outer]));
        let all: Vec<_> = rings.flat_map(|ring| sides(ring)).collect();
        for side in &all {
            assert_eq!(
                all.iter().filter(|other| touch(*side, **other)).count(),
                3,
                "{seed}: {side:?}"
            );
        }
    }
}

#[test]
fn chains_follow_the_surface_and_go_on_in_the_next_region() {
    for (seed, ground) in grounds().enumerate().filter(|(seed, _)| seed % 3 == 0) {
        let regions =
            [[0, 0], [0, 150], [150, 0], [150, 150]].map(|[x, y]| Region::new(x, y, 150, 150));
        let chains = ground.with_mask(|mask| {
            regions
                .map(|region| Trace::new(mask, region).chains(mask))
                .concat()
        });
        let [mut firsts, mut lasts] = [0, 1].map(|end| {
            chains
                .iter()
                .map(|chain| chain[end * (chain.len() - 1)])
                .collect::<Vec<_>>()
        });
        firsts.sort_by(|a, b| a.partial_cmp(b).unwrap());
        lasts.sort_by(|a, b| a.partial_cmp(b).unwrap());
        assert!(firsts == lasts, "{seed}");

        let (pixels, lines) = (
            ground.pixels(),
            chains.iter().flat_map(|chain| chain.array_windows()),
        );
        let lines: Vec<&[Point; 2]> = lines
            .filter(|[a, b]| {
                (0..2).all(|axis| a[axis].min(b[axis]) < 172.0 && a[axis].max(b[axis]) > 128.0)
            })
            .collect();
        for (x, y) in (130..170).flat_map(|y| (130..170).map(move |x| (x, y))) {
            let nearest = |point: Point| {
                lines
                    .iter()
                    .map(|[a, b]| gap(point, *a, *b))
                    .fold(9.0, f64::min)
            };
            let is_edge = pixels.is_solid(x, y) != pixels.is_solid(x - 1, y);
            assert!(
                !is_edge || nearest([x as f64, y as f64 + 0.5]) <= 1.0,
                "{seed}: {x}, {y}"
            );
            let is_plain = (-2..2).all(|down| {
                (-2..2).all(|across| pixels.is_solid(x + across, y + down) == pixels.is_solid(x, y))
            });
            assert!(
                !is_plain || nearest([x as f64, y as f64]) > 0.9,
                "{seed}: a seam at {x}, {y}"
            );
        }
    }
}

#[test]
fn plain_shapes_have_few_points() {
    let counts = |is_solid: &dyn Fn(f64, f64) -> bool| {
        Ground::from_fn([256, 256], |x, y| is_solid(x.into(), y.into())).with_mask(|mask| {
            let trace = Trace::new(mask, Region::new(0, 0, 256, 256));
            [
                trace.polygons()[0].outer.len(),
                trace.chains(mask)[0].len() - 1,
            ]
        })
    };
    assert_eq!(
        counts(&|x, y| (20.0..200.0).contains(&x) && (30.0..90.0).contains(&y)),
        [4, 4]
    );
    assert_eq!(
        counts(&|x, y| (20.0..200.0).contains(&x) && y == 30.0),
        [4, 4]
    );
    for count in [counts(&|x, y| y > 60.0 + 0.37 * x), counts(&|x, y| y > x)].concat() {
        assert!(count <= 9, "{count}");
    }
    for count in counts(&|x, y| (x - 128.0).hypot(y - 128.0) < 100.0) {
        assert!(count <= 56, "{count}");
    }
}

#[test]
fn a_slope_has_no_kink_where_regions_meet() {
    for tenths in 1..20 {
        let slope = f64::from(tenths) * 0.047;
        let ground = Ground::from_fn([512, 600], |x, y| {
            f64::from(y) > 30.3 + slope * f64::from(x)
        });
        let regions = [0, 128, 256].map(|x| Region::new(x + 50, 0, 128, 600));
        let chains = ground.with_mask(|mask| {
            regions
                .map(|region| Trace::new(mask, region).chains(mask))
                .concat()
        });
        let lines = chains.iter().flat_map(|chain| chain.array_windows());
        for [a, b] in lines.filter(|[a, _]| a[1] < 599.0) {
            let degrees = ((b[1] - a[1]).atan2(b[0] - a[0]) - slope.atan()).to_degrees();
            assert!(degrees.abs() < 5.0, "{slope}: {a:?} to {b:?}");
        }
    }
}
