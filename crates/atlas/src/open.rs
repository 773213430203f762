//! Reads an atlas from its files.

use std::path::Path;

use super::formats::{self, Format, Sheet};
use super::model::Atlas;
use super::names;
use super::pages::{self, Search, base_name, stem};
use vastmap_core::base::error::{At, Error, ErrorKind, Result};
use vastmap_core::base::task::finish;
use vastmap_core::io::{Caching, CallbackTransport, Store, is_being_swapped};

pub(super) const MAX_METADATA: u64 = 32 << 20;
/// What the pages of one atlas may take, decoded.
const MAX_PIXEL_BYTES: u64 = 4 << 30;

/// An atlas's metadata files, read into one sheet.
struct Metadata {
    format: Format,
    sheet: Sheet,
    files: Vec<String>,
    /// For each page, which of the files describes it.
    owners: Vec<usize>,
}

impl Atlas {
    /// Reads an atlas and its pictures from a path or, with the `http` feature, a URL. The format is recognised from
    /// the content, and further pages' metadata files are followed. Where the picture that it names is not there, one
    /// with the metadata's own name is used, with a [warning](Self::warnings).
    ///
    /// # Errors
    /// When a file is missing or damaged, the atlas has no frame, or it is not an atlas
    /// ([`Unsupported`](vastmap_core::ErrorKind::Unsupported)).
    pub fn open(location: impl AsRef<Path>) -> Result<Self> {
        Self::open_with_pages(location, &[] as &[&Path])
    }

    /// Like [`open`](Self::open), with these pictures as its first pages, whatever the metadata names.
    ///
    /// # Errors
    /// As for [`open`](Self::open), or when the atlas has fewer pages.
    pub fn open_with_pages(location: impl AsRef<Path>, pages: &[impl AsRef<Path>]) -> Result<Self> {
        let location = location.as_ref();
        if is_being_swapped(location) {
            let message = "replacing this atlas was interrupted, or is under way; pack to it again, which finishes the swap";
            return Err(Error::new(ErrorKind::Unavailable, message)).at(location.display());
        }
        let (store, name) = Store::around(location)?;
        // A cache could hold the metadata of one version and a page of another.
        let store = store.caching(Caching::Revalidate);
        let given: Vec<&Path> = pages.iter().map(AsRef::as_ref).collect();
        finish(async {
            let metadata = Metadata::read(&store, &name).await?;
            metadata
                .load(&store, &given)
                .await
                .at(store.describe(&name))
        })
    }

    /// Like [`open`](Self::open), through a transport whose names are those of the files in the atlas's folder. It runs on any
    /// runtime, and in a browser.
    ///
    /// # Errors
    /// As for [`open`](Self::open).
    pub async fn from_callbacks(transport: impl CallbackTransport, name: &str) -> Result<Self> {
        let store = Store::calling(transport);
        let metadata = Metadata::read(&store, name).await?;
        metadata.load(&store, &[]).await.at(name)
    }

    /// Reads one metadata file, without its pictures. UVs follow the declared page size until
    /// [`with_images`](Self::with_images) supplies the true one.
    ///
    /// # Errors
    /// When the bytes are damaged, have no frame, or are not an atlas ([`Unsupported`](vastmap_core::ErrorKind::Unsupported)).
    pub fn from_bytes(metadata: &[u8]) -> Result<Self> {
        let (format, sheet) = formats::read(metadata)?;
        check_frames(&sheet)?;
        Ok(Self::assemble(Some(format), sheet))
    }
}

impl Metadata {
    async fn read(store: &Store, name: &str) -> Result<Self> {
        let (format, mut sheet) = read_sheet(store, name).await?;
        let mut files = vec![name.to_owned()];
        let mut owners = vec![0; sheet.pages.len()];
        for related in std::mem::take(&mut sheet.related) {
            let related = base_name(&related);
            if !files.iter().any(|file| file == related) {
                let (_, further) = read_sheet(store, related).await?;
                sheet.append(further);
                owners.resize(sheet.pages.len(), files.len());
                files.push(related.to_owned());
            }
        }
        check_frames(&sheet).at(store.describe(name))?;
        sheet.scale = sheet.scale.or(names::scale_in(name));
        Ok(Self {
            format,
            sheet,
            files,
            owners,
        })
    }

    async fn load(mut self, store: &Store, given: &[&Path]) -> Result<Atlas> {
        if given.len() > self.sheet.pages.len() {
            let count = self.sheet.pages.len();
            return Err(Error::usage(format!(
                "{} pictures are given, and the atlas has pages for {count}",
                given.len()
            )));
        }
        let mut page_warnings = Vec::new();
        let mut images = Vec::new();
        let mut bytes = 0;
        for (index, page) in self.sheet.pages.iter_mut().enumerate() {
            let owner = self.owners[index];
            let search = Search {
                store,
                metadata: &self.files[owner],
                named: &page.file,
                is_alone: self.owners.iter().filter(|other| **other == owner).count() == 1,
            };
            let found = match given.get(index) {
                Some(location) => pages::read_given(location, &mut page_warnings).await?,
                None => search.find(&mut page_warnings).await?,
            };
            bytes += found.image.pixels().len() as u64;
            if bytes >= MAX_PIXEL_BYTES {
                return Err(Error::limit("the pages take over 4 GiB; split the atlas"));
            }
            page.file = found
                .other_name
                .unwrap_or_else(|| std::mem::take(&mut page.file));
            images.push(found.image);
        }

        let mut images = images.into_iter();
        let described = Atlas::assemble(Some(self.format), self.sheet);
        let mut atlas = described.with_images(|_| Ok(images.next().unwrap_or_default()))?;
        let place = store.describe(&self.files[0]);
        let own_warnings = atlas
            .warnings
            .iter()
            .map(|warning| format!("{place}: {warning}"));
        atlas.warnings = page_warnings.into_iter().chain(own_warnings).collect();
        atlas.files = self.files;
        Ok(atlas)
    }
}

async fn read_sheet(store: &Store, name: &str) -> Result<(Format, Sheet)> {
    let bytes = store.file(name, MAX_METADATA).await?;
    let (format, mut sheet) = formats::read(&bytes).at(store.describe(name))?;
    for page in sheet.pages.iter_mut().filter(|page| page.file.is_empty()) {
        page.file = format!("{}.png", stem(name));
    }
    Ok((format, sheet))
}

fn check_frames(sheet: &Sheet) -> Result<()> {
    if sheet.frames.is_empty() {
        return Err(Error::corrupt(
            "the atlas has no frames; export it again with its sprites",
        ));
    }
    Ok(())
}

impl Sheet {
    fn append(&mut self, mut other: Self) {
        for frame in &mut other.frames {
            frame.page += self.pages.len();
        }
        for index in other.tags.iter_mut().flat_map(|(_, indices)| indices) {
            *index += self.frames.len();
        }
        self.pages.append(&mut other.pages);
        self.frames.append(&mut other.frames);
        self.tags.append(&mut other.tags);
        self.listed.append(&mut other.listed);
        self.warnings.append(&mut other.warnings);
    }
}
