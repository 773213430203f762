//! Patches -> an RGBA frame, on the CPU.

mod kernels;
mod props;
mod texture;
mod turned;
mod upright;

pub use texture::Texture;

use crate::stream::Patch;
use vastmap_core::base::error::{Error, Result};
use vastmap_core::base::names::Filter;
use vastmap_core::base::parallel;

/// Below this many pixels, starting a thread costs more than it saves.
const THREADED_PIXELS: usize = 1 << 19;
const BAND_ROWS: usize = 128;

/// Draws a streamer's layers into a frame in memory, filtering premultiplied sRGB bytes across tile borders.
///
/// ```
/// # use vastmap::{Compositor, Streamer, Texture};
/// # fn frame(streamer: &mut Streamer<Texture>, layer: vastmap::LayerId, frame: &mut [u8]) -> vastmap::Result<()> {
/// streamer.update(Texture::new);
/// Compositor::new().draw(streamer.patches(layer), frame)?;
/// # Ok(()) }
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Compositor {
    filter: Filter,
    threaded: bool,
}

/// Some whole rows of the frame.
struct Band<'a> {
    pixels: &'a mut [[u8; 4]],
    width: usize,
    rows: std::ops::Range<usize>,
}

impl Default for Compositor {
    fn default() -> Self {
        Self {
            filter: Filter::Linear,
            threaded: true,
        }
    }
}

impl Compositor {
    /// A compositor that filters linearly, and uses every core for a large frame.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets how texels are sampled.
    pub fn filter(self, filter: Filter) -> Self {
        Self { filter, ..self }
    }

    /// Sets whether a large frame is drawn on several threads. The pixels are the same.
    pub fn threaded(self, threaded: bool) -> Self {
        Self { threaded, ..self }
    }

    /// Blends one layer over `frame`: premultiplied RGBA8, of the size of the layer's viewport. What the map does not
    /// cover stays as it is.
    ///
    /// # Errors
    /// When `frame` has another size than the viewport.
    pub fn draw<'a>(
        &self,
        patches: impl IntoIterator<Item = Patch<'a, Texture>>,
        frame: &mut [u8],
    ) -> Result<()> {
        let patches: Vec<_> = patches.into_iter().collect();
        let Some([width, height]) = patches.first().map(|patch| patch.view.viewport()) else {
            return Ok(());
        };
        if frame.len() as u128 != u128::from(width) * u128::from(height) * 4 {
            let bytes = frame.len();
            return Err(Error::usage(format!(
                "a frame of {bytes} bytes is not the {width}×{height} viewport; resize one of them"
            )));
        }
        let pixels = frame.as_chunks_mut().0;
        let width = width as usize;
        let rows = if self.threaded && pixels.len() >= THREADED_PIXELS {
            BAND_ROWS
        } else {
            height as usize
        };
        parallel::try_for_each(
            pixels.chunks_mut(rows * width).enumerate(),
            |(index, pixels)| {
                let mut band = Band {
                    rows: index * rows..index * rows + pixels.len() / width,
                    pixels,
                    width,
                };
                let mut scratch = upright::Scratch::default();
                for patch in &patches {
                    if patch.view.rotation() == 0.0 {
                        upright::draw(patch, self.filter, &mut band, &mut scratch);
                    } else {
                        turned::draw(patch, self.filter, &mut band);
                    }
                }
                Ok(())
            },
        )
    }
}

/// Along one axis, the texel at or before a map coordinate, counting the border as 0, and the weight of the next.
fn locate(patch: &Patch<'_, Texture>, filter: Filter, axis: usize, at: f64) -> (usize, i16) {
    let (first, count) = if axis == 0 {
        (patch.owned.x, patch.owned.width)
    } else {
        (patch.owned.y, patch.owned.height)
    };
    let texel = (at - patch.world.span(axis).0) / f64::from(1u32 << patch.tile.level)
        + patch.source.span(axis).0
        - f64::from(first);
    if filter == Filter::Nearest {
        return ((texel as usize).min(count as usize - 1) + 1, 0);
    }
    let fixed = ((texel + 0.5) * 32768.0 + 0.5) as usize;
    ((fixed >> 15).min(count as usize), (fixed & 0x7FFF) as i16)
}
