//! Writes a PNG of any size from bands of rows.

use std::io::{self, Write};

use crate::base::error::{Error, Result};
use crate::base::image::{Image, narrow_to_rgb};

/// Encodes `bands`, from the top down, as one picture. `opaque` drops the alpha channel.
pub fn write_png<B: std::borrow::Borrow<Image>>(
    output: impl Write,
    [width, height]: [u32; 2],
    opaque: bool,
    compression: png::Compression,
    bands: impl IntoIterator<Item = Result<B>>,
) -> Result<()> {
    let failed = |error| match error {
        png::EncodingError::IoError(error) => Error::from(error),
        other => Error::from(io::Error::other(other)),
    };
    let mut encoder = png::Encoder::new(output, width, height);
    encoder.set_color(if opaque {
        png::ColorType::Rgb
    } else {
        png::ColorType::Rgba
    });
    encoder.set_compression(compression);
    let mut writer = encoder.write_header().map_err(failed)?;
    let mut stream = writer.stream_writer_with_size(1 << 16).map_err(failed)?;
    let mut rgb = Vec::new();
    for band in bands {
        let band = band?;
        let band = band.borrow();
        for row in (0..band.height()).map(|y| band.row(y)) {
            if opaque {
                rgb.clear();
                rgb.extend_from_slice(row);
                narrow_to_rgb(&mut rgb, width as usize);
                rgb.truncate(width as usize * 3);
            }
            stream.write_all(if opaque { &rgb } else { row })?;
        }
    }
    stream.finish().map_err(failed)?;
    writer.finish().map_err(failed)
}
