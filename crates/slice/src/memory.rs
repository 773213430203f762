//! Refuses, from its header, a picture that would not fit in memory.

use vastmap_core::base::error::{At, Error, Result};
use vastmap_core::base::text;
use vastmap_import::picture::{Held, Picture};

/// `pictures` are read together, and the first is named. `besides` is what the slicer needs on top of what they hold.
pub(super) fn check<'a>(
    pictures: impl IntoIterator<Item = &'a Picture<'a>>,
    besides: u64,
    limit: u64,
) -> Result<()> {
    let pictures = Vec::from_iter(pictures);
    let held = pictures
        .iter()
        .map(|picture| picture.held)
        .fold(Held::default(), Held::and);
    let needed = held.bytes.saturating_add(besides);
    if needed <= limit {
        return Ok(());
    }
    let [width, height] = pictures[0].size;
    let [needed, limit] = [needed, limit].map(text::bytes);
    let advice = held.reason.filter(|_| held.bytes > besides);
    let advice =
        advice.unwrap_or("a few rows of tiles are held at once: use a smaller --tile-size");
    let message = format!(
        "slicing {width}×{height} px needs {needed}, over the limit of {limit}; {advice}, or raise --max-memory"
    );
    Err(Error::limit(message)).at(&pictures[0].name)
}
