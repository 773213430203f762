//! A streamer on real threads and sockets.

use std::io::{Read, Write};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread::sleep;
use std::time::Duration;

use tempfile::{TempDir, tempdir};
use vastmap::{Event, LayerId, Map, Slicer, Streamer, TileId, View};

use super::server::{file, response, serve, serve_with};
use crate::support::{LONG, noise, slice, update_until};

const ROUND_TRIP: Duration = Duration::from_millis(20);

/// Two maps of 256 tiles each.
fn site() -> TempDir {
    let folder = tempdir().unwrap();
    for name in ["a", "b.pmtiles"] {
        let picture = noise(256, 256, false, 1);
        slice(
            &Slicer::new().tile_size(16),
            &picture,
            &folder.path().join(name),
        )
        .unwrap();
    }
    folder
}

fn show(streamer: &mut Streamer<TileId>, url: String) -> LayerId {
    let layer = streamer.add(&Map::open(url).unwrap()).unwrap();
    streamer.set_view(layer, View::fit([256; 2], [256; 2]));
    layer
}

fn has_failure(streamer: &Streamer<TileId>) -> bool {
    let mut events = streamer.events().iter();
    events.any(|event| matches!(event, Event::Failed { .. }))
}

#[test]
fn a_server_with_six_workers_serves_two_maps_without_a_failure() {
    let site = site();
    let (url, _) = serve_with(Some(6), move |head, stream| {
        sleep(ROUND_TRIP);
        stream.write_all(&file(site.path(), head, 0)).is_ok()
    });
    let mut streamer = Streamer::new();
    let layers = ["a", "b.pmtiles"].map(|name| show(&mut streamer, format!("{url}/{name}")));
    update_until(&mut streamer, |streamer| {
        assert!(!has_failure(streamer), "{:?}", streamer.events());
        layers.iter().all(|layer| streamer.status(*layer).sharp)
    });
}

#[test]
fn a_server_that_turns_a_seventh_request_away_is_not_flooded() {
    let site = site();
    let under_way = AtomicUsize::new(0);
    let refusals = Arc::new(AtomicUsize::new(0));
    let counted = refusals.clone();
    let (url, _) = serve(move |head| {
        let answer = if under_way.fetch_add(1, SeqCst) < 6 {
            sleep(ROUND_TRIP);
            file(site.path(), head, 0)
        } else {
            counted.fetch_add(1, SeqCst);
            response("503 Service Unavailable", "", b"")
        };
        under_way.fetch_sub(1, SeqCst);
        answer
    });
    let mut streamer = Streamer::new();
    let layer = show(&mut streamer, format!("{url}/a"));
    streamer.wait(layer, LONG, |tile| tile.id()).unwrap();
    assert!(refusals.load(SeqCst) < 100, "{refusals:?}");
}

#[test]
fn a_429_holds_back_the_reads_that_are_queued_for_every_map_on_the_server() {
    let site = site();
    let is_limiting = Arc::new(AtomicBool::new(false));
    let refusals = Arc::new(AtomicUsize::new(0));
    let (url, _) = serve({
        let is_limiting = is_limiting.clone();
        let refusals = refusals.clone();
        move |head| {
            if !is_limiting.load(SeqCst) {
                return file(site.path(), head, 0);
            }
            refusals.fetch_add(1, SeqCst);
            response("429 Too Many Requests", "Retry-After: 60\r\n", b"")
        }
    });
    let mut streamer = Streamer::new();
    for name in ["a", "b.pmtiles"] {
        show(&mut streamer, format!("{url}/{name}"));
    }
    is_limiting.store(true, SeqCst);
    update_until(&mut streamer, has_failure);
    let mut updates = 0..100;
    update_until(&mut streamer, |_| updates.next().is_none());
    assert!(refusals.load(SeqCst) <= 4 && streamer.stats().loading > 400);
}

#[test]
fn a_download_that_is_no_longer_wanted_is_dropped() {
    for name in ["a", "b.pmtiles"] {
        let site = site();
        let is_stalling = Arc::new(AtomicBool::new(false));
        let stalled = Arc::new(AtomicUsize::new(0));
        let (url, _) = serve_with(None, {
            let is_stalling = is_stalling.clone();
            let stalled = stalled.clone();
            move |head, stream| {
                if !is_stalling.load(SeqCst) {
                    return stream.write_all(&file(site.path(), head, 0)).is_ok();
                }
                stalled.fetch_add(1, SeqCst);
                let is_closed = !matches!(stream.read(&mut [0]), Ok(1));
                stalled.fetch_sub(usize::from(is_closed), SeqCst);
                false
            }
        });
        let http = vastmap::Http::new(&url).timeout(10 * LONG);
        let map = Map::from_transport(http, name).unwrap();
        is_stalling.store(true, SeqCst);
        let mut streamer = Streamer::new();
        let layer = streamer.add(&map).unwrap();
        streamer.set_view(layer, View::fit([256; 2], [256; 2]));
        update_until(&mut streamer, |_| stalled.load(SeqCst) >= 2);
        streamer.remove(layer);
        update_until(&mut streamer, |streamer| {
            stalled.load(SeqCst) == 0 && streamer.stats().bytes == 0
        });
        streamer.shutdown(LONG).unwrap();
    }
}

#[test]
fn a_tile_in_view_is_tried_again_slowly_after_a_403_or_a_maintenance_page() {
    let outages = [
        response("403 Forbidden", "", b""),
        response("200 OK", "", b"<html>Back soon</html>"),
        response("200 OK", "", b"Back soon"),
    ];
    for (outage, name) in outages
        .iter()
        .flat_map(|outage| [(outage, "a"), (outage, "b.pmtiles")])
    {
        let site = site();
        let answer = Arc::new(Mutex::new(None));
        let requests = Arc::new(AtomicUsize::new(0));
        let (url, _) = serve({
            let answer = answer.clone();
            let requests = requests.clone();
            move |head| {
                // A try that gets wrong bytes also asks past the caches.
                requests.fetch_add(usize::from(!head.contains("no-cache")), SeqCst);
                let answer: Option<Vec<u8>> = answer.lock().unwrap().clone();
                answer.unwrap_or_else(|| file(site.path(), head, 0))
            }
        });
        let mut streamer = Streamer::builder()
            .deterministic(true)
            .prefetch(false)
            .build();
        let layer = show(&mut streamer, format!("{url}/{name}"));
        streamer.set_view(layer, View::new([21.0; 2], 1.0, [8, 8]));
        let run = |streamer: &mut Streamer<TileId>| {
            for _ in 0..600 {
                streamer.advance(Duration::from_millis(100));
                streamer.update(|tile| tile.id());
            }
        };
        requests.store(0, SeqCst);
        *answer.lock().unwrap() = Some(outage.clone());
        run(&mut streamer);
        assert!(!streamer.status(layer).sharp);
        assert!((3..12).contains(&requests.load(SeqCst)), "{requests:?}");
        *answer.lock().unwrap() = None;
        run(&mut streamer);
        assert!(streamer.status(layer).sharp, "{name}");
    }
}
