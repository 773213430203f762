//! Recognises a picture file, and turns what its decoder gives into upright sRGB.

use std::io::BufRead;
use std::path::Path;
use std::rc::Rc;

use image::metadata::Orientation;

use super::color::{self, Model};
use super::reader::Reader;
use super::{Held, Input, Rows, jpeg, png, tiff, whole};
use crate::base::error::{At, Error, Result, contain};
use crate::base::text;
use crate::codec::TileFormat;
use crate::map::MANIFEST;

/// A picture as it is stored, with 8 bits to a sample.
pub(super) struct Stored {
    pub(super) size: [u32; 2],
    pub(super) model: Model,
    pub(super) profile: Option<Vec<u8>>,
    pub(super) orientation: Option<Orientation>,
    pub(super) held: Held,
    pub(super) rows: Rows<'static>,
}

/// `None` for a file that describes a map.
pub(super) fn open(path: &Path) -> Result<Option<Input<'static>>> {
    let name = path.display().to_string();
    let Some(mut stored) = contain("the decoder", || recognise(path)).at(&name)? else {
        return Ok(None);
    };
    let warnings = Rc::<std::cell::RefCell<Vec<String>>>::default();
    let transform = stored.profile.take().and_then(|profile| {
        let note = |cause| {
            warnings
                .borrow_mut()
                .push(format!("{name}: the colour profile is ignored ({cause})"))
        };
        contain("reading it", || color::transform(&profile, stored.model))
            .map_err(note)
            .ok()?
    });
    let (channels, mut rows) = color::to_srgb(stored.model, transform, stored.rows);
    let (mut size, mut held) = (stored.size, stored.held);
    if let Some(orientation) = stored
        .orientation
        .filter(|&orientation| orientation != Orientation::NoTransforms)
    {
        held = held.and(Held::whole(
            size,
            channels,
            "a picture that is not stored upright is decoded whole: save it upright",
        ));
        (size, rows) = upright(size, channels, orientation, rows);
    }
    let place = name.clone();
    let rows =
        Box::new(move |pixels: &mut [u8]| contain("the decoder", || rows(pixels)).at(&place));
    Ok(Some(Input {
        name,
        size,
        channels,
        warnings,
        held,
        rows,
    }))
}

fn recognise(path: &Path) -> Result<Option<Stored>> {
    if !std::fs::metadata(path)?.is_file() {
        return Err(Error::unsupported(
            "this is not a regular file; save the picture to one",
        ));
    }
    let mut reader = Reader::open(path)?;
    let start = reader.fill_buf()?;
    let has_extension = |name: &str| {
        path.extension()
            .is_some_and(|extension| extension.eq_ignore_ascii_case(name))
    };
    let is_descriptor = || text::decode(start).is_ok_and(|text| text.contains("<Image"));
    let open = match (TileFormat::sniff(start), start) {
        (Some(TileFormat::Png), _) => png::open,
        (Some(TileFormat::Jpeg), _) => jpeg::open,
        (Some(TileFormat::Webp), _) => whole::webp,
        (Some(TileFormat::Qoi), _) => whole::qoi,
        (_, [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..]) => tiff::open,
        (_, [b'G', b'I', b'F', b'8', ..]) => whole::gif,
        (_, [b'B', b'M', ..]) => whole::bmp,
        (_, []) => return Err(Error::corrupt("the file is empty; copy or export it again")),
        _ if start.starts_with(b"version https://git-lfs") => {
            return Err(Error::corrupt(
                "this is a Git LFS pointer, not the picture; run `git lfs pull`",
            ));
        }
        _ if has_extension("tga") => whole::tga,
        _ if start.starts_with(b"PMTiles") || path.ends_with(MANIFEST) || is_descriptor() => {
            return Ok(None);
        }
        _ => {
            return Err(Error::unsupported(
                "this is not a PNG, JPEG, TIFF, WebP, BMP, TGA, GIF or QOI picture; convert it to one",
            ));
        }
    };
    open(reader).map(Some)
}

/// Reads every row, then serves them turned and mirrored.
fn upright(
    stored: [u32; 2],
    channels: usize,
    orientation: Orientation,
    mut rows: Rows<'static>,
) -> ([u32; 2], Rows<'static>) {
    let code = orientation.to_exif();
    let (transposed, mirror_x, mirror_y) = (
        code >= 5,
        matches!(code, 2 | 3 | 7 | 8),
        matches!(code, 3 | 4 | 6 | 7),
    );
    let size = if transposed {
        [stored[1], stored[0]]
    } else {
        stored
    };
    let [width, height] = stored.map(|side| side as usize);
    let (mut whole, mut next_row) = (Vec::new(), 0);
    let turned = move |pixels: &mut [u8]| {
        if whole.is_empty() {
            whole = vec![0; width * height * channels];
            whole
                .chunks_mut(16 * width * channels)
                .try_for_each(&mut rows)?;
        }
        for row in pixels.chunks_mut(size[0] as usize * channels) {
            for (column, pixel) in row.chunks_mut(channels).enumerate() {
                let (x, y) = if transposed {
                    (next_row, column)
                } else {
                    (column, next_row)
                };
                let (x, y) = (
                    if mirror_x { width - 1 - x } else { x },
                    if mirror_y { height - 1 - y } else { y },
                );
                pixel.copy_from_slice(&whole[(y * width + x) * channels..][..channels]);
            }
            next_row += 1;
        }
        Ok(())
    };
    (size, Box::new(turned))
}
