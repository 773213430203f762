//! Finds an atlas's files.

use std::path::Path;

use pollster::block_on;

use super::Atlas;
use super::formats::{self, Sheet};
use crate::base::error::{At, Error, ErrorKind, Result};
use crate::base::image::Image;
use crate::io::Store;

pub(super) const MAX_METADATA: u64 = 32 << 20;
/// What the pages of one atlas may take, decoded.
const MAX_PIXEL_BYTES: usize = u32::MAX as usize;

impl Atlas {
    /// Reads an atlas and its pictures from a path or, with the `http` feature, a URL. The format is recognised from
    /// the content, and further pages' metadata files are followed.
    ///
    /// # Errors
    /// When a file is missing or damaged, or is not an atlas ([`Unsupported`](crate::ErrorKind::Unsupported)).
    pub fn open(location: impl AsRef<Path>) -> Result<Self> {
        let (store, name) = Store::around(location.as_ref())?;
        let read = |name: &str| {
            let (format, mut sheet) = formats::read(&block_on(store.file(name, MAX_METADATA))?)
                .at(store.describe(name))?;
            let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
            sheet
                .pages
                .iter_mut()
                .filter(|page| page.file.is_empty())
                .for_each(|page| page.file = format!("{stem}.png"));
            Ok::<_, Error>((format, sheet))
        };
        let ((format, mut sheet), mut files) = (read(&name)?, vec![name.clone()]);
        for related in std::mem::take(&mut sheet.related)
            .iter()
            .map(|related| base_name(related))
        {
            if !files.iter().any(|file| file == related) {
                sheet.append(read(related)?.1);
                files.push(related.to_owned());
            }
        }

        let mut bytes = 0usize;
        let mut atlas = Self::assemble(Some(format), sheet)
            .with_images(|file| {
                let image = block_on(load_page(&store, file))?;
                bytes = bytes.saturating_add(image.pixels().len());
                if bytes < MAX_PIXEL_BYTES {
                    Ok(image)
                } else {
                    Err(Error::limit("the pages take over 4 GiB; split the atlas"))
                }
            })
            .at(store.describe(&name))?;
        atlas.files = files;
        Ok(atlas)
    }

    /// Reads one metadata file, without its pictures. UVs follow the declared page size until
    /// [`with_images`](Self::with_images) supplies the true one.
    ///
    /// # Errors
    /// When the bytes are damaged, or are not an atlas ([`Unsupported`](crate::ErrorKind::Unsupported)).
    pub fn from_bytes(metadata: &[u8]) -> Result<Self> {
        formats::read(metadata).map(|(format, sheet)| Self::assemble(Some(format), sheet))
    }
}

impl Sheet {
    fn append(&mut self, mut other: Self) {
        other
            .frames
            .iter_mut()
            .for_each(|frame| frame.page += self.pages.len());
        other
            .tags
            .iter_mut()
            .flat_map(|(_, indices)| indices)
            .for_each(|index| *index += self.frames.len());
        self.pages.append(&mut other.pages);
        self.frames.append(&mut other.frames);
        self.tags.append(&mut other.tags);
    }
}

fn base_name(path: &str) -> &str {
    path.rsplit(['/', '\\', ':']).next().unwrap_or(path)
}

/// Looks in and under the metadata's folder only. Tools record the artist's absolute path, and Windows' letter case.
async fn load_page(store: &Store, file: &str) -> Result<Image> {
    let (relative, base) = (file.replace('\\', "/"), base_name(file));
    let stays_inside =
        !relative.contains(':') && relative.split('/').all(|part| !matches!(part, "" | ".."));
    if stays_inside && relative != base {
        match Image::read(store, &relative).await {
            // S3 refuses a file that it does not have.
            Err(error) if error.kind() == ErrorKind::NotFound || error.is_doubtful() => {}
            result => return result,
        }
    }
    let names = store
        .list("")
        .filter(|names| !names.iter().any(|name| name == base))
        .unwrap_or_default();
    let similar = names
        .iter()
        .filter(|name| name.to_lowercase() == base.to_lowercase())
        .min();
    Image::read(store, similar.map_or(base, String::as_str)).await
}
