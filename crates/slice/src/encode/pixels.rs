//! What the tile encoders take.

/// Tightly packed RGB or RGBA rows.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub struct Pixels<'a> {
    pub bytes: &'a [u8],
    pub size: [u32; 2],
    pub channels: usize,
}
