//! Photoshop's blend modes, and the names of what it draws and vastmap does not.

use super::cursor::{Cursor, Key};
use crate::scene::blend::Blend;
use vastmap_core::base::error::Result;

const EFFECTS: [(&str, &str); 10] = [
    ("DrSh", "a drop shadow"),
    ("IrSh", "an inner shadow"),
    ("OrGl", "an outer glow"),
    ("IrGl", "an inner glow"),
    ("ebbl", "a bevel"),
    ("ChFX", "a satin"),
    ("SoFi", "a colour overlay"),
    ("GrFl", "a gradient overlay"),
    ("patternFill", "a pattern overlay"),
    ("FrFX", "a stroke"),
];

/// Or else what a refusal should say.
pub(super) fn blend(key: &Key) -> Result<Blend, String> {
    Blend::named(match key {
        b"lddg" => return Ok(Blend::LinearDodge),
        b"norm" | b"pass" => "normal",
        b"mul " => "multiply",
        b"scrn" => "screen",
        b"over" => "overlay",
        b"dark" => "darken",
        b"lite" => "lighten",
        b"diff" => "difference",
        b"diss" => "dissolve",
        b"idiv" => "colour burn",
        b"lbrn" => "linear burn",
        b"dkCl" => "darker colour",
        b"div " => "colour dodge",
        b"lgCl" => "lighter colour",
        b"sLit" => "soft light",
        b"hLit" => "hard light",
        b"vLit" => "vivid light",
        b"lLit" => "linear light",
        b"pLit" => "pin light",
        b"hMix" => "hard mix",
        b"smud" => "exclusion",
        b"fsub" => "subtract",
        b"fdiv" => "divide",
        b"hue " => "hue",
        b"sat " => "saturation",
        b"colr" => "colour",
        b"lum " => "luminosity",
        _ => return Err("an unknown blend mode".into()),
    })
}

/// What one of a layer's tagged blocks adds to it, if that is not drawn.
pub(super) fn in_block(key: &Key, mut block: Cursor) -> Result<Option<String>> {
    let adjustment = match key {
        b"lfx2" | b"lmfx" | b"lfxs" => return Ok(effect(&block.into_bytes()?)),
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

/// A description lists effects that are switched off too. Each has its class, and then its switch as its first item.
fn effect(description: &[u8]) -> Option<String> {
    let text = String::from_utf8_lossy(description);
    if text.contains("masterFXSwitchbool\0") {
        return None;
    }
    let (before, _) = text.split_once("enabbool\x01")?;
    let classes = EFFECTS
        .iter()
        .filter_map(|(class, name)| Some((before.rfind(class)?, *name)));
    Some(match classes.max() {
        Some((_, name)) => format!("{name} effect"),
        None => "an effect".into(),
    })
}

/// "Blend If" lets everything through while each range runs from black to white.
pub(super) fn in_ranges(ranges: &[u8]) -> Option<String> {
    let is_open = |range: &[u8; 4]| *range == [0, 0, 255, 255];
    (!ranges.as_chunks().0.iter().all(is_open)).then(|| "a Blend If range".into())
}
