//! Refuses, from its header, a picture that would not fit in memory.

use vastmap_core::base::error::{At, Error, Result};
use vastmap_core::base::text;
use vastmap_import::picture::Picture;

/// `besides` is what the slicer needs on top of what the picture holds.
pub(super) fn check(picture: &Picture<'_>, besides: u64, limit: u64) -> Result<()> {
    let needed = picture.held.bytes.saturating_add(besides);
    if needed <= limit {
        return Ok(());
    }
    let [width, height] = picture.size;
    let [needed, limit] = [needed, limit].map(text::bytes);
    let advice = picture.held.reason.filter(|_| picture.held.bytes > besides);
    let advice =
        advice.unwrap_or("a few rows of tiles are held at once: use a smaller --tile-size");
    let message = format!(
        "slicing {width}×{height} px needs {needed}, over the limit of {limit}; {advice}, or raise --max-memory"
    );
    Err(Error::limit(message)).at(&picture.name)
}
