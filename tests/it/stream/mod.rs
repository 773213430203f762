mod budget;
mod changes;
mod faults;
mod links;
mod prediction;
mod threads;

use std::rc::Rc;
use std::time::Duration;

use vastmap::{
    Alpha, Image, LayerId, Map, Pyramid, Streamer, StreamerBuilder, TileData, TileId, TileState,
    View,
};

use crate::support::{FRAME, LONG, map_of, marked, marked_map};

/// The bytes of a 16 px tile.
const TILE: u64 = 1024;

fn manual<T>() -> StreamerBuilder<T> {
    Streamer::builder().deterministic(true)
}

fn showing(builder: StreamerBuilder<TileId>, map: &Map, view: View) -> (Streamer<TileId>, LayerId) {
    let mut streamer = builder.build();
    let layer = streamer.add(map).unwrap();
    streamer.set_view(layer, view);
    (streamer, layer)
}

fn run(streamer: &mut Streamer<TileId>, frames: u32) {
    for _ in 0..frames {
        streamer.advance(FRAME);
        streamer.update(|tile| tile.id());
    }
}

#[test]
fn the_first_update_draws_the_top_tile() {
    let (mut streamer, layer) = showing(
        manual(),
        &marked_map(256, 256, 16),
        View::new([24.0, 40.0], 1.0, [8, 8]),
    );
    run(&mut streamer, 1);
    let quads: Vec<_> = streamer.quads(layer).collect();
    assert_eq!((quads.len(), *quads[0].texture), (1, TileId::new(4, 0, 0)));
    assert_eq!(
        (quads[0].world.to_f32(), quads[0].source.to_f32()),
        ([16.0, 32.0, 16.0, 16.0], [1.0, 2.0, 1.0, 1.0])
    );
    assert_eq!(
        (quads[0].uv.to_f32(), quads[0].screen_rect()),
        ([0.0625, 0.125, 0.0625, 0.0625], [-4.0, -4.0, 16.0, 16.0])
    );
}

#[test]
fn a_missing_tile_is_drawn_from_its_descendants() {
    let map = marked_map(256, 256, 16).delayed(|_| Duration::from_millis(100));
    let (mut streamer, layer) = showing(
        manual().prefetch(false),
        &map,
        View::new([128.0; 2], 1.0, [64, 64]),
    );
    run(&mut streamer, 20);
    streamer.set_view(layer, View::new([128.0; 2], 0.5, [32, 32]));
    run(&mut streamer, 1);
    assert!(
        streamer.quads(layer).all(|quad| quad.tile.level == 0)
            && streamer.quads(layer).count() == 16
    );
    run(&mut streamer, 20);
    assert!(streamer.quads(layer).all(|quad| quad.tile.level == 1));
}

#[test]
fn identical_tiles_share_a_texture_and_transparent_ones_take_none() {
    let tile = |tile: TileId, _: &_| {
        Ok(TileData::Pixels(Image::from_fn(16, 16, |_, _| {
            [
                7,
                7,
                7,
                if tile.column.is_multiple_of(2) {
                    255
                } else {
                    0
                },
            ]
        })))
    };
    let (mut streamer, layer) = showing(
        manual(),
        &map_of(Pyramid::new(64, 64, 16).unwrap(), tile),
        View::fit([64; 2], [64; 2]),
    );
    run(&mut streamer, 3);
    assert_eq!(
        (
            streamer.stats().uploads,
            streamer.stats().texture_bytes,
            streamer.quads(layer).count()
        ),
        (1, TILE, 8)
    );
    assert!(streamer.status(layer).sharp && !streamer.status(layer).blank);
}

#[test]
fn alpha_arrives_in_the_form_that_was_asked_for() {
    let map = map_of(Pyramid::new(16, 16, 16).unwrap(), |_, _| {
        Ok(TileData::Pixels(Image::from_fn(16, 16, |_, _| {
            [255, 100, 0, 128]
        })))
    });
    for (alpha, expected) in [
        (Alpha::Straight, [255, 100, 0, 128]),
        (Alpha::Premultiplied, [128, 50, 0, 128]),
        (Alpha::PremultipliedLinear, [188, 72, 0, 128]),
    ] {
        let mut streamer = manual().alpha(alpha).build();
        streamer.add(&map).unwrap();
        streamer.update(|tile| assert_eq!(tile.pixels()[..4], expected));
        assert_eq!(streamer.stats().uploads, 1);
    }
}

#[test]
fn uploads_keep_to_the_allowance_and_start_in_the_middle() {
    let builder = manual().prefetch(false).upload_allowance(LONG, 2 * TILE);
    let (mut streamer, layer) = showing(
        builder,
        &marked_map(256, 256, 16),
        View::new([136.0; 2], 1.0, [70, 70]),
    );
    run(&mut streamer, 1);
    let mut order = Vec::new();
    for frame in 1..=13 {
        streamer.update(|tile| *order.push_mut(tile.id()));
        assert_eq!(order.len(), (2 * frame).min(25));
    }
    assert!(order[0] == TileId::new(0, 8, 8) && streamer.status(layer).sharp);
}

#[test]
fn two_cameras_on_one_map_add_up_and_share() {
    let map = marked_map(512, 512, 16);
    let (mut streamer, first) = showing(
        manual().prefetch(false),
        &map,
        View::new([40.0; 2], 1.0, [40, 40]),
    );
    let second = streamer.add(&map.clone()).unwrap();
    streamer.set_view(second, View::new([72.0, 40.0], 1.0, [40, 40]));
    run(&mut streamer, 3);
    assert!(streamer.status(first).sharp && streamer.status(second).sharp);
    assert_eq!(streamer.stats().uploads, 1 + 15);
    streamer.remove(first);
    streamer.remove(second);
    run(&mut streamer, 1);
    assert_eq!(
        (streamer.stats().textures, streamer.quads(first).count()),
        (0, 0)
    );
}

