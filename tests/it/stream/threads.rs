//! Sources that block, on the threads that ship.

use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, RwLock};
use std::thread::{self, sleep};
use std::time::Duration;

use vastmap::{ErrorKind, Map, Pyramid, Streamer, TileId, View};

use crate::support::{LONG, map_of, marked, marked_map, update_until};

fn view() -> View {
    View::new([512.0; 2], 1.0, [320, 320])
}

/// A map that calls `wait` in every load but the top tile's.
fn map_that(wait: impl Fn() + Send + Sync + 'static) -> Map {
    let pyramid = Pyramid::new(1024, 1024, 16).unwrap();
    map_of(pyramid, move |tile, _| {
        if Some(tile) != pyramid.top() {
            wait();
        }
        Ok(marked(tile, 16))
    })
}

/// Holds its map's loads for as long as it is locked for writing.
#[derive(Default)]
struct Trap {
    lock: RwLock<()>,
    caught: AtomicUsize,
}

impl Trap {
    fn map(self: &Arc<Self>) -> Map {
        let trap = self.clone();
        map_that(move || {
            // Slow enough that the window opens wide.
            sleep(Duration::from_millis(20));
            trap.caught.fetch_add(1, SeqCst);
            drop(trap.lock.read());
            trap.caught.fetch_sub(1, SeqCst);
        })
    }
}

#[test]
fn a_hung_source_holds_up_neither_another_map_nor_a_reload() {
    let trap = Arc::<Trap>::default();
    let mut streamer = Streamer::builder().budget(1 << 20).build();
    let hung = streamer.add(&trap.map()).unwrap();
    streamer.set_view(hung, view());
    update_until(&mut streamer, |streamer| {
        streamer.status(hung).progress > 0.3
    });
    let _shut = trap.lock.write();
    update_until(&mut streamer, |_| trap.caught.load(SeqCst) > 1);

    let other = streamer.add(&marked_map(1024, 1024, 16)).unwrap();
    streamer.set_view(other, view());
    streamer.wait(other, LONG, |tile| tile.id()).unwrap();
    streamer.reload(hung, &marked_map(1024, 1024, 16)).unwrap();
    streamer.wait(hung, LONG, |tile| tile.id()).unwrap();
    assert!(streamer.status(hung).sharp && trap.caught.load(SeqCst) > 1);
}

#[test]
fn twenty_slow_maps_share_under_a_hundred_threads() {
    let threads = Arc::new(Mutex::new(HashSet::new()));
    let mut streamer = Streamer::new();
    for _ in 0..20 {
        let threads = threads.clone();
        let map = map_that(move || {
            threads.lock().unwrap().insert(thread::current().id());
            sleep(Duration::from_millis(30));
        });
        let layer = streamer.add(&map).unwrap();
        streamer.set_view(layer, view());
    }
    update_until(&mut streamer, |streamer| {
        streamer.stats().tiles_loaded > 3000
    });
    let count = threads.lock().unwrap().len();
    assert!((20..=95).contains(&count), "{count}");
}

#[test]
fn a_shutdown_returns_once_no_thread_holds_the_source() {
    let trap = Arc::<Trap>::default();
    let mut streamer = Streamer::new();
    let layer = streamer.add(&trap.map()).unwrap();
    streamer.set_view(layer, view());
    update_until(&mut streamer, |streamer| {
        streamer.status(layer).progress > 0.1
    });
    streamer.shutdown(LONG).unwrap();
    assert_eq!(Arc::strong_count(&trap), 1);
}

#[test]
fn a_shutdown_gives_up_on_a_hung_source_and_says_so() {
    let trap = Arc::<Trap>::default();
    let _shut = trap.lock.write();
    let mut streamer = Streamer::<TileId>::new();
    let layer = streamer.add(&trap.map()).unwrap();
    streamer.set_view(layer, view());
    update_until(&mut streamer, |_| trap.caught.load(SeqCst) > 0);
    let error = streamer.shutdown(Duration::from_millis(50)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unavailable);
}
