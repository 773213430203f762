//! The flattened picture that Photoshop saves after the layers, one whole channel after another.

use super::channel::{Channel, Shape};
use super::cursor::damaged;
use super::document::{Document, Mode};
use crate::picture::{Depth, Held, Model, Rows, Stored};
use vastmap_core::base::error::Result;
use vastmap_core::base::simd::vectorized;

/// How to take a flattened picture's channels.
#[derive(Clone, Copy)]
pub(super) struct Reading {
    /// The one that is its transparency.
    pub(super) alpha: Option<usize>,
    /// Whether its colours are stored as they look on white.
    pub(super) is_on_white: bool,
}

impl Reading {
    pub(super) const OPAQUE: Self = Self {
        alpha: None,
        is_on_white: false,
    };
}

/// For any mode but indexed.
pub(super) fn open(document: &Document, reading: Reading) -> Result<Stored> {
    let mut channels = open_channels(document, reading)?;
    let has_alpha = channels.len() > document.mode.colors();
    let depth = document.depth;
    let model = match document.mode {
        Mode::Cmyk if has_alpha => Model::CmykAlpha,
        Mode::Cmyk => Model::Cmyk,
        _ => Model::of_samples(channels.len()),
    };
    let pixel_bytes = model.samples() * depth.bytes();
    let stride = document.size[0] as usize * pixel_bytes;
    let held = Held {
        bytes: channels.len() as u64 * shape(document).decoder_bytes(u64::MAX),
        reason: None,
    };
    let is_ink = document.mode == Mode::Cmyk;
    let rows = Box::new(move |pixels: &mut [u8]| {
        for row in pixels.chunks_mut(stride) {
            let planes = channels.iter_mut().map(Channel::next);
            interleave(&planes.collect::<Result<Vec<_>>>()?, depth, row);
            if reading.is_on_white {
                remove_white(row, pixel_bytes, depth);
            }
            if is_ink {
                for pixel in row.chunks_exact_mut(pixel_bytes) {
                    pixel[..4 * depth.bytes()]
                        .iter_mut()
                        .for_each(|ink| *ink = !*ink);
                }
            }
        }
        Ok(())
    });
    Ok(Stored {
        depth,
        held,
        ..Stored::plain(document.size, model, rows)
    })
}

/// Whether it is all white or all black, as from the tools that write only the layers.
pub(super) fn is_blank(document: &Document) -> Result<bool> {
    let mut channels = open_channels(
        document,
        Reading {
            alpha: document.alpha_channel(),
            is_on_white: false,
        },
    )?;
    // What every byte of the colours is, and of the transparency.
    let mut values = [None; 2];
    for _ in 0..document.size[1] {
        for (index, channel) in channels.iter_mut().enumerate() {
            let row = channel.next()?;
            let value = *values[usize::from(index >= document.mode.colors())].get_or_insert(row[0]);
            if !matches!(value, 0 | 255) || row.iter().any(|byte| *byte != value) {
                return Ok(false);
            }
        }
    }
    Ok(true)
}

fn shape(document: &Document) -> Shape {
    Shape {
        size: document.size,
        depth: document.depth,
    }
}

/// The colours, and then the transparency if there is any.
pub(super) fn open_channels(document: &Document, reading: Reading) -> Result<Vec<Channel>> {
    let indices = (0..document.mode.colors()).chain(reading.alpha);
    let open = |index| {
        Channel::open(
            document.flattened.clone(),
            shape(document),
            index,
            document.channels,
        )
    };
    indices.map(open).collect()
}

pub(super) fn indexed(document: &Document, keeps_indices: bool) -> Result<Stored> {
    let mut indices = open_channels(document, Reading::OPAQUE)?.remove(0);
    let table = document.palette.clone().into_bytes()?;
    let [reds, greens, blues] = table.as_chunks::<256>().0 else {
        return Err(damaged("its palette is incomplete"));
    };
    let transparent = document.resources.transparent_index.map(usize::from);
    let palette: [[u8; 4]; 256] = std::array::from_fn(|index| {
        if keeps_indices {
            return [index as u8, index as u8, index as u8, 255];
        }
        let alpha = if Some(index) == transparent { 0 } else { 255 };
        [reds[index], greens[index], blues[index], alpha]
    });
    let width = document.size[0] as usize;
    let rows: Rows<'static> = Box::new(move |pixels| {
        for row in pixels.as_chunks_mut().0.chunks_mut(width) {
            for (pixel, index) in row.iter_mut().zip(indices.next()?) {
                *pixel = palette[usize::from(*index)];
            }
        }
        Ok(())
    });
    Ok(Stored {
        is_indices: keeps_indices,
        ..Stored::plain(document.size, Model::Rgba, rows)
    })
}

fn interleave(planes: &[&[u8]], depth: Depth, row: &mut [u8]) {
    vectorized(
        #[inline(always)]
        || match (planes, depth) {
            (&[reds, greens, blues], Depth::Eight) => {
                let colors = reds.iter().zip(greens).zip(blues);
                for (pixel, ((&r, &g), &b)) in row.as_chunks_mut().0.iter_mut().zip(colors) {
                    *pixel = [r, g, b];
                }
            }
            (&[reds, greens, blues, alphas], Depth::Eight) => {
                let colors = reds.iter().zip(greens).zip(blues.iter().zip(alphas));
                for (pixel, ((&r, &g), (&b, &a))) in row.as_chunks_mut().0.iter_mut().zip(colors) {
                    *pixel = [r, g, b, a];
                }
            }
            _ => {
                let bytes = depth.bytes();
                for (index, plane) in planes.iter().enumerate() {
                    let targets = row
                        .chunks_exact_mut(bytes)
                        .skip(index)
                        .step_by(planes.len());
                    for (target, sample) in targets.zip(plane.chunks_exact(bytes)) {
                        target.copy_from_slice(sample);
                    }
                }
            }
        },
    );
}

fn remove_white(row: &mut [u8], pixel_bytes: usize, depth: Depth) {
    let bytes = depth.bytes();
    let most = (1 << (8 * bytes)) - 1;
    let value_of = |sample: &[u8]| {
        sample
            .iter()
            .fold(0, |value, byte| value << 8 | u32::from(*byte))
    };
    for pixel in row.chunks_exact_mut(pixel_bytes) {
        let (colors, alpha) = pixel.split_at_mut(pixel_bytes - bytes);
        let alpha = value_of(alpha);
        if alpha == most || alpha == 0 {
            continue;
        }
        for sample in colors.chunks_exact_mut(bytes) {
            let own = (value_of(sample) + alpha).saturating_sub(most);
            let straight = (own * most + alpha / 2) / alpha;
            sample.copy_from_slice(&straight.to_be_bytes()[4 - bytes..]);
        }
    }
}
