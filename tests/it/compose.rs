use vastmap::{Alpha, Compositor, Filter, Image, Map, Pyramid, Streamer, Texture, TileData, View};

use crate::support::{LONG, difference, level, map_of, noise};

/// Noise, with one tile in five transparent.
fn patchy_map(pyramid: Pyramid, alpha: bool) -> Map {
    let side = pyramid.tile_size();
    map_of(pyramid, move |tile, _| {
        match u64::from(tile.column * 7 + tile.row * 31 + u32::from(tile.level)) {
            seed if alpha && seed % 5 == 0 => Ok(TileData::Empty),
            seed => Ok(TileData::Pixels(noise(side, side, alpha, seed))),
        }
    })
}

/// Samples a whole level as one picture.
fn reference(map: &Map, view: &View, filter: Filter, wrap: bool) -> Image {
    let index = map.pyramid().level_for(view.zoom());
    let (mut picture, size) = (level(map, index), map.pyramid().size().map(f64::from));
    Alpha::Premultiplied.apply(picture.pixels_mut());
    let texel = |at: [f64; 2]| {
        let [x, y] = [0, 1].map(|axis| {
            if wrap {
                at[axis].rem_euclid(picture.size()[axis].into())
            } else {
                at[axis]
            }
        });
        picture
            .pixel(
                (x as u32).min(picture.width() - 1),
                (y as u32).min(picture.height() - 1),
            )
            .map(f64::from)
    };
    Image::from_fn(view.viewport()[0], view.viewport()[1], |x, y| {
        let point = view.to_map([f64::from(x) + 0.5, f64::from(y) + 0.5]);
        if !wrap && (0..2).any(|axis| !(0.0..size[axis]).contains(&point[axis])) {
            return [0; 4];
        }
        let [u, v] = point.map(|at| at / f64::from(1 << index) - 0.5).map(|at| {
            if filter == Filter::Nearest {
                (at + 0.5).floor()
            } else {
                at
            }
        });
        let corners = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]]
            .map(|[dx, dy]| [u.floor() + dx, v.floor() + dy]);
        let share = |[x, y]: [f64; 2], i: usize| {
            texel([x, y])[i] * (1.0 - (u - x).abs()) * (1.0 - (v - y).abs())
        };
        [0, 1, 2, 3].map(|i| {
            corners
                .iter()
                .map(|&corner| share(corner, i))
                .sum::<f64>()
                .round() as u8
        })
    })
}

fn draw(map: &Map, view: View, compositor: Compositor, wrap: bool, mut frame: Image) -> Image {
    let mut streamer = Streamer::builder()
        .deterministic(true)
        .prefetch(false)
        .build();
    let layer = streamer.add(map).unwrap();
    streamer.set_wrap(layer, [wrap; 2]);
    streamer.set_view(layer, view);
    streamer.wait(layer, LONG, Texture::new).unwrap();
    compositor
        .draw(streamer.patches(layer), frame.pixels_mut())
        .unwrap();
    frame
}

#[test]
fn a_frame_equals_filtering_the_whole_level_as_one_picture() {
    let mut random = fastrand::Rng::with_seed(5);
    for case in 0..200 {
        let wrap = case % 4 == 0;
        let size = [(); 2].map(|()| {
            if wrap {
                8 * random.u32(1..30)
            } else {
                random.u32(1..240)
            }
        });
        let map = patchy_map(
            Pyramid::new(size[0], size[1], 32)
                .unwrap()
                .with_gutter(random.u32(..3))
                .unwrap(),
            random.bool(),
        );
        let zoom = [0.37, 0.51, 0.75, 1.0, 1.37, 4.0, 0.2, 23.0][random.usize(..8)];
        let rotation = if case % 3 == 0 {
            random.f64() * 7.0
        } else {
            0.0
        };
        let view = View::new(
            size.map(|side| random.f64() * f64::from(side)),
            zoom,
            [101, 70],
        )
        .with_rotation(rotation);
        let filter = if case % 5 == 0 {
            Filter::Nearest
        } else {
            Filter::Linear
        };
        let frame = draw(
            &map,
            view,
            Compositor::new().filter(filter),
            wrap,
            Image::new(101, 70),
        );
        assert!(
            difference(&frame, &reference(&map, &view, filter, wrap)) <= 1,
            "{case}: {view:?} {map:?}"
        );
    }
}

#[test]
fn a_large_frame_is_the_same_on_several_threads() {
    let (map, view) = (
        patchy_map(Pyramid::new(900, 900, 64).unwrap(), true),
        View::new([400.3, 450.0], 1.37, [1000, 700]),
    );
    let [one, many] = [false, true].map(|threaded| {
        draw(
            &map,
            view,
            Compositor::new().threaded(threaded),
            false,
            Image::new(1000, 700),
        )
    });
    assert!(one == many && difference(&one, &reference(&map, &view, Filter::Linear, false)) <= 1);
}

#[test]
fn a_layer_is_blended_over_the_frame() {
    let map = map_of(Pyramid::new(64, 64, 16).unwrap(), |_, _| {
        Ok(TileData::Pixels(Image::from_fn(16, 16, |_, _| {
            [200, 0, 0, 51]
        })))
    });
    for zoom in [1.0, 1.37] {
        let frame = draw(
            &map,
            View::new([32.0; 2], zoom, [40, 40]),
            Compositor::new(),
            false,
            Image::from_fn(40, 40, |_, _| [0, 100, 0, 255]),
        );
        assert!(frame == Image::from_fn(40, 40, |_, _| [40, 80, 0, 255]));
    }
}

#[test]
fn every_form_of_alpha_is_drawn_the_same() {
    let map = patchy_map(Pyramid::new(64, 64, 16).unwrap(), true);
    let view = View::new([32.0; 2], 1.3, [70, 70]);
    let expected = reference(&map, &view, Filter::Linear, false);
    for alpha in [
        Alpha::Straight,
        Alpha::Premultiplied,
        Alpha::PremultipliedLinear,
    ] {
        let mut streamer = Streamer::builder().deterministic(true).alpha(alpha).build();
        let layer = streamer.add(&map).unwrap();
        streamer.set_view(layer, view);
        streamer.wait(layer, LONG, Texture::new).unwrap();
        let mut screen = Image::new(70, 70);
        Compositor::new()
            .draw(streamer.patches(layer), screen.pixels_mut())
            .unwrap();
        assert!(difference(&screen, &expected) <= 3, "{alpha:?}");
    }
}
