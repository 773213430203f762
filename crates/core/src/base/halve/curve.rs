//! sRGB's curve in a form that vectors can compute: a polynomial, within a fifth of a byte's step of the true one.

use std::sync::LazyLock;

/// Light has 14 bits, so that four values add up within 16.
const STEPS: usize = 1 << 14;

/// The curve and its inverse, for single pixels.
pub(super) struct Tables {
    light: [u16; 256],
    bytes: [u8; STEPS],
}

pub(super) static TABLES: LazyLock<Tables> = LazyLock::new(|| {
    let light = std::array::from_fn(|byte| light_of(byte as u8));
    let mut bytes = [255; STEPS];
    let mut start = 0;
    for (byte, [own, next]) in (0..=255).zip(light.array_windows()) {
        let end = usize::from(own + next).div_ceil(2);
        bytes[start..end].fill(byte);
        start = end;
    }
    Tables { light, bytes }
});

#[inline(always)]
pub(super) fn light_of(byte: u8) -> u16 {
    const FIRST_CURVED: u8 = 8;
    let x = u16::from(byte);
    let square = x * x;
    // A fit of degree 4 whose steps all stay within 16 bits, so that a vector holds many.
    let factor = 8940 + 35 * x - (square >> 5);
    let curved = ((u32::from(square) * u32::from(factor)) >> 16) as u16 + 2 * x + 15;
    if byte < FIRST_CURVED { 5 * x } else { curved }
}

impl Tables {
    #[inline(always)]
    pub(super) fn light(&self, byte: u8) -> u32 {
        self.light[usize::from(byte)].into()
    }

    #[inline(always)]
    pub(super) fn byte(&self, light: u32) -> u8 {
        self.bytes[light as usize % STEPS]
    }
}
