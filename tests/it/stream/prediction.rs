use std::time::Duration;

use vastmap::{ErrorKind, Map, TileState, View};

use super::{manual, run, showing};
use crate::support::{FRAME, LONG, marked_map};

fn slow_map() -> Map {
    marked_map(1 << 20, 1 << 20, 64).delayed(|_| Duration::from_millis(100))
}

/// The blurred frames of four seconds, after one of warm-up.
fn blurred(prefetch: bool, view: impl Fn(f64) -> View) -> usize {
    let (mut streamer, layer) = showing(manual().prefetch(prefetch), &slow_map(), view(0.0));
    let frames = (0..300).map(|frame| {
        streamer.set_view(layer, view(FRAME.as_secs_f64() * f64::from(frame)));
        run(&mut streamer, 1);
        frame >= 60 && !streamer.status(layer).sharp
    });
    frames.filter(|&blurred| blurred).count()
}

#[test]
fn a_fast_pan_stays_sharp() {
    let view = |t: f64| View::new([9000.0 + 3000.0 * t, 9000.0 - 900.0 * t], 1.0, [480, 320]);
    assert_eq!((blurred(true, view), blurred(false, view)), (0, 240));
}

#[test]
fn a_zoom_stays_sharp_across_levels() {
    for direction in [1.0, -1.0] {
        let view = |t: f64| {
            View::new(
                [500_000.0; 2],
                (direction * (t - 2.5) - 3.0).exp2(),
                [480, 320],
            )
        };
        assert_eq!(blurred(true, view), 0);
        assert!(blurred(false, view) > 20);
    }
}

#[test]
fn a_teleport_is_not_a_velocity_but_a_given_one_is_believed() {
    let reach = |next: View| {
        let (mut streamer, layer) = showing(
            manual(),
            &slow_map(),
            View::new([6400.0; 2], 1.0, [256, 256]),
        );
        run(&mut streamer, 30);
        streamer.set_view(layer, next);
        run(&mut streamer, 1);
        let loading = streamer
            .tile_states(layer)
            .into_iter()
            .filter(|(tile, state)| tile.level == 0 && *state == TileState::Loading);
        loading
            .map(|(tile, _)| f64::from(tile.column * 64))
            .fold(0.0, f64::max)
            - next.center()[0]
    };
    let at = |x| View::new([x, 6400.0], 1.0, [256, 256]);
    assert!(reach(at(6600.0)) <= 256.0 && reach(at(90_000.0)) <= 256.0);
    assert!(reach(at(6400.0).with_velocity([3000.0, 0.0])) > 700.0);
}

#[test]
fn loads_that_are_no_longer_wanted_are_cancelled() {
    let (mut streamer, layer) = showing(
        manual(),
        &slow_map(),
        View::new([6400.0; 2], 1.0, [256, 256]),
    );
    run(&mut streamer, 1);
    let started = streamer.stats().loading as u64;
    streamer.set_view(layer, View::new([900_000.0; 2], 1.0, [256, 256]));
    run(&mut streamer, 30);
    assert!(started > 16 && streamer.stats().cancellations == started);
    assert!(
        streamer
            .tile_states(layer)
            .iter()
            .all(|(tile, _)| tile.level > 4 || tile.column > 500)
    );
}

#[test]
fn a_preloaded_view_is_sharp_at_once() {
    let (mut streamer, layer) = showing(
        manual(),
        &slow_map(),
        View::new([6400.0; 2], 1.0, [256, 256]),
    );
    let destination = View::new([700_000.0; 2], 0.4, [256, 256]);
    let pin = streamer.preload(layer, destination);
    assert_eq!(
        streamer
            .wait(pin, Duration::from_millis(50), |tile| tile.id())
            .unwrap_err()
            .kind(),
        ErrorKind::Unavailable
    );
    assert_eq!(streamer.status(pin).progress, 0.0);
    streamer.wait(pin, LONG, |tile| tile.id()).unwrap();
    assert!(streamer.status(pin).progress == 1.0 && streamer.quads(pin).count() == 0);

    streamer.advance(LONG);
    run(&mut streamer, 2);
    streamer.set_view(layer, destination);
    streamer.remove(pin);
    run(&mut streamer, 1);
    assert!(streamer.status(layer).sharp);
}

#[test]
fn a_camera_that_moves_at_a_fixed_step_is_predicted_however_fast_it_is_drawn() {
    for (steps, frames) in [(20, 60), (30, 144), (50, 60), (60, 240), (20, 360)] {
        let view = |frame: u32| {
            let seconds = f64::from(frame * steps / frames) / f64::from(steps);
            View::new([9000.0 + 1000.0 * seconds, 9000.0], 1.0, [480, 270])
        };
        let (mut streamer, layer) = showing(manual(), &slow_map(), view(0));
        for frame in 0..3 * frames {
            streamer.set_view(layer, view(frame));
            streamer.advance(Duration::from_secs(1) / frames);
            streamer.update(|tile| tile.id());
            assert!(
                frame < frames || streamer.status(layer).sharp,
                "{steps} {frames}"
            );
        }
    }
}

#[test]
fn a_shake_on_the_spot_loads_next_to_nothing() {
    let view = |[x, y]: [f64; 2]| View::new([9000.0 + x, 9000.0 + y], 1.0, [1920, 1080]);
    let map = marked_map(1 << 20, 1 << 20, 256).delayed(|_| Duration::from_millis(30));
    let (mut streamer, layer) = showing(manual(), &map, view([0.0; 2]));
    run(&mut streamer, 60);
    let reads = streamer.stats().reads;
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..360 {
        streamer.set_view(layer, view([(); 2].map(|()| 120.0 * random.f64() - 60.0)));
        run(&mut streamer, 1);
        assert!(streamer.status(layer).sharp);
    }
    assert!(streamer.stats().reads - reads <= 30);
}
