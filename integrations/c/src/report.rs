//! What a streamer and its layers report.

use std::ffi::c_char;

use crate::error::Code;
use crate::handles::Layer;
use crate::pointers::Growable;

/// One tile's place: level 0 is full resolution, and row 0 is the top.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TileId {
    level: u32,
    column: u32,
    row: u32,
}

/// A rectangle given by its edges, with y down.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Rect {
    left: f64,
    top: f64,
    right: f64,
    bottom: f64,
}

/// A textured rectangle to draw. A layer's quads never overlap, and neighbours share their edges exactly.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Quad {
    size: usize,
    /// What `create_texture` returned.
    texture: u64,
    /// The tile that it is drawn from: a coarser or finer one while the right one loads.
    tile: TileId,
    /// The part of the texture to draw, in texels.
    source: Rect,
    /// The same from 0 to 1, with v down.
    uv: Rect,
    /// Where it lies in map pixels. With y up, its bottom is at the map's height less `world.bottom`.
    world: Rect,
    /// Where `world`'s corners lie on the screen, clockwise from its top left, with y down.
    screen: [[f32; 2]; 4],
    /// The textures of its map's channels, in the order in which they were sliced, and then zeros. They are laid out as `texture` is.
    channels: [u64; 7],
    /// For an upright prop, the map's y to sort it by. For all else, minus infinity.
    depth: f64,
    /// What to multiply its alpha by: less than 1 for a prop that is faded.
    alpha: f32,
}

/// A layer's state after the last update.
#[repr(C)]
pub struct LayerStatus {
    size: usize,
    /// The share of the view's tiles that are loaded or have failed for good, from 0 to 1. End a loading screen at 1.
    progress: f64,
    /// The level that is loaded.
    level: u32,
    /// Whether all of the view is drawn from current tiles of the level that it asks for.
    sharp: bool,
    /// Whether some of the map in view is drawn from nothing.
    blank: bool,
    /// Whether the budget made it coarser than the view asks.
    coarsened: bool,
    /// Whether the link did, since it cannot carry more at the camera's speed.
    link_limited: bool,
}

/// A streamer's state after its last update, and its totals.
#[repr(C)]
pub struct Stats {
    size: usize,
    /// The limit on `bytes`.
    budget: u64,
    /// What textures, decoded tiles and loads in flight take.
    bytes: u64,
    /// The most that `bytes` has been.
    peak_bytes: u64,
    /// The part of `bytes` that is textures.
    texture_bytes: u64,
    textures: u64,
    /// The tiles that are on their way.
    loading: u64,
    /// The tiles whose last load failed.
    failed: u64,
    /// Total: tiles that became resident.
    tiles_loaded: u64,
    /// Total: tiles evicted.
    evictions: u64,
    /// Total: loads cancelled.
    cancellations: u64,
}

/// What happened to a tile. A later version may add kinds.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum EventKind {
    /// It became resident.
    Loaded = 0,
    /// It was evicted.
    Evicted = 1,
    /// It failed to load. Retries that fail in the same way are not reported again.
    Failed = 2,
}

/// Something that happened to a tile in the last update.
#[repr(C)]
pub struct Event {
    pub(crate) size: usize,
    pub(crate) kind: EventKind,
    /// The oldest layer of the tile's map, or zero if none is left.
    pub(crate) layer: Layer,
    pub(crate) tile: TileId,
    /// Why it failed. With VASTMAP_UNAVAILABLE it is tried again.
    pub(crate) code: Code,
    /// The failure in words, or "". It is valid until the streamer is next updated, or destroyed.
    pub(crate) message: *const c_char,
}

unsafe impl Growable for Quad {
    const FIRST_SIZE: usize = std::mem::offset_of!(Self, channels);
}
unsafe impl Growable for LayerStatus {}
unsafe impl Growable for Stats {}
unsafe impl Growable for Event {}

impl From<vastmap::TileId> for TileId {
    fn from(tile: vastmap::TileId) -> Self {
        Self {
            level: tile.level.into(),
            column: tile.column,
            row: tile.row,
        }
    }
}

impl From<vastmap::Rect> for Rect {
    fn from(rect: vastmap::Rect) -> Self {
        Self {
            left: rect.left,
            top: rect.top,
            right: rect.right,
            bottom: rect.bottom,
        }
    }
}

impl From<Rect> for vastmap::Rect {
    fn from(
        Rect {
            left,
            top,
            right,
            bottom,
        }: Rect,
    ) -> Self {
        Self {
            left,
            top,
            right,
            bottom,
        }
    }
}

impl From<vastmap::Quad<'_, u64>> for Quad {
    fn from(quad: vastmap::Quad<'_, u64>) -> Self {
        Self {
            size: 0,
            texture: *quad.texture,
            tile: quad.tile.into(),
            source: quad.source.into(),
            uv: quad.uv.into(),
            world: quad.world.into(),
            screen: quad.screen,
            channels: std::array::from_fn(|index| quad.channels.get(index).copied().unwrap_or(0)),
            depth: f64::NEG_INFINITY,
            alpha: 1.0,
        }
    }
}

impl From<vastmap::PropQuad<'_, u64>> for Quad {
    fn from(prop: vastmap::PropQuad<'_, u64>) -> Self {
        Self {
            depth: if prop.is_flat {
                f64::NEG_INFINITY
            } else {
                prop.depth
            },
            alpha: prop.alpha,
            ..prop.quad.into()
        }
    }
}

impl From<vastmap::LayerStatus> for LayerStatus {
    fn from(status: vastmap::LayerStatus) -> Self {
        Self {
            size: 0,
            progress: status.progress,
            level: status.level.into(),
            sharp: status.sharp,
            blank: status.blank,
            coarsened: status.coarsened,
            link_limited: status.link_limited,
        }
    }
}

impl From<vastmap::Stats> for Stats {
    fn from(stats: vastmap::Stats) -> Self {
        Self {
            size: 0,
            budget: stats.budget,
            bytes: stats.bytes,
            peak_bytes: stats.peak_bytes,
            texture_bytes: stats.texture_bytes,
            textures: stats.textures as u64,
            loading: stats.loading as u64,
            failed: stats.failed as u64,
            tiles_loaded: stats.tiles_loaded,
            evictions: stats.evictions,
            cancellations: stats.cancellations,
        }
    }
}
