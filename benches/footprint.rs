//! What slow sources cost: the real heap beside the budget, and the threads for many maps.

#[path = "common/heap.rs"]
mod heap;
#[path = "common/slow.rs"]
mod slow;

use std::thread::sleep;
use std::time::Duration;

use vastmap::{Map, Result};

const FRAME: Duration = Duration::from_micros(16_667);
const LOAD_TIME: Duration = Duration::from_secs(1);

fn main() -> Result<()> {
    println!("| maps | tile size | viewport | budget | peak heap ÷ budget | most threads |");
    println!("|---|---|---|---|---|---|");
    measure(1, 256, [1920, 1080], 128)?;
    measure(1, 256, [3840, 2160], 64)?;
    measure(1, 1024, [3840, 2160], 64)?;
    measure(20, 256, [1920, 1080], 128)?;
    measure(20, 64, [1920, 1080], 128)
}

fn measure(count: usize, tile_size: u32, viewport: [u32; 2], mebibytes: u64) -> Result<()> {
    let budget = mebibytes << 20;
    let mut threads = 0;
    let ((), heap) = heap::peak_of(|| {
        let maps: Result<Vec<Map>> = (0..count)
            .map(|_| slow::map(tile_size, LOAD_TIME))
            .collect();
        slow::fly(&maps?, budget, viewport, || {
            threads = threads.max(count_threads());
            sleep(FRAME);
        })
    })?;
    let share = heap as f64 / budget as f64;
    let [width, height] = viewport;
    println!(
        "| {count} | {tile_size} | {width}×{height} | {mebibytes} MiB | {share:.2} | {threads} |"
    );
    Ok(())
}

/// The whole process's, on Linux.
fn count_threads() -> usize {
    std::fs::read_dir("/proc/self/task").map_or(0, Iterator::count)
}
