//! The orders in which tools number the tiles of a `z/a/b` folder.

use std::fmt;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Order {
    /// Whether the row comes before the column.
    pub(super) is_transposed: bool,
    /// Whether rows count from the bottom.
    pub(super) is_flipped: bool,
}

/// What is added to the numbers in a set's names so that none is negative.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Shift {
    pub(super) zoom: u32,
    /// To the two numbers of the deepest zoom. It halves evenly with each zoom above.
    pub(super) numbers: [u32; 2],
}

impl Shift {
    /// The numbers in the name of a tile that is `level` zooms above the deepest.
    pub(super) fn undo(self, level: u32, numbers: [u32; 2]) -> [i64; 2] {
        [0, 1].map(|axis| i64::from(numbers[axis]) - (i64::from(self.numbers[axis]) >> level))
    }

    /// A zoom as its folder is named.
    pub(super) fn zoom_name(self, zoom: u32) -> i64 {
        i64::from(zoom) - i64::from(self.zoom)
    }

    /// `z/a/b`, for shifted numbers.
    pub(super) fn path(self, zoom: u32, deepest: u32, numbers: [u32; 2]) -> String {
        let [a, b] = self.undo(deepest - zoom, numbers);
        format!("{}/{a}/{b}", self.zoom_name(zoom))
    }
}

impl Order {
    pub(super) const XYZ: Self = Self::new(false, false);
    pub(super) const TMS: Self = Self::new(false, true);
    pub(super) const ZYX: Self = Self::new(true, false);
    pub(super) const ALL: [Self; 4] = [Self::XYZ, Self::TMS, Self::ZYX, Self::new(true, true)];

    const fn new(is_transposed: bool, is_flipped: bool) -> Self {
        Self {
            is_transposed,
            is_flipped,
        }
    }

    /// Between the numbers in a name and x and y, either way, without flipping.
    pub(super) fn swapped(self, [a, b]: [u32; 2]) -> [u32; 2] {
        if self.is_transposed { [b, a] } else { [a, b] }
    }

    /// The column and the row of the tile with these numbers, in a grid of so many rows.
    pub(super) fn place(self, numbers: [u32; 2], rows: u32) -> Option<[u32; 2]> {
        let [x, y] = self.swapped(numbers);
        let from_far_side = rows.checked_sub(y)?.checked_sub(1)?;
        Some([x, if self.is_flipped { from_far_side } else { y }])
    }

    pub(super) fn numbers(self, [column, row]: [u32; 2], rows: u32) -> [u32; 2] {
        self.swapped([column, if self.is_flipped { rows - 1 - row } else { row }])
    }
}

/// As in a mosaic's pattern.
impl fmt::Display for Order {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let y = if self.is_flipped { "{-y}" } else { "{y}" };
        if self.is_transposed {
            write!(f, "{y}/{{x}}")
        } else {
            write!(f, "{{x}}/{y}")
        }
    }
}
