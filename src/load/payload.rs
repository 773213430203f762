//! One tile as it travels from a decoder to the game.

use std::sync::{Arc, OnceLock};

use xxhash_rust::xxh3::xxh3_128_with_seed;

use super::packed::PackedTile;
use vastmap_core::base::chunk::SAMPLERS;
use vastmap_core::base::color::{Alpha, alpha_range};
use vastmap_core::base::error::Result;
use vastmap_core::base::image::Image;
use vastmap_core::base::names::Filter;
use vastmap_core::codec::TextureFormat;
use vastmap_map::Map;
use vastmap_map::parts::Page;

/// The hash of a tile's texture. Tiles with the same one share it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Digest([u64; 2]);

/// What a tile is to arrive as.
#[derive(Clone, Copy)]
pub(crate) enum Form {
    /// Exactly as it is stored, for a sampler.
    Stored,
    Texture(TextureFormat, Style),
    /// A level's objects or props.
    Page,
}

/// What an engine builds into a texture besides its texels. Tiles share a texture only if this is equal too.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Style {
    pub(crate) alpha: Alpha,
    pub(crate) filter: Filter,
    pub(crate) is_data: bool,
    pub(crate) device: u32,
}

pub(crate) enum Payload {
    /// Fully transparent.
    Empty,
    Texels(Texels),
    Samples(PackedTile),
    Page(Arc<Page>),
}

#[derive(Debug)]
pub(crate) struct Texels {
    pub(crate) format: TextureFormat,
    pub(crate) style: Style,
    pub(crate) side: u32,
    /// Empty for RGBA.
    blocks: Vec<u8>,
    /// Blocks are decoded only if the game asks.
    image: OnceLock<Image>,
    /// It covers the channels too.
    pub(crate) digest: Digest,
    pub(crate) opaque: bool,
    pub(crate) channels: Vec<Texels>,
}

impl Style {
    /// As the map was sliced. Data is never converted.
    pub(crate) fn of(map: &Map, alpha: Alpha) -> Self {
        Self {
            alpha: if map.is_data() {
                Alpha::Straight
            } else {
                alpha
            },
            filter: map.filter().unwrap_or_default(),
            is_data: map.is_data(),
            device: 0,
        }
    }
}

impl Payload {
    /// Takes straight pixels, or `None` for a tile that has none.
    pub(crate) async fn new(
        image: Option<Image>,
        channels: Vec<Image>,
        side: u32,
        form: Form,
    ) -> Result<Self> {
        let Form::Texture(format, style) = form else {
            return SAMPLERS
                .call(|| Ok(Self::Samples(PackedTile::new(image))))
                .await;
        };
        // Zero is a value like any other in data, so a shader must get it too.
        let Some(image) = image.or_else(|| style.is_data.then(|| Image::new(side, side))) else {
            return Ok(Self::Empty);
        };
        let (least, greatest) = alpha_range(image.pixels());
        if greatest == 0 && !style.is_data {
            return Ok(Self::Empty);
        }
        let mut texels = Texels::new(image, least == 255, format, style).await?;
        for channel in channels {
            let is_opaque = alpha_range(channel.pixels()).0 == 255;
            let channel = Texels::plain(
                channel,
                is_opaque,
                Style {
                    alpha: Alpha::Straight,
                    is_data: true,
                    ..style
                },
            );
            texels.digest = texels.digest.and(channel.digest);
            texels.channels.push(channel);
        }
        Ok(Self::Texels(texels))
    }
}

impl Digest {
    fn new(data: &[u8], format: TextureFormat, style: Style) -> Self {
        let kind = u32::from_le_bytes([format as u8, style.filter as u8, style.is_data.into(), 0]);
        let hash = xxh3_128_with_seed(data, u64::from(style.device) << 32 | u64::from(kind));
        Self([hash as u64, (hash >> 64) as u64])
    }

    fn and(self, next: Self) -> Self {
        let bytes = [self.0, next.0].map(|halves| halves.map(u64::to_le_bytes));
        let hash = xxh3_128_with_seed(bytes.as_flattened().as_flattened(), 0);
        Self([hash as u64, (hash >> 64) as u64])
    }
}

impl Texels {
    #[cfg_attr(not(feature = "compress"), expect(unused_variables))]
    async fn new(image: Image, opaque: bool, format: TextureFormat, style: Style) -> Result<Self> {
        #[cfg(feature = "compress")]
        if let Some(codec) = format.blocks() {
            let side = image.width();
            let blocks =
                vastmap_core::codec::apart::compress(image, codec, style.alpha, opaque).await?;
            return Ok(Self {
                format,
                style,
                side,
                digest: Digest::new(&blocks, format, style),
                blocks,
                image: OnceLock::new(),
                opaque,
                channels: Vec::new(),
            });
        }
        Ok(Self::plain(image, opaque, style))
    }

    fn plain(mut image: Image, opaque: bool, style: Style) -> Self {
        let side = image.width();
        if !opaque && !style.is_data {
            TextureFormat::Rgba.convert(&mut image, style.alpha);
        }
        Self {
            format: TextureFormat::Rgba,
            style,
            side,
            blocks: Vec::new(),
            digest: Digest::new(image.pixels(), TextureFormat::Rgba, style),
            image: image.into(),
            opaque,
            channels: Vec::new(),
        }
    }

    /// What its texture is made from, and costs.
    pub(crate) fn data(&self) -> &[u8] {
        match self.format {
            TextureFormat::Rgba => self.image.get().map_or(&[], Image::pixels),
            _ => &self.blocks,
        }
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.data().len() as u64 + self.channels.iter().map(Self::bytes).sum::<u64>()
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

    pub(crate) fn into_data(self) -> Vec<u8> {
        match self.format {
            TextureFormat::Rgba => self.image.into_inner().unwrap_or_default().into_pixels(),
            _ => self.blocks,
        }
    }
}
