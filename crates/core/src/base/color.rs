//! sRGB, linear light and the ways to store alpha.

use std::sync::LazyLock;

use super::simd::vectorized;

/// How colour and alpha are stored in the pixels that the streamer hands over.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Alpha {
    /// Colour is independent of alpha, as in a PNG file.
    #[default]
    Straight,
    /// The sRGB bytes are multiplied by alpha, for textures that are sampled as they are.
    Premultiplied,
    /// Colour is multiplied by alpha in linear light and stored as sRGB, for sRGB texture formats.
    PremultipliedLinear,
    /// Straight, and each transparent texel beside a visible one has its colour. An engine that filters straight alpha
    /// outlines every shape in grey without that.
    Spread,
}

impl Alpha {
    /// Converts straight RGBA8 pixels to this form, in place. It knows no rows, so [`Spread`](Self::Spread) changes nothing.
    pub fn apply(self, pixels: &mut [u8]) {
        let pixels = pixels.as_chunks_mut::<4>().0;
        match self {
            Self::Straight | Self::Spread => {}
            Self::Premultiplied => vectorized(
                #[inline(always)]
                || {
                    for pixel in pixels {
                        let [r, g, b, a] = *pixel;
                        *pixel = [scale(r, a), scale(g, a), scale(b, a), a];
                    }
                },
            ),
            Self::PremultipliedLinear => {
                let light = &*LIGHT;
                for pixel in pixels.iter_mut().filter(|pixel| pixel[3] != 255) {
                    let alpha = u32::from(pixel[3]);
                    for value in &mut pixel[..3] {
                        *value = light.to_srgb(light.to_linear(*value) * alpha / 255);
                    }
                }
            }
        }
    }

    /// Converts RGBA8 pixels in this form back to straight alpha, in place, as for saving a drawn frame.
    pub fn undo(self, pixels: &mut [u8]) {
        let undo: fn(u8, u8) -> u8 = match self {
            Self::Straight | Self::Spread => return,
            Self::Premultiplied => unscale,
            Self::PremultipliedLinear => unscale_light,
        };
        let (pixels, _) = pixels.as_chunks_mut::<4>();
        for [color @ .., alpha] in pixels.iter_mut().filter(|pixel| pixel[3] != 255) {
            *color = color.map(|value| undo(value, *alpha));
        }
    }
}

/// Divides an sRGB byte by alpha in linear light.
fn unscale_light(value: u8, alpha: u8) -> u8 {
    let linear = LIGHT.to_linear(value) * 255 / u32::from(alpha).max(1);
    LIGHT.to_srgb(linear.min(65535))
}

/// `value × factor / 255`, rounded.
#[inline(always)]
pub fn scale(value: u8, factor: u8) -> u8 {
    let product = u16::from(value) * u16::from(factor) + 128;
    ((product + (product >> 8)) >> 8) as u8
}

/// The nearest byte to a number from 0 to 255.
#[inline(always)]
pub fn rounded(value: f32) -> u8 {
    // Adding this leaves the nearest whole number in the lowest bits. A cast would not be vectorised.
    const ROUNDER: f32 = (3 << 22) as f32;
    (value + ROUNDER).to_bits() as u8
}

/// `value × 255 / factor`, rounded: undoes [`scale`] as far as that can be done.
pub(crate) fn unscale(value: u8, factor: u8) -> u8 {
    (u32::from(value) * 255 + u32::from(factor) / 2)
        .checked_div(factor.into())
        .unwrap_or(0)
        .min(255) as u8
}

/// The least and the greatest alpha among RGBA8 pixels.
pub fn alpha_range(pixels: &[u8]) -> (u8, u8) {
    vectorized(
        #[inline(always)]
        || {
            let words = pixels
                .as_chunks()
                .0
                .iter()
                .map(|pixel| u32::from_le_bytes(*pixel));
            let (least, greatest) = words.fold((u32::MAX, 0), |(low, high), word| {
                (low.min(word), high.max(word))
            });
            ((least >> 24) as u8, (greatest >> 24) as u8)
        },
    )
}

/// Tables between sRGB bytes and 16-bit linear light.
pub struct Light {
    linear: [u32; 256],
    srgb: [u8; 1 << 14],
}

pub static LIGHT: LazyLock<Light> = LazyLock::new(|| {
    let decode = |v: f64| {
        65535.0
            * if v <= 0.04045 {
                v / 12.92
            } else {
                ((v + 0.055) / 1.055).powf(2.4)
            }
    };
    let linear = std::array::from_fn(|byte| decode(byte as f64 / 255.0).round() as u32);
    let mut srgb = [0; 1 << 14];
    for byte in 1..=255u8 {
        let threshold = decode((f64::from(byte) - 0.5) / 255.0) / 4.0;
        let end = (decode((f64::from(byte) + 0.5) / 255.0) / 4.0).round() as usize;
        srgb[threshold.round() as usize..end.min(1 << 14)].fill(byte);
    }
    Light { linear, srgb }
});

impl Light {
    #[inline(always)]
    pub fn to_linear(&self, byte: u8) -> u32 {
        self.linear[usize::from(byte)]
    }

    #[inline(always)]
    pub fn to_srgb(&self, linear: u32) -> u8 {
        self.srgb[(linear >> 2) as usize & ((1 << 14) - 1)]
    }
}

/// Blends one pixel over another, both with straight alpha.
#[inline(always)]
pub fn lay_over(over: [u8; 4], under: &mut [u8; 4]) {
    match (u32::from(over[3]), u32::from(under[3])) {
        (0, _) => {}
        (255, _) | (_, 0) => *under = over,
        (alpha, 255) => mix(over, under, [alpha, 255 - alpha], 255),
        (alpha, ground) => {
            let weights = [alpha * 255, ground * (255 - alpha)];
            let total = weights[0] + weights[1];
            mix(over, under, weights, total);
            under[3] = ((total + 127) / 255) as u8;
        }
    }
}

#[inline(always)]
fn mix(over: [u8; 4], under: &mut [u8; 4], weights: [u32; 2], total: u32) {
    for (value, new) in under[..3].iter_mut().zip(over) {
        let sum = u32::from(new) * weights[0] + u32::from(*value) * weights[1];
        *value = ((sum + total / 2) / total) as u8;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_survives_linear_light() {
        assert!((0..=255).all(|byte| LIGHT.to_srgb(LIGHT.to_linear(byte)) == byte));
    }

    #[test]
    fn scaling_rounds_to_nearest() {
        for (value, factor) in
            (0..=255).flat_map(|value| (0..=255).map(move |factor| (value, factor)))
        {
            assert_eq!(
                scale(value, factor),
                (f64::from(value) * f64::from(factor) / 255.0).round() as u8
            );
        }
    }
}
