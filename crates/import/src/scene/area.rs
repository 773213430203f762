//! A rectangle of whole pixels or cells, which may lie anywhere.

use std::ops::Range;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Area {
    pub(crate) columns: Range<i64>,
    pub(crate) rows: Range<i64>,
}

/// Far beyond any canvas, and far from overflowing.
pub(crate) const EVERYWHERE: Range<i64> = -(1 << 60)..1 << 60;

impl Area {
    pub(crate) const ALL: Self = Self {
        columns: EVERYWHERE,
        rows: EVERYWHERE,
    };

    pub(crate) fn new([left, top]: [i64; 2], [width, height]: [i64; 2]) -> Self {
        Self {
            columns: left..left + width,
            rows: top..top + height,
        }
    }

    pub(crate) fn corner(&self) -> [i64; 2] {
        [self.columns.start, self.rows.start]
    }

    pub(crate) fn size(&self) -> [i64; 2] {
        [&self.columns, &self.rows].map(|span| (span.end - span.start).max(0))
    }

    pub(crate) fn pixels(&self) -> u64 {
        let [width, height] = self.size();
        (width as u64).saturating_mul(height as u64)
    }

    #[inline]
    pub(crate) fn moved(&self, [x, y]: [i64; 2]) -> Self {
        Self {
            columns: self.columns.start + x..self.columns.end + x,
            rows: self.rows.start + y..self.rows.end + y,
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.columns.is_empty() || self.rows.is_empty()
    }

    pub(crate) fn grown(&self, by: i64) -> Self {
        Self {
            columns: self.columns.start - by..self.columns.end + by,
            rows: self.rows.start - by..self.rows.end + by,
        }
    }

    /// What lies in both.
    #[inline]
    pub(crate) fn within(&self, other: &Self) -> Self {
        Self {
            columns: overlap(&self.columns, &other.columns),
            rows: overlap(&self.rows, &other.rows),
        }
    }

    /// The smallest area around both.
    pub(crate) fn joined(self, other: Self) -> Self {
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

pub(crate) fn hull(a: &Range<i64>, b: &Range<i64>) -> Range<i64> {
    a.start.min(b.start)..a.end.max(b.end)
}

#[inline]
pub(crate) fn overlap(a: &Range<i64>, b: &Range<i64>) -> Range<i64> {
    let start = a.start.max(b.start);
    start..a.end.min(b.end).max(start)
}

/// Where `part` lies in a slice that starts at `first`.
#[inline]
pub(crate) fn indices(part: &Range<i64>, first: i64) -> Range<usize> {
    if part.is_empty() {
        return 0..0;
    }
    (part.start - first) as usize..(part.end - first) as usize
}
