//! Textures that know what they show, and an uploader that keeps its own books.

use std::collections::BTreeMap;

use fastrand::Rng;

use crate::{Error, ErrorKind, Result, Tile, Uploader};

pub(super) struct Texture {
    pub(super) serial: u64,
    pub(super) first_texel: [u8; 4],
}

pub(super) struct Gpu {
    pub(super) made: u64,
    /// The bytes of each texture that exists.
    pub(super) live: BTreeMap<u64, u64>,
    /// Decides which uploads fail, while any do.
    pub(super) faults: Option<Rng>,
}

impl Uploader<Texture> for Gpu {
    fn create(&mut self, tile: Tile<'_>) -> Result<Texture> {
        if self
            .faults
            .as_mut()
            .is_some_and(|random| random.u8(..4) == 0)
        {
            return Err(Error::new(ErrorKind::Limit, "out of video memory"));
        }
        self.made += 1;
        self.live.insert(self.made, tile.pixels().len() as u64);
        Ok(Texture {
            serial: self.made,
            first_texel: tile.pixels().as_chunks().0[0],
        })
    }

    fn release(&mut self, texture: Texture) {
        assert!(self.live.remove(&texture.serial).is_some());
    }
}
