//! One tile as it travels from a decoder to the game.

use xxhash_rust::xxh3::xxh3_128;

use crate::base::color::{Alpha, alpha_range};
use crate::base::image::Image;
use crate::base::spread::spread;

/// The hash of a tile's pixels. Tiles with the same one share a texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Digest([u64; 2]);

pub(crate) enum Payload {
    /// Fully transparent.
    Empty,
    Rgba(Texels),
}

pub(crate) struct Texels {
    pub(crate) image: Image,
    pub(crate) digest: Digest,
    pub(crate) opaque: bool,
}

impl Payload {
    /// Takes straight pixels, or `None` for a tile that has none. Without a form for them, they stay exactly as they are.
    pub(crate) fn new(image: Option<Image>, alpha: Option<Alpha>) -> Self {
        let Some(mut image) = image else {
            return Self::Empty;
        };
        let (least, greatest) = alpha_range(image.pixels());
        if greatest == 0 && alpha.is_some() {
            return Self::Empty;
        }
        let opaque = least == 255;
        let width = image.width() as usize;
        match alpha.filter(|_| !opaque) {
            Some(Alpha::Spread) => spread(image.pixels_mut(), width, 1),
            Some(alpha) => alpha.apply(image.pixels_mut()),
            None => {}
        }
        let hash = xxh3_128(image.pixels());
        Self::Rgba(Texels {
            image,
            digest: Digest([hash as u64, (hash >> 64) as u64]),
            opaque,
        })
    }
}

impl Texels {
    /// What its texture costs.
    pub(crate) fn bytes(&self) -> u64 {
        self.image.pixels().len() as u64
    }
}
