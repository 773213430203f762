//! The one call into libwebp.

use std::ffi::c_int;

use libwebp_sys::{
    WebPConfig, WebPEncode, WebPPicture, WebPPictureFree, WebPPictureImportRGB,
    WebPPictureImportRGBA,
};

use crate::encode::pixels::Pixels;
use vastmap_core::base::error::{Error, Result};

/// Adds the file to `file`.
pub(super) fn encode(tile: Pixels<'_>, config: &WebPConfig, file: &mut Vec<u8>) -> Result<()> {
    let [width, height] = tile.size.map(|side| side as usize);
    assert!(matches!(tile.channels, 3 | 4) && tile.bytes.len() == width * height * tile.channels);
    let mut picture =
        WebPPicture::new().map_err(|()| Error::unsupported("libwebp is of another version"))?;
    picture.use_argb = 1;
    [picture.width, picture.height] = [width as c_int, height as c_int];
    picture.writer = Some(append);
    picture.custom_ptr = std::ptr::from_mut(file).cast();
    let import = if tile.channels == 4 {
        WebPPictureImportRGBA
    } else {
        WebPPictureImportRGB
    };
    // SAFETY: the bytes have the size that the picture states, and are copied. `file` outlives the encoding, which uses no other thread.
    let is_done = unsafe {
        let is_done = import(
            &mut picture,
            tile.bytes.as_ptr(),
            (width * tile.channels) as c_int,
        ) != 0
            && WebPEncode(config, &mut picture) != 0;
        WebPPictureFree(&mut picture);
        is_done
    };
    if is_done {
        return Ok(());
    }
    Err(Error::limit(format!(
        "{width}×{height} px cannot be encoded as WebP ({:?}); use png",
        picture.error_code
    )))
}

unsafe extern "C" fn append(bytes: *const u8, length: usize, picture: *const WebPPicture) -> c_int {
    if length > 0 {
        // SAFETY: libwebp gives `length` bytes, and the picture of `encode`, whose pointer is the only way to the file meanwhile.
        unsafe {
            (*(*picture).custom_ptr.cast::<Vec<u8>>())
                .extend_from_slice(std::slice::from_raw_parts(bytes, length))
        };
    }
    1
}
