//! Applies a picture's orientation.

use image::metadata::Orientation;

use super::rows::Rows;
use vastmap_core::base::error::Result;

const ROWS_AT_ONCE: usize = 16;

struct Turner {
    rows: Rows<'static>,
    /// As it is stored.
    width: usize,
    height: usize,
    channels: usize,
    is_transposed: bool,
    mirrors_x: bool,
    mirrors_y: bool,
    whole: Vec<u8>,
    next_row: usize,
}

/// Returns the upright size, and rows that read the whole picture before they serve the first.
pub(super) fn turn(
    [width, height]: [u32; 2],
    channels: usize,
    orientation: Orientation,
    rows: Rows<'static>,
) -> ([u32; 2], Rows<'static>) {
    let code = orientation.to_exif();
    let mut turner = Turner {
        rows,
        width: width as usize,
        height: height as usize,
        channels,
        is_transposed: code >= 5,
        mirrors_x: matches!(code, 2 | 3 | 7 | 8),
        mirrors_y: matches!(code, 3 | 4 | 6 | 7),
        whole: Vec::new(),
        next_row: 0,
    };
    let size = if turner.is_transposed {
        [height, width]
    } else {
        [width, height]
    };
    let stride = size[0] as usize * channels;
    let rows = move |pixels: &mut [u8]| {
        pixels
            .chunks_mut(stride)
            .try_for_each(|row| turner.fill(row))
    };
    (size, Box::new(rows))
}

impl Turner {
    fn fill(&mut self, row: &mut [u8]) -> Result<()> {
        if self.whole.is_empty() {
            let stride = self.width * self.channels;
            self.whole = vec![0; stride * self.height];
            self.whole
                .chunks_mut(ROWS_AT_ONCE * stride)
                .try_for_each(&mut self.rows)?;
        }
        for (column, pixel) in row.chunks_mut(self.channels).enumerate() {
            let start = self.source_of(column, self.next_row) * self.channels;
            pixel.copy_from_slice(&self.whole[start..][..self.channels]);
        }
        self.next_row += 1;
        Ok(())
    }

    fn source_of(&self, column: usize, row: usize) -> usize {
        let [x, y] = if self.is_transposed {
            [row, column]
        } else {
            [column, row]
        };
        let x = if self.mirrors_x {
            self.width - 1 - x
        } else {
            x
        };
        let y = if self.mirrors_y {
            self.height - 1 - y
        } else {
            y
        };
        y * self.width + x
    }
}
