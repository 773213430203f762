//! vastmap's texture formats, in wgpu's words.

use vastmap::TextureFormat;

/// The better first.
const COMPRESSED: [TextureFormat; 2] = [TextureFormat::Bc7, TextureFormat::Astc];

/// The features to ask of an adapter, so that [`Renderer::texture_format`](crate::Renderer::texture_format) finds a
/// compressed format.
pub fn features(adapter: &wgpu::Adapter) -> wgpu::Features {
    let [bc7, astc] = COMPRESSED.map(|format| native(format).required_features());
    adapter.features() & (bc7 | astc)
}

pub(crate) fn best(device: &wgpu::Device) -> TextureFormat {
    let mut formats = COMPRESSED.into_iter();
    formats
        .find(|format| is_supported(*format, device))
        .unwrap_or_default()
}

pub(crate) fn is_supported(format: TextureFormat, device: &wgpu::Device) -> bool {
    device
        .features()
        .contains(native(format).required_features())
}

pub(crate) fn native(format: TextureFormat) -> wgpu::TextureFormat {
    match format {
        TextureFormat::Bc7 => wgpu::TextureFormat::Bc7RgbaUnorm,
        TextureFormat::Astc => wgpu::TextureFormat::Astc {
            block: wgpu::AstcBlock::B4x4,
            channel: wgpu::AstcChannel::Unorm,
        },
        _ => wgpu::TextureFormat::Rgba8Unorm,
    }
}
