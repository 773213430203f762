//! The formats that are decoded whole: WebP, QOI, BMP, TGA and GIF.

use image::codecs::{bmp::BmpDecoder, gif::GifDecoder, tga::TgaDecoder};
use image::metadata::Orientation;
use image::{ImageDecoder, ImageError, ImageResult};

use super::reader::Reader;
use super::rows::{Held, from_bands};
use super::stored::{Model, Stored};
use vastmap_core::base::error::{Error, Result};

const REASON: &str = "this format is decoded whole: save it as PNG or TIFF";

/// `copies` is how many pictures' worth of memory the decoder takes.
fn decoded(
    size: [u32; 2],
    samples: usize,
    copies: usize,
    decode: impl FnOnce(&mut [u8]) -> Result<()> + 'static,
) -> Stored {
    let mut decode = Some(decode);
    let rows = from_bands(move || {
        let Some(decode) = decode.take() else {
            return Ok(Vec::new());
        };
        let mut pixels = vec![0; size[0] as usize * size[1] as usize * samples];
        decode(&mut pixels)?;
        Ok(pixels)
    });
    Stored {
        held: Held::whole(size, samples * copies, REASON),
        ..Stored::plain(size, Model::of_samples(samples), rows)
    }
}

pub(super) fn webp(file: Reader) -> Result<Stored> {
    let damaged = |cause| Error::damaged_by("WebP", cause);
    let length = file.length;
    let mut decoder = image_webp::WebPDecoder::new(file).map_err(damaged)?;
    decoder.set_memory_limit(usize::try_from(length).unwrap_or(usize::MAX));
    let profile = decoder.icc_profile().map_err(damaged)?;
    let orientation = decoder.exif_metadata().map_err(damaged)?.and_then(|exif| {
        Orientation::from_exif_chunk(exif.strip_prefix(b"Exif\0\0").unwrap_or(&exif))
    });
    let size = decoder.dimensions().into();
    let samples = if decoder.has_alpha() { 4 } else { 3 };
    Ok(Stored {
        profile,
        orientation,
        ..decoded(size, samples, 3, move |pixels| {
            decoder.read_image(pixels).map_err(damaged)
        })
    })
}

pub(super) fn qoi(file: Reader) -> Result<Stored> {
    let damaged = |cause| Error::damaged_by("QOI", cause);
    let mut decoder = qoi::Decoder::from_stream(file).map_err(damaged)?;
    let size = [decoder.header().width, decoder.header().height];
    let samples = decoder.channels().as_u8().into();
    Ok(decoded(size, samples, 1, move |pixels| {
        decoder.decode_to_buf(pixels).map(drop).map_err(damaged)
    }))
}

pub(super) fn bmp(file: Reader) -> Result<Stored> {
    through_image("BMP", 1, BmpDecoder::new(file))
}

pub(super) fn tga(file: Reader) -> Result<Stored> {
    through_image("TGA", 2, TgaDecoder::new(file))
}

pub(super) fn gif(file: Reader) -> Result<Stored> {
    through_image("GIF", 2, GifDecoder::new(file))
}

fn through_image(
    format: &'static str,
    copies: usize,
    decoder: ImageResult<impl ImageDecoder + 'static>,
) -> Result<Stored> {
    let damaged = move |cause| match cause {
        ImageError::Unsupported(_) => {
            Error::unsupported(format!("this kind of {format} is not read; save it as PNG"))
                .caused_by(cause)
        }
        _ => Error::damaged_by(format, cause),
    };
    let mut decoder = decoder.map_err(damaged)?;
    let profile = decoder.icc_profile().map_err(damaged)?;
    let size = decoder.dimensions().into();
    let samples = decoder.color_type().channel_count().into();
    Ok(Stored {
        profile,
        ..decoded(size, samples, copies, move |pixels| {
            decoder.read_image(pixels).map_err(damaged)
        })
    })
}
