//! Whether a flattened picture's first extra channel is its transparency, and how its colours are stored with that.
//!
//! | writer | layer count | channel names | colours |
//! |---|---|---|---|
//! | Photoshop, Photopea, GIMP | negative | any | as they look on white |
//! | Krita, ImageMagick | negative | none | straight |
//! | MediBang, FireAlpaca | positive | none | straight |
//!
//! Nothing in a file tells the first two apart for certain, since an editor may keep another's resources. So the pixels are asked.

use super::document::Document;
use super::flattened::{self, Reading};
use crate::picture::{Depth, Stored};
use vastmap_core::base::error::Result;

/// A colour that is darker than the white behind it allows, by more than this, was not laid on white.
const ROUNDING: u8 = 3;
/// So many pixels that two readings disagree on are enough to choose between them.
const ENOUGH_PIXELS: usize = 4096;

/// `composed` gives what the layers make, if they can be drawn.
pub(super) fn reading(
    document: &Document,
    composed: impl Fn() -> Option<Stored>,
) -> Result<Reading> {
    let Some(channel) = document.alpha_channel() else {
        return Ok(Reading::OPAQUE);
    };
    let on_white = Reading {
        alpha: Some(channel),
        is_on_white: true,
    };
    let straight = Reading {
        is_on_white: false,
        ..on_white
    };
    let reading = match survey(document, straight)? {
        SoftPixels::Absent => return settle_presence(document, straight, composed),
        SoftPixels::TooDark => straight,
        SoftPixels::Light if document.resources.has_version => on_white,
        SoftPixels::Light if document.is_alpha_in_doubt() => {
            nearest(document, [straight, on_white], composed())?
        }
        SoftPixels::Light => nearest(document, [on_white, straight], composed())?,
    };
    settle_presence(document, reading, composed)
}

/// A channel that nothing describes may be a saved selection too.
fn settle_presence(
    document: &Document,
    reading: Reading,
    composed: impl Fn() -> Option<Stored>,
) -> Result<Reading> {
    if !document.is_alpha_in_doubt() {
        return Ok(reading);
    }
    nearest(document, [reading, Reading::OPAQUE], composed())
}

enum SoftPixels {
    Absent,
    /// Any of them could have been laid on white.
    Light,
    TooDark,
}

fn survey(document: &Document, straight: Reading) -> Result<SoftPixels> {
    let mut channels = flattened::open_channels(document, straight)?;
    let step = document.depth.bytes();
    let mut found = SoftPixels::Absent;
    for _ in 0..document.size[1] {
        let rows = channels
            .iter_mut()
            .map(|channel| channel.next())
            .collect::<Result<Vec<_>>>()?;
        let Some((alphas, colors)) = rows.split_last() else {
            break;
        };
        for (index, &alpha) in alphas
            .iter()
            .enumerate()
            .step_by(step)
            .filter(|(_, alpha)| (1..255).contains(*alpha))
        {
            if colors
                .iter()
                .any(|color| color[index].saturating_add(ROUNDING) < 255 - alpha)
            {
                return Ok(SoftPixels::TooDark);
            }
            found = SoftPixels::Light;
        }
    }
    Ok(found)
}

/// The one of two readings that is nearer to what the layers make, or else the first.
fn nearest(
    document: &Document,
    readings: [Reading; 2],
    composed: Option<Stored>,
) -> Result<Reading> {
    let Some(mut composed) = composed else {
        return Ok(readings[0]);
    };
    let mut pictures = [
        flattened::open(document, readings[0])?,
        flattened::open(document, readings[1])?,
    ];
    let mut errors = [0u64; 2];
    let mut compared = 0;
    for _ in 0..document.size[1] {
        let Ok(truth) = next_row(&mut composed) else {
            break;
        };
        let rows = [next_row(&mut pictures[0])?, next_row(&mut pictures[1])?];
        for x in (0..truth.len()).filter(|x| rows[0][*x] != rows[1][*x]) {
            compared += 1;
            for (error, row) in errors.iter_mut().zip(&rows) {
                *error += row[x]
                    .iter()
                    .zip(truth[x])
                    .map(|(own, true_value)| u64::from(own.abs_diff(true_value)))
                    .sum::<u64>();
            }
        }
        if compared >= ENOUGH_PIXELS {
            break;
        }
    }
    Ok(readings[usize::from(errors[1] < errors[0])])
}

/// A grey or RGB picture's next row, as premultiplied RGBA.
fn next_row(picture: &mut Stored) -> Result<Vec<[u8; 4]>> {
    let step = if picture.depth == Depth::Sixteen {
        2
    } else {
        1
    };
    let samples = picture.model.samples();
    let mut bytes = vec![0; picture.size[0] as usize * samples * step];
    (picture.rows)(&mut bytes)?;
    let has_alpha = picture.model.has_alpha();
    let last_color = samples - usize::from(has_alpha) - 1;
    let pixels = bytes.chunks_exact(samples * step).map(|pixel| {
        let alpha = if has_alpha {
            pixel[(samples - 1) * step]
        } else {
            255
        };
        let [red, green, blue] = [0, 1, 2].map(|index| {
            vastmap_core::base::color::scale(pixel[index.min(last_color) * step], alpha)
        });
        [red, green, blue, alpha]
    });
    Ok(pixels.collect())
}
