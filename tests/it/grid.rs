use std::collections::BTreeSet;

use vastmap::{Pyramid, Streamer, TileId, View};

use crate::support::marked_map;

/// Tests every tile of the map against the view.
fn brute_force(size: [u32; 2], step: u32, levels: u8, view: &View) -> BTreeSet<TileId> {
    let level = (0..levels)
        .rev()
        .find(|&level| f64::from(1 << level) * view.zoom() <= 1.0)
        .unwrap_or(0);
    let (texel, span) = (f64::from(1 << level), step << level);
    let seen = |axis: usize| {
        let reach = f64::from(view.viewport()[axis]) / 2.0 / view.zoom() + texel;
        let (low, high) = (view.center()[axis] - reach, view.center()[axis] + reach);
        (0..size[axis].div_ceil(span)).filter(move |i| {
            f64::from(i * span) < high && f64::from(((i + 1) * span).min(size[axis])) > low
        })
    };
    seen(1)
        .flat_map(|row| seen(0).map(move |column| TileId::new(level, column, row)))
        .collect()
}

#[test]
fn visible_entered_and_left_equal_a_brute_force_model() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..150 {
        let (size, side) = (
            [random.u32(1..1500), random.u32(1..1500)],
            16 << random.u32(..3),
        );
        let map = marked_map(size[0], size[1], side);
        let mut streamer = Streamer::builder()
            .deterministic(true)
            .prefetch(false)
            .build();
        let layer = streamer.add(&map).unwrap();
        let mut before = BTreeSet::new();
        for _ in 0..20 {
            // Whole numbers land on tile edges, where mistakes are.
            let center = size.map(|side| {
                f64::from(random.i32(-300..side as i32 + 300))
                    + [0.0, random.f64()][random.usize(..2)]
            });
            let zoom = [1.0, 0.5, 2.0, (random.f64() * 7.0 - 5.0).exp2()][random.usize(..4)];
            let view = View::new(center, zoom, [random.u32(1..200), random.u32(1..200)]);
            let now = brute_force(size, side, map.pyramid().levels(), &view);
            let range = map.pyramid().visible(&view);
            assert_eq!(
                (range.iter().collect::<BTreeSet<_>>(), range.len()),
                (now.clone(), now.len() as u64),
                "{view:?}"
            );

            streamer.set_view(layer, view);
            streamer.update(|_| ());
            assert_eq!(
                streamer.entered(layer).collect::<BTreeSet<_>>(),
                &now - &before
            );
            assert_eq!(
                streamer.left(layer).collect::<BTreeSet<_>>(),
                &before - &now
            );
            before = now;
        }
        streamer.update(|_| ());
        assert_eq!(
            streamer.entered(layer).chain(streamer.left(layer)).count(),
            0
        );
    }
}

#[test]
fn a_view_straddles_one_column_more_than_it_is_wide() {
    let view = View::new([680.0, 100.0], 1.0, [960, 100]);
    assert_eq!(
        Pyramid::new(4096, 4096, 256).unwrap().visible(&view).len(),
        5
    );
}

#[test]
fn a_4096_map_has_341_tiles() {
    let pyramid = Pyramid::new(4096, 4096, 256).unwrap();
    assert_eq!(
        (
            pyramid.tiles(0).len(),
            pyramid.tile_count(),
            pyramid.levels()
        ),
        (256, 341, 5)
    );
}

#[test]
fn a_cocos_scroll_offset_names_the_bottom_left_corner() {
    let bounds = View::from_scroll_offset([-200.0, -100.0], 1.0, [960, 640], 4096).bounds();
    assert_eq!(bounds.to_y_up(4096), [200.0, 100.0, 960.0, 640.0]);
}

#[test]
fn a_camera_turned_clockwise_sees_the_map_turned_the_other_way() {
    let view = View::new([50.0, 50.0], 2.0, [100, 100]).with_rotation(std::f64::consts::FRAC_PI_2);
    assert_eq!(view.to_screen([60.0, 50.0]).map(f64::round), [50.0, 30.0]);
    assert_eq!(view.to_map([50.0, 30.0]).map(f64::round), [60.0, 50.0]);
}

#[test]
fn a_view_from_a_matrix_is_the_least_upright_one_around_the_screen() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..200 {
        let turned = View::new([random.f64() * 900.0, 70.0], 0.2 + random.f64(), [640, 400])
            .with_rotation(random.f64() * 7.0);
        let [origin, right, down] =
            [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]].map(|point| turned.to_screen(point));
        let [x0, y0] = origin;
        let matrix = [
            right[0] - x0,
            right[1] - y0,
            down[0] - x0,
            down[1] - y0,
            x0,
            y0,
        ];
        let upright = View::from_matrix(matrix, [640, 400]);
        let mut edges = upright
            .bounds()
            .to_f32()
            .into_iter()
            .zip(turned.bounds().to_f32());
        assert!(edges.all(|(a, b)| (a - b).abs() < 5.0), "{upright:?}");
        assert!((upright.zoom() - turned.zoom()).abs() < 1e-5);
    }
    let flat = View::from_matrix([1.0, 1.0, 2.0, 2.0, 0.0, 0.0], [640, 400]);
    assert!(Pyramid::new(99, 99, 16).unwrap().visible(&flat).is_empty());
}
