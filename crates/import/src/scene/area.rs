//! A rectangle of whole pixels or cells, which may lie anywhere.

use std::ops::Range;

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Area {
    pub(super) columns: Range<i64>,
    pub(super) rows: Range<i64>,
}

impl Area {
    pub(super) fn new([left, top]: [i64; 2], [width, height]: [i64; 2]) -> Self {
        Self {
            columns: left..left + width,
            rows: top..top + height,
        }
    }

    pub(super) fn corner(&self) -> [i64; 2] {
        [self.columns.start, self.rows.start]
    }

    pub(super) fn size(&self) -> [i64; 2] {
        [&self.columns, &self.rows].map(|span| (span.end - span.start).max(0))
    }

    pub(super) fn pixels(&self) -> u64 {
        let [width, height] = self.size();
        (width as u64).saturating_mul(height as u64)
    }

    #[inline]
    pub(super) fn moved(&self, [x, y]: [i64; 2]) -> Self {
        Self {
            columns: self.columns.start + x..self.columns.end + x,
            rows: self.rows.start + y..self.rows.end + y,
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.columns.is_empty() || self.rows.is_empty()
    }

    /// The smallest area around both.
    pub(super) fn joined(self, other: Self) -> Self {
        if self.is_empty() {
            other
        } else if other.is_empty() {
            self
        } else {
            Self {
                columns: hull(&self.columns, &other.columns),
                rows: hull(&self.rows, &other.rows),
            }
        }
    }
}

pub(super) fn hull(a: &Range<i64>, b: &Range<i64>) -> Range<i64> {
    a.start.min(b.start)..a.end.max(b.end)
}

#[inline]
pub(super) fn overlap(a: &Range<i64>, b: &Range<i64>) -> Range<i64> {
    let start = a.start.max(b.start);
    start..a.end.min(b.end).max(start)
}

/// Where `part` lies in a slice that starts at `first`.
#[inline]
pub(super) fn indices(part: &Range<i64>, first: i64) -> Range<usize> {
    if part.is_empty() {
        return 0..0;
    }
    (part.start - first) as usize..(part.end - first) as usize
}
