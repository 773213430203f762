//! Maps with a file for each tile.

use std::path::PathBuf;
use std::sync::Arc;

use super::deep_zoom::Descriptor;
use super::hashes::{Hashes, Page, read_checked};
use super::layout::Layout;
use super::listing::{EXTENSIONS, Listing, index};
use super::manifest::{MAX_TEXT, Manifest};
use super::order::{Order, Shift};
use super::parts::table::{Blob, LARGEST_BLOB};
use super::source::TileData;
use vastmap_core::base::cancel::Cancel;
use vastmap_core::base::chunk::LAYOUTS;
use vastmap_core::base::error::{At, Error, ErrorKind, Result, if_found};
use vastmap_core::grid::{Pyramid, TileId};
use vastmap_core::io::{Caching, Store, is_being_swapped};

#[derive(Clone)]
pub(super) struct Folder {
    pub(super) store: Store,
    /// What goes before a tile's name: empty, or ending in a slash.
    pub(super) prefix: String,
    pub(super) layout: Layout,
    pub(super) pyramid: Pyramid,
    pub(super) deepest: u8,
    pub(super) extension: String,
    /// How many pictures a tile's file holds: its own, and its channels.
    pub(super) planes: u64,
    /// The manifest or descriptor, if there is one.
    pub(super) description: Option<Description>,
    pub(super) hashes: Option<Arc<Hashes>>,
    /// `None` for a map that vastmap wrote.
    pub(super) foreign: Option<Foreign>,
}

#[derive(Clone)]
pub(super) struct Description {
    pub(super) name: String,
    pub(super) bytes: Arc<[u8]>,
}

/// How another tool's tiles differ from ours.
#[derive(Clone, Default)]
pub(super) struct Foreign {
    pub(super) order: Order,
    pub(super) shift: Shift,
    /// `None` where the store cannot list its files.
    pub(super) listing: Option<Arc<Listing>>,
    /// Whether a tile without a file is empty.
    pub(super) is_sparse: bool,
}

impl Folder {
    pub(super) async fn fetch(&self, tile: TileId, cancel: &Cancel) -> Result<TileData> {
        let store = self.store.until(cancel);
        let hash = match &self.hashes {
            Some(hashes) => Some(
                hashes
                    .of(tile, |page, hash| self.page(&store, page, hash))
                    .await?,
            ),
            None => None,
        };
        for extension in self.extensions_to_try(tile) {
            if let Some(bytes) = self
                .read(&store, &self.name_with(tile, extension), hash)
                .await?
            {
                return Ok(TileData::Encoded(bytes));
            }
        }
        let remedy = match &self.foreign {
            Some(foreign) if foreign.is_sparse => return Ok(TileData::Empty),
            Some(_) => "copy the map again",
            None => "copy or slice the map again",
        };
        let message = format!("the tile is missing; {remedy}");
        Err(Error::new(ErrorKind::NotFound, message)).at(self.describe(tile))
    }

    pub(super) async fn blob(&self, blob: Blob, cancel: &Cancel) -> Result<Vec<u8>> {
        let name = self.prefix.clone() + &blob.name();
        let message = "this file of the map's objects or props is missing; copy the whole map, or slice it again";
        let bytes = self
            .read_at_most(
                &self.store.until(cancel),
                &name,
                Some(blob.hash),
                LARGEST_BLOB.into(),
            )
            .await?;
        bytes.ok_or_else(|| Error::new(ErrorKind::NotFound, message).at(self.store.describe(&name)))
    }

    async fn page(&self, store: &Store, page: Page, hash: u64) -> Result<Vec<u8>> {
        let name = self.prefix.clone() + &page.name();
        let message = "this page of the tiles' hashes is missing; copy the whole map, or slice it from its source";
        let missing = || Error::new(ErrorKind::NotFound, message).at(store.describe(&name));
        self.read(store, &name, Some(hash))
            .await?
            .ok_or_else(missing)
    }

    async fn read(&self, store: &Store, name: &str, hash: Option<u64>) -> Result<Option<Vec<u8>>> {
        self.read_at_most(
            store,
            name,
            hash,
            self.planes * largest_file(self.pyramid.tile_size()),
        )
        .await
    }

    async fn read_at_most(
        &self,
        store: &Store,
        name: &str,
        hash: Option<u64>,
        most: u64,
    ) -> Result<Option<Vec<u8>>> {
        let read = |store: Store| async move { store.file(name, most).await };
        if_found(
            read_checked(store.clone().expecting(hash), hash, read, || {
                store.describe(name)
            })
            .await,
        )
    }

