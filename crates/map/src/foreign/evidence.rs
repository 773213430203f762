//! Tells a `z/a/b` folder's order from its pixels.
//!
//! In every order, the tile (a, b) has the children (2a, 2b) to (2a + 1, 2b + 1). The order says which quarter of the
//! parent each of them is, so a parent that differs from quarter to quarter shows it.

use crate::order::Order;
use vastmap_core::base::image::Image;

/// A child is compared as so many blocks a side, which forgives filters, JPEG and labels.
const BLOCKS: u32 = 8;
/// An order is ruled out if it fits this many times worse than the best, and by this much for each byte.
const RATIO: f64 = 2.0;
const MARGIN: f64 = 0.5;

/// How badly each order fits the parents so far.
#[derive(Default)]
pub(super) struct Evidence {
    misfits: [f64; Order::ALL.len()],
}

impl Evidence {
    /// `offsets` are the child's numbers less twice its parent's. Cropped tiles are passed over.
    pub(super) fn add(&mut self, parent: &Image, child: &Image, offsets: [u32; 2]) {
        let side = child.width();
        if child.height() != side || side < 2 * BLOCKS {
            return;
        }
        let expected = means(child, [0, 0], side);
        for (misfit, order) in self.misfits.iter_mut().zip(Order::ALL) {
            let quarter = order.place(offsets, 2).unwrap_or_default();
            let found = means(parent, quarter.map(|half| half * (side / 2)), side / 2);
            let differences = found.iter().zip(&expected).map(|(a, b)| (a - b).abs());
            *misfit += differences.sum::<f64>() / expected.len() as f64;
        }
    }

    /// The orders that are not ruled out, in the order of how common they are.
    pub(super) fn candidates(&self) -> Vec<Order> {
        let best = self.misfits.into_iter().fold(f64::INFINITY, f64::min);
        let fitting = Order::ALL
            .into_iter()
            .zip(self.misfits)
            .filter(|(_, misfit)| *misfit <= RATIO * best + MARGIN);
        fitting.map(|(order, _)| order).collect()
    }
}

/// The mean premultiplied colour of each block of a square. What lies outside the picture is transparent.
fn means(image: &Image, [left, top]: [u32; 2], side: u32) -> Vec<f64> {
    let mut sums = vec![[0.0; 4]; (BLOCKS * BLOCKS) as usize];
    let mut counts = vec![0.0; sums.len()];
    for y in 0..side {
        for x in 0..side {
            let block = (y * BLOCKS / side * BLOCKS + x * BLOCKS / side) as usize;
            counts[block] += 1.0;
            if left + x < image.width() && top + y < image.height() {
                let [r, g, b, alpha] = image.pixel(left + x, top + y).map(f64::from);
                for (sum, value) in sums[block].iter_mut().zip([r, g, b, 255.0]) {
                    *sum += value * alpha / 255.0;
                }
            }
        }
    }
    sums.iter()
        .zip(counts)
        .flat_map(|(sums, count)| sums.map(|sum| sum / count))
        .collect()
}
