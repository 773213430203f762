//! Tells a picture's format from its first bytes.

use std::io::BufRead;

use super::reader::Reader;
use super::stored::Stored;
use super::{Opening, Treatment, indices, jpeg, png, tiff, whole};
use crate::scene::aseprite;
use vastmap_core::base::error::{Error, Result};
use vastmap_core::base::location::has_extension;
use vastmap_core::codec::{TileFormat, other_format};

/// The formats that are read, for a message, and the extensions that they go by.
pub const FORMATS: &str = "PNG, JPEG, TIFF, WebP, BMP, TGA, GIF, QOI or Aseprite";

type Opener = fn(Reader, Opening) -> Result<Stored>;

pub(super) fn open(mut file: Reader, name: &str, opening: Opening) -> Result<Stored> {
    let start = file.fill_buf()?;
    let wants_indices = opening.treatment == Treatment::Indices;
    if let Some(open) = opener(start, wants_indices) {
        return open(file, opening);
    }
    if start.is_empty() {
        return Err(Error::corrupt("the file is empty; copy or export it again"));
    }
    if start.starts_with(b"version https://git-lfs") {
        let message = "this is a Git LFS pointer, not the picture; run `git lfs pull`";
        return Err(Error::corrupt(message));
    }
    // TGA has no signature.
    if name.to_ascii_lowercase().ends_with(".tga") {
        return if wants_indices {
            indices::tga(file)
        } else {
            whole::tga(file)
        };
    }
    Err(other_format(start).unwrap_or_else(|| {
        Error::unsupported(format!(
            "this is not a {FORMATS} picture; convert it to one"
        ))
    }))
}

fn opener(start: &[u8], wants_indices: bool) -> Option<Opener> {
    if other_format(start).is_some() {
        return None;
    }
    Some(match (TileFormat::sniff(start), start) {
        (Some(TileFormat::Png), _) if wants_indices => |file, _| indices::png(file),
        (_, [b'G', b'I', b'F', b'8', ..]) if wants_indices => |file, _| indices::gif(file),
        (None, _) if aseprite::recognises(start) => aseprite::first_frame,
        (_, [b'B', b'M', ..]) if wants_indices => |file, _| indices::bmp(file),
        (Some(TileFormat::Png), _) => png::open,
        (Some(TileFormat::Jpeg), _) => |file, opening| jpeg::open(file, opening.threads),
        (Some(TileFormat::Webp), _) => |file, _| whole::webp(file),
        (Some(TileFormat::Qoi), _) => |file, _| whole::qoi(file),
        (_, [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..]) => tiff::open,
        (_, [b'G', b'I', b'F', b'8', ..]) => |file, _| whole::gif(file),
        (_, [b'B', b'M', ..]) => |file, _| whole::bmp(file),
        _ => return None,
    })
}

/// Whether a file looks like a picture in any format, by its name or its first bytes.
pub fn may_be_picture(name: &str, start: &[u8]) -> bool {
    const OTHERS: [&str; 29] = [
        "ai", "astc", "avif", "basis", "ccz", "clip", "cur", "dds", "eps", "exr", "hdr", "heic",
        "heif", "icns", "ico", "jp2", "jxl", "kra", "ktx", "ktx2", "ora", "pcx", "ppm", "psb",
        "psd", "pvr", "svg", "svgz", "xcf",
    ];
    has_extension(name, &OTHERS) || opener(start, false).is_some() || other_format(start).is_some()
}
