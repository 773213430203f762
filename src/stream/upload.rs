//! How decoded tiles become the engine's textures.

use crate::base::color::Alpha;
use crate::base::error::Result;
use crate::base::image::Image;
use crate::grid::TileId;

/// A decoded tile, to be made into a texture.
#[derive(Clone, Copy, Debug)]
pub struct Tile<'a> {
    pub(super) id: TileId,
    pub(super) image: &'a Image,
    pub(super) opaque: bool,
    pub(super) alpha: Alpha,
}

impl<'a> Tile<'a> {
    /// The first tile that has this picture. Later ones with the same pixels share the texture.
    pub fn id(&self) -> TileId {
        self.id
    }

    /// The number of columns: the map's [tile size](crate::Pyramid::tile_size).
    pub fn width(&self) -> u32 {
        self.image.width()
    }

    /// The number of rows: the map's tile size.
    pub fn height(&self) -> u32 {
        self.image.height()
    }

    /// Tightly packed RGBA8 rows, the top row first.
    pub fn pixels(&self) -> &'a [u8] {
        self.image.pixels()
    }

    /// A copy of the pixels.
    pub fn to_image(&self) -> Image {
        self.image.clone()
    }

    /// The form of the pixels, as [the streamer was built](crate::StreamerBuilder::alpha).
    pub fn alpha(&self) -> Alpha {
        self.alpha
    }

    /// Whether every pixel is opaque, so that it can be drawn without blending.
    pub fn is_opaque(&self) -> bool {
        self.opaque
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

pub(super) struct Closure<F>(pub(super) F);

impl<T, F: FnMut(Tile<'_>) -> T> Uploader<T> for Closure<F> {
    fn create(&mut self, tile: Tile<'_>) -> Result<T> {
        Ok(self.0(tile))
    }
}
