//! What the game has opened and closed of a map's solid ground.
//!
//! It is kept in the editor's pixels, so it stays in place on any version of the map, and nothing is lost on a smaller one.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::brush::{Blend, Stroke};
use super::plane::{deflate, inflate};

pub(crate) const SIDE: i64 = u64::BITS as i64;

/// A block's column and row.
pub(crate) type Key = [i64; 2];

/// A word for each row, with the leftmost pixel as its lowest bit. No pixel is in both.
#[derive(Clone, PartialEq)]
pub(crate) struct Block {
    pub(crate) opened: [u64; SIDE as usize],
    pub(crate) closed: [u64; SIDE as usize],
}

/// The blocks lie in squares with so many on a side. A clone shares those, so a draw copies and a comparison reads only a few.
const GROUP_SIDE: i64 = 16;

type Group = BTreeMap<Key, Arc<Block>>;

#[derive(Clone, Default)]
pub(crate) struct SolidEdits(Arc<BTreeMap<Key, Arc<Group>>>);

impl Block {
    const UNTOUCHED: Self = Self {
        opened: [0; _],
        closed: [0; _],
    };

    pub(super) fn to_bytes(&self) -> Vec<u8> {
        deflate(
            [self.opened, self.closed]
                .map(|rows| rows.map(u64::to_le_bytes))
                .as_flattened()
                .as_flattened(),
        )
    }

    pub(super) fn from_bytes(stream: &[u8]) -> Option<Self> {
        let bytes = inflate(stream, size_of::<Self>())?;
        let plane = |first: usize| {
            std::array::from_fn(|y| u64::from_le_bytes(bytes.as_chunks().0[first + y]))
        };
        Some(Self {
            opened: plane(0),
            closed: plane(SIDE as usize),
        })
    }
}

impl SolidEdits {
    /// Those of a canvas as they are now, and none for any other map.
    #[cfg(feature = "solid")]
    pub(crate) fn of(map: &vastmap_map::Map) -> Option<Self> {
        let overlay: &dyn std::any::Any = map.overlay()?;
        Some(
            overlay
                .downcast_ref::<super::render::Renderer>()?
                .solid()
                .clone(),
        )
    }

    pub(crate) fn get(&self, key: Key) -> &Block {
        let block = self.0.get(&group_of(key)).and_then(|group| group.get(&key));
        block.map_or(&Block::UNTOUCHED, |block| block)
    }

    pub(crate) fn blocks(&self) -> impl Iterator<Item = (Key, &Block)> {
        self.0
            .values()
            .flat_map(|group| group.iter())
            .map(|(key, block)| (*key, &**block))
    }

    #[cfg(feature = "solid")]
    pub(crate) fn differences(&self, other: &Self) -> std::collections::BTreeSet<Key> {
        let mut keys = std::collections::BTreeSet::new();
        for [own, other] in [[self, other], [other, self]]
            .into_iter()
            .filter(|_| !Arc::ptr_eq(&self.0, &other.0))
        {
            for (place, group) in &*own.0 {
                if other
                    .0
                    .get(place)
                    .is_none_or(|known| !Arc::ptr_eq(known, group))
                {
                    let differs = |(key, block): &(&Key, &Arc<Block>)| {
                        !std::ptr::eq(other.get(**key), &***block) && *other.get(**key) != ***block
                    };
                    keys.extend(group.iter().filter(differs).map(|(key, _)| *key));
                }
            }
        }
        keys
    }

    pub(super) fn insert(&mut self, key: Key, block: Block) {
        let group = Arc::make_mut(&mut self.0).entry(group_of(key)).or_default();
        Arc::make_mut(group).insert(key, block.into());
    }

    /// `origin` is the map's pixel at which the editor's (0, 0) lies.
    pub(super) fn draw(&mut self, stroke: &Stroke<'_>, origin: [i64; 2], may_close: bool) {
        let region = stroke.region;
        if region.width == 0 || region.height == 0 {
            return;
        }
        let [columns, rows] = [[region.x, region.right()], [region.y, region.bottom()]]
            .map(|[start, end]| i64::from(start)..i64::from(end));
        let keys = |pixels: &std::ops::Range<i64>, origin: i64| {
            (pixels.start - origin).div_euclid(SIDE)..=(pixels.end - 1 - origin).div_euclid(SIDE)
        };
        for row in keys(&rows, origin[1]) {
            for column in keys(&columns, origin[0]) {
                let (key, [left, top]) = (
                    [column, row],
                    [column * SIDE + origin[0], row * SIDE + origin[1]],
                );
                let [first, end] = [columns.start.max(left), columns.end.min(left + SIDE)];
                let covered = u64::MAX >> (SIDE - (end - first)) << (first - left);
                let mut block = self.get(key).clone();
                for y in rows.start.max(top)..rows.end.min(top + SIDE) {
                    let pixels = stroke
                        .stamp
                        .row((y - stroke.corner[1]) as u32)
                        .as_chunks::<4>()
                        .0;
                    let pixels =
                        &pixels[(first - stroke.corner[0]) as usize..][..(end - first) as usize];
                    let marked = pixels
                        .iter()
                        .rev()
                        .fold(0, |word, pixel| word << 1 | u64::from(pixel[3] >> 7))
                        << (first - left);
                    let (opens, closes) = match stroke.blend {
                        Blend::Over => (0, marked),
                        Blend::Erase => (marked, 0),
                        Blend::Replace => (covered & !marked, if may_close { marked } else { 0 }),
                    };
                    let index = (y - top) as usize;
                    block.opened[index] = block.opened[index] & !closes | opens;
                    block.closed[index] = block.closed[index] & !opens | closes;
                }
                if block != *self.get(key) {
                    self.insert(key, block);
                }
            }
        }
    }
}

fn group_of(key: Key) -> Key {
    key.map(|index| index.div_euclid(GROUP_SIDE))
}
