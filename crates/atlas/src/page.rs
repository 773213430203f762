//! A page: its picture, and what the metadata says of that.

use vastmap_core::base::image::Image;

/// One picture of an atlas.
#[derive(Clone, Debug, Default)]
pub struct Page {
    pub(super) file: String,
    pub(super) size: [u32; 2],
    pub(super) declared_size: [u32; 2],
    pub(super) is_premultiplied: bool,
    pub(super) image: Option<Image>,
}

impl Page {
    /// The picture's name as the metadata gives it, or that of the one that was used in its place. It is empty
    /// where the metadata gives none, and in an atlas that was just packed.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The picture's size, or the size that the metadata declares if the picture is not loaded.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// The picture, unless the atlas was read from its metadata alone.
    pub fn image(&self) -> Option<&Image> {
        self.image.as_ref()
    }

    /// Whether the metadata says that the picture's colours are multiplied by its alpha. [`image`](Self::image) is as it
    /// is stored, and [`Atlas::sprite`](super::Atlas::sprite) has straight alpha either way.
    pub fn is_premultiplied(&self) -> bool {
        self.is_premultiplied
    }
}
