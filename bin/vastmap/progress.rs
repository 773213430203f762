//! The bar that shows, on a terminal, how far a slice has come.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

const STEPS: u64 = 1000;

/// Clones share one bar.
#[derive(Clone, Default)]
pub struct Progress(Arc<Mutex<Option<ProgressBar>>>);

impl Progress {
    pub fn show(&self, share: f64) {
        self.bar()
            .get_or_insert_with(new_bar)
            .set_position((share * STEPS as f64) as u64);
    }

    /// Clears the bar, and returns how long it was there.
    pub fn finish(&self) -> Duration {
        let bar = self.bar().take().inspect(ProgressBar::finish_and_clear);
        bar.map(|bar| bar.elapsed()).unwrap_or_default()
    }

    fn bar(&self) -> MutexGuard<'_, Option<ProgressBar>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn new_bar() -> ProgressBar {
    let style = ProgressStyle::with_template("slicing {wide_bar} {percent:>3}%  {eta:>4} left");
    ProgressBar::new(STEPS).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}
