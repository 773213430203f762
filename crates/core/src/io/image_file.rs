//! Small pictures to and from files.

use std::io::Write;
use std::path::Path;

use super::safe_write::Draft;
use super::store::Store;
use crate::base::color::alpha_range;
use crate::base::error::{At, Result};
use crate::base::image::Image;
use crate::base::task::finish;
use crate::codec::{self, Expect};

impl Image {
    /// The longest side of a picture that is decoded whole: the largest texture that most GPUs take.
    #[doc(hidden)]
    pub const MAX_SIDE: u32 = 16384;

    /// Reads a PNG, JPEG, WebP or QOI file, as [`decode`](Self::decode) does.
    ///
    /// # Errors
    /// When the file cannot be read or decoded.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let (store, name) = Store::around(path.as_ref())?;
        finish(Self::read(&store, &name))
    }

    /// Decodes a PNG, JPEG, WebP or QOI file as a game engine would, without colour profile or orientation.
    ///
    /// # Errors
    /// When the bytes are none of those, are damaged, or hold a picture with a side above 16,384 px.
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        codec::decode(bytes, Expect::AtMost(Self::MAX_SIDE), Vec::new())
    }

    /// Writes a PNG file, which appears whole or not at all.
    ///
    /// # Errors
    /// When the file cannot be written, or the picture has no pixels.
    pub fn save_png(&self, path: impl AsRef<Path>) -> Result<()> {
        Draft::write(path.as_ref(), |file| self.write_png(file))?.publish()
    }

    #[doc(hidden)]
    pub async fn read(store: &Store, name: &str) -> Result<Self> {
        Self::decode(&store.file(name, 1 << 30).await?).at(store.describe(name))
    }

    #[doc(hidden)]
    pub fn write_png(&self, file: &mut dyn Write) -> Result<()> {
        let opaque = alpha_range(self.pixels()).0 == 255;
        codec::write_png(
            file,
            self.size(),
            opaque,
            png::Compression::Balanced,
            [Ok(self)],
        )
    }
}
