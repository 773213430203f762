//! One sprite on a page, and the geometry to draw it.

use std::time::Duration;

use super::nine_patch::{Borders, NinePatch};
use vastmap_core::base::image::Region;
use vastmap_core::grid::Rect;

/// How a sprite was turned to lie on its page.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Rotation {
    /// It is upright.
    #[default]
    None,
    /// A quarter turn clockwise.
    Clockwise,
    /// A half turn.
    UpsideDown,
    /// A quarter turn counter-clockwise.
    CounterClockwise,
}

impl Rotation {
    /// Clockwise.
    pub(super) fn quarter_turns(self) -> usize {
        self as usize
    }

    /// A size after the turn, or before it.
    pub(super) fn turned(self, [width, height]: [u32; 2]) -> [u32; 2] {
        if self.quarter_turns() % 2 == 1 {
            [height, width]
        } else {
            [width, height]
        }
    }

    /// Where a pixel of an upright picture of `size` lands.
    pub(super) fn apply(self, [x, y]: [u32; 2], [width, height]: [u32; 2]) -> [u32; 2] {
        match self {
            Self::None => [x, y],
            Self::Clockwise => [height - 1 - y, x],
            Self::UpsideDown => [width - 1 - x, height - 1 - y],
            Self::CounterClockwise => [y, width - 1 - x],
        }
    }
}

/// The corner of a page from which v is measured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Origin {
    /// v grows downwards, as in wgpu, Vulkan, Metal and Direct3D.
    #[default]
    TopLeft,
    /// v grows upwards, as in OpenGL and SpriteKit.
    BottomLeft,
}

/// A named sprite in an atlas. It may have been trimmed of its transparent border, and turned.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Frame {
    pub(super) name: String,
    pub(super) aliases: Vec<String>,
    pub(super) page: usize,
    pub(super) page_size: [u32; 2],
    pub(super) region: Region,
    pub(super) rotation: Rotation,
    pub(super) offset: [i32; 2],
    pub(super) source_size: [u32; 2],
    pub(super) pivot: Option<[f32; 2]>,
    pub(super) duration: Option<Duration>,
    pub(super) nine_patch: Option<NinePatch>,
    pub(super) triangles: Vec<[[f32; 2]; 3]>,
}

/// A frame's four corners, clockwise from the top left of the upright sprite.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SpriteQuad {
    /// In pixels from the top left of the original, untrimmed sprite, with y down.
    pub positions: [[f32; 2]; 4],
    /// On the page, from its top left.
    pub uvs: [[f32; 2]; 4],
}

/// How a y-up engine draws a frame's [region](Frame::region), as it lies on the page, so that the middle of the
/// original sprite lands on the node's position.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Anchoring {
    /// The point of the region that goes on the node, from its bottom left, with the region's size as 1.
    pub anchor: [f32; 2],
    /// How far the node is turned, counter-clockwise, in radians.
    pub rotation: f32,
}

impl Frame {
    /// The name. A libGDX region with an index is `name_index`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Further names for it.
    pub fn aliases(&self) -> &[String] {
        &self.aliases
    }

    /// The index of its page.
    pub fn page(&self) -> usize {
        self.page
    }

    /// The pixels that it covers on its page.
    pub fn region(&self) -> Region {
        self.region
    }

    /// How it was turned to lie there.
    pub fn rotation(&self) -> Rotation {
        self.rotation
    }

    /// The upright size of what is stored.
    pub fn size(&self) -> [u32; 2] {
        self.rotation
            .turned([self.region.width, self.region.height])
    }

    /// Where the top left of what is stored lay in the original.
    pub fn offset(&self) -> [i32; 2] {
        self.offset
    }

    /// The original's size, before trimming.
    pub fn source_size(&self) -> [u32; 2] {
        self.source_size
    }

    /// The pivot that the artist set, from the original's top left, with the original's size as 1.
    pub fn pivot(&self) -> Option<[f32; 2]> {
        self.pivot
    }

