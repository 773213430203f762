//! The compositor's textures.

use crate::stream::{Patch, Tile};
use vastmap_core::base::color::{Alpha, alpha_range, scale};
use vastmap_core::base::image::Image;

/// A tile in memory, for the [`Compositor`](super::Compositor).
#[derive(Clone, Debug)]
pub struct Texture {
    image: Image,
    opaque: bool,
}

impl Texture {
    /// Copies a tile. Its alpha is converted here, unless the streamer's workers
    /// [hand it over](crate::StreamerBuilder::alpha) as [`Alpha::Premultiplied`].
    pub fn new(tile: Tile<'_>) -> Self {
        let mut image = tile.to_image();
        if tile.alpha() != Alpha::Premultiplied && !tile.is_opaque() {
            tile.alpha().undo(image.pixels_mut());
            Alpha::Premultiplied.apply(image.pixels_mut());
        }
        Self {
            image,
            opaque: tile.is_opaque(),
        }
    }

    /// Takes a tile's pixels as they are: for a tile that the game has recoloured, or to copy straight alpha
    /// unchanged into an empty frame where nothing is filtered.
    pub fn from_premultiplied(image: Image) -> Self {
        Self {
            opaque: alpha_range(image.pixels()).0 == 255,
            image,
        }
    }

    pub(super) fn side(&self) -> u32 {
        self.image.width()
    }

    pub(super) fn faded(&self, alpha: f32) -> Self {
        let mut image = self.image.clone();
        let factor = (255.0 * alpha).round() as u8;
        image
            .pixels_mut()
            .iter_mut()
            .for_each(|value| *value = scale(*value, factor));
        Self {
            image,
            opaque: false,
        }
    }
}

/// One row of a patch's texels: the left border, the tile's own, and the right border.
pub(super) struct Row<'a> {
    pub(super) left: [u8; 4],
    pub(super) own: &'a [[u8; 4]],
    pub(super) right: [u8; 4],
}

impl Row<'_> {
    /// `x` counts the left border as 0.
    pub(super) fn texel(&self, x: usize) -> [u8; 4] {
        x.checked_sub(1).map_or(self.left, |x| {
            self.own.get(x).copied().unwrap_or(self.right)
        })
    }
}

/// `y` counts the top border as 0.
pub(super) fn row<'a>(patch: &Patch<'a, Texture>, y: usize) -> Row<'a> {
    Row {
        left: run(patch, 0, y, 1)[0],
        own: own_row(patch, y),
        right: run(patch, 2, y, 1)[0],
    }
}

/// The row without its borders, each of which costs a cache miss.
pub(super) fn own_row<'a>(patch: &Patch<'a, Texture>, y: usize) -> &'a [[u8; 4]] {
    run(patch, 1, y, patch.owned.width as usize)
}

#[inline(always)]
fn run<'a>(patch: &Patch<'a, Texture>, column: usize, y: usize, length: usize) -> &'a [[u8; 4]] {
    static CLEAR: [[u8; 4]; crate::Pyramid::MAX_TILE as usize] = [[0; 4]; _];
    let (row, down) = match y {
        0 => (0, 0),
        y if y > patch.owned.height as usize => (2, 0),
        y => (1, y - 1),
    };
    let texels = patch.blocks[row][column].and_then(|(texture, [x, y])| {
        let start = (y as usize + down) * texture.image.width() as usize + x as usize;
        texture
            .image
            .pixels()
            .as_chunks()
            .0
            .get(start..start + length)
    });
    texels.unwrap_or(&CLEAR[..length])
}

/// Whether a patch hides whatever lies under it.
pub(super) fn is_opaque(patch: &Patch<'_, Texture>) -> bool {
    patch
        .blocks
        .as_flattened()
        .iter()
        .all(|block| block.is_some_and(|(texture, _)| texture.opaque))
}
