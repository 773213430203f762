//! The orders in which tools number the tiles of a `z/a/b` folder.

use std::fmt;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Order {
    /// Whether the row comes before the column.
    pub(super) is_transposed: bool,
    /// Whether rows count from the bottom.
    pub(super) is_flipped: bool,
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
