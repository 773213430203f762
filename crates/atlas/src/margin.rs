//! What surrounds each sprite on a page that was just packed.

use vastmap_core::base::image::{Image, Region, repeat_edges};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Margin {
    /// How far its edge pixels are repeated.
    pub(super) extrude: u32,
    /// How far beyond that their colour is, without their alpha.
    pub(super) bleed: u32,
}

impl Margin {
    pub(super) fn draw(self, page: &mut Image, sprite: Region) {
        let solid = grown(sprite, self.extrude, page.size());
        let outer = grown(solid, self.bleed, page.size());
        let width = page.width();
        repeat_edges::<4>(page.pixels_mut(), width, sprite, outer);
        for y in outer.y..outer.bottom() {
            let is_beside = (solid.y..solid.bottom()).contains(&y);
            let kept = if is_beside {
                solid.x..solid.right()
            } else {
                outer.x..outer.x
            };
            for x in (outer.x..kept.start).chain(kept.end..outer.right()) {
                page.row_mut(y)[x as usize * 4 + 3] = 0;
            }
        }
    }
}

fn grown(region: Region, by: u32, [width, height]: [u32; 2]) -> Region {
    let left = region.x.saturating_sub(by);
    let top = region.y.saturating_sub(by);
    let right = (region.right() + by).min(width);
    let bottom = (region.bottom() + by).min(height);
    Region::new(left, top, right - left, bottom - top)
}
