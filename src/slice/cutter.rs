//! Cuts one tile out of its strips, in the shape that its layout stores.

use super::strips::Job;
use crate::base::color::alpha_range;
use crate::base::image::{Region, narrow_to_rgb, repeat_edges, widen_to_rgba};
use crate::codec::Pixels;
use crate::grid::Pyramid;
use crate::map::Layout;

pub(super) struct Cutter {
    pub(super) pyramid: Pyramid,
    pub(super) layout: Layout,
    pub(super) channels: usize,
    /// What lies beyond the map's edge in the layouts whose readers draw whole tiles.
    pub(super) padding: [u8; 4],
}

impl Cutter {
    /// An opaque tile comes out as RGB.
    pub(super) fn cut<'a>(&self, Job { tile, strips }: Job, buffer: &'a mut Vec<u8>) -> Pixels<'a> {
        let (filled, [left, top]) = (self.pyramid.filled(tile), self.pyramid.origin(tile));
        let cropped = Region {
            x: 0,
            y: 0,
            ..filled
        };
        let (outer, inner) = if self.layout == Layout::DeepZoom {
            (cropped, cropped)
        } else {
            (self.pyramid.whole_tile(), filled)
        };
        let (width, count, mut channels) = (
            outer.width as usize,
            (outer.width * outer.height) as usize,
            self.channels,
        );
        buffer.resize(self.pyramid.tile_bytes(), 0);

        let (x, y) = (
            (left + i64::from(filled.x)) as usize,
            (top + i64::from(filled.y)) as u32,
        );
        let length = filled.width as usize * channels;
        for strip in strips.iter() {
            for row in strip.rows.start.max(y)..strip.rows.end.min(y + filled.height) {
                let start = ((inner.y + row - y) as usize * width + inner.x as usize) * channels;
                buffer[start..][..length]
                    .copy_from_slice(&strip.row(row)[x * channels..][..length]);
            }
        }
        drop(strips);

        // No web viewer reads an archive with a gutter, so that is padded for games, as a grid is.
        let repeats_edges = self.layout == Layout::Grid || self.pyramid.gutter() > 0;
        match (repeats_edges, channels) {
            _ if inner == outer => {}
            (true, 3) => repeat_edges::<3>(buffer, outer.width, inner, outer),
            (true, _) => repeat_edges::<4>(buffer, outer.width, inner, outer),
            _ => {
                widen_to_rgba(buffer, count, channels);
                channels = 4;
                for (y, row) in (0..).zip(buffer.as_chunks_mut::<4>().0.chunks_mut(width)) {
                    let kept = if (inner.y..inner.bottom()).contains(&y) {
                        inner.right()
                    } else {
                        0
                    };
                    row[kept as usize..].fill(self.padding);
                }
            }
        }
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
}
