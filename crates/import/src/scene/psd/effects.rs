//! A layer's effects: the colour overlays and strokes that are drawn, and the names of the others.

use super::cursor::Cursor;
use super::descriptor::Descriptor;
use super::names;
use crate::scene::blend::{Blend, unknown_mode};
use crate::scene::painting::{Effects, Overlay, Position, Stroke};

/// Photoshop's own limits.
const WIDEST_STROKE: f32 = 250.0;
const MOST_OF_A_KIND: usize = 10;

/// Or else what a refusal calls an effect that is switched on and not drawn.
pub(super) fn read(mut block: Cursor) -> Result<Effects, String> {
    // Two version numbers come first.
    let root = block.take(8).and_then(|_| Descriptor::read(block));
    let root = root.map_err(|_| "effects that cannot be read")?;
    let mut effects = Effects::default();
    if root.flag("masterFXSwitch") == Some(false) {
        return Ok(effects);
    }
    // Several of a kind are listed from the top down.
    let all = root
        .items
        .iter()
        .flat_map(|(_, value)| value.objects().rev());
    for effect in all.filter(|effect| effect.flag("enab") == Some(true)) {
        match effect.class.as_str() {
            "SoFi" if effects.overlays.len() < MOST_OF_A_KIND => {
                effects.overlays.push(paint(effect)?)
            }
            "FrFX" if effects.strokes.len() < MOST_OF_A_KIND => {
                effects.strokes.push(stroke(effect)?)
            }
            class => return Err(names::effect(class).into()),
        }
    }
    Ok(effects)
}

fn stroke(effect: &Descriptor) -> Result<Stroke, String> {
    if effect
        .word("PntT")
        .is_some_and(|kind| !matches!(kind, "SClr" | "solidColor"))
    {
        return Err("a stroke of a gradient or a pattern".into());
    }
    if effect.flag("overprint") == Some(true) {
        return Err("a stroke that overprints".into());
    }
    let position = match effect.word("Styl") {
        Some("InsF" | "insetFrame") => Position::Inside,
        Some("CtrF" | "centeredFrame") => Position::Centre,
        _ => Position::Outside,
    };
    let width = effect
        .number("Sz  ")
        .filter(|width| (0.0..=WIDEST_STROKE).contains(width));
    Ok(Stroke {
        paint: paint(effect)?,
        width: width.ok_or("a stroke of an impossible size")?,
        position,
    })
}

fn paint(effect: &Descriptor) -> Result<Overlay, String> {
    let mode = effect.word("Md  ").unwrap_or("Nrml");
    let blend = names::effect_blend(mode).filter(|blend| *blend != Blend::Dissolve);
    let blend = blend.ok_or_else(|| format!("an effect with {}", unknown_mode(mode)))?;
    let [red, green, blue] = effect
        .object("Clr ")
        .and_then(color)
        .ok_or("an effect whose colour is neither RGB nor grey")?;
    let opacity = effect.number("Opct").unwrap_or(100.0) / 100.0;
    Ok(Overlay {
        color: [red, green, blue, opacity].map(|value| value.clamp(0.0, 1.0)),
        blend,
    })
}

fn color(color: &Descriptor) -> Option<[f32; 3]> {
    let three = |keys: [&str; 3], full: f32| {
        let [red, green, blue] = keys.map(|key| color.number(key));
        Some([red?, green?, blue?].map(|value| value / full))
    };
    // A grey is given as the percentage of ink.
    let grey = || color.number("Gry ").map(|ink| [1.0 - ink / 100.0; 3]);
    three(["Rd  ", "Grn ", "Bl  "], 255.0)
        .or_else(|| three(["redFloat", "greenFloat", "blueFloat"], 1.0))
        .or_else(grey)
}
