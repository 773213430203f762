//! Cuts one tile out of its strips, in the shape that its layout stores.

use super::strips::Job;
use crate::encode::Pixels;
use vastmap_core::base::color::alpha_range;
use vastmap_core::base::image::{Region, narrow_to_rgb, repeat_edges, widen_to_rgba};
use vastmap_core::grid::Pyramid;
use vastmap_map::{Edge, Layout};

pub(super) struct Cutter {
    pub(super) pyramid: Pyramid,
    pub(super) layout: Layout,
    pub(super) channels: usize,
    /// What lies beyond the map's edge in the layouts whose readers draw whole tiles.
    pub(super) padding: [u8; 4],
}

impl Cutter {
    /// An opaque tile comes out as RGB.
    pub(super) fn cut<'a>(&self, job: Job, buffer: &'a mut Vec<u8>) -> Pixels<'a> {
        let filled = self.pyramid.filled(job.tile);
        let cropped = Region::new(0, 0, filled.width, filled.height);
        let (outer, inner) = match self.layout.traits().edge {
            Edge::Cropped => (cropped, cropped),
            Edge::Repeated | Edge::Blank => (self.pyramid.whole_tile(), filled),
        };
        buffer.resize(self.pyramid.tile_bytes(), 0);
        self.copy_rows(job, buffer, outer, inner);
        let mut channels = self.pad(buffer, outer, inner);

        let count = (outer.width * outer.height) as usize;
        if channels == 4 && alpha_range(&buffer[..count * 4]).0 == 255 {
            narrow_to_rgb(buffer, count);
            channels = 3;
        }
        Pixels {
            bytes: &buffer[..count * channels],
            size: [outer.width, outer.height],
            channels,
        }
    }

    /// Fills `inner` of a buffer that holds `outer`, and lets the strips go.
    fn copy_rows(
        &self,
        Job { tile, strips }: Job,
        buffer: &mut [u8],
        outer: Region,
        inner: Region,
    ) {
        let filled = self.pyramid.filled(tile);
        let [left, top] = self.pyramid.origin(tile);
        let x = (left + i64::from(filled.x)) as usize;
        let y = (top + i64::from(filled.y)) as u32;
        let length = filled.width as usize * self.channels;
        for strip in strips.iter() {
            for row in strip.rows.start.max(y)..strip.rows.end.min(y + filled.height) {
                let first = (inner.y + row - y) as usize * outer.width as usize + inner.x as usize;
                let source = &strip.row(row)[x * self.channels..][..length];
                buffer[first * self.channels..][..length].copy_from_slice(source);
            }
        }
    }

    /// Fills the rest of `outer`. Returns the channels that the buffer then has.
    fn pad(&self, buffer: &mut [u8], outer: Region, inner: Region) -> usize {
        // No web viewer reads an archive with a gutter, so that is padded for games, as a grid is.
        let repeats_edges =
            self.layout.traits().edge == Edge::Repeated || self.pyramid.gutter() > 0;
        match (repeats_edges, self.channels) {
            _ if inner == outer => {}
            (true, 3) => repeat_edges::<3>(buffer, outer.width, inner, outer),
            (true, _) => repeat_edges::<4>(buffer, outer.width, inner, outer),
            (false, _) => {
                self.blank_outside(buffer, outer, inner);
                return 4;
            }
        }
        self.channels
    }

    fn blank_outside(&self, buffer: &mut [u8], outer: Region, inner: Region) {
        widen_to_rgba(buffer, (outer.width * outer.height) as usize, self.channels);
        let rows = buffer
            .as_chunks_mut::<4>()
            .0
            .chunks_mut(outer.width as usize);
        for (y, row) in (0..).zip(rows) {
            let is_on_map = (inner.y..inner.bottom()).contains(&y);
            let kept = if is_on_map { inner.right() } else { 0 };
            row[kept as usize..].fill(self.padding);
        }
    }
}
