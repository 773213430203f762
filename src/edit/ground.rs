//! The map under a canvas, with the tiles of it that are being painted on.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use lru::LruCache;

use vastmap_core::base::cancel::Cancel;
use vastmap_core::base::error::Result;
use vastmap_core::base::image::{Image, Region};
use vastmap_core::codec::apart::Fidelity;
use vastmap_core::grid::TileId;
use vastmap_map::Map;

/// Enough for a large brush at every level. A few tiles are kept however large they are.
const KEPT_BYTES: usize = 16 << 20;
const FEWEST_KEPT: usize = 4;

/// A picture and its channels, which a canvas passes on as they are.
type Planes = (Image, Vec<Image>);
/// `None` is a tile without pixels.
type Tile = Option<Arc<Planes>>;

pub(super) struct Ground {
    pub(super) map: Map,
    kept: Mutex<LruCache<TileId, Tile>>,
}

impl Ground {
    pub(super) fn new(map: &Map) -> Self {
        Self {
            map: map.clone(),
            kept: Mutex::new(LruCache::unbounded()),
        }
    }

    pub(super) fn has(&self, tile: TileId) -> bool {
        self.kept().contains(&tile)
    }

    pub(super) fn bytes(&self) -> u64 {
        let kept = self.kept();
        let images = kept.iter().filter_map(|(_, tile)| tile.as_ref());
        images
            .map(|planes| ((1 + planes.1.len()) * planes.0.pixels().len()) as u64)
            .sum()
    }

    /// For a tile without paint, which is not kept.
    pub(super) async fn read(&self, tile: TileId, cancel: &Cancel) -> Result<Option<Planes>> {
        if Some(tile) == self.map.pyramid().top()
            && !self.map.changes().has_any()
            && let Some(top) = self.map.decoded_top()
        {
            return Ok(top.map(|top| (top.clone(), self.map.top_channels().to_vec())));
        }
        let planes = match self.map.fetch(tile, cancel).await {
            Ok(data) => self.map.decode_planes(tile, data, Fidelity::Exact).await,
            Err(error) => Err(error),
        };
        let (image, channels) = planes.map_err(|error| self.map.weigh(error))?;
        Ok(image.map(|image| (image, channels)))
    }

    pub(super) async fn tile(&self, tile: TileId, cancel: &Cancel) -> Result<Tile> {
        if let Some(kept) = self.kept().get(&tile) {
            return Ok(kept.clone());
        }
        let image = self.read(tile, cancel).await?.map(Arc::new);
        let most = FEWEST_KEPT
            .max(KEPT_BYTES / self.map.pyramid().tile_bytes() / (1 + self.map.channels().len()));
        let mut kept = self.kept();
        kept.put(tile, image.clone());
        if kept.len() > most {
            kept.pop_lru();
        }
        Ok(image)
    }

    pub(super) async fn region(&self, level: u8, region: Region, cancel: &Cancel) -> Result<Image> {
        let pyramid = self.map.pyramid();
        let mut image = Image::new(region.width, region.height);
        for tile in pyramid.owners(level, region).iter() {
            if let Some(pixels) = self.tile(tile, cancel).await? {
                let (part, corner) = pyramid.share_of(tile, region);
                image.copy_from(&pixels.0, part, corner);
            }
        }
        Ok(image)
    }

    fn kept(&self) -> MutexGuard<'_, LruCache<TileId, Tile>> {
        self.kept.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
