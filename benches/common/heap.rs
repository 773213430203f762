//! Replaces the allocator with one that counts the bytes in use.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use vastmap::Result;

static HEAP: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

struct Measured;

// SAFETY: every call is passed on unchanged.
unsafe impl GlobalAlloc for Measured {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let in_use = HEAP.fetch_add(layout.size(), Relaxed) + layout.size();
        PEAK.fetch_max(in_use, Relaxed);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HEAP.fetch_sub(layout.size(), Relaxed);
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Measured = Measured;

/// Also returns the most heap that `work` added.
pub fn peak_of<R>(work: impl FnOnce() -> Result<R>) -> Result<(R, usize)> {
    let before = HEAP.load(Relaxed);
    PEAK.store(before, Relaxed);
    Ok((work()?, PEAK.load(Relaxed) - before))
}
