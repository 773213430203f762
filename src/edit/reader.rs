//! Reads the paint at single pixels, for samplers.

use std::sync::Arc;

use lru::LruCache;
use rustc_hash::FxBuildHasher;

use super::block::{Paint, SIDE, UNTOUCHED, on_ground};
use super::plane::Plane;
use super::tree::{Node, Place};
use vastmap_core::base::image::Region;

/// 4 MiB of planes: a few blocks for each of some hundred actors.
const MOST_UNPACKED: usize = 1024;

/// Keeps the planes that it has lately had to unpack.
pub(super) struct PaintReader {
    /// By the address of the packed stream.
    unpacked: LruCache<usize, Unpacked, FxBuildHasher>,
}

struct Unpacked {
    /// Holding it keeps its address from being used again.
    _stream: Arc<[u8]>,
    values: Vec<u8>,
}

impl Default for PaintReader {
    fn default() -> Self {
        Self {
            unpacked: LruCache::unbounded_with_hasher(FxBuildHasher),
        }
    }
}

impl PaintReader {
    pub(super) fn bytes(&self) -> u64 {
        (self.unpacked.len() * SIDE * SIDE) as u64
    }

    /// Lays a tree's paint on the ground's pixels of a region, which are given row by row.
    pub(super) fn apply(
        &mut self,
        root: &Node,
        place: Place,
        region: Region,
        pixels: &mut [[u8; 4]],
    ) {
        for (y, mut row) in (region.y..).zip(pixels.chunks_mut(region.width as usize)) {
            let mut x = region.x;
            while !row.is_empty() {
                let column = x as usize % SIDE;
                let (run, rest) = row.split_at_mut(row.len().min(SIDE - column));
                self.apply_run(
                    root.at(place, [x, y]),
                    y as usize % SIDE * SIDE + column,
                    run,
                );
                x += run.len() as u32;
                row = rest;
            }
        }
    }

    /// The pixels lie in one row of one block, from the index `first` on.
    fn apply_run(&mut self, block: &Node, first: usize, pixels: &mut [[u8; 4]]) {
        let mut paints = [block.plain().unwrap_or(UNTOUCHED); SIDE];
        let paints: &mut [Paint] = &mut paints[..pixels.len()];
        if let Node::Leaf(leaf) = block {
            for (channel, plane) in leaf.content.0.iter().enumerate() {
                let values = match plane {
                    Plane::Flat(value) => &[*value; SIDE][..],
                    Plane::Raw(values) => &values[first..],
                    Plane::Packed(stream) => &self.unpack(plane, stream)[first..],
                };
                for (paint, value) in paints.iter_mut().zip(values) {
                    paint[channel] = *value;
                }
            }
        }
        for (pixel, paint) in pixels.iter_mut().zip(paints) {
            *pixel = on_ground(*paint, *pixel);
        }
    }

    fn unpack(&mut self, plane: &Plane, stream: &Arc<[u8]>) -> &[u8] {
        if self.unpacked.len() > MOST_UNPACKED {
            self.unpacked.pop_lru();
        }
        let unpacked = self
            .unpacked
            .get_or_insert(stream.as_ptr().addr(), || Unpacked {
                _stream: stream.clone(),
                values: plane.values(SIDE).into_owned(),
            });
        &unpacked.values
    }
}