#[test]
fn a_wrapped_map_repeats_at_its_true_size() {
    let (mut streamer, layer) = showing(
        manual(),
        &marked_map(40, 16, 16),
        View::new([-3960.0, 8.0], 1.0, [30, 10]),
    );
    streamer.set_wrap(layer, [true, false]);
    run(&mut streamer, 3);
    let quads: Vec<_> = streamer
        .quads(layer)
        .map(|quad| (quad.tile.column, quad.world.left, quad.source.width()))
        .collect();
    assert_eq!(
        quads,
        [(1, -3984.0, 16.0), (2, -3968.0, 8.0), (0, -3960.0, 16.0)]
    );
}

#[test]
fn the_level_follows_physical_pixels_and_the_bias() {
    let (mut streamer, layer) = showing(
        manual(),
        &marked_map(512, 512, 16),
        View::new([256.0; 2], 0.25, [32, 32]),
    );
    for (scale_factor, bias, level) in [(1, 0.0, 2), (2, 0.0, 1), (2, 2.0, 3), (1, -1.0, 1)] {
        streamer.set_view(
            layer,
            View::new(
                [256.0; 2],
                0.25 * f64::from(scale_factor),
                [32 * scale_factor; 2],
            ),
        );
        streamer.set_level_bias(layer, bias);
        run(&mut streamer, 3);
        assert!(
            streamer.quads(layer).all(|quad| quad.tile.level == level)
                && streamer.status(layer).sharp
        );
    }
}

#[test]
fn a_quarter_pixel_step_survives_a_billion_pixels_out() {
    let map = marked_map(1 << 30, 1 << 30, 16);
    let [before, after] = [1e9 + 8.0, 1e9 + 8.25].map(|x| {
        let (mut streamer, layer) = showing(manual(), &map, View::new([x, 1e9], 1.0, [4, 4]));
        run(&mut streamer, 2);
        streamer.quads(layer).next().unwrap().screen[0][0]
    });
    assert_eq!(before - after, 0.25);
}

#[test]
fn a_reload_draws_the_old_tiles_and_is_not_sharp_until_the_new_ones_are_there() {
    let version = |shade: u8| {
        let tile = move |tile: TileId, _: &_| {
            Ok(if tile.column == 1 {
                TileData::Pixels(Image::from_fn(16, 16, |_, _| [shade, 0, 0, 255]))
            } else {
                marked(tile, 16)
            })
        };
        map_of(Pyramid::new(64, 64, 16).unwrap(), tile).delayed(|_| 3 * FRAME)
    };
    let mut streamer = manual().prefetch(false).build();
    let layer = streamer.add(&version(100)).unwrap();
    streamer.set_view(layer, View::fit([64; 2], [64; 2]));
    streamer.wait(layer, LONG, |tile| tile.pixels()[0]).unwrap();
    let uploads = streamer.stats().uploads;
    for (shade, frames) in [(150, 2), (200, 12)] {
        streamer.reload(layer, &version(shade)).unwrap();
        assert!(!streamer.status(layer).sharp);
        for _ in 0..frames {
            streamer.advance(FRAME);
            streamer.update(|tile| tile.pixels()[0]);
            let shades: Vec<u8> = streamer.quads(layer).map(|quad| *quad.texture).collect();
            assert!(streamer.quads(layer).all(|quad| quad.tile.level == 0));
            assert!(!shades.contains(&150));
            assert!(!(streamer.status(layer).sharp && shades.contains(&100)));
        }
    }
    assert!(streamer.status(layer).sharp);
    assert!(
        streamer
            .quads(layer)
            .all(|quad| (quad.tile.column == 1) == (*quad.texture == 200))
    );
    assert_eq!(streamer.stats().uploads, uploads + 1);

    streamer.reload(layer, &marked_map(200, 100, 32)).unwrap();
    streamer.update(|_| 0);
    assert!(!streamer.status(layer).blank && streamer.quads(layer).count() == 4);
}

#[test]
fn a_lost_context_clears_the_textures_and_carries_on() {
    let (mut streamer, layer) = showing(
        manual(),
        &marked_map(128, 128, 16),
        View::new([64.0; 2], 1.0, [40, 40]),
    );
    run(&mut streamer, 3);
    assert_eq!(streamer.stats().textures, streamer.clear_textures().len());
    run(&mut streamer, 1);
    assert!(!streamer.status(layer).blank && !streamer.status(layer).sharp);
    assert!(
        streamer
            .tile_states(layer)
            .contains(&(TileId::new(0, 4, 4), TileState::Loading))
    );
    run(&mut streamer, 1);
    assert!(
        streamer
            .tile_states(layer)
            .contains(&(TileId::new(0, 4, 4), TileState::Drawn))
    );
}

#[test]
fn textures_need_not_be_send_and_the_streamer_is_when_they_are() {
    let (map, mut local) = (marked_map(16, 16, 16), Streamer::new());
    local.add(&map).unwrap();
    local.update(|_| Rc::new(()));

    let mut shared = Streamer::new();
    shared.add(&map).unwrap();
    std::thread::scope(|scope| drop(scope.spawn(|| shared.update(|_| 0))));
    assert_eq!(
        std::thread::scope(|scope| scope.spawn(|| shared.stats()).join().unwrap()),
        local.stats()
    );
}
