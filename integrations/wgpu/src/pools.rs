//! One pool for each texture format that a streamer's maps have.

use std::collections::BTreeSet;

use vastmap::{Error, ErrorKind, Map, Result, Streamer, TextureFormat, Tile, Uploader};

use crate::formats;
use crate::pool::{Gpu, Pool, Slot};
use crate::shape::Shape;

pub(crate) struct Pools {
    gpu: Gpu,
    /// There is always one.
    pools: Vec<Pool>,
    /// The budget, and each format and tile size, that they were made for.
    made_for: (u64, Vec<Kind>),
}

type Kind = (TextureFormat, u32);

fn kind_of(map: &Map) -> Kind {
    (map.texture_format(), map.pyramid().tile_size())
}

impl Pools {
    pub(crate) fn new(gpu: Gpu) -> Self {
        Self {
            pools: vec![Pool::new(&gpu, TextureFormat::Rgba, Shape::EMPTY, 1.0)],
            gpu,
            made_for: (0, Vec::new()),
        }
    }

    pub(crate) fn first(&self) -> &Pool {
        &self.pools[0]
    }

    pub(crate) fn of(&self, format: TextureFormat) -> Option<&Pool> {
        self.pools.iter().find(|pool| pool.format == format)
    }

    /// Makes them anew, if the streamer's budget or kinds of tile have changed.
    pub(crate) fn fit(&mut self, streamer: &mut Streamer<Slot>) {
        let mut kinds: Vec<Kind> = streamer.maps().map(kind_of).collect();
        kinds.retain(|(format, _)| formats::is_supported(*format, &self.gpu.device));
        kinds.sort_unstable_by_key(|(format, size)| (*format as u8, *size));
        let weight = |kinds: &[Kind]| {
            kinds
                .iter()
                .map(|(format, size)| format.bytes(*size, *size) as f64)
                .sum::<f64>()
        };
        let mut distinct = kinds.clone();
        distinct.dedup();
        let mut budget = streamer.stats().budget;
        if kinds.is_empty() || (self.made_for.0, &self.made_for.1) == (budget, &distinct) {
            return;
        }
        streamer.clear_textures();
        self.pools.clear();
        for alike in kinds.chunk_by(|a, b| a.0 == b.0) {
            let (format, _) = alike[0];
            let sizes = Vec::from_iter(BTreeSet::from_iter(alike.iter().map(|(_, size)| *size)));
            let shape = Shape::new(budget, format, &sizes, &self.gpu.device.limits());
            budget = shape.budget;
            self.pools.push(Pool::new(
                &self.gpu,
                format,
                shape,
                weight(alike) / weight(&kinds),
            ));
        }
        // If even the top tiles do not fit, their uploads fail and are reported.
        let _ = streamer.set_budget(budget);
        self.made_for = (streamer.stats().budget, distinct);
    }
}

impl Uploader<Slot> for Pools {
    fn create(&mut self, tile: Tile<'_>) -> Result<Slot> {
        let format = tile.format();
        match self.pools.iter_mut().find(|pool| pool.format == format) {
            Some(pool) => pool.insert(tile),
            None => Err(Error::new(
                ErrorKind::Unsupported,
                format!(
                    "the device has no {format} textures; compress the map to `Renderer::texture_format`"
                ),
            )),
        }
    }
}
