//! A few rows of a PNG, laid out to be unfiltered together.

use std::ops::Range;

pub(super) const ROWS: usize = 16;
/// Before each row, and at least twice over after it: room for the rows to be read askew.
pub(super) const PADDING: usize = 64;

/// How a row's bytes were predicted.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum RowFilter {
    #[default]
    None,
    Left,
    Up,
    Average,
    Paeth,
}

impl RowFilter {
    pub(super) fn from_byte(byte: u8) -> Option<Self> {
        let all = [Self::None, Self::Left, Self::Up, Self::Average, Self::Paeth];
        all.get(usize::from(byte)).copied()
    }
}

/// The padding before each row is zeros, as are the pixels left of a picture.
#[derive(Default)]
pub struct Band {
    /// The row above the band, and then its own.
    pub(super) lines: Vec<u8>,
    pub(super) stride: usize,
    pub(super) row_bytes: usize,
    pub(super) filters: [RowFilter; ROWS],
    /// The last band of a picture may have fewer.
    pub(super) rows: usize,
}

impl Band {
    pub(super) fn new(row_bytes: usize) -> Self {
        let stride = stride(row_bytes);
        Self {
            lines: vec![0; (ROWS + 1) * stride],
            stride,
            row_bytes,
            ..Self::default()
        }
    }

    /// The memory that one takes.
    pub fn bytes(row_bytes: usize) -> u64 {
        (ROWS + 1) as u64 * stride(row_bytes) as u64
    }

    pub(super) fn row(&self, index: usize) -> &[u8] {
        &self.lines[self.line(index + 1)]
    }

    pub(super) fn row_mut(&mut self, index: usize) -> &mut [u8] {
        let line = self.line(index + 1);
        &mut self.lines[line]
    }

    pub(super) fn set_above(&mut self, row: &[u8]) {
        let line = self.line(0);
        self.lines[line].copy_from_slice(row);
    }

    fn line(&self, index: usize) -> Range<usize> {
        let start = index * self.stride + PADDING;
        start..start + self.row_bytes
    }
}

/// An odd number of cache lines, or the rows would all compete for the same few places in the cache.
fn stride(row_bytes: usize) -> usize {
    ((row_bytes + 3 * PADDING).div_ceil(64) | 1) * 64
}
