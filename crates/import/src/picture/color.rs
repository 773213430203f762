//! From a file's colour model, depth and profile to 8-bit sRGB.

use std::sync::Arc;

use moxcms::{
    CmsError, ColorProfile, DataColorSpace, Layout, Transform8BitExecutor, Transform16BitExecutor,
    TransformOptions,
};

use super::code_points::CodePoints;
use super::rows::Rows;
use super::stored::{Depth, Model, Stored};
use vastmap_core::base::color::scale;
use vastmap_core::base::error::{Error, Result, contain};
use vastmap_core::base::image::widen_to_rgba;

/// A profile that moves no colour by more than this is sRGB within rounding, and such files stay exact.
const ROUNDING: u8 = 2;

/// A profile is applied at the file's own depth: narrowing a linear picture first would band its dark colours.
pub(super) enum Transform {
    Narrow(Arc<Transform8BitExecutor>),
    Wide(Arc<Transform16BitExecutor>),
}

/// Converts rows, and keeps its buffers between them.
struct Converter {
    model: Model,
    depth: Depth,
    transform: Option<Transform>,
    /// The samples without their alpha, which no profile touches, and those converted.
    colors: Vec<u8>,
    converted: Vec<u8>,
}

/// Takes the picture's profile. One that cannot be used becomes a warning.
pub(super) fn transform_for(stored: &mut Stored) -> Option<Transform> {
    let embedded = stored.profile.take();
    // A picture of high dynamic range has a profile for screens without it, if it has any.
    let code_points = stored
        .code_points
        .filter(|points| !(points.is_high_dynamic_range() && embedded.is_some()));
    if code_points.is_some_and(CodePoints::is_high_dynamic_range) {
        stored
            .warnings
            .push("it has a high dynamic range, and what is brighter than white is cut off".into());
    }
    let read = || {
        let profile = match (code_points, &embedded) {
            (Some(code_points), _) => code_points.profile(stored.model)?,
            (None, Some(bytes)) => ColorProfile::new_from_slice(bytes).map_err(unusable)?,
            (None, None) => return Ok(None),
        };
        transform(&profile, stored.model, stored.depth)
    };
    match contain("reading it", read) {
        Ok(transform) => transform,
        Err(cause) => {
            let warning = format!("the colour profile is ignored, since {cause}");
            stored.warnings.push(warning);
            None
        }
    }
}

/// Returns rows of RGB or RGBA.
pub(super) fn to_srgb(
    model: Model,
    depth: Depth,
    transform: Option<Transform>,
    mut rows: Rows<'static>,
) -> Rows<'static> {
    if transform.is_none() && depth == Depth::Eight && matches!(model, Model::Rgb | Model::Rgba) {
        return rows;
    }
    let mut converter = Converter {
        model,
        depth,
        transform,
        colors: Vec::new(),
        converted: Vec::new(),
    };
    let mut stored = Vec::new();
    Box::new(move |pixels| {
        let count = pixels.len() / model.channels();
        stored.resize(count * model.samples() * depth.bytes(), 0);
        rows(&mut stored)?;
        converter.convert(&mut stored, pixels)
    })
}

/// Whether an ICC profile changes no colour of an RGB picture.
pub(crate) fn is_srgb_profile(bytes: &[u8]) -> bool {
    let read = || {
        transform(
            &ColorProfile::new_from_slice(bytes).map_err(unusable)?,
            Model::Rgb,
            Depth::Eight,
        )
    };
    matches!(contain("reading it", read), Ok(None))
}

fn transform(profile: &ColorProfile, model: Model, depth: Depth) -> Result<Option<Transform>> {
    let (opaque_model, layout) = match (model, profile.color_space) {
        (Model::Grey | Model::GreyAlpha, DataColorSpace::Gray) => (Model::Grey, Layout::Gray),
        (Model::Rgb | Model::Rgba, DataColorSpace::Rgb) => (Model::Rgb, Layout::Rgb),
        (Model::Cmyk | Model::CmykAlpha, DataColorSpace::Cmyk) => (Model::Cmyk, Layout::Rgba),
        _ => return Err(Error::corrupt("it is for another colour model")),
    };
    let srgb = ColorProfile::new_srgb();
    let narrow = profile
        .create_transform_8bit(layout, &srgb, Layout::Rgb, TransformOptions::default())
        .map_err(unusable)?;
    if is_srgb(&*narrow, opaque_model)? {
        return Ok(None);
    }
    if depth == Depth::Eight {
        return Ok(Some(Transform::Narrow(narrow)));
    }
    let exact = TransformOptions {
        prefer_fixed_point: false,
        ..TransformOptions::default()
    };
    let wide = profile.create_transform_16bit(layout, &srgb, Layout::Rgb, exact);
    Ok(Some(Transform::Wide(wide.map_err(unusable)?)))
}

