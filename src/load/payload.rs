//! One tile as it travels from a decoder to the game.

use std::sync::OnceLock;

use xxhash_rust::xxh3::xxh3_128_with_seed;

use crate::base::color::{Alpha, alpha_range};
use crate::base::image::Image;
use crate::codec::TextureFormat;

/// The hash of a tile's texture. Tiles with the same one share it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Digest([u64; 2]);

/// What a tile is to arrive as.
#[derive(Clone, Copy)]
pub(crate) enum Form {
    /// Exactly as it is stored, for a sampler.
    Stored,
    Texture(TextureFormat, Alpha),
}

pub(crate) enum Payload {
    /// Fully transparent.
    Empty,
    Texels(Texels),
}

#[derive(Debug)]
pub(crate) struct Texels {
    pub(crate) format: TextureFormat,
    pub(crate) side: u32,
    /// Empty for RGBA.
    blocks: Vec<u8>,
    /// Blocks are decoded only if the game asks.
    image: OnceLock<Image>,
    pub(crate) digest: Digest,
    pub(crate) opaque: bool,
}

impl Payload {
    /// Takes straight pixels, or `None` for a tile that has none.
    pub(crate) fn new(image: Option<Image>, form: Form) -> Self {
        let Some(mut image) = image else {
            return Self::Empty;
        };
        let (least, greatest) = alpha_range(image.pixels());
        let opaque = least == 255;
        let Form::Texture(format, alpha) = form else {
            return Self::Texels(Texels::plain(image, opaque));
        };
        if greatest == 0 {
            return Self::Empty;
        }
        if !opaque {
            format.convert(&mut image, alpha);
        }
        #[cfg(feature = "compress")]
        if let Some(codec) = format.blocks() {
            let blocks = codec.encode(&image, !matches!(alpha, Alpha::Straight | Alpha::Spread));
            return Self::Texels(Texels {
                format,
                side: image.width(),
                digest: Digest::new(&blocks, format),
                blocks,
                image: OnceLock::new(),
                opaque,
            });
        }
        Self::Texels(Texels::plain(image, opaque))
    }
}

impl Digest {
    fn new(data: &[u8], format: TextureFormat) -> Self {
        let hash = xxh3_128_with_seed(data, format as u64);
        Self([hash as u64, (hash >> 64) as u64])
    }
}

impl Texels {
    fn plain(image: Image, opaque: bool) -> Self {
        Self {
            format: TextureFormat::Rgba,
            side: image.width(),
            blocks: Vec::new(),
            digest: Digest::new(image.pixels(), TextureFormat::Rgba),
            image: image.into(),
            opaque,
        }
    }

    /// What its texture is made from, and costs.
    pub(crate) fn data(&self) -> &[u8] {
        match self.format {
            TextureFormat::Rgba => self.image().pixels(),
            _ => &self.blocks,
        }
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.data().len() as u64
    }

    pub(crate) fn image(&self) -> &Image {
        self.image.get_or_init(|| {
            #[cfg(feature = "compress")]
            if let Some(codec) = self.format.blocks() {
                return codec.decode(&self.blocks, [self.side; 2]);
            }
            unreachable!("RGBA is there from the start")
        })
    }

    /// For RGBA.
    pub(crate) fn into_image(self) -> Image {
        self.image.into_inner().unwrap_or_default()
    }

    pub(crate) fn into_data(self) -> Vec<u8> {
        match self.format {
            TextureFormat::Rgba => self.into_image().into_pixels(),
            _ => self.blocks,
        }
    }
}
