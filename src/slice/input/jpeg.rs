//! JPEG input.

use std::io::{Read, Seek};

use image::metadata::Orientation;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::{JpegDecoder, ScanlineReadStatus};

use super::Held;
use super::color::Model;
use super::picture::Stored;
use super::reader::Reader;
use crate::base::error::{Error, Result};
use crate::codec::jpeg_options;

pub(super) fn open(mut file: Reader) -> Result<Stored> {
    if let Some(kind) = unreadable_kind(&mut file) {
        return Err(Error::unsupported(format!(
            "{kind} JPEG is not read; convert it to an ordinary 8-bit JPEG or to PNG"
        )));
    }
    file.rewind()?;
    let damaged = |cause| Error::damaged("JPEG", cause);
    let mut decoder = JpegDecoder::new_with_options(file, jpeg_options());
    decoder.decode_headers().map_err(damaged)?;
    let (model, output) = match decoder.input_colorspace() {
        Some(ColorSpace::Luma) => (Model::Grey, ColorSpace::Luma),
        Some(ColorSpace::CMYK | ColorSpace::YCCK) => (Model::Cmyk, ColorSpace::CMYK),
        _ => (Model::Rgb, ColorSpace::RGB),
    };
    decoder.set_options(jpeg_options().jpeg_set_out_colorspace(output));
    let (width, height) = decoder.dimensions().unwrap_or_default();
    let (size, stride) = ([width as u32, height as u32], width * model.samples());
    let (profile, orientation) = (
        decoder.icc_profile(),
        decoder
            .exif()
            .and_then(|exif| Orientation::from_exif_chunk(exif)),
    );
    let held = if decoder.buffers_all_coefficients() == Some(false) {
        Held::default()
    } else {
        Held::whole(
            size,
            3 * model.samples(),
            "a progressive or multi-scan JPEG is decoded whole: save it as baseline",
        )
    };
    let rows = Box::new(move |pixels: &mut [u8]| {
        let mut done = 0;
        while done < pixels.len() {
            match decoder
                .scanline_output()
                .read_scanlines(&mut pixels[done..], stride)
                .map_err(damaged)?
            {
                ScanlineReadStatus::RowsProcessed { rows } if rows > 0 => done += rows * stride,
                _ => return Err(Error::damaged("JPEG", "it has too few rows")),
            }
        }
        if model == Model::Cmyk {
            // JPEG stores ink inverted.
            pixels.iter_mut().for_each(|ink| *ink = !*ink);
        }
        Ok(())
    });
    Ok(Stored {
        size,
        model,
        profile,
        orientation,
        held,
        rows,
    })
}

/// Names a coding that the decoder lacks, from the frame header.
fn unreadable_kind(file: &mut Reader) -> Option<&'static str> {
    file.seek_relative(2).ok()?;
    loop {
        let mut segment = [0; 5];
        file.read_exact(&mut segment).ok()?;
        match segment {
            [0xFF, 0xC0..=0xC2, _, _, precision] => return (precision == 12).then_some("12-bit"),
            [0xFF, 0xC9..=0xCB | 0xCD..=0xCF, ..] => return Some("arithmetic-coded"),
            [0xFF, 0xC3 | 0xC5..=0xC7, ..] => return Some("lossless or hierarchical"),
            [0xFF, _, high, low, _] => file
                .seek_relative(i64::from(u16::from_be_bytes([high, low])) - 3)
                .ok()?,
            _ => return None,
        }
    }
}
