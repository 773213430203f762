//! How decoded tiles become the engine's textures.

use crate::load::Texels;
use vastmap_core::base::color::Alpha;
use vastmap_core::base::error::Result;
use vastmap_core::base::image::Image;
use vastmap_core::base::names::Filter;
use vastmap_core::codec::TextureFormat;
use vastmap_core::grid::TileId;

/// A decoded tile, to be made into a texture.
#[derive(Clone, Copy, Debug)]
pub struct Tile<'a> {
    pub(super) id: TileId,
    pub(super) texels: &'a Texels,
    pub(super) channel: Option<&'a str>,
}

impl<'a> Tile<'a> {
    /// The first tile that has this picture. Later ones with the same pixels share the texture.
    pub fn id(&self) -> TileId {
        self.id
    }

    /// The name of the [channel](crate::Map::channels) that it is, unless it is the picture. A tile's channels are made right after it.
    pub fn channel(&self) -> Option<&'a str> {
        self.channel
    }

    /// The number of columns: the map's [tile size](crate::Pyramid::tile_size), or 256 for props.
    pub fn width(&self) -> u32 {
        self.texels.side
    }

    /// The number of rows, which is the same.
    pub fn height(&self) -> u32 {
        self.texels.side
    }

    /// What [`data`](Self::data) holds: RGBA, unless its map is compressed.
    pub fn format(&self) -> TextureFormat {
        self.texels.format
    }

    /// The bytes to upload, in its [format](Self::format).
    pub fn data(&self) -> &'a [u8] {
        self.texels.data()
    }

    /// Tightly packed RGBA8 rows, the top row first. A compressed tile is decoded for this, on the calling thread.
    pub fn pixels(&self) -> &'a [u8] {
        self.texels.image().pixels()
    }

    /// A copy of the pixels.
    pub fn to_image(&self) -> Image {
        self.texels.image().clone()
    }

    /// The form of the pixels, as [the streamer was built](crate::StreamerBuilder::alpha). Data is always straight.
    pub fn alpha(&self) -> Alpha {
        self.texels.style.alpha
    }

    /// How its texture is to be sampled: [`Filter::Nearest`] for pixel art, unless a stage's map says otherwise.
    pub fn filter(&self) -> Filter {
        self.texels.style.filter
    }

    /// Whether its values are [data](crate::Map::is_data), whose texture must not have an sRGB format.
    pub fn is_data(&self) -> bool {
        self.texels.style.is_data
    }

    /// The [device](crate::MapSettings::device) to make its texture on.
    pub fn device(&self) -> u32 {
        self.texels.style.device
    }

    /// Whether every pixel is opaque, so that it can be drawn without blending.
    pub fn is_opaque(&self) -> bool {
        self.texels.opaque
    }
}

/// Makes and takes back textures, where making one can fail or dropping one is not enough: GL ids, pools.
pub trait Uploader<T> {
    /// Makes a texture.
    ///
    /// # Errors
    /// After a failure, the streamer releases the tiles that no view wants and calls this once more. If that fails too,
    /// the tile is reported and tried again later.
    fn create(&mut self, tile: Tile<'_>) -> Result<T>;

    /// Takes back a texture that is no longer used. Those left at the end come from
    /// [`clear_textures`](crate::Streamer::clear_textures).
    fn release(&mut self, texture: T) {
        drop(texture);
    }
}

pub(crate) struct Closure<F>(pub(crate) F);

impl<T, F: FnMut(Tile<'_>) -> T> Uploader<T> for Closure<F> {
    fn create(&mut self, tile: Tile<'_>) -> Result<T> {
        Ok(self.0(tile))
    }
}