    /// Whether its manifest or descriptor now describes other tiles.
    pub(super) async fn is_replaced(&self, cancel: &Cancel) -> Result<bool> {
        let Some(description) = &self.description else {
            return Ok(false);
        };
        let store = self.store.until(cancel).caching(Caching::Revalidate);
        let bytes = store.file(&description.name, MAX_TEXT).await?;
        // A server that is down may send a notice in its place.
        let is_description =
            Manifest::is_marked(&bytes) || LAYOUTS.run(|| Descriptor::starts(&bytes)) == Some(true);
        Ok(is_description && *bytes != *description.bytes)
    }

    /// Whether a slice is moving files in or out of it just now.
    pub(super) fn is_being_swapped(&self) -> bool {
        let name = match &self.description {
            Some(descriptor) if self.layout == Layout::DeepZoom => &descriptor.name,
            _ => self.prefix.trim_end_matches('/'),
        };
        self.store
            .path(name)
            .is_some_and(|path| is_being_swapped(&path))
    }

    pub(super) fn describe(&self, tile: TileId) -> String {
        self.store.describe(&self.name(tile))
    }

    pub(super) fn listing(&self) -> Option<&Listing> {
        self.foreign.as_ref()?.listing.as_deref()
    }

    pub(super) fn order(&self) -> Order {
        self.foreign
            .as_ref()
            .map_or(Order::XYZ, |foreign| foreign.order)
    }

    /// The folder of tiles, if it is on disk.
    pub(super) fn path(&self) -> Option<PathBuf> {
        self.store.path(&self.prefix)
    }

    /// Whether this path under the folder of tiles is one of them, a page of their hashes or a blob.
    pub(super) fn has_file(&self, name: &str) -> bool {
        if self.foreign.is_none() && (Page::is_name(name) || Blob::is_name(name)) {
            return true;
        }
        let pyramid = self.layout.stored(self.pyramid);
        let tile = self.tile_in(name).filter(|tile| pyramid.contains(*tile));
        tile.is_some_and(|tile| self.name(tile).strip_prefix(&self.prefix) == Some(name))
    }

    pub(super) fn name(&self, tile: TileId) -> String {
        let listed = self
            .listing()
            .and_then(|listing| listing.extension_of(tile));
        self.name_with(tile, listed.unwrap_or(&self.extension))
    }

    pub(super) fn name_with(&self, tile: TileId, extension: &str) -> String {
        let rows = self.pyramid.grid_size(tile.level)[1];
        let [column, row] = self.order().numbers([tile.column, tile.row], rows);
        let shift = self
            .foreign
            .as_ref()
            .map(|foreign| foreign.shift)
            .unwrap_or_default();
        if shift != Shift::default() {
            let stem = if self.layout == Layout::Cocos {
                let [x, y] = shift.undo(0, [column, rows - 1 - row]);
                format!("map{x}_{y}")
            } else {
                shift.path(
                    (self.deepest - tile.level).into(),
                    self.deepest.into(),
                    [column, row],
                )
            };
            return format!("{}{stem}.{extension}", self.prefix);
        }
        let numbered = TileId::new(tile.level, column, row);
        self.prefix.clone()
            + &self
                .layout
                .tile_name(&self.pyramid, self.deepest, numbered, extension)
    }

    /// A set may mix JPEG with PNG where it is transparent, and without a listing only asking shows that.
    fn extensions_to_try(&self, tile: TileId) -> impl Iterator<Item = &str> {
        let listed = self
            .listing()
            .and_then(|listing| listing.extension_of(tile));
        let may_mix = self.description.is_none() && self.listing().is_none();
        let others = EXTENSIONS
            .into_iter()
            .filter(move |other| may_mix && *other != self.extension);
        std::iter::once(listed.unwrap_or(&self.extension)).chain(others)
    }

    /// The tile that a name's numbers would stand for.
    fn tile_in(&self, name: &str) -> Option<TileId> {
        let numbers: Vec<u32> = name
            .split(|c: char| !c.is_ascii_digit())
            .filter_map(index)
            .collect();
        let (level, order, place) = match (self.layout, numbers.as_slice()) {
            (Layout::Cocos, &[x, y]) => (0, Order::TMS, [x, y]),
            (Layout::Grid, &[level, x, y]) => (level.try_into().ok()?, Order::XYZ, [x, y]),
            (_, &[zoom, a, b]) => (
                self.deepest.checked_sub(zoom.try_into().ok()?)?,
                self.order(),
                [a, b],
            ),
            _ => return None,
        };
        let [column, row] = order.place(place, self.pyramid.grid_size(level)[1])?;
        Some(TileId::new(level, column, row))
    }
}

/// More than any encoding of a tile takes: 16-bit RGBA, uncompressed, with room for metadata.
pub(super) fn largest_file(tile_size: u32) -> u64 {
    u64::from(tile_size).pow(2) * 9 + (1 << 20)
}
