//! The game's textures, made and released through its callbacks.

use std::ffi::{CString, c_char, c_void};

use vastmap::{Error, ErrorKind, Result, Uploader};

use crate::pointers::choice;

/// How a tile's bytes hold its texels.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum TextureFormat {
    /// Tightly packed RGBA8 rows, the top row first.
    Rgba = 0,
    /// BC7 (BPTC), for desktops: 16 bytes for each block of 4×4.
    Bc7 = 1,
    /// ASTC 4×4, for phones: the same size.
    Astc = 2,
}

/// How colour and alpha are stored in a tile.
#[repr(C)]
pub enum Alpha {
    /// Colour is independent of alpha.
    Straight = 0,
    /// The sRGB bytes are multiplied by alpha.
    Premultiplied = 1,
    /// Colour is multiplied by alpha in linear light, for sRGB texture formats.
    PremultipliedLinear = 2,
    /// Straight, and the transparent texels around a shape have its colour, so that filtering leaves no grey outline.
    Spread = 3,
}

/// How a texture is sampled.
#[repr(C)]
pub enum Filter {
    /// As the map was sliced.
    AsSliced = 0,
    /// Smoothly.
    Linear = 1,
    /// With hard pixel edges.
    Nearest = 2,
}

/// A square tile, to be made into a texture with clamped edges and no mipmaps. It is valid during the callback.
#[repr(C)]
pub struct Tile {
    size: usize,
    data: *const u8,
    /// The number of bytes at `data`.
    length: usize,
    width: u32,
    height: u32,
    format: TextureFormat,
    /// Whether it can be drawn without blending.
    is_opaque: bool,
    /// How to sample it: nearest for pixel art, unless a node's settings say otherwise. It is never VASTMAP_FILTER_AS_SLICED.
    filter: Filter,
    /// Whether it holds data, which is straight whatever the options say, and must not be given an sRGB format.
    is_data: bool,
    /// The name of the channel that it is, or "" for the picture.
    channel: *const c_char,
}

/// Makes a texture and returns a number for it, such as a GL name or a pointer. Zero is a failure: the streamer then
/// releases what no view wants, and tries again.
pub type CreateTexture = Option<unsafe extern "C" fn(user: *mut c_void, tile: *const Tile) -> u64>;

/// Takes back a texture that no quad uses any more.
pub type ReleaseTexture = Option<unsafe extern "C" fn(user: *mut c_void, texture: u64)>;

const FORMATS: [(u32, vastmap::TextureFormat); 3] = [
    (TextureFormat::Rgba as u32, vastmap::TextureFormat::Rgba),
    (TextureFormat::Bc7 as u32, vastmap::TextureFormat::Bc7),
    (TextureFormat::Astc as u32, vastmap::TextureFormat::Astc),
];

const ALPHAS: [(u32, vastmap::Alpha); 4] = [
    (Alpha::Straight as u32, vastmap::Alpha::Straight),
    (Alpha::Premultiplied as u32, vastmap::Alpha::Premultiplied),
    (
        Alpha::PremultipliedLinear as u32,
        vastmap::Alpha::PremultipliedLinear,
    ),
    (Alpha::Spread as u32, vastmap::Alpha::Spread),
];

pub(crate) fn texture_format(number: u32) -> Result<vastmap::TextureFormat> {
    choice(number, "VastmapTextureFormat", &FORMATS)
}

pub(crate) fn alpha(number: u32) -> Result<vastmap::Alpha> {
    choice(number, "VastmapAlpha", &ALPHAS)
}

pub(crate) struct Textures {
    pub(crate) user: *mut c_void,
    pub(crate) create: unsafe extern "C" fn(*mut c_void, *const Tile) -> u64,
    pub(crate) release: unsafe extern "C" fn(*mut c_void, u64),
}

// The callbacks run only inside a call, on the thread that the game makes it from.
unsafe impl Send for Textures {}

impl Uploader<u64> for Textures {
    fn create(&mut self, tile: vastmap::Tile<'_>) -> Result<u64> {
        let format = match tile.format() {
            vastmap::TextureFormat::Bc7 => TextureFormat::Bc7,
            vastmap::TextureFormat::Astc => TextureFormat::Astc,
            _ => TextureFormat::Rgba,
        };
        let channel = CString::new(tile.channel().unwrap_or("")).unwrap_or_default();
        let tile = Tile {
            size: size_of::<Tile>(),
            data: tile.data().as_ptr(),
            length: tile.data().len(),
            width: tile.width(),
            height: tile.height(),
            format,
            is_opaque: tile.is_opaque(),
            filter: if tile.filter() == vastmap::Filter::Nearest {
                Filter::Nearest
            } else {
                Filter::Linear
            },
            is_data: tile.is_data(),
            channel: channel.as_ptr(),
        };
        match unsafe { (self.create)(self.user, &raw const tile) } {
            0 => Err(Error::new(
                ErrorKind::Unavailable,
                "the game's `create_texture` returned 0",
            )),
            texture => Ok(texture),
        }
    }

    fn release(&mut self, texture: u64) {
        unsafe { (self.release)(self.user, texture) };
    }
}
