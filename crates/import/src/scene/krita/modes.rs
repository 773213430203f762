//! Krita's names for its blend modes.

use crate::scene::blend::Blend;

/// `None` for one that is not drawn.
pub(crate) fn blend(name: &str) -> Option<Blend> {
    Some(match name {
        "normal" => Blend::Normal,
        "dissolve" => Blend::Dissolve,
        "darken" => Blend::Darken,
        "multiply" => Blend::Multiply,
        "burn" => Blend::ColorBurn,
        "linear_burn" => Blend::LinearBurn,
        "darker color" => Blend::DarkerColor,
        "lighten" => Blend::Lighten,
        "screen" => Blend::Screen,
        "dodge" => Blend::ColorDodge,
        "add" | "linear_dodge" => Blend::LinearDodge,
        "lighter color" => Blend::LighterColor,
        "overlay" => Blend::Overlay,
        "soft_light" => Blend::RootSoftLight,
        "soft_light_svg" => Blend::SoftLight,
        "hard_light" => Blend::HardLight,
        "vivid_light" => Blend::VividLight,
        "linear light" => Blend::LinearLight,
        "pin_light" => Blend::PinLight,
        "hard_mix_photoshop" => Blend::HardMix,
        "diff" => Blend::Difference,
        "exclusion" => Blend::Exclusion,
        "subtract" => Blend::Subtract,
        "divide" => Blend::Divide,
        "hue" => Blend::Hue,
        "saturation" => Blend::Saturation,
        "color" => Blend::Color,
        "luminize" => Blend::Luminosity,
        "behind" => Blend::DestinationOver,
        "erase" => Blend::DestinationOut,
        "destination-in" => Blend::DestinationIn,
        "destination-atop" => Blend::DestinationAtop,
        _ => return None,
    })
}

/// Whether a mode that is not drawn changes the ground also where its layer has nothing.
pub(super) fn reaches_beyond(name: &str) -> bool {
    name.starts_with("copy") || name == "clear"
}
