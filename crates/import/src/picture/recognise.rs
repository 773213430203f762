//! Tells a picture's format from its first bytes.

use std::io::BufRead;

use super::reader::Reader;
use super::stored::Stored;
use super::{jpeg, png, tiff, whole};
use vastmap_core::base::error::{Error, Result};
use vastmap_core::base::location::has_extension;
use vastmap_core::codec::{TileFormat, other_format};

/// The formats that are read, for a message, and the extensions that they go by.
pub const FORMATS: &str = "PNG, JPEG, TIFF, WebP, BMP, TGA, GIF or QOI";

/// Takes the number of threads that may decode.
type Opener = fn(Reader, usize) -> Result<Stored>;

pub(super) fn open(mut file: Reader, name: &str, threads: usize) -> Result<Stored> {
    let start = file.fill_buf()?;
    if let Some(open) = opener(start) {
        return open(file, threads);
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
        return whole::tga(file);
    }
    Err(Error::unsupported(match other_format(start) {
        Some(format) => {
            format!("this is {format}, which is not read; convert it to an ordinary PNG")
        }
        None => format!("this is not a {FORMATS} picture; convert it to one"),
    }))
}

fn opener(start: &[u8]) -> Option<Opener> {
    if other_format(start).is_some() {
        return None;
    }
    Some(match (TileFormat::sniff(start), start) {
        (Some(TileFormat::Png), _) => png::open,
        (Some(TileFormat::Jpeg), _) => |file, _| jpeg::open(file),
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
    const OTHERS: [&str; 32] = [
        "ai", "apng", "ase", "aseprite", "astc", "avif", "basis", "ccz", "clip", "cur", "dds",
        "eps", "exr", "hdr", "heic", "heif", "icns", "ico", "jp2", "jxl", "kra", "ktx", "ktx2",
        "ora", "pcx", "ppm", "psb", "psd", "pvr", "svg", "svgz", "xcf",
    ];
    has_extension(name, &OTHERS) || opener(start).is_some() || other_format(start).is_some()
}
