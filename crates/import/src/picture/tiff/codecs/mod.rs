//! A TIFF's compressions. Each turns one chunk's stored bytes into its rows.

mod fax;
mod lzw;
mod packbits;
mod pictures;
mod shape;

use std::io::{BufRead, Cursor, Read};

pub use self::lzw::Lzw;
pub(super) use self::shape::Shape;
use self::{fax::Fax, packbits::PackBits};
use super::directory::{Directory, Tag, unreadable};
use vastmap_core::base::error::{Error, Result};

pub(super) enum Compression {
    None,
    Lzw,
    Deflate,
    Zstandard,
    PackBits,
    Fax(Fax),
    /// With the tables that its chunks share.
    Jpeg(Vec<u8>),
    Webp,
}

impl Compression {
    pub(super) fn read(directory: &mut Directory) -> Result<Self> {
        let refused = |method: &str| Err(unreadable(&format!("{method} compression")));
        Ok(match directory.number(Tag::Compression)?.unwrap_or(1) {
            1 => Self::None,
            2 => Self::Fax(Fax::RunLengths),
            3 if directory.number(Tag::FaxOptions)?.unwrap_or(0) & 1 == 0 => Self::Fax(Fax::Group3),
            3 => Self::Fax(Fax::Group3TwoDimensional),
            4 => Self::Fax(Fax::Group4),
            5 => Self::Lzw,
            7 => Self::Jpeg(directory.bytes(Tag::JpegTables)?.unwrap_or_default()),
            8 | 32946 => Self::Deflate,
            32773 => Self::PackBits,
            34926 | 50000 => Self::Zstandard,
            34927 | 50001 => Self::Webp,
            6 => return refused("old-style JPEG"),
            33003..=33005 | 34712 => return refused("JPEG 2000"),
            34661 => return refused("JBIG"),
            34887 => return refused("LERC"),
            34925 => return refused("LZMA"),
            50002 | 52546 => return refused("JPEG XL"),
            other => return Err(unreadable(&format!("compression number {other}"))),
        })
    }

    pub(super) fn takes_predictor(&self) -> bool {
        matches!(self, Self::Lzw | Self::Deflate | Self::Zstandard)
    }

    /// Whether each chunk is a picture file of its own.
    pub(super) fn is_picture(&self) -> bool {
        matches!(self, Self::Jpeg(_) | Self::Webp)
    }

    /// Whether a chunk is decoded row by row.
    pub(super) fn is_streamed(&self) -> bool {
        !self.is_picture() && !matches!(self, Self::Fax(_))
    }

    /// Refuses samples that it cannot hold.
    pub(super) fn check(&self, shape: Shape) -> Result<()> {
        let Shape { samples, bits, .. } = shape;
        let method = match self {
            Self::Fax(_) if bits * samples != 1 => "fax",
            Self::Jpeg(_) if bits != 8 || !matches!(samples, 1 | 3 | 4) => "JPEG",
            Self::Webp if bits != 8 || !matches!(samples, 3 | 4) => "WebP",
            _ => return Ok(()),
        };
        Err(unreadable(&format!(
            "{method} compression of {samples} {bits}-bit bands"
        )))
    }

    pub(super) fn open(
        &self,
        stored: impl BufRead + 'static,
        shape: Shape,
    ) -> Result<Box<dyn Read>> {
        let whole = match self {
            Self::None => return Ok(Box::new(stored)),
            Self::Lzw => return Ok(Box::new(Lzw::new(stored)?)),
            Self::Deflate => return Ok(Box::new(flate2::bufread::ZlibDecoder::new(stored))),
            Self::PackBits => return Ok(Box::new(PackBits::new(stored))),
            Self::Zstandard => {
                let decoder = ruzstd::decoding::StreamingDecoder::new(stored);
                return Ok(Box::new(
                    decoder.map_err(|cause| Error::damaged_by("TIFF", cause))?,
                ));
            }
            Self::Fax(fax) => fax.decode(&read_all(stored, shape)?, shape)?,
            Self::Jpeg(tables) => pictures::jpeg(tables, &read_all(stored, shape)?, shape)?,
            Self::Webp => pictures::webp(&read_all(stored, shape)?, shape)?,
        };
        Ok(Box::new(Cursor::new(whole)))
    }
}

/// No coding takes more than a few bytes for a sample, whatever length the file claims.
fn read_all(stored: impl Read, shape: Shape) -> Result<Vec<u8>> {
    let pixels = u64::from(shape.width) * u64::from(shape.most_rows);
    let most = pixels
        .saturating_mul(4 * shape.samples as u64)
        .saturating_add(1 << 20);
    let mut bytes = Vec::new();
    stored.take(most).read_to_end(&mut bytes)?;
    Ok(bytes)
}
