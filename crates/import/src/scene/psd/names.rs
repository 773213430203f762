//! Photoshop's blend modes, and the names of what it draws and vastmap does not.

use super::cursor::{Cursor, Key};
use crate::scene::blend::{Blend, unknown_mode};
use crate::scene::painting::Mode;
use vastmap_core::base::error::Result;

/// Each mode's key in a layer's record, and its short and long names in an effect.
#[rustfmt::skip]
const MODES: [(&Key, &str, &str, Blend); 27] = [
    (b"norm", "Nrml", "normal", Blend::Normal),
    (b"diss", "Dslv", "dissolve", Blend::Dissolve),
    (b"dark", "Drkn", "darken", Blend::Darken),
    (b"mul ", "Mltp", "multiply", Blend::Multiply),
    (b"idiv", "CBrn", "colorBurn", Blend::ColorBurn),
    (b"lbrn", "", "linearBurn", Blend::LinearBurn),
    (b"dkCl", "", "darkerColor", Blend::DarkerColor),
    (b"lite", "Lghn", "lighten", Blend::Lighten),
    (b"scrn", "Scrn", "screen", Blend::Screen),
    (b"div ", "CDdg", "colorDodge", Blend::ColorDodge),
    (b"lddg", "", "linearDodge", Blend::LinearDodge),
    (b"lgCl", "", "lighterColor", Blend::LighterColor),
    (b"over", "Ovrl", "overlay", Blend::Overlay),
    (b"sLit", "SftL", "softLight", Blend::SoftLight),
    (b"hLit", "HrdL", "hardLight", Blend::HardLight),
    (b"vLit", "", "vividLight", Blend::VividLight),
    (b"lLit", "", "linearLight", Blend::LinearLight),
    (b"pLit", "", "pinLight", Blend::PinLight),
    (b"hMix", "", "hardMix", Blend::HardMix),
    (b"diff", "Dfrn", "difference", Blend::Difference),
    (b"smud", "Xclu", "exclusion", Blend::Exclusion),
    (b"fsub", "Sbtr", "blendSubtraction", Blend::Subtract),
    (b"fdiv", "", "blendDivide", Blend::Divide),
    (b"hue ", "H   ", "hue", Blend::Hue),
    (b"sat ", "Strt", "saturation", Blend::Saturation),
    (b"colr", "Clr ", "color", Blend::Color),
    (b"lum ", "Lmns", "luminosity", Blend::Luminosity),
];

pub(super) fn mode(key: &Key) -> Mode {
    let known = MODES.iter().find(|mode| mode.0 == key).map(|mode| mode.3);
    let passing = (key == b"pass").then_some(Blend::Normal);
    known
        .or(passing)
        .ok_or_else(|| unknown_mode(&String::from_utf8_lossy(key)))
}

pub(super) fn effect_blend(name: &str) -> Option<Blend> {
    MODES
        .iter()
        .find(|mode| name == mode.1 || name == mode.2)
        .map(|mode| mode.3)
}

/// What a refusal calls an effect of this class.
pub(super) fn effect(class: &str) -> &'static str {
    match class {
        "DrSh" => "a drop shadow effect",
        "IrSh" => "an inner shadow effect",
        "OrGl" => "an outer glow effect",
        "IrGl" => "an inner glow effect",
        "ebbl" => "a bevel effect",
        "ChFX" => "a satin effect",
        "GrFl" => "a gradient overlay effect",
        "patternFill" => "a pattern overlay effect",
        _ => "an effect",
    }
}

/// What one of a layer's tagged blocks adds to it, if that is not drawn.
pub(super) fn in_block(key: &Key, mut block: Cursor) -> Result<Option<String>> {
    let adjustment = match key {
        b"knko" if block.u8()? != 0 => return Ok(Some("a knockout".into())),
        b"brst" if block.left() > 0 => return Ok(Some("channels that are switched off".into())),
        b"artb" | b"artd" | b"abdd" => return Ok(Some("an artboard".into())),
        b"blnc" => "colour balance",
        b"blwh" => "black and white",
        b"brit" => "brightness and contrast",
        b"clrL" => "colour lookup",
        b"curv" => "curves",
        b"expA" => "exposure",
        b"grdm" => "gradient map",
        b"hue " | b"hue2" => "hue and saturation",
        b"levl" => "levels",
        b"mixr" => "channel mixer",
        b"nvrt" => "invert",
        b"phfl" => "photo filter",
        b"post" => "posterize",
        b"selc" => "selective colour",
        b"thrs" => "threshold",
        b"vibA" => "vibrance",
        _ => return Ok(None),
    };
    Ok(Some(format!("an adjustment ({adjustment})")))
}

/// "Blend If" lets everything through while each range runs from black to white.
pub(super) fn in_ranges(ranges: &[u8]) -> Option<String> {
    let is_open = |range: &[u8; 4]| *range == [0, 0, 255, 255];
    (!ranges.as_chunks().0.iter().all(is_open)).then(|| "a Blend If range".into())
}
