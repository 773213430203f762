//! Chooses each layer's level, so that what is in view fits each map's cap and then the budget.

use std::collections::BinaryHeap;

use super::bill::Bill;
use super::scene::Scene;
use crate::load::Key;
use crate::stream::cover::MOST_CELLS;
use crate::stream::feed::Feed;
use crate::stream::layer::{Choice, Layer};
use vastmap_core::grid::TileRange;

/// One layer's tiles while they are being fitted.
struct Bid {
    tiles: TileRange,
    /// The finest level that the view asks for and the link carries.
    paced_level: u8,
    /// The level that it starts from.
    first_level: u8,
    /// The bytes that it is expected to take by itself, and the part of them that is a guess.
    bytes: f64,
    guessed: f64,
}

/// A layer that is only trying to come back is coarsened first, and else the dearest.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    is_returning: bool,
    /// What is loaded counts for less than a guess.
    weight: u64,
    layer: usize,
}

/// Its memory is kept between updates.
#[derive(Default)]
pub(in crate::stream) struct Levels {
    bids: Vec<Bid>,
    choices: Vec<Choice>,
    /// The layers that are being fitted into one room, and those of them that could be coarser.
    group: Vec<usize>,
    ranks: BinaryHeap<Rank>,
    /// For the group, and for one layer alone.
    bill: Bill,
    own_bill: Bill,
    /// The headroom that returning layers ask for on top of the bill.
    headroom: f64,
}

impl Levels {
    /// One choice for each layer, within `budget`.
    pub(in crate::stream) fn choose(
        &mut self,
        scene: &Scene<'_>,
        budget: u64,
    ) -> impl Iterator<Item = Choice> + use<'_> {
        // A layer that the budget has coarsened mostly stays so. Its finer levels, which have the most tiles, are looked at
        // only when the next one up fits.
        self.fit_all(scene, budget, Bid::one_level_finer);
        if self.bids.iter().any(Bid::might_be_finer) {
            self.fit_all(scene, budget, |layer| Bid::from_level(layer, 0));
        }
        let bids = self.bids.drain(..).zip(scene.layers);
        self.choices
            .extend(bids.map(|(bid, layer)| bid.into_choice(layer)));
        self.choices.drain(..)
    }

    fn fit_all(&mut self, scene: &Scene<'_>, budget: u64, first_bid: fn(&Layer) -> Bid) {
        self.bids.clear();
        self.bids.extend(scene.layers.iter().map(first_bid));
        for feed in scene.feeds.iter() {
            if let Some(room) = feed.room() {
                self.group.clear();
                self.group.extend(
                    (0..scene.layers.len()).filter(|index| scene.layers[*index].feed == feed.id),
                );
                self.fit(scene, [feed].into_iter(), room);
            }
        }
        self.group.clear();
        self.group.extend(0..scene.layers.len());
        self.fit(scene, scene.feeds.iter(), scene.room_in(budget));
    }

    /// Coarsens the group's layers until they and the top tiles of their maps fit.
    fn fit<'a>(
        &mut self,
        scene: &Scene<'_>,
        feeds: impl Iterator<Item = &'a Feed> + Clone,
        room: u64,
    ) {
        let topped = feeds.filter(|feed| feed.top().is_some());
        let top_bytes = topped.clone().map(Feed::tile_bytes).sum();
        if self.fits_at_full_price(scene, top_bytes, room) {
            return;
        }
        self.bill.clear();
        self.ranks.clear();
        self.headroom = 0.0;
        self.bill.add(topped.filter_map(Feed::top), false, scene);
        for member in 0..self.group.len() {
            self.place_bid(self.group[member], scene);
        }
        while self.bill.bytes() + self.headroom > room as f64 {
            let Some(Rank { layer, .. }) = self.ranks.pop() else {
                return self.share_out(scene, room.saturating_sub(top_bytes));
            };
            self.withdraw_bid(layer, scene);
            let bid = &mut self.bids[layer];
            bid.tiles = scene.layers[layer]
                .needed(bid.tiles.level() + 1)
                .limited_to(MOST_CELLS);
            self.place_bid(layer, scene);
        }
    }

    /// The usual case, which needs no look at any tile.
    fn fits_at_full_price(&self, scene: &Scene<'_>, top_bytes: u64, room: u64) -> bool {
        let mut bytes = top_bytes as f64;
        for &index in &self.group {
            let (bid, layer) = (&self.bids[index], &scene.layers[index]);
            bytes += bid.full_bytes(layer) as f64 * bid.caution(layer, scene);
        }
        bytes <= room as f64
    }

    fn place_bid(&mut self, index: usize, scene: &Scene<'_>) {
        let (bid, layer) = (&mut self.bids[index], &scene.layers[index]);
        let feed = &scene.feeds[layer.feed];
        let is_estimated = layer.restraint.trusts(layer.camera.view);
        self.bill.add(bid.keys(layer), is_estimated, scene);

        self.own_bill.clear();
        self.own_bill.add(feed.top().into_iter(), false, scene);
        let own = self.own_bill.add(bid.keys(layer), is_estimated, scene);
        let guessed = if is_estimated {
            (own.missing * feed.novelty()).round()
        } else {
            own.missing
        };
        bid.guessed = guessed * layer.tile_bytes as f64;
        bid.bytes = bid.guessed + own.known * layer.tile_bytes as f64;
        self.headroom += bid.headroom(layer, scene);

        if bid.bytes > 0.0 && bid.tiles.level() < layer.last_level() {
            self.ranks.push(Rank {
                is_returning: bid.is_returning(layer),
                weight: (bid.bytes + bid.guessed) as u64,
                layer: index,
            });
        }
    }

    fn withdraw_bid(&mut self, index: usize, scene: &Scene<'_>) {
        let (bid, layer) = (&self.bids[index], &scene.layers[index]);
        self.bill.remove(bid.keys(layer), scene);
        self.headroom -= bid.headroom(layer, scene);
    }

    /// Maps without a coarser level keep the middle of their views, unless they cost nothing.
    fn share_out(&mut self, scene: &Scene<'_>, mut room: u64) {
        self.group.retain(|index| self.bids[*index].bytes > 0.0);
        let asked_by = |index: usize, bids: &[Bid]| bids[index].full_bytes(&scene.layers[index]);
        let mut total: u64 = self
            .group
            .iter()
            .map(|index| asked_by(*index, &self.bids))
            .sum();
        for &index in &self.group {
            let asked = asked_by(index, &self.bids);
            let share = (u128::from(room) * u128::from(asked) / u128::from(total)) as u64;
            let tiles = std::mem::take(&mut self.bids[index].tiles);
            self.bids[index].tiles =
                tiles.limited_to((share / scene.layers[index].tile_bytes) as usize);
            total -= asked;
            room -= asked_by(index, &self.bids);
        }
    }
}

