//! Draws a patch for a camera that is not rotated: each row is blended from two, then stretched.

use std::ops::Range;

use super::kernels::{self, Taps};
use super::texture::{self, Texture};
use super::{Band, locate};
use crate::stream::Patch;
use vastmap_core::base::names::Filter;

#[derive(Default)]
pub(super) struct Scratch {
    taps: Taps,
    texels: Vec<[u8; 4]>,
    stretched: Vec<[u8; 4]>,
}

pub(super) fn draw(
    patch: &Patch<'_, Texture>,
    filter: Filter,
    band: &mut Band<'_>,
    scratch: &mut Scratch,
) {
    let columns = covered(patch, 0, 0..band.width);
    let rows = covered(patch, 1, band.rows.clone());
    if columns.is_empty() || rows.is_empty() {
        return;
    }
    let width = patch.owned.width as usize;
    let is_opaque = texture::is_opaque(patch);
    scratch
        .taps
        .set(columns.clone().map(|x| tap(patch, filter, 0, x)));
    scratch.texels.resize(width + 2 + kernels::OVERREAD, [0; 4]);
    scratch.stretched.resize(columns.len(), [0; 4]);
    let used = scratch.taps.span();
    let own = used.start.max(1)..used.end.min(width + 1).max(1);

    for y in rows {
        let target = &mut band.pixels[(y - band.rows.start) * band.width..][columns.clone()];
        let (index, weight) = tap(patch, filter, 1, y);
        let first = scratch.taps.copies_from().filter(|_| weight == 0);
        match first.and_then(|first| own_texels(patch, index, first, target.len())) {
            Some(source) if is_opaque => target.copy_from_slice(source),
            Some(source) => kernels::over(source, target),
            None => {
                mix_two_rows(patch, index, weight, own.clone(), &mut scratch.texels);
                scratch.stretch_over(target, is_opaque);
            }
        }
    }
}

/// A pixel belongs to the patch that its centre lies in. Neighbours compute the same edge, so each has one owner.
fn covered(patch: &Patch<'_, Texture>, axis: usize, within: Range<usize>) -> Range<usize> {
    let [first, _, last, _] = patch.world.corners();
    let [start, end] =
        [first, last].map(|corner| (patch.view.to_screen(corner)[axis] - 0.5).ceil() as usize);
    start.max(within.start)..end.min(within.end)
}

fn tap(patch: &Patch<'_, Texture>, filter: Filter, axis: usize, pixel: usize) -> (usize, i16) {
    let on_map = patch.view.to_map([pixel as f64 + 0.5; 2]);
    locate(patch, filter, axis, on_map[axis])
}

/// A run of one row, unless it reaches into the border.
fn own_texels<'a>(
    patch: &Patch<'a, Texture>,
    row: usize,
    first: usize,
    count: usize,
) -> Option<&'a [[u8; 4]]> {
    texture::own_row(patch, row)
        .get(first.checked_sub(1)?..)?
        .get(..count)
}

/// Fills the two border texels, and `own` of those between them.
fn mix_two_rows(
    patch: &Patch<'_, Texture>,
    row: usize,
    weight: i16,
    own: Range<usize>,
    texels: &mut [[u8; 4]],
) {
    let upper = texture::row(patch, row);
    let lower = texture::row(patch, row + 1);
    texels[0] = kernels::mix(upper.left, lower.left, weight);
    texels[patch.owned.width as usize + 1] = kernels::mix(upper.right, lower.right, weight);
    let inside = own.start - 1..own.end - 1;
    kernels::mix_rows(
        &upper.own[inside.clone()],
        &lower.own[inside],
        weight,
        &mut texels[own],
    );
}

impl Scratch {
    fn stretch_over(&mut self, target: &mut [[u8; 4]], is_opaque: bool) {
        if is_opaque {
            self.taps.stretch(&self.texels, target);
        } else {
            self.taps.stretch(&self.texels, &mut self.stretched);
            kernels::over(&self.stretched, target);
        }
    }
}
