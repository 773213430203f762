//! PNG input.

use image::metadata::Orientation;

use super::color::{Model, narrow};
use super::picture::Stored;
use super::reader::Reader;
use super::{Held, Rows, from_bands};
use crate::base::error::{Error, Result};

fn failed(cause: png::DecodingError) -> Error {
    match cause {
        png::DecodingError::LimitsExceeded => Error::limit(
            "a row or a chunk of the PNG is over 64 MiB; export it in parts, as a mosaic",
        ),
        cause => Error::damaged("PNG", cause),
    }
}

pub(super) fn open(file: Reader) -> Result<Stored> {
    let mut decoder = png::Decoder::new(file);
    decoder.set_transformations(png::Transformations::EXPAND);
    decoder.set_ignore_text_chunk(true);
    let mut reader = decoder.read_info().map_err(failed)?;
    let (color, depth) = reader.output_color_type();
    let (info, width) = (
        reader.info(),
        if depth == png::BitDepth::Sixteen {
            2
        } else {
            1
        },
    );
    let size: [u32; 2] = info.size().into();
    let profile = info.icc_profile.as_deref().map(<[u8]>::to_vec);
    let orientation = info
        .exif_metadata
        .as_deref()
        .and_then(Orientation::from_exif_chunk);
    let stride = size[0] as usize * color.samples() * width;

    let (held, mut rows): (Held, Rows<'_>) = if info.interlaced {
        let whole = move || {
            let mut pixels = vec![0; stride * size[1] as usize];
            reader.next_frame(&mut pixels).map_err(failed)?;
            Ok(pixels)
        };
        let reason = "an interlaced PNG is decoded whole: save it without interlacing";
        (
            Held::whole(size, color.samples() * width, reason),
            from_bands(whole),
        )
    } else {
        let stream = move |pixels: &mut [u8]| {
            pixels.chunks_mut(stride).try_for_each(|row| {
                reader
                    .read_row(row)
                    .map_err(failed)?
                    .map(drop)
                    .ok_or_else(|| Error::damaged("PNG", "it has too few rows"))
            })
        };
        (Held::default(), Box::new(stream))
    };
    if width == 2 {
        let mut wide = Vec::new();
        rows = Box::new(move |pixels| {
            wide.resize(pixels.len() * 2, 0);
            rows(&mut wide)?;
            pixels
                .iter_mut()
                .zip(wide.as_chunks().0)
                .for_each(|(byte, &pair)| *byte = narrow(u16::from_be_bytes(pair)));
            Ok(())
        });
    }
    Ok(Stored {
        size,
        model: Model::of_samples(color.samples()),
        profile,
        orientation,
        held,
        rows,
    })
}
