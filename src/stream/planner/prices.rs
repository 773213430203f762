//! What a set of tiles really costs: nothing for a transparent one, and once for identical ones.

use rustc_hash::FxHashSet;

use crate::load::{Digest, Key};
use crate::stream::residency::Tiles;

#[derive(Default)]
pub(super) struct Prices {
    paid: FxHashSet<Digest>,
}

/// What one more tile adds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Price {
    Free,
    Texture(Digest),
    /// It is not resident, so it may need a texture.
    Unknown,
}

impl Prices {
    pub(super) fn start_over(&mut self) {
        self.paid.clear();
    }

    pub(super) fn ask(&self, key: Key, tiles: &Tiles) -> Price {
        match tiles.get(key).map(|resident| resident.digest) {
            None => Price::Unknown,
            Some(Some(digest)) if !self.paid.contains(&digest) => Price::Texture(digest),
            Some(_) => Price::Free,
        }
    }

    fn pay(&mut self, price: Price) {
        if let Price::Texture(digest) = price {
            self.paid.insert(digest);
        }
    }

    pub(super) fn buy(&mut self, key: Key, tiles: &Tiles) -> Price {
        let price = self.ask(key, tiles);
        self.pay(price);
        price
    }
}

impl Price {
    /// The most that it can come to.
    pub(super) fn at_most(self, tile_bytes: u64) -> u64 {
        if self == Self::Free { 0 } else { tile_bytes }
    }
}
