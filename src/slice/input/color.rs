//! From a file's colour model and profile to sRGB.

use std::sync::Arc;

use moxcms::{ColorProfile, DataColorSpace, Layout, Transform8BitExecutor, TransformOptions};

use super::Rows;
use crate::base::color::scale;
use crate::base::error::{Error, Result};
use crate::base::image::widen_to_rgba;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Model {
    Grey,
    GreyAlpha,
    Rgb,
    Rgba,
    /// Amounts of ink: 0 is none.
    Cmyk,
}

impl Model {
    /// Grey or RGB, with or without alpha.
    pub(super) fn of_samples(count: usize) -> Self {
        [Self::Grey, Self::GreyAlpha, Self::Rgb, Self::Rgba][count.clamp(1, 4) - 1]
    }

    pub(super) fn samples(self) -> usize {
        match self {
            Self::Grey => 1,
            Self::GreyAlpha => 2,
            Self::Rgb => 3,
            Self::Rgba | Self::Cmyk => 4,
        }
    }

    fn channels(self) -> usize {
        if matches!(self, Self::GreyAlpha | Self::Rgba) {
            4
        } else {
            3
        }
    }
}

/// 16 bits to 8, rounded.
pub(super) fn narrow(sample: u16) -> u8 {
    ((u32::from(sample) + 128) / 257) as u8
}

/// Ink on white paper, for want of a profile.
pub(super) fn unprofiled_ink([c, m, y, k]: [u8; 4]) -> [u8; 3] {
    [c, m, y].map(|ink| scale(255 - ink, 255 - k))
}

/// `None` for a profile that is sRGB within rounding, so that such files stay exact.
pub(super) fn transform(
    profile: &[u8],
    model: Model,
) -> Result<Option<Arc<Transform8BitExecutor>>> {
    let unusable = |cause: moxcms::CmsError| Error::corrupt(cause.to_string());
    let profile = ColorProfile::new_from_slice(profile).map_err(unusable)?;
    let from = match (model, profile.color_space) {
        (Model::Grey, DataColorSpace::Gray) => Layout::Gray,
        (Model::GreyAlpha, DataColorSpace::Gray) => Layout::GrayAlpha,
        (Model::Rgb, DataColorSpace::Rgb) => Layout::Rgb,
        (Model::Rgba, DataColorSpace::Rgb) | (Model::Cmyk, DataColorSpace::Cmyk) => Layout::Rgba,
        _ => return Err(Error::corrupt("it is for another colour model")),
    };
    let to = if model.channels() == 4 {
        Layout::Rgba
    } else {
        Layout::Rgb
    };
    let transform = profile.create_transform_8bit(
        from,
        &ColorProfile::new_srgb(),
        to,
        TransformOptions::default(),
    );
    let transform = transform.map_err(unusable)?;

    let steps = |index: u32| [0, 4, 8, 0].map(|shift| (index >> shift & 15) as u8 * 17);
    let probe: Vec<u8> = (0..4096)
        .flat_map(|index| steps(index).into_iter().take(model.samples()))
        .collect();
    let (mut converted, mut plain) = (
        vec![0; 4096 * model.channels()],
        vec![0; 4096 * model.channels()],
    );
    transform
        .transform(&probe, &mut converted)
        .map_err(unusable)?;
    without_profile(model, &probe, &mut plain);
    Ok(converted
        .iter()
        .zip(&plain)
        .any(|(a, b)| a.abs_diff(*b) > 2)
        .then_some(transform))
}

/// Returns the number of channels, and rows of RGB or RGBA.
pub(super) fn to_srgb(
    model: Model,
    transform: Option<Arc<Transform8BitExecutor>>,
    mut rows: Rows<'static>,
) -> (usize, Rows<'static>) {
    if transform.is_none() && matches!(model, Model::Rgb | Model::Rgba) {
        return (model.channels(), rows);
    }
    let mut stored = Vec::new();
    let convert = move |pixels: &mut [u8]| {
        stored.resize(pixels.len() / model.channels() * model.samples(), 0);
        rows(&mut stored)?;
        match &transform {
            Some(transform) => transform
                .transform(&stored, pixels)
                .map_err(|cause| Error::damaged("colour profile", cause))?,
            None => without_profile(model, &stored, pixels),
        }
        Ok(())
    };
    (model.channels(), Box::new(convert))
}

fn without_profile(model: Model, stored: &[u8], pixels: &mut [u8]) {
    let rgb = pixels.as_chunks_mut::<3>().0.iter_mut();
    match model {
        Model::Grey => rgb
            .zip(stored)
            .for_each(|(pixel, &grey)| *pixel = [grey; 3]),
        Model::Cmyk => rgb
            .zip(stored.as_chunks().0)
            .for_each(|(pixel, &inks)| *pixel = unprofiled_ink(inks)),
        Model::GreyAlpha => {
            pixels[..stored.len()].copy_from_slice(stored);
            widen_to_rgba(pixels, stored.len() / 2, 2);
        }
        Model::Rgb | Model::Rgba => pixels.copy_from_slice(stored),
    }
}
