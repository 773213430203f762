//! Maps with a file for each tile.

use std::sync::Arc;

use super::probe::Probe;
use super::{Facts, Layout, Map, TileData, Tiles};
use crate::base::cancel::Cancel;
use crate::base::error::{At, Error, ErrorKind, Result, if_found};
use crate::codec::{self, Expect, TileFormat};
use crate::grid::{Pyramid, TileId};
use crate::io::Store;

/// The spellings that other tools give their tiles.
pub(super) const EXTENSIONS: [&str; 4] = ["png", "jpg", "jpeg", "webp"];

#[derive(Clone)]
pub(super) struct Folder {
    pub(super) store: Store,
    /// What goes before a tile's name: empty, or ending in a slash.
    pub(super) prefix: String,
    pub(super) layout: Layout,
    pub(super) pyramid: Pyramid,
    pub(super) deepest: u8,
    pub(super) extension: String,
    /// Whether a tile without a file is empty.
    pub(super) sparse: bool,
}

impl Folder {
    pub(super) async fn into_map(self, facts: Facts) -> Map {
        Map::assemble(self.pyramid, Tiles::Folder(Arc::new(self)), Some(facts)).await
    }

    /// A map that has no manifest.
    pub(super) async fn into_foreign_map(self, content_id: Option<String>) -> Result<Map> {
        let format = self.extension.parse()?;
        let facts = Facts {
            layout: self.layout,
            format,
            opaque: format == TileFormat::Jpeg && !self.sparse,
            content_id,
        };
        Ok(self.into_map(facts).await)
    }

    pub(super) async fn fetch(&self, tile: TileId, cancel: &Cancel) -> Result<TileData> {
        let most = largest_file(self.pyramid.tile_size());
        let file = self.store.until(cancel).file(&self.name(tile), most).await;
        match if_found(file)? {
            Some(bytes) => Ok(TileData::Encoded(bytes)),
            None if self.sparse => Ok(TileData::Empty),
            None => Err(Error::new(
                ErrorKind::NotFound,
                "the tile is missing; copy or slice the map again",
            ))
            .at(self.describe(tile)),
        }
    }

    pub(super) fn describe(&self, tile: TileId) -> String {
        self.store.describe(&self.name(tile))
    }

    #[cfg(feature = "slice")]
    pub(super) fn has_file(&self, name: &str) -> bool {
        let pyramid = if self.layout == Layout::DeepZoom {
            self.pyramid.down_to_one_texel()
        } else {
            self.pyramid
        };
        let numbers: Vec<u32> = name
            .split(|c: char| !c.is_ascii_digit())
            .filter_map(index)
            .collect();
        let tile = || match (self.layout, numbers.as_slice()) {
            (Layout::Cocos, &[x, y]) => Some(TileId::new(
                0,
                x,
                pyramid.grid_size(0)[1].checked_sub(y + 1)?,
            )),
            (Layout::Grid, &[level, x, y]) => Some(TileId::new(level.try_into().ok()?, x, y)),
            (_, &[zoom, x, y]) => Some(TileId::new(
                self.deepest.checked_sub(zoom.try_into().ok()?)?,
                x,
                y,
            )),
            _ => None,
        };
        let named = |tile| {
            self.layout
                .tile_name(&pyramid, self.deepest, tile, &self.extension)
        };
        tile().is_some_and(|tile| pyramid.contains(tile) && named(tile) == name)
    }

    fn name(&self, tile: TileId) -> String {
        self.prefix.clone()
            + &self
                .layout
                .tile_name(&self.pyramid, self.deepest, tile, &self.extension)
    }
}

/// More than any encoding of a tile takes: 16-bit RGBA, uncompressed, with room for metadata.
pub(super) fn largest_file(tile_size: u32) -> u64 {
    u64::from(tile_size).pow(2) * 9 + (1 << 20)
}

/// The side of a square tile.
pub(super) fn side_of(bytes: &[u8]) -> Result<u32> {
    match codec::decode(bytes, Expect::AtMost(Pyramid::MAX_TILE), Vec::new())?.size() {
        [width, height] if width == height => Ok(width),
        [width, height] => Err(Error::unsupported(format!(
            "the tile is {width}×{height}, and tiles must be square; slice the files as a mosaic, with {{x}} and {{y}}"
        ))),
    }
}

/// The side of the tile in a file.
pub(super) async fn side_of_file(store: &Store, name: &str) -> Result<u32> {
    let bytes = store.file(name, largest_file(Pyramid::MAX_TILE)).await?;
    side_of(&bytes).at(store.describe(name))
}

/// The pyramid over a grid of whole tiles.
pub(super) fn pyramid_of(grid: [u32; 2], side: u32) -> Result<Pyramid> {
    Pyramid::stepped(grid.map(|count| count.saturating_mul(side)), side, 0)
}

/// The first extension under which `stem` exists.
pub(super) async fn probe_extension(
    probe: &mut Probe<'_>,
    stem: &str,
) -> Result<Option<&'static str>> {
    for extension in EXTENSIONS {
        if probe.exists(&format!("{stem}.{extension}")).await? {
            return Ok(Some(extension));
        }
    }
    Ok(None)
}

/// A number as tile names spell it: digits, with no leading zero.
pub(super) fn index(text: &str) -> Option<u32> {
    text.parse()
        .ok()
        .filter(|number: &u32| *number < u32::MAX && number.to_string() == text)
}
