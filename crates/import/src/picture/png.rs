//! PNG.

use std::io::{BufRead, Seek};

use image::metadata::Orientation;

use super::ahead::{self, Fill};
use super::code_points::CodePoints;
use super::opening::{Opening, Treatment};
use super::reader::Reader;
use super::rows::{Held, Rows, from_bands, on_first_use};
use super::stored::{Depth, Model, Stored};
use vastmap_core::base::error::{Error, Result};
use vastmap_core::codec::png::{self as plain, Band, Bands, Plain};

/// A band of narrower rows is not worth handing to another thread.
const LEAST_SHARED_ROW_BYTES: usize = 2048;

pub(super) fn open(mut file: Reader, opening: Opening) -> Result<Stored> {
    let reader = read_header(&mut file)?;
    let (color, bits) = reader.output_color_type();
    let depth = if bits == png::BitDepth::Sixteen {
        Depth::Sixteen
    } else {
        Depth::Eight
    };
    let info = reader.info();
    let size: [u32; 2] = info.size().into();
    let profile = info.icc_profile.as_deref().map(<[u8]>::to_vec);
    let code_points = info.coding_independent_code_points.and_then(|points| {
        CodePoints::new(
            points.color_primaries,
            points.transfer_function,
            points.is_video_full_range_image,
        )
    });
    let is_described = profile.is_some() || code_points.is_some() || info.srgb.is_some();
    let warning = unapplied_chunk(info).filter(|_| !is_described && opening.treatment == Treatment::Shown).map(|chunk| {
        format!("its {chunk} is ignored, as game engines do, so a browser shows it otherwise; to keep that look, save it in sRGB")
    });
    let orientation = info
        .exif_metadata
        .as_deref()
        .and_then(Orientation::from_exif_chunk);
    let pixel_bytes = color.samples() * depth.bytes();
    let stride = size[0] as usize * pixel_bytes;
    let is_interlaced = info.interlaced;
    let shape = Plain::of(info);
    drop(reader);
    file.rewind()?;

    let (held, rows) = if let Some(shape) = shape {
        let held = Held {
            bytes: ahead::PIECES as u64 * Band::bytes(stride),
            reason: None,
        };
        (held, in_bands(file, shape, opening.threads))
    } else if is_interlaced {
        let reason = "an interlaced PNG is decoded whole: save it without interlacing";
        let held = Held::whole(size, pixel_bytes, reason);
        (held, whole(read_header(file)?, stride, size[1]))
    } else {
        (Held::default(), streamed(read_header(file)?, stride))
    };
    Ok(Stored {
        depth,
        profile,
        code_points,
        warnings: warning.into_iter().collect(),
        orientation,
        held,
        ..Stored::plain(size, Model::of_samples(color.samples()), rows)
    })
}

/// The chunk, if any, that gives a gamma or primaries visibly other than sRGB's.
fn unapplied_chunk(info: &png::Info<'_>) -> Option<&'static str> {
    const SRGB: [[f32; 2]; 4] = [[0.3127, 0.329], [0.64, 0.33], [0.3, 0.6], [0.15, 0.06]];
    if info
        .gama_chunk
        .is_some_and(|gamma| (gamma.into_value() - 1.0 / 2.2).abs() > 0.015)
    {
        return Some("gAMA");
    }
    let given = info.chrm_chunk?;
    let points = [given.white, given.red, given.green, given.blue]
        .map(|(x, y)| [x.into_value(), y.into_value()]);
    let mut pairs = points.as_flattened().iter().zip(SRGB.as_flattened());
    pairs
        .any(|(own, usual)| (own - usual).abs() > 0.01)
        .then_some("cHRM")
}

fn read_header<R: BufRead + Seek>(file: R) -> Result<png::Reader<R>> {
    let mut decoder = png::Decoder::new(file);
    decoder.set_transformations(png::Transformations::EXPAND);
    decoder.set_ignore_text_chunk(true);
    decoder.read_info().map_err(failed)
}

/// One thread inflates while the caller's unfilters.
fn in_bands(file: Reader, shape: Plain, threads: usize) -> Rows<'static> {
    let is_shared = threads > 1 && shape.row_bytes() >= LEAST_SHARED_ROW_BYTES;
    on_first_use(move || {
        let mut fill = ahead::start(is_shared, move || -> Result<Fill<Band>> {
            let mut bands = Bands::open(file, shape)?;
            Ok(Box::new(move |band| bands.fill(band)))
        })?;
        let mut rows = plain::Rows::new(shape);
        Ok(Box::new(move |pixels| rows.read(pixels, &mut fill)))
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
