//! Streams a 2D game map that is one huge picture, so that scrolling never waits for I/O.
//!
//! Cut the picture into tiles once, with `vastmap slice world.png -o assets/world` or a `Slicer`. Then add it to a
//! [`Stage`], and draw its [`Quad`]s each frame:
//!
//! ```no_run
//! use vastmap::{CameraId, MapSettings, Stage, View};
//! # fn make_texture(_: u32, _: u32, _: &[u8]) {}
//! # fn draw(_: &(), _: vastmap::Rect, _: [[f32; 2]; 4]) {}
//! # let center = [0.0; 2];
//!
//! let mut stage = Stage::builder().budget(32 << 20).build();
//! let world = stage.add(MapSettings::new("assets/world"));
//! loop {
//!     stage.set_camera(CameraId::MAIN, View::new(center, 1.0, [1920, 1080]).into());
//!     stage.update(|tile| make_texture(tile.width(), tile.height(), tile.pixels()));
//!     for quad in stage.quads(world, CameraId::MAIN) {
//!         draw(quad.texture, quad.source, quad.screen);
//!     }
//! }
//! ```
//!
//! The stage loads what each camera shows and is about to show, on background threads and within one memory budget. While a
//! tile is on its way, a coarser or finer one is drawn in its place. It is made of parts that also work alone: a [`Streamer`]
//! streams open [`Map`]s for [`View`]s, a [`Canvas`] is a map to draw on, and a [`Sampler`] reads exact pixels for collision.
//! The [`Compositor`] draws a layer on the CPU. A [`Transport`] or a [`TileSource`] supplies the data from somewhere other
//! than a disk.
//!
//! | feature | adds |
//! |---|---|
//! | none | the stage, the streamer, the compositor, the canvas, the sampler and every layout's reader: what a game needs |
//! | `slice` | `Slicer` |
//! | `atlas` | the `atlas` module, for sprites |
//! | `atlas-read` | the same without the packer and the allocator, for pages in PNG, JPEG, WebP or QOI |
//! | `solid` | a map's solid ground: outlines, sliding, sight and paths |
//! | `http` | `Http`, and opening by URL; a browser build has those anyway |
//! | `compress` | `Map::compressed`: BC7 and ASTC textures, in a quarter of the memory |
//! | `cli`, `viewer` (the default) | all of those, the `vastmap` command and its window |

#[cfg(all(doctest, feature = "cli"))]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/atlases.md")]
#[doc = include_str!("../docs/browser.md")]
#[doc = include_str!("../docs/choosing.md")]
#[doc = include_str!("../docs/editors.md")]
#[doc = include_str!("../docs/levels.md")]
#[doc = include_str!("../docs/own-engine.md")]
#[doc = include_str!("../docs/painting.md")]
#[doc = include_str!("../docs/solid.md")]
#[doc = include_str!("../docs/stage.md")]
#[doc = include_str!("../docs/streaming.md")]
#[doc = include_str!("../docs/web.md")]
struct Manual;

mod compose;
mod edit;
mod load;
#[cfg(feature = "npm")]
#[doc(hidden)]
pub mod npm;
mod sample;
mod stage;
mod stream;

#[cfg(feature = "atlas-read")]
#[doc(inline)]
pub use vastmap_atlas as atlas;
#[cfg(any(feature = "http", target_os = "unknown"))]
#[doc(inline)]
pub use vastmap_core::Http;
#[doc(inline)]
pub use vastmap_core::{
    Alpha, CallbackTransport, Cancel, DownloadCache, Effort, Error, ErrorKind, Filter, Image,
    Object, ObjectTile, Pyramid, Rect, Region, Request, Result, Shape, TextureFormat, TileFormat,
    TileId, TileRange, Transport, Value, View, join_threads, set_download_cache,
};
#[doc(inline)]
pub use vastmap_map::{
    Coverage, Download, Fault, Layout, Map, MapWatcher, Opening, Prop, PropId, Query, Throttle,
    TileData, TileSource, Verification,
};
#[cfg(feature = "slice")]
#[doc(inline)]
pub use vastmap_slice::{LayerKind, Sliced, Slicer, Watch, WorkingFile, WorkingLayer};
#[cfg(feature = "solid")]
#[doc(inline)]
pub use {vastmap_map::Solid, vastmap_solid::outline::Polygon, vastmap_solid::path::Path};

pub use compose::{Compositor, Texture};
pub use edit::{Blend, Canvas, Restored, Snapshot};
pub use sample::{Cast, Sampler};
#[cfg(feature = "solid")]
pub use stage::{Body, Moved, Outline, PathId};
pub use stage::{
    Camera, CameraId, CanvasSettings, Framing, MapId, MapSettings, MapSource, Opener, PreloadId,
    PropQuad, ReadId, Stage, StageBuilder, StageEvent, WorldCast,
};
pub use stream::{
    Event, LayerId, LayerStatus, Patch, Quad, Stats, Streamer, StreamerBuilder, Tile, TileState,
    Uploader,
};
