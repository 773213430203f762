//! Reads a sprite's file without holding more than what is visible of it.

use std::path::Path;

use super::cut::{Cut, visible_in};
use super::room::Room;
use crate::pages;
use vastmap_core::base::error::{At, Error, Result};
use vastmap_core::base::image::{Image, Region, widen_to_rgba};
use vastmap_core::base::location::url_of;
use vastmap_core::base::task::finish;
use vastmap_core::codec::Expect;
use vastmap_core::io::Store;
use vastmap_import::picture::{Opening, Picture};

/// A larger picture is read twice: once to find what is visible, and once to keep that.
const LARGEST_READ_WHOLE: u64 = 4 << 20;
/// What a decoder may hold of a picture that is larger than a page.
const MOST_HELD: u64 = 256 << 20;

/// Reads its header.
pub(super) fn open(path: &Path) -> Result<Picture<'static>> {
    let picture = finish(open_given(path))?;
    Expect::AtMost(Image::MAX_SIDE)
        .check(picture.size)
        .at(&picture.name)?;
    Ok(picture)
}

/// Refuses what the header shows to be too large.
pub(super) fn check(picture: &Picture<'_>, room: &Room, may_trim: bool) -> Result<()> {
    if room.takes(picture.size) {
        return Ok(());
    }
    if !may_trim || picture.channels == 3 {
        return Err(room.refusal(picture.size, "it")).at(&picture.name);
    }
    if picture.held.bytes > MOST_HELD {
        let message = "it is larger than a page, and would be decoded whole to be trimmed; save it as a plain PNG";
        return Err(Error::limit(message)).at(&picture.name);
    }
    Ok(())
}

/// `picture` is the file at `path`. Reading ends as soon as what is visible has outgrown the room.
pub(super) fn read(
    mut picture: Picture<'_>,
    path: &Path,
    room: &Room,
    may_trim: bool,
) -> Result<Cut> {
    let size @ [width, height] = picture.size;
    let is_small = u64::from(width) * u64::from(height) <= LARGEST_READ_WHOLE;
    if !may_trim || is_small || picture.channels == 3 {
        let cut = Cut::new(picture.into_image(&mut Vec::new())?);
        return Ok(if may_trim { cut.trimmed() } else { cut });
    }
    let mut row = vec![0; width as usize * 4];
    let mut visible: Option<Region> = None;
    for y in 0..height {
        picture.read(&mut row)?;
        visible = visible
            .into_iter()
            .chain(visible_in(&row, y))
            .reduce(Region::joined);
        if visible.is_some_and(|visible| !room.takes([visible.width, visible.height])) {
            return Err(room.refusal(size, "what is visible of it")).at(&picture.name);
        }
    }
    drop(picture);
    let kept = visible.unwrap_or(Region::new(0, 0, 1, 1));
    Ok(Cut {
        pixels: crop(open(path)?, kept, size)?.into(),
        offset: [kept.x, kept.y],
        source_size: size,
    })
}

fn crop(mut picture: Picture<'_>, kept: Region, size: [u32; 2]) -> Result<Image> {
    if picture.size != size {
        let message = "it was saved while it was being read; pack again";
        return Err(Error::new(vastmap_core::ErrorKind::Unavailable, message)).at(&picture.name);
    }
    let width = size[0] as usize;
    let mut row = vec![0; width * 4];
    let mut image = Image::new(kept.width, kept.height);
    for y in 0..kept.bottom() {
        picture.read(&mut row[..width * picture.channels])?;
        if let Some(y) = y.checked_sub(kept.y) {
            widen_to_rgba(&mut row, width, picture.channels);
            image
                .row_mut(y)
                .copy_from_slice(&row[kept.x as usize * 4..kept.right() as usize * 4]);
        }
    }
    Ok(image)
}

/// Reads the header of a picture at a path or URL.
async fn open_given(location: &Path) -> Result<Picture<'static>> {
    if url_of(location).is_none() {
        return Picture::open(location);
    }
    let (store, name) = Store::around(location)?;
    let bytes = store.file(&name, pages::MOST_FILE_BYTES).await?;
    Picture::in_memory(bytes, store.describe(&name), Opening::PLAIN)
}
