//! Makes the rendering server's textures of tiles.

use std::cell::OnceCell;

use godot::classes::image::Format;
use godot::classes::rendering_server::CanvasTextureChannel;
use godot::classes::{Image, RenderingServer};
use godot::prelude::*;
use vastmap::{TextureFormat, Tile};

/// The device of data that a viewport with HDR draws. Godot decodes 8-bit textures from sRGB there, and leaves floats alone.
pub(crate) const AS_FLOATS: u32 = 1;

pub(crate) struct Texture {
    pub(crate) rid: Rid,
    lit: OnceCell<Rid>,
}

impl Texture {
    pub(crate) fn of(tile: Tile<'_>) -> Self {
        let format = match tile.format() {
            TextureFormat::Bc7 => Format::BPTC_RGBA,
            TextureFormat::Astc => Format::ASTC_4x4,
            _ => Format::RGBA8,
        };
        let width = tile.width() as i32;
        let height = tile.height() as i32;
        let data = PackedByteArray::from(tile.data());
        let mut image = Image::create_from_data(width, height, false, format, &data);
        if let Some(image) = image.as_mut().filter(|_| tile.device() == AS_FLOATS) {
            image.convert(Format::RGBAH);
        }
        Self {
            rid: RenderingServer::singleton().texture_2d_create(image.as_ref()),
            lit: OnceCell::new(),
        }
    }

    /// As a canvas texture, which lights read. A tile's normals come and go with it.
    pub(crate) fn with_normals(&self, normals: &Self) -> Rid {
        *self.lit.get_or_init(|| {
            let mut server = RenderingServer::singleton();
            let lit = server.canvas_texture_create();
            server.canvas_texture_set_channel(lit, CanvasTextureChannel::DIFFUSE, self.rid);
            server.canvas_texture_set_channel(lit, CanvasTextureChannel::NORMAL, normals.rid);
            lit
        })
    }
}

impl Drop for Texture {
    fn drop(&mut self) {
        for rid in self.lit.take().into_iter().chain([self.rid]) {
            RenderingServer::singleton().free_rid(rid);
        }
    }
}

pub(crate) fn best_format() -> TextureFormat {
    let server = RenderingServer::singleton();
    if server.has_os_feature("bptc") {
        TextureFormat::Bc7
    } else if server.has_os_feature("astc") {
        TextureFormat::Astc
    } else {
        TextureFormat::Rgba
    }
}
