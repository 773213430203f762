//! TIFF and BigTIFF, as libtiff reads them: a few rows of a strip, or one row of tiles, at a time.

mod bands;
mod codecs;
mod directory;
mod meaning;
mod samples;
mod storage;

use image::metadata::Orientation;

use self::bands::Bands;
pub use self::codecs::Lzw;
use self::directory::{Directory, Tag};
use self::meaning::Meaning;
use self::storage::Storage;
use super::opening::{Opening, Treatment};
use super::reader::Reader;
use super::rows::from_bands;
use super::stored::Stored;
use vastmap_core::base::error::Result;

pub(super) fn open(file: Reader, opening: Opening) -> Result<Stored> {
    let threads = opening.threads;
    let mut directory = Directory::read(file)?;
    let storage = Storage::read(&mut directory)?;
    let mut meaning = Meaning::read(&mut directory, &storage)?;
    let is_indices = opening.treatment == Treatment::Indices && meaning.keep_indices(&storage);
    let orientation = directory.number(Tag::Orientation)?;
    let profile = directory.bytes(Tag::IccProfile).unwrap_or_default();
    let size = storage.size;
    let held = storage.held(threads);
    let model = meaning.model();
    let depth = meaning.depth();
    let mut warnings = meaning.warnings();
    warnings.extend(storage.warning());

    let mut bands = Bands::new(directory.into_file(), storage, threads);
    let rows = from_bands(move || Ok(meaning.interpret(bands.next()?)));
    Ok(Stored {
        depth,
        profile,
        is_indices,
        orientation: orientation.and_then(|code| Orientation::from_exif(code.try_into().ok()?)),
        held,
        warnings,
        ..Stored::plain(size, model, rows)
    })
}
