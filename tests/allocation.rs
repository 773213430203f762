//! An update allocates nothing while the view is still. This is a program of its own, since it replaces the allocator.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::time::Duration;

use vastmap::{Cast, Map, Region, Sampler, Streamer, View};

thread_local!(static ALLOCATIONS: Cell<u64> = const { Cell::new(0) });

struct Counting;

// SAFETY: every call is passed on unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn a_still_view_allocates_nothing() {
    let mut streamer = Streamer::new();
    let layer = streamer
        .add(&Map::from_bytes(include_bytes!("fixtures/v1/one.pmtiles")).unwrap())
        .unwrap();
    let view = View::new([12.0, 10.0], 1.0, [24, 20]);
    streamer.set_view(layer, view);
    streamer
        .wait(layer, Duration::from_secs(60), |_| ())
        .unwrap();

    let before = ALLOCATIONS.get();
    for _ in 0..100 {
        std::thread::sleep(Duration::from_millis(2));
        streamer.set_view(layer, view);
        streamer.update(|_| ());
        assert_eq!(streamer.quads(layer).count(), 4);
    }
    assert!(before > 0 && ALLOCATIONS.get() == before);
}

#[test]
fn sampling_what_is_kept_allocates_nothing() {
    let map = Map::from_bytes(include_bytes!("fixtures/v1/one.pmtiles")).unwrap();
    let mut sampler = Sampler::new(&map, 1 << 20);
    let region = Region::new(0, 0, 24, 20);
    sampler.wait(region, Duration::from_secs(60)).unwrap();

    let before = ALLOCATIONS.get();
    assert!(sampler.keep(region));
    assert_eq!(sampler.get(20, 17), Some([80, 68, 128, 255]));
    assert_eq!(
        sampler.cast([0.0, 0.0], [23.0, 19.0], |_| false),
        Cast::Clear
    );
    assert_eq!(ALLOCATIONS.get(), before);
}
