//! Makes the index as the tiles are written, holding only the pages that are not full yet.

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::tree::{Page, Tree};
use vastmap_core::grid::TileId;

pub struct Builder {
    tree: Tree,
    /// Each page's hashes, and how many of them have come.
    open: FxHashMap<Page, (Vec<u64>, usize)>,
}

impl Builder {
    pub fn new(tree: Tree) -> Self {
        Self {
            tree,
            open: FxHashMap::default(),
        }
    }

    /// Takes a tile's hash, in any order. Returns the pages that this fills, to be stored.
    pub fn add(&mut self, tile: TileId, mut hash: u64) -> Vec<(Page, Vec<u8>)> {
        let mut full = Vec::new();
        let mut slot = self.tree.slot_of_tile(tile);
        loop {
            let page = slot.page;
            let (hashes, count) = self
                .open
                .entry(page)
                .or_insert_with(|| (vec![0; self.tree.length(page)], 0));
            hashes[slot.index] = hash;
            *count += 1;
            let Some(above) = self
                .tree
                .slot_of_page(page)
                .filter(|_| *count == hashes.len())
            else {
                return full;
            };
            let bytes: Vec<u8> = hashes.iter().flat_map(|hash| hash.to_le_bytes()).collect();
            self.open.remove(&page);
            hash = xxh3_64(&bytes);
            slot = above;
            full.push((page, bytes));
        }
    }

    /// The root page as the manifest has it, once every tile has come.
    pub fn root(&self) -> String {
        debug_assert!(self.open.len() == 1, "every other page is full");
        let hashes = self
            .open
            .get(&self.tree.root())
            .into_iter()
            .flat_map(|(hashes, _)| hashes);
        hashes.map(|hash| format!("{hash:016x}")).collect()
    }
}
