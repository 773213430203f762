//! A hash for each stored tile, so that all that is read of a map is of the version that was opened.

mod builder;
mod tree;

use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64;

pub use self::builder::Builder;
pub use self::tree::{Page, Tree};
use super::pages::Pages;
use vastmap_core::base::error::{Error, Result};
use vastmap_core::grid::{Pyramid, TileId};
use vastmap_core::io::{Caching, Store};

const DIGITS: usize = 16;

/// An open map's index. Its pages are read when a tile needs them.
pub(super) struct Hashes {
    pub(super) tree: Tree,
    root: Arc<[u64]>,
    pages: Pages<u64>,
}

impl Hashes {
    /// `root` is the manifest's text.
    pub(super) fn new(stored: Pyramid, root: &str) -> Result<Self> {
        let tree = Tree::of(stored);
        let parse = |digits: &[u8]| u64::from_str_radix(str::from_utf8(digits).ok()?, 16).ok();
        let hashes: Option<Arc<[u64]>> = root.as_bytes().chunks(DIGITS).map(parse).collect();
        let root = hashes.filter(|_| root.len() == DIGITS * tree.length(tree.root()));
        let root = root.ok_or_else(|| {
            Error::corrupt("its hashes do not fit its size and levels; slice the map again")
        })?;
        Ok(Self {
            tree,
            root,
            pages: Pages::default(),
        })
    }

    /// `read` gives the bytes of a page, once they are known to have a hash.
    pub(super) async fn of<Reading: Future<Output = Result<Vec<u8>>>>(
        &self,
        tile: TileId,
        read: impl Fn(Page, u64) -> Reading,
    ) -> Result<u64> {
        let upwards = std::iter::successors(Some(self.tree.slot_of_tile(tile)), |slot| {
            self.tree.slot_of_page(slot.page)
        });
        let mut path: Vec<_> = upwards.collect();
        let mut hash = path.pop().map_or(0, |slot| self.root[slot.index]);
        while let Some(slot) = path.pop() {
            let reading = async {
                let bytes = read(slot.page, hash).await?;
                Ok(bytes
                    .as_chunks()
                    .0
                    .iter()
                    .copied()
                    .map(u64::from_le_bytes)
                    .collect())
            };
            let page = self
                .pages
                .get_or_read(self.tree.place(slot.page).start, reading)
                .await?;
            let found = page.get(slot.index).copied();
            hash = found.ok_or_else(|| {
                Error::corrupt("a page of hashes is too short; slice the map again")
            })?;
        }
        Ok(hash)
    }
}

/// Reads bytes that must have a hash, if one is known, and then from the cache if they are there. `place` names them in an error.
pub(super) async fn read_checked<Reading: Future<Output = Result<Vec<u8>>>>(
    store: Store,
    hash: Option<u64>,
    read: impl Fn(Store) -> Reading,
    place: impl FnOnce() -> String,
) -> Result<Vec<u8>> {
    let Some(hash) = hash else {
        return read(store).await;
    };
    if let Some(bytes) = store.kept(hash).await? {
        return Ok(bytes);
    }
    let store = store.watching();
    let tries = if store.server().is_some() {
        &[Caching::Allow, Caching::Reload][..]
    } else {
        &[Caching::Allow]
    };
    for caching in tries {
        let bytes = read(store.clone().caching(*caching)).await?;
        if xxh3_64(&bytes) == hash {
            store
                .keep(hash, &bytes)
                .await
                .map_err(|error| error.at(place()))?;
            return Ok(bytes);
        }
    }
    let remedy = if store.server().is_some() {
        "upload the map again, and have any CDN purge it, cache by query string and leave pictures as they are"
    } else {
        "copy the map again, or slice it from its source; to keep edited tiles, delete the key \"hashes\" from its description"
    };
    let message = format!(
        "its hash is not the one that the map lists, so it is damaged, edited or of another version; {remedy}"
    );
    Err(Error::corrupt(message).at(place()))
}
