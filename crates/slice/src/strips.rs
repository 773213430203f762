//! The rows of every level on their way to the encoders.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender, unbounded};

use vastmap_core::base::halve::{Halving, halve};
use vastmap_core::grid::{Pyramid, TileId};

/// Small enough to be halved while it is still in the processor's cache.
const STRIP_BYTES: usize = 512 << 10;

/// A few whole rows of one level. Its memory goes back to its [`Supply`] when it is dropped.
pub(super) struct Strip {
    pub(super) rows: Range<u32>,
    pub(super) bytes: Vec<u8>,
    stride: usize,
    home: Sender<Vec<u8>>,
}

impl Strip {
    pub(super) fn row(&self, y: u32) -> &[u8] {
        &self.bytes[(y - self.rows.start) as usize * self.stride..][..self.stride]
    }
}

impl Drop for Strip {
    fn drop(&mut self) {
        let _ = self.home.send(std::mem::take(&mut self.bytes));
    }
}

/// Hands out the strips of one level, from the top down, to be filled.
pub(super) struct Supply {
    rows: Range<u32>,
    strip_rows: u32,
    stride: usize,
    spare: (Sender<Vec<u8>>, Receiver<Vec<u8>>),
}

impl Supply {
    /// The strips have as many rows as those of a picture with `most_channels`, so that a tile's planes keep in step.
    pub(super) fn new(pyramid: &Pyramid, level: u8, channels: usize, most_channels: usize) -> Self {
        // Even, so that no pair of rows is split; the same at every level, so that two strips halve into one.
        let strip_rows = 1
            << (STRIP_BYTES / (pyramid.width() as usize * most_channels))
                .clamp(2, 64)
                .ilog2();
        let [width, height] = pyramid.level_size(level);
        Self {
            rows: 0..height,
            strip_rows,
            stride: width as usize * channels,
            spare: unbounded(),
        }
    }
}

impl Iterator for Supply {
    type Item = Strip;

    fn next(&mut self) -> Option<Strip> {
        let rows = self.rows.start..self.rows.end.min(self.rows.start + self.strip_rows);
        self.rows.start = rows.end;
        let length = rows.len() * self.stride;
        let mut bytes = self.spare.1.try_recv().unwrap_or_else(|_| vec![0; length]);
        bytes.truncate(length);
        (length > 0).then(|| Strip {
            rows,
            bytes,
            stride: self.stride,
            home: self.spare.0.clone(),
        })
    }
}

/// A tile and the strips that hold its rows.
pub(super) struct Job {
    pub(super) tile: TileId,
    pub(super) strips: Arc<[Arc<Strip>]>,
}

/// Takes level 0's strips in order, halves them through the pyramid, and gives out each tile once its rows are there.
pub(super) struct Cascade {
    pyramid: Pyramid,
    channels: usize,
    halving: Halving,
    levels: Vec<Level>,
}

struct Level {
    supply: Supply,
    filling: Option<Strip>,
    /// The finished strips that a tile still needs.
    held: VecDeque<Arc<Strip>>,
    next_tile_row: u32,
}

impl Cascade {
    pub(super) fn new(
        pyramid: Pyramid,
        channels: usize,
        most_channels: usize,
        halving: Halving,
    ) -> Self {
        let level = |level| Level {
            supply: Supply::new(&pyramid, level, channels, most_channels),
            filling: None,
            held: VecDeque::new(),
            next_tile_row: 0,
        };
        Self {
            pyramid,
            channels,
            halving,
            levels: (0..pyramid.levels()).map(level).collect(),
        }
    }

    /// Stops, with `None`, when `emit` does.
    pub(super) fn push(
        &mut self,
        strip: Strip,
        mut emit: impl FnMut(Job) -> Option<()>,
    ) -> Option<()> {
        let mut next = Some(strip);
        let mut level = 0;
        while let Some(strip) = next {
            next = self.halve_into(level + 1, &strip);
            self.release_tiles(level, strip, &mut emit)?;
            level += 1;
        }
        Some(())
    }

    /// Returns the strip of `level` if that fills it.
    fn halve_into(&mut self, level: u8, source: &Strip) -> Option<Strip> {
        let level = self.levels.get_mut(usize::from(level))?;
        let mut target = level.filling.take().or_else(|| level.supply.next())?;
        let first = (source.rows.start / 2 - target.rows.start) as usize;
        for (y, row) in source
            .rows
            .clone()
            .step_by(2)
            .zip(target.bytes.chunks_mut(target.stride).skip(first))
        {
            halve(
                source.row(y),
                source.row((y + 1).min(source.rows.end - 1)),
                self.channels,
                self.halving,
                row,
            );
        }
        if source.rows.end.div_ceil(2) == target.rows.end {
            return Some(target);
        }
        level.filling = Some(target);
        None
    }

    fn release_tiles(
        &mut self,
        index: u8,
        strip: Strip,
        emit: &mut impl FnMut(Job) -> Option<()>,
    ) -> Option<()> {
        let level = &mut self.levels[usize::from(index)];
        let ready = strip.rows.end;
        let [columns, rows] = self.pyramid.grid_size(index);
        level.held.push_back(Arc::new(strip));
        while level.next_tile_row < rows {
            let first = TileId::new(index, 0, level.next_tile_row);
            let top = self.pyramid.origin(first)[1];
            let filled = self.pyramid.filled(first);
            level.held.retain(|strip| i64::from(strip.rows.end) > top);
            if i64::from(ready) < top + i64::from(filled.bottom()) {
                break;
            }
            let strips: Arc<[_]> = level.held.iter().cloned().collect();
            (0..columns).try_for_each(|column| {
                emit(Job {
                    tile: TileId { column, ..first },
                    strips: strips.clone(),
                })
            })?;
            level.next_tile_row += 1;
        }
        Some(())
    }
}
