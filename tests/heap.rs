//! Cancelled loads stay in the budget. This is a program of its own, since it replaces the allocator.

#[path = "../benches/common/heap.rs"]
mod heap;
#[path = "../benches/common/slow.rs"]
mod slow;

use std::thread::sleep;
use std::time::Duration;

#[test]
fn a_slow_source_keeps_the_heap_near_the_budget() {
    let budget = 32 << 20;
    let ((), heap) = heap::peak_of(|| {
        let map = slow::map(512, Duration::from_millis(100)).unwrap();
        slow::fly(&[map], budget, [1920, 1080], || {
            sleep(Duration::from_millis(2))
        })
    })
    .unwrap();
    assert!(
        (budget / 4..budget * 5 / 4).contains(&(heap as u64)),
        "{heap}"
    );
}
