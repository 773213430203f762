//! Chooses each layer's level, so that what is in view fits the budget.

use super::prices::{Price, Prices};
use super::scene::Scene;
use crate::grid::TileRange;
use crate::stream::cover::MOST_CELLS;
use crate::stream::layer::{Choice, Layer};

/// One layer's tiles while they are being fitted.
struct Bid {
    tiles: TileRange,
    /// The level that it starts from.
    paced_level: u8,
    /// The bytes that it is expected to take, and the part of them that is a guess.
    bytes: f64,
    guessed: f64,
}

/// Its memory is kept between updates.
#[derive(Default)]
pub(in crate::stream) struct Levels {
    bids: Vec<Bid>,
    choices: Vec<Choice>,
    prices: Prices,
}

impl Levels {
    /// One choice for each layer, within `budget`.
    pub(in crate::stream) fn choose(
        &mut self,
        scene: &Scene<'_>,
        budget: u64,
    ) -> impl Iterator<Item = Choice> + use<'_> {
        let room = scene.room_in(budget);
        self.bids.clear();
        self.bids.extend(scene.layers.iter().map(Bid::first));
        while !self.fits_at_full_price(scene, room) && !self.fits_at_real_prices(scene, room) {
            let Some(index) = self.next_to_coarsen(scene) else {
                self.share_out(scene, room.saturating_sub(top_bytes(scene)));
                break;
            };
            let bid = &mut self.bids[index];
            bid.tiles = scene.layers[index]
                .needed(bid.tiles.level() + 1)
                .limited_to(MOST_CELLS);
        }
        let bids = self.bids.drain(..).zip(scene.layers);
        self.choices
            .extend(bids.map(|(bid, layer)| bid.into_choice(layer)));
        self.choices.drain(..)
    }

    /// The usual case, which needs no look at any tile.
    fn fits_at_full_price(&self, scene: &Scene<'_>, room: u64) -> bool {
        let bids = self.bids.iter().zip(scene.layers);
        let bytes: f64 = bids
            .map(|(bid, layer)| bid.full_bytes(layer) as f64 * bid.caution(layer, scene))
            .sum();
        top_bytes(scene) as f64 + bytes <= room as f64
    }

    fn fits_at_real_prices(&mut self, scene: &Scene<'_>, room: u64) -> bool {
        let mut bytes = self.buy_tops(scene) as f64;
        for index in 0..self.bids.len() {
            self.appraise(index, scene, true);
            bytes += self.bids[index].bytes * self.bids[index].caution(&scene.layers[index], scene);
        }
        bytes <= room as f64
    }

    fn buy_tops(&mut self, scene: &Scene<'_>) -> u64 {
        self.prices.start_over();
        let tops = scene
            .feeds
            .iter()
            .filter_map(|feed| Some((feed.top()?, feed.tile_bytes())));
        tops.map(|(key, bytes)| self.prices.buy(key, scene.tiles).at_most(bytes))
            .sum()
    }

    /// Sets what a bid costs beyond what is paid for and, if `shares_tiles`, beyond what earlier cameras on its map have.
    fn appraise(&mut self, index: usize, scene: &Scene<'_>, shares_tiles: bool) {
        let layer = &scene.layers[index];
        let bid = &self.bids[index];
        let earlier = self.bids.iter().zip(&scene.layers[..index]);
        let sharers = earlier
            .filter(|(_, other)| shares_tiles && other.feed == layer.feed && !other.is_hidden);
        let mut known = 0.0;
        let mut unknown = 0.0;
        for tile in bid.tiles.iter().take_while(|_| !bid.is_free(layer)) {
            if sharers.clone().any(|(other, _)| other.tiles.contains(tile)) {
                continue;
            }
            match self.prices.buy(layer.key(tile), scene.tiles) {
                Price::Free => {}
                Price::Texture(_) => known += 1.0,
                Price::Unknown => unknown += 1.0,
            }
        }
        if layer.restraint.trusts(layer.camera.view) {
            unknown = (unknown * scene.feeds[layer.feed].novelty()).round();
        }
        let tile_bytes = layer.tile_bytes as f64;
        self.bids[index].guessed = unknown * tile_bytes;
        self.bids[index].bytes = (known + unknown) * tile_bytes;
    }

    /// A layer that is only trying to come back, or else the dearest. What is loaded counts for less than a guess.
    fn next_to_coarsen(&self, scene: &Scene<'_>) -> Option<usize> {
        let bids = self.bids.iter().zip(scene.layers).enumerate();
        let able = bids
            .filter(|(_, (bid, layer))| bid.bytes > 0.0 && bid.tiles.level() < layer.last_level());
        let best = able.max_by_key(|(_, (bid, layer))| {
            (bid.is_returning(layer), (bid.bytes + bid.guessed) as u64)
        });
        best.map(|(index, _)| index)
    }

    /// Maps without a coarser level keep the middle of their views, unless they cost nothing.
    fn share_out(&mut self, scene: &Scene<'_>, mut room: u64) {
        let mut total = 0;
        for (index, layer) in scene.layers.iter().enumerate() {
            self.buy_tops(scene);
            self.appraise(index, scene, false);
            if self.bids[index].bytes > 0.0 {
                total += self.bids[index].full_bytes(layer);
            }
        }
        let bids = self.bids.iter_mut().zip(scene.layers);
        for (bid, layer) in bids.filter(|(bid, _)| bid.bytes > 0.0) {
            let asked = bid.full_bytes(layer);
            let share = (u128::from(room) * u128::from(asked) / u128::from(total)) as u64;
            let tiles = std::mem::take(&mut bid.tiles);
            bid.tiles = tiles.limited_to((share / layer.tile_bytes) as usize);
            total -= asked;
            room -= bid.full_bytes(layer);
        }
    }
}

