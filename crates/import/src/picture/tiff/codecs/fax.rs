//! The fax compressions, for pictures of one bit.

use hayro_ccitt::{DecodeSettings, Decoder, EncodingMode};

use super::shape::Shape;
use vastmap_core::base::error::{Error, Result};

#[derive(Clone, Copy, PartialEq)]
pub(in crate::picture::tiff) enum Fax {
    /// Group 3's codes, with each row starting at a byte.
    RunLengths,
    Group3,
    Group3TwoDimensional,
    Group4,
}

/// Rows in which a "black" run is ones.
struct Bits {
    shape: Shape,
    bytes: Vec<u8>,
}

impl Fax {
    pub(super) fn decode(self, stored: &[u8], shape: Shape) -> Result<Vec<u8>> {
        let settings = DecodeSettings {
            columns: shape.width,
            rows: shape.rows,
            end_of_block: false,
            end_of_line: matches!(self, Self::Group3 | Self::Group3TwoDimensional),
            rows_are_byte_aligned: self == Self::RunLengths,
            encoding: match self {
                Self::RunLengths | Self::Group3 => EncodingMode::Group3_1D,
                Self::Group3TwoDimensional => EncodingMode::Group3_2D,
                Self::Group4 => EncodingMode::Group4,
            },
            strict: true,
            cancel: None,
        };
        let mut bits = Bits {
            shape,
            bytes: Vec::new(),
        };
        hayro_ccitt::decode(stored, &mut bits, &settings)
            .map_err(|cause| Error::damaged_by("TIFF", cause))?;
        Ok(bits.bytes)
    }
}

impl Decoder for Bits {
    fn push_row(&mut self, changes: &[u32]) {
        let start = self.bytes.len();
        self.bytes.resize(start + self.shape.row_bytes(), 0);
        for black in changes.chunks(2) {
            let end = black
                .get(1)
                .map_or(self.shape.width, |end| self.shape.width.min(*end));
            for x in black[0]..end {
                self.bytes[start + x as usize / 8] |= 0x80 >> (x % 8);
            }
        }
    }
}
