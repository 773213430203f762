//! Makes Bevy's images of tiles.

use bevy::asset::RenderAssetUsages;
use bevy::image::{CompressedImageFormatSupport, CompressedImageFormats, ImageSampler};
use bevy::prelude::*;
use bevy::render::render_resource::{
    AstcBlock, AstcChannel, Extent3d, TextureDimension, TextureFormat as Native,
};
use vastmap::{Filter, TextureFormat, Tile};

pub(crate) fn of_tile(tile: Tile<'_>) -> Image {
    let mut image = image(
        tile.data().to_vec(),
        [tile.width(), tile.height()],
        tile.format(),
    );
    if tile.is_data() {
        image.texture_descriptor.format = Native::Rgba8Unorm;
    }
    image.sampler = match tile.filter() {
        Filter::Nearest => ImageSampler::nearest(),
        _ => ImageSampler::linear(),
    };
    image
}

pub(crate) fn best_format(support: &CompressedImageFormatSupport) -> TextureFormat {
    if support.0.contains(CompressedImageFormats::BC) {
        TextureFormat::Bc7
    } else if support.0.contains(CompressedImageFormats::ASTC_LDR) {
        TextureFormat::Astc
    } else {
        TextureFormat::Rgba
    }
}

pub(crate) fn image(data: Vec<u8>, [width, height]: [u32; 2], format: TextureFormat) -> Image {
    let format = match format {
        TextureFormat::Bc7 => Native::Bc7RgbaUnormSrgb,
        TextureFormat::Astc => Native::Astc {
            block: AstcBlock::B4x4,
            channel: AstcChannel::UnormSrgb,
        },
        _ => Native::Rgba8UnormSrgb,
    };
    let size = Extent3d {
        width,
        height,
        depth_or_array_layers: 1,
    };
    Image {
        data: Some(data),
        ..Image::new_uninit(
            size,
            TextureDimension::D2,
            format,
            RenderAssetUsages::RENDER_WORLD,
        )
    }
}
