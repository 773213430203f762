//! How a layer's colour meets what is under it, as the W3C's compositing specification has it.

use vastmap_core::base::color::rounded;

/// Straight alpha, from 0 to 1.
pub(super) type Color = [f32; 4];

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Blend {
    #[default]
    Normal,
    Multiply,
    Screen,
    Overlay,
    Darken,
    Lighten,
    Difference,
    /// Photoshop's. Other editors' "add" treats alpha in another way.
    LinearDodge,
}

impl Blend {
    /// From the name that Tiled and OpenRaster use, or else what a refusal should say.
    pub(super) fn named(name: &str) -> Result<Self, String> {
        Ok(match name {
            "normal" | "src-over" => Self::Normal,
            "multiply" => Self::Multiply,
            "screen" => Self::Screen,
            "overlay" => Self::Overlay,
            "darken" => Self::Darken,
            "lighten" => Self::Lighten,
            "difference" => Self::Difference,
            _ => return Err(format!("the blend mode {}", name.escape_debug())),
        })
    }

    #[inline]
    pub(super) fn apply(self, source: Color, ground: &mut Color) {
        let [.., alpha] = source;
        let [.., ground_alpha] = *ground;
        if alpha == 0.0 {
            return;
        }
        if ground_alpha == 0.0 || (alpha == 1.0 && self == Self::Normal) {
            *ground = source;
            return;
        }
        ground[3] = alpha + ground_alpha * (1.0 - alpha);
        let share = alpha / ground[3];
        for (under, over) in ground[..3].iter_mut().zip(source) {
            let mixed = over + ground_alpha * (self.mix(over, *under) - over);
            *under += share * (mixed - *under);
        }
    }

    #[inline]
    fn mix(self, over: f32, under: f32) -> f32 {
        match self {
            Self::Normal => over,
            Self::Multiply => over * under,
            Self::Screen => over + under - over * under,
            Self::Overlay if under <= 0.5 => 2.0 * over * under,
            Self::Overlay => 1.0 - 2.0 * (1.0 - over) * (1.0 - under),
            Self::Darken => over.min(under),
            Self::Lighten => over.max(under),
            Self::Difference => (over - under).abs(),
            Self::LinearDodge => (over + under).min(1.0),
        }
    }
}

/// Moves a colour `share` of the way to another.
pub(super) fn fade(color: &mut Color, to: Color, share: f32) {
    let weight = to[3] * share;
    color[3] = color[3] * (1.0 - share) + weight;
    if weight > 0.0 {
        let share = weight / color[3];
        for (value, target) in color[..3].iter_mut().zip(to) {
            *value += share * (target - *value);
        }
    }
}

pub(super) fn from_bytes(pixel: [u8; 4]) -> Color {
    pixel.map(|value| f32::from(value) / 255.0)
}

pub(super) fn to_bytes(color: Color) -> [u8; 4] {
    color.map(|value| rounded(value * 255.0))
}
