//! Chunks that are JPEG or WebP files.

use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;

use super::shape::Shape;
use crate::picture::tiff::directory::damaged;
use vastmap_core::base::error::{Error, Result};
use vastmap_core::base::image::narrow_to_rgb;
use vastmap_core::codec::{self, Expect, jpeg_options};

/// Returns the components as they are coded: the TIFF's tags say what they are, not the JPEG's markers.
pub(super) fn jpeg(tables: &[u8], stored: &[u8], shape: Shape) -> Result<Vec<u8>> {
    let failed = |cause| Error::damaged_by("TIFF", cause);
    // The tables are a file of their own, and go in without their end marker.
    let file = match (tables, stored) {
        ([shared @ .., 0xFF, 0xD9], [0xFF, 0xD8, own @ ..]) => [shared, own].concat(),
        _ => stored.to_vec(),
    };
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(file), jpeg_options());
    decoder.decode_headers().map_err(failed)?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    let coded = decoder
        .input_colorspace()
        .filter(|space| space.num_components() == shape.samples);
    let (Some(coded), true) = (coded, fits(shape, [width as u32, height as u32])) else {
        return Err(misfit());
    };
    decoder.set_options(jpeg_options().jpeg_set_out_colorspace(coded));
    decoder.decode().map_err(failed)
}

pub(super) fn webp(stored: &[u8], shape: Shape) -> Result<Vec<u8>> {
    let image = codec::decode(
        stored,
        Expect::AtMost(shape.width.max(shape.most_rows)),
        Vec::new(),
    )?;
    if !fits(shape, image.size()) {
        return Err(misfit());
    }
    let mut pixels = image.into_pixels();
    if shape.samples == 3 {
        let count = pixels.len() / 4;
        narrow_to_rgb(&mut pixels, count);
    }
    Ok(pixels)
}

fn fits(shape: Shape, [width, height]: [u32; 2]) -> bool {
    // Some writers give the one strip of a low picture the height that they would give a full one.
    const SLACK: u32 = 256;
    width == shape.width && (shape.rows..=shape.most_rows.saturating_add(SLACK)).contains(&height)
}

fn misfit() -> Error {
    damaged("a strip or tile has another size than its tags say")
}
