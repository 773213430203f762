//! Images, between Godot and vastmap.

use godot::classes::Image;
use godot::classes::image::Format;
use godot::prelude::*;
use vastmap::{Error, ErrorKind, Result};

/// `None` if it has no pixels.
pub(crate) fn image_of(picture: &vastmap::Image) -> Option<Gd<Image>> {
    let [width, height] = picture.size().map(|side| side as i32);
    let data = Some(PackedByteArray::from(picture.pixels())).filter(|data| !data.is_empty())?;
    Image::create_from_data(width, height, false, Format::RGBA8, &data)
}

/// The top level of an image in any format.
pub(crate) fn stamp_of(image: &Gd<Image>) -> Result<vastmap::Image> {
    let mut plain = image.clone();
    if image.get_format() != Format::RGBA8 && !image.is_empty() {
        plain = Image::new_gd();
        plain.copy_from(image);
        if plain.is_compressed() {
            plain.decompress();
        }
        plain.convert(Format::RGBA8);
    }
    if plain.get_format() != Format::RGBA8 || plain.is_empty() {
        let message = "the stamp is empty or cannot be decompressed; give an RGBA8 image";
        return Err(Error::new(ErrorKind::Usage, message));
    }
    let width = plain.get_width() as u32;
    let height = plain.get_height() as u32;
    let mut pixels = plain.get_data().to_vec();
    pixels.truncate(width as usize * height as usize * 4);
    vastmap::Image::from_pixels(width, height, pixels)
}