/// Tries a lattice of 16 steps a colour.
fn is_srgb(transform: &Transform8BitExecutor, model: Model) -> Result<bool> {
    const COUNT: usize = 16 * 16 * 16;
    let mut lattice = Vec::new();
    for index in 0..COUNT {
        let samples = [0, 4, 8, 0].map(|shift| (index >> shift & 15) as u8 * 17);
        lattice.extend(&samples[..model.samples()]);
    }
    let mut converted = vec![0; COUNT * 3];
    transform
        .transform(&lattice, &mut converted)
        .map_err(unusable)?;
    let mut plain = vec![0; COUNT * 3];
    without_profile(model, &lattice, &mut plain);
    Ok(converted
        .iter()
        .zip(&plain)
        .all(|(a, b)| a.abs_diff(*b) <= ROUNDING))
}

fn unusable(cause: CmsError) -> Error {
    Error::corrupt("it is damaged or of a kind that is not read").caused_by(cause)
}

impl Converter {
    fn convert(&mut self, stored: &mut Vec<u8>, pixels: &mut [u8]) -> Result<()> {
        let Some(transform) = &self.transform else {
            if self.depth == Depth::Sixteen {
                narrow_in_place(stored);
            }
            without_profile(self.model, stored, pixels);
            return Ok(());
        };
        if !self.model.has_alpha() {
            return transform.apply(stored, pixels);
        }
        let alpha_bytes = self.depth.bytes();
        let color_bytes = (self.model.samples() - 1) * alpha_bytes;
        let sources = stored.chunks_exact(color_bytes + alpha_bytes);
        self.colors.clear();
        for source in sources.clone() {
            self.colors.extend_from_slice(&source[..color_bytes]);
        }
        self.converted.resize(pixels.len() / 4 * 3, 0);
        transform.apply(&self.colors, &mut self.converted)?;

        let converted = sources.zip(self.converted.as_chunks().0);
        for (pixel, (source, &[r, g, b])) in pixels.as_chunks_mut().0.iter_mut().zip(converted) {
            let alpha = match source[color_bytes..] {
                [high, low] => narrow(u16::from_be_bytes([high, low])),
                _ => source[color_bytes],
            };
            *pixel = [r, g, b, alpha];
        }
        Ok(())
    }
}

impl Transform {
    fn apply(&self, colors: &[u8], rgb: &mut [u8]) -> Result<()> {
        let damaged = |cause| Error::damaged_by("colour profile", cause);
        match self {
            Self::Narrow(transform) => transform.transform(colors, rgb).map_err(damaged),
            Self::Wide(transform) => {
                let pairs = colors.as_chunks().0.iter();
                let samples: Vec<u16> = pairs.map(|pair| u16::from_be_bytes(*pair)).collect();
                let mut wide = vec![0; rgb.len()];
                transform.transform(&samples, &mut wide).map_err(damaged)?;
                for (byte, sample) in rgb.iter_mut().zip(wide) {
                    *byte = narrow(sample);
                }
                Ok(())
            }
        }
    }
}

/// 16 bits to 8, rounded.
fn narrow(sample: u16) -> u8 {
    ((u32::from(sample) + 128) / 257) as u8
}

fn narrow_in_place(samples: &mut Vec<u8>) {
    let count = samples.len() / 2;
    for index in 0..count {
        samples[index] = narrow(u16::from_be_bytes([
            samples[2 * index],
            samples[2 * index + 1],
        ]));
    }
    samples.truncate(count);
}

fn without_profile(model: Model, stored: &[u8], pixels: &mut [u8]) {
    match model {
        Model::Grey => {
            for (pixel, &grey) in pixels.as_chunks_mut().0.iter_mut().zip(stored) {
                *pixel = [grey; 3];
            }
        }
        Model::GreyAlpha => {
            pixels[..stored.len()].copy_from_slice(stored);
            widen_to_rgba(pixels, stored.len() / 2, 2);
        }
        Model::Rgb | Model::Rgba => pixels.copy_from_slice(stored),
        Model::Cmyk | Model::CmykAlpha => {
            let sources = stored.chunks_exact(model.samples());
            for (pixel, source) in pixels.chunks_exact_mut(model.channels()).zip(sources) {
                // Ink on white paper.
                for index in 0..3 {
                    pixel[index] = scale(255 - source[index], 255 - source[3]);
                }
                pixel[3..].copy_from_slice(&source[4..]);
            }
        }
    }
}
