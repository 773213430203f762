//! PNG.

use image::metadata::Orientation;

use super::reader::Reader;
use super::rows::{Held, Rows, from_bands};
use super::stored::{Depth, Model, Stored};
use crate::base::error::{Error, Result};

pub(super) fn open(file: Reader) -> Result<Stored> {
    let mut decoder = png::Decoder::new(file);
    decoder.set_transformations(png::Transformations::EXPAND);
    decoder.set_ignore_text_chunk(true);
    let reader = decoder.read_info().map_err(failed)?;
    let (color, bits) = reader.output_color_type();
    let depth = if bits == png::BitDepth::Sixteen {
        Depth::Sixteen
    } else {
        Depth::Eight
    };
    let info = reader.info();
    let size: [u32; 2] = info.size().into();
    let profile = info.icc_profile.as_deref().map(<[u8]>::to_vec);
    let orientation = info
        .exif_metadata
        .as_deref()
        .and_then(Orientation::from_exif_chunk);
    let pixel_bytes = color.samples() * depth.bytes();
    let stride = size[0] as usize * pixel_bytes;

    let (held, rows) = if info.interlaced {
        let reason = "an interlaced PNG is decoded whole: save it without interlacing";
        (
            Held::whole(size, pixel_bytes, reason),
            whole(reader, stride, size[1]),
        )
    } else {
        (Held::default(), streamed(reader, stride))
    };
    Ok(Stored {
        depth,
        profile,
        orientation,
        held,
        ..Stored::plain(size, Model::of_samples(color.samples()), rows)
    })
}

fn whole(mut reader: png::Reader<Reader>, stride: usize, height: u32) -> Rows<'static> {
    from_bands(move || {
        let mut pixels = vec![0; stride * height as usize];
        reader.next_frame(&mut pixels).map_err(failed)?;
        Ok(pixels)
    })
}

fn streamed(mut reader: png::Reader<Reader>, stride: usize) -> Rows<'static> {
    Box::new(move |pixels| {
        for row in pixels.chunks_mut(stride) {
            if reader.read_row(row).map_err(failed)?.is_none() {
                return Err(Error::damaged("PNG", "it has too few rows"));
            }
        }
        Ok(())
    })
}

fn failed(cause: png::DecodingError) -> Error {
    match cause {
        png::DecodingError::LimitsExceeded => Error::limit(
            "a row or a chunk of the PNG is over 64 MiB; export it in parts, as a mosaic",
        ),
        cause => Error::damaged_by("PNG", cause),
    }
}
