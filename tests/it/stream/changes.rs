//! Maps whose data changes.

use std::sync::Arc;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use vastmap::{Alpha, Image, LayerId, Map, Pyramid, Region, Streamer, TileData, TileId, View};

use super::{TILE, manual};
use crate::support::{FRAME, LONG, map_of};

/// Each tile is distinct, and has the state that it was read in as its red.
fn changing(pyramid: Pyramid, frames: u32) -> (Map, Arc<AtomicU8>) {
    let state = Arc::new(AtomicU8::new(0));
    let seen = state.clone();
    let map = map_of(pyramid, move |tile, _| {
        let pixel = [
            seen.load(Relaxed),
            tile.column as u8,
            tile.row as u8 + 32 * tile.level,
            255,
        ];
        Ok(TileData::Pixels(Image::from_fn(16, 16, |_, _| pixel)))
    });
    (map.delayed(move |_| frames * FRAME), state)
}

fn frame(streamer: &mut Streamer<u8>) {
    streamer.advance(FRAME);
    streamer.update(|tile| tile.pixels()[0]);
}

fn tiles_in_state(streamer: &Streamer<u8>, layer: LayerId, state: u8) -> Vec<TileId> {
    let quads = streamer.quads(layer).filter(|quad| *quad.texture == state);
    quads.map(|quad| quad.tile).collect()
}

#[test]
fn an_invalidated_region_loads_again_at_every_level_and_is_drawn_meanwhile() {
    let (map, state) = changing(Pyramid::new(64, 64, 16).unwrap(), 4);
    let mut streamer = manual().build();
    let layers = [64, 32, 16].map(|side| {
        let layer = streamer.add(&map).unwrap();
        streamer.set_view(layer, View::fit([64; 2], [side; 2]));
        streamer.wait(layer, LONG, |tile| tile.pixels()[0]).unwrap();
        layer
    });
    state.store(1, Relaxed);
    streamer.invalidate(layers[0], Region::new(40, 20, 2, 2));
    for _ in 0..20 {
        frame(&mut streamer);
        assert_eq!(
            layers.map(|layer| streamer.quads(layer).count()),
            [16, 4, 1]
        );
    }
    assert_eq!(
        layers.map(|layer| tiles_in_state(&streamer, layer, 1)),
        [
            [TileId::new(0, 2, 1)],
            [TileId::new(1, 1, 0)],
            [TileId::new(2, 0, 0)]
        ]
    );
}

#[test]
fn a_change_reaches_the_gutters_that_show_it() {
    let (map, state) = changing(Pyramid::new(56, 14, 16).unwrap().with_gutter(1).unwrap(), 1);
    let mut streamer = manual().build();
    let layer = streamer.add(&map).unwrap();
    streamer.set_view(layer, View::fit([56, 14], [56, 14]));
    streamer.wait(layer, LONG, |tile| tile.pixels()[0]).unwrap();
    state.store(1, Relaxed);
    map.invalidate(Region::new(14, 5, 1, 1));
    streamer.wait(layer, LONG, |tile| tile.pixels()[0]).unwrap();
    assert_eq!(
        tiles_in_state(&streamer, layer, 1),
        [TileId::new(0, 0, 0), TileId::new(0, 1, 0)]
    );
}

#[test]
fn tiles_that_change_on_every_frame_all_show_a_recent_state() {
    // With two tiles to spare, the sixteen take turns.
    for (latency, budget, oldest) in [(0, 100, 1), (6, 100, 24), (1, 19, 30)] {
        let (map, state) = changing(Pyramid::new(64, 64, 16).unwrap(), latency);
        let mut streamer = manual().budget(budget * TILE).build();
        let layer = streamer.add(&map).unwrap();
        streamer.set_view(layer, View::fit([64; 2], [64; 2]));
        streamer.wait(layer, LONG, |tile| tile.pixels()[0]).unwrap();
        for now in 1..=200 {
            state.store(now, Relaxed);
            streamer.invalidate(layer, Region::new(0, 0, 64, 64));
            frame(&mut streamer);
            assert_eq!(streamer.quads(layer).count(), 16);
            let age = streamer.quads(layer).map(|quad| now - quad.texture).max();
            assert!(
                age <= Some(oldest),
                "{age:?} frames old, with a latency of {latency}"
            );
        }
        assert!(streamer.stats().peak_bytes <= budget * TILE);
    }
}

#[test]
fn spread_alpha_gives_the_texels_around_a_shape_its_colour() {
    let dot = |x: u32, y: u32| {
        if [x, y] == [8, 8] {
            [250, 40, 0, 200]
        } else {
            [0; 4]
        }
    };
    let map = map_of(Pyramid::new(16, 16, 16).unwrap(), move |_, _| {
        Ok(TileData::Pixels(Image::from_fn(16, 16, dot)))
    });
    let mut streamer = manual().alpha(Alpha::Spread).build();
    let layer = streamer.add(&map).unwrap();
    streamer.set_view(layer, View::fit([16; 2], [16; 2]));
    streamer.update(|tile| tile.to_image());
    let image = streamer.quads(layer).next().unwrap().texture;
    for (x, y) in (7..=9).flat_map(|y| (7..=9).map(move |x| (x, y))) {
        assert_eq!(image.pixel(x, y), [250, 40, 0, dot(x, y)[3]]);
    }
}

#[test]
fn an_old_tile_is_not_drawn_in_place_of_a_new_one_that_is_lost() {
    let pyramid = Pyramid::new(32, 32, 16).unwrap();
    let (old, _) = changing(pyramid, 0);
    let new = map_of(pyramid, |tile, _| match tile.level {
        0 => Err(vastmap::Error::new(vastmap::ErrorKind::NotFound, "lost")),
        _ => Ok(TileData::Pixels(Image::from_fn(16, 16, |_, _| {
            [1, 0, 0, 255]
        }))),
    });
    let mut streamer = manual().build();
    let layer = streamer.add(&old).unwrap();
    streamer.set_view(layer, View::fit([32; 2], [32; 2]));
    (0..9).for_each(|_| frame(&mut streamer));
    assert_eq!(tiles_in_state(&streamer, layer, 0).len(), 4);
    streamer.reload(layer, &new).unwrap();
    (0..9).for_each(|_| frame(&mut streamer));
    assert!(tiles_in_state(&streamer, layer, 0).is_empty() && !streamer.status(layer).blank);
}
