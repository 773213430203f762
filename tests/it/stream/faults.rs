use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use vastmap::{
    Error, ErrorKind, Event, Image, Pyramid, Result, Streamer, Tile, TileData, TileId, Uploader,
    View,
};

use super::{manual, run, showing};
use crate::support::{FRAME, LONG, map_of, marked, marked_map};

const BAD: TileId = TileId::new(0, 2, 2);

fn pyramid() -> Pyramid {
    Pyramid::new(256, 256, 16).unwrap()
}

fn view() -> View {
    View::new([40.0; 2], 1.0, [8, 8])
}

/// Runs for some frames and returns the failures that were reported.
fn failures(streamer: &mut Streamer<TileId>, frames: u32) -> Vec<(TileId, String)> {
    let mut reported = Vec::new();
    for _ in 0..frames {
        run(streamer, 1);
        for event in streamer.events() {
            if let Event::Failed { tile, error, .. } = event {
                reported.push((*tile, error.to_string()));
            }
        }
    }
    reported
}

#[test]
fn a_failed_tile_is_drawn_from_its_parent_and_reported_once() {
    type Load = fn() -> Result<TileData>;
    let faults: [(Load, &str); 4] = [
        (|| Err(Error::new(ErrorKind::NotFound, "gone")), "gone"),
        (
            || Ok(TileData::Encoded(b"\x89PNG junk".to_vec())),
            "damaged",
        ),
        (|| Ok(TileData::Pixels(Image::new(3, 3))), "3×3"),
        (|| panic!("on purpose"), "on purpose"),
    ];
    for (fault, cause) in faults {
        let map = map_of(pyramid(), move |tile, _| {
            if tile == BAD {
                fault()
            } else {
                Ok(marked(tile, 16))
            }
        });
        let (mut streamer, layer) = showing(manual(), &map, view());
        let reported = failures(&mut streamer, 300);
        assert!(
            reported.len() == 1 && reported[0].0 == BAD && reported[0].1.contains(cause),
            "{reported:?}"
        );
        assert_eq!(
            streamer
                .quads(layer)
                .map(|quad| quad.tile)
                .collect::<Vec<_>>(),
            [TileId::new(1, 1, 1)]
        );
        assert!(
            streamer
                .wait(layer, LONG, |tile| tile.id())
                .unwrap_err()
                .to_string()
                .contains("0/2_2")
        );
        assert_eq!((streamer.stats().failed, streamer.next_update()), (1, None));
    }
}

#[test]
fn a_passing_failure_is_retried_with_back_off_and_retry_after_is_obeyed() {
    for (retry_after, expected) in [
        (Duration::ZERO, [2, 9, 22]),
        (Duration::from_secs(1), [2, 63, 124]),
    ] {
        let (frame, tries) = (
            Arc::new(AtomicU32::new(0)),
            Arc::new(Mutex::new(Vec::new())),
        );
        let (clock, log) = (frame.clone(), tries.clone());
        let map = map_of(pyramid(), move |tile, _| {
            let mut log = log.lock().unwrap();
            log.extend((tile == BAD).then(|| clock.load(SeqCst)));
            let busy = Error::new(ErrorKind::Unavailable, "busy").with_retry_after(retry_after);
            if tile == BAD && log.len() < 3 {
                Err(busy)
            } else {
                Ok(marked(tile, 16))
            }
        });
        let (mut streamer, layer) = showing(manual(), &map, view());
        let reported: usize = (1..200)
            .inspect(|&now| frame.store(now, SeqCst))
            .map(|_| failures(&mut streamer, 1).len())
            .sum();
        assert_eq!(
            (reported, tries.lock().unwrap().as_slice()),
            (1, expected.as_slice())
        );
        assert!(streamer.status(layer).sharp && streamer.stats().failed == 0);
    }
}

