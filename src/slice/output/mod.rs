//! Where the tiles go: a staged folder or archive, which replaces the target when it is whole.

mod archive;
mod folder;
mod target;

use std::path::{Path, PathBuf};

use self::archive::ArchiveWriter;
use self::folder::FolderWriter;
use self::target::Target;
pub(super) use self::target::full_name;
use crate::base::cancel::Cancel;
use crate::base::error::{At, Error, Result};
use crate::codec::TileFormat;
use crate::grid::{Pyramid, TileId};
use crate::io::Staging;
use crate::map::{Descriptor, Layout, MANIFEST, Manifest, Map};

/// A target that is locked, and known to be free or a map.
pub(super) struct Claim {
    target: Target,
    staging: Staging,
    old: Option<Map>,
}

pub(super) struct Output {
    writer: Writer,
    pyramid: Pyramid,
    format: TileFormat,
    claim: Claim,
}

enum Writer {
    Folder(FolderWriter),
    Archive(ArchiveWriter),
}

impl Claim {
    pub(super) fn start(self, pyramid: Pyramid, format: TileFormat) -> Result<Output> {
        let writer = match self.target.tiles() {
            Some(tiles) => {
                Writer::Folder(FolderWriter::new(&tiles, self.staged(&tiles)).at(tiles.display())?)
            }
            None => Writer::Archive(
                ArchiveWriter::new(&self.staging.scratch()).at(self.target.path.display())?,
            ),
        };
        Ok(Output {
            writer,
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
        let staging = Staging::begin(&target.path)?;
        Ok(Claim {
            old: target.old_map()?,
            target,
            staging,
        })
    }

    /// `hash` is that of `bytes`.
    pub(super) fn put(&self, tile: TileId, bytes: &[u8], hash: u128) -> Result<()> {
        let (target, deepest) = (&self.claim.target, self.pyramid.levels() - 1);
        match &self.writer {
            Writer::Folder(folder) => folder.put(
                &target
                    .layout
                    .tile_name(&self.pyramid, deepest, tile, self.format.extension()),
                bytes,
            ),
            Writer::Archive(archive) => archive
                .put(deepest - tile.level, tile, bytes, hash)
                .at(target.path.display()),
        }
    }

    /// Describes the map and swaps it in. Returns its size and the number of unchanged tiles.
    pub(super) fn finish(self, manifest: &Manifest, cancel: &Cancel) -> Result<(u64, u64)> {
        let Self {
            writer,
            pyramid,
            format,
            claim,
        } = self;
        let path = &claim.target.path;
        let json = serde_json::to_string_pretty(manifest)
            .map_err(|cause| Error::usage(cause.to_string()))?
            + "\n";
        let totals = match writer {
            Writer::Archive(archive) => (
                archive
                    .finish(
                        &claim.staged(path),
                        format,
                        pyramid.levels() - 1,
                        json,
                        cancel,
                    )
                    .at(path.display())?,
                0,
            ),
            Writer::Folder(folder) => {
                let totals = folder.totals();
                let deep_zoom = claim.target.layout == Layout::DeepZoom;
                if deep_zoom {
                    let (extension, content_id) =
                        (format.extension().to_owned(), manifest.content_id.clone());
                    let xml = Descriptor {
                        pyramid,
                        extension,
                        content_id,
                    }
                    .to_xml();
                    folder::write_or_keep(Some(path), &claim.staged(path), xml.as_bytes())
                        .at(path.display())?;
                } else {
                    folder.put(MANIFEST, json.as_bytes())?;
                }
                folder.carry_over(|name, replaced| match &claim.old {
                    Some(old) => old.has_file(name) || (name == MANIFEST && !deep_zoom),
                    // A map too damaged to open owns what the new one replaces.
                    None => replaced,
                })?;
                totals
            }
        };
        cancel.check()?;
        claim.staging.commit().at(claim.target.path.display())?;
        Ok(totals)
    }
}
