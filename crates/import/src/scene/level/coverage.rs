//! The pixels that flat props cover. Whatever the editor draws over one must be a flat prop too, or it would be hidden.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::look::Laid;
use crate::scene::area::Area;
use vastmap_core::base::error::Result;

const SIDE: i64 = u64::BITS as i64;

type Block = [u64; SIDE as usize];

/// A bit for each pixel, in the blocks that have any.
#[derive(Default)]
pub(super) struct Coverage(FxHashMap<[i64; 2], Box<Block>>);

impl Coverage {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns the memory that this has taken.
    pub(super) fn add(&mut self, tile: &Laid) -> Result<u64> {
        let before = self.0.len();
        for (block, row, bits) in words_of(tile)? {
            self.0.entry(block).or_insert_with(|| Box::new([0; _]))[row] |= bits;
        }
        Ok(((self.0.len() - before) * size_of::<Block>()) as u64)
    }

    pub(super) fn meets(&self, tile: &Laid) -> Result<bool> {
        if !self.is_near(&tile.area()) {
            return Ok(false);
        }
        Ok(words_of(tile)?.any(|(block, row, bits)| {
            self.0
                .get(&block)
                .is_some_and(|words| words[row] & bits != 0)
        }))
    }

    pub(super) fn is_near(&self, area: &Area) -> bool {
        let blocks = Area {
            columns: blocks_of(&area.columns),
            rows: blocks_of(&area.rows),
        };
        if blocks.pixels() > self.0.len() as u64 {
            return self
                .0
                .keys()
                .any(|[x, y]| blocks.columns.contains(x) && blocks.rows.contains(y));
        }
        blocks
            .rows
            .clone()
            .any(|y| blocks.columns.clone().any(|x| self.0.contains_key(&[x, y])))
    }
}

fn blocks_of(span: &Range<i64>) -> Range<i64> {
    span.start.div_euclid(SIDE)..(span.end - 1).div_euclid(SIDE) + 1
}

/// A block, one of its rows, and the bits that the tile has there.
fn words_of(tile: &Laid) -> Result<impl Iterator<Item = ([i64; 2], usize, u64)>> {
    let [left, top] = tile.at;
    Ok(tile.look.runs()?.iter().flat_map(move |(y, columns)| {
        let (y, columns) = (top + y, left + columns.start..left + columns.end);
        blocks_of(&columns).map(move |block| {
            let [start, end] =
                [columns.start, columns.end].map(|edge| (edge - block * SIDE).clamp(0, SIDE));
            (
                [block, y.div_euclid(SIDE)],
                y.rem_euclid(SIDE) as usize,
                u64::MAX >> (SIDE - (end - start)) << start,
            )
        })
    }))
}
