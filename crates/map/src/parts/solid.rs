//! A map's solid ground as it is stored: its pages, and a reader that waits for them.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::PageKey;
use super::table::Kind;
use crate::{Map, TileData, TileSource};
use vastmap_core::base::cancel::Cancel;
use vastmap_core::base::error::{At, Error, Result};
use vastmap_core::base::image::{Image, Region};
use vastmap_core::base::{parallel, task};
use vastmap_core::grid::{Pyramid, TileId};
use vastmap_solid::bits::{Bits, SIDE, Tile, tiles_around};
use vastmap_solid::borders::Overview;
use vastmap_solid::mask::Mask;
use vastmap_solid::outline::{Polygon, Trace};
use vastmap_solid::path::{Need, Path, Progress, Search, Store};

/// What the reader keeps for its next paths.
const ROOM: usize = 32 << 20;
/// A larger region is outlined in squares of this side, which bounds the memory.
const LARGEST_TRACE: u32 = 8192;

/// One blob, decoded.
#[derive(Default)]
pub enum SolidPage {
    /// There is none, since all is open there.
    #[default]
    Open,
    Tile(Arc<Bits>),
    Overview(Arc<Overview>),
}

/// A map's solid ground, for a tool or a server: each call waits for what it reads. A game asks its stage, which never waits.
///
/// ```no_run
/// let ground = vastmap::Map::open("assets/world")?.solid()?;
/// let path = ground.path([100.0, 80.0], [9000.0, 4000.0], 12.0)?;
/// assert!(path.arrives, "the exit cannot be reached");
/// # Ok::<(), vastmap::Error>(())
/// ```
#[derive(Clone)]
pub struct Solid {
    map: Map,
    store: Arc<Store>,
    clear: Arc<Bits>,
}

struct Picture(Solid);

impl SolidPage {
    pub(super) fn decode(place: TileId, bytes: &[u8]) -> Result<Self> {
        match place.level {
            0 => Bits::from_bytes(bytes).map(|bits| Self::Tile(bits.into())),
            _ => Overview::from_bytes(bytes).map(|overview| Self::Overview(overview.into())),
        }
    }

    pub(super) fn bytes(&self) -> u64 {
        match self {
            Self::Open => 0,
            Self::Tile(_) => size_of::<Bits>() as u64,
            Self::Overview(overview) => overview.heap_bytes() as u64,
        }
    }

    /// `clear` is what all open tiles share.
    pub fn tile(&self, clear: &Arc<Bits>) -> Arc<Bits> {
        match self {
            Self::Tile(bits) => bits.clone(),
            _ => clear.clone(),
        }
    }

    pub fn overview(&self) -> Arc<Overview> {
        match self {
            Self::Overview(overview) => overview.clone(),
            _ => Arc::default(),
        }
    }
}

impl From<Need> for PageKey {
    fn from(need: Need) -> Self {
        Self {
            kind: Kind::Solid,
            tile: need.place(),
        }
    }
}

/// The error for asking a map that has none.
pub fn no_solid() -> Error {
    Error::usage("this map has no solid ground; slice it with --solid")
}

impl Map {
    /// Its solid ground.
    ///
    /// # Errors
    /// When it was sliced without any.
    pub fn solid(&self) -> Result<Solid> {
        if !self.has_solid() {
            return Err(self.name_damage(no_solid()));
        }
        Ok(Solid {
            map: self.clone(),
            store: Store::new(self.pyramid().size(), ROOM).into(),
            clear: Bits::CLEAR.into(),
        })
    }
}

impl Solid {
    /// Finds the way for a round body of a radius from 0 to 128 px, or as near to the goal as it gets.
    ///
    /// # Errors
    /// When the start is off the map, the radius is impossible, or the ground cannot be read.
    pub fn path(&self, from: [f64; 2], to: [f64; 2], radius: f64) -> Result<Path> {
        let mut search = Search::new(&self.store, from, to, radius);
        loop {
            match search.advance() {
                Progress::Busy => {}
                Progress::Needs(needs) => {
                    parallel::try_for_each(needs.into_iter(), |need| self.load(need))?
                }
                Progress::Done(path) => {
                    return path.at(self.map.0.tiles.place().unwrap_or_default());
                }
            }
        }
    }

