//! A sprite's pixels, which may be without their transparent border.

use std::sync::Arc;

use vastmap_core::base::color::alpha_range;
use vastmap_core::base::image::{Image, Region};

/// Clones share the pixels.
#[derive(Clone, Debug)]
pub(super) struct Cut {
    pub(super) pixels: Arc<Image>,
    pub(super) offset: [u32; 2],
    pub(super) source_size: [u32; 2],
}

impl Cut {
    pub(super) fn new(pixels: Image) -> Self {
        Self {
            offset: [0, 0],
            source_size: pixels.size(),
            pixels: pixels.into(),
        }
    }

    /// One pixel is left of a sprite that has none to see.
    pub(super) fn trimmed(self) -> Self {
        let rows = (0..self.pixels.height()).filter_map(|y| visible_in(self.pixels.row(y), y));
        let kept = rows
            .reduce(Region::joined)
            .unwrap_or(Region::new(0, 0, 1, 1));
        if [kept.width, kept.height] == self.pixels.size() {
            return self;
        }
        Self {
            pixels: self.pixels.crop(kept).into(),
            offset: [self.offset[0] + kept.x, self.offset[1] + kept.y],
            ..self
        }
    }

    pub(super) fn whole(self) -> Self {
        let [width, height] = self.pixels.size();
        if [width, height] == self.source_size {
            return self;
        }
        let mut whole = Image::new(self.source_size[0], self.source_size[1]);
        whole.copy_from(&self.pixels, Region::new(0, 0, width, height), self.offset);
        Self::new(whole)
    }

    pub(super) fn bytes(&self) -> u64 {
        self.pixels.pixels().len() as u64
    }
}

/// The part of row `y` from its first to its last pixel that is not fully transparent.
pub(super) fn visible_in(row: &[u8], y: u32) -> Option<Region> {
    if alpha_range(row).1 == 0 {
        return None;
    }
    let pixels = row.as_chunks::<4>().0;
    let first = pixels.iter().position(|pixel| pixel[3] > 0)?;
    let last = pixels.iter().rposition(|pixel| pixel[3] > 0)?;
    Some(Region::new(first as u32, y, (last - first + 1) as u32, 1))
}
