//! Random maps whose every tile is known.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

use fastrand::Rng;

use crate::{
    Cancel, Error, ErrorKind, Image, Map, Pyramid, Result, Throttle, TileData, TileId, TileSource,
};

#[derive(Clone, Copy)]
pub(super) struct Terrain {
    pub(super) pyramid: Pyramid,
    /// Of every eight tiles, how many are transparent, and how many more are one and the same.
    empty: u64,
    repeated: u64,
}

struct Source {
    terrain: Terrain,
    is_stormy: Arc<AtomicBool>,
    calls: AtomicU64,
}

impl Terrain {
    pub(super) fn random(random: &mut Rng) -> Self {
        let pyramid = Pyramid::new(
            random.u32(200..2000),
            random.u32(200..2000),
            16 << random.u32(..2),
        );
        let pyramid = pyramid.unwrap().with_gutter(random.u32(..3)).unwrap();
        let levels = [1, 2, 99, 99, 99, 99][random.usize(..6)];
        let [empty, repeated] =
            [[0, 0], [0, 0], [2, 2], [7, 0], [0, 7], [8, 0], [0, 8]][random.usize(..7)];
        Self {
            pyramid: pyramid.with_levels(levels),
            empty,
            repeated,
        }
    }

    /// The colour of a tile, unless it is transparent.
    pub(super) fn color(&self, tile: TileId) -> Option<[u8; 4]> {
        let place = u64::from(tile.column) << 32 | u64::from(tile.row) << 8 | u64::from(tile.level);
        let lot = Rng::with_seed(place).u64(..8);
        if lot < self.empty {
            None
        } else if lot < self.empty + self.repeated {
            Some([1, 2, 200, 255])
        } else {
            Some([tile.column as u8, tile.row as u8, tile.level, 255])
        }
    }

    /// A new opening of it, with its own delays, behind one of the throttles or none. It fails now and then in a storm.
    pub(super) fn open(
        self,
        random: &mut Rng,
        throttles: &[Throttle],
        is_stormy: &Arc<AtomicBool>,
    ) -> Map {
        let source = Source {
            terrain: self,
            is_stormy: is_stormy.clone(),
            calls: AtomicU64::new(random.u64(..)),
        };
        let slowest = random.u32(1..200);
        let map = Map::from_source(self.pyramid, source).delayed(move |tile| {
            Duration::from_millis(((tile.column * 53 + tile.row * 31) % slowest).into())
        });
        match throttles.get(random.usize(..2 * throttles.len())) {
            Some(throttle) => map.throttled(throttle),
            None => map,
        }
    }
}

impl TileSource for Source {
    fn load(&self, tile: TileId, _: &Cancel) -> Result<TileData> {
        let pyramid = self.terrain.pyramid;
        let is_unlucky = Rng::with_seed(self.calls.fetch_add(1, SeqCst)).u8(..8) == 0;
        if is_unlucky && self.is_stormy.load(SeqCst) && Some(tile) != pyramid.top() {
            return Err(Error::new(ErrorKind::Unavailable, "busy"));
        }
        let side = pyramid.tile_size();
        Ok(match self.terrain.color(tile) {
            Some(color) => TileData::Pixels(Image::from_fn(side, side, |_, _| color)),
            None => TileData::Empty,
        })
    }
}
