//! Where the tiles go: a staged folder or archive, which replaces the target when it is whole.

mod archive;
mod blobs;
mod folder;
mod foreign_files;
#[cfg(test)]
mod swap_tests;
mod target;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use xxhash_rust::xxh3::xxh3_64;

use self::archive::ArchiveWriter;
pub(crate) use self::blobs::Blobs;
use self::folder::FolderWriter;
pub(crate) use self::foreign_files::rescue;
use self::target::Target;
pub(super) use self::target::full_name;
use vastmap_core::base::cancel::Cancel;
use vastmap_core::base::error::{At, Result};
use vastmap_core::codec::TileFormat;
use vastmap_core::grid::{Pyramid, TileId};
use vastmap_core::io::Staging;
use vastmap_map::parts::Description;
use vastmap_map::{Container, Descriptor, HashesBuilder, Layout, MANIFEST, Manifest, Map, Tree};

/// A target that is locked, and known to be free or a map.
pub(super) struct Claim {
    target: Target,
    staging: Staging,
    old: Option<Map>,
}

pub(super) struct Output {
    writer: Writer,
    hashes: Mutex<HashesBuilder>,
    pyramid: Pyramid,
    format: TileFormat,
    claim: Claim,
}

enum Writer {
    Folder(FolderWriter),
    Archive(ArchiveWriter),
}

impl Claim {
    /// The map that is being replaced, if it opens.
    pub(super) fn old_map(&self) -> Option<&Map> {
        self.old.as_ref()
    }

    /// Refuses to go on if one of these files would be lost.
    pub(super) fn spare(&self, sources: &[PathBuf]) -> Result<()> {
        self.target.spare(sources, self.old_map())
    }

    pub(super) fn start(self, pyramid: Pyramid, format: TileFormat) -> Result<Output> {
        let writer = match self.target.tiles() {
            Some(tiles) => {
                Writer::Folder(FolderWriter::new(&tiles, self.staged(&tiles)).at(tiles.display())?)
            }
            None => Writer::Archive(
                ArchiveWriter::new(&self.staging.scratch(), Tree::of(pyramid))
                    .at(self.target.path.display())?,
            ),
        };
        Ok(Output {
            writer,
            hashes: Mutex::new(HashesBuilder::new(Tree::of(pyramid))),
            pyramid,
            format,
            claim: self,
        })
    }

    fn staged(&self, path: &Path) -> PathBuf {
        self.staging
            .fresh()
            .join(path.file_name().unwrap_or_default())
    }
}

impl Output {
    pub(super) fn claim(path: &Path, layout: Layout) -> Result<Claim> {
        let target = Target::resolve(path, layout)?;
        let staging = Staging::begin(&target.path, rescue)?;
        Ok(Claim {
            old: target.old_map()?,
            target,
            staging,
        })
    }

    /// `hash` is that of `bytes`.
    pub(super) fn put(&self, tile: TileId, bytes: &[u8], hash: u128) -> Result<()> {
        let target = &self.claim.target;
        let deepest = self.pyramid.levels() - 1;
        let tile_hash = xxh3_64(bytes);
        let pages = self
            .hashes
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .add(tile, tile_hash);
        match &self.writer {
            Writer::Folder(folder) => {
                for (page, bytes) in pages {
                    folder.put(&page.name(), &bytes)?;
                }
                folder.put_tile(
                    &target
                        .layout
                        .tile_name(&self.pyramid, deepest, tile, self.format.extension()),
                    bytes,
                )
            }
            Writer::Archive(archive) => {
                for (page, bytes) in pages {
                    archive.put_page(page, &bytes).at(target.path.display())?;
                }
                archive
                    .put(deepest - tile.level, tile, bytes, hash)
                    .at(target.path.display())
            }
        }
    }

    /// A folder for files that are needed only until the end.
    pub(super) fn scratch(&self) -> PathBuf {
        self.claim.staging.scratch()
    }

    /// Stores a level's objects and props, and notes where. Returns a hash of them.
    pub(super) fn put_blobs(&self, blobs: Blobs, description: &mut Description) -> Result<u128> {
        let content_id = blobs.content_id();
        blobs.store(description, |blob, bytes| match &self.writer {
            Writer::Folder(folder) => folder.put_blob(&blob.name(), bytes).map(|()| 0),
            Writer::Archive(archive) => {
                archive.put_blob(bytes).at(self.claim.target.path.display())
            }
        })?;
        Ok(content_id)
    }

    /// Describes the map and swaps it in. Returns its size and the number of unchanged tiles.
    pub(super) fn finish(self, mut manifest: Manifest, cancel: &Cancel) -> Result<(u64, u64)> {
        let path = &self.claim.target.path;
        manifest.hashes = Some(
            self.hashes
                .into_inner()
                .unwrap_or_else(PoisonError::into_inner)
                .root(),
        );
        let staged = self.claim.staged(path);
        let totals = match self.writer {
            Writer::Archive(archive) => {
                let deepest = self.pyramid.levels() - 1;
                let bytes = archive.finish(&staged, self.format, deepest, manifest, cancel);
                (bytes.at(path.display())?, 0)
            }
            Writer::Folder(folder)
                if self.claim.target.layout.traits().container == Container::Descriptor =>
            {
                let descriptor = Descriptor {
                    pyramid: self.pyramid,
                    extension: self.format.extension().to_owned(),
                    content_id: manifest.content_id,
                    hashes: manifest.hashes,
                    filter: manifest.filter.parse().ok(),
                    quality: manifest.quality,
                    is_data: manifest.data,
                    url: None,
                };
                folder::write_or_keep(Some(path), &staged, descriptor.to_xml().as_bytes())
                    .at(path.display())?;
                folder.totals()
            }
            Writer::Folder(folder) => {
                folder.put(MANIFEST, manifest.to_json()?.as_bytes())?;
                folder.totals()
            }
        };
        if let Some(tiles) = self.claim.target.tiles().filter(|tiles| tiles.is_dir()) {
            foreign_files::carry_over(&tiles, &self.claim.staged(&tiles), self.claim.old_map())?;
        }
        cancel.check()?;
        // Windows may not replace a file that is open.
        drop(self.claim.old);
        self.claim.staging.commit().at(path.display())?;
        Ok(totals)
    }
}
