//! What the tile encoders take.

/// Tightly packed RGB or RGBA rows.
#[derive(Clone, Copy)]
pub(crate) struct Pixels<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) size: [u32; 2],
    pub(crate) channels: usize,
}
