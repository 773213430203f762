//! The blend modes' formulas: what two opaque colours make. They are the W3C's where it has them, and else Photoshop's.

use super::blend::Blend;

pub(super) type Rgb = [f32; 3];

/// `fill` is Photoshop's second opacity. It weakens eight of the modes from within, and fades the others.
#[inline]
pub(super) fn mix(blend: Blend, over: Rgb, under: Rgb, fill: f32) -> Rgb {
    if fill == 1.0 {
        return at_full(blend, over, under);
    }
    let neutral = match blend {
        Blend::ColorBurn | Blend::LinearBurn => 1.0,
        Blend::ColorDodge | Blend::LinearDodge | Blend::Difference => 0.0,
        Blend::VividLight | Blend::LinearLight => 0.5,
        Blend::HardMix => {
            return each(over, under, |over, under| {
                (under + fill * (over - 1.0)) / (1.0 - fill)
            });
        }
        _ => {
            return each(at_full(blend, over, under), under, |mixed, under| {
                under + fill * (mixed - under)
            });
        }
    };
    at_full(
        blend,
        over.map(|over| neutral + fill * (over - neutral)),
        under,
    )
}

#[inline]
fn at_full(blend: Blend, over: Rgb, under: Rgb) -> Rgb {
    let by_channel = |formula: fn(f32, f32) -> f32| each(over, under, formula);
    match blend {
        Blend::Multiply => by_channel(|over, under| over * under),
        Blend::Screen => by_channel(screen),
        Blend::Overlay => by_channel(|over, under| hard_light(under, over)),
        Blend::Darken => by_channel(f32::min),
        Blend::Lighten => by_channel(f32::max),
        Blend::ColorBurn => by_channel(burn),
        Blend::ColorDodge => by_channel(dodge),
        Blend::LinearBurn => by_channel(|over, under| over + under - 1.0),
        Blend::LinearDodge => by_channel(|over, under| over + under),
        Blend::SoftLight => by_channel(|over, under| soft_light(over, under, gentle_root(under))),
        Blend::RootSoftLight => by_channel(|over, under| soft_light(over, under, under.sqrt())),
        Blend::HardLight => by_channel(hard_light),
        Blend::VividLight => by_channel(vivid_light),
        Blend::LinearLight => by_channel(|over, under| under + 2.0 * over - 1.0),
        Blend::PinLight => by_channel(|over, under| under.min(2.0 * over).max(2.0 * over - 1.0)),
        Blend::HardMix => by_channel(hard_mix),
        Blend::Difference => by_channel(|over, under| (over - under).abs()),
        Blend::Exclusion => by_channel(|over, under| over + under - 2.0 * over * under),
        Blend::Subtract => by_channel(|over, under| under - over),
        Blend::Divide => by_channel(|over, under| dodge(1.0 - over, under)),
        Blend::DarkerColor if luma(under) <= luma(over) => under,
        Blend::LighterColor if luma(under) >= luma(over) => under,
        Blend::Hue => with_luma(with_saturation(over, saturation(under)), luma(under)),
        Blend::Saturation => with_luma(with_saturation(under, saturation(over)), luma(under)),
        Blend::Color => with_luma(over, luma(under)),
        Blend::Luminosity => with_luma(under, luma(over)),
        _ => over,
    }
}

#[inline(always)]
fn each(over: Rgb, under: Rgb, formula: impl Fn(f32, f32) -> f32) -> Rgb {
    [0, 1, 2].map(|channel| formula(over[channel], under[channel]).clamp(0.0, 1.0))
}

fn screen(over: f32, under: f32) -> f32 {
    over + under - over * under
}

fn hard_light(over: f32, under: f32) -> f32 {
    if over <= 0.5 {
        2.0 * over * under
    } else {
        screen(2.0 * over - 1.0, under)
    }
}

fn burn(over: f32, under: f32) -> f32 {
    1.0 - dodge(1.0 - over, 1.0 - under)
}

fn dodge(over: f32, under: f32) -> f32 {
    if under <= 0.0 {
        0.0
    } else {
        (under / (1.0 - over)).min(1.0)
    }
}

fn vivid_light(over: f32, under: f32) -> f32 {
    if over <= 0.5 {
        burn(2.0 * over, under)
    } else {
        dodge(2.0 * over - 1.0, under)
    }
}

/// A sum of exactly 1 is common with 8 bits, and must not be left to rounding.
fn hard_mix(over: f32, under: f32) -> f32 {
    const TIE: f32 = 1e-5;
    let excess = over + under - 1.0;
    f32::from(excess > TIE || (excess > -TIE && under > 0.5))
}

/// `lightened` is what a white source makes of `under`.
fn soft_light(over: f32, under: f32, lightened: f32) -> f32 {
    let reach = if over <= 0.5 {
        under * (1.0 - under)
    } else {
        lightened - under
    };
    under + (2.0 * over - 1.0) * reach
}

fn gentle_root(value: f32) -> f32 {
    if value <= 0.25 {
        ((16.0 * value - 12.0) * value + 4.0) * value
    } else {
        value.sqrt()
    }
}

fn luma([red, green, blue]: Rgb) -> f32 {
    0.3 * red + 0.59 * green + 0.11 * blue
}

fn extremes([red, green, blue]: Rgb) -> (f32, f32) {
    (red.min(green).min(blue), red.max(green).max(blue))
}

fn saturation(color: Rgb) -> f32 {
    let (least, most) = extremes(color);
    most - least
}

fn with_saturation(color: Rgb, wanted: f32) -> Rgb {
    let (least, most) = extremes(color);
    if most <= least {
        return [0.0; 3];
    }
    color.map(|value| (value - least) * wanted / (most - least))
}

/// A colour that would leave the range is drawn towards its grey until it fits.
fn with_luma(color: Rgb, wanted: f32) -> Rgb {
    let offsets = color.map(|value| value - luma(color));
    let (least, most) = extremes(offsets);
    let mut scale: f32 = 1.0;
    if wanted + least < 0.0 {
        scale = wanted / -least;
    }
    if wanted + most > 1.0 && most > 0.0 {
        scale = scale.min((1.0 - wanted) / most);
    }
    offsets.map(|offset| wanted + offset * scale)
}
