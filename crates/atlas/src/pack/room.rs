//! How large one sprite may be, and all of them together.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};

use rayon::prelude::*;

use vastmap_core::base::error::{Error, Result};

/// As much as the pages of an atlas that can be opened.
const MOST_BYTES: u64 = 4 << 30;

/// A page, for a sprite that is yet to be scaled and extruded.
#[derive(Clone, Copy)]
pub(super) struct Room {
    pub(super) page: [u32; 2],
    pub(super) may_turn: bool,
    pub(super) extrude: u32,
    pub(super) scale: f64,
}

/// The bytes of the sprites so far.
pub(super) struct Tally(pub(super) AtomicU64);

impl Room {
    /// It errs towards yes, by the pixels that rounding may take.
    pub(super) fn takes(&self, size: [u32; 2]) -> bool {
        let [width, height] =
            size.map(|side| (f64::from(side) * self.scale).floor() + f64::from(2 * self.extrude));
        let [page_width, page_height] = self.page.map(f64::from);
        let fits = |width, height| width <= page_width && height <= page_height;
        fits(width, height) || (self.may_turn && fits(height, width))
    }

    pub(super) fn refusal(&self, [width, height]: [u32; 2], what: &str) -> Error {
        let [page_width, page_height] = self.page;
        Error::limit(format!(
            "the sprite is {width}×{height} px, and {what} does not fit a page of at most {page_width}×{page_height}; \
             raise the width or the maximum size, or scale it down"
        ))
    }
}

impl Tally {
    pub(super) fn add(&self, bytes: u64) -> Result<()> {
        if self.0.fetch_add(bytes, Ordering::Relaxed) + bytes > MOST_BYTES {
            return Err(Error::limit(
                "with this, the sprites take over 4 GiB; make several atlases of them",
            ));
        }
        Ok(())
    }
}

/// Works on all cores, and ends early with the error of the first item that has one.
pub(super) fn each<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn(&T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let first_failed = AtomicUsize::new(usize::MAX);
    let wanted = items
        .par_iter()
        .enumerate()
        .filter(|(index, _)| *index < first_failed.load(Ordering::Relaxed));
    let results = wanted.map(|(index, item)| {
        work(item).inspect_err(|_| {
            first_failed.fetch_min(index, Ordering::Relaxed);
        })
    });
    results.collect::<Vec<_>>().into_iter().collect()
}
