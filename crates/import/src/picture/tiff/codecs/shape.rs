//! What one chunk holds.

#[derive(Clone, Copy)]
pub(in crate::picture::tiff) struct Shape {
    pub(in crate::picture::tiff) width: u32,
    /// The rows that lie in the picture, and those that a full chunk has.
    pub(in crate::picture::tiff) rows: u32,
    pub(in crate::picture::tiff) most_rows: u32,
    /// For each pixel, and for each sample.
    pub(in crate::picture::tiff) samples: usize,
    pub(in crate::picture::tiff) bits: usize,
}

impl Shape {
    pub(in crate::picture::tiff) fn row_bytes(self) -> usize {
        (self.width as usize * self.samples * self.bits).div_ceil(8)
    }
}
