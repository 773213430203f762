//! Makes Bevy's images of tiles.

use bevy::asset::RenderAssetUsages;
use bevy::image::{CompressedImageFormatSupport, CompressedImageFormats, ImageSampler};
use bevy::prelude::*;
use bevy::render::render_resource::{
    AstcBlock, AstcChannel, Extent3d, TextureDimension, TextureFormat as Native,
};
use vastmap::TextureFormat;

use crate::{MapStream, VastMap};

pub(crate) fn update(
    mut images: ResMut<Assets<Image>>,
    mut maps: Query<(&VastMap, &mut MapStream)>,
) {
    for (options, mut stream) in &mut maps {
        if std::mem::replace(&mut stream.nearest, options.nearest) != options.nearest {
            stream.streamer.clear_textures();
        }
        let sampler = if options.nearest {
            ImageSampler::nearest
        } else {
            ImageSampler::linear
        };
        stream.streamer.update(|tile| {
            let image = image(
                tile.data().to_vec(),
                [tile.width(), tile.height()],
                tile.format(),
            );
            images.add(Image {
                sampler: sampler(),
                ..image
            })
        });
    }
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
