//! The trait through which a game supplies tiles.

use std::pin::Pin;
use std::sync::Arc;

use super::Map;
use super::parts::Page;
use vastmap_core::base::cancel::Cancel;
use vastmap_core::base::error::Result;
use vastmap_core::base::image::{Image, Region};
use vastmap_core::grid::TileId;

/// Enough to hide 100 ms of latency at 8,000 px/s.
pub(super) const PARALLEL_READS: usize = 64;

/// One tile, as a [`TileSource`] returns it. A picture is [`tile_size`](vastmap_core::Pyramid::tile_size) square.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum TileData {
    /// A PNG, JPEG, WebP or QOI file.
    Encoded(Vec<u8>),
    /// Pixels.
    Pixels(Image),
    /// A fully transparent tile.
    Empty,
    /// A picture and its channels.
    #[doc(hidden)]
    Planes(Image, Vec<Image>),
    #[doc(hidden)]
    Page(Arc<Page>),
}

/// Supplies a map's tiles: from a generator, a database or a format of the game's own.
///
/// ```
/// use vastmap::{Cancel, Image, Map, Pyramid, Result, TileData, TileId, TileSource};
///
/// struct Checkers;
///
/// impl TileSource for Checkers {
///     fn load(&self, tile: TileId, _: &Cancel) -> Result<TileData> {
///         let grey = if (tile.column + tile.row) % 2 == 0 { 90 } else { 160 };
///         Ok(TileData::Pixels(Image::from_fn(256, 256, |_, _| [grey, grey, grey, 255])))
///     }
/// }
///
/// let map = Map::from_source(Pyramid::new(1 << 30, 1 << 30, 256)?, Checkers);
/// # Ok::<(), vastmap::Error>(())
/// ```
pub trait TileSource: Send + Sync + 'static {
    /// Loads one tile. The streamer calls it from many threads of its own, so it may block; a deterministic streamer, and
    /// any in a browser, calls it from `update`. `cancel` is raised once the tile is no longer wanted, and whatever is returned after that is ignored.
    ///
    /// # Errors
    /// One that [is passing](vastmap_core::Error::is_passing) is tried again with back-off; any other, and a panic, is not.
    fn load(&self, tile: TileId, cancel: &Cancel) -> Result<TileData>;

    /// The most calls to [`load`](Self::load) that may run at once. The default of 64 suits a source that waits;
    /// one that computes should return the number of cores that it may use.
    fn parallel_reads(&self) -> usize {
        PARALLEL_READS
    }
}

#[doc(hidden)]
pub type Supply<'a, T> = Pin<Box<dyn Future<Output = Result<T>> + Send + 'a>>;

/// A source that may wait for another map without blocking.
#[doc(hidden)]
pub trait Supplier: Send + Sync {
    fn supply<'a>(&'a self, tile: TileId, cancel: &'a Cancel) -> Supply<'a, TileData>;

    fn most_reads(&self) -> usize;

    /// The map that it draws on, if any.
    fn ground(&self) -> Option<&Map> {
        None
    }

    /// What is drawn on that, if it is a canvas.
    fn overlay(&self) -> Option<&dyn Overlay> {
        None
    }
}

/// What is drawn on a canvas. It is in memory, so a sampler reads it without a load.
#[doc(hidden)]
pub trait Overlay: std::any::Any {
    /// Lays it on the ground's pixels of a region of level 0, which are given row by row.
    fn apply(&self, region: Region, pixels: &mut [[u8; 4]]);

    /// The canvas as it is now, which later draws leave alone.
    fn frozen(&self) -> Arc<dyn Supplier>;
}

impl<S: TileSource> Supplier for S {
    fn supply<'a>(&'a self, tile: TileId, cancel: &'a Cancel) -> Supply<'a, TileData> {
        Box::pin(async move { self.load(tile, cancel) })
    }

    fn most_reads(&self) -> usize {
        self.parallel_reads()
    }
}
