//! From a page's file to its pixels. Packing brings the importer along, which reads every picture format and follows colour
//! profiles. A game that only reads atlases has the tiles' decoders, which take a page's values as they are, as engines do.

use vastmap_core::base::error::Result;
use vastmap_core::base::image::Image;

/// `name` is what messages call the file.
#[cfg(feature = "pack")]
pub(crate) fn page(bytes: Vec<u8>, name: String, warnings: &mut Vec<String>) -> Result<Image> {
    use vastmap_import::picture::{Opening, Picture};

    Picture::in_memory(bytes, name, Opening::PLAIN)?.into_image(warnings)
}

#[cfg(not(feature = "pack"))]
pub(crate) fn page(bytes: Vec<u8>, name: String, _: &mut Vec<String>) -> Result<Image> {
    use vastmap_core::base::error::{At, Error};
    use vastmap_core::codec::{Expect, TileFormat, decode};

    if TileFormat::sniff(&bytes).is_none() {
        let message = "this page is no PNG, JPEG, WebP or QOI picture; convert it, or turn on vastmap's `atlas` feature for more formats";
        return Err(Error::unsupported(message)).at(name);
    }
    decode(&bytes, Expect::AtMost(Image::MAX_SIDE), Vec::new()).at(name)
}
