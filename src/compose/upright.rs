//! Draws a patch for a camera that is not rotated: each row is blended from two, then stretched.

use std::ops::Range;

use super::kernels::{self, Taps};
use super::texture::{self, Texture};
use super::{Band, locate};
use crate::base::names::Filter;
use crate::stream::Patch;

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
    // A pixel belongs to the patch that its centre lies in. Neighbours compute the same edge, so each has one owner.
    let [start, _, end, _] = patch.world.corners().map(|corner| {
        patch
            .view
            .to_screen(corner)
            .map(|at| (at - 0.5).ceil() as usize)
    });
    let clip = |axis: usize, to: Range<usize>| start[axis].max(to.start)..end[axis].min(to.end);
    let (columns, rows) = (clip(0, 0..band.width), clip(1, band.rows.clone()));
    if columns.is_empty() || rows.is_empty() {
        return;
    }
    let tap = |axis: usize, pixel: usize| {
        locate(
            patch,
            filter,
            axis,
            patch.view.to_map([pixel as f64 + 0.5; 2])[axis],
        )
    };
    let Scratch {
        taps,
        texels,
        stretched,
    } = scratch;
    taps.set(columns.clone().map(|x| tap(0, x)));
    let (width, opaque) = (patch.owned.width as usize, texture::is_opaque(patch));
    let used = taps.span();
    let own = used.start.max(1)..used.end.min(width + 1).max(1);
    texels.resize(width + 2 + kernels::OVERREAD, [0; 4]);
    stretched.resize(columns.len(), [0; 4]);

    for y in rows {
        let target = &mut band.pixels[(y - band.rows.start) * band.width..][columns.clone()];
        let (index, weight) = tap(1, y);
        let plain = taps
            .copies_from()
            .filter(|_| weight == 0)
            .and_then(|first| {
                texture::own_row(patch, index)
                    .get(first.checked_sub(1)?..)?
                    .get(..target.len())
            });
        if let Some(source) = plain {
            if opaque {
                target.copy_from_slice(source)
            } else {
                kernels::over(source, target)
            }
            continue;
        }
        let (upper, lower) = (texture::row(patch, index), texture::row(patch, index + 1));
        let inside = own.start - 1..own.end - 1;
        texels[0] = kernels::mix(upper.left, lower.left, weight);
        texels[width + 1] = kernels::mix(upper.right, lower.right, weight);
        kernels::mix_rows(
            &upper.own[inside.clone()],
            &lower.own[inside],
            weight,
            &mut texels[own.clone()],
        );
        if opaque {
            taps.stretch(texels, target);
        } else {
            taps.stretch(texels, stretched);
            kernels::over(stretched, target);
        }
    }
}
