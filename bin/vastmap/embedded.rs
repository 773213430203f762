//! `slice --watch` as the Godot addon and the Vite plug-in run it.
//!
//! Each line of stderr is `progress: PERCENT`, `warning: TEXT`, `error: TEXT` or `sliced: TILES`. One of the last two ends a slice.

use std::path::Path;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use vastmap::{Cancel, Result, Slicer};

use crate::terminal::warn_of;

pub fn watch(slicer: Slicer, input: &Path, output: &Path, cancel: Cancel) -> Result<()> {
    // The pipe closes also when the editor crashes, so no watch is left behind.
    std::thread::spawn(move || {
        let _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
        cancel.cancel();
    });
    let told = AtomicU8::new(u8::MAX);
    let slicer = slicer.on_progress(move |share| {
        let percent = (100.0 * share) as u8;
        if told.swap(percent, Relaxed) != percent {
            complain!("progress: {percent}");
        }
    });
    for outcome in slicer.watch(input, output)? {
        match outcome {
            Ok(sliced) => {
                warn_of(&sliced.warnings);
                complain!("sliced: {}", sliced.tiles);
            }
            Err(error) => complain!("error: {error}"),
        }
    }
    Ok(())
}
