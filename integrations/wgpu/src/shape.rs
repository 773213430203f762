//! The size of an array texture that holds a budget's worth of tiles.

use vastmap::TextureFormat;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Shape {
    pub(crate) side: u32,
    pub(crate) pages: u32,
    /// What it is sure to hold, in any mix of the tile sizes.
    pub(crate) budget: u64,
}

/// OpenGL takes a texture of one layer for a plain one, and one of a multiple of six for cube maps.
fn is_array(pages: u32) -> bool {
    pages > 1 && !pages.is_multiple_of(6)
}

impl Shape {
    pub(crate) const EMPTY: Self = Self {
        side: 4,
        pages: 2,
        budget: 0,
    };

    /// The smallest pages of which the device allows enough; or else as much as it does allow.
    pub(crate) fn new(
        budget: u64,
        format: TextureFormat,
        tile_sizes: &[u32],
        limits: &wgpu::Limits,
    ) -> Self {
        let longest = limits.max_texture_dimension_2d;
        let largest = tile_sizes.iter().copied().max().unwrap_or(1).min(longest);
        let layers = 0..=limits.max_texture_array_layers;
        let most = layers.rev().find(|pages| is_array(*pages)).unwrap_or(1);
        // Each further tile size can leave a page partly used.
        let spare = tile_sizes.len().saturating_sub(1) as u32;
        let shapes = (1..=longest / largest).map(|across| {
            let side = across * largest;
            let used_sides = tile_sizes.iter().map(|size| side / size * size);
            let used = used_sides.filter(|used| *used > 0).min().unwrap_or(1);
            let page_bytes = format.bytes(used, used);
            let needed = budget.div_ceil(page_bytes).min(most.into()) as u32 + spare;
            let pages = (needed..most)
                .find(|pages| is_array(*pages))
                .unwrap_or(most);
            let budget = budget.min(u64::from(pages.saturating_sub(spare)) * page_bytes);
            Self {
                side,
                pages,
                budget,
            }
        });
        shapes
            .min_by_key(|shape| budget - shape.budget)
            .unwrap_or(Self::EMPTY)
    }

    /// The fewest of its pages that it can be made with, from `least` up.
    pub(crate) fn pages_from(self, least: u32) -> u32 {
        (least..self.pages)
            .find(|pages| is_array(*pages))
            .unwrap_or(self.pages)
    }
}