    /// How long an animation shows it, where its file says.
    pub fn duration(&self) -> Option<Duration> {
        self.duration
    }

    /// For a nine-patch: the parts along the original's edges that do not stretch.
    pub fn borders(&self) -> Option<Borders> {
        Some(self.nine_patch?.borders)
    }

    /// For a nine-patch: how far its content keeps from its edges, where that is not as its [borders](Self::borders).
    pub fn padding(&self) -> Option<Borders> {
        self.nine_patch?.padding
    }

    /// A polygon frame's triangles, in pixels from the original's top left. Its region may hold parts of other sprites
    /// outside them. A plain frame has none.
    pub fn triangles(&self) -> &[[[f32; 2]; 3]] {
        &self.triangles
    }

    /// Its region as `[u, v, width, height]`, with the page's size as 1. (u, v) is the corner nearest to `origin`.
    pub fn uv(&self, origin: Origin) -> [f32; 4] {
        let uv = self.uv_rect();
        match origin {
            Origin::TopLeft => uv.to_f32(),
            Origin::BottomLeft => Rect {
                top: 1.0 - uv.bottom,
                bottom: 1.0 - uv.top,
                ..uv
            }
            .to_f32(),
        }
    }

    /// Positions and UVs that draw it upright and where it was before trimming.
    pub fn quad(&self) -> SpriteQuad {
        let [left, top] = self.offset.map(f64::from);
        let [width, height] = self.size().map(f64::from);
        let narrow = |rect: Rect| rect.corners().map(|corner| corner.map(|at| at as f32));
        let mut uvs = narrow(self.uv_rect());
        uvs.rotate_left(self.rotation.quarter_turns());
        SpriteQuad {
            positions: narrow(Rect {
                left,
                top,
                right: left + width,
                bottom: top + height,
            }),
            uvs,
        }
    }

    /// The anchor and rotation that draw it upright and where it was before trimming, for an engine with sprite nodes.
    pub fn anchoring(&self) -> Anchoring {
        let [off_x, off_y] = self.center_offset();
        let [width, height] = self.size().map(|side| side.max(1) as f32);
        let turns = self.rotation.quarter_turns();
        let anchor = (0..turns).fold([0.5 - off_x / width, 0.5 - off_y / height], |[x, y], _| {
            [y, 1.0 - x]
        });
        Anchoring {
            anchor,
            rotation: [0.0, 1.0, 2.0, -1.0][turns] * std::f32::consts::FRAC_PI_2,
        }
    }

    /// A frame whose original is just the part of this one's that is stored, and where that part lies.
    pub(super) fn stored_part(&self) -> (Self, [u32; 2]) {
        let corner = [0, 1]
            .map(|axis| (self.offset[axis].max(0) as u32).min(self.source_size[axis].max(1) - 1));
        let mut part = self.clone();
        for axis in 0..2 {
            part.offset[axis] -= corner[axis] as i32;
            part.source_size[axis] = (self.source_size[axis] - corner[axis]).min(self.size()[axis]);
            let points = part.triangles.as_flattened_mut().iter_mut();
            points.for_each(|point| point[axis] -= corner[axis] as f32);
        }
        (part, corner)
    }

    /// From the original's middle to the middle of what is stored, with y up.
    pub(super) fn center_offset(&self) -> [f32; 2] {
        let along = |axis: usize| {
            self.offset[axis] as f32
                + (self.size()[axis] as f32 - self.source_size[axis] as f32) / 2.0
        };
        [along(0), 0.0 - along(1)]
    }

    fn uv_rect(&self) -> Rect {
        let [left, top, right, bottom] = [
            self.region.x,
            self.region.y,
            self.region.right(),
            self.region.bottom(),
        ]
        .map(f64::from);
        Rect {
            left,
            top,
            right,
            bottom,
        }
        .map(|edge, axis| edge / f64::from(self.page_size[axis].max(1)))
    }
}
