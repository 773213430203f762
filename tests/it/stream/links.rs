//! Links and disks that are the limit, at 1920×1080 with tiles of 50 KB. The tiles are scaled to 16 px, and the links with
//! them, so that a flight costs little.

use std::time::Duration;

use vastmap::{LayerId, Map, Streamer, Throttle, TileId, View};

use super::{manual, run, showing};
use crate::support::{FRAME, marked_map};

const ROUND_TRIP: Duration = Duration::from_millis(30);

/// A link that carries as many 1 KiB tiles as one of this speed carries 50 KB ones.
fn link(megabits: u64) -> Throttle {
    Throttle::link(megabits * 1_000_000 * 1024 / 50_000)
}

fn map() -> Map {
    marked_map(1 << 16, 1 << 16, 16)
}

fn behind(throttle: &Throttle) -> Map {
    map().delayed(|_| ROUND_TRIP).throttled(throttle)
}

/// The view after `x` screen pixels.
fn view(x: f64) -> View {
    View::new([3000.0 + x / 16.0, 3000.0 + x / 250.0], 16.0, [1920, 1080])
}

struct Flight {
    streamer: Streamer<TileId>,
    layer: LayerId,
    x: f64,
}

impl Flight {
    fn new(map: &Map) -> Self {
        let (streamer, layer) = showing(manual().budget(512 << 10), map, view(0.0));
        Self {
            streamer,
            layer,
            x: 0.0,
        }
    }

    /// The coarsest level that is drawn in each frame.
    fn pan(&mut self, speed: f64, seconds: u32) -> Vec<u8> {
        let frames = (0..60 * seconds).map(|_| {
            self.x += speed * FRAME.as_secs_f64();
            self.streamer.set_view(self.layer, view(self.x));
            run(&mut self.streamer, 1);
            let quads = self.streamer.quads(self.layer);
            quads.map(|quad| quad.tile.level).max().unwrap()
        });
        frames.collect()
    }

    fn assert_keeps_level(&mut self, level: u8, speed: f64, seconds: u32) {
        let levels = self.pan(speed, seconds);
        assert!(levels.iter().all(|drawn| *drawn == level), "{levels:?}");
        assert_eq!(self.streamer.stats().link_limited, level > 0);
    }
}

#[test]
fn the_same_options_fit_a_slow_link_a_fast_one_a_long_one_and_a_serial_disk() {
    let long = map().delayed(|_| Duration::from_millis(300));
    let disk = map().throttled(&Throttle::serial(Duration::from_millis(8)));
    for (map, speed) in [
        (behind(&link(20)), 1000.0),
        (behind(&link(100)), 4000.0),
        (long.throttled(&link(100)), 2000.0),
        (disk, 3000.0),
    ] {
        let mut flight = Flight::new(&map);
        flight.pan(speed, 3);
        flight.assert_keeps_level(0, speed, 20);
    }
}

#[test]
fn jitter_is_not_taken_for_a_queue() {
    for seed in 0..8 {
        let map = map().delayed(move |tile| {
            let place = u64::from(tile.column) << 32 | u64::from(tile.row) << 8 | seed;
            Duration::from_millis(fastrand::Rng::with_seed(place).u64(10..150))
        });
        let mut flight = Flight::new(&map);
        flight.pan(4000.0, 3);
        flight.assert_keeps_level(0, 4000.0, 10);
    }
}

#[test]
fn a_link_that_cannot_keep_up_shows_the_next_level_evenly_and_sharpens_at_rest() {
    let mut flight = Flight::new(&behind(&link(20)));
    flight.pan(3000.0, 2);
    flight.assert_keeps_level(1, 3000.0, 15);
    let status = flight.streamer.status(flight.layer);
    assert!(status.link_limited && !status.sharp && !status.coarsened);
    assert!(
        flight
            .streamer
            .quads(flight.layer)
            .all(|quad| quad.tile.level == 1)
    );
    flight.pan(0.0, 2);
    flight.assert_keeps_level(0, 0.0, 1);
}

#[test]
fn a_link_that_changes_speed_is_followed_both_ways() {
    let link = link(100);
    let mut flight = Flight::new(&behind(&link));
    flight.pan(3000.0, 2);
    flight.assert_keeps_level(0, 3000.0, 3);
    link.set_speed(0.2);
    flight.pan(3000.0, 4);
    flight.assert_keeps_level(1, 3000.0, 5);
    link.set_speed(1.0);
    flight.pan(3000.0, 6);
    flight.assert_keeps_level(0, 3000.0, 5);
}

#[test]
fn a_still_view_takes_little_longer_than_its_own_bytes() {
    let mut flight = Flight::new(&behind(&link(2)));
    let frames = flight.pan(0.0, 20).iter().position(|level| *level == 0);
    let tiles = flight.streamer.quads(flight.layer).count();
    // Five tiles a second is twelve frames a tile.
    assert!(frames.unwrap() < tiles * 15, "{frames:?} {tiles}");
}

#[test]
fn queueing_is_not_reported_as_latency() {
    let mut flight = Flight::new(&behind(&link(20)));
    flight.pan(1800.0, 10);
    let alone = ROUND_TRIP + Duration::from_millis(20);
    assert!(flight.streamer.status(flight.layer).latency < alone * 3 / 2);
}

#[test]
fn a_view_does_not_wait_behind_another_maps_prefetching_on_the_same_link() {
    let link = link(20);
    let mut flight = Flight::new(&behind(&link));
    flight.pan(0.0, 3);
    for x in [9000.0, 19_000.0, 29_000.0] {
        flight.streamer.preload(flight.layer, view(x));
    }
    run(&mut flight.streamer, 30);
    let other = flight.streamer.add(&behind(&link)).unwrap();
    flight
        .streamer
        .set_view(other, View::new([24.0; 2], 1.0, [8, 8]));
    run(&mut flight.streamer, 12);
    assert!(flight.streamer.status(other).sharp && flight.streamer.stats().loading > 50);
}
