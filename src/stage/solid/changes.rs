//! A canvas's edits of the solid ground, on the tiles of one version of its map.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::edit::solid::{self, Key, SolidEdits};
use vastmap_core::base::image::Region;
use vastmap_core::grid::Rect;
use vastmap_map::Map;
use vastmap_solid::bits::{Bits, SIDE, Tile, tiles_around};
use vastmap_solid::mask::Mask;
use vastmap_solid::sweep;

type Rows = [u64; solid::SIDE as usize];

pub(super) struct Edits {
    blocks: SolidEdits,
    size: [u32; 2],
    origin: [i64; 2],
    /// The tiles that have any, or have had.
    tiles: BTreeSet<Tile>,
}

/// What a stamp or a restore has done.
pub(super) struct Change {
    pub(super) tiles: BTreeSet<Tile>,
    pub(super) areas: Vec<Rect>,
    /// Whether some pixel is as it was stored again.
    pub(super) undoes: bool,
    pub(super) obstacles: Option<Obstacles>,
}

/// The pixels that may have become solid.
pub(super) struct Obstacles {
    size: [u32; 2],
    bounds: Rect,
    tiles: FxHashMap<Tile, Box<Bits>>,
}

impl Edits {
    pub(super) fn new(blocks: SolidEdits, map: &Map) -> Self {
        let mut edits = Self {
            blocks,
            size: map.pyramid().size(),
            origin: map.origin(),
            tiles: BTreeSet::new(),
        };
        edits.tiles = edits
            .blocks
            .blocks()
            .filter_map(|(key, _)| edits.region_of(key))
            .flat_map(|region| edits.tiles_of(region))
            .collect();
        edits
    }

    pub(super) fn tiles(&self) -> impl Iterator<Item = Tile> {
        self.tiles.iter().copied()
    }

    pub(super) fn laid_on(&self, stored: &Arc<Bits>, tile: Tile) -> Arc<Bits> {
        if !self.tiles.contains(&tile) {
            return stored.clone();
        }
        let mut bits = Bits::clone(stored);
        let [columns, rows] = [0, 1].map(|axis| {
            let first = i64::from(tile[axis]) * SIDE as i64 - self.origin[axis];
            first.div_euclid(solid::SIDE)..=(first + SIDE as i64 - 1).div_euclid(solid::SIDE)
        });
        for key in rows.flat_map(|row| columns.clone().map(move |column| [column, row])) {
            let block = self.blocks.get(key);
            self.lay(key, &block.opened, tile, &mut bits, |word, opened| {
                word & !opened
            });
            self.lay(key, &block.closed, tile, &mut bits, |word, closed| {
                word | closed
            });
        }
        if bits == **stored {
            stored.clone()
        } else {
            bits.into()
        }
    }

    pub(super) fn follow(&mut self, blocks: SolidEdits) -> Option<Change> {
        let earlier = std::mem::replace(&mut self.blocks, blocks);
        let keys = Some(earlier.differences(&self.blocks)).filter(|keys| !keys.is_empty())?;
        let mut change = Change {
            tiles: BTreeSet::new(),
            areas: Vec::new(),
            undoes: false,
            obstacles: None,
        };
        for key in keys {
            let Some(region) = self.region_of(key) else {
                continue;
            };
            let (old, new, area) = (earlier.get(key), self.blocks.get(key), Rect::from(region));
            change.tiles.extend(self.tiles_of(region));
            change.areas.push(area);
            change.undoes |= (0..old.opened.len())
                .any(|y| (old.opened[y] | old.closed[y]) & !(new.opened[y] | new.closed[y]) != 0);
            let blocked: Rows = std::array::from_fn(|y| {
                new.closed[y] & !old.closed[y] | old.opened[y] & !new.opened[y]
            });
            if blocked != [0; _] {
                let obstacles = change.obstacles.get_or_insert_with(|| Obstacles {
                    size: self.size,
                    bounds: area,
                    tiles: FxHashMap::default(),
                });
                obstacles.bounds = obstacles.bounds.joined(area);
                for tile in self.tiles_of(region) {
                    let bits = obstacles
                        .tiles
                        .entry(tile)
                        .or_insert_with(|| Bits::CLEAR.into());
                    self.lay(key, &blocked, tile, bits, |word, blocked| word | blocked);
                }
            }
        }
        self.tiles.extend(&change.tiles);
        Some(change)
    }

    /// A block's part of the map.
    fn region_of(&self, key: Key) -> Option<Region> {
        let [[left, right], [top, bottom]] = [0, 1].map(|axis| {
            [key[axis], key[axis] + 1].map(|edge| {
                (edge * solid::SIDE)
                    .saturating_add(self.origin[axis])
                    .clamp(0, self.size[axis].into()) as u32
            })
        });
        (left < right && top < bottom).then(|| Region::new(left, top, right - left, bottom - top))
    }

    fn tiles_of(&self, region: Region) -> impl Iterator<Item = Tile> + use<> {
        let corners = [
            [region.x, region.y],
            [region.right() - 1, region.bottom() - 1],
        ];
        tiles_around(
            corners.map(|corner| corner.map(|at| at / SIDE as u32)),
            0,
            self.size,
        )
    }

    /// Mixes a block's rows into a tile that it touches.
    fn lay(
        &self,
        key: Key,
        rows: &Rows,
        tile: Tile,
        bits: &mut Bits,
        mix: impl Fn(u64, u64) -> u64,
    ) {
        let [left, top] = [0, 1].map(|axis| {
            key[axis] * solid::SIDE + self.origin[axis] - i64::from(tile[axis]) * SIDE as i64
        });
        for (y, word) in (top..)
            .zip(rows)
            .filter(|(y, word)| **word != 0 && (0..SIDE as i64).contains(y))
        {
            let wide = u128::from(*word) << left.rem_euclid(solid::SIDE);
            for (index, part) in
                (left.div_euclid(solid::SIDE)..).zip([wide as u64, (wide >> u64::BITS) as u64])
            {
                if let Some(own) = usize::try_from(index)
                    .ok()
                    .and_then(|index| bits.0[y as usize].get_mut(index))
                {
                    *own = mix(*own, part);
                }
            }
        }
    }
}

impl Obstacles {
    /// Whether a round body meets any of them along some lines.
    pub(super) fn cut(&self, points: &[[f64; 2]], radius: f64) -> bool {
        let tile = |tile: Tile| Some(self.tiles.get(&tile).map_or(&Bits::CLEAR, |bits| bits));
        let mask = Mask {
            size: self.size,
            wrap: [false; 2],
            tile: &tile,
        };
        let near = self.bounds.grown(radius + 1.0);
        let mut parts = points
            .array_windows()
            .filter_map(|&[a, b]| part_within(a, b, near));
        parts.any(|[a, b]| !sweep::is_clear(mask, radius, a, b))
    }
}

fn part_within(a: [f64; 2], b: [f64; 2], area: Rect) -> Option<[[f64; 2]; 2]> {
    if !Rect::around([a, a, b, b]).touches(&area) {
        return None;
    }
    let (mut enters, mut leaves) = (0.0f64, 1.0f64);
    for axis in (0..2).filter(|axis| a[*axis] != b[*axis]) {
        let [low, high] =
            <[f64; 2]>::from(area.span(axis)).map(|edge| (edge - a[axis]) / (b[axis] - a[axis]));
        (enters, leaves) = (enters.max(low.min(high)), leaves.min(low.max(high)));
    }
    (enters <= leaves).then(|| {
        [enters, leaves].map(|share| [0, 1].map(|axis| a[axis] + (b[axis] - a[axis]) * share))
    })
}