#[test]
fn updating_and_dropping_return_while_the_source_is_blocked() {
    let (entered, first_blocked) = std::sync::mpsc::channel();
    let map = map_of(pyramid(), move |tile, _| {
        if tile.level == 4 {
            return Ok(marked(tile, 16));
        }
        loop {
            let _ = entered.send(());
            std::thread::park();
        }
    });
    let (mut streamer, layer) = showing(Streamer::builder(), &map, view());
    run(&mut streamer, 1);
    first_blocked.recv().unwrap();
    for frame in 0..200 {
        streamer.set_view(layer, View::new([f64::from(frame + 20); 2], 1.0, [40, 40]));
        run(&mut streamer, 1);
        assert!(
            streamer.quads(layer).count() >= 9
                && streamer.quads(layer).all(|quad| quad.tile.level == 4)
        );
    }

    let healthy = streamer.add(&marked_map(256, 256, 16)).unwrap();
    streamer.set_view(healthy, view());
    streamer.wait(healthy, LONG, |tile| tile.id()).unwrap();
    drop(streamer);
}

#[test]
fn after_ten_thousand_cancelled_or_panicking_loads_one_more_works() {
    let open = Arc::new(AtomicBool::new(true));
    let gate = open.clone();
    let map = map_of(
        Pyramid::new(1 << 20, 256, 16).unwrap(),
        move |tile, cancel| {
            while !gate.load(SeqCst) && !cancel.is_cancelled() {
                std::thread::sleep(Duration::from_millis(1));
            }
            if tile.column > 99 && tile.row == 7 {
                std::panic::resume_unwind(Box::new("on purpose"))
            } else {
                Ok(marked(tile, 16))
            }
        },
    );
    open.store(false, SeqCst);
    let (mut streamer, layer) = showing(Streamer::builder().prefetch(false), &map, view());
    for jump in 1..=200 {
        streamer.set_view(
            layer,
            View::new([f64::from(jump) * 5000.0, 128.0], 1.0, [128, 128]),
        );
        run(&mut streamer, 1);
        std::thread::sleep(Duration::from_millis(1));
    }
    assert!(streamer.stats().cancellations > 10_000);
    open.store(true, SeqCst);
    streamer.set_view(layer, view());
    streamer.wait(layer, LONG, |tile| tile.id()).unwrap();
}

#[test]
fn absurd_views_do_no_harm() {
    let numbers = [
        0.0,
        -1.0,
        f64::NAN,
        f64::INFINITY,
        1e-300,
        1e-9,
        1e14,
        1e300,
        1.0,
    ];
    for (wrap, levels) in [(false, 9), (true, 9), (true, 1)] {
        let map = map_of(
            Pyramid::new(3000, 3000, 16).unwrap().with_levels(levels),
            |tile, _| Ok(marked(tile, 16)),
        );
        let (mut streamer, layer) = showing(manual().budget(1 << 17), &map, view());
        streamer.set_wrap(layer, [wrap; 2]);
        let mut random = fastrand::Rng::with_seed(9);
        for _ in 0..120 {
            let [x, zoom, rotation, speed, bias] =
                [(); 5].map(|()| numbers[random.usize(..numbers.len() + 6).min(8)]);
            let viewport = [(); 2].map(|()| [0, 1, 500, u32::MAX][random.usize(..4)]);
            streamer.set_view(
                layer,
                View::new([x, 9.0], zoom, viewport)
                    .with_rotation(rotation)
                    .with_velocity([speed, -speed]),
            );
            streamer.set_level_bias(layer, bias);
            run(&mut streamer, 1);
            assert!(
                streamer.stats().bytes <= 1 << 17
                    && streamer.quads(layer).all(|quad| quad.world.width() > 0.0)
            );
        }
        streamer.set_view(layer, view());
        streamer.set_level_bias(layer, 0.0);
        streamer.wait(layer, LONG, |tile| tile.id()).unwrap();
    }
}

#[test]
fn a_texture_that_cannot_be_made_is_tried_again() {
    struct Gpu(bool);
    impl Uploader<TileId> for Gpu {
        fn create(&mut self, tile: Tile<'_>) -> Result<TileId> {
            if self.0 {
                Ok(tile.id())
            } else {
                Err(Error::new(ErrorKind::Limit, "out of video memory"))
            }
        }
    }
    let (mut streamer, layer) = showing(manual(), &marked_map(256, 256, 16), view());
    let error = streamer
        .wait_with(layer, 9 * FRAME, &mut Gpu(false))
        .unwrap_err();
    assert!(error.to_string().contains("video memory") && streamer.status(layer).blank);
    streamer.wait_with(layer, LONG, &mut Gpu(true)).unwrap();
    assert!(streamer.status(layer).sharp);
}
