//! Writes tiles as WebP, with libwebp.

mod hidden;
#[allow(unsafe_code)]
mod libwebp;

use libwebp_sys::WebPConfig;

use super::pixels::Pixels;
use vastmap_core::base::error::{Error, Result};
use vastmap_core::base::names::Effort;

/// Without a quality it is lossless. Alpha always is.
pub(super) fn encode(
    tile: Pixels<'_>,
    quality: Option<u8>,
    effort: Effort,
    file: &mut Vec<u8>,
) -> Result<()> {
    let mut config =
        WebPConfig::new().map_err(|()| Error::unsupported("libwebp is of another version"))?;
    // It would otherwise put any colour under transparent pixels, which a filter then draws as a fringe.
    config.exact = 1;
    let Some(quality) = quality else {
        config.lossless = 1;
        // For lossless tiles, libwebp's quality is how long it searches.
        (config.method, config.quality) = match effort {
            Effort::Fast => (1, 20.0),
            Effort::Best => (5, 100.0),
            _ => (4, 75.0),
        };
        return libwebp::encode(tile, &config, file);
    };
    config.quality = quality.into();
    config.use_sharp_yuv = (effort == Effort::Best).into();
    config.method = match effort {
        Effort::Fast => 2,
        Effort::Best => 6,
        _ => 4,
    };
    if tile.channels == 3 {
        return libwebp::encode(tile, &config, file);
    }
    let mut bytes = tile.bytes.to_vec();
    hidden::repaint(&mut bytes, tile.size[0] as usize);
    libwebp::encode(
        Pixels {
            bytes: &bytes,
            ..tile
        },
        &config,
        file,
    )
}