fn top_bytes(scene: &Scene<'_>) -> u64 {
    let topped = scene.feeds.iter().filter(|feed| feed.top().is_some());
    topped.map(|feed| feed.tile_bytes()).sum()
}

impl Bid {
    /// The finest level that the view asks for and the link carries.
    fn first(layer: &Layer) -> Self {
        let paced_level = (layer.asked_level() + layer.pace.steps).min(layer.last_level());
        let mut tiles = layer.needed(paced_level);
        while tiles.len() > MOST_CELLS as u64 && tiles.level() < layer.last_level() {
            tiles = layer.needed(tiles.level() + 1);
        }
        Self {
            tiles: tiles.limited_to(MOST_CELLS),
            paced_level,
            bytes: 0.0,
            guessed: 0.0,
        }
    }

    fn into_choice(self, layer: &Layer) -> Choice {
        let level = if self.tiles.is_empty() {
            self.paced_level
        } else {
            self.tiles.level()
        };
        Choice {
            tiles: self.tiles,
            level,
            is_coarsened: level > self.paced_level,
            is_link_limited: self.paced_level > layer.asked_level(),
        }
    }

    /// Preloaded views take what is left later, and top tiles are paid for.
    fn is_free(&self, layer: &Layer) -> bool {
        layer.is_hidden
            || layer
                .pyramid
                .top()
                .is_some_and(|top| top.level == self.tiles.level())
    }

    fn full_bytes(&self, layer: &Layer) -> u64 {
        if self.is_free(layer) {
            0
        } else {
            self.tiles.len() * layer.tile_bytes
        }
    }

    /// Whether it is finer than the level that the budget forced the layer to.
    fn is_returning(&self, layer: &Layer) -> bool {
        layer.choice.is_coarsened && self.tiles.level() < layer.choice.level && !layer.is_awaited
    }

    /// What to multiply its cost by. Until the camera has rested, a level that comes back must fit wherever the view
    /// stands on the grid. Otherwise it would come and go as the view straddles one column more or less.
    fn caution(&self, layer: &Layer, scene: &Scene<'_>) -> f64 {
        if !self.is_returning(layer) || self.tiles.is_empty() || scene.now >= layer.patient_until()
        {
            return 1.0;
        }
        let most = most_tiles(layer, self.tiles.level()).min(MOST_CELLS as f64);
        (most / self.tiles.len() as f64).max(1.0) * layer.restraint.caution()
    }
}

/// The most tiles that a view of this size needs anywhere.
fn most_tiles(layer: &Layer, level: u8) -> f64 {
    let bounds = layer.camera.view.bounds().grown(f64::from(1u32 << level));
    let extents = [bounds.width(), bounds.height()];
    let span = layer.pyramid.span(level);
    let grid = layer.pyramid.grid_size(level);
    let [columns, rows] = [0, 1].map(|axis| {
        let has_cut_tile =
            layer.camera.wrap[axis] && f64::from(layer.pyramid.size()[axis]) % span != 0.0;
        let count = (extents[axis] / span).ceil() + 1.0 + f64::from(has_cut_tile);
        count.min(grid[axis].into())
    });
    columns * rows
}
