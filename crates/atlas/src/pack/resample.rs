//! Scales a sprite. Each new pixel is the mean of the light on the area that it covers, weighted by alpha.

use std::ops::Range;

use super::cut::Cut;
use vastmap_core::base::color::{LIGHT, Light};
use vastmap_core::base::image::Image;

/// Along one axis, from the stored pixels to the new ones.
struct Axis {
    /// The canvas's length before and after. In the unit where its length is their product, all edges are whole.
    from: u64,
    to: u64,
    stored: Range<u64>,
}

pub(super) fn scaled_size(size: [u32; 2], factor: f64) -> [u32; 2] {
    size.map(|side| ((f64::from(side) * factor).round() as u32).max(1))
}

/// The whole canvas is scaled, so the frames of an animation stay in step however they are trimmed.
pub(super) fn scaled(cut: Cut, factor: f64) -> Cut {
    let source_size = scaled_size(cut.source_size, factor);
    if source_size == cut.source_size {
        return cut;
    }
    let [across, down] = [0, 1].map(|axis| Axis {
        from: cut.source_size[axis].into(),
        to: source_size[axis].into(),
        stored: cut.offset[axis].into()..(cut.offset[axis] + cut.pixels.size()[axis]).into(),
    });
    let columns: Vec<_> = across.covered().map(|x| across.shares(x)).collect();
    let rows: Vec<_> = down.covered().map(|y| down.shares(y)).collect();
    let light = &*LIGHT;
    let pixels = Image::from_fn(columns.len() as u32, rows.len() as u32, |x, y| {
        let parts = rows[y as usize].iter().flat_map(|&(y, height)| {
            let pixels = &cut.pixels;
            columns[x as usize]
                .iter()
                .map(move |&(x, width)| (pixels.pixel(x, y), width * height))
        });
        mean(parts, across.from * down.from, light)
    });
    Cut {
        pixels: pixels.into(),
        offset: [across, down].map(|axis| axis.covered().start as u32),
        source_size,
    }
}

/// What the parts leave of `area` is transparent.
fn mean(parts: impl Iterator<Item = ([u8; 4], u64)>, area: u64, light: &Light) -> [u8; 4] {
    let mut sums = [0; 3];
    let mut total = 0;
    for (pixel, share) in parts {
        let weight = share * u64::from(pixel[3]);
        total += weight;
        for (sum, value) in sums.iter_mut().zip(pixel) {
            *sum += weight * u64::from(light.to_linear(value));
        }
    }
    let [r, g, b] = sums.map(|sum| light.to_srgb((sum / total.max(1)) as u32));
    [r, g, b, ((total + area / 2) / area) as u8]
}

impl Axis {
    /// The new pixels that any stored one falls on.
    fn covered(&self) -> Range<u64> {
        self.stored.start * self.to / self.from..(self.stored.end * self.to).div_ceil(self.from)
    }

    /// The stored pixels under a new one, each with the length that they share.
    fn shares(&self, new: u64) -> Vec<(u32, u64)> {
        let start = new * self.from;
        let end = start + self.from;
        let under =
            (start / self.to).max(self.stored.start)..end.div_ceil(self.to).min(self.stored.end);
        let share = |old: u64| end.min((old + 1) * self.to) - start.max(old * self.to);
        under
            .map(|old| ((old - self.stored.start) as u32, share(old)))
            .collect()
    }
}
