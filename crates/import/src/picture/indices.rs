//! A palette picture's indices, as greys of those values. A TIFF's and a Photoshop or Aseprite file's come from their own readers.

use std::io::Read;

use super::reader::Reader;
use super::rows::{Held, from_bands};
use super::stored::{Model, Stored};
use super::whole;
use vastmap_core::base::error::{Error, Result};

const LARGEST_FILE: u64 = 1 << 30;
const REASON: &str = "this format is decoded whole: save it as a PNG without interlacing";

pub(super) fn no_palette() -> Error {
    Error::usage(
        "it has no palette of up to 256 colours to take --indices from; save it as an indexed PNG, or use --data for its colours",
    )
}

fn marked(stored: Stored) -> Stored {
    Stored {
        is_indices: true,
        ..stored
    }
}

pub(super) fn png(file: Reader) -> Result<Stored> {
    let damaged = |cause| Error::damaged_by("PNG", cause);
    let mut reader = png::Decoder::new(file).read_info().map_err(damaged)?;
    let info = reader.info();
    if info.color_type != png::ColorType::Indexed {
        return Err(no_palette());
    }
    let size: [u32; 2] = info.size().into();
    let (width, bits) = (size[0] as usize, info.bit_depth as usize);
    let stride = (width * bits).div_ceil(8);
    let is_interlaced = info.interlaced;
    let rows = from_bands(move || {
        let mut packed = vec![
            0;
            if is_interlaced {
                stride * size[1] as usize
            } else {
                stride
            }
        ];
        if is_interlaced {
            reader.next_frame(&mut packed).map_err(damaged)?;
        } else if reader.read_row(&mut packed).map_err(damaged)?.is_none() {
            return Ok(Vec::new());
        }
        let index = |row: &[u8], x: usize| row[x * bits / 8] << (x * bits % 8) >> (8 - bits);
        Ok(packed
            .chunks(stride)
            .flat_map(|row| (0..width).map(move |x| index(row, x)))
            .collect())
    });
    let held = if is_interlaced {
        Held::whole(size, 2, REASON)
    } else {
        Held::default()
    };
    Ok(marked(Stored {
        held,
        ..Stored::plain(size, Model::Grey, rows)
    }))
}

/// Of its first frame. What that leaves of the canvas is 0.
pub(super) fn gif(file: Reader) -> Result<Stored> {
    let damaged = |cause| Error::damaged_by("GIF", cause);
    let mut options = gif::DecodeOptions::new();
    options.check_frame_consistency(true);
    options.set_memory_limit(gif::MemoryLimit::Unlimited);
    let mut decoder = options.read_info(file).map_err(damaged)?;
    let size = [decoder.width(), decoder.height()].map(u32::from);
    let rows = from_bands(move || {
        let mut canvas = vec![0; size[0] as usize * size[1] as usize];
        let frame = decoder
            .read_next_frame()
            .map_err(damaged)?
            .ok_or_else(|| Error::damaged("GIF", "it has no frame"))?;
        let targets = canvas.chunks_mut(size[0] as usize).skip(frame.top.into());
        for (target, row) in targets.zip(frame.buffer.chunks(usize::from(frame.width).max(1))) {
            target[frame.left.into()..][..row.len()].copy_from_slice(row);
        }
        Ok(canvas)
    });
    Ok(marked(Stored {
        held: Held::whole(size, 2, REASON),
        ..Stored::plain(size, Model::Grey, rows)
    }))
}

pub(super) fn bmp(file: Reader) -> Result<Stored> {
    with_ramp(file, whole::bmp, |bytes| {
        let number =
            |at: usize| Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize);
        let (pixels_start, header_bytes) = (number(10)?, number(14)?);
        // The oldest header is shorter, and so are its palette's entries.
        let (bits, entry_bytes) = if header_bytes == 12 {
            (*bytes.get(24)?, 3)
        } else {
            (*bytes.get(28)?, 4)
        };
        (1..=8)
            .contains(&bits)
            .then_some((header_bytes.checked_add(14)?..pixels_start, entry_bytes))
    })
}

pub(super) fn tga(file: Reader) -> Result<Stored> {
    with_ramp(file, whole::tga, |bytes| match *bytes.first_chunk()? {
        [
            id_bytes,
            1,
            1 | 9,
            0,
            0,
            low,
            high,
            entry_bits @ (24 | 32),
            _,
            _,
            _,
            _,
            _,
            _,
            _,
            _,
            8,
            _,
        ] => {
            let (start, entry_bytes) = (18 + usize::from(id_bytes), usize::from(entry_bits / 8));
            Some((
                start..start + usize::from(u16::from_le_bytes([low, high])) * entry_bytes,
                entry_bytes,
            ))
        }
        _ => None,
    })
}

/// Decodes a file whose palette has been replaced by rising greys. `find` gives that palette's place and the bytes of an entry.
fn with_ramp(
    mut file: Reader,
    decode: fn(Reader) -> Result<Stored>,
    find: impl Fn(&[u8]) -> Option<(std::ops::Range<usize>, usize)>,
) -> Result<Stored> {
    if file.length > LARGEST_FILE {
        return Err(Error::limit("the file is over 1 GiB; save it as a PNG"));
    }
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    let (place, entry_bytes) = find(&bytes).ok_or_else(no_palette)?;
    let palette = bytes.get_mut(place).ok_or_else(no_palette)?;
    for (entry, index) in palette.chunks_exact_mut(entry_bytes).zip(0..=255) {
        entry.copy_from_slice(&[index, index, index, 255][..entry_bytes]);
    }
    decode(Reader::in_memory(bytes)).map(marked)
}
