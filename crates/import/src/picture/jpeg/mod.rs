//! JPEG.

mod colors;
mod entropy;
mod mended;
mod planes;
mod progressive;
mod survey;

use std::io::Seek;

use image::metadata::Orientation;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::{JpegDecoder, ScanlineReadStatus};

use self::mended::Mended;
use self::planes::Shape;
use self::survey::Flaws;
use super::reader::Reader;
use super::rows::{Held, Rows};
use super::stored::{Model, Stored};
use vastmap_core::base::error::{Error, Result};
use vastmap_core::codec::jpeg_options;

pub(super) fn open(mut file: Reader, threads: usize) -> Result<Stored> {
    let flaws = Flaws::find(&mut file)?;
    let warnings = flaws.warnings();
    file.rewind()?;
    if !warnings.is_empty() {
        file = Mended::new(file, flaws).into_reader();
    }

    let mut decoder = JpegDecoder::new_with_options(file, jpeg_options());
    decoder.decode_headers().map_err(damaged)?;
    let (model, output) = match decoder.input_colorspace() {
        Some(ColorSpace::Luma) => (Model::Grey, ColorSpace::Luma),
        Some(ColorSpace::CMYK | ColorSpace::YCCK) => (Model::Cmyk, ColorSpace::CMYK),
        _ => (Model::Rgb, ColorSpace::RGB),
    };
    decoder.set_options(jpeg_options().jpeg_set_out_colorspace(output));
    let (width, height) = decoder.dimensions().unwrap_or_default();
    let size = [width as u32, height as u32];
    let profile = decoder.icc_profile();
    let orientation = decoder
        .exif()
        .and_then(|exif| Orientation::from_exif_chunk(exif));
    let held = if decoder.buffers_all_coefficients() == Some(false) {
        Held::default()
    } else {
        let reason = "a progressive or multi-scan JPEG is decoded whole: save it as baseline";
        Held::whole(size, 3 * model.samples(), reason)
    };
    let is_ycbcr = decoder.input_colorspace() == Some(ColorSpace::YCbCr);
    let rows = match Shape::of(&mut decoder).filter(|_| is_ycbcr && held.bytes == 0) {
        Some(shape) => planes::rows(decoder, shape, threads),
        None => converted_rows(decoder, model, width),
    };
    Ok(Stored {
        profile,
        orientation,
        held,
        warnings,
        ..Stored::plain(size, model, rows)
    })
}

/// The decoder converts them itself.
fn converted_rows(mut decoder: JpegDecoder<Reader>, model: Model, width: usize) -> Rows<'static> {
    Box::new(move |pixels| {
        read_rows(&mut decoder, pixels, width * model.samples())?;
        if model == Model::Cmyk {
            // JPEG stores ink inverted.
            pixels.iter_mut().for_each(|ink| *ink = !*ink);
        }
        Ok(())
    })
}

fn read_rows(decoder: &mut JpegDecoder<Reader>, pixels: &mut [u8], stride: usize) -> Result<()> {
    let mut done = 0;
    while done < pixels.len() {
        let status = decoder
            .scanline_output()
            .read_scanlines(&mut pixels[done..], stride);
        match status.map_err(damaged)? {
            ScanlineReadStatus::RowsProcessed { rows } if rows > 0 => done += rows * stride,
            _ => return Err(too_few_rows()),
        }
    }
    Ok(())
}

fn too_few_rows() -> Error {
    Error::damaged("JPEG", "it has too few rows")
}

fn damaged(cause: zune_jpeg::errors::DecodeErrors) -> Error {
    Error::damaged_by("JPEG", cause)
}