    /// The polygons of the solid ground within a region, which are cut off at its edge. One that is over 8,192 px a side is cut into
    /// such squares first.
    pub fn outlines(&self, region: Region) -> impl Iterator<Item = Result<Polygon>> {
        let size = self.map.pyramid().size();
        let [right, bottom] = [
            region.x.saturating_add(region.width).min(size[0]),
            region.y.saturating_add(region.height).min(size[1]),
        ];
        let squares = (region.y..bottom)
            .step_by(LARGEST_TRACE as usize)
            .flat_map(move |y| {
                (region.x..right)
                    .step_by(LARGEST_TRACE as usize)
                    .map(move |x| {
                        Region::new(
                            x,
                            y,
                            LARGEST_TRACE.min(right - x),
                            LARGEST_TRACE.min(bottom - y),
                        )
                    })
            });
        squares.flat_map(|square| match self.trace(square) {
            Ok(polygons) => polygons.into_iter().map(Ok).collect(),
            Err(error) => vec![Err(error)],
        })
    }

    /// It as a picture of one level: opaque white on transparent.
    pub fn to_map(&self) -> Map {
        let [width, height] = self.map.pyramid().size();
        let pyramid = Pyramid::new(width, height, SIDE as u32).unwrap_or(self.map.pyramid());
        Map::from_source(pyramid.with_levels(1), Picture(self.clone()))
    }

    #[doc(hidden)]
    pub fn tile(&self, tile: Tile) -> Result<Arc<Bits>> {
        Ok(self.read(Need::Tile(tile))?.tile(&self.clear))
    }

    /// For benchmarks: it keeps what it has loaded, and nothing that it has worked out.
    #[doc(hidden)]
    pub fn forget_fields(&self) {
        self.store.forget_fields();
    }

    fn trace(&self, region: Region) -> Result<Vec<Polygon>> {
        let size = self.map.pyramid().size();
        let corners = [
            [region.x, region.y],
            [region.right() - 1, region.bottom() - 1],
        ]
        .map(|corner| corner.map(|at| at / SIDE as u32));
        let tiles = Mutex::new(FxHashMap::default());
        parallel::try_for_each(tiles_around(corners, 0, size), |tile| {
            let bits = self.tile(tile)?;
            tiles
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .insert(tile, bits);
            Ok(())
        })?;
        let tiles = tiles.into_inner().unwrap_or_else(PoisonError::into_inner);
        let mask = Mask {
            size,
            wrap: [false; 2],
            tile: &|tile| tiles.get(&tile).map(|bits| &**bits),
        };
        Ok(Trace::new(mask, region).polygons())
    }

    fn load(&self, need: Need) -> Result<()> {
        let page = self.read(need)?;
        match need {
            Need::Tile(tile) => self.store.put_tile(tile, page.tile(&self.clear)),
            Need::Overview(place) => self.store.put_overview(place, page.overview()),
        }
        Ok(())
    }

    fn read(&self, need: Need) -> Result<SolidPage> {
        Ok(task::finish(self.map.read_page(need.into(), &Cancel::new()))?.solid)
    }
}

impl TileSource for Picture {
    fn load(&self, tile: TileId, _: &Cancel) -> Result<TileData> {
        let bits = self.0.tile([tile.column, tile.row])?;
        let pixel = |x: u32, y: u32| [u8::MAX * u8::from(bits.get(x as usize, y as usize)); 4];
        Ok(TileData::Pixels(Image::from_fn(
            SIDE as u32,
            SIDE as u32,
            pixel,
        )))
    }
}

impl fmt::Debug for SolidPage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("SolidPage")
    }
}

impl fmt::Debug for Solid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Solid")
            .field("map", &self.map)
            .finish_non_exhaustive()
    }
}