impl Bid {
    fn one_level_finer(layer: &Layer) -> Self {
        let level = if layer.choice.is_coarsened {
            layer.choice.level.saturating_sub(1)
        } else {
            0
        };
        Self::from_level(layer, level)
    }

    /// Starts no finer than `finest`.
    fn from_level(layer: &Layer, finest: u8) -> Self {
        let paced_level = (layer.asked_level() + layer.pace.steps).min(layer.last_level());
        let first_level = finest.clamp(paced_level, layer.last_level());
        let mut tiles = layer.needed(first_level);
        while tiles.len() > MOST_CELLS as u64 && tiles.level() < layer.last_level() {
            tiles = layer.needed(tiles.level() + 1);
        }
        Self {
            tiles: tiles.limited_to(MOST_CELLS),
            paced_level,
            first_level,
            bytes: 0.0,
            guessed: 0.0,
        }
    }

    fn might_be_finer(&self) -> bool {
        self.first_level > self.paced_level && self.tiles.level() <= self.first_level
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

    fn keys<'a>(&self, layer: &'a Layer) -> impl Iterator<Item = Key> + use<'a> {
        let count = if self.is_free(layer) { 0 } else { usize::MAX };
        self.tiles.iter().take(count).map(|tile| layer.key(tile))
    }

    /// Whole bytes, so that taking it off again leaves no rounding behind.
    fn headroom(&self, layer: &Layer, scene: &Scene<'_>) -> f64 {
        (self.bytes * (self.caution(layer, scene) - 1.0)).round()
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
