//! Draws a patch for a rotated camera, pixel by pixel.

use super::kernels::{mix, over_pixel};
use super::texture::{self, Texture};
use super::{Band, locate};
use crate::stream::Patch;
use vastmap_core::base::names::Filter;
use vastmap_core::grid::Rect;

pub(super) fn draw(patch: &Patch<'_, Texture>, filter: Filter, band: &mut Band<'_>) {
    let Patch { view, world, .. } = patch;
    let bounds = Rect::around(world.corners().map(|corner| view.to_screen(corner))).grown(1.0);
    for y in (bounds.top as usize).max(band.rows.start)..(bounds.bottom as usize).min(band.rows.end)
    {
        for x in bounds.left as usize..(bounds.right as usize).min(band.width) {
            // Every patch computes the same point for a pixel, so exactly one finds it inside.
            let [map_x, map_y] = view.to_map([x as f64 + 0.5, y as f64 + 0.5]);
            if (world.left..world.right).contains(&map_x)
                && (world.top..world.bottom).contains(&map_y)
            {
                let (column, across) = locate(patch, filter, 0, map_x);
                let (row, down) = locate(patch, filter, 1, map_y);
                let upper = texture::row(patch, row);
                let lower = texture::row(patch, row + 1);
                let [left, right] = [column, column + 1]
                    .map(|column| mix(upper.texel(column), lower.texel(column), down));
                let target = &mut band.pixels[(y - band.rows.start) * band.width + x];
                *target = over_pixel(mix(left, right, across), *target);
            }
        }
    }
}
