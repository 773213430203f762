//! How a layer's pixels meet what is under them: the blend modes, and the operators that change the shape.

use super::mix::mix;
use vastmap_core::base::color::rounded;

/// Straight alpha, from 0 to 1.
pub(crate) type Color = [f32; 4];

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Blend {
    #[default]
    Normal,
    /// Its alpha is the chance that a pixel shows.
    Dissolve,
    Darken,
    Multiply,
    ColorBurn,
    LinearBurn,
    DarkerColor,
    Lighten,
    Screen,
    ColorDodge,
    LinearDodge,
    LighterColor,
    Overlay,
    SoftLight,
    /// Krita's "Soft Light (Photoshop)", which is brighter in the dark.
    RootSoftLight,
    HardLight,
    VividLight,
    LinearLight,
    PinLight,
    HardMix,
    Difference,
    Exclusion,
    Subtract,
    Divide,
    Hue,
    Saturation,
    Color,
    Luminosity,
    // Porter and Duff's operators.
    Plus,
    SourceAtop,
    DestinationOver,
    DestinationIn,
    DestinationOut,
    DestinationAtop,
}

/// How much a mode counts where the ground is half transparent.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Weighting {
    /// By the ground's alpha, as the W3C and Photoshop have it.
    #[default]
    Standard,
    /// More than that, the more opaque the source is.
    Aseprite,
}

impl Blend {
    /// From the name that Tiled and OpenRaster use.
    pub(crate) fn named(name: &str) -> Option<Self> {
        Some(match name {
            "normal" | "src-over" => Self::Normal,
            "multiply" => Self::Multiply,
            "screen" => Self::Screen,
            "overlay" => Self::Overlay,
            "darken" => Self::Darken,
            "lighten" => Self::Lighten,
            "color-dodge" => Self::ColorDodge,
            "color-burn" => Self::ColorBurn,
            "hard-light" => Self::HardLight,
            "soft-light" => Self::SoftLight,
            "difference" => Self::Difference,
            "exclusion" => Self::Exclusion,
            "hue" => Self::Hue,
            "saturation" => Self::Saturation,
            "color" => Self::Color,
            "luminosity" => Self::Luminosity,
            "plus" | "add" => Self::Plus,
            "src-atop" => Self::SourceAtop,
            "dst-over" => Self::DestinationOver,
            "dst-in" => Self::DestinationIn,
            "dst-out" => Self::DestinationOut,
            "dst-atop" => Self::DestinationAtop,
            _ => return None,
        })
    }

    /// Whether it decides where there is anything, rather than how that looks.
    pub(crate) fn is_shaping(self) -> bool {
        self.clears_outside()
            || matches!(
                self,
                Self::SourceAtop | Self::DestinationOver | Self::DestinationOut
            )
    }

    /// Whether it takes the ground away wherever its layer has nothing.
    pub(crate) fn clears_outside(self) -> bool {
        matches!(self, Self::DestinationIn | Self::DestinationAtop)
    }

    #[inline]
    pub(crate) fn apply(self, source: Color, ground: &mut Color) {
        self.apply_with(source, 1.0, Weighting::Standard, ground);
    }

    #[inline]
    pub(crate) fn apply_with(
        self,
        source: Color,
        fill: f32,
        weighting: Weighting,
        ground: &mut Color,
    ) {
        let [red, green, blue, alpha] = source;
        let [.., ground_alpha] = *ground;
        let shown = alpha * fill;
        // The shares of the source and of the ground that are left.
        let shares = match self {
            Self::Plus => [1.0, 1.0],
            Self::SourceAtop => [ground_alpha, 1.0 - shown],
            Self::DestinationOver => [1.0 - ground_alpha, 1.0],
            Self::DestinationIn => [0.0, shown],
            Self::DestinationOut => [0.0, 1.0 - shown],
            Self::DestinationAtop => [1.0 - ground_alpha, shown],
            _ if shown == 0.0 => return,
            _ if ground_alpha == 0.0 || (shown == 1.0 && self == Self::Normal) => {
                *ground = [red, green, blue, shown];
                return;
            }
            _ => return self.blend_onto(source, fill, weighting, ground),
        };
        let weights = [shown * shares[0], ground_alpha * shares[1]];
        ground[3] = (weights[0] + weights[1]).min(1.0);
        if ground[3] == 0.0 {
            *ground = [0.0; 4];
        } else {
            for channel in 0..3 {
                ground[channel] = ((source[channel] * weights[0] + ground[channel] * weights[1])
                    / ground[3])
                    .min(1.0);
            }
        }
    }

    #[inline]
    fn blend_onto(
        self,
        [red, green, blue, alpha]: Color,
        fill: f32,
        weighting: Weighting,
        ground: &mut Color,
    ) {
        let over = [red, green, blue];
        let under = [ground[0], ground[1], ground[2]];
        let ground_alpha = ground[3];
        let mixed = mix(self, over, under, fill);
        let mixed_share = match weighting {
            Weighting::Standard => ground_alpha,
            Weighting::Aseprite => 1.0 - (1.0 - ground_alpha) * (1.0 - ground_alpha * alpha),
        };
        ground[3] = ground_alpha + alpha * fill * (1.0 - ground_alpha);
        for channel in 0..3 {
            let covered = mixed_share * mixed[channel] + (1.0 - mixed_share) * fill * over[channel];
            ground[channel] =
                (alpha * covered + (1.0 - alpha) * ground_alpha * under[channel]) / ground[3];
        }
    }
}

/// What a refusal calls a mode that is not drawn.
pub(crate) fn unknown_mode(name: &str) -> String {
    format!("the blend mode {}", name.escape_debug())
}

/// Moves a colour `share` of the way to another.
pub(crate) fn fade(color: &mut Color, to: Color, share: f32) {
    let weight = to[3] * share;
    color[3] = color[3] * (1.0 - share) + weight;
    if weight > 0.0 {
        let share = weight / color[3];
        for (value, target) in color[..3].iter_mut().zip(to) {
            *value += share * (target - *value);
        }
    }
}

pub(crate) fn from_bytes(pixel: [u8; 4]) -> Color {
    pixel.map(|value| f32::from(value) / 255.0)
}

pub(crate) fn to_bytes(color: Color) -> [u8; 4] {
    color.map(|value| rounded(value * 255.0))
}
